"""Chooses the part of a map to show, and its scale."""

from collections.abc import Sequence
from typing import NamedTuple

from rules.model.battle_map import BattleMap, Terrain
from rules.model.cells import Cell

MIN_CROP_CELLS = 18
MAX_CROP_CELLS = 24
_MARGIN_CELLS = 2
# The crop moves in steps, so that the picture does not shift after every move.
_STEP_CELLS = 2


class Viewport(NamedTuple):
    """A rectangle of cells. `right` and `bottom` are exclusive."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def cell_pixels(self) -> int:
        """The size of a cell in the picture. It always divides the size of a chunk."""
        cell_count = max(self.right - self.left, self.bottom - self.top)
        return next((pixels for limit, pixels in ((11, 72), (18, 48), (36, 32), (56, 24)) if cell_count <= limit), 16)

    def contains_cell(self, cell: Cell) -> bool:
        return self.left <= cell.column < self.right and self.top <= cell.row < self.bottom


def get_explored_viewport(battle_map: BattleMap) -> Viewport:
    """Return a crop around every explored cell, which is the whole map if there is no fog."""
    unexplored = Terrain.UNEXPLORED.character
    rows = {index: row for index, row in enumerate(battle_map.rows) if row.strip(unexplored)}
    if not rows:
        return Viewport(0, 0, battle_map.width, battle_map.height)
    left = min(len(row) - len(row.lstrip(unexplored)) for row in rows.values())
    right = max(len(row.rstrip(unexplored)) for row in rows.values())
    top, bottom = min(rows), max(rows) + 1
    left, right = _expand_range(left, right, max(MIN_CROP_CELLS, right - left + 2 * _MARGIN_CELLS), battle_map.width)
    top, bottom = _expand_range(top, bottom, max(MIN_CROP_CELLS, bottom - top + 2 * _MARGIN_CELLS), battle_map.height)
    return Viewport(left, top, right, bottom)


def choose_viewport(width: int, height: int, cells: Sequence[Cell]) -> Viewport:
    """Return a crop of a `width` × `height` map around as many of `cells` as fit, which are in order of priority."""
    left, top = right, bottom = cells[0]
    for column, row in cells:
        if left <= column <= right and top <= row <= bottom:
            continue
        box = min(left, column), min(top, row), max(right, column), max(bottom, row)
        if max(box[2] - box[0], box[3] - box[1]) < MAX_CROP_CELLS - _STEP_CELLS:
            left, top, right, bottom = box
    is_compact = max(right - left, bottom - top) < MIN_CROP_CELLS - _MARGIN_CELLS - _STEP_CELLS
    left, right = _expand_range(left, right + 1, MIN_CROP_CELLS if is_compact else MAX_CROP_CELLS, width)
    row_count = MIN_CROP_CELLS if bottom - top < MIN_CROP_CELLS - _MARGIN_CELLS - _STEP_CELLS else MAX_CROP_CELLS
    top, bottom = _expand_range(top, bottom + 1, row_count, height)
    return Viewport(left, top, right, bottom)


def _expand_range(start: int, end: int, length: int, limit: int) -> tuple[int, int]:
    """Return a range of up to `length` within 0 to `limit` that is centred on `start` to `end`."""
    if limit <= length + _MARGIN_CELLS:
        return 0, limit
    first = max(0, min(round((start + end - length) / 2 / _STEP_CELLS) * _STEP_CELLS, limit - length))
    return first, first + length
