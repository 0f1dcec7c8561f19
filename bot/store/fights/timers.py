"""A fight's own timers, and the deadlines that they set. Durations are in seconds, and deadlines in Unix time."""

from rules.core.record import Record

MAX_TIMER_SECONDS = 7 * 24 * 3600
MIN_TIMER_SECONDS = 10


class Timers(Record, frozen=True):
    """A duration of 0 turns that timer off."""

    turn_seconds: int = 0
    defence_seconds: int = 0

    @property
    def is_enabled(self) -> bool:
        return bool(self.turn_seconds or self.defence_seconds)


class Deadlines(Record, frozen=True):
    """`turn_deadline` is that of `turn`, and `prompt_deadlines` is keyed by prompt id.

    `idle_since` is the round and side index since which no user has submitted a request.
    """

    turn: int = 0
    turn_deadline: int | None = None
    prompt_deadlines: dict[int, int] = {}
    last_user_step: int = 0
    idle_since: tuple[int, int] | None = None

    @property
    def earliest_deadline(self) -> int | None:
        return min(filter(None, (self.turn_deadline, *self.prompt_deadlines.values())), default=None)


NO_DEADLINES = Deadlines()
