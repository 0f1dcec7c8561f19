"""The event that summarizes a whole step, in undo messages and suggestions."""

from collections.abc import Sequence

from msgspec.structs import replace

from rules.model.events import (
    ActionPerformed,
    AreaPlaced,
    AttackDeclared,
    AttackRolled,
    BaseEvent,
    BlastResolved,
    DamageApplied,
    EntityEvent,
    EntityRemoved,
    Event,
    FieldEdited,
    FightEnded,
    Healed,
    HoldChanged,
    ManoeuvreUsed,
    Moved,
    Spoke,
    StanceChanged,
    StepSummary,
)

_RULING_EVENTS = (DamageApplied, EntityRemoved, FieldEdited, Healed)
_PASSIVE_ACTION_KEYS = ("standing_order", "stay_level", "escape", "escape_aboard", "improvise", "holster")
_DECLARED_EVENTS = AttackRolled | AttackDeclared | ManoeuvreUsed | AreaPlaced


def summarize_step(events: Sequence[Event]) -> Event:
    """Return the main one of `events`, or a `StepSummary` if the step concerned several fighters."""
    if isinstance(events[0], Spoke):
        # Erasure does not reach the copies in undo summaries, so they must not hold a user's speech.
        return summarize_step(events[1:]) if events[1:] else replace(events[0], text="", portrait="")
    # A ruling can resolve pending attacks, which are then only its consequences.
    main_event = events[0] if isinstance(events[0], _RULING_EVENTS) else _find_main_event(events)
    if not isinstance(main_event, EntityEvent):
        return main_event
    if _is_action(main_event):
        related = [event for event in events if isinstance(event, EntityEvent) and _is_action(event)]
        if not isinstance(main_event, ActionPerformed):
            related = [event for event in related if not _is_side_effect(event, main_event)]
        is_uniform = isinstance(main_event, ActionPerformed) and all(
            isinstance(event, ActionPerformed) and event.action_key == main_event.action_key for event in related
        )
    else:
        related = (
            [main_event]
            if isinstance(main_event, Moved | AttackRolled)
            else [event for event in events if isinstance(event, type(main_event))]
        )
        is_uniform = True
    subjects = {event.subject.id: event.subject for event in related}
    return (
        StepSummary(tuple(subjects.values()), main_event if is_uniform else None) if len(subjects) > 1 else main_event
    )


def _find_main_event(events: Sequence[Event]) -> Event:
    """Return the first attack, manoeuvre or end of the fight. A counter or a watcher's shot is only a reaction."""
    for event in events:
        if isinstance(event, _DECLARED_EVENTS | BlastResolved | FightEnded) and not _is_reaction(event):
            return event
    if _is_reaction(events[0]) or isinstance(events[0], HoldChanged | StanceChanged):
        return next((event for event in events if isinstance(event, Moved | ActionPerformed)), events[0])
    return events[0]


def _is_side_effect(event: EntityEvent, main_event: EntityEvent) -> bool:
    """Return whether `event` may only accompany `main_event`, rather than be another fighter's action."""
    if not isinstance(event, ActionPerformed):
        return False
    is_manoeuvre = isinstance(main_event, AreaPlaced) or getattr(main_event, "manoeuvre", None) is not None
    return event.action_key in _PASSIVE_ACTION_KEYS or (is_manoeuvre and event.action_key == "posture")


def _is_reaction(event: BaseEvent) -> bool:
    return isinstance(event, AttackRolled) and event.reaction is not None


def _is_action(event: EntityEvent) -> bool:
    if _is_reaction(event):
        return False
    # Only NPCs move in groups. Any other `Moved` that accompanies an action is a vehicle's end-of-round movement.
    return isinstance(event, _DECLARED_EVENTS | ActionPerformed) or (isinstance(event, Moved) and event.subject.npc)
