"""Distance, reach, paths, lines of fire and visible cells on one state of a map (M2 to M4, M7)."""

import math
from collections.abc import Container, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

lazy import numpy as np
lazy from numpy.typing import NDArray

from rules.core.enums import Cover
from rules.map import segments, sight
from rules.map.paths import PathField, round_metres
from rules.map.segments import Flags, Floats
from rules.map.wall_index import DIRECTIONS, MAX_CACHED_MAPS, get_wall_index
from rules.model.battle_map import BattleMap, Terrain
from rules.model.cells import Cell

LARGE_MAP_CELL_COUNT = 2500
_MAX_CACHED_LINES = 16_384
_MAX_CACHED_PATH_FIELDS = 16
_MAX_CACHED_VIEWPOINTS = 512
_DIRECTION_INDEXES = frozendict((offset, index) for index, offset in enumerate(DIRECTIONS))


def _store_bounded[K, V](cache: dict[K, V], key: K, value: V, max_size: int) -> V:
    """Store and return `value`. A full `cache` is cleared, which is safe while another thread reads it."""
    if len(cache) >= max_size:
        cache.clear()
    cache[key] = value
    return value


class MapGeometry:
    """Answers geometric queries about `battle_map`, with bounded caches. Every cell passed must be on the map.

    Arrays have one row for each cell in reading order. A *cell set* is an `int` with one bit for each, in that order.
    An unexplored cell cannot be entered, but does not block a line.
    """

    def __init__(self, battle_map: BattleMap) -> None:
        self.battle_map = battle_map
        self.width, self.height = battle_map.width, battle_map.height
        self._characters = np.frombuffer("".join(battle_map.rows).encode(), dtype=np.uint8)
        doors = battle_map.doors
        index = get_wall_index(self.width, self.height, battle_map.walls, tuple(door.segment for door in doors))
        self._index = index
        is_closed = np.array([not door.is_open for door in doors], dtype=np.bool_)
        self.free_walls, self.closed_doors = index.walls, index.doors[:, is_closed]
        is_solid = self.select_terrain(Terrain.SOLID, Terrain.CLOSED_DOOR)
        outlines = segments.trace_outlines(is_solid.reshape(self.height, self.width))
        self.walls = np.hstack((self.free_walls, self.closed_doors, outlines))
        contacts = index.get_contacts(is_closed)
        self._is_passable = ~(is_solid | self.select_terrain(Terrain.UNEXPLORED))
        self._half_steps = ~contacts[:, : len(DIRECTIONS)] & self._is_passable[:, None]
        self._sight_points = ~contacts[:, len(DIRECTIONS) :] & self._is_passable[:, None]
        self._covers: dict[tuple[Cell, Cell], Cover] = {}
        self._path_fields: dict[tuple[Cell, frozenset[Cell], float], PathField] = {}
        self._visible_sets: dict[Cell, int] = {}

    def select_terrain(self, *terrains: Terrain) -> Flags:
        """Return whether each cell has one of `terrains`."""
        flags: Flags = np.logical_or.reduce([self._characters == ord(terrain.character) for terrain in terrains])
        return flags

    def get_index(self, cell: Cell) -> int:
        return cell.row * self.width + cell.column

    def get_cell(self, index: int) -> Cell:
        return Cell(index % self.width, index // self.width)

    def is_enterable(self, cell: Cell) -> bool:
        """M1. Return whether `cell` is neither solid nor has a wall on its centre."""
        return bool(self._sight_points.item(self.get_index(cell), 0))

    def get_distance(self, start: Cell, end: Cell) -> int:
        """M2. Return the metres between the centres of `start` and `end`."""
        return round_metres(math.dist(start, end) * self.battle_map.cell_size)

    @cached_property
    def neighbours(self) -> NDArray[np.int32]:
        """The index of each cell's neighbour in each of `DIRECTIONS`, or the cell's own at the map's edge."""
        return _get_neighbours(self.width, self.height)

    @cached_property
    def step_metres(self) -> Floats:
        """M3. The cost of the step from each cell in each of `DIRECTIONS`, which is infinite if not in reach."""
        neighbours = self.neighbours
        is_slow = self.select_terrain(Terrain.OBSTACLE, Terrain.DIFFICULT)
        entry_metres = (1 + is_slow) * float(self.battle_map.cell_size)
        own_indexes, step_metres = np.arange(len(neighbours)), np.empty(neighbours.shape)
        for direction, (x, y) in enumerate(DIRECTIONS):
            ends = neighbours[:, direction]
            is_open = self._half_steps[:, direction] & self._half_steps[ends, _DIRECTION_INDEXES[-x, -y]]
            is_open &= ends != own_indexes
            if x and y:
                # A diagonal touches the corners of the two cells beside it.
                for offset in ((x, 0), (0, y)):
                    is_open &= self._is_passable[neighbours[:, _DIRECTION_INDEXES[offset]]]
            step_metres[:, direction] = np.where(is_open, entry_metres[ends] * math.hypot(x, y), math.inf)
        return step_metres

    def get_step_metres(self, start: Cell, end: Cell) -> float:
        """M3. Return the unrounded cost of one step from `start` to `end`, which is infinite if not in reach."""
        direction = _DIRECTION_INDEXES.get((end.column - start.column, end.row - start.row))
        return math.inf if direction is None else self.step_metres.item(self.get_index(start), direction)

    def measure_path(self, path: Sequence[Cell]) -> list[int]:
        """M3. Return the metres from the start of `path` to each of its cells."""
        steps = (self.get_step_metres(start, end) for start, end in pairwise(path))
        return [round_metres(metres) for metres in accumulate(steps, initial=0.0)]

    def is_in_reach(self, start: Cell, end: Cell) -> bool:
        """M2. Return whether the cells are the same, or are neighbours with no wall between their centres."""
        return start == end or self.get_step_metres(start, end) < math.inf

    def follow_direction(
        self, start: Cell, direction: tuple[int, int], step_count: int, blocked_cells: Container[Cell | None] = ()
    ) -> Cell:
        """Return the cell `step_count` steps from `start` in `direction`, or the last before a wall or blocked cell."""
        cell = start
        for _ in range(step_count):
            following = Cell(cell.column + direction[0], cell.row + direction[1])
            if following in blocked_cells or not self.is_in_reach(cell, following):
                break
            cell = following
        return cell

    def list_cells_in_reach(self, cell: Cell) -> list[Cell]:
        """M2. Return the other cells that are in reach of `cell`."""
        costs = self.step_metres[self.get_index(cell)].tolist()
        return [
            Cell(cell.column + x, cell.row + y)
            for (x, y), cost in zip(DIRECTIONS, costs, strict=True)
            if cost < math.inf
        ]

    @property
    def has_paths(self) -> bool:
        return bool(self._path_fields)

    def find_paths(self, start: Cell, enemy_cells: Iterable[Cell] = (), max_metres: float = math.inf) -> PathField:
        """M3. Return the paths from `start` that enter none of `enemy_cells`, and end on coming in reach of one.

        The search omits the cells beyond `max_metres`, which makes it faster.
        """
        key = start, frozenset(enemy_cells), max_metres
        if field := self._path_fields.get(key):
            return field
        neighbours, step_metres = self.neighbours, self.step_metres
        if enemy_indexes := [self.get_index(cell) for cell in key[1]]:
            start_index, step_metres = self.get_index(start), step_metres.copy()
            step_metres[neighbours[enemy_indexes][step_metres[enemy_indexes] < math.inf]] = math.inf
            step_metres[start_index] = [
                math.inf if neighbour in enemy_indexes else metres
                for neighbour, metres in zip(
                    neighbours[start_index].tolist(), self.step_metres[start_index], strict=True
                )
            ]
        field = PathField(start, self.width, neighbours, step_metres, max_metres)
        return _store_bounded(self._path_fields, key, field, _MAX_CACHED_PATH_FIELDS)

    def get_cover(self, origin: Cell, target: Cell) -> Cover:
        """M4. Return the cover that walls give `target` from `origin`: none if the line is clear, full if blocked."""
        if cover := self._covers.get((origin, target)):
            return cover
        cover, reverse_cover = self._trace_lines(origin, target)
        self._covers[target, origin] = reverse_cover
        return _store_bounded(self._covers, (origin, target), cover, _MAX_CACHED_LINES)

    def _get_sight_points(self, cell: Cell) -> list[segments.Point]:
        (x, y), flags = segments.get_centre(cell), self._sight_points[self.get_index(cell)].tolist()
        return [(x + dx, y + dy) for (dx, dy), is_valid in zip(segments.SIGHT_OFFSETS, flags, strict=True) if is_valid]

    def _trace_lines(self, origin: Cell, target: Cell) -> tuple[Cover, Cover]:
        """Return the cover of `target` from `origin`, and of `origin` from `target`."""
        if not (self.is_enterable(origin) and self.is_enterable(target)):
            return Cover.FULL, Cover.FULL
        walls = segments.select_nearby(
            self.walls, segments.get_centre(origin), segments.get_centre(target), segments.SIGHT_RADIUS
        )
        if not walls.size:
            return Cover.NONE, Cover.NONE
        starts, ends = np.array(self._get_sight_points(origin), float), np.array(self._get_sight_points(target), float)
        is_blocked = segments.find_touching(
            starts[:, 0, None, None], starts[:, 1, None, None], ends[:, 0, None], ends[:, 1, None], walls
        ).any(axis=2)
        if is_blocked.all():
            return Cover.FULL, Cover.FULL
        return (
            Cover.PARTIAL if is_blocked.any(axis=1).all() else Cover.NONE,
            Cover.PARTIAL if is_blocked.any(axis=0).all() else Cover.NONE,
        )

    def select_in_line(self, origin: Cell, cells: Sequence[Cell]) -> set[Cell]:
        """Return those of `cells` whose centre is visible from that of `origin`: a fast estimate of their cover."""
        if not cells:
            return set()
        x, y = np.array(cells, float).T * segments.UNITS_PER_CELL + segments.HALF_CELL
        start, middle = segments.get_centre(origin), (float(x.mean()), float(y.mean()))
        walls = segments.select_nearby(self.walls, start, middle, np.hypot(x - middle[0], y - middle[1]).max())
        indexes = sight.find_visible_points(start, x, y, walls)
        return {cells[index] for index in indexes.tolist()}

    def has_cover_nearby(self, cell: Cell) -> bool:
        """Return whether a wall or a low obstacle is next to `cell`."""
        return self._cover_flags[self.get_index(cell)]

    @cached_property
    def _cover_flags(self) -> list[bool]:
        is_inside = self.neighbours != np.arange(len(self.neighbours))[:, None]
        is_cover = np.isinf(self.step_metres) | self.select_terrain(Terrain.OBSTACLE)[self.neighbours]
        flags: list[bool] = np.any(is_inside & is_cover, axis=1).tolist()
        return flags

    def find_visible_set(self, origin: Cell) -> int:
        """M7. Return the cell set to which walls do not block the line from `origin`."""
        if (cell_set := self._visible_sets.get(origin)) is not None:
            return cell_set
        sight_points = self._sight_points.reshape(self.height, self.width, -1)
        is_visible = sight.find_visible_cells(self._get_sight_points(origin), sight_points, self.walls)
        return _store_bounded(self._visible_sets, origin, pack_cell_set(is_visible), _MAX_CACHED_VIEWPOINTS)

    def add_adjacent_walls(self, cell_set: int) -> int:
        """Return `cell_set` and its neighbours that hold a wall, and so have no sight points to be seen by.

        A door counts even while it is open: otherwise, opening it out of sight would change the result.
        """
        flags = self.unpack_cell_set(cell_set)
        return pack_cell_set(flags | (flags[self.neighbours].any(axis=1) & self._wall_flags))

    @cached_property
    def _wall_flags(self) -> Flags:
        contacts = self._index.get_contacts(np.ones(len(self.battle_map.doors), dtype=np.bool_))
        return contacts[:, len(DIRECTIONS)] | self.select_terrain(Terrain.SOLID, Terrain.CLOSED_DOOR, Terrain.OPEN_DOOR)

    def list_cells(self, cell_set: int) -> list[Cell]:
        return [self.get_cell(index) for index in np.flatnonzero(self.unpack_cell_set(cell_set)).tolist()]

    def unpack_cell_set(self, cell_set: int) -> Flags:
        cell_count = len(self._characters)
        packed = np.frombuffer(cell_set.to_bytes((cell_count + 7) // 8, "little"), dtype=np.uint8)
        return np.unpackbits(packed, count=cell_count, bitorder="little").astype(np.bool_)


def pack_cell_set(flags: Flags) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


@lru_cache(maxsize=MAX_CACHED_MAPS)
def _get_neighbours(width: int, height: int) -> NDArray[np.int32]:
    indexes = np.arange(width * height)[:, None]
    columns, rows = (indexes % width, indexes // width) + np.array(DIRECTIONS).T[:, None]
    is_inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    return np.where(is_inside, rows * width + columns, indexes).astype(np.int32)


_get_geometry_by_value = lru_cache(maxsize=MAX_CACHED_MAPS)(MapGeometry)
# Comparing two equal maps visits every wall, so each map object is compared only once. Holding it keeps its id unique.
_geometries_by_id: dict[int, tuple[BattleMap, MapGeometry]] = {}


def get_geometry(battle_map: BattleMap) -> MapGeometry:
    """Return the cached geometry of `battle_map`. This and every method of the result may be called from any thread."""
    entry = _geometries_by_id.get(id(battle_map)) or _store_bounded(
        _geometries_by_id, id(battle_map), (battle_map, _get_geometry_by_value(battle_map)), MAX_CACHED_MAPS
    )
    return entry[1]


def is_cached(battle_map: BattleMap) -> bool:
    """Return whether the geometry of `battle_map` is built and has searched a path, which imports SciPy."""
    entry = _geometries_by_id.get(id(battle_map))
    return entry is not None and entry[1].has_paths
