"""Conversion between troops and the NPCs and vehicles of a fight."""

from collections.abc import Iterable, Mapping
from itertools import batched

from msgspec import json
from msgspec.structs import replace

from rules.core.enums import Light
from rules.mechanics import field_edits, gm_actions, resupply, roster
from rules.mechanics.context import RuleContext
from rules.mechanics.maps import setup
from rules.mechanics.vehicles import chases, driving
from rules.model.actions import AddNpcs, AddVehicle, EditField, LoadMap, SetEscapeGap, SetScene
from rules.model.catalogue import Encounter, Troop
from rules.model.fight import FightState
from rules.model.fighter import Fighter
from rules.model.sheet import Sheet
from rules.model.vehicle import Vehicle, VehicleModel

_NO_MAP = FightState()


def add_troops(context: RuleContext, action: AddNpcs) -> None:
    """Add `action.troops`. Those with equal `vehicle`, `speed`, `position`, `side` and `hidden` share vehicles."""
    crew_ids_by_key: dict[tuple[AddVehicle, str, bool], list[int]] = {}
    escape_gaps_by_id: dict[int, int] = {}
    if action.battle_map:
        setup.load_map(context, LoadMap(action.battle_map, action.has_fog, action.player_cells))
    if action.light not in (None, context.state.light):
        gm_actions.set_scene(context, SetScene(light=action.light))
    for troop, npcs in zip(action.troops, roster.add_npcs(context, action), strict=True):
        if action.battle_map:
            setup.restore_cells(context, npcs, troop.cells)
        if troop.vehicle:
            key = AddVehicle(troop.vehicle, speed=troop.speed, position=troop.position), npcs[0].side, troop.hidden
            crew_ids_by_key.setdefault(key, []).extend(npc.id for npc in npcs)
            escape_gaps_by_id |= {npc.id: troop.escape_gap for npc in npcs}
    for (template, _, _), crew_ids in crew_ids_by_key.items():
        for crew in batched(crew_ids, template.model.seats, strict=False):
            driving.add_vehicle(context, replace(template, driver=crew[0], crew=crew))
    # Setting a gap gives every vehicle a position, so all of them must have been added.
    for vehicle in context.state.vehicles.values() if context.rules.switches.manoeuvres else ():
        if vehicle.driver and (escape_gap := escape_gaps_by_id.get(vehicle.driver)):
            chases.set_escape_gap(context, SetEscapeGap(vehicle.id, escape_gap))
    if action.player_position is not None and context.state.battle_map is None:
        unpositioned_ids = tuple(
            fighter.id
            for fighter in context.iter_on_field()
            if not fighter.npc and fighter.position is None and fighter.vehicle_id is None
        )
        field_edits.edit_field(context, EditField(unpositioned_ids, "position", action.player_position))


def build_encounter(
    fighters: Iterable[Fighter], vehicles: Mapping[int, Vehicle], state: FightState = _NO_MAP
) -> Encounter:
    """Return the NPCs among `fighters`, healed, with identical ones in one troop, and the map and light of `state`.

    Drivers are listed first.
    """
    fighters = list(fighters)
    driver_ids = {vehicle.driver for vehicle in vehicles.values()}
    troops: dict[bytes, Troop] = {}
    for fighter in sorted(fighters, key=lambda fighter: fighter.id not in driver_ids):
        if fighter.npc and not fighter.claim:
            troop = _build_troop(fighter, None if fighter.vehicle_id is None else vehicles[fighter.vehicle_id])
            key = json.encode(troop)
            if key in troops:
                troop = replace(troops[key], count=troops[key].count + 1)
            troops[key] = replace(troop, cells=(*troop.cells, fighter.cell)) if fighter.cell else troop
    return Encounter(
        troops=tuple(troops.values()),
        battle_map=state.battle_map,
        has_fog=state.fog is not None,
        player_cells=tuple(fighter.cell for fighter in fighters if fighter.cell and not fighter.npc),
        light=None if state.light is Light.BRIGHT else state.light,
    )


def _build_troop(fighter: Fighter, vehicle: Vehicle | None) -> Troop:
    sheet = Sheet(**{field: getattr(fighter, field) for field in Sheet.__struct_fields__})
    sheet = resupply.reset_sheet(replace(sheet, name=fighter.group))
    is_hidden = fighter.hidden and not fighter.is_undiscovered
    troop = Troop(sheet, 1, None, is_hidden, fighter.position, fighter.cover, fighter.cover_durability)
    troop = troop.replace_side(fighter.side)
    if vehicle is None:
        return troop
    # The model keeps the vehicle's unique name, so that the crews of two identical vehicles stay separate.
    model = VehicleModel(**{field: getattr(vehicle, field) for field in VehicleModel.__struct_fields__})
    return replace(troop, vehicle=model, speed=vehicle.speed, position=vehicle.position, escape_gap=vehicle.escape_gap)
