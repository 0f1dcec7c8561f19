"""The chase actions: keeping pace, ramming, leaping aboard and setting the escape gap (V7, V8, V10, V11)."""

from rules.core import limits
from rules.core.enums import DamageType, Manoeuvre, ModifierColumn, Part
from rules.core.errors import UserError
from rules.core.record import NamedRecord
from rules.mechanics import attack_resolution, checks, damage, movement, roster, turns
from rules.mechanics.conditions import holds
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvres import lookup
from rules.mechanics.motion import control, pursuit
from rules.mechanics.vehicles import driving
from rules.model.actions import ApplyCrashDamage, KeepPace, Leap, Ram, SetEscapeGap
from rules.model.events import ActionPerformed, CheckRolled, Modifier
from rules.model.fight import FightState, get_entity_ref
from rules.model.fighter import Fighter
from rules.model.rulebook import Rulebook
from rules.model.vehicle import Vehicle


def keep_pace(context: RuleContext, action: KeepPace) -> None:
    """V7. Set the speed, as a free action, to the nearest to the other vehicle's that V3 allows."""
    lookup.require_enabled(context.rules)
    driver = turns.require_free_action(context, action.by)
    vehicle, other = driving.require_driven_vehicle(context, driver), _get_other(context, driver, action.vehicle)
    speed = min(max(other.speed, vehicle.min_speed), vehicle.max_speed)
    if speed == vehicle.speed:
        raise UserError("chase.at_pace", who=get_entity_ref(vehicle), speed=speed)
    vehicle = driving.change_speed(context, driver, vehicle, speed)
    if speed == other.speed and not other.hidden:
        context.emit_event(ActionPerformed(get_entity_ref(vehicle), "keep_pace", NamedRecord(other.name), speed))
    else:
        driving.announce_speed(context, vehicle)


def _get_other(context: RuleContext, fighter: Fighter, vehicle_id: int) -> Vehicle:
    vehicle = context.get_vehicle(vehicle_id)
    if fighter.vehicle_id == vehicle.id:
        raise UserError("chase.own_vehicle", who=fighter.ref)
    return driving.require_intact(vehicle)


def _check_level(context: RuleContext, fighter: Fighter, vehicle: Vehicle) -> None:
    distance, max_distance = movement.get_distance(context.state, fighter, vehicle) or 0, context.rules.chases.level
    if distance > max_distance:
        raise UserError("chase.not_level", who=get_entity_ref(vehicle), distance=distance, most=max_distance)


def _reveal_participants(context: RuleContext, fighter: Fighter, vehicle: Vehicle) -> tuple[Fighter, Vehicle]:
    if fighter.hidden:
        context.update_state(previous_turn=None)
    for entity_id in (fighter.id, vehicle.id):
        roster.reveal_entity(context, context.get_entity(entity_id))
    return context.get_fighter(fighter.id), context.get_vehicle(vehicle.id)


def get_ram_power(rules: Rulebook, vehicle: Vehicle, *, has_won: bool) -> int:
    """V8. Return the power of the blow that `vehicle` deals. `has_won` is whether its driver won the check."""
    table = rules.chases
    power = table.ram_armour * vehicle.armour + vehicle.speed // table.ram_speed_divisor
    return min(limits.MAX_NUMBER, power if has_won else power // table.ram_loser_divisor)


def ram_vehicle(context: RuleContext, action: Ram) -> None:
    """V8. Roll opposed driving, and damage both vehicles. The loser rolls for control, and a wreck crashes at once."""
    lookup.require_enabled(context.rules)
    turns.require_fight_begun(context)
    driver = turns.spend_action(context, action.by)
    vehicle, target = driving.require_driven_vehicle(context, driver), _get_other(context, driver, action.vehicle)
    if vehicle.out_of_control:
        raise driving.make_out_of_control_error(driver, vehicle)
    if not vehicle.speed:
        raise UserError("chase.stationary", who=get_entity_ref(vehicle))
    _check_level(context, driver, target)
    own = control.get_driving_modifiers(context, driver, vehicle, Manoeuvre.STEADY)
    own += checks.make_nonzero_modifier("modifier", action.modifier)
    driver, target = _reveal_participants(context, driver, target)
    rival = attack_resolution.get_able_driver(context, target) if control.can_steer(context, target) else None
    against = control.get_driving_modifiers(context, rival, target, Manoeuvre.STEADY) if rival else []
    check = checks.roll_check(context.rules, context.dice, "check", own, against)
    context.emit_event(
        CheckRolled(driver.ref, "ram", own[0], check, rival.ref if rival else None, vehicle=get_entity_ref(target))
    )
    pursuit.start_chase(context, vehicle, target)
    loser = target if check.successes else vehicle
    for source, struck in ((vehicle, target), (target, vehicle)):
        power = get_ram_power(context.rules, source, has_won=source is not loser)
        hit = damage.Hit(Part.TORSO, power, DamageType.CRUSHING, is_thrust=False)
        damage.damage_vehicle(context, context.get_vehicle(struck.id), hit)
    control.roll_control_check(context, loser, attack_resolution.get_able_driver(context, loser))
    for struck in map(context.get_vehicle, (target.id, vehicle.id)):
        if struck.crash_speed and any(not fighter.is_dead for fighter in context.get_crew(struck)):
            driving.apply_crash_damage(context, ApplyCrashDamage(struck.id))


def get_fall_speed(state: FightState, fighter: Fighter, target: Vehicle) -> int:
    """V10. Return the speed of a fall: that of the faster of `target` and the vehicle of `fighter`."""
    return max(target.speed, 0 if fighter.vehicle_id is None else state.vehicles[fighter.vehicle_id].speed)


def leap_aboard(context: RuleContext, action: Leap) -> None:
    """V10. Roll acrobatics to board, and to take the wheel if it is free. A failure is a fall."""
    lookup.require_enabled(context.rules)
    turns.require_fight_begun(context)
    rules, fighter = context.rules, turns.spend_action(context, action.by)
    target = _get_other(context, fighter, action.vehicle)
    if not (speed := get_fall_speed(context.state, fighter, target)):
        raise UserError("chase.no_leap_needed", who=get_entity_ref(target))
    if fighter.count_disabled("leg", "foot"):
        raise UserError("chase.cannot_leap", who=fighter.ref)
    holds.check_not_held(fighter)
    _check_level(context, fighter, target)
    driving.check_free_seat(context, target)
    fighter, target = _reveal_participants(context, fighter, target)
    own = [
        checks.get_ability(rules, fighter, "acrobatics"),
        *checks.get_modifiers(rules, context.state, fighter, ModifierColumn.CHECK),
        *checks.make_nonzero_modifier("modifier", action.modifier),
    ]
    check = checks.roll_check(rules, context.dice, "check", own, [Modifier("difficulty", rules.chases.leap)])
    context.emit_event(CheckRolled(fighter.ref, "leap", own[0], check, vehicle=get_entity_ref(target)))
    holds.apply_displacement(context, fighter)
    if check.successes:
        is_driver = attack_resolution.get_able_driver(context, target) is None
        driving.put_aboard(context, fighter, target, is_driver=is_driver)
        return
    damage.knock_down(context, roster.exit_vehicle(context, fighter))
    driving.apply_impact(context, (fighter.id,), speed)
    movement.leave_cover(context, context.fighters[fighter.id])


def set_escape_gap(context: RuleContext, action: SetEscapeGap) -> None:
    """Set or clear the gap. Each vehicle with no position starts level with the quarry, so that gaps are defined."""
    lookup.require_enabled(context.rules)
    quarry = context.update_vehicle(context.get_vehicle(action.vehicle), escape_gap=action.metres)
    for vehicle in context.state.vehicles.values() if action.metres else ():
        if vehicle.position is None and vehicle.hidden >= quarry.hidden:
            context.update_vehicle(vehicle, position=0 if quarry.hidden else quarry.position or 0)
    variant = "" if action.metres else "cleared"
    context.emit_event(ActionPerformed(get_entity_ref(quarry), "escape_gap", amount=action.metres, variant=variant))
