"""Exact intersection tests on arrays of line segments.

Coordinates are whole thousandths of a cell, held in floats. Every cross product is then far below 2**53, so touching
an end or a corner (M2) is decided without rounding error.
"""

import math
from collections.abc import Sequence

lazy import numpy as np
lazy from numpy.typing import NDArray

from rules.model.battle_map import Segment
from rules.model.cells import Cell

type Floats = NDArray[np.float64]
type Flags = NDArray[np.bool_]
type Point = tuple[float, float]

UNITS_PER_CELL = 1000
HALF_CELL = UNITS_PER_CELL // 2
_SIGHT_OFFSET = UNITS_PER_CELL * 3 // 8
SIGHT_OFFSETS = ((0, 0), *((x, y) for y in (-_SIGHT_OFFSET, _SIGHT_OFFSET) for x in (-_SIGHT_OFFSET, _SIGHT_OFFSET)))
"""M4. The sight points of a cell, relative to its centre."""
SIGHT_RADIUS = math.hypot(_SIGHT_OFFSET, _SIGHT_OFFSET)


def get_centre(cell: Cell) -> Point:
    return cell.column * UNITS_PER_CELL + HALF_CELL, cell.row * UNITS_PER_CELL + HALF_CELL


def convert_segments(segments: Sequence[Segment]) -> Floats:
    """Return `segments` as an array with the four rows x1, y1, x2 and y2."""
    return np.rint(np.array(segments, dtype=np.float64).reshape(-1, 4).T * UNITS_PER_CELL)


def find_touching(
    x1: Floats | float, y1: Floats | float, x2: Floats | float, y2: Floats | float, walls: Floats
) -> Flags:
    """Return whether each segment from (`x1`, `y1`) to (`x2`, `y2`) shares a point with each of `walls`, broadcast."""
    start_x, start_y, end_x, end_y = walls[0] - x1, walls[1] - y1, walls[2] - x1, walls[3] - y1
    line_x, line_y = x2 - x1, y2 - y1
    start_side, end_side = line_x * start_y - line_y * start_x, line_x * end_y - line_y * end_x
    origin_side = start_x * end_y - start_y * end_x
    is_touching: Flags = (start_side * end_side <= 0) & (origin_side * (origin_side + start_side - end_side) <= 0)
    if (is_collinear := is_touching & (start_side == end_side)).any():
        is_touching &= ~is_collinear | (
            (np.minimum(start_x, end_x) <= np.maximum(line_x, 0))
            & (np.maximum(start_x, end_x) >= np.minimum(line_x, 0))
            & (np.minimum(start_y, end_y) <= np.maximum(line_y, 0))
            & (np.maximum(start_y, end_y) >= np.minimum(line_y, 0))
        )
    return is_touching


def select_nearby(walls: Floats, start: Point, end: Point, radius: float) -> Floats:
    """Return those of `walls` that may come within `radius` of the segment from `start` to `end`."""
    length = math.dist(start, end)
    x, y = ((end[0] - start[0]) / length, (end[1] - start[1]) / length) if length else (1, 0)
    middle_x, middle_y = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    # The rows are both ends' coordinates across the segment, then along it, scaled so that the region is ±1.
    across, along = 1 / (radius + 1), 1 / (length / 2 + radius + 1)
    a, b, c, d = -y * across, x * across, x * along, y * along
    ends = np.array(((a, b, 0, 0), (c, d, 0, 0), (0, 0, a, b), (0, 0, c, d))) @ (
        walls - np.array((middle_x, middle_y, middle_x, middle_y))[:, None]
    )
    overlaps = (np.minimum(ends[:2], ends[2:]) <= 1) & (np.maximum(ends[:2], ends[2:]) >= -1)
    return walls.compress(overlaps[0] & overlaps[1], axis=1)


def trace_outlines(is_solid: Flags) -> Floats:
    """Return the boundaries between solid and other cells of the grid `is_solid`, with collinear edges merged."""
    line, start, end = _find_runs(is_solid[1:] != is_solid[:-1])
    horizontal = np.stack((start, line + 1, end, line + 1))
    line, start, end = _find_runs((is_solid[:, 1:] != is_solid[:, :-1]).T)
    outlines: Floats = np.hstack((horizontal, np.stack((line + 1, start, line + 1, end)))).astype(np.float64)
    return outlines * UNITS_PER_CELL


def _find_runs(flags: Flags) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """Return the row, first column and exclusive last column of each run of true values in a row of `flags`."""
    rows, columns = np.nonzero(np.diff(flags, axis=1, prepend=False, append=False))
    return rows[::2], columns[::2], columns[1::2]
