"""How the baselines move on a map: along the shortest path to the nearest enemy, opening the doors on it."""

from rules.core.enums import WeaponClass
from rules.map import doors, layout
from rules.map.geometry import get_geometry
from rules.mechanics import movement
from rules.mechanics.maps import moves, queries
from rules.mechanics.maps.queries import Navigator
from rules.model.actions import FighterAction, MoveTo, Pass, UseDoor
from rules.model.fight import Fight


def choose_step(fight: Fight, fighter_id: int, enemy_ids: list[int]) -> FighterAction:
    """Return the next step toward the nearest of `enemy_ids`, or a pass if there is none.

    A fighter with a ranged weapon stops in each cell, so that it keeps its action if it gets a line of fire.
    """
    fighter, battle_map = fight.fighters[fighter_id], queries.require_map(fight.state)
    navigator = Navigator(fight.state, fight.fighters, fighter)
    paths = get_geometry(layout.open_all_doors(battle_map)).find_paths(navigator.start)
    goal = min((queries.require_cell(fight.fighters[id_], fighter) for id_ in enemy_ids), key=paths.get_exact_metres)
    path = paths.get_path(goal)
    for door in doors.iter_doors_in_reach(battle_map, navigator.start):
        if door in path and not doors.get_door_state(battle_map, door):
            return UseDoor(fighter_id, door, is_open=True)
    walk_metres, run_metres = movement.get_move_limits(fight.rules, fight.state, fight.fighters, fighter)
    door_index = next((index for index, cell in enumerate(path) if not navigator.geometry.is_enterable(cell)), None)
    route = (door_index and navigator.find_route(path[door_index - 1])) or navigator.find_route_toward(goal)
    is_ranged = fighter.held_item is not None and fighter.held_item.weapon.kind is not WeaponClass.MELEE
    walk = navigator.shorten_route(route, walk_metres).path[1:] if is_ranged or route.metres <= walk_metres else []
    if is_ranged:
        walk = [cell for cell in walk if cell not in navigator.occupants][:1]
    cells = walk or navigator.shorten_route(route, run_metres).path[1:]
    return (
        MoveTo(fighter_id, cells[-1])
        if cells and not moves.is_halted(fight.state, navigator, fighter)
        else Pass(fighter_id)
    )
