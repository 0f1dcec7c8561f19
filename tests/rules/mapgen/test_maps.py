"""The built-in and generated maps are valid and playable, by the rules' own geometry."""

from random import Random

import pytest
from msgspec.structs import replace

from rules.core.errors import UserError
from rules.map.geometry import MapGeometry
from rules.mapgen.features import expand_symbols, is_feature_intact
from rules.mapgen.generator import MapStyle, generate_map
from rules.mapgen.presets import get_builtin_maps
from rules.mapgen.start_areas import add_start_areas
from rules.model.battle_map import BattleMap, Door, Feature, Segment, validate_map
from tests.support.maps import generate_random_map


def list_unreachable_cells(battle_map, characters):
    """Return the cells with one of `characters` that have no path from start area 1 once every door is open."""
    opened = replace(
        battle_map,
        rows=tuple(row.replace("+", "/") for row in battle_map.rows),
        doors=tuple(replace(door, is_open=True) for door in battle_map.doors),
    )
    paths = MapGeometry(opened).find_paths(next(opened.find_cells("1")))
    return [cell for character in characters for cell in opened.find_cells(character) if paths.get_metres(cell) is None]


def count_start_cells(battle_map):
    return [len(list(battle_map.find_cells(digit))) for digit in "12"]


def test_there_are_eight_builtin_maps_with_distinct_names_in_both_languages():
    assert len({*battle_map.aliases for battle_map in get_builtin_maps().values()}) == 16


@pytest.mark.parametrize("name", get_builtin_maps())
def test_builtin_map_is_connected_and_fits_ten_fighters_a_side(name):
    battle_map = get_builtin_maps()[name]
    assert count_start_cells(battle_map) == [10, 10]
    assert list_unreachable_cells(battle_map, ".=~/12") == []
    assert all(is_feature_intact(battle_map, feature) for feature in battle_map.features)


@pytest.mark.parametrize("style", MapStyle)
def test_generated_map_is_valid_and_connected_at_any_size(style):
    random = Random(style.value)
    sizes = [
        (2, 2),
        (2, 100),
        (100, 3),
        (100, 100),
        *((random.randint(2, 30), random.randint(2, 30)) for _ in range(60)),
    ]
    for size in sizes:
        seed = random.getrandbits(32)
        battle_map = generate_map(style, seed, size)
        assert validate_map(battle_map) == battle_map
        assert (battle_map.width, battle_map.height) == size
        assert list_unreachable_cells(battle_map, ".=~/12") == [], (seed, size)
        first_count, second_count = count_start_cells(battle_map)
        assert first_count == second_count >= (10 if min(size) >= 6 else 2), (seed, size)


@pytest.mark.parametrize("style", [style for style in MapStyle if style is not MapStyle.BLANK])
def test_seed_determines_the_map(style):
    assert generate_map(style, 1) == generate_map(style, 1) != generate_map(style, 2)


def test_blank_map_has_only_floor():
    assert set("".join(generate_map(MapStyle.BLANK, 0, (7, 9)).rows)) == set(".12")


@pytest.mark.parametrize(("size", "reason"), [((101, 5), "map.too_large"), ((5, 1), "map.too_small")])
def test_size_out_of_range_is_refused(size, reason):
    with pytest.raises(UserError, match=reason):
        generate_map(MapStyle.CAVE, 0, size)


def test_symbols_become_terrain_and_rectangles():
    assert expand_symbols(["vv.T", "CC.W", "CC=W"]) == (
        ("==.#", "##.~", "##=~"),
        (
            Feature("car", 0, 0, 2),
            Feature("tree", 3, 0),
            Feature("container", 0, 1, 2, 2),
            Feature("water", 3, 1, 1, 2),
        ),
    )


@pytest.mark.parametrize("seed", range(40))
def test_added_start_areas_are_connected_and_replace_only_floor(seed):
    source = generate_random_map(Random(seed))
    source = replace(source, rows=tuple(row.replace("1", ".").replace("2", ".") for row in source.rows))
    battle_map = add_start_areas(source)
    assert min(count_start_cells(battle_map)) >= 1
    assert list_unreachable_cells(battle_map, "12") == []
    assert tuple(row.replace("1", ".").replace("2", ".") for row in battle_map.rows) == source.rows


def test_start_areas_are_inside_a_dungeon_rather_than_in_the_larger_void_around_it():
    walls = (Segment(5, 5, 15, 5), Segment(15, 5, 15, 15), Segment(15, 15, 5, 15), Segment(5, 15, 5, 5))
    partition = (Segment(10, 5, 10, 9), Segment(10, 10, 10, 15))
    source = BattleMap(rows=("." * 20,) * 20, walls=walls + partition, doors=(Door(Segment(10, 9, 10, 10)),))
    battle_map = add_start_areas(source)
    areas = [list(battle_map.find_cells(digit)) for digit in "12"]
    assert all(5 <= coordinate < 15 for area in areas for cell in area for coordinate in cell)
    assert {frozenset(cell.column < 10 for cell in area) for area in areas} == {frozenset({True}), frozenset({False})}


def test_existing_start_areas_are_kept():
    assert add_start_areas(BattleMap(rows=("3.#.7",))).rows == ("3.#.7",)
    assert add_start_areas(BattleMap(rows=("2" + "." * 14,))).rows == ("2...." + "1" * 10,)


def test_start_areas_of_a_large_map_are_within_a_fight_of_each_other():
    battle_map = add_start_areas(BattleMap(rows=("." * 100,) * 100))
    first, second = (next(battle_map.find_cells(digit)) for digit in "12")
    assert 30 <= MapGeometry(battle_map).get_distance(first, second) <= 50


@pytest.mark.parametrize("rows", [("##", "##"), (".#", "#."), ("1#", "#.")])
def test_map_without_room_for_two_sides_is_refused(rows):
    with pytest.raises(UserError, match=r"map\.no_start_areas"):
        add_start_areas(BattleMap(rows=rows))
