"""Cached arrays that relate every cell of a map to one origin cell. Arrays are indexed in reading order."""

import math
from functools import cached_property

lazy import numpy as np
lazy from numpy.typing import NDArray

from rules.ai.outcomes import OutcomeCache
from rules.map import doors, layout, lines, segments, sight
from rules.map.geometry import MapGeometry, get_geometry
from rules.map.paths import PathField
from rules.map.segments import Flags, Floats
from rules.model.battle_map import BattleMap, Terrain
from rules.model.cells import Cell
from rules.model.manoeuvres import Area

type Indexes = NDArray[np.intp]
type CoverLevels = NDArray[np.int8]
"""0 for no cover, 1 for partial cover and 2 for full cover."""

UNREACHABLE_METRES = 1e6
"""Added to the straight distance to give the path length of a cell that has no path."""


class MapFields:
    """The fields of one state of a map. Their cost is added to `outcomes.work`.

    `open_geometry` has every unlocked door open, since opening one is free (M3).
    """

    def __init__(self, battle_map: BattleMap, outcomes: OutcomeCache) -> None:
        self.geometry: MapGeometry = get_geometry(battle_map)
        self.open_geometry = get_geometry(layout.open_all_doors(battle_map))
        self.outcomes = outcomes
        self.rows, self.columns = np.divmod(np.arange(battle_map.width * battle_map.height), battle_map.width)
        self.path_work = 15 + len(self.rows) // 50
        self.line_work = 3 + self.geometry.walls.shape[1] // 400
        self._cell_fields: dict[Cell, CellField] = {}
        outcomes.work += 3 * self.path_work

    def get_cell_field(self, origin: Cell) -> CellField:
        return self._cell_fields.get(origin) or self._cell_fields.setdefault(origin, CellField(self, origin))

    @cached_property
    def has_adjacent_obstacle(self) -> Flags:
        flags: Flags = np.any(self.geometry.select_terrain(Terrain.OBSTACLE)[self.geometry.neighbours], axis=1)
        return flags

    @cached_property
    def is_chokepoint(self) -> Flags:
        """Whether each cell is an open doorway or has at most two cells in reach, which limits melee attackers."""
        geometry, battle_map = self.geometry, self.geometry.battle_map
        flags: Flags = np.isfinite(self.open_geometry.step_metres).sum(axis=1) <= 2
        for door in doors.list_doors(battle_map):
            if doors.get_door_state(battle_map, door):
                flags[[geometry.get_index(cell) for cell in doors.list_door_cells(battle_map, door)]] = True
        return flags


class CellField:
    """The distance, path and estimated cover between `origin` and every cell. Each is computed on first access."""

    def __init__(self, fields: MapFields, origin: Cell) -> None:
        self._fields, self.origin = fields, origin

    @cached_property
    def distances(self) -> Floats:
        fields, (column, row) = self._fields, self.origin
        metres: Floats = np.hypot(fields.columns - column, fields.rows - row) * fields.geometry.battle_map.cell_size
        return metres

    def find_lines_through(self, area: Area, indexes: Indexes) -> Flags:
        """X8. Return whether the line from `origin` to each of `indexes` passes within the radius of `area`."""
        fields, (column, row) = self._fields, self.origin
        if area.cell is None:
            return np.zeros(len(indexes), dtype=np.bool_)
        x, y = fields.columns[indexes] - column, fields.rows[indexes] - row
        centre_x, centre_y = area.cell.column - column, area.cell.row - row
        fractions = np.clip((centre_x * x + centre_y * y) / np.maximum(x * x + y * y, 1), 0, 1)
        cell_counts = np.hypot(centre_x - fractions * x, centre_y - fractions * y)
        flags: Flags = cell_counts * fields.geometry.battle_map.cell_size <= area.radius
        return flags

    @cached_property
    def paths(self) -> PathField:
        """The paths from `origin` through unlocked doors, regardless of fighters."""
        self._fields.outcomes.work += self._fields.path_work
        return self._fields.open_geometry.find_paths(self.origin)

    @cached_property
    def path_metres(self) -> Floats:
        return np.where(self.paths.metres < math.inf, self.paths.metres, UNREACHABLE_METRES + self.distances)

    @cached_property
    def covers(self) -> tuple[CoverLevels, CoverLevels]:
        """The cover of each cell from `origin`, and of `origin` from each cell.

        Walls are estimated from the centre lines: a blocked cell that is in reach of a visible one has partial cover.
        """
        fields, origin, geometry = self._fields, self.origin, self._fields.geometry
        x, y = (axis * float(segments.UNITS_PER_CELL) + segments.HALF_CELL for axis in (fields.columns, fields.rows))
        is_visible = np.zeros(len(x), dtype=np.bool_)
        is_visible[sight.find_visible_points(segments.get_centre(origin), x, y, geometry.walls)] = True
        is_edge = (is_visible[geometry.neighbours] & np.isfinite(geometry.step_metres)).any(axis=1)
        cell_covers = np.where(is_visible, 0, 2 - is_edge).astype(np.int8)
        origin_covers = cell_covers.copy()
        indexes = np.flatnonzero(is_visible & fields.has_adjacent_obstacle).tolist()
        for index in indexes:
            cell_covers[index] = bool(lines.list_shelters(geometry.battle_map, geometry.get_cell(index), origin))
        if fields.has_adjacent_obstacle[geometry.get_index(origin)]:
            indexes = np.flatnonzero(is_visible).tolist()
            for index in indexes:
                origin_covers[index] = bool(lines.list_shelters(geometry.battle_map, origin, geometry.get_cell(index)))
        fields.outcomes.work += 2 * fields.path_work + 20 * fields.line_work + len(indexes) // 3
        return cell_covers, origin_covers
