"""The points that are visible from one point, by an angular sweep (M7)."""

import math
from collections.abc import Sequence

lazy import numpy as np
lazy from numpy.typing import NDArray

from rules.map.segments import HALF_CELL, SIGHT_OFFSETS, UNITS_PER_CELL, Flags, Floats, Point, find_touching

# Angles only select the candidates for the exact test, so their intervals are widened by more than any rounding error.
_ANGLE_TOLERANCE = 1e-9
_FIRST_BATCH_SIZE = 8
_SECTOR_COUNT = 512
_SECTORS_PER_RADIAN = _SECTOR_COUNT / math.tau
_MAX_OCCLUDER_COUNT = 1024
_MAX_PAIR_COUNT = 1 << 18


def find_visible_cells(origins: Sequence[Point], sight_points: Flags, walls: Floats) -> Flags:
    """Return whether each cell, in reading order, has a sight point that is visible from one of `origins`.

    `sight_points` says which are valid, by row, column and point. `origins` are sight points of one cell. Depth
    buffers reject most hidden points and walls before the exact test, so the cost follows the visible area.
    """
    height, width, _ = sight_points.shape
    is_visible = np.zeros(height * width, dtype=np.bool_)
    if not origins:
        return is_visible
    depths = _build_depth_buffers(np.array(origins, float), walls)
    region = _find_region(origins[0], depths.max(axis=0), width, height)
    walls, cell_indexes = _select_walls(walls, region), np.flatnonzero(region)
    offsets = np.array(SIGHT_OFFSETS, float) + HALF_CELL
    # The first pass tests only the centres, which leaves few of the visible cells for the other passes.
    for origin_index, point_count in ((0, 1), *((index, len(offsets)) for index in range(len(origins)))):
        origin, cell_indexes = origins[origin_index], cell_indexes[~is_visible[cell_indexes]]
        rows, columns = np.divmod(cell_indexes[:, None], width)
        x = columns * UNITS_PER_CELL + offsets[:point_count, 0]
        y = rows * UNITS_PER_CELL + offsets[:point_count, 1]
        offset_x, offset_y = x - origin[0], y - origin[1]
        limits = depths[origin_index].take(_get_sector_positions(offset_x, offset_y).astype(np.intp), mode="wrap")
        is_candidate = sight_points.reshape(height * width, -1)[cell_indexes, :point_count]
        indexes = np.flatnonzero(is_candidate & (offset_x * offset_x + offset_y * offset_y <= limits))
        if indexes.size:
            indexes = indexes[find_visible_points(origin, x.take(indexes), y.take(indexes), walls)]
            is_visible[cell_indexes[indexes // point_count]] = True
    return is_visible


def _get_sector_positions(x: Floats, y: Floats) -> Floats:
    """Return the direction of each vector, in sectors from the negative x axis."""
    positions: Floats = (np.arctan2(y, x) + math.pi) * _SECTORS_PER_RADIAN
    return positions


def _build_depth_buffers(origins: Floats, walls: Floats) -> Floats:
    """Return, for each of `origins` and each sector, a squared distance beyond which a wall hides every point.

    A wall counts only in the sectors that it spans completely, and at the distance of its farther end.
    """
    if walls.shape[1] > _MAX_OCCLUDER_COUNT:
        x, y = origins[0]
        distances = np.abs(walls[0] + walls[2] - 2 * x) + np.abs(walls[1] + walls[3] - 2 * y)
        walls = walls[:, np.argpartition(distances, _MAX_OCCLUDER_COUNT)[:_MAX_OCCLUDER_COUNT]]
    x1, y1, x2, y2 = walls[:, None] - np.tile(origins.T, (2, 1))[:, :, None]
    starts, ends = _get_sector_positions(x1, y1), _get_sector_positions(x2, y2)
    low, high = np.minimum(starts, ends), np.maximum(starts, ends)
    wraps = high - low > _SECTOR_COUNT / 2
    first = np.ceil(np.where(wraps, high, low) + _ANGLE_TOLERANCE).astype(np.intp)
    counts = np.floor(np.where(wraps, low + _SECTOR_COUNT, high) - _ANGLE_TOLERANCE).astype(np.intp) - first
    # A wall that wraps ends in a second copy of the buffer.
    depths = np.full((len(origins), 2, _SECTOR_COUNT), math.inf)
    first += np.arange(len(origins))[:, None] * 2 * _SECTOR_COUNT
    counts = np.maximum(counts, 0).ravel()
    distances = np.maximum(x1 * x1 + y1 * y1, x2 * x2 + y2 * y2)
    np.minimum.at(depths.ravel(), _expand_ranges(first.ravel(), counts), np.repeat(distances, counts))
    buffers: Floats = depths.min(axis=1)
    return buffers


def _find_region(origin: Point, depths: Floats, width: int, height: int) -> Flags:
    """Return a grid that includes every cell with a point within `depths` of a sight point of the cell of `origin`."""
    max_radius = math.hypot(width, height)
    counts = np.minimum(np.sqrt(depths) / UNITS_PER_CELL, max_radius).astype(np.intp) + 2
    radii = _expand_ranges(np.zeros_like(counts), counts)
    angles = (np.arange(_SECTOR_COUNT) + 0.5) / _SECTORS_PER_RADIAN - math.pi
    columns = (origin[0] // UNITS_PER_CELL + 0.5 + radii * np.repeat(np.cos(angles), counts)).astype(np.intp)
    rows = (origin[1] // UNITS_PER_CELL + 0.5 + radii * np.repeat(np.sin(angles), counts)).astype(np.intp)
    region = np.zeros((height, width), dtype=np.bool_)
    region[rows.clip(0, height - 1), columns.clip(0, width - 1)] = True
    # A point is within half a step, half a sector and a sight point's offset of a sample on its sector's centre line.
    for _ in range(math.ceil(0.5 + 0.5 * max_radius / _SECTORS_PER_RADIAN + 0.5)):
        for view in (region, region.T):
            view[1:] |= view[:-1]
            view[:-1] |= view[1:]
    return region


def _select_walls(walls: Floats, region: Flags) -> Floats:
    """Return those of `walls` whose bounding box overlaps a cell of the grid `region`, by a summed-area table."""
    height, width = region.shape
    sums = np.zeros((height + 1, width + 1), dtype=np.intp)
    sums[1:, 1:] = region.cumsum(axis=0).cumsum(axis=1)
    cells = (walls / UNITS_PER_CELL).astype(np.intp).clip(0, np.array((width, height) * 2)[:, None] - 1)
    (left, top), (right, bottom) = np.minimum(cells[:2], cells[2:]), np.maximum(cells[:2], cells[2:]) + 1
    return walls.compress(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left] > 0, axis=1)


def _expand_ranges(starts: NDArray[np.intp], counts: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return the concatenation of `range(start, start + count)` for each pair."""
    indexes: NDArray[np.intp] = np.arange(counts.sum()) + np.repeat(starts - np.cumsum(counts) + counts, counts)
    return indexes


def find_visible_points(origin: Point, x: Floats, y: Floats, walls: Floats) -> NDArray[np.intp]:
    """Return the indexes of the points (`x`, `y`) whose segment from `origin` touches none of `walls`.

    Walls are applied in batches, widest angle first, so that few points remain for the many distant ones.
    """
    x, y, walls = x - origin[0], y - origin[1], walls - np.array(origin * 2)[:, None]
    start_angles, end_angles = np.arctan2(walls[1], walls[0]), np.arctan2(walls[3], walls[2])
    low, high = np.minimum(start_angles, end_angles), np.maximum(start_angles, end_angles)
    # A wall that crosses the branch cut at ±π covers two intervals.
    wraps = high - low > math.pi
    walls = np.hstack((walls, walls[:, wraps]))
    low, high = (
        np.concatenate((np.where(wraps, high, low), np.full(wraps.sum(), -math.pi))) - _ANGLE_TOLERANCE,
        np.concatenate((np.where(wraps, math.pi, high), low[wraps])) + _ANGLE_TOLERANCE,
    )
    pending = np.argsort(low - high)
    angles = np.arctan2(y, x)
    indexes = np.argsort(angles)
    angles, batch_size = angles[indexes], max(_FIRST_BATCH_SIZE, _MAX_PAIR_COUNT // max(1, indexes.size))
    while pending.size and indexes.size:
        batch = pending[:batch_size]
        starts = np.searchsorted(angles, low[batch])
        counts = np.searchsorted(angles, high[batch]) - starts
        wall_count = max(1, int(np.searchsorted(np.cumsum(counts), _MAX_PAIR_COUNT)))
        batch, starts, counts = batch[:wall_count], starts[:wall_count], counts[:wall_count]
        positions = _expand_ranges(starts, counts)
        candidates = indexes[positions]
        is_blocked = find_touching(0, 0, x[candidates], y[candidates], np.repeat(walls[:, batch], counts, axis=1))
        is_kept = np.ones(indexes.size, dtype=np.bool_)
        is_kept[positions[is_blocked]] = False
        indexes, angles = indexes[is_kept], angles[is_kept]
        pending, batch_size = pending[wall_count:], batch_size * 4
    return indexes
