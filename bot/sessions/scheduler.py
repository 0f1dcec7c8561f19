"""Timers that submit a request when a deadline expires."""

import logging
from collections.abc import Awaitable, Callable, Iterable
from functools import partial

from discord.utils import utcnow

from bot import timers
from bot.sessions.cache import SessionCache
from bot.sessions.post.selection import has_blocked_actions
from bot.sessions.requests import SessionRequest, TogglePause
from bot.sessions.session import ChannelSession
from bot.sessions.tasks import BackgroundTasks
from bot.store.fights.deadline_search import StoredDeadline
from bot.store.fights.journal import StepChange
from rules.core.errors import UserError
from rules.model.actions import EndTurn

_log = logging.getLogger(__name__)
_OUTAGE_THRESHOLD_SECONDS = 3.0
"""Discord reconnects every bot periodically. An interaction survives a disconnection shorter than this."""

type SubmitCallback = Callable[[ChannelSession, SessionRequest, int, int | None], Awaitable[StepChange]]
"""Submits a timer's request, given the session, the request, the expected fight id and the expected turn."""


class DeadlineScheduler:
    """Runs the timers of `sessions`. No timer fires while its shard is disconnected, since users cannot act then.

    The timer of a stored deadline refers only to its channel, so that the session can be evicted in the meantime.
    """

    def __init__(
        self,
        sessions: SessionCache,
        shard_count: int,
        tasks: BackgroundTasks,
        *,
        load_session: Callable[[ChannelSession], Awaitable[None]],
        submit_request: SubmitCallback,
        publish_deadlines: Callable[[ChannelSession], None],
        run_queued_actions: Callable[[ChannelSession], Awaitable[None]],
    ) -> None:
        self._sessions = sessions
        self._tasks = tasks
        self._load_session = load_session
        self._submit_request = submit_request
        self._publish_deadlines = publish_deadlines
        self._run_queued_actions = run_queued_actions
        self._shard_count = shard_count
        self._suspended_at_by_shard: dict[int, float] = {}
        self._resumed_at_by_shard: dict[int, int] = {}
        """The Unix time at which each shard first connected, or last recovered from an outage."""
        self._stored_timers_by_channel: dict[int, timers.Timer] = {}
        self._postponed_deadlines: list[StoredDeadline] = []
        """The stored deadlines that expired while their shard was suspended."""
        self._is_closed = False

    def schedule_deadlines(self, session: ChannelSession) -> None:
        """Update the deadlines of `session`, and set a timer for the earliest."""
        if self._is_closed:
            return
        resumed_at = self._resumed_at_by_shard.get(self._get_shard_id(session.guild_id), 0)
        timestamp = session.deadlines.update_deadlines(session.record, session.guild_settings, resumed_at)
        session.deadlines.cancel_timer()
        if stored_timer := self._stored_timers_by_channel.pop(session.channel_id, None):
            stored_timer.cancel()
        if timestamp and session.deadlines.is_stored:
            self.restore_deadlines([StoredDeadline(session.guild_id, session.channel_id, timestamp)])
        elif timestamp:
            self._start_timer(session, _get_delay(timestamp))

    def restore_deadlines(self, deadlines: Iterable[StoredDeadline]) -> None:
        """Set a timer for each of `deadlines` whose channel has none."""
        for deadline in deadlines:
            if not (self._is_closed or deadline.channel_id in self._stored_timers_by_channel):
                self._stored_timers_by_channel[deadline.channel_id] = timers.start_timer(
                    _get_delay(deadline.timestamp), partial(self._on_stored_timer, deadline)
                )

    def suspend_timers(self, shard_id: int) -> None:
        self._suspended_at_by_shard.setdefault(shard_id, utcnow().timestamp())

    def resume_timers(self, shard_id: int) -> None:
        """Restart the timers of `shard_id`. After an outage, a deadline that is not stored gets its full duration."""
        suspended_at = self._suspended_at_by_shard.pop(shard_id, None)
        if suspended_at is None:
            return
        is_outage = utcnow().timestamp() - suspended_at > _OUTAGE_THRESHOLD_SECONDS
        if is_outage or shard_id not in self._resumed_at_by_shard:
            self._resumed_at_by_shard[shard_id] = int(utcnow().timestamp())
        for session in self._sessions:
            if self._get_shard_id(session.guild_id) != shard_id:
                continue
            if session.deadlines.is_stored:
                self.schedule_deadlines(session)
            elif session.deadlines.has_timer:
                if is_outage:
                    session.deadlines.clear_deadlines()
                self.schedule_deadlines(session)
                if is_outage:
                    self._publish_deadlines(session)
        postponed_deadlines, self._postponed_deadlines = self._postponed_deadlines, []
        self.restore_deadlines(postponed_deadlines)

    def close(self) -> None:
        """Disable every timer. `has_timer` stays true, because it marks the fights to resume after a restart."""
        self._is_closed = True
        for session in self._sessions:
            session.deadlines.disable_timer()
        for timer in self._stored_timers_by_channel.values():
            timer.cancel()

    def _get_shard_id(self, guild_id: int) -> int:
        return (guild_id >> 22) % self._shard_count

    def _start_timer(self, session: ChannelSession, delay: float) -> None:
        if not self._is_closed:
            session.deadlines.start_timer(delay, partial(self._on_timer, session))

    def _on_timer(self, session: ChannelSession) -> None:
        if self._get_shard_id(session.guild_id) not in self._suspended_at_by_shard:
            session.pin_until_done(self._tasks.create_task(self._handle_timeout(session)))

    def _on_stored_timer(self, deadline: StoredDeadline) -> None:
        del self._stored_timers_by_channel[deadline.channel_id]
        if self._get_shard_id(deadline.guild_id) in self._suspended_at_by_shard:
            self._postponed_deadlines.append(deadline)
        else:
            self._on_timer(self._sessions.get_or_create(deadline.guild_id, deadline.channel_id))

    async def _handle_timeout(self, session: ChannelSession) -> None:
        record = session.record
        try:
            await self._submit_overdue_request(session)
        except UserError as error:
            # If the fight is unchanged, the deadline is still overdue and an immediate retry would be refused too.
            if session.record is record:
                _log.warning("A timer request in channel %s was refused: %s", session.channel_id, error.reason)
                self._start_timer(session, session.deadlines.increase_retry_delay())
                return
        except Exception:
            self._start_timer(session, session.deadlines.increase_retry_delay())
            raise
        self.schedule_deadlines(session)

    async def _submit_overdue_request(self, session: ChannelSession) -> None:
        """Submit the request for an expired deadline, and pause the fight after a full round with no user request.

        Queued actions run before either: they were submitted in time, and count as user requests.
        """
        await self._load_session(session)
        await self._run_queued_actions(session)
        if (before := session.record) is None:
            return
        overdue = session.deadlines.get_overdue_request(
            before.fight.state, has_blocked_actions=has_blocked_actions(before, session.post.entries)
        )
        if overdue is None:
            return
        request, turn = overdue
        after = (await self._submit_request(session, request, before.id, turn)).after
        await self._run_queued_actions(session)
        if (
            isinstance(request, EndTurn)
            and session.record is after
            and session.deadlines.record_turn_timeout(before.fight.state, after.fight.state)
        ):
            await self._submit_request(session, TogglePause(is_idle=True), after.id, None)


def _get_delay(timestamp: int) -> float:
    return max(0, timestamp - utcnow().timestamp())
