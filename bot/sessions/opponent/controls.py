"""The transitions that start, stop, pause and resume automatic sides."""

from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from bot.sessions.requests import AutoRequest, PauseAuto, ResumeAuto, SetAutoLevel
from bot.sessions.transitions import Transition, build_settings_step
from bot.store.fights.record import FightRecord
from rules.core.errors import UserError
from rules.model.events import AutoPlayChanged
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer, redact_events


def apply_auto_request(record: FightRecord, request: AutoRequest) -> Transition:
    transition = build_settings_step(record)
    match request:
        case SetAutoLevel():
            return _set_level(transition, request)
        case PauseAuto(is_at_limit):
            return _set_paused(transition, "limit" if is_at_limit else "paused")
        case ResumeAuto():
            if not record.access.is_auto_paused:
                raise UserError("auto.not_paused")
            return _set_paused(transition, "resumed")


def pause_after_rewind(transition: Transition) -> Transition:
    """Pause the automatic sides in the same step as an undo or redo, so that they do not repeat an undone turn."""
    state = transition.record.fight.state
    if not (transition.record.access.auto_levels and state.round) or state.is_over:
        return transition
    return _set_paused(transition, "rewound", is_hidden=not redact_events(transition.events, Viewer()))


def match_timer_pause(transition: Transition) -> Transition:
    """Pause or resume the automatic sides along with the timers that a GM has just paused or resumed."""
    access = transition.record.access
    if not access.auto_levels or access.is_auto_paused == bool(access.pause_reason):
        return transition
    return _set_paused(transition, "paused" if access.pause_reason else "resumed")


def _set_level(transition: Transition, request: SetAutoLevel) -> Transition:
    """Starting a side also ends a pause, and so does stopping the last one."""
    record, level = transition.record, request.level
    levels = record.access.auto_levels
    if level:
        levels = levels | dict.fromkeys(request.sides, level)
    elif levels.keys().isdisjoint(request.sides):
        raise UserError("auto.not_on")
    else:
        levels = {side: side_level for side, side_level in levels.items() if side not in request.sides}
    is_paused = record.access.is_auto_paused and bool(levels) and not level
    access = replace(record.access, auto_levels=levels, is_auto_paused=is_paused)
    events = tuple(
        AutoPlayChanged("started" if level else "stopped", side, level, is_hidden=_are_hidden(record, [side]))
        for side in request.sides
    )
    return Transition(replace(record, access=access), events)


def _set_paused(
    transition: Transition, change: Literal["paused", "rewound", "limit", "resumed"], *, is_hidden: bool = False
) -> Transition:
    record = transition.record
    if not record.access.auto_levels:
        raise UserError("auto.not_on")
    access = replace(record.access, is_auto_paused=change != "resumed")
    event = AutoPlayChanged(change, is_hidden=is_hidden or _are_hidden(record, access.auto_levels))
    return transition._replace(record=replace(record, access=access), events=(*transition.events, event))


def _are_hidden(record: FightRecord, sides: Iterable[str]) -> bool:
    return set(sides).isdisjoint(FightView(record.fight, Viewer()).state.sides)
