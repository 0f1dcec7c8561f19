"""The immutable battle map (M1), and the state that a fight keeps with it."""

import math
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, NamedTuple

from msgspec import Meta

from rules.core import limits
from rules.core.errors import UserError
from rules.core.limits import NonNegativeInt
from rules.core.record import NamedRecord, Record
from rules.model.cells import MAX_MAP_SIZE, Cell

MAX_WALLS = 5000
MAX_DOORS = 200
MAX_FEATURES = 2000
MAX_TOTAL_WALL_LENGTH = 20_000
MAX_CELL_SIZE = 100
START_AREAS = "123456789"

Coordinate = Annotated[float, Meta(ge=0, le=MAX_MAP_SIZE)]


class Terrain(StrEnum):
    """The content of a cell. `UNEXPLORED` occurs only in projections."""

    FLOOR = "floor"
    SOLID = "solid"
    CLOSED_DOOR = "closed_door"
    OPEN_DOOR = "open_door"
    OBSTACLE = "obstacle"
    DIFFICULT = "difficult"
    UNEXPLORED = "unexplored"

    @property
    def character(self) -> str:
        """The character of this terrain in `BattleMap.rows`."""
        return _CHARACTERS_BY_TERRAIN[self]


_CHARACTERS_BY_TERRAIN = frozendict(zip(Terrain, ".#+/=~?", strict=True))
TERRAIN_BY_CHARACTER = frozendict(
    {terrain.character: terrain for terrain in Terrain} | dict.fromkeys(START_AREAS, Terrain.FLOOR)
)
MAP_CHARACTERS = frozenset(TERRAIN_BY_CHARACTER) - {Terrain.UNEXPLORED.character}
EDITABLE_TERRAINS = tuple(terrain for terrain in Terrain if terrain is not Terrain.UNEXPLORED)


class Segment(NamedTuple):
    """A line segment, in cells from the map's top left corner. The rules round coordinates to three decimal places."""

    x1: Coordinate
    y1: Coordinate
    x2: Coordinate
    y2: Coordinate


class Door(Record, frozen=True):
    """A door that is a line segment rather than a cell. It is a wall while it is closed."""

    segment: Segment
    is_open: bool = False


class Feature(Record, frozen=True):
    """A rectangle of cells that is drawn and named as a `kind` of thing, such as crates. No rule depends on it."""

    kind: Annotated[str, Meta(max_length=limits.MAX_NAME_LENGTH)]
    x: Annotated[int, Meta(ge=0, lt=MAX_MAP_SIZE)]
    y: Annotated[int, Meta(ge=0, lt=MAX_MAP_SIZE)]
    width: Annotated[int, Meta(ge=1, le=MAX_MAP_SIZE)] = 1
    height: Annotated[int, Meta(ge=1, le=MAX_MAP_SIZE)] = 1

    def contains_cell(self, cell: Cell) -> bool:
        return 0 <= cell.column - self.x < self.width and 0 <= cell.row - self.y < self.height


class Durabilities(Record, frozen=True):
    """M5. The armour that each kind of cover adds to a shot through it."""

    obstacle: NonNegativeInt = 3
    door: NonNegativeInt = 3
    wall: NonNegativeInt = 10


class BattleMap(NamedRecord, frozen=True, cache_hash=True):
    """A grid with one character of `rows` for each cell: a `Terrain.character`, or a start area's digit.

    `cell_size` is in metres. `walls` and `doors` are in addition to those in `rows`. `locked_doors` holds the cells
    that name locked doors. `background` is the hash of a stored image, and `theme` selects the renderer's style.
    """

    rows: tuple[str, ...] = ()
    cell_size: Annotated[float, Meta(ge=1, le=MAX_CELL_SIZE)] = 2
    walls: tuple[Segment, ...] = ()
    doors: tuple[Door, ...] = ()
    locked_doors: frozenset[Cell] = frozenset()
    durabilities: Durabilities = Durabilities()
    background: Annotated[str, Meta(max_length=64)] = ""
    theme: Annotated[str, Meta(max_length=limits.MAX_NAME_LENGTH)] = ""
    features: Annotated[tuple[Feature, ...], Meta(max_length=MAX_FEATURES)] = ()

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def height(self) -> int:
        return len(self.rows)

    def contains_cell(self, cell: Cell) -> bool:
        return 0 <= cell.column < self.width and 0 <= cell.row < self.height

    def get_terrain(self, cell: Cell) -> Terrain:
        """Return the terrain of `cell`. A start area is floor."""
        return TERRAIN_BY_CHARACTER[self.rows[cell.row][cell.column]]

    def find_cells(self, character: str) -> Iterator[Cell]:
        """Yield the cells that hold `character`, a terrain's or a start area's, in reading order."""
        for row, text in enumerate(self.rows):
            column = -1
            while (column := text.find(character, column + 1)) >= 0:
                yield Cell(column, row)


class SideMemory(Record, frozen=True):
    """M7. What one side remembers of the map.

    `explored` is a little-endian bit set, indexed by `row * width + column`. `stale_doors` holds the doors whose state
    differs from the one that the side last saw.
    """

    explored: bytes = b""
    stale_doors: frozenset[Cell] = frozenset()


class Fog(Record, frozen=True):
    """M7. The memory of each side that has a player's fighter. Other sides know the terrain.

    In a projection `is_frozen` is true: it lacks the data to recompute who sees whom, so simulations leave that as is.
    """

    memories: dict[str, SideMemory] = {}
    is_frozen: bool = False


class MoveTrace(Record, frozen=True, array_like=True):
    """A move to draw. `path` holds its first cell, each cell at which it turns, and its last cell."""

    fighter_id: int
    path: tuple[Cell, ...]


class ShotTrace(Record, frozen=True, array_like=True):
    """A ranged attack to draw. An area attack has the `blast` radius around `target`, in metres."""

    attacker_id: int
    origin: Cell
    target: Cell
    is_hit: bool
    blast: int = 0


def validate_map(battle_map: BattleMap) -> BattleMap:
    """Return a validated copy of `battle_map`, or raise a `UserError` that names the limit or the invalid cell."""
    rows = battle_map.rows
    if not rows or not rows[0]:
        raise UserError("map.empty")
    width, height = max(map(len, rows)), len(rows)
    if max(width, height) > MAX_MAP_SIZE:
        raise UserError("map.too_large", width=width, height=height, limit=MAX_MAP_SIZE)
    for row, text in enumerate(rows):
        if len(text) != width:
            raise UserError("map.ragged", row=row + 1, length=len(text), width=width)
        if invalid_characters := set(text) - MAP_CHARACTERS:
            column = min(map(text.index, invalid_characters))
            raise UserError("map.bad_character", text=text[column], cell=Cell(column, row).name)
    if len(battle_map.walls) > MAX_WALLS:
        raise UserError("map.too_many_walls", count=len(battle_map.walls), limit=MAX_WALLS)
    if len(battle_map.doors) > MAX_DOORS:
        raise UserError("map.too_many_doors", count=len(battle_map.doors), limit=MAX_DOORS)
    battle_map = limits.validate_record(battle_map)
    segments = (*battle_map.walls, *(door.segment for door in battle_map.doors))
    if sum(math.hypot(x2 - x1, y2 - y1) for x1, y1, x2, y2 in segments) > MAX_TOTAL_WALL_LENGTH:
        raise UserError("map.walls_too_long", limit=MAX_TOTAL_WALL_LENGTH)
    return battle_map
