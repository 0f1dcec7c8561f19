"""Validation, rolls and power of a strike: one attack on one target (A, G, L3). Nothing here changes a fight."""

from typing import Literal, NamedTuple

from rules.core.enums import Aim, Defence, FireMode, ModifierColumn, Part, WeaponClass
from rules.core.errors import UserError
from rules.mechanics import checks, damage, defences, hit_locations, movement, shooting, weapons
from rules.mechanics.conditions import holds
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvres import effects, lookup
from rules.mechanics.maps import moves
from rules.model.actions import Move
from rules.model.events import CheckResult, Modifier, PowerCalculation
from rules.model.fight import FightState, Strike, get_entity_ref
from rules.model.fighter import Fighter
from rules.model.manoeuvres import CombatManoeuvre, StanceKind
from rules.model.rulebook import Rulebook
from rules.model.sheet import Item
from rules.model.vehicle import Vehicle

type StrayReason = Literal["near_miss", "lucky"]


class StrikePlan(NamedTuple):
    """A validated strike, with every value that depends on neither the defence nor the dice.

    `bystander` is the target's captive, which a shot may hit instead (X2).
    """

    strike: Strike
    attacker: Fighter
    target: Fighter | Vehicle
    item: Item
    attack_modifiers: list[Modifier]
    aim: Aim | None
    distance: int | None
    approach_distance: int
    power_divisor: int
    cover_armour: int
    manoeuvre: CombatManoeuvre | None = None
    bystander: Fighter | None = None

    @property
    def has_blow(self) -> bool:
        return self.manoeuvre is None or self.manoeuvre.blow is not None


def plan_strike(context: RuleContext, strike: Strike) -> StrikePlan:
    """Validate `strike` against the current state and return its plan, or raise `UserError`. Modify nothing."""
    rules, state = context.rules, context.state
    attacker, target = context.get_fighter(strike.attacker_id), context.get_entity(strike.target_id)
    if incapacity := attacker.incapacity:
        raise UserError(f"cannot_act.{incapacity}", who=attacker.ref)
    if target.id == attacker.id:
        raise UserError("self_attack")
    if isinstance(target, Fighter) and target.is_dead:
        raise UserError("target_dead", who=target.ref)
    if isinstance(target, Vehicle) and target.is_wrecked:
        raise UserError("wrecked", who=get_entity_ref(target))
    manoeuvre, item = _select_manoeuvre_and_weapon(context, attacker, target, strike)
    weapon = item.weapon
    is_melee = weapon.kind is WeaponClass.MELEE
    modifiers = get_attacker_modifiers(rules, state, attacker, is_melee=is_melee)
    if manoeuvre:
        modifiers[:1] = lookup.get_own_modifiers(rules, attacker, manoeuvre)
    aim = None if manoeuvre and not manoeuvre.blow else resolve_aim(rules, strike.aim, strike.mode, target)
    if (
        aim
        and isinstance(target, Fighter)
        and (aim_modifier := hit_locations.get_aim_modifier(rules, attacker, target, aim)).value
    ):
        modifiers.append(aim_modifier)
    elif aim is Aim.TYRE:
        modifiers += checks.make_nonzero_modifier("aim.tyre", rules.chases.tyre)
    intended = context.get_entity(strike.protected_id) if strike.protected_id else target
    approach_distance, power_divisor, cover_armour, bystander = 0, 1, 0, None
    if is_melee:
        distance = None if strike.reaction else plan_melee_approach(context, attacker, intended, strike.distance)
        approach_distance = distance or 0
    else:
        distance = movement.get_distance(state, attacker, intended) if strike.distance is None else strike.distance
        shooting.check_loaded(attacker, item, strike.bullets)
        suggested_move = _suggest_approach(attacker, intended, distance if strike.distance is None else None)
        band = shooting.get_range_band(rules, weapon, distance, suggested_move)
        has_cover_penalty, cover_armour = shooting.resolve_cover(state, attacker, intended, strike)
        if isinstance(target, Fighter) and target.captive_id not in (None, attacker.id):
            # An earlier strike of the same step may have killed the captive.
            captive = context.fighters.get(target.captive_id or 0)
            if captive and not captive.is_dead:
                has_cover_penalty, bystander = True, captive
        if attacker.stances and (stance := attacker.get_stance(StanceKind.AIM)) and stance.target_id == intended.id:
            modifiers.append(Modifier("took_aim", stance.modifier))
        power_divisor = band.divisor
        modifiers += checks.make_nonzero_modifier("range", band.to_hit)
        modifiers += checks.make_nonzero_modifier("cover", rules.shooting.cover if has_cover_penalty else 0)
        modifiers += checks.make_nonzero_modifier("auto", rules.shooting.auto if strike.mode is FireMode.AUTO else 0)
    if strike.modifier:
        modifiers.append(Modifier("modifier", strike.modifier))
    return StrikePlan(
        strike,
        attacker,
        target,
        item,
        modifiers,
        aim,
        distance,
        approach_distance,
        power_divisor,
        cover_armour,
        manoeuvre,
        bystander,
    )


def _select_manoeuvre_and_weapon(
    context: RuleContext, attacker: Fighter, target: Fighter | Vehicle, strike: Strike
) -> tuple[CombatManoeuvre | None, Item]:
    """Return the manoeuvre of `strike`, if any, and its weapon. Raise `UserError` if either cannot be used."""
    rules = context.rules
    if strike.manoeuvre is None:
        manoeuvre, item = None, weapons.select_weapon(rules, attacker, strike.weapon.name)
    else:
        manoeuvre = lookup.find_manoeuvre(rules, attacker, strike.manoeuvre.name)
        if isinstance(target, Fighter):
            effects.check_first_effect(context, manoeuvre, attacker, target)
        item = lookup.select_item(rules, attacker, manoeuvre, strike.weapon.name)
    if item.weapon.blast and weapons.is_area_weapon(rules, item.weapon):
        raise UserError("manoeuvre.area_weapon", weapon=item.weapon.label)
    return manoeuvre, item


def plan_melee_approach(
    context: RuleContext, attacker: Fighter, target: Fighter | Vehicle, given_distance: int | None
) -> int | None:
    """T7. Return the metres that `attacker` must close, or None if unknown. Raise `UserError` if it cannot."""
    state, distance = context.state, given_distance
    if distance is None and isinstance(target, Fighter) and target.id in (attacker.holder_id, attacker.captive_id):
        return 0
    if distance is None and state.battle_map and isinstance(target, Fighter):
        distance = moves.plan_approach(context, attacker, target).metres
    elif distance is None:
        distance = movement.get_distance(state, attacker, target)
    if not distance:
        return distance
    holds.check_not_held(attacker)
    if distance > (max_distance := movement.get_remaining_distance(context.rules, state, attacker)):
        raise UserError(
            "out_of_range.melee",
            suggested_action=_suggest_approach(attacker, target, distance if given_distance is None else None),
            who=attacker.ref,
            distance=distance,
            most=max_distance,
        )
    return distance


def _suggest_approach(attacker: Fighter, target: Fighter | Vehicle, distance: int | None) -> Move | None:
    can_move = attacker.vehicle_id is None and attacker.holder_id is None
    return Move(attacker.id, toward=target.id) if distance and can_move else None


def get_attacker_modifiers(rules: Rulebook, state: FightState, attacker: Fighter, *, is_melee: bool) -> list[Modifier]:
    """A1, C3, S1. Return the ability of `attacker`, and the modifiers that do not depend on the target."""
    ability = Modifier("brawl", attacker.form.brawl) if is_melee else Modifier("shoot", attacker.form.shoot)
    column = ModifierColumn.MELEE if is_melee else ModifierColumn.RANGED
    modifiers = [ability, *checks.get_modifiers(rules, state, attacker, column)]
    if light_modifier := rules.light[state.light]:
        modifiers.append(Modifier(f"light.{state.light}", light_modifier))
    return modifiers


def resolve_aim(rules: Rulebook, aim: Aim | None, mode: FireMode, target: Fighter | Vehicle) -> Aim | None:
    """Return the effective aim for the requested `aim`, or raise `UserError` if it is not allowed."""
    switches = rules.switches
    if isinstance(target, Vehicle):
        if aim is Aim.TYRE:
            lookup.require_enabled(rules)
        elif aim:
            raise UserError("cannot_aim.vehicle")
        if aim and mode is FireMode.AUTO:
            raise UserError("cannot_aim.auto")
        return aim
    if aim is None:
        return Aim.RANDOM if switches.unaimed == "random" and switches.locations else None
    hit_locations.check_aim(rules, target, aim)
    if mode is FireMode.AUTO and aim not in (Aim.TORSO, Aim.RANDOM):
        raise UserError("cannot_aim.auto")
    return aim


def get_able_driver(context: RuleContext, vehicle: Vehicle) -> Fighter | None:
    """T6. Return the driver of `vehicle`, or None if it has none or the driver is incapacitated."""
    driver = None if vehicle.driver is None else context.fighters[vehicle.driver]
    return driver if driver and not driver.incapacity else None


def get_opposition(
    context: RuleContext, plan: StrikePlan, defence: Defence
) -> tuple[Fighter | None, Defence, list[Modifier]]:
    """A1, A2. Return the defender, the effective defence, and the modifiers that oppose the strike."""
    rules, target, weapon = context.rules, plan.target, plan.item.weapon
    defender = target if isinstance(target, Fighter) else None
    if isinstance(target, Vehicle):
        # V5: the driver dodges for a moving vehicle, and a parked one has no defence.
        defender = get_able_driver(context, target) if target.speed and defence is not Defence.NONE else None
        defence = Defence.DODGE if defender else Defence.NONE
    if defender:
        defences.check_allowed(defender, defence, weapon.kind)
        against = defences.get_defence_modifiers(rules, context.state, defender, defence)
    else:
        against = [Modifier("no_defence", 0)]
    if ease := rules.ease[weapon.kind]:
        against.append(Modifier(f"ease.{weapon.kind}", ease))
    return defender, defence, against


def needs_route(context: RuleContext, plan: StrikePlan) -> bool:
    """Return whether the attacker of `plan` must first move across the map."""
    return bool(plan.approach_distance) and context.state.battle_map is not None and plan.strike.distance is None


def get_bystander_threshold(context: RuleContext, plan: StrikePlan, against: list[Modifier]) -> int:
    """X2. Return the highest roll that fails by 1 and hits `plan.bystander`, or 0 if there is none."""
    if plan.bystander is None:
        return 0
    margin = checks.sum_modifiers(plan.attack_modifiers) - checks.sum_modifiers(against)
    return checks.get_chance(context.rules, margin + 1)


def roll_to_hit(
    context: RuleContext, plan: StrikePlan, against: list[Modifier]
) -> tuple[CheckResult, StrayReason | None, bool]:
    """Return the check result, the reason for straying to the torso (L3), and whether the roll is critical (L9)."""
    rules = context.rules
    check = checks.build_check(rules, plan.attack_modifiers, against)
    bystander_cuts = (get_bystander_threshold(context, plan, against),) if plan.bystander else ()
    if plan.strike.mode is FireMode.AUTO:
        hit_thresholds = shooting.get_hit_thresholds(check.chance, plan.strike.bullets)
        return (
            check.roll_result(context.dice, "attack", thresholds=hit_thresholds, extra_cuts=bystander_cuts),
            None,
            False,
        )
    critical_threshold = check.chance // 10 if plan.aim in (Aim.HEAD, Aim.RANDOM) else 0
    on_target_threshold = hit_locations.get_on_target_threshold(rules, plan.aim, check.margin)
    near_miss_threshold = hit_locations.get_near_miss_threshold(rules, plan.item.weapon, plan.aim, check.margin)
    extra_cuts = (critical_threshold, on_target_threshold, near_miss_threshold, *bystander_cuts)
    result = check.roll_result(context.dice, "attack", extra_cuts=extra_cuts)
    (roll,) = result.rolls
    stray_reason: StrayReason | None = None
    if check.chance < roll <= near_miss_threshold and not plan.bystander:
        stray_reason = "near_miss"
    elif on_target_threshold < roll <= check.chance:
        stray_reason = "lucky"
    return result, stray_reason, roll <= critical_threshold


def locate_hit(context: RuleContext, plan: StrikePlan, stray_reason: StrayReason | None) -> tuple[Part, int | None]:
    """L1, L3. Return the part that is hit, and the location roll if one was made."""
    part = Part.TORSO if stray_reason or not plan.aim else plan.aim.part
    if part is None and isinstance(plan.target, Fighter):
        return hit_locations.roll_part(context.rules, context.dice, plan.target, plan.attacker.off_hand_side)
    return part or Part.TORSO, None


def build_hit(
    context: RuleContext, plan: StrikePlan, part: Part, power: PowerCalculation, *, is_critical: bool
) -> damage.Hit:
    weapon, aim = plan.item.weapon, plan.aim
    is_through_slit = aim is not None and aim.slit and aim.part is part
    blow_count = context.rules.shooting.shotgun_blows if weapon.shotgun else 1
    is_nonlethal = bool(plan.manoeuvre and (blow := plan.manoeuvre.blow) and blow.nonlethal)
    return damage.Hit(
        part,
        power.total,
        weapon.type,
        weapon.is_thrusting,
        plan.cover_armour,
        is_through_slit,
        blow_count,
        is_critical and not is_nonlethal,
        is_nonlethal,
    )


def calculate_power(context: RuleContext, plan: StrikePlan, hit_count: int) -> PowerCalculation:
    """D1, step 1. Return the power of the strike. `hit_count` applies to full auto only."""
    weapon, mode = plan.item.weapon, plan.strike.mode
    has_fixed_power = weapon.kind is WeaponClass.GUN or (plan.manoeuvre and not plan.manoeuvre.uses_weapon)
    bonus = 0 if has_fixed_power else plan.attacker.form.damage_bonus
    multiplier: float = 1
    if mode is FireMode.AUTO:
        multiplier = hit_count
    elif mode is FireMode.BURST:
        multiplier = context.rules.shooting.burst_power
    total = damage.multiply_floor(max(0, weapon.power + bonus), multiplier) // plan.power_divisor
    return PowerCalculation(total, weapon.power, bonus, multiplier, plan.power_divisor)
