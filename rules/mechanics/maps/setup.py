"""A GM's changes to the map: loading, placing, painting, doors and fog."""

from collections.abc import Sequence

from msgspec.structs import replace

from rules.core.enums import Presence
from rules.core.errors import UserError
from rules.map import doors, editing
from rules.map.geometry import get_geometry
from rules.mechanics import roster
from rules.mechanics.context import RuleContext
from rules.mechanics.maps import moves, placement, queries, vision
from rules.model.actions import ClearMap, LoadMap, PaintTerrain, PlaceFighters, SetDoor, SetFog
from rules.model.battle_map import BattleMap, Fog, Terrain, validate_map
from rules.model.cells import Cell, format_cell_range, sort_corners
from rules.model.events import MapChanged
from rules.model.fighter import Fighter


def load_map(context: RuleContext, action: LoadMap) -> None:
    """Replace the map, and place every fighter at its side's start.

    If `action.player_cells` outnumber the players' fighters, they become start area 1, for those that join later.
    """
    if context.state.vehicles:
        raise UserError("map.has_vehicles")
    battle_map = validate_map(action.battle_map)
    if len(action.player_cells) > sum(not fighter.npc for fighter in context.iter_on_field()):
        battle_map = editing.set_start_area(battle_map, 1, action.player_cells)
    context.emit_event(MapChanged("loaded", battle_map.label))
    _remove_map(context, keeps_fog=action.has_fog)
    context.update_state(battle_map=battle_map)
    placement.place_at_start(context, list(context.iter_on_field()))
    restore_cells(context, [fighter for fighter in context.iter_on_field() if not fighter.npc], action.player_cells)
    if action.has_fog:
        _enable_fog(context)


def clear_map(context: RuleContext, action: ClearMap) -> None:
    context.emit_event(MapChanged("cleared", queries.require_map(context.state).label))
    _remove_map(context, keeps_fog=False)


def _remove_map(context: RuleContext, *, keeps_fog: bool) -> None:
    """Remove the map and every fighter's cell. If `keeps_fog`, the undiscovered fighters stay hidden."""
    if not keeps_fog:
        _disable_fog(context)
    context.update_state(battle_map=None, fog=None, last_move=None, last_shot=None, smoke=())
    for fighter in context.iter_on_field():
        if fighter.cell:
            context.update_fighter(fighter, cell=None)


def set_fog(context: RuleContext, action: SetFog) -> None:
    queries.require_map(context.state)
    if action.enabled == (context.state.fog is not None):
        raise UserError("map.fog_on" if action.enabled else "map.fog_off")
    if action.enabled:
        _enable_fog(context)
    else:
        context.emit_event(MapChanged("fog_off"))
        _disable_fog(context)


def _enable_fog(context: RuleContext) -> None:
    """M7. Before the fight begins, the NPCs out of sight become hidden. Later they have been seen, and stay listed."""
    context.emit_event(MapChanged("fog_on"))
    context.update_state(fog=Fog(), last_move=None, last_shot=None)
    vision.update_vision(context)
    player_sides = set(vision.list_player_sides(context.fighters))
    for fighter in () if context.state.round else context.iter_on_field():
        if fighter.npc and not fighter.hidden and player_sides.issubset(fighter.unseen_by):
            context.update_fighter(fighter, presence=Presence.HIDDEN, is_undiscovered=True, was_visible_before=True)


def _disable_fog(context: RuleContext) -> None:
    context.update_state(fog=None)
    for fighter in context.iter_on_field():
        if fighter.unseen_by or fighter.is_unseen:
            context.update_fighter(fighter, unseen_by=(), is_unseen=False, last_seen=())
        if fighter.is_undiscovered:
            roster.reveal_entity(context, context.fighters[fighter.id])


def place_fighters(context: RuleContext, action: PlaceFighters) -> None:
    """Place one fighter in `action.cell`, or several around it."""
    battle_map = queries.require_map(context.state, action.cell)
    fighters = [context.get_fighter(fighter_id) for fighter_id in dict.fromkeys(action.targets)]
    if not get_geometry(battle_map).is_enterable(action.cell):
        raise UserError("map.solid", cell=action.cell.name)
    for other in context.iter_on_field() if len(fighters) == 1 else ():
        # The reply to a public placement must not name a hidden occupant, which gives way instead.
        is_obstacle = other.cell == action.cell and queries.is_able(other) and (fighters[0].hidden or not other.hidden)
        if is_obstacle and other.id != fighters[0].id:
            raise UserError("map.occupied", cell=action.cell.name, who=other.ref)
    placement.place_around(context, fighters, [action.cell])
    is_hidden = context.state.fog is not None and vision.list_player_sides(context.fighters) != sorted(
        {fighter.side for fighter in fighters}
    )
    refs = tuple(fighter.ref for fighter in fighters)
    context.emit_event(MapChanged("placed", cells=action.cell.name, fighters=refs, is_hidden=is_hidden))


def paint_terrain(context: RuleContext, action: PaintTerrain) -> None:
    """Fill a rectangle with one terrain. A fighter in a cell that becomes solid moves to the nearest free one."""
    battle_map = queries.require_map(context.state, action.first, action.last)
    if action.terrain is Terrain.UNEXPLORED:
        raise UserError("field.wrong", field="terrain")
    first, last = sort_corners(action.first, action.last)
    segment_doors = doors.get_segment_indexes(battle_map)

    def is_repainted(door: Cell) -> bool:
        is_inside = first.column <= door.column <= last.column and first.row <= door.row <= last.row
        return is_inside and door not in segment_doors

    def forget_doors(cells: frozenset[Cell]) -> frozenset[Cell]:
        return frozenset(cell for cell in cells if not is_repainted(cell))

    battle_map = editing.set_terrain(battle_map, action.terrain, first, last)
    context.update_state(battle_map=replace(battle_map, locked_doors=forget_doors(battle_map.locked_doors)))
    if fog := context.state.fog:
        memories = {side: replace(old, stale_doors=forget_doors(old.stale_doors)) for side, old in fog.memories.items()}
        context.update_state(fog=replace(fog, memories=memories))
    _move_trapped_fighters(context, battle_map)
    cells = format_cell_range(first, last)
    context.emit_event(MapChanged("painted", cells=cells, terrain=action.terrain, is_hidden=fog is not None))


def _move_trapped_fighters(context: RuleContext, battle_map: BattleMap) -> None:
    if trapped := moves.list_trapped_fighters(context, battle_map):
        for fighter in trapped:
            assert fighter.cell
            placement.place_around(context, [fighter], [fighter.cell])


def set_door(context: RuleContext, action: SetDoor) -> None:
    """Open, close, lock or unlock a door from anywhere. Locking also closes it, unless `action.is_open` is true."""
    battle_map, cell = queries.require_map(context.state, action.cell), action.cell
    beside = (door for door in doors.get_segment_indexes(battle_map) if cell in doors.list_door_cells(battle_map, door))
    door = cell if doors.get_door_state(battle_map, cell) is not None else next(beside, None)
    if door is None:
        raise UserError("map.no_door", cell=cell.name)
    was_open = doors.get_door_state(battle_map, door)
    if action.is_locked is None and action.is_open is was_open:
        raise UserError("map.door_open" if was_open else "map.door_closed", cell=door.name)
    should_open = action.is_open
    if should_open is None:
        should_open = not was_open if action.is_locked is None else was_open and not action.is_locked
    is_hidden = context.state.fog is not None
    if should_open != was_open:
        battle_map = doors.toggle_doors(battle_map, [door])
        moves.apply_door_change(context, battle_map, door)
        _move_trapped_fighters(context, battle_map)
        context.emit_event(MapChanged("opened" if should_open else "closed", cells=door.name, is_hidden=is_hidden))
    if action.is_locked is not None:
        locked = battle_map.locked_doors | {door} if action.is_locked else battle_map.locked_doors - {door}
        context.update_state(battle_map=replace(battle_map, locked_doors=locked))
        context.emit_event(
            MapChanged("locked" if action.is_locked else "unlocked", cells=door.name, is_hidden=is_hidden)
        )


def restore_cells(context: RuleContext, fighters: Sequence[Fighter], cells: Sequence[Cell]) -> None:
    """Place each of `fighters` in or near the matching element of `cells`, which an encounter saved."""
    battle_map = queries.require_map(context.state)
    for fighter, cell in zip(fighters, cells, strict=False):
        if battle_map.contains_cell(cell):
            placement.place_around(context, [context.fighters[fighter.id]], [cell])
