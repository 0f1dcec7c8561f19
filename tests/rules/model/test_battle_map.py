import pytest

from rules.core.errors import UserError
from rules.model.battle_map import MAX_DOORS, MAX_WALLS, BattleMap, Door, Segment, validate_map
from rules.model.cells import MAX_MAP_SIZE, Cell, match_cell, parse_cell, parse_cell_range

SEGMENT = Segment(0, 0, 1, 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("C7", (2, 6)), (" c7 ", (2, 6)), ("Ｃ７", (2, 6)), ("AA10", (26, 9)), ("CV100", (99, 99))],
)
def test_cell_name_is_parsed(text, expected):
    assert parse_cell(text) == expected


@pytest.mark.parametrize("text", ["", "C", "7", "7C", "C0", "C101", "CW1", "C7x", "C٧"])
def test_invalid_cell_name_is_rejected(text):
    with pytest.raises(UserError, match=r"map\.bad_cell"):
        parse_cell(text)


def test_cell_names_round_trip():
    cells = [Cell(index, index) for index in range(MAX_MAP_SIZE)]
    assert [match_cell(cell.name) for cell in cells] == cells


@pytest.mark.parametrize("text", ["C3:F4", "f4:c3", "Ｃ４：Ｆ３", "C3-F4", "C3〜F4"])
def test_range_corners_are_sorted(text):
    assert parse_cell_range(text) == ((2, 2), (5, 3))


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"rows": ()}, "map.empty"),
        ({"rows": ("." * 101,)}, "map.too_large"),
        ({"rows": ("..", ".")}, "map.ragged"),
        ({"rows": (".?",)}, "map.bad_character"),
        ({"walls": (SEGMENT,) * (MAX_WALLS + 1)}, "map.too_many_walls"),
        ({"doors": (Door(SEGMENT),) * (MAX_DOORS + 1)}, "map.too_many_doors"),
        ({"walls": (Segment(0, 0, 100, 100),) * 200}, "map.walls_too_long"),
        ({"walls": (Segment(0, 0, float("nan"), 1),)}, "field.too_small"),
        ({"cell_size": 0}, "field.too_small"),
    ],
)
def test_invalid_map_is_rejected_by_its_cause(fields, reason):
    with pytest.raises(UserError) as error:
        validate_map(BattleMap(**{"rows": ("..",), **fields}))
    assert error.value.reason == reason
