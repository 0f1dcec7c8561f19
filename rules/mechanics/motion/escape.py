"""The gap at which a quarry leaves the fight (V11)."""

from collections.abc import Iterable

from rules.mechanics.conditions import holds
from rules.mechanics.context import RuleContext
from rules.model.events import ActionPerformed
from rules.model.fight import FightState, get_entity_ref
from rules.model.fighter import Fighter
from rules.model.vehicle import Vehicle


def measure_lead(state: FightState, fighters: Iterable[Fighter], vehicle: Vehicle) -> int | None:
    """Return the metres by which `vehicle` leads the foremost fighting enemy of its driver.

    The result is None if it has no able driver or no position, or if no such enemy has a position.
    """
    fighters = list(fighters)
    driver = next((fighter for fighter in fighters if fighter.id == vehicle.driver), None)
    if driver is None or driver.incapacity or vehicle.position is None or vehicle.is_wrecked:
        return None
    enemies = (fighter for fighter in fighters if fighter.is_fighting and fighter.is_enemy_of(driver))
    positions = (
        enemy.position if enemy.vehicle_id is None else state.vehicles[enemy.vehicle_id].position for enemy in enemies
    )
    return min((vehicle.position - position for position in positions if position is not None), default=None)


def resolve_escapes(context: RuleContext) -> bool:
    """Remove each vehicle whose lead has reached its `escape_gap`, and put its crew out. Return whether any has."""
    quarries = [
        vehicle
        for vehicle in context.state.vehicles.values()
        if vehicle.escape_gap
        and (measure_lead(context.state, context.fighters.values(), vehicle) or 0) >= vehicle.escape_gap
    ]
    for quarry in quarries:
        context.emit_event(ActionPerformed(get_entity_ref(quarry), "escape"))
        crew = context.get_crew(quarry)
        side = next(fighter.side for fighter in crew if fighter.id == quarry.driver)
        for fighter in crew:
            has_escaped = fighter.side == side and not fighter.is_neutral
            context.update_fighter(
                fighter, vehicle_id=None, position=quarry.position, out=True, has_escaped=has_escaped
            )
            holds.release_captive(context, fighter)
            if not fighter.is_dead:
                context.emit_event(ActionPerformed(fighter.ref, "escape_aboard"))
        vehicles = {other.id: other for other in context.state.vehicles.values() if other.id != quarry.id}
        context.update_state(vehicles=vehicles)
    return bool(quarries)
