"""The paces of play, and the transition that gives a fight its own timers."""

from enum import StrEnum, auto

from msgspec.structs import replace

from bot.sessions.transitions import Transition, build_settings_step
from bot.store.fights.record import FightRecord
from bot.store.fights.timers import NO_DEADLINES, Timers
from rules.model.events import TimersChanged


class Pace(StrEnum):
    LIVE = auto()
    POST = auto()


TIMERS_BY_PACE = frozendict({Pace.LIVE: Timers(5 * 60, 60), Pace.POST: Timers(48 * 3600, 24 * 3600)})


def apply_timers_request(record: FightRecord, timers: Timers | None) -> Transition:
    return set_timers(build_settings_step(record), timers)


def set_timers(transition: Transition, timers: Timers | None) -> Transition:
    """Return `transition` with `timers`, or the guild's if that is None. Every deadline starts again."""
    record = transition.record
    pause_reason = "gm" if record.access.pause_reason == "gm" else None
    access = replace(record.access, timers=timers, deadlines=NO_DEADLINES, pause_reason=pause_reason)
    event = TimersChanged(timers.turn_seconds, timers.defence_seconds) if timers else TimersChanged(is_default=True)
    return transition._replace(record=replace(record, access=access), events=(*transition.events, event))
