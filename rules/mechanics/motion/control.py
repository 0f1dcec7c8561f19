"""Driving modifiers, and the loss of control after a collision or a flat tyre (V2, V4, V9)."""

from rules.core.enums import Manoeuvre, ModifierColumn
from rules.core.errors import UserError
from rules.mechanics import checks, damage
from rules.mechanics.context import RuleContext
from rules.model.events import CheckRolled, ConditionChanged, Modifier
from rules.model.fight import get_entity_ref
from rules.model.fighter import Fighter
from rules.model.rulebook import Rulebook
from rules.model.vehicle import Vehicle

_HANDLING_FIELD_BY_MANOEUVRE = frozendict(
    {
        Manoeuvre.ACCELERATE: "acceleration",
        Manoeuvre.BRAKE: "braking",
        Manoeuvre.TURN: "turning",
        Manoeuvre.RECOVER: "turning",
    }
)


def can_steer(context: RuleContext, vehicle: Vehicle) -> bool:
    """Return whether `vehicle` is moving and under control, on a surface that is passable for it."""
    is_passable = context.rules.surfaces[context.state.surface][vehicle.grade] != "impassable"
    return is_passable and vehicle.speed > 0 and not vehicle.out_of_control


def get_surface_modifier(context: RuleContext, vehicle: Vehicle) -> int:
    """V2. Return the surface's modifier for the grade of `vehicle`, or raise `UserError` if it is impassable."""
    modifier = context.rules.surfaces[context.state.surface][vehicle.grade]
    if modifier == "impassable":
        raise UserError("impassable", who=get_entity_ref(vehicle), surface=context.state.surface)
    return modifier


def get_driving_modifiers(
    context: RuleContext, driver: Fighter, vehicle: Vehicle, manoeuvre: Manoeuvre
) -> list[Modifier]:
    rules, state = context.rules, context.state
    modifiers = [
        checks.get_ability(rules, driver, "acrobatics"),
        *checks.get_modifiers(rules, state, driver, ModifierColumn.DRIVING),
    ]
    if handling_field := _HANDLING_FIELD_BY_MANOEUVRE.get(manoeuvre):
        modifiers += checks.make_nonzero_modifier(handling_field, getattr(vehicle, handling_field))
    modifiers += checks.make_nonzero_modifier(f"surface.{state.surface}", get_surface_modifier(context, vehicle))
    return modifiers + checks.make_nonzero_modifier(f"weather.{state.weather}", rules.weather[state.weather])


def lose_control(context: RuleContext, vehicle: Vehicle) -> None:
    context.emit_event(
        ConditionChanged(get_entity_ref(context.update_vehicle(vehicle, out_of_control=True)), "out_of_control")
    )


def roll_control_check(context: RuleContext, vehicle: Vehicle, driver: Fighter | None) -> None:
    """V4. Roll a recovery check, at no cost, for a moving `vehicle`. It loses control unless `driver` succeeds."""
    vehicle = context.get_vehicle(vehicle.id)
    if not vehicle.speed or vehicle.out_of_control:
        return
    if driver and can_steer(context, vehicle):
        own = get_driving_modifiers(context, driver, vehicle, Manoeuvre.RECOVER)
        check = checks.roll_check(context.rules, context.dice, "check", own, ())
        context.emit_event(CheckRolled(driver.ref, "control", own[0], check))
        if check.successes:
            return
    lose_control(context, vehicle)


def can_puncture(rules: Rulebook, hit: damage.Hit) -> bool:
    """V9. Return whether `hit` bursts a tyre, which the vehicle's armour does not protect."""
    return hit.power - hit.cover_armour >= rules.chases.tyre_power


def puncture_tyre(context: RuleContext, vehicle: Vehicle, driver: Fighter | None) -> None:
    """V9. Halve the cruising speed of `vehicle`, limit its speed to the new top speed, and roll for control."""
    vehicle = context.update_vehicle(vehicle, flat_tyres=vehicle.flat_tyres + 1)
    vehicle = context.update_vehicle(
        vehicle,
        speed=min(vehicle.speed, vehicle.top_speed),
        round_start_speed=min(vehicle.round_start_speed, vehicle.top_speed),
    )
    context.emit_event(ConditionChanged(get_entity_ref(vehicle), "flat_tyre"))
    roll_control_check(context, vehicle, driver)
