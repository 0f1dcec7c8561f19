"""The list cells of a CSV library: any text is refused, or gives entries that export and import unchanged."""

import csv
import io

import pytest

from bot.formats.coercion import parse_whole_number
from bot.formats.exporting import write_library
from bot.formats.importing import read_library
from rules.core.errors import UserError
from tests.fuzz.fuzzer import SEEDS, mutate_text, run_fuzzer

ITEMS_BY_COLUMN = {
    ("npc", "gear"): ("sword", "剣", "pistol (3)", '{"weapon": {"name": "axe", "power": 5}}'),
    ("npc", "natural"): ("sword", '{"name": "claw", "power": 3}'),
    ("npc", "wounds"): ("light", "medium (3)", "serious (30 days)", '{"rank": "dying"}'),
    ("npc", "disabled"): ("right arm", "left leg (4)", "left hand"),
    ("npc", "further"): ("stealth: 3", "隠密 2", '{"climb": 1}'),
    ("npc", "spare"): ("9mm: 30", "arrow 12"),
    ("npc", "forms"): ('{"name": "wolf", "brawl": 5}', '{"name": "bat"}'),
    ("weapon", "modes"): ("single", "burst", "auto"),
    ("encounter", "troops"): ("Wolf ×3", "Guard x2", "Wolf"),
    ("encounter", "player_cells"): ("A1", "cv100", "[1, 2]"),
}
REQUIRED_CELLS_BY_KIND = {"npc": {}, "weapon": {"class": "gun", "power": "5"}, "encounter": {"troops": "Wolf"}}
SEPARATORS = (", ", "、", ";", "\n")


def generate_input(rng):
    (kind, column), items = rng.choice(list(ITEMS_BY_COLUMN.items()))
    text = rng.choice(SEPARATORS).join(rng.sample(items, rng.randint(1, 2)))
    cell = mutate_text(rng, text, (*SEPARATORS, *items, "null", "\\ud800")) if rng.random() < 0.8 else text
    row = {"kind": kind, "name": "Sample", **REQUIRED_CELLS_BY_KIND[kind], column: cell}
    csv.writer(output := io.StringIO()).writerows((row, row.values()))
    return output.getvalue().encode()


def parse(data):
    return read_library(data, "library.csv").content


def use_result(library, _):
    assert parse(write_library(library, "csv", "en")) == library


@pytest.mark.parametrize("seed", SEEDS)
def test_list_cell_is_refused_or_round_trips(seed):
    run_fuzzer(seed, 200, generate_input, parse, use_result)


def test_padded_text_is_not_truncated():
    assert parse_whole_number(" " * 99 + "25") == 25
    assert parse_whole_number("2" + " " * 99 + "5") is None
    with pytest.raises(UserError, match=r"field\.too_long"):
        parse(f"kind,name,troops\nencounter,Pack,Wolf{' ' * 200}×3".encode())
