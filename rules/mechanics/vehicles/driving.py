"""Vehicle actions: boarding, speed, driving checks, chases and crashes (V)."""

from msgspec.structs import asdict

from rules.core import limits
from rules.core.enums import Aim, Manoeuvre
from rules.core.errors import UserError
from rules.core.record import NamedRecord
from rules.mechanics import attack_resolution, checks, gm_actions, movement, roster, turns
from rules.mechanics.conditions import holds
from rules.mechanics.context import RuleContext
from rules.mechanics.motion import control, pursuit
from rules.model.actions import (
    AddVehicle,
    ApplyCrashDamage,
    ApplyDamage,
    Disembark,
    Drive,
    Embark,
    Load,
    Overtake,
    SetSpeed,
)
from rules.model.events import ActionPerformed, CheckRolled, ConditionChanged, EntityAdded, Modifier
from rules.model.fight import get_entity_ref
from rules.model.fighter import Fighter
from rules.model.vehicle import Vehicle

_CHASE_DISTANCE_DIVISOR = 5


def add_vehicle(context: RuleContext, action: AddVehicle) -> None:
    """Add a vehicle with its occupants. It starts hidden if it has occupants and all of them are hidden."""
    model = action.model
    if context.state.battle_map:
        raise UserError("map.no_vehicles")
    if len(context.state.vehicles) >= limits.MAX_VEHICLES:
        raise UserError("too_many.vehicles", limit=limits.MAX_VEHICLES)
    if action.speed > 2 * model.cruise:
        raise UserError("bad_speed", slowest=0, fastest=2 * model.cruise)
    occupants = [
        context.get_fighter(fighter_id)
        for fighter_id in dict.fromkeys((action.driver, *action.crew))
        if fighter_id is not None
    ]
    vehicle = Vehicle(
        **{**asdict(model), "ja": ""},
        id=context.allocate_id(),
        hidden=bool(occupants) and all(fighter.hidden for fighter in occupants),
        speed=action.speed,
        round_start_speed=action.speed,
        position=action.position,
    )
    roster.rename_entity(context, context.put_vehicle(vehicle), model.name)
    context.emit_event(EntityAdded(get_entity_ref(context.get_vehicle(vehicle.id)), "vehicle"))
    _check_capacity(context.get_vehicle(vehicle.id), len(occupants))
    for fighter in occupants:
        put_aboard(
            context,
            context.get_fighter(fighter.id),
            context.get_vehicle(vehicle.id),
            is_driver=fighter.id == action.driver,
        )


def _check_capacity(vehicle: Vehicle, occupant_count: int) -> None:
    if occupant_count > vehicle.seats:
        raise UserError("no_seat", who=get_entity_ref(vehicle), seats=vehicle.seats)


def check_free_seat(context: RuleContext, vehicle: Vehicle) -> None:
    """Raise `UserError` if the visible occupants fill `vehicle`."""
    _check_capacity(vehicle, 1 + sum(not occupant.hidden for occupant in context.get_crew(vehicle)))


def put_aboard(context: RuleContext, fighter: Fighter, vehicle: Vehicle, *, is_driver: bool) -> None:
    roster.exit_vehicle(context, fighter)
    context.update_fighter(fighter, vehicle_id=vehicle.id, position=None, posture=fighter.posture)
    if is_driver:
        # V11. A quarry that a pursuer has taken over is no longer fleeing.
        is_captured = any(not other.hidden and other.is_enemy_of(fighter) for other in context.get_crew(vehicle))
        context.update_vehicle(vehicle, driver=fighter.id, escape_gap=0 if is_captured else vehicle.escape_gap)
    # A visible occupant reveals its vehicle, and a visible vehicle reveals its driver.
    if not fighter.hidden:
        roster.reveal_entity(context, context.get_vehicle(vehicle.id))
    elif is_driver and not vehicle.hidden:
        roster.reveal_entity(context, context.get_fighter(fighter.id))
    name = NamedRecord(context.get_vehicle(vehicle.id).name)
    context.emit_event(
        ActionPerformed(context.get_fighter(fighter.id).ref, "take_wheel" if is_driver else "board", name)
    )
    if fighter.vehicle_id != vehicle.id:
        movement.leave_cover(context, context.get_fighter(fighter.id))


def board_vehicle(context: RuleContext, action: Embark) -> None:
    """V1. Hidden occupants do not affect the outcome, which would otherwise disclose them."""
    fighter, vehicle = turns.spend_action(context, action.by), require_intact(context.get_vehicle(action.vehicle))
    holds.check_not_held(fighter)
    driver = attack_resolution.get_able_driver(context, vehicle)
    if driver and driver.hidden and driver.id != fighter.id and not (fighter.npc and driver.side == fighter.side):
        driver = None
    is_driver = driver is None if action.drive is None else action.drive
    if is_driver and driver and driver.is_enemy_of(fighter):
        raise UserError("wheel_taken", who=driver.ref)
    was_driver = vehicle.driver == fighter.id
    if fighter.vehicle_id == vehicle.id and (is_driver == was_driver or (action.drive is None and not is_driver)):
        raise UserError("already_aboard", who=fighter.ref)
    distance = movement.get_distance(context.state, fighter, vehicle) or 0
    max_distance = movement.get_remaining_distance(context.rules, context.state, fighter)
    if context.state.round and distance > max_distance:
        raise UserError("out_of_range.melee", who=fighter.ref, distance=distance, most=max_distance)
    if fighter.vehicle_id != vehicle.id:
        check_free_seat(context, vehicle)
        is_evading = vehicle.escape_gap and context.state.round and vehicle.speed
        if is_evading and driver and driver.is_enemy_of(fighter):
            raise UserError("chase.must_leap", who=get_entity_ref(vehicle))
    put_aboard(context, movement.apply_movement(context, fighter, distance), vehicle, is_driver=is_driver)


def leave_vehicle(context: RuleContext, action: Disembark) -> None:
    fighter = turns.require_free_action(context, action.by)
    vehicle = _require_boarded_vehicle(context, fighter)
    holds.check_not_held(fighter)
    context.emit_event(ActionPerformed(roster.exit_vehicle(context, fighter).ref, "alight", NamedRecord(vehicle.name)))
    movement.leave_cover(context, fighter)


def _require_boarded_vehicle(context: RuleContext, fighter: Fighter) -> Vehicle:
    if fighter.vehicle_id is None:
        raise UserError("not_aboard", who=fighter.ref)
    return context.get_vehicle(fighter.vehicle_id)


def require_driven_vehicle(context: RuleContext, fighter: Fighter) -> Vehicle:
    vehicle = _require_boarded_vehicle(context, fighter)
    if vehicle.driver != fighter.id:
        raise UserError("not_driver", suggested_action=Embark(fighter.id, vehicle.id, drive=True), who=fighter.ref)
    holds.check_not_held(fighter)
    return require_intact(vehicle)


def require_intact(vehicle: Vehicle) -> Vehicle:
    if vehicle.is_wrecked:
        raise UserError("wrecked", who=get_entity_ref(vehicle))
    return vehicle


def make_out_of_control_error(driver: Fighter, vehicle: Vehicle) -> UserError:
    return UserError(
        "out_of_control", suggested_action=Drive(driver.id, Manoeuvre.RECOVER), who=get_entity_ref(vehicle)
    )


def set_speed(context: RuleContext, action: SetSpeed) -> None:
    """V3, V4. Set the speed, as a free action, within the limits that follow from the round's starting speed."""
    driver = turns.require_free_action(context, action.by)
    announce_speed(context, change_speed(context, driver, require_driven_vehicle(context, driver), action.speed))


def change_speed(context: RuleContext, driver: Fighter, vehicle: Vehicle, speed: int) -> Vehicle:
    if speed > vehicle.speed:
        if vehicle.out_of_control:
            raise make_out_of_control_error(driver, vehicle)
        control.get_surface_modifier(context, vehicle)  # Raises `UserError` if the surface is impassable.
    if not vehicle.min_speed <= speed <= vehicle.max_speed:
        raise UserError("bad_speed", slowest=vehicle.min_speed, fastest=vehicle.max_speed)
    return context.update_vehicle(vehicle, speed=speed)


def announce_speed(context: RuleContext, vehicle: Vehicle) -> None:
    context.emit_event(
        ActionPerformed(
            get_entity_ref(vehicle), "speed", amount=vehicle.speed, variant="speeding" if vehicle.is_speeding else ""
        )
    )


def roll_driving_check(context: RuleContext, action: Drive) -> None:
    """V2, V4. Spend the driver's action on a check. A failure loses control, and a successful recovery regains it."""
    driver = turns.spend_action(context, action.by)
    vehicle, manoeuvre = require_driven_vehicle(context, driver), action.manoeuvre
    own = control.get_driving_modifiers(context, driver, vehicle, manoeuvre)
    own += checks.make_nonzero_modifier("modifier", action.modifier)
    if vehicle.out_of_control and (action.rival is not None or manoeuvre not in (Manoeuvre.BRAKE, Manoeuvre.RECOVER)):
        raise make_out_of_control_error(driver, vehicle)
    if manoeuvre is Manoeuvre.RECOVER and not vehicle.out_of_control:
        raise UserError("in_control", who=get_entity_ref(vehicle))
    if action.rival is not None:
        _roll_chase_check(context, action, driver, own, context.get_vehicle(action.rival))
        return
    check = checks.roll_check(context.rules, context.dice, "check", own, [Modifier("difficulty", action.difficulty)])
    context.emit_event(CheckRolled(driver.ref, "drive", own[0], check, manoeuvre=manoeuvre))
    if not check.successes and not vehicle.out_of_control:
        control.lose_control(context, vehicle)
    elif check.successes and manoeuvre is Manoeuvre.RECOVER:
        context.emit_event(
            ConditionChanged(get_entity_ref(context.update_vehicle(vehicle, out_of_control=False)), "in_control")
        )


def _roll_chase_check(
    context: RuleContext, action: Drive, driver: Fighter, own: list[Modifier], rival: Vehicle
) -> None:
    """V6. Roll an opposed driving check. The winner advances by up to a fifth of its distance for the round."""
    vehicle = _require_boarded_vehicle(context, driver)
    rival_driver = attack_resolution.get_able_driver(context, require_intact(rival))
    if rival_driver is None or rival.id == vehicle.id:
        raise UserError("no_rival", who=get_entity_ref(rival))
    against = control.get_driving_modifiers(context, rival_driver, rival, action.manoeuvre)
    against += checks.make_nonzero_modifier("difficulty", action.difficulty)
    check = checks.roll_check(context.rules, context.dice, "check", own, against)
    for participant in (driver, rival_driver):
        roster.reveal_entity(context, context.get_fighter(participant.id))
    driver, rival_driver = context.get_fighter(driver.id), context.get_fighter(rival_driver.id)
    context.emit_event(CheckRolled(driver.ref, "drive", own[0], check, rival_driver.ref, action.manoeuvre))
    pursuit.start_chase(context, vehicle, rival)
    winner = vehicle if check.successes else rival
    pursuit.advance_vehicles(context, {winner.id: get_chase_gain(winner)})


def get_chase_gain(vehicle: Vehicle) -> int:
    """V6. Return the most metres that `vehicle` gains by winning a chase check."""
    return vehicle.round_distance // _CHASE_DISTANCE_DIVISOR


def set_overtaking(context: RuleContext, action: Overtake) -> None:
    """V6. Set `overtaking`, as a free action. It applies to the movement of later chase checks and rounds."""
    vehicle = context.update_vehicle(
        require_driven_vehicle(context, turns.require_free_action(context, action.by)), overtaking=action.enabled
    )
    context.emit_event(
        ActionPerformed(get_entity_ref(vehicle), "overtake", variant="" if action.enabled else "cancelled")
    )


def load_cargo(context: RuleContext, action: Load) -> None:
    fighter = turns.require_free_action(context, action.by)
    vehicle = (
        _require_boarded_vehicle(context, fighter) if action.vehicle is None else context.get_vehicle(action.vehicle)
    )
    cargo = vehicle.cargo + action.ep
    if not 0 <= cargo <= vehicle.load:
        raise UserError("bad_load", who=get_entity_ref(vehicle), cargo=vehicle.cargo, limit=vehicle.load)
    context.emit_event(
        ActionPerformed(get_entity_ref(context.update_vehicle(vehicle, cargo=cargo)), "load", amount=cargo)
    )


def apply_crash_damage(context: RuleContext, action: ApplyCrashDamage) -> None:
    """Apply one crushing blow, to a random part, to each occupant of a vehicle that was wrecked while moving."""
    vehicle = context.get_vehicle(action.vehicle)
    occupant_ids = tuple(fighter.id for fighter in context.get_crew(vehicle) if not fighter.is_dead)
    if not (vehicle.crash_speed and occupant_ids):
        raise UserError("stale.crash")
    context.update_vehicle(vehicle, crash_speed=0)
    apply_impact(context, occupant_ids, vehicle.crash_speed)


def apply_impact(context: RuleContext, fighter_ids: tuple[int, ...], speed: int) -> None:
    """Apply the crushing blow of a crash or a fall at `speed` km/h to each of `fighter_ids`."""
    part = Aim.RANDOM if context.rules.switches.locations else None
    gm_actions.apply_damage(
        context, ApplyDamage(fighter_ids, min(limits.MAX_NUMBER, speed // context.rules.crash_divisor), part=part)
    )


def check_lost_drivers(context: RuleContext) -> None:
    """T6. Put each moving vehicle out of control if this action removed or incapacitated its driver."""
    for vehicle in context.state.vehicles.values():
        previous = context.before.state.vehicles.get(vehicle.id)
        had_driver = (
            previous and previous.driver is not None and not context.before.fighters[previous.driver].incapacity
        )
        if (
            had_driver
            and vehicle.speed
            and not vehicle.out_of_control
            and not attack_resolution.get_able_driver(context, vehicle)
        ):
            control.lose_control(context, vehicle)
