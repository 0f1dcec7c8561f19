"""Start areas, and the cells in which to place fighters (M1)."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache

lazy import numpy as np
lazy from scipy.sparse import csgraph, csr_array

from rules.map import doors
from rules.map.geometry import MapGeometry, get_geometry
from rules.map.wall_index import MAX_CACHED_MAPS
from rules.model.battle_map import BattleMap
from rules.model.cells import Cell

# The positions of start areas that a map does not mark, as fractions of its width and height.
_DEFAULT_STARTS = ((0.15, 0.5), (0.85, 0.5), (0.5, 0.15), (0.5, 0.85), (0.15, 0.15), (0.85, 0.85), (0.85, 0.15))


def list_start_cells(battle_map: BattleMap, area: int) -> list[Cell]:
    """Return the cells of start `area`, counted from 1. An unmarked one is a cell of the largest region."""
    geometry = get_geometry(battle_map)
    if area < 10 and (cells := list(filter(geometry.is_enterable, battle_map.find_cells(str(area))))):
        return cells
    open_geometry = get_geometry(open_all_doors(battle_map))
    step_metres, neighbours = open_geometry.step_metres, open_geometry.neighbours
    indexes, directions = np.nonzero(step_metres < math.inf)
    graph = csr_array((np.ones(indexes.size), (indexes, neighbours[indexes, directions])), shape=(len(neighbours),) * 2)
    _, labels = csgraph.connected_components(graph, directed=False)
    region = np.flatnonzero(labels == np.bincount(labels).argmax())
    x, y = _DEFAULT_STARTS[(area - 1) % len(_DEFAULT_STARTS)]
    rows, columns = np.divmod(region, geometry.width)
    distances = np.hypot(columns + 0.5 - x * geometry.width, rows + 0.5 - y * geometry.height)
    return [geometry.get_cell(int(region[distances.argmin()]))]


@lru_cache(maxsize=MAX_CACHED_MAPS)
def open_all_doors(battle_map: BattleMap) -> BattleMap:
    """Return `battle_map` with every door open, except the locked ones."""
    cells = [cell for cell in doors.list_doors(battle_map) if cell not in battle_map.locked_doors]
    return doors.toggle_doors(battle_map, [cell for cell in cells if not doors.get_door_state(battle_map, cell)])


def iter_cells_around(geometry: MapGeometry, anchors: Sequence[Cell]) -> Iterator[Cell]:
    """Yield every enterable cell once: `anchors`, those connected by step count, then the rest by distance."""
    visited: set[Cell] = set()

    def iter_region(first_cells: Sequence[Cell]) -> Iterator[Cell]:
        queue = deque(cell for cell in first_cells if cell not in visited and geometry.is_enterable(cell))
        visited.update(queue)
        while queue:
            yield (cell := queue.popleft())
            neighbours = [other for other in geometry.list_cells_in_reach(cell) if other not in visited]
            visited.update(neighbours)
            queue += neighbours

    yield from iter_region(anchors)
    cells = map(geometry.get_cell, range(geometry.width * geometry.height))
    for cell in sorted(cells, key=lambda cell: math.dist(cell, anchors[0])):
        yield from iter_region([cell])
