"""Seeded maps. Every open cell of a generated map can be reached from both start areas, through doors if need be."""

from collections.abc import Callable
from enum import StrEnum
from itertools import product
from random import Random

lazy import numpy as np

from rules.core.errors import UserError
from rules.mapgen.features import expand_symbols
from rules.mapgen.tunnels import connect_regions
from rules.model.battle_map import BattleMap, Feature
from rules.model.cells import MAX_MAP_SIZE

MIN_MAP_SIZE = 2
DEFAULT_SIZE = (16, 16)
START_CELL_COUNT = 10
MAX_START_GAP_CELLS = 20


class MapStyle(StrEnum):
    """Each value is also the theme of its maps, except `BLANK`."""

    BLANK = "blank"
    FOREST = "forest"
    CAVE = "cave"
    DUNGEON = "dungeon"
    WAREHOUSE = "warehouse"
    STREET = "street"


class _Grid:
    """A map under construction, in the symbols of `rules/data/maps.toml`."""

    def __init__(self, width: int, height: int, random: Random) -> None:
        self.width, self.height, self.random = width, height, random
        self.rows = [["."] * width for _ in range(height)]
        self.ground: list[Feature] = []

    def fill_box(self, left: int, top: int, width: int, height: int, symbol: str) -> None:
        """Fill the part of the box that is on the map."""
        left, right = max(0, left), max(0, min(self.width, left + width))
        for row in self.rows[max(0, top) : max(0, top + height)]:
            row[left:right] = symbol * (right - left)

    def add_ground(self, kind: str, left: int, top: int, width: int, height: int) -> None:
        right, bottom = min(self.width, left + width), min(self.height, top + height)
        left, top = max(0, left), max(0, top)
        if left < right and top < bottom:
            self.ground.append(Feature(kind, left, top, right - left, bottom - top))

    def is_clear(self, left: int, top: int, width: int, height: int) -> bool:
        if left < 0 or top < 0 or top + height > self.height:
            return False
        return [row[left : left + width] for row in self.rows[top : top + height]] == [["."] * width] * height

    def scatter_props(self, symbol: str, density: float, width: int = 1, height: int = 1) -> None:
        """Make `density` attempts per cell to put a prop on empty floor, in either orientation."""
        random, sizes = self.random, ((width, height), (height, width))
        for _ in range(int(density * (self.width * self.height) + random.random())):
            size, left, top = random.choice(sizes), random.randrange(self.width), random.randrange(self.height)
            if self.rows[top][left] != ".":
                continue
            if size == (1, 1):
                self.rows[top][left] = symbol
            elif self.is_clear(left, top, *size):
                self.fill_box(left, top, *size, symbol)

    def draw_border(self) -> None:
        for row in self.rows:
            row[0] = row[-1] = "#"
        self.rows[0][:] = self.rows[-1][:] = "#" * self.width


def _paint_forest(grid: _Grid) -> None:
    for symbol, density, width, height in (
        ("W", 0.004, 3, 2),
        ("T", 0.16, 1, 1),
        ("~", 0.12, 1, 1),
        ("R", 0.008, 1, 1),
    ):
        grid.scatter_props(symbol, density, width, height)
    left = grid.width // 2 - 1
    for top in range(0, grid.height, 2):
        left = max(0, min(grid.width - 3, left + grid.random.choice((-1, 0, 1))))
        grid.fill_box(left, top, 3, 2, ".")
        grid.add_ground("dirt", left, top, 3, 2)
    grid.scatter_props("l", 0.02, 2)
    grid.scatter_props("=", 0.05)


def _paint_cave(grid: _Grid) -> None:
    """Smooth random noise with a cellular automaton."""
    width, height = grid.width, grid.height
    is_solid = np.array([grid.random.random() for _ in range(width * height)]).reshape(height, width) < 0.46
    for _ in range(2):
        padded = np.pad(is_solid, 1).astype(np.uint8)
        is_solid = np.sum([padded[y : y + height, x : x + width] for x, y in product(range(3), repeat=2)], axis=0) >= 5
    grid.rows = np.where(is_solid, "#", ".").tolist()
    grid.draw_border()
    grid.scatter_props("W", 0.012, 3, 2)
    grid.scatter_props("=", 0.06)
    grid.scatter_props("~", 0.04)


def _divide_room(grid: _Grid, left: int, top: int, width: int, height: int) -> None:
    """Split a room recursively, with walls on multiples of 2 and doorways between them, so that none blocks another."""
    random, is_vertical = grid.random, width > height
    start, length, cross_start, cross_length = (left, width, top, height) if is_vertical else (top, height, left, width)
    if length < random.choice((8, 9, 11)):
        if min(width, height) >= 7:
            for x, y in product((left + 1, left + width - 2), (top + 1, top + height - 2)):
                grid.rows[y][x] = "P"
        return
    wall = random.randrange(start + 3, start + length - 3, 2)
    doorways = range(cross_start, cross_start + cross_length, 2)
    open_offsets = random.sample(doorways, min(len(doorways), 1 + cross_length // 9))
    grid.fill_box(*((wall, top, 1, height) if is_vertical else (left, wall, width, 1)), "#")
    for offset in sorted(open_offsets):
        x, y = (wall, offset) if is_vertical else (offset, wall)
        grid.rows[y][x] = random.choice("+//")
    for first, size in ((start, wall - start), (wall + 1, start + length - wall - 1)):
        _divide_room(grid, *((first, top, size, height) if is_vertical else (left, first, width, size)))


def _paint_dungeon(grid: _Grid) -> None:
    grid.draw_border()
    _divide_room(grid, 1, 1, grid.width - 2, grid.height - 2)
    for symbol, density, length in (("m", 0.015, 2), ("b", 0.02, 1), ("=", 0.025, 1), ("~", 0.04, 1)):
        grid.scatter_props(symbol, density, length)


def _paint_warehouse(grid: _Grid) -> None:
    for top in range(4, grid.height - 4, 3):
        left = grid.random.randint(2, 3)
        while left < grid.width - 4:
            length = min(grid.random.randint(2, 4), grid.width - 2 - left)
            grid.fill_box(left, top, length, 1, grid.random.choice("SSSC="))
            left += length + grid.random.randint(2, 3)
    grid.draw_border()
    for symbol, density, length in (("=", 0.015, 2), ("=", 0.035, 1), ("d", 0.02, 1), ("~", 0.015, 1)):
        grid.scatter_props(symbol, density, length)


def _paint_street(grid: _Grid) -> None:
    """Lay out blocks of 8 × 8 cells between roads of 4, with a crossroads at the centre."""
    lefts, tops = (range((length // 2 + 2) % 12 - 12, length, 12) for length in (grid.width, grid.height))
    for left, top in product(lefts, tops):
        grid.add_ground("pavement", left, top, 8, 8)
        grid.add_ground("lane", left + 9, top, 2, 8)
        grid.add_ground("lane", left, top + 9, 8, 2)
        if grid.random.random() < 0.25:
            grid.add_ground("grass", left + 1, top + 1, 6, 6)
            for _ in range(6):
                grid.fill_box(left + grid.random.randint(1, 6), top + grid.random.randint(1, 6), 1, 1, "T")
            continue
        grid.fill_box(left + 1, top + 1, 6, 6, "#")
        grid.fill_box(left + 2, top + 2, 4, 4, ".")
        grid.add_ground(grid.random.choice(("planks", "tiles")), left + 1, top + 1, 6, 6)
        offset = grid.random.randint(2, 5)
        for x, y in grid.random.sample(((1, offset), (6, offset), (offset, 1), (offset, 6)), 3):
            grid.fill_box(left + x, top + y, 1, 1, grid.random.choice("+/"))
        grid.fill_box(left + grid.random.randint(3, 4), top + grid.random.randint(3, 4), 1, 1, "t")
        grid.fill_box(left + grid.random.choice((0, 7)), top + grid.random.choice((0, 7)), 1, 1, "p")
    for left, top in product(lefts, tops):
        for across, along in product((8, 11), (0, 3, 6)):
            for box in ((left + across, top + along, 1, 2), (left + along, top + across, 2, 1)):
                if grid.random.random() < 0.6 and grid.is_clear(*box):
                    grid.fill_box(*box, "v")
    for symbol, density, length in (("w", 0.016, 2), ("=", 0.016, 1), ("~", 0.012, 1)):
        grid.scatter_props(symbol, density, length)


_PAINTERS: frozendict[MapStyle, Callable[[_Grid], None]] = frozendict(
    {
        MapStyle.FOREST: _paint_forest,
        MapStyle.CAVE: _paint_cave,
        MapStyle.DUNGEON: _paint_dungeon,
        MapStyle.WAREHOUSE: _paint_warehouse,
        MapStyle.STREET: _paint_street,
    }
)


def _mark_start_areas(grid: _Grid) -> None:
    """Clear two start areas that face each other along the longer axis."""
    is_wide = grid.width > grid.height
    length, breadth = (grid.width, grid.height) if is_wide else (grid.height, grid.width)
    margin = max(int(length >= 8), (length - MAX_START_GAP_CELLS) // 2)
    offsets = sorted(
        product(range(margin, length // 2), range(breadth)),
        key=lambda offset: (2 * (offset[0] - margin)) ** 2 + (offset[1] - (breadth - 1) / 2) ** 2,
    )[:START_CELL_COUNT]
    for along, across in offsets:
        first = (along, across) if is_wide else (across, length - 1 - along)
        second = (length - 1 - along, across) if is_wide else (across, along)
        grid.fill_box(*first, 1, 1, "1")
        grid.fill_box(*second, 1, 1, "2")


def check_map_size(width: int, height: int) -> None:
    if max(width, height) > MAX_MAP_SIZE:
        raise UserError("map.too_large", width=width, height=height, limit=MAX_MAP_SIZE)
    if min(width, height) < MIN_MAP_SIZE:
        raise UserError("map.too_small", width=width, height=height, limit=MIN_MAP_SIZE)


def generate_map(style: MapStyle, seed: int, size: tuple[int, int] = DEFAULT_SIZE) -> BattleMap:
    """Return the unnamed map of `style` for `seed`. `size` is its width and height in cells."""
    check_map_size(*size)
    grid = _Grid(*size, Random(seed))
    if style is not MapStyle.BLANK:
        _PAINTERS[style](grid)
    _mark_start_areas(grid)
    rows, features = expand_symbols(connect_regions(["".join(row) for row in grid.rows]))
    return BattleMap(
        rows=rows, theme="" if style is MapStyle.BLANK else style.value, features=(*grid.ground, *features)
    )
