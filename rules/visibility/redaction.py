"""Applies `allowlist` to events and fighters."""

from collections.abc import Iterable, Sized

from msgspec.structs import replace

from rules.core.enums import ItemLocation, Rank, Standing
from rules.core.record import EntityRef, Record
from rules.model.events import (
    AccessChanged,
    ActionPerformed,
    AreaPlaced,
    AttackCancelled,
    AttackRolled,
    AutoPlayChanged,
    BlastResolved,
    CheckResult,
    CheckRolled,
    EntityEvent,
    Event,
    FieldEdited,
    HoldChanged,
    ManoeuvreUsed,
    MapChanged,
    Modifier,
    Moved,
    PowerCalculation,
    StanceChanged,
    StepsRewound,
    StepSummary,
    TurnExplained,
)
from rules.model.fighter import Fighter
from rules.model.sheet import Form, Item
from rules.visibility import allowlist

_PUBLIC_EDITED_FIELDS = frozenset(
    {"wounds", "disabled", "weapon", "position", "posture", "cover", "cover_durability", "stunned", "unconscious"}
    | {"out", "acted", "hidden", "loaded", "side", "name"}
)


class Viewer(Record, frozen=True):
    """A user's access to hidden information. The default owns no fighter, and is used for public messages."""

    is_gm: bool = False
    owned_ids: frozenset[int] = frozenset()
    open_numbers: bool = False

    def can_see(self, entity: EntityRef | Fighter) -> bool:
        return not entity.hidden or self.is_gm or entity.id in self.owned_ids

    def knows_numbers(self, entity: EntityRef | Fighter) -> bool:
        """Return whether this viewer may see the abilities, armour and other numbers of `entity`."""
        return not entity.npc or self.is_gm or self.open_numbers or entity.id in self.owned_ids


def redact_fighter(fighter: Fighter, viewer: Viewer) -> Fighter:
    """Return `fighter` as `viewer` may know it, with default numbers in place of hidden ones."""
    if viewer.is_gm:
        return fighter
    if viewer.knows_numbers(fighter):
        return allowlist.FIGHTER.redact_record(fighter, knows_numbers=True)
    form = fighter.form
    return replace(
        allowlist.FIGHTER.redact_record(fighter),
        forms=(Form(form.name, form.ja, animal=form.animal),),
        shield=None if fighter.shield is None else 0,
        out_at=Rank.SERIOUS,
        gear=tuple(_redact_item(item) for item in fighter.gear if item.place is not ItemLocation.CARRIED),
        standing_order=Standing.BEST,
        effects=tuple(replace(allowlist.EFFECT.redact_record(effect), modifier=0) for effect in fighter.effects),
        stances=tuple(replace(stance, modifier=0) for stance in fighter.stances),
    )


def _redact_item(item: Item) -> Item:
    return replace(allowlist.ITEM.redact_record(item), weapon=allowlist.WEAPON.redact_record(item.weapon))


def redact_events(events: Iterable[Event], viewer: Viewer) -> tuple[Event, ...]:
    """Return the events that `viewer` may see, with hidden fields removed."""
    if viewer.is_gm:
        return tuple(events)
    return tuple(redacted for event in events if (redacted := _redact_event(event, viewer)))


def has_hidden_events(events: Iterable[Event], public_events: Sized) -> bool:
    """Return whether redaction dropped any of `events` but the computer's explanations, which only Details shows."""
    return len(public_events) < sum(not isinstance(event, TurnExplained) for event in events)


def _redact_event(event: Event, viewer: Viewer) -> Event | None:
    policy = allowlist.EVENTS.get(type(event))
    subject = event.subject if isinstance(event, EntityEvent) else None
    if policy is None or (subject and not viewer.can_see(subject)):
        return None
    redacted = _redact_values(event, viewer)
    return redacted and policy.redact_record(
        redacted, knows_numbers=subject is not None and viewer.knows_numbers(subject)
    )


def _redact_values(event: Event, viewer: Viewer) -> Event | None:
    """Return `event` with its policy's `computed` fields redacted, or None if its content is hidden as a whole."""
    match event:
        case AttackRolled():
            return _redact_attack_roll(event, viewer)
        case CheckRolled():
            return _redact_check_roll(event, viewer)
        case (
            ManoeuvreUsed(target=EntityRef() as other)
            | StanceChanged(target=EntityRef() as other)
            | HoldChanged(holder=other)
        ) if not viewer.can_see(other):
            return None
        case ManoeuvreUsed(check=CheckResult() as check):
            knows_against = not event.is_opposed or viewer.knows_numbers(event.target or event.subject)
            knows_own = viewer.knows_numbers(event.subject)
            return replace(event, check=_redact_check(check, knows_own=knows_own, knows_against=knows_against))
        case AreaPlaced(check=CheckResult() as check) | BlastResolved(check=CheckResult() as check):
            knows_own = viewer.knows_numbers(event.subject)
            return replace(event, check=_redact_check(check, knows_own=knows_own, knows_against=True))
        case Moved():
            return _redact_move(event, viewer)
        case MapChanged():
            fighters = tuple(filter(viewer.can_see, event.fighters))
            return None if event.is_hidden or (event.fighters and not fighters) else replace(event, fighters=fighters)
        case AttackCancelled() if not viewer.can_see(event.target):
            return None
        case ActionPerformed() if event.action_key in allowlist.RESTRICTED_ACTION_KEYS:
            return event if viewer.knows_numbers(event.subject) else None
        case ActionPerformed() if event.action_key not in allowlist.PUBLIC_ACTION_KEYS:
            return None
        case FieldEdited() if event.field not in _PUBLIC_EDITED_FIELDS and not viewer.knows_numbers(event.subject):
            return None
        case AccessChanged(fighter=EntityRef() as fighter) if not viewer.can_see(fighter):
            return None
        case TurnExplained():
            return None
        case AutoPlayChanged(is_hidden=True):
            return None
        case StepsRewound():
            public = event.public or event
            return replace(public, summaries=redact_events(public.summaries, viewer)) if public.steps else None
        case StepSummary():
            example = event.example and _redact_event(event.example, viewer)
            return StepSummary(tuple(filter(viewer.can_see, event.fighters)), example)
    return event


def _redact_move(event: Moved, viewer: Viewer) -> Moved:
    if event.toward and not viewer.can_see(event.toward):
        event = replace(event, toward=None)
    if event.is_path_hidden and event.subject.id not in viewer.owned_ids:
        event = replace(event, metres=0, path=event.path[-1:], is_interrupted=False)
    return event


def _redact_check(check: CheckResult, *, knows_own: bool, knows_against: bool) -> CheckResult:
    """Remove the unknown side's modifiers, and the margin and chance, from which they could be derived."""
    if knows_own and knows_against:
        return check
    return CheckResult(
        check.modifiers if knows_own else None,
        check.opposing_modifiers if knows_against else None,
        None,
        None,
        check.rolls,
        check.successes,
    )


def _redact_attack_roll(event: AttackRolled, viewer: Viewer) -> AttackRolled:
    knows_own, knows_against = viewer.knows_numbers(event.subject), viewer.knows_numbers(event.driver or event.target)
    if knows_own and knows_against:
        return event
    return replace(
        event,
        check=_redact_check(event.check, knows_own=knows_own, knows_against=knows_against),
        stray=event.stray and "strayed",
        power=event.power if knows_own or event.power is None else PowerCalculation(event.power.total, None),
    )


def _redact_check_roll(event: CheckRolled, viewer: Viewer) -> CheckRolled | None:
    if (event.secret and event.subject.id not in viewer.owned_ids) or (
        event.opponent and not viewer.can_see(event.opponent)
    ):
        return None
    knows_own, knows_against = (
        viewer.knows_numbers(event.subject),
        event.opponent is None or viewer.knows_numbers(event.opponent),
    )
    ability = event.ability if knows_own else Modifier(event.ability.reason, 0, event.ability.label)
    return replace(
        event, ability=ability, check=_redact_check(event.check, knows_own=knows_own, knows_against=knows_against)
    )
