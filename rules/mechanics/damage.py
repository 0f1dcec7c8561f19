"""Damage to fighters and vehicles, and its side effects (D, L4 to L10, V5)."""

from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

from rules.core.enums import (
    CriticalResult,
    DamageType,
    ItemLocation,
    LimbRequirement,
    ModifierColumn,
    Part,
    Posture,
    Rank,
)
from rules.mechanics import checks, wounds
from rules.mechanics.conditions import holds, stances
from rules.mechanics.context import RuleContext
from rules.mechanics.hit_locations import roll_side
from rules.model.events import (
    BlowLanded,
    CheckRolled,
    ConditionChanged,
    CriticalRolled,
    DamageCalculation,
    VehicleDamaged,
)
from rules.model.fight import get_entity_ref
from rules.model.fighter import Fighter
from rules.model.sheet import Injury
from rules.model.vehicle import Vehicle


class Hit(NamedTuple):
    """`blow_count` blows of equal `power` on one `part`, each reduced by `cover_armour`."""

    part: Part
    power: int
    type: DamageType
    is_thrust: bool
    cover_armour: int = 0
    is_through_slit: bool = False
    blow_count: int = 1
    is_critical: bool = False
    is_nonlethal: bool = False

    @property
    def damaged_part(self) -> Part:
        """L4. The part that takes the damage: an impaling thrust or a bullet passes through an eye to the brain."""
        is_piercing = self.type is DamageType.BULLET or (self.type is DamageType.IMPALING and self.is_thrust)
        return Part.BRAIN if is_piercing and self.part.kind == "eye" else self.part


@lru_cache(maxsize=256)
def _get_decimal_ratio(factor: float) -> tuple[int, int]:
    return Fraction(str(factor)).as_integer_ratio()


def multiply_floor(amount: int, factor: float) -> int:
    """Return `amount` × `factor`, rounded down. `factor` is read as an exact decimal, so 1.1 is 11/10."""
    numerator, denominator = _get_decimal_ratio(factor)
    return amount * numerator // denominator


def apply_hit(context: RuleContext, target: Fighter, hit: Hit) -> None:
    if hit.part is Part.WEAPON:
        _strike_weapon(context, target, hit)
        return
    is_wounded = False
    for _ in range(hit.blow_count):
        is_wounded |= _apply_blow(context, context.fighters[target.id], hit) is not Rank.UNHURT
    if hit.is_critical and is_wounded and hit.part is Part.HEAD and not context.fighters[target.id].is_dead:
        _apply_head_critical(context, context.fighters[target.id])
    if hit.type is DamageType.CRUSHING and hit.part in (Part.BRAIN, Part.HEAD, Part.VITALS):
        _roll_footing_check(context, context.fighters[target.id])


def _apply_blow(context: RuleContext, target: Fighter, hit: Hit) -> Rank:
    """D1, from step 2. Apply one blow of `hit`, and return the rank of its wound before promotion."""
    rules, part = context.rules, hit.damaged_part
    thresholds = rules.get_thresholds(target.form)
    armour = 0 if hit.is_through_slit else getattr(target.armour, part.zone)
    skull_armour = rules.body.skull if hit.part is Part.BRAIN else 0
    multiplier = rules.multipliers[part.kind][hit.type] if rules.switches.locations else 1
    damage = raw_damage = multiply_floor(max(0, hit.power - armour - hit.cover_armour - skull_armour), multiplier)
    disabling_damage = _get_disabling_damage(context, target, hit.part) if raw_damage > thresholds[0] else None
    is_disabling = False
    if disabling_damage is not None and raw_damage >= disabling_damage:
        is_disabling = True
        damage = disabling_damage if part.is_limb else raw_damage
    is_knockout = False
    if hit.is_nonlethal:
        damage, is_knockout = _cap_nonlethal_damage(context, target, damage)
    promoted_rank = rank = wounds.get_rank(damage, thresholds)
    if rank is not Rank.UNHURT:
        new_wounds, promoted_rank = wounds.add_wound(rules, target.wounds, rank)
        hurt_parts = target.hurt if part in target.hurt else (*target.hurt, part)
        target = context.update_fighter(target, wounds=new_wounds, hurt=hurt_parts)
    rank_threshold = None if rank is Rank.DEAD else thresholds[rank.level]
    calculation = DamageCalculation(
        raw_damage, damage, rank_threshold, armour, hit.cover_armour, skull_armour, multiplier
    )
    penalty = wounds.get_wound_penalty(rules, target)
    context.emit_event(BlowLanded(target.ref, part, hit.type, hit.power, calculation, rank, promoted_rank, penalty))
    if rank is not Rank.UNHURT and (target.stances or target.captive_id is not None):
        stances.lose_aim(context, target)
        if promoted_rank.level >= Rank.MEDIUM.level:
            holds.release_captive(context, target)
    if is_knockout and not target.unconscious:
        context.emit_event(ConditionChanged(target.ref, "knocked_out"))
        knock_out(context, target)
    if not target.is_dead:
        if is_disabling:
            disable_part(context, target, hit.part)
        if target.out_at and not target.out and rank is not Rank.UNHURT and promoted_rank.level >= target.out_at.level:
            context.emit_event(ConditionChanged(context.update_fighter(target, out=True).ref, "out"))
    return rank


def _cap_nonlethal_damage(context: RuleContext, target: Fighter, damage: int) -> tuple[int, bool]:
    """X5. Return `damage` capped at a medium wound, and whether it would have left a serious wound or worse.

    The damage is 0 if even the capped wound would merge into a dying one.
    """
    rules = context.rules
    thresholds = rules.get_thresholds(target.form)
    capped = min(damage, thresholds[Rank.MEDIUM.level])
    _, merged_rank = wounds.add_wound(rules, target.wounds, wounds.get_rank(capped, thresholds))
    is_knockout = capped < damage or merged_rank.level >= Rank.SERIOUS.level
    return (0 if merged_rank.level >= Rank.DYING.level else capped), is_knockout


def _get_disabling_damage(context: RuleContext, target: Fighter, part: Part) -> int | None:
    """L5, L6. Return the damage that disables `part`, or None if it cannot be disabled."""
    if part.is_limb:
        vitality = context.rules.get_vitality(target)
        return vitality if part.kind in ("arm", "leg") else (vitality + 1) // 2
    return context.rules.body.blinding if part.kind == "eye" else None


def disable_part(context: RuleContext, target: Fighter, part: Part) -> None:
    """L7. Disable `part`. If it is already disabled, its recovery status is reset and needs a new roll."""
    held_item, hands = target.held_item, target.usable_hands
    other_injuries = tuple(injury for injury in target.disabled if injury.part is not part)
    if not target.is_disabled(part) or Injury(part) not in target.disabled:
        context.update_fighter(target, disabled=(*other_injuries, Injury(part)))
    context.emit_event(ConditionChanged(target.ref, "blinded" if part.kind == "eye" else "disabled", part))
    if part.kind in ("leg", "foot"):
        knock_down(context, target)
    elif part.is_limb and held_item:
        required_limbs = held_item.weapon.required_limbs
        if required_limbs is LimbRequirement.TWO_HANDS or (
            required_limbs is LimbRequirement.ONE_HAND and hands[:1] in ((part.side,), ())
        ):
            release_weapon(context, target)


def knock_down(context: RuleContext, target: Fighter) -> None:
    """Make `target` prone, unless it is seated in a vehicle."""
    if target.vehicle_id is None and context.fighters[target.id].posture is not Posture.PRONE:
        context.emit_event(ConditionChanged(context.update_fighter(target, posture=Posture.PRONE).ref, "fell"))


def release_weapon(context: RuleContext, target: Fighter, outcome: Literal["dropped", "broke"] = "dropped") -> None:
    """Drop or break the weapon that `target` holds, if any, according to `outcome`."""
    target = context.fighters[target.id]
    if held_item := target.held_item:
        context.update_fighter(
            target,
            gear=target.replace_item(
                held_item, place=ItemLocation.BROKEN if outcome == "broke" else ItemLocation.DROPPED
            ),
        )
        context.emit_event(ConditionChanged(target.ref, outcome, item=held_item.weapon.label))


def knock_out(context: RuleContext, target: Fighter) -> None:
    """T6. Make `target` unconscious and prone, and drop its weapon."""
    context.update_fighter(target, unconscious=True)
    knock_down(context, target)
    release_weapon(context, target)


def _strike_weapon(context: RuleContext, target: Fighter, hit: Hit) -> None:
    """L10. Break the held weapon if the power of `hit` exceeds its durability, and otherwise drop it."""
    durability = target.held_item.weapon.durability if target.held_item else None
    is_broken = durability is not None and hit.power - hit.cover_armour > durability
    release_weapon(context, target, "broke" if is_broken else "dropped")


def _apply_head_critical(context: RuleContext, target: Fighter) -> None:
    """L9. Roll on the head critical table and apply the result to `target`."""
    roll = context.dice.roll_total("critical", count=3, sides=6)
    result = context.rules.critical_results[roll]
    context.emit_event(CriticalRolled(target.ref, roll, result))
    if result in (CriticalResult.BOTH_EYES, CriticalResult.ONE_EYE, CriticalResult.STUNNED):
        context.update_fighter(target, stunned=True)
    match result:
        case CriticalResult.DIES:
            context.update_fighter(target, wounds=(wounds.create_wound(context.rules, Rank.DEAD),))
        case CriticalResult.UNCONSCIOUS:
            knock_out(context, target)
        case CriticalResult.BOTH_EYES:
            for eye in (Part.LEFT_EYE, Part.RIGHT_EYE):
                disable_part(context, context.fighters[target.id], eye)
        case CriticalResult.ONE_EYE:
            disable_part(context, target, Part(f"{roll_side(context.dice)}_eye"))
        case CriticalResult.PRONE:
            knock_down(context, target)
        case CriticalResult.SCAR:
            context.update_fighter(target, scars=target.scars + 1)
        case CriticalResult.DROPS:
            release_weapon(context, target)


def _roll_footing_check(context: RuleContext, target: Fighter) -> None:
    """L8. Roll acrobatics for `target`, which falls prone on a failure."""
    if target.is_dead or target.unconscious or target.posture is Posture.PRONE or target.vehicle_id is not None:
        return
    ability = checks.get_ability(context.rules, target, "acrobatics")
    own = [ability, *checks.get_modifiers(context.rules, context.state, target, ModifierColumn.CHECK)]
    check = checks.roll_check(context.rules, context.dice, "footing", own, ())
    context.emit_event(CheckRolled(target.ref, "footing", ability, check))
    if not check.successes:
        knock_down(context, target)


def damage_vehicle(context: RuleContext, vehicle: Vehicle, hit: Hit) -> None:
    """V5. Add the power that exceeds the armour to the damage of `vehicle`. No locations or multipliers apply."""
    was_wrecked = vehicle.is_wrecked
    armour = vehicle.armour + hit.cover_armour
    for _ in range(hit.blow_count):
        damage = max(0, hit.power - armour)
        vehicle = context.update_vehicle(vehicle, damage=vehicle.damage + damage)
        context.emit_event(
            VehicleDamaged(get_entity_ref(vehicle), hit.power, armour, damage, vehicle.damage, vehicle.durability)
        )
    if vehicle.is_wrecked and not was_wrecked:
        wreck_vehicle(context, vehicle)


def wreck_vehicle(context: RuleContext, vehicle: Vehicle) -> None:
    context.update_vehicle(vehicle, crash_speed=vehicle.speed, speed=0, round_start_speed=0, out_of_control=False)
    context.emit_event(ConditionChanged(get_entity_ref(vehicle), "wrecked"))
