"""Recovery rolls, healing over time, treatment, and merging of fighters with saved characters (W4, L11)."""

from msgspec.structs import replace

from rules.core import limits
from rules.core.enums import ItemLocation, Part, Rank, RecoveryStatus
from rules.core.errors import UserError
from rules.core.names import normalize_name
from rules.core.record import EntityRef
from rules.dice.sources import Dice
from rules.mechanics import weapons, wounds
from rules.mechanics.context import RuleContext
from rules.model.actions import EndFight
from rules.model.events import FightEnded, RecoveryRolled
from rules.model.fighter import Claim, Fighter
from rules.model.rulebook import Rulebook
from rules.model.sheet import Injury, Item, Sheet, Wound


def end_fight(context: RuleContext, action: EndFight) -> None:
    """End the fight: make recovery rolls, and clear stun and unconsciousness."""
    context.emit_event(FightEnded(context.state.round))
    for fighter in context.iter_on_field():
        recovered, events = roll_recovery(context.rules, fighter, fighter.ref, context.dice)
        context.events.extend(events)
        if (rested := replace(recovered, stunned=False, unconscious=False)) != fighter:
            context.put_fighter(rested)
    context.update_state(is_over=True)


def roll_recovery[S: Sheet](
    rules: Rulebook, sheet: S, subject: EntityRef, dice: Dice
) -> tuple[S, list[RecoveryRolled]]:
    """Remove scratches and roll for each unrolled disabled part. Return the updated sheet and the roll events."""
    if sheet.is_dead:
        return sheet, []
    events = [
        _roll_part_recovery(rules, sheet, subject, injury.part, dice)
        for injury in sheet.disabled
        if injury.mending is RecoveryStatus.UNROLLED
    ]
    rolled_injuries = {event.part: Injury(event.part, event.mending, event.days) for event in events}
    injuries = (rolled_injuries.get(injury.part, injury) for injury in sheet.disabled)
    return replace(
        sheet,
        wounds=wounds.remove_scratches(sheet.wounds),
        disabled=tuple(injury for injury in injuries if injury.mending is not RecoveryStatus.RESTORED),
    ), events


def _roll_part_recovery(rules: Rulebook, sheet: Sheet, subject: EntityRef, part: Part, dice: Dice) -> RecoveryRolled:
    if not part.is_limb:
        return RecoveryRolled(subject, part, RecoveryStatus.BLIND)
    vitality, roll = rules.get_vitality(sheet), dice.roll_total("recovery", count=3, sides=6)
    if roll <= vitality:
        return RecoveryRolled(subject, part, RecoveryStatus.RESTORED, roll, vitality)
    if roll - vitality <= rules.body.slow_recovery:
        return RecoveryRolled(
            subject, part, RecoveryStatus.DAYS, roll, vitality, dice.roll_total("days", count=2, sides=6)
        )
    return RecoveryRolled(subject, part, RecoveryStatus.TREATMENT, roll, vitality)


def pass_days(rules: Rulebook, sheet: Sheet, days: int, dice: Dice) -> tuple[Sheet, list[RecoveryRolled]]:
    """W4. Advance the healing of each wound and injury by `days`. Return the updated sheet and any roll events.

    Outstanding recovery rolls, as after leaving a fight early, are made first.
    """
    sheet, events = roll_recovery(rules, sheet, EntityRef(0, sheet.name), dice)
    if sheet.is_dead:
        return sheet, events
    return replace(
        sheet, wounds=_reduce_healing_days(sheet.wounds, days), disabled=_reduce_healing_days(sheet.disabled, days)
    ), events


def _reduce_healing_days[T: (Wound, Injury)](conditions: tuple[T, ...], days: int) -> tuple[T, ...]:
    """Subtract `days` from each of `conditions`, and remove those that heal. One with 0 days never heals with time."""
    return tuple(
        replace(condition, days=max(0, condition.days - days))
        for condition in conditions
        if not 0 < condition.days <= days
    )


def needs_treatment(sheet: Sheet) -> bool:
    return not sheet.is_dead and (
        sheet.worst_rank is Rank.DYING or any(injury.mending is RecoveryStatus.TREATMENT for injury in sheet.disabled)
    )


def treat_wounds(rules: Rulebook, sheet: Sheet, part: Part | None = None) -> Sheet:
    """W1, L11. Reduce a dying wound to a serious one and restore limbs that need treatment, or restore only `part`.

    An eye is restored only when passed as `part`, because that requires magic or a prosthesis.
    """
    if part is not None:
        if sheet.is_dead or not sheet.is_disabled(part):
            raise UserError("nothing_to_heal", who=sheet.label)
        return replace(sheet, disabled=tuple(injury for injury in sheet.disabled if injury.part is not part))
    if not needs_treatment(sheet):
        raise UserError("nothing_to_treat", who=sheet.label)
    return replace(
        sheet,
        wounds=wounds.stabilize_wounds(rules, sheet.wounds),
        disabled=tuple(injury for injury in sheet.disabled if injury.mending is not RecoveryStatus.TREATMENT),
    )


def merge_into_character(character: Sheet, fighter: Fighter) -> Sheet:
    """Return `character` with the injuries, gear and ammunition of `fighter`. Other GM edits are not copied."""
    withheld = fighter.claim.withheld if fighter.claim else {}
    return replace(
        character,
        wounds=fighter.wounds,
        hurt=fighter.hurt,
        disabled=fighter.disabled,
        scars=fighter.scars,
        gear=weapons.stow_gear(fighter.gear),
        spare={
            calibre: min(rounds + withheld.get(calibre, 0), limits.MAX_NUMBER)
            for calibre, rounds in fighter.spare.items()
        },
    )


def merge_into_fighter(fighter: Fighter, character: Sheet, claim: Claim) -> Fighter:
    """Return a rejoining `fighter` with its own injuries plus any that `character` has received since it left."""
    previous_spare = {normalize_name(calibre): rounds for calibre, rounds in fighter.spare.items()}
    character_calibres = {normalize_name(calibre) for calibre in character.spare}
    spare = {
        calibre: min(rounds, previous_spare.get(normalize_name(calibre), rounds))
        for calibre, rounds in character.spare.items()
    }
    withheld = {calibre: surplus for calibre, rounds in spare.items() if (surplus := character.spare[calibre] - rounds)}
    return replace(
        fighter,
        claim=replace(claim, withheld=withheld),
        portrait=character.portrait,
        wounds=wounds.sort_wounds((*character.wounds, *fighter.wounds)),
        hurt=tuple(dict.fromkeys((*character.hurt, *fighter.hurt))),
        disabled=tuple({injury.part: injury for injury in (*character.disabled, *fighter.disabled)}.values()),
        scars=max(fighter.scars, character.scars),
        gear=_merge_gear(fighter.gear, character.gear),
        spare=spare
        | {
            calibre: rounds
            for calibre, rounds in fighter.spare.items()
            if normalize_name(calibre) not in character_calibres
        },
    )


def _merge_gear(fighter_gear: tuple[Item, ...], character_gear: tuple[Item, ...]) -> tuple[Item, ...]:
    """Return `character_gear`, with no weapon in a better state than in `fighter_gear` and new weapons unloaded.

    This prevents reloading or repairing a weapon by leaving and rejoining.
    """
    unmatched, gear = list(fighter_gear), []
    for item in character_gear:
        previous = next((candidate for candidate in unmatched if candidate.weapon.name == item.weapon.name), None)
        if previous is None:
            gear.append(replace(item, loaded=0))
            continue
        unmatched.remove(previous)
        location = item.place if item.place is ItemLocation.BROKEN else previous.place
        gear.append(replace(item, place=location, loaded=min(previous.loaded, item.loaded)))
    return tuple(gear)
