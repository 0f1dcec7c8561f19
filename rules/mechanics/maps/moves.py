"""Moves and doors on a map (M3, T4)."""

import math
from itertools import pairwise

from msgspec.structs import replace

from rules.core.errors import UserError
from rules.core.record import NamedRecord
from rules.map import doors
from rules.map.geometry import get_geometry
from rules.map.paths import simplify_path
from rules.mechanics import movement, roster, turns, weapons
from rules.mechanics.conditions import holds
from rules.mechanics.context import RuleContext
from rules.mechanics.maps import queries, vision
from rules.mechanics.maps.queries import Navigator, Route
from rules.model.actions import Move, MoveTo, PickUp, UseDoor
from rules.model.battle_map import BattleMap, Fog, MoveTrace, Terrain
from rules.model.cells import Cell
from rules.model.events import ActionPerformed, Moved
from rules.model.fight import FightState
from rules.model.fighter import Fighter


def is_halted(state: FightState, navigator: Navigator, fighter: Fighter) -> bool:
    """M3. Return whether `fighter` has entered an enemy's reach in this round, and is still in reach of one.

    Without this, a series of short moves would pass a guard.
    """
    return movement.get_movement_used(state, fighter).is_halted and _is_in_enemy_reach(navigator, navigator.start)


def _is_in_enemy_reach(navigator: Navigator, cell: Cell) -> bool:
    return any(other in navigator.enemies for other in navigator.geometry.list_cells_in_reach(cell))


def _create_navigator(context: RuleContext, fighter: Fighter) -> Navigator:
    holds.check_not_held(fighter)
    navigator = Navigator(context.state, context.fighters, fighter)
    if is_halted(context.state, navigator, fighter):
        raise UserError("map.halted", who=fighter.ref)
    return navigator


def move_to_cell(context: RuleContext, action: MoveTo) -> None:
    """M3, T4. Move along the shortest path. A move beyond the remaining free distance is a run."""
    queries.require_map(context.state, action.cell)
    fighter, cell = turns.require_free_action(context, action.by), action.cell
    navigator = _create_navigator(context, fighter)
    if cell == navigator.start:
        raise UserError("map.already_there", who=fighter.ref, cell=cell.name)
    if navigator.geometry.battle_map.get_terrain(cell) is Terrain.UNEXPLORED:
        raise UserError("map.unexplored", cell=cell.name)
    if not navigator.geometry.is_enterable(cell):
        raise UserError("map.solid", cell=cell.name)
    if occupant := navigator.occupants.get(cell):
        raise UserError("map.occupied", cell=cell.name, who=occupant.ref)
    if (route := navigator.find_route(cell)) is None:
        raise UserError("map.no_path", who=fighter.ref, cell=cell.name)
    _check_distance(context, fighter, route.metres)
    follow_route(context, fighter, navigator, route)


def move_fighter(context: RuleContext, action: Move) -> None:
    """Handle `Move`. On a map, it goes toward a fighter until it is in reach or, with negative metres, away from it."""
    if context.state.battle_map is None:
        movement.move_along_line(context, action)
        return
    fighter = turns.require_free_action(context, action.by)
    if action.toward is None:
        raise UserError("map.needs_destination")
    target = context.get_fighter(action.toward)
    cell, navigator = queries.require_cell(target, fighter), _create_navigator(context, fighter)
    free_metres, max_metres = movement.get_move_limits(context.rules, context.state, context.fighters, fighter)
    metres = (
        movement.get_default_distance(fighter, free_metres or max_metres) if action.metres is None else action.metres
    )
    if not metres:
        raise UserError("too_far.no_move" if not max_metres else "no_distance", who=fighter.ref)
    if metres < 0:
        _check_distance(context, fighter, -metres)
        route = navigator.find_route_away([cell], -metres)
    elif navigator.geometry.is_in_reach(navigator.start, cell):
        raise UserError("map.already_in_reach", who=fighter.ref, target=target.ref)
    else:
        route = navigator.shorten_route(navigator.find_route_toward(cell), metres)
        _check_distance(context, fighter, route.metres)
    if not route.metres:
        raise UserError("map.no_progress", who=fighter.ref)
    follow_route(context, fighter, navigator, route, None if metres < 0 else target)


def _check_distance(context: RuleContext, fighter: Fighter, metres: int) -> None:
    _, max_metres = movement.get_move_limits(context.rules, context.state, context.fighters, fighter)
    if context.state.round and metres > max_metres:
        if not max_metres:
            raise UserError("too_far.no_move", who=fighter.ref)
        raise UserError("map.too_far", who=fighter.ref, distance=metres, most=max_metres)


def plan_approach(context: RuleContext, attacker: Fighter, target: Fighter) -> Route:
    """T7, M3. Return the route by which a melee `attacker` comes in reach of `target`, which may have no step."""
    start, cell = queries.require_cell(attacker, attacker), queries.require_cell(target, attacker)
    if get_geometry(queries.require_map(context.state)).is_in_reach(start, cell):
        return Route([start], 0)
    route = _create_navigator(context, attacker).find_route_into_reach(cell)
    if route is None or not route.metres:
        suggested_move = Move(attacker.id, toward=target.id)
        raise UserError("map.no_approach", suggested_action=suggested_move, who=attacker.ref, target=target.ref)
    return route


def close_in(context: RuleContext, attacker: Fighter, target: Fighter) -> bool:
    """Move `attacker` into reach of `target`. Return false if something that it had not seen stopped it first."""
    route = plan_approach(context, attacker, target)
    navigator = Navigator(context.state, context.fighters, attacker)
    return follow_route(context, attacker, navigator, route, target) == route.path[-1]


def follow_route(
    context: RuleContext, fighter: Fighter, navigator: Navigator, route: Route, toward: Fighter | None = None
) -> Cell:
    """Move `fighter` along `route` until anything that it had not seen stops it (M7), and return its new cell."""
    state = context.state
    path, encountered = _walk_path(context, fighter, navigator, route.path)
    is_interrupted = len(path) < len(route.path)
    metres = navigator.geometry.measure_path(path)[-1] if is_interrupted else route.metres
    used = movement.get_movement_used(state, fighter)
    is_running = bool(state.round) and metres > movement.get_remaining_distance(context.rules, state, fighter)
    if is_running and not used.ran:
        turns.spend_action(context, fighter.id)
    is_in_reach = _is_in_enemy_reach(navigator, path[-1]) or bool(encountered)
    if used.round:
        used = replace(used, metres=used.metres + metres, ran=is_running or used.ran, is_halted=is_in_reach)
    context.update_fighter(fighter, cell=path[-1], movement_used=used)
    if len(path) > 1:
        holds.apply_displacement(context, fighter)

    # The move is reported before whoever it reveals, but whether it is seen depends on where it ends.
    event_index = len(context.events)
    vision.update_vision(context)
    for other in encountered:
        roster.reveal_entity(context, context.fighters[other.id])
    ref, waypoints = context.fighters[fighter.id].ref, simplify_path(path)
    is_path_hidden = state.fog is not None and vision.list_player_sides(context.fighters) != [fighter.side]
    toward_ref = context.fighters[toward.id].ref if toward else None
    event = Moved(ref, metres, None, toward_ref, is_running, waypoints, is_interrupted, is_path_hidden)
    context.events.insert(event_index, event)
    if not (ref.hidden or is_path_hidden):
        context.update_state(last_move=MoveTrace(fighter.id, waypoints))
    return path[-1]


def _walk_path(
    context: RuleContext, fighter: Fighter, navigator: Navigator, planned_path: list[Cell]
) -> tuple[list[Cell], list[Fighter]]:
    """Return the part of `planned_path` that `fighter` completes, and the unknown enemies that it runs into."""
    geometry = get_geometry(queries.require_map(context.state))
    unknown = {
        other.cell: other
        for other in context.fighters.values()
        if other.cell and other.id != fighter.id and not queries.is_known(other, fighter) and queries.is_able(other)
    }
    if not unknown and geometry is navigator.geometry:
        return planned_path, []
    enemies = {cell: other for cell, other in unknown.items() if other.is_enemy_of(fighter)}
    path, encountered = planned_path[:1], []
    for previous, cell in pairwise(planned_path):
        if geometry.get_step_metres(previous, cell) == math.inf:
            break
        if cell in enemies:
            encountered = [enemies[cell]]
            break
        path.append(cell)
        if encountered := [enemies[other] for other in geometry.list_cells_in_reach(cell) if other in enemies]:
            break
    while len(path) > 1 and (path[-1] in unknown or path[-1] in navigator.occupants):
        path.pop()
    return path, encountered


def use_door(context: RuleContext, action: UseDoor) -> None:
    """M3. Open or close a door in reach, which is free."""
    battle_map = queries.require_map(context.state, *([action.cell] if action.cell else []))
    fighter = turns.require_free_action(context, action.by)
    door = _select_door(battle_map, fighter, action)
    was_open = doors.get_door_state(battle_map, door)
    if door in battle_map.locked_doors:
        raise UserError("map.locked", cell=door.name)
    new_map = doors.toggle_doors(battle_map, [door])
    if blockers := list_trapped_fighters(context, new_map):
        if known := next((other for other in blockers if other is fighter or queries.is_known(other, fighter)), None):
            raise UserError("map.in_doorway", who=known.ref, cell=door.name)
        context.emit_event(ActionPerformed(fighter.ref, "door_blocked", NamedRecord(door.name)))
        for other in blockers:
            roster.reveal_entity(context, context.fighters[other.id])
        return
    event_index = len(context.events)
    apply_door_change(context, new_map, door)
    vision.update_vision(context)
    ref, name = context.fighters[fighter.id].ref, NamedRecord(door.name)
    context.events.insert(event_index, ActionPerformed(ref, "close_door" if was_open else "open_door", name))


def _select_door(battle_map: BattleMap, fighter: Fighter, action: UseDoor) -> Cell:
    """Return the nearest door in reach that matches `action`. Its cell may be either of those beside a segment."""
    start = queries.require_cell(fighter, fighter)
    cells = list(doors.iter_doors_in_reach(battle_map, start))
    if action.cell:
        cells = [door for door in cells if door == action.cell] or [
            door for door in cells if action.cell in doors.list_door_cells(battle_map, door)
        ]
    if not cells:
        raise UserError("map.no_door_in_reach.named" if action.cell else "map.no_door_in_reach", who=fighter.ref)
    if not (matches := [door for door in cells if doors.get_door_state(battle_map, door) is not action.is_open]):
        raise UserError("map.door_open" if action.is_open else "map.door_closed", cell=cells[0].name)
    return min(matches, key=lambda door: math.dist(door, start))


def list_trapped_fighters(context: RuleContext, new_map: BattleMap) -> list[Fighter]:
    """Return the fighters whose cell cannot be entered on `new_map`."""
    geometry = get_geometry(new_map)
    return [
        fighter for fighter in context.fighters.values() if fighter.cell and not geometry.is_enterable(fighter.cell)
    ]


def apply_door_change(context: RuleContext, new_map: BattleMap, door: Cell) -> None:
    """Set the map to `new_map`, in which `door` was toggled. Each side remembers its old state until it sees it."""
    context.update_state(battle_map=new_map)
    if (fog := context.state.fog) and fog.memories:
        memories = {side: replace(old, stale_doors=old.stale_doors ^ {door}) for side, old in fog.memories.items()}
        context.update_state(fog=Fog(memories, fog.is_frozen))


def pick_up_weapon(context: RuleContext, action: PickUp) -> None:
    """M2. Handle `PickUp`. On a map, another fighter's dropped weapon lies in that fighter's cell."""
    if (battle_map := context.state.battle_map) and action.owner is not None:
        fighter, owner = turns.require_free_action(context, action.by), context.get_fighter(action.owner)
        start, cell = queries.require_cell(fighter, fighter), queries.require_cell(owner, fighter)
        if start != cell and not get_geometry(battle_map).is_in_reach(start, cell):
            suggested_move = Move(fighter.id, toward=owner.id)
            raise UserError("map.weapon_out_of_reach", suggested_action=suggested_move, who=owner.ref, cell=cell.name)
    weapons.pick_up_weapon(context, action)
