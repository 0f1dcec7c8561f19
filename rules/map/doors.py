"""Doors (M3). Each is identified by a cell: its own, or for a segment the free one nearest to its midpoint."""

import math
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import count, product

from msgspec.structs import replace

from rules.map import segments
from rules.map.editing import set_terrain
from rules.map.geometry import get_geometry
from rules.map.wall_index import MAX_CACHED_MAPS
from rules.model.battle_map import BattleMap, Door, Segment, Terrain
from rules.model.cells import Cell

_DOOR_TERRAINS = (Terrain.CLOSED_DOOR, Terrain.OPEN_DOOR)
_REACH_IN_CELLS = 1.5
# The line to a door stops this short of it, in cells, so that it does not touch the door itself.
_CLEARANCE = 0.05


@lru_cache(maxsize=MAX_CACHED_MAPS)
def _assign_cells(width: int, height: int, doors: tuple[Door, ...]) -> dict[Cell, int]:
    indexes: dict[Cell, int] = {}
    for index, door in enumerate(doors[: width * height]):
        x1, y1, x2, y2 = door.segment
        x, y = min((x1 + x2) / 2, width - 0.5), min((y1 + y2) / 2, height - 0.5)
        for radius in count():
            columns = range(max(0, int(x) - radius), min(width, int(x) + radius + 1))
            rows = range(max(0, int(y) - radius), min(height, int(y) + radius + 1))
            if cells := [cell for cell in product(columns, rows) if cell not in indexes]:
                indexes[Cell(*min(cells, key=lambda cell: math.dist(cell, (x - 0.5, y - 0.5))))] = index
                break
    return indexes


def get_segment_indexes(battle_map: BattleMap) -> dict[Cell, int]:
    """Return the index in `battle_map.doors` of each segment door, by the cell that identifies it."""
    return _assign_cells(battle_map.width, battle_map.height, battle_map.doors)


def get_door_state(battle_map: BattleMap, cell: Cell) -> bool | None:
    """Return whether the door at `cell` is open, or None if there is no door."""
    if (index := get_segment_indexes(battle_map).get(cell)) is not None:
        return battle_map.doors[index].is_open
    terrain = battle_map.get_terrain(cell)
    return terrain is Terrain.OPEN_DOOR if terrain in _DOOR_TERRAINS else None


def list_doors(battle_map: BattleMap) -> list[Cell]:
    """Return the cell of every door, except a segment door with only unexplored cells beside it."""
    cells = [
        cell
        for cell in get_segment_indexes(battle_map)
        if any(battle_map.get_terrain(side) is not Terrain.UNEXPLORED for side in list_door_cells(battle_map, cell))
    ]
    return list(dict.fromkeys((*cells, *(*battle_map.find_cells(terrain.character) for terrain in _DOOR_TERRAINS))))


def list_door_cells(battle_map: BattleMap, door: Cell) -> list[Cell]:
    """Return the cells in which `door` is seen: its own, or those on both sides of a segment's midpoint."""
    if (index := get_segment_indexes(battle_map).get(door)) is None:
        return [door]
    x1, y1, x2, y2 = battle_map.doors[index].segment
    scale = 0.49 / (math.hypot(x2 - x1, y2 - y1) or 1)
    cells = (
        Cell(math.floor((x1 + x2) / 2 + (y2 - y1) * offset), math.floor((y1 + y2) / 2 - (x2 - x1) * offset))
        for offset in (scale, -scale)
    )
    return [cell for cell in dict.fromkeys(cells) if battle_map.contains_cell(cell)]


def toggle_doors(battle_map: BattleMap, cells: Collection[Cell]) -> BattleMap:
    """Return `battle_map` with each door in `cells` opened if it was closed, and closed if it was open."""
    indexes = get_segment_indexes(battle_map)
    for cell in cells:
        is_open = get_door_state(battle_map, cell)
        if (index := indexes.get(cell)) is not None:
            doors = battle_map.doors
            door = replace(doors[index], is_open=not is_open)
            battle_map = replace(battle_map, doors=(*doors[:index], door, *doors[index + 1 :]))
        elif is_open is not None:
            battle_map = set_terrain(battle_map, Terrain.CLOSED_DOOR if is_open else Terrain.OPEN_DOOR, cell, cell)
    return battle_map


def iter_doors_in_reach(battle_map: BattleMap, cell: Cell) -> Iterator[Cell]:
    """M3. Yield each door that a fighter in `cell` can open or close."""
    indexes = get_segment_indexes(battle_map)
    for door, index in indexes.items():
        if _can_reach_segment(battle_map, cell, battle_map.doors[index].segment):
            yield door
    for row, column in product(range(cell.row - 1, cell.row + 2), range(cell.column - 1, cell.column + 2)):
        door = Cell(column, row)
        if door in indexes or not battle_map.contains_cell(door) or battle_map.get_terrain(door) not in _DOOR_TERRAINS:
            continue
        # The line ends just short of the door's cell, where a diagonal would touch the corners of the door frame.
        frame = (Cell(column, cell.row), Cell(cell.column, row)) if row != cell.row and column != cell.column else ()
        if _is_unobstructed(battle_map, cell, (column + cell.column + 1) / 2, (row + cell.row + 1) / 2) and not any(
            battle_map.get_terrain(side) in (Terrain.SOLID, Terrain.CLOSED_DOOR) for side in frame
        ):
            yield door


def _can_reach_segment(battle_map: BattleMap, cell: Cell, segment: Segment) -> bool:
    """Return whether the nearest point of `segment`, other than near its ends, is within reach of `cell`."""
    (x1, y1, x2, y2), x, y = segment, cell.column + 0.5, cell.row + 0.5
    if not min(x1, x2) - _REACH_IN_CELLS <= x <= max(x1, x2) + _REACH_IN_CELLS:
        return False
    fraction = ((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / ((x2 - x1) ** 2 + (y2 - y1) ** 2 or 1)
    fraction = min(max(fraction, 0.25), 0.75)
    point = x1 + (x2 - x1) * fraction, y1 + (y2 - y1) * fraction
    return math.dist((x, y), point) <= _REACH_IN_CELLS and _is_unobstructed(battle_map, cell, *point)


def _is_unobstructed(battle_map: BattleMap, cell: Cell, x: float, y: float) -> bool:
    """Return whether no wall lies between the centre of `cell` and the point (`x`, `y`), which is in cells."""
    start_x, start_y = segments.get_centre(cell)
    offset_x, offset_y = x * segments.UNITS_PER_CELL - start_x, y * segments.UNITS_PER_CELL - start_y
    scale = max(0, 1 - _CLEARANCE * segments.UNITS_PER_CELL / (math.hypot(offset_x, offset_y) or 1))
    end_x, end_y = round(start_x + offset_x * scale), round(start_y + offset_y * scale)
    return not segments.find_touching(start_x, start_y, end_x, end_y, get_geometry(battle_map).walls).any()
