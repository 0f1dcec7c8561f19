"""The distance, path and line of fire between two places on a map (M2 to M5)."""

from typing import NamedTuple

from msgspec.structs import replace

from rules.core.enums import Cover, Posture
from rules.core.errors import UserError
from rules.map import layout, lines
from rules.mechanics.maps import queries
from rules.mechanics.maps.queries import Navigator, Route
from rules.model.battle_map import Terrain
from rules.model.cells import Cell
from rules.model.fight import Fight
from rules.model.fighter import Fighter

type Endpoint = Cell | Fighter


class Measurement(NamedTuple):
    """`route` ends in `target` or, if that is a fighter's cell, in reach of it. It is None if there is no path.

    If `needs_open_doors`, closed doors bar every path, and `route` is the one with every door open.
    """

    origin: Cell
    target: Cell
    metres: int
    route: Route | None
    cover: Cover
    needs_open_doors: bool


def measure_between(fight: Fight, origin: Endpoint, target: Endpoint) -> Measurement:
    """Measure on `fight`, which is a projection unless the viewer is a GM.

    Other fighters obstruct only a path that starts at a fighter. Raise `UserError` if an endpoint is outside the map,
    unexplored or out of sight.
    """
    origin_cell, target_cell = _require_known_cell(fight, origin), _require_known_cell(fight, target)
    # Without fog, the navigator uses the viewer's map instead of the memory of the origin's side.
    state = replace(fight.state, fog=None)
    mover = origin if isinstance(origin, Fighter) else Fighter(cell=origin_cell)
    fighters, battle_map = fight.fighters if origin is mover else {}, queries.require_map(state)
    navigator = Navigator(state, fighters, mover)
    geometry, route = navigator.geometry, _find_route(navigator, target, target_cell)
    if needs_open_doors := route is None:
        # Locks are ignored, because players discover one only by trying its door.
        open_state = replace(state, battle_map=layout.open_all_doors(replace(battle_map, locked_doors=frozenset())))
        route = _find_route(Navigator(open_state, fighters, mover), target, target_cell)
    if isinstance(target, Fighter):
        cover = queries.get_cover(state, mover, target) or Cover.NONE
    else:
        prone_cells = [origin_cell] if mover.posture is Posture.PRONE else []
        cover = lines.get_line_cover(geometry, origin_cell, target_cell, prone_cells)
    metres = geometry.get_distance(origin_cell, target_cell)
    return Measurement(origin_cell, target_cell, metres, route, cover, needs_open_doors and route is not None)


def _find_route(navigator: Navigator, target: Endpoint, target_cell: Cell) -> Route | None:
    if not navigator.geometry.is_enterable(navigator.start):
        return None
    if isinstance(target, Fighter) or target_cell in navigator.occupants:
        return navigator.find_route_into_reach(target_cell)
    return navigator.find_route(target_cell)


def _require_known_cell(fight: Fight, endpoint: Endpoint) -> Cell:
    cell = queries.require_cell(endpoint, endpoint) if isinstance(endpoint, Fighter) else endpoint
    if queries.require_map(fight.state, cell).get_terrain(cell) is Terrain.UNEXPLORED:
        raise UserError("map.unexplored.measured", cell=cell.name)
    return cell
