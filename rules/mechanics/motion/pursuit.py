"""Vehicle movement along the line: a pursuer stops level with its quarry unless it is overtaking (V3, V6)."""

from rules.core.record import NamedRecord
from rules.mechanics.context import RuleContext
from rules.model.events import ActionPerformed, Moved
from rules.model.fight import get_entity_ref
from rules.model.vehicle import Vehicle


def advance_vehicles(context: RuleContext, distances: dict[int, int]) -> None:
    """Move vehicles simultaneously. `distances` maps a vehicle id to its maximum distance in metres."""
    vehicles = context.state.vehicles
    destinations = {
        vehicle_id: vehicle.position + distances.get(vehicle_id, 0)
        for vehicle_id, vehicle in vehicles.items()
        if vehicle.position is not None
    }
    quarries_by_pursuer = {vehicle_id: _find_quarries(context, vehicles[vehicle_id]) for vehicle_id in distances}
    # A quarry can itself be limited by its own quarry, so each iteration propagates the limits by one vehicle.
    for _ in distances:
        for vehicle_id, quarry_ids in quarries_by_pursuer.items():
            if quarry_ids and not vehicles[vehicle_id].overtaking:
                destinations[vehicle_id] = min(destinations[limiting_id] for limiting_id in (vehicle_id, *quarry_ids))
    for vehicle_id, distance in distances.items():
        vehicle = vehicles[vehicle_id]
        if vehicle.position is None:
            context.emit_event(Moved(get_entity_ref(vehicle), distance))
            continue
        destination = destinations[vehicle_id]
        ids_ahead = [
            quarry_id for quarry_id in quarries_by_pursuer[vehicle_id] if destinations[quarry_id] >= destination
        ]
        nearest_id = min(ids_ahead, key=destinations.__getitem__, default=None)
        has_overtaken = len(ids_ahead) < len(quarries_by_pursuer[vehicle_id])
        context.update_vehicle(
            vehicle, position=destination, quarry=nearest_id, overtaking=vehicle.overtaking and not has_overtaken
        )
        if destination > vehicle.position:
            context.emit_event(Moved(get_entity_ref(vehicle), destination - vehicle.position, destination))
        if nearest_id is not None and destination < vehicle.position + distance:
            context.emit_event(
                ActionPerformed(get_entity_ref(vehicle), "stay_level", NamedRecord(vehicles[nearest_id].name))
            )


def _find_quarries(context: RuleContext, pursuer: Vehicle) -> list[int]:
    """Return the ids of the vehicles that `pursuer` must not pass unless it is overtaking.

    These are its recorded quarry, if level or ahead, and each vehicle ahead that is driven by an enemy. A hidden
    vehicle is excluded, because stopping beside it would disclose it.
    """
    driver = None if pursuer.driver is None else context.fighters[pursuer.driver]
    if pursuer.position is None or pursuer.out_of_control or driver is None or driver.incapacity:
        return []
    quarry_ids = []
    for other in context.state.vehicles.values():
        if other.hidden or other.position is None or other.position < pursuer.position:
            continue
        is_hostile = other.driver is not None and context.fighters[other.driver].is_enemy_of(driver)
        if other.id == pursuer.quarry or (is_hostile and not other.is_wrecked and other.position > pursuer.position):
            quarry_ids.append(other.id)
    return quarry_ids


def start_chase(context: RuleContext, initiator: Vehicle, rival: Vehicle) -> None:
    """Record the leading vehicle as the other's quarry. A vehicle with no position starts level with the other.

    If they are level, `initiator` becomes the pursuer, unless it already has a quarry or is the quarry of `rival`.
    """
    pair = (initiator, rival)
    default_position = next((vehicle.position for vehicle in pair if vehicle.position is not None), 0)
    positions = {vehicle.id: default_position if vehicle.position is None else vehicle.position for vehicle in pair}
    has_roles = initiator.quarry in context.state.vehicles or rival.quarry == initiator.id
    for vehicle, other in ((initiator, rival), (rival, initiator)):
        quarry_id = vehicle.quarry
        if positions[vehicle.id] > positions[other.id]:
            quarry_id = None if quarry_id == other.id else quarry_id
        elif positions[vehicle.id] < positions[other.id] or (vehicle is initiator and not has_roles):
            quarry_id = other.id
        context.update_vehicle(vehicle, position=positions[vehicle.id], quarry=quarry_id)
