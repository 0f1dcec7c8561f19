"""House-rule files: any file is refused, or can be stored, exported and played with."""

import datetime
import json
import tomllib

import pytest
import tomli_w

from bot.formats.house_rules import read_house_rules, read_standard_tables, write_tables
from bot.locales import get_localizer
from bot.views.pages.server import describe_house_rules
from rules.model.rulebook import build_rulebook
from tests.fuzz.fuzzer import SEEDS, encode_text, mutate_document, mutate_text, run_fuzzer
from tests.fuzz.play import create_duel, play_fight

STANDARD_TABLES = tomllib.loads(read_standard_tables().decode())
TOML_TOKENS = ("[[", "]]", '"""', "\n[a.b]\n", "0x7f", "1979-05-27", "07:32:00", "\\u0000", "inf", "1_0")
WEAPON_FIELDS = {
    "class": ("melee", "thrown", "bow", "gun"),
    "type": ("crushing", "cutting", "impaling", "bullet"),
    "power": (0, 1, 100_000),
    "range": (0, 1, 100_000),
    "capacity": (0, 1, 1000),
    "ep": (0, 100),
    "modes": ([], ["auto"], ["single", "burst"]),
    "shotgun": (True,),
    "calibre": ("", "9mm"),
    "durability": (0, 1),
}


def replace_numbers(rng, value, numbers, probability):
    """Return `value` with each number at any depth replaced, with `probability`, by one of `numbers`."""
    match value:
        case dict():
            return {key: replace_numbers(rng, item, numbers, probability) for key, item in value.items()}
        case list():
            return [replace_numbers(rng, item, numbers, probability) for item in value]
        case int() | float() if rng.random() < probability:
            return rng.choice(numbers)
    return value


def generate_tables(rng):
    """Return some of the standard tables, with boundary values that are mostly valid."""
    numbers = rng.choice(((0,), (1,), (100,), (0, 1, 100), (-100, 0, 1, 100, 1000, 100_000)))
    tables = {
        name: replace_numbers(rng, STANDARD_TABLES[name], numbers, rng.choice((0.1, 0.5, 1)))
        for name in rng.sample(list(STANDARD_TABLES), rng.randint(1, 4))
    }
    if rng.random() < 0.2:
        weapon = {field: rng.choice(WEAPON_FIELDS[field]) for field in rng.sample(list(WEAPON_FIELDS), 3)}
        tables["ordinary"] = {"natural": [{"name": "claw", "power": 3} | weapon]}
    for name in ("locations", "criticals"):
        if rng.random() < 0.15:
            tables[name] = {"3-18": rng.choice(list(STANDARD_TABLES[name].values()))}
    return tables


def generate_input(rng):
    tables = generate_tables(rng)
    if rng.random() < 0.4:
        tables = mutate_document(rng, tables)
    elif rng.random() < 0.1:
        tables = mutate_document(rng, tables, (datetime.date(2000, 1, 1), datetime.time(1), [{}], {"a": {}}))
    text = tomli_w.dumps(tables)
    return encode_text(rng, mutate_text(rng, text, TOML_TOKENS) if rng.random() < 0.2 else text)


def use_result(overrides, rng):
    rules = build_rulebook([json.loads(json.dumps(overrides, allow_nan=False))])
    assert build_rulebook([read_house_rules(write_tables(rules))]) == rules
    assert describe_house_rules(rules, get_localizer("en"))
    play_fight(create_duel(rules, rng), rng, action_count=40)


@pytest.mark.parametrize("seed", SEEDS)
def test_house_rule_file_is_refused_or_playable(seed):
    run_fuzzer(seed, 40, generate_input, read_house_rules, use_result)
