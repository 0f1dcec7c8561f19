"""The result of an area attack on one of its targets (X7)."""

from rules.core.enums import Defence, Part, Standing, WeaponClass
from rules.mechanics import checks, damage, defences, hit_locations
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvres import effects
from rules.model.events import BlastResolved, Modifier
from rules.model.fight import Strike
from rules.model.fighter import Fighter
from rules.model.manoeuvres import BlowEffect, find_effect


def build_dodge_check(context: RuleContext, target: Fighter, defence: Defence) -> checks.Check:
    """Return the check of `target` to dodge a blast with `defence`, which is as hard as against a thrown weapon."""
    rules = context.rules
    own = defences.get_defence_modifiers(rules, context.state, target, defence)
    own.append(Modifier("ease.thrown", rules.ease[WeaponClass.THROWN]))
    return checks.build_check(rules, own, ())


def resolve_blast(context: RuleContext, strike: Strike, choice: Standing) -> None:
    """Roll the defence that `choice` selects, and apply `strike.blast`, unless the target is already dead.

    A dodge halves the blow and avoids the other effects, which also need the target to be within the radius.
    """
    rules, target = context.rules, context.fighters[strike.target_id]
    if (blast := strike.blast) is None or target.is_dead:
        return
    defence, check = defences.resolve_standing_order(target, choice, None), None
    if defence is not Defence.NONE:
        check = build_dodge_check(context, target, defence).roll_result(context.dice, "blast_dodge")
    is_dodged = bool(check and check.successes)
    hit, location_roll = None, None
    if blow := find_effect(blast.effects, BlowEffect):
        part = Part.TORSO
        if rules.switches.locations:
            part, location_roll = hit_locations.roll_part(rules, context.dice, target, "left")
        power = (blow.power or 0) // blast.divisor // (2 if is_dodged else 1)
        vehicle_armour = 0 if target.vehicle_id is None else context.state.vehicles[target.vehicle_id].armour
        hit = damage.Hit(part, power, blow.type, True, vehicle_armour, is_nonlethal=blow.nonlethal)
    final_power, hit_part = (hit.power, hit.damaged_part) if hit else (None, None)
    context.emit_event(
        BlastResolved(
            target.ref,
            strike.weapon,
            defence,
            check,
            blast.divisor,
            final_power,
            hit_part,
            location_roll,
            strike.attacker_id,
        )
    )
    if hit:
        damage.apply_hit(context, target, hit)
    if blast.divisor == 1 and not is_dodged:
        other_effects = [effect for effect in blast.effects if effect is not blow]
        effects.apply_effects(context, strike.weapon, other_effects, strike.attacker_id, target.id, blast.origin)
    if defence is Defence.DIVE:
        damage.knock_down(context, target)
