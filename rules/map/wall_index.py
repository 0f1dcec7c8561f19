"""The effect of a map's wall and door segments on each cell. Painting a cell or opening a door leaves it valid."""

from functools import lru_cache

lazy import numpy as np
lazy import shapely
lazy from numpy.typing import NDArray

from rules.map.segments import HALF_CELL, SIGHT_OFFSETS, UNITS_PER_CELL, Floats, convert_segments, find_touching
from rules.model.battle_map import Segment

DIRECTIONS = ((1, 0), (0, 1), (1, 1), (1, -1), (-1, 0), (0, -1), (-1, -1), (-1, 1))
"""The (column, row) offsets of a cell's neighbours. The opposite of direction `i` is `(i + 4) % 8`."""
PROBE_OFFSETS = (*((x * HALF_CELL, y * HALF_CELL) for x, y in DIRECTIONS), *SIGHT_OFFSETS)
"""The ends of the segments that are tested from each cell's centre: half a step each way, then the sight points."""
MAX_CACHED_MAPS = 64


class WallIndex:
    """Holds, for each cell in reading order, which of `PROBE_OFFSETS` touch a wall or a door."""

    def __init__(self, width: int, height: int, walls: tuple[Segment, ...], doors: tuple[Segment, ...]) -> None:
        self.walls, self.doors = convert_segments(walls), convert_segments(doors)
        self._wall_contacts = np.zeros((width * height, len(PROBE_OFFSETS)), dtype=np.bool_)
        rows, columns = np.divmod(np.arange(width * height), width)
        segment_indexes, cell_indexes, probe_indexes = _find_contacts(
            columns * float(UNITS_PER_CELL), rows * float(UNITS_PER_CELL), np.hstack((self.walls, self.doors))
        )
        is_door = segment_indexes >= len(walls)
        self._wall_contacts[cell_indexes[~is_door], probe_indexes[~is_door]] = True
        self._door_contacts = segment_indexes[is_door] - len(walls), cell_indexes[is_door], probe_indexes[is_door]

    def get_contacts(self, is_closed: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return the cell × probe matrix of contacts with the walls, and with each door for which `is_closed`."""
        door_indexes, cell_indexes, probe_indexes = self._door_contacts
        contacts, is_active = self._wall_contacts.copy(), is_closed[door_indexes]
        contacts[cell_indexes[is_active], probe_indexes[is_active]] = True
        return contacts


def _find_contacts(left: Floats, top: Floats, segments: Floats) -> tuple[NDArray[np.intp], ...]:
    """Return the segment, cell and probe index of each contact. `left` and `top` are the cells' corners."""
    if not segments.size:
        return (np.zeros(0, dtype=np.intp),) * 3
    cell_tree = shapely.STRtree(shapely.box(left, top, left + UNITS_PER_CELL, top + UNITS_PER_CELL))
    lines = shapely.linestrings(segments.T.reshape(-1, 2, 2))
    segment_indexes, cell_indexes = cell_tree.query(lines, predicate="dwithin", distance=1)
    x, y = left[cell_indexes] + HALF_CELL, top[cell_indexes] + HALF_CELL
    candidates = segments[:, segment_indexes]
    probe_indexes, pair_indexes = np.nonzero(
        np.array([find_touching(x, y, x + offset_x, y + offset_y, candidates) for offset_x, offset_y in PROBE_OFFSETS])
    )
    return segment_indexes[pair_indexes], cell_indexes[pair_indexes], probe_indexes


get_wall_index = lru_cache(maxsize=MAX_CACHED_MAPS)(WallIndex)
