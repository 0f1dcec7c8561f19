"""The partition of a step's events into groups, each of which renders as one card or line."""

from collections.abc import Iterable, Sequence
from functools import cache

from bot.locales import Localizer
from bot.views.common import anatomy
from bot.views.events import changes
from rules.core.record import EntityRef, NamedRecord
from rules.model.catalogue import get_builtin_catalogue
from rules.model.events import (
    ActionPerformed,
    AreaPlaced,
    AttackRolled,
    BlastResolved,
    BlowLanded,
    CheckRolled,
    ConditionChanged,
    CriticalRolled,
    DamageApplied,
    EffectChanged,
    EntityAdded,
    EntityEvent,
    EntityRemoved,
    Event,
    FieldEdited,
    Healed,
    HoldChanged,
    ManoeuvreUsed,
    StanceChanged,
    TurnExplained,
    VehicleDamaged,
)

_MERGEABLE_EVENTS = (EntityAdded, EntityRemoved, ActionPerformed, Healed, EffectChanged, FieldEdited)


@cache
def _get_builtin_effect_counts() -> dict[NamedRecord, int]:
    return {entry.label: len(entry.effects + entry.self_effects) for entry in get_builtin_catalogue().manoeuvres}


def is_builtin_manoeuvre(label: NamedRecord) -> bool:
    return label in _get_builtin_effect_counts()


def is_routine_expiry(event: Event) -> bool:
    """Return whether `event` ends the modifier of a built-in manoeuvre, which always lasts until the next turn."""
    return isinstance(event, EffectChanged) and event.ended and is_builtin_manoeuvre(NamedRecord(event.name, event.ja))


def group_events(events: Iterable[Event]) -> list[list[Event]]:
    """Return the groups of `events`: a roll or manoeuvre with its consequences, or one event for several subjects.

    `TurnExplained` is omitted, because only Details renders it.
    """
    groups: list[list[Event]] = []
    for event in events:
        if groups and _belongs_to_group(groups[-1], event):
            groups[-1].append(event)
        elif not isinstance(event, TurnExplained):
            group: list[Event] = [event]
            # An area attack's effects on its user are emitted before its roll.
            while groups and _is_user_effect(groups[-1], event):
                group[1:1] = groups.pop()
            groups.append(group)
    return groups


def select_group_localizer(group: Sequence[Event], localizer: Localizer) -> Localizer:
    """Return the localizer that names the parts of the fighter that `group` concerns."""
    match group[0]:
        case AttackRolled() as attack:
            return anatomy.select_localizer(localizer, (attack.bystander or attack.target).animal)
        case ManoeuvreUsed(target=EntityRef() as target) | EntityEvent(subject=target):
            return anatomy.select_localizer(localizer, target.animal)
    return localizer


def _is_user_effect(group: Sequence[Event], event: Event) -> bool:
    if not isinstance(event, AreaPlaced):
        return False
    first_event = group[0]
    if not (isinstance(first_event, StanceChanged | EffectChanged) and len(group) == 1):
        return False
    return first_event.subject.id == event.subject.id and _is_manoeuvre_effect(first_event, event.source)


def _belongs_to_group(group: Sequence[Event], event: Event) -> bool:
    match first_event := group[0]:
        case CheckRolled(vehicle=None):
            is_condition = isinstance(event, ConditionChanged) and event.condition != "stun_over"
            return _is_control_check(event) or (is_condition and first_event.purpose == "drive")
        case CheckRolled():
            return _is_blow_consequence(event) or isinstance(event, DamageApplied)
        case AttackRolled():
            return _belongs_to_attack(first_event, event)
        case DamageApplied():
            return _is_consequence_for(event, first_event.subject.id)
        case AreaPlaced() | BlastResolved():
            return _belongs_to_area(group, first_event.source, event)
        case ManoeuvreUsed():
            return _belongs_to_manoeuvre(group, first_event, event)
    if isinstance(first_event, _MERGEABLE_EVENTS) and type(event) is type(first_event):
        # The first field is the subject.
        return all(getattr(first_event, field) == getattr(event, field) for field in first_event.__struct_fields__[1:])
    return False


def _belongs_to_attack(attack: AttackRolled, event: Event) -> bool:
    if _is_consequence_for(event, attack.target.id):
        return True
    if attack.bystander and _is_consequence_for(event, attack.bystander.id):
        return True
    if isinstance(event, ConditionChanged) and event.condition == "broke":
        return event.subject.id == attack.subject.id
    if not (attack.manoeuvre and _is_manoeuvre_effect(event, attack.manoeuvre)):
        return False
    is_user_effect = isinstance(event, StanceChanged | EffectChanged) and event.subject.id == attack.subject.id
    return is_user_effect or (attack.hit and _concerns_entity(event, attack.target.id))


def _belongs_to_area(group: Sequence[Event], source: NamedRecord, event: Event) -> bool:
    if isinstance(event, BlastResolved):
        return event.source == source
    # A vehicle has a `DamageApplied` instead of a `BlastResolved`.
    if isinstance(event, DamageApplied):
        return event.part is None
    target = next((other for other in reversed(group) if isinstance(other, BlastResolved | DamageApplied)), None)
    if target is None:
        return False
    is_effect = _is_manoeuvre_effect(event, source) and _concerns_entity(event, target.subject.id)
    return is_effect or _is_consequence_for(event, target.subject.id)


def _belongs_to_manoeuvre(group: Sequence[Event], use: ManoeuvreUsed, event: Event) -> bool:
    if isinstance(event, ManoeuvreUsed):
        return (event.subject.id, event.manoeuvre) == (use.subject.id, use.manoeuvre)
    if not (
        isinstance(event, DamageApplied) or _is_blow_consequence(event) or _is_manoeuvre_effect(event, use.manoeuvre)
    ):
        return False
    # A step may hold several actions, so an event that only resembles an effect can follow.
    if effect_count := _get_builtin_effect_counts().get(use.manoeuvre):
        return len(group) <= effect_count and (use.check is None or use.check.successes > 0)
    latest_use = next(other for other in reversed(group) if isinstance(other, ManoeuvreUsed))
    if latest_use.target is None:
        return True
    return _concerns_entity(event, latest_use.target.id) or _concerns_entity(event, use.subject.id)


def _concerns_entity(event: Event, entity_id: int) -> bool:
    """Return whether `entity_id` is the subject of `event`, the holder of its hold or the target of its stance."""
    match event:
        case HoldChanged(holder=other) | StanceChanged(target=EntityRef() as other) if other.id == entity_id:
            return True
    return isinstance(event, EntityEvent) and event.subject.id == entity_id


def _is_control_check(event: Event) -> bool:
    return isinstance(event, CheckRolled) and event.purpose == "control"


def _is_consequence_for(event: Event, victim_id: int) -> bool:
    """Return whether `event` is a result of a blow on the entity `victim_id`."""
    return _is_blow_consequence(event) and (_concerns_entity(event, victim_id) or _is_control_check(event))


def _is_blow_consequence(event: Event) -> bool:
    match event:
        case BlowLanded() | CriticalRolled() | VehicleDamaged():
            return True
        case ConditionChanged():
            return event.condition != "stun_over"
        case CheckRolled():
            return event.purpose in ("control", "footing")
        case HoldChanged():
            return event.ended
    return isinstance(event, StanceChanged) and event.is_lost


def _is_manoeuvre_effect(event: Event, source: NamedRecord) -> bool:
    match event:
        case EffectChanged():
            return not event.ended and event.name == source.name
        case ActionPerformed():
            return event.action_key in changes.EFFECT_ACTION_KEYS
    return isinstance(event, HoldChanged | StanceChanged)
