"""Defence and turn deadlines.

Those of a guild's timers are not persisted, so a restart gives each its full duration again. Those of a fight's own
timers are stored with every step.
"""

import math
from collections.abc import Callable, Sequence

from discord.utils import utcnow
from msgspec.structs import replace

from bot import timers
from bot.sessions.requests import Requester, SessionRequest
from bot.sessions.transitions import Transition
from bot.store.fights.record import FightRecord
from bot.store.fights.timers import NO_DEADLINES, Deadlines, Timers
from bot.store.guild_settings import GuildSettings
from rules.core.enums import Standing
from rules.model.actions import Defend, EndTurn
from rules.model.events import Event, StepsRewound
from rules.model.fight import FightState
from rules.visibility.redaction import Viewer, redact_events

OUTAGE_GRACE_SECONDS = 300
"""After an outage, a stored deadline leaves users this long to act, or its timer's duration if that is shorter."""
_CLOCK_TOLERANCE_SECONDS = 0.05
"""The event loop's clock and the wall clock may differ slightly."""
_MIN_RETRY_DELAY_SECONDS = 15.0
_MAX_RETRY_DELAY_SECONDS = 900.0


def get_timers(record: FightRecord, settings: GuildSettings) -> Timers:
    """Return the fight's own timers, or else those of its guild's `settings`."""
    return record.access.timers or get_guild_timers(settings)


def get_guild_timers(settings: GuildSettings) -> Timers:
    return Timers(settings.turn_timer or 0, settings.defence_timer or 0)


def is_public_rewind(events: Sequence[Event]) -> bool:
    """Return whether `events` are those of an undo or redo that players see, which restarts the turn's timer."""
    rewinds = [event for event in events if isinstance(event, StepsRewound)]
    return bool(rewinds and redact_events(rewinds, Viewer()))


def store_deadlines(
    before: FightRecord | None, transition: Transition, requester: Requester, request: SessionRequest
) -> FightRecord:
    """Return the record of `transition`, the result of `request`, with the deadlines of its own timers."""
    after = transition.record
    if after.access.timers is None:
        return after
    deadlines = after.access.deadlines
    if is_public_rewind(transition.events):
        deadlines = replace(deadlines, turn_deadline=None)
    if requester.user_id:
        deadlines = _record_user_step(deadlines, after.fight.step)
    elif before and isinstance(request, EndTurn):
        deadlines = _record_turn_timeout(deadlines, before.fight.state, after.fight.state)
    deadlines = _advance_deadlines(deadlines, after, after.access.timers)
    return replace(after, access=replace(after.access, deadlines=deadlines))


def _advance_deadlines(deadlines: Deadlines, record: FightRecord, fight_timers: Timers) -> Deadlines:
    """Return `deadlines` with the missing ones added and the obsolete ones dropped."""
    state = record.fight.state
    if not fight_timers.is_enabled or state.is_over or record.access.pause_reason:
        return Deadlines(last_user_step=deadlines.last_user_step)
    now = math.ceil(utcnow().timestamp())
    prompt_deadlines = {
        prompt.id: deadlines.prompt_deadlines.get(prompt.id) or now + fight_timers.defence_seconds
        for prompt in state.prompts
        if fight_timers.defence_seconds
    }
    turn_deadline = None
    if fight_timers.turn_seconds and state.round:
        turn_deadline = (deadlines.turn == state.turn and deadlines.turn_deadline) or now + fight_timers.turn_seconds
    return replace(deadlines, turn=state.turn, turn_deadline=turn_deadline, prompt_deadlines=prompt_deadlines)


def _add_outage_grace(deadlines: Deadlines, fight_timers: Timers, resumed_at: int) -> Deadlines:
    def postpone_deadline(deadline: int, duration: int) -> int:
        return max(deadline, resumed_at + min(duration, OUTAGE_GRACE_SECONDS))

    return replace(
        deadlines,
        turn_deadline=deadlines.turn_deadline and postpone_deadline(deadlines.turn_deadline, fight_timers.turn_seconds),
        prompt_deadlines={
            prompt_id: postpone_deadline(deadline, fight_timers.defence_seconds)
            for prompt_id, deadline in deadlines.prompt_deadlines.items()
        },
    )


def _record_user_step(deadlines: Deadlines, step: int) -> Deadlines:
    return replace(deadlines, last_user_step=step, idle_since=None)


def _record_turn_timeout(deadlines: Deadlines, before: FightState, after: FightState) -> Deadlines:
    if deadlines.idle_since:
        return deadlines
    return replace(
        deadlines, idle_since=_get_turn_position(after if deadlines.last_user_step > before.turn else before)
    )


def _get_turn_position(state: FightState) -> tuple[int, int]:
    return state.round, state.sides.index(state.acting_side)


class DeadlineState:
    """One channel's current deadlines, and the timer that keeps its session cached until the earliest."""

    def __init__(self) -> None:
        self._deadlines = NO_DEADLINES
        self._is_stored = False
        self._timer: timers.Timer | None = None
        self._retry_delay = 0.0

    @property
    def prompt_deadlines(self) -> dict[int, int]:
        """A copy of the deadlines, by prompt id."""
        return self._deadlines.prompt_deadlines.copy()

    @property
    def has_timer(self) -> bool:
        return self._timer is not None

    @property
    def is_stored(self) -> bool:
        """Whether the deadlines are those of the fight's own timers."""
        return self._is_stored

    def get_turn_deadline(self, turn: int) -> int | None:
        return self._deadlines.turn_deadline if self._deadlines.turn == turn else None

    def update_deadlines(self, record: FightRecord | None, settings: GuildSettings, resumed_at: int) -> int | None:
        """Update the deadlines for `record`, and return the earliest. The last outage ended at `resumed_at`."""
        self._retry_delay = 0.0
        if record and record.access.timers:
            self._deadlines = _add_outage_grace(record.access.deadlines, record.access.timers, resumed_at)
        elif record:
            deadlines = NO_DEADLINES if self._is_stored else self._deadlines
            self._deadlines = _advance_deadlines(deadlines, record, get_timers(record, settings))
        else:
            self.reset_state()
        self._is_stored = bool(record and record.access.timers)
        return self._deadlines.earliest_deadline

    def increase_retry_delay(self) -> float:
        """Return the seconds until a failed timer request is retried. They double until `update_deadlines`."""
        self._retry_delay = min(_MAX_RETRY_DELAY_SECONDS, 2 * self._retry_delay or _MIN_RETRY_DELAY_SECONDS)
        return self._retry_delay

    def clear_deadlines(self) -> None:
        self._deadlines = replace(self._deadlines, turn_deadline=None, prompt_deadlines={})

    def clear_turn_deadline(self) -> None:
        self._deadlines = replace(self._deadlines, turn_deadline=None)

    def reset_state(self) -> None:
        """Clear the deadlines and the idle period."""
        self._deadlines = Deadlines(last_user_step=self._deadlines.last_user_step)

    def start_timer(self, delay: float, callback: Callable[[], None]) -> None:
        """Replace the timer with one that calls `callback` after `delay` seconds."""
        self.cancel_timer()
        self._timer = timers.start_timer(delay, callback)

    def cancel_timer(self) -> None:
        self.disable_timer()
        self._timer = None

    def disable_timer(self) -> None:
        """Keep the timer from firing, but leave `has_timer` unchanged."""
        if self._timer:
            self._timer.cancel()

    def get_overdue_request(
        self, state: FightState, *, has_blocked_actions: bool
    ) -> tuple[SessionRequest, int | None] | None:
        """Return the request for an expired deadline, if there is one, and the turn that the request is limited to.

        With `has_blocked_actions`, an expired turn first has its prompts answered, so that those queued actions run.
        """
        now, deadlines = utcnow().timestamp() + _CLOCK_TOLERANCE_SECONDS, self._deadlines
        is_turn_overdue = (deadlines.turn_deadline or math.inf) <= now
        for prompt in state.prompts:
            if deadlines.prompt_deadlines.get(prompt.id, math.inf) <= now or (is_turn_overdue and has_blocked_actions):
                return Defend(prompt.defender_id, Standing.BEST, prompt=prompt.id), None
        return (EndTurn(timed=True), deadlines.turn) if is_turn_overdue else None

    def record_user_step(self, step: int) -> None:
        self._deadlines = _record_user_step(self._deadlines, step)

    def record_turn_timeout(self, before: FightState, after: FightState) -> bool:
        """Record that the turn of `before` timed out. Return whether a full round has passed with no user request."""
        self._deadlines = _record_turn_timeout(self._deadlines, before, after)
        assert self._deadlines.idle_since
        idle_round, side_index = self._deadlines.idle_since
        return _get_turn_position(after) >= (idle_round + 1, side_index)
