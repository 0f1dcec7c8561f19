"""Compares the geometry with a brute-force oracle in exact arithmetic, on seeded random maps."""

import heapq
import math
from itertools import pairwise, product
from random import Random

import pytest

from rules.core.enums import Cover
from rules.map import doors, lines
from rules.map.geometry import get_geometry
from rules.map.paths import simplify_path
from rules.map.wall_index import get_wall_index
from rules.model.battle_map import BattleMap, Door, Durabilities, Segment
from rules.model.cells import Cell, parse_cell
from tests.support.maps import generate_random_map

SEEDS = range(12)


def get_orientation(a, b, c):
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def is_on_segment(point, a, b):
    return get_orientation(a, b, point) == 0 and all(min(a[i], b[i]) <= point[i] <= max(a[i], b[i]) for i in (0, 1))


def do_segments_touch(a, b, c, d):
    return (
        get_orientation(a, b, c) * get_orientation(a, b, d) < 0
        and get_orientation(c, d, a) * get_orientation(c, d, b) < 0
    ) or any(is_on_segment(*points) for points in ((c, a, b), (d, a, b), (a, c, d), (b, c, d)))


def list_edges(cell):
    corners = [((cell.column + x) * 1000, (cell.row + y) * 1000) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1), (0, 0))]
    return list(pairwise(corners))


def get_centre(cell):
    return cell.column * 1000 + 500, cell.row * 1000 + 500


class Oracle:
    """M1 to M5, as they are worded, in integer thousandths of a cell."""

    def __init__(self, battle_map):
        self.map = battle_map
        all_cells = [Cell(*cell) for cell in product(range(battle_map.width), range(battle_map.height))]
        segments = (*battle_map.walls, *(door.segment for door in battle_map.doors if not door.is_open))
        self.walls = [
            ((round(x1 * 1000), round(y1 * 1000)), (round(x2 * 1000), round(y2 * 1000))) for x1, y1, x2, y2 in segments
        ]
        solid_cells = [cell for cell in all_cells if self.get_character(cell) in "#+"]
        self.walls += (*list_edges(cell) for cell in solid_cells)
        self.cells = [
            cell for cell in all_cells if cell not in solid_cells and self.is_open(get_centre(cell), get_centre(cell))
        ]

    def get_character(self, cell):
        return self.map.rows[cell.row][cell.column]

    def is_open(self, a, b):
        return not any(do_segments_touch(a, b, *wall) for wall in self.walls)

    def is_in_reach(self, a, b):
        return math.dist(a, b) < 2 and self.is_open(get_centre(a), get_centre(b))

    def list_sight_points(self, cell):
        x, y = get_centre(cell)
        points = [(x, y), *product((x - 375, x + 375), (y - 375, y + 375))]
        return [point for point in points if self.is_open((x, y), point)]

    def get_cover(self, a, b):
        ends = self.list_sight_points(b)
        rows = [[self.is_open(start, end) for end in ends] for start in self.list_sight_points(a)]
        return Cover.NONE if any(map(all, rows)) else Cover.PARTIAL if any(map(any, rows)) else Cover.FULL

    def find_metres(self, start, enemies):
        metres, queue = {}, [(0, start)]
        while queue:
            cost, cell = heapq.heappop(queue)
            if cell in metres:
                continue
            metres[cell] = cost
            if cell == start or not any(self.is_in_reach(cell, enemy) for enemy in enemies):
                for other in self.cells:
                    if other not in enemies and self.is_in_reach(cell, other):
                        factor = 2 if self.get_character(other) in "=~" else 1
                        heapq.heappush(queue, (cost + math.dist(cell, other) * factor * self.map.cell_size, other))
        return {cell: math.floor(cost + 1e-9) for cell, cost in metres.items()}


@pytest.mark.parametrize("seed", SEEDS)
def test_reach_and_paths_match_the_oracle(seed):
    rng = Random(seed)
    oracle = Oracle(generate_random_map(rng))
    geometry = get_geometry(oracle.map)
    all_cells = [Cell(*cell) for cell in product(range(geometry.width), range(geometry.height))]
    assert list(filter(geometry.is_enterable, all_cells)) == oracle.cells
    for a, b in product(oracle.cells, repeat=2):
        assert geometry.is_in_reach(a, b) == oracle.is_in_reach(a, b), (a, b)
    start, *enemies = rng.sample(oracle.cells, 1 + seed % 4)
    field, expected = geometry.find_paths(start, enemies), oracle.find_metres(start, enemies)
    assert {cell: field.get_metres(cell) for cell in field.list_cells(10_000)} == expected
    assert set(field.list_cells(8)) == {cell for cell, metres in expected.items() if metres <= 8}
    for cell in expected:
        steps = pairwise(field.get_path(cell))
        assert sum(geometry.get_step_metres(*step) for step in steps) == pytest.approx(field.get_exact_metres(cell))


@pytest.mark.parametrize("seed", SEEDS)
def test_cover_matches_the_oracle(seed):
    rng = Random(seed)
    oracle = Oracle(generate_random_map(rng))
    geometry = get_geometry(oracle.map)
    for _ in range(20):
        a, b = rng.sample(oracle.cells, 2)
        assert (geometry.get_cover(a, b), geometry.get_cover(b, a)) == (oracle.get_cover(a, b), oracle.get_cover(b, a))


@pytest.mark.parametrize("seed", SEEDS)
def test_visible_cells_are_those_with_a_line_that_is_not_blocked(seed, monkeypatch):
    rng = Random(seed)
    if seed % 2:
        # Few occluders and wide sectors exercise the margins that a large map needs.
        monkeypatch.setattr("rules.map.sight._MAX_OCCLUDER_COUNT", 12)
        monkeypatch.setattr("rules.map.sight._SECTOR_COUNT", 64)
        monkeypatch.setattr("rules.map.sight._SECTORS_PER_RADIAN", 64 / math.tau)
    geometry = get_geometry(generate_random_map(rng, max_size=20))
    cells = [geometry.get_cell(index) for index in range(geometry.width * geometry.height)]
    for origin in rng.sample(cells, 4):
        expected = [geometry.get_cover(origin, cell) is not Cover.FULL for cell in cells]
        assert geometry.unpack_cell_set(geometry.find_visible_set(origin)).tolist() == expected


def test_touched_cells_and_shelters_match_the_oracle():
    battle_map, origin = BattleMap(rows=("=" * 13,) * 13), Cell(6, 6)
    cells = set(battle_map.find_cells("=")) - {origin}
    for target in cells:
        line = get_centre(origin), get_centre(target)
        expected = {cell for cell in cells if any(do_segments_touch(*line, *edge) for edge in list_edges(cell))}
        assert {*group for group in lines.iter_touched_cells(origin, target)} == expected
        assert set(lines.list_shelters(battle_map, origin, target)) == {
            cell for cell in expected if cell != target and math.dist(cell, origin) < 2
        }


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"rows": ("...=.",)}, 3),
        ({"rows": (".=.=.",)}, 3),
        ({"rows": (".##..",)}, 10),
        ({"rows": (".#.#.",)}, 20),
        ({"rows": (".#+=.",)}, 16),
        ({"rows": ("..+..",), "durabilities": Durabilities(door=7)}, 7),
        ({"walls": (Segment(2, 0, 2.2, 0.5), Segment(2.2, 0.5, 2, 1))}, 10),
        ({"walls": (Segment(2, 0, 2, 1),), "doors": (Door(Segment(3, 0, 3, 1)), Door(Segment(4, 0, 4, 1), True))}, 13),
        ({"walls": (Segment(4, 0, 4, 0.3),)}, 10),
    ],
)
def test_durability_is_that_of_what_the_centre_line_crosses(fields, expected):
    geometry = get_geometry(BattleMap(**{"rows": (".....",), **fields}))
    assert lines.measure_durability(geometry, Cell(0, 0), Cell(4, 0)) == expected


@pytest.mark.parametrize(
    ("targets", "expected"), [("E3 C5", True), ("E2 C5", False), ("E1 E5 D3", True), ("A3 E3", False)]
)
def test_arc_includes_a_right_angle(targets, expected):
    assert lines.is_within_arc(parse_cell("C3"), [parse_cell(name) for name in targets.split()]) is expected


def test_simplified_path_keeps_its_ends_and_turns():
    path = [parse_cell(name) for name in ("A1", "B1", "C1", "D2", "E3")]
    assert [cell.name for cell in simplify_path(path)] == ["A1", "C1", "E3"]


def test_opening_a_door_reuses_the_wall_index():
    closed = BattleMap(rows=("...",), walls=(Segment(0, 0, 3, 0),), doors=(Door(Segment(1, 0, 1, 1)),))
    assert not get_geometry(closed).is_in_reach(Cell(0, 0), Cell(1, 0))
    miss_count = get_wall_index.cache_info().misses
    assert get_geometry(doors.toggle_doors(closed, doors.list_doors(closed))).is_in_reach(Cell(0, 0), Cell(1, 0))
    assert get_wall_index.cache_info().misses == miss_count


@pytest.mark.parametrize(
    ("battle_map", "expected"),
    [
        (BattleMap(rows=("..#..", "..+..", "..#..")), {"B2", "D2"}),
        (
            BattleMap(
                rows=(".....",) * 3,
                walls=(Segment(2, 0, 2, 1), Segment(2, 2, 2, 3), Segment(2, 1, 5, 1)),
                doors=(Door(Segment(2, 1, 2, 2)),),
            ),
            {"A2", "B1", "B2", "B3", "C2", "C3", "D2"},
        ),
    ],
)
def test_door_is_in_reach_only_without_a_wall_in_between(battle_map, expected):
    cells = battle_map.find_cells(".")
    assert {cell.name for cell in cells if any(doors.iter_doors_in_reach(battle_map, cell))} == expected
