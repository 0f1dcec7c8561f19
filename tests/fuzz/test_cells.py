"""Cells and cell ranges: any text is refused, or names cells of the largest map."""

import pytest

from rules.core.errors import UserError
from rules.model.cells import MAX_MAP_SIZE, format_cell_range, format_column, parse_cell, parse_cell_range
from tests.fuzz.fuzzer import SEEDS, mutate_text, run_fuzzer

SEPARATORS = (":", "-", "~", "〜", " : ", "：", "ー")


def generate_input(rng):
    corners = (
        f"{format_column(rng.randrange(MAX_MAP_SIZE + 5))}{rng.choice(('', ' '))}{rng.randrange(MAX_MAP_SIZE + 5)}"
        for _ in range(rng.choice((1, 2, 2, 3)))
    )
    text = rng.choice((str.upper, str.lower))(rng.choice(SEPARATORS).join(corners))
    return mutate_text(rng, text, (*SEPARATORS, " " * 30)) if rng.random() < 0.7 else text


def use_result(corners, _):
    first, last = corners
    assert 0 <= first.column <= last.column < MAX_MAP_SIZE and 0 <= first.row <= last.row < MAX_MAP_SIZE
    assert parse_cell_range(format_cell_range(first, last)) == corners


@pytest.mark.parametrize("seed", SEEDS)
def test_cell_range_is_refused_or_round_trips(seed):
    run_fuzzer(seed, 500, generate_input, parse_cell_range, use_result)


def test_padded_text_is_not_truncated():
    assert format_cell_range(*parse_cell_range("A1" + " " * 27 + ":B25")) == "A1:B25"
    assert parse_cell(" " * 30 + "B25").name == "B25"
    with pytest.raises(UserError, match=r"map\.bad_cell"):
        parse_cell("A1" + " " * 30 + "!")
