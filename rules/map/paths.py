"""Shortest paths from one cell (M3)."""

import math
from collections.abc import Sequence
from itertools import pairwise

lazy import numpy as np
lazy from numpy.typing import NDArray
lazy from scipy.sparse import csgraph, csr_array

from rules.map.segments import Floats
from rules.model.cells import Cell

# A sum of whole steps can fall this far short of an integer, whereas a sum with √2 in it is never this close to one.
_TOLERANCE = 1e-9


def round_metres(metres: float) -> int:
    """M2, M3. Return `metres` rounded down."""
    return math.floor(metres + _TOLERANCE)


class PathField:
    """The shortest paths from `start` to every cell.

    `neighbours` and `step_metres` have one row for each cell in reading order, and one column for each direction. A
    step that is not allowed has an infinite cost.
    """

    def __init__(
        self, start: Cell, width: int, neighbours: NDArray[np.int32], step_metres: Floats, max_metres: float
    ) -> None:
        self._width = width
        cell_count, direction_count = neighbours.shape
        row_offsets = np.arange(0, neighbours.size + 1, direction_count, dtype=np.int32)
        graph = csr_array((step_metres.ravel(), neighbours.ravel(), row_offsets), shape=(cell_count, cell_count))
        self.metres, self._predecessors = csgraph.dijkstra(
            graph,
            indices=start.row * width + start.column,
            return_predecessors=True,
            limit=max_metres + 1 - 2 * _TOLERANCE,
        )

    def get_exact_metres(self, cell: Cell) -> float:
        """Return the unrounded cost of the path to `cell`, which is infinite if there is none."""
        metres: float = self.metres.item(cell.row * self._width + cell.column)
        return metres

    def get_metres(self, cell: Cell) -> int | None:
        """Return the cost of the path to `cell`, or None if there is none."""
        metres = self.get_exact_metres(cell)
        return None if metres == math.inf else round_metres(metres)

    def get_path(self, cell: Cell) -> list[Cell]:
        """Return every cell from the start to `cell`, which must have a path."""
        path, index = [], cell.row * self._width + cell.column
        while index >= 0:
            path.append(Cell(index % self._width, index // self._width))
            index = self._predecessors.item(index)
        return path[::-1]

    def find_indexes(self, max_metres: float) -> NDArray[np.intp]:
        """Return the reading-order indexes of the cells whose path costs at most `max_metres`, nearest first."""
        indexes = np.flatnonzero(self.metres + _TOLERANCE < max_metres + 1)
        nearest_first: NDArray[np.intp] = indexes[np.argsort(self.metres[indexes], kind="stable")]
        return nearest_first

    def list_cells(self, max_metres: float) -> list[Cell]:
        """As `find_indexes`, as cells. The start is the first."""
        return [Cell(index % self._width, index // self._width) for index in self.find_indexes(max_metres).tolist()]


def simplify_path(path: Sequence[Cell]) -> tuple[Cell, ...]:
    """Return the first cell of `path`, each cell at which it turns, and its last cell."""
    steps = [(end.column - start.column, end.row - start.row) for start, end in pairwise(path)]
    turns = (cell for cell, (before, after) in zip(path[1:], pairwise(steps), strict=False) if before != after)
    return (path[0], *turns, path[-1]) if steps else (path[0],)


def expand_path(waypoints: Sequence[Cell]) -> list[Cell]:
    """Return every cell of the path that `simplify_path` reduced to `waypoints`."""
    path = list(waypoints[:1])
    for start, end in pairwise(waypoints):
        x, y = end.column - start.column, end.row - start.row
        count = max(abs(x), abs(y))
        path += (Cell(start.column + x * step // count, start.row + y * step // count) for step in range(1, count + 1))
    return path
