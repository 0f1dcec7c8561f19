"""Seeded fuzzing. JUBYO_SEEDS sets the number of seeds of each test."""

import copy
import math
import os
from collections import Counter
from random import Random

from bot.locales import LANGUAGES, get_localizer
from bot.views.common.pagination import split_message
from bot.views.fight.errors import render_error
from rules.core.errors import UserError
from tests.support.discord_limits import build_payload, check_message

SEEDS = range(int(os.environ.get("JUBYO_SEEDS", "1")))
ACCEPTED = "accepted"

# Control and format characters, Unicode line breaks and digits, and characters that case mapping or NFKC expands.
_EDGE_CHARACTERS = "\0\t\n\r\x0b\x0c\x1a\x1c\x85\xa0\u2028\u3000\u200b\u202e\ufeff\u0301\ufe0f٣²①½０Ａİßﬃ﷽ー〜ｱ剣🐺"
_PUNCTUATION = " \"'`\\,;:.#*_@<>=+-/|()[]{}"
_EDGE_NUMBERS = (
    *(0, 1, -1, 2, 10, 99, 100, 101, -100, 1000, 100_000, 100_001, 10**6, 2**63, 10**400),
    *(0.0, -0.0, 0.0004, 0.001, 0.05, 0.5, 0.9999, 99.9999, 1e-320, 1e308, math.inf, math.nan),
)
_EDGE_VALUES = (*_EDGE_NUMBERS, True, False, "", " ", "none", "１", "1e99", "nan", "x" * 3000, [], [[]], {}, {"": 1})


def mutate_text(rng, text, tokens=()):
    """Return `text` after one to four random edits, which may insert one of `tokens`."""
    for _ in range(rng.choice((1, 1, 2, 4))):
        start = rng.randint(0, len(text))
        end = start + rng.choice((0, 0, 1, 1, 2, 8))
        replacements = (
            "",
            rng.choice(_EDGE_CHARACTERS),
            rng.choice(_PUNCTUATION),
            str(rng.choice(_EDGE_NUMBERS)),
            text[start:end] * rng.choice((2, 3, 20, 200)),
            *rng.sample(tokens, min(4, len(tokens))),
        )
        text = text[:start] + rng.choice(replacements) + text[end:]
    return text[: rng.randint(0, len(text))] if rng.random() < 0.03 else text


def mutate_document(rng, document, edge_values=_EDGE_VALUES):
    """Return a copy of the nested dicts and lists `document` with one to three values replaced, removed or repeated."""
    document = copy.deepcopy(document)
    for _ in range(rng.randint(1, 3)):
        if not (locations := list(_iter_locations(document))):
            break
        container, key = rng.choice(locations)
        match rng.randrange(8), container[key]:
            case 0, _:
                del container[key]
            case 1, _:
                other_container, other_key = rng.choice(locations)
                container[key] = copy.deepcopy(other_container[other_key])
            case 2, value if isinstance(container, dict):
                container[mutate_text(rng, key)] = value
            case 3, list() as value:
                container[key] = value * rng.choice((2, 11))
            case 3 | 4, str() as value:
                container[key] = mutate_text(rng, value)
            case 3 | 4 | 5, int() | float():
                container[key] = rng.choice(_EDGE_NUMBERS)
            case _:
                container[key] = copy.deepcopy(rng.choice(edge_values))
    return document


def _iter_locations(container):
    """Yield `(container, key or index)` for every value at any depth of `container`."""
    for key, value in container.items() if isinstance(container, dict) else enumerate(container):
        yield container, key
        if isinstance(value, dict | list):
            yield from _iter_locations(value)


def encode_text(rng, text):
    """Return `text` in a random supported encoding. One result in twenty has a corrupt byte."""
    encoding = rng.choice(("utf-8",) * 6 + ("utf-8-sig", "utf-16", "cp932", "cp1252"))
    data = bytearray(text.encode(encoding, errors="replace"))
    if data and rng.random() < 0.05:
        data[rng.randrange(len(data))] = rng.randrange(256)
    return bytes(data)


def check_sendable(message):
    """Assert that each page of `message` is within Discord's limits."""
    for page in split_message(message):
        check_message(build_payload(page))


def run_input(value, parse, use_result, rng):
    """Return `ACCEPTED` after calling `use_result(parse(value), rng)`, or the reason of the `UserError` of `parse`."""
    try:
        result = parse(value)
    except UserError as error:
        for language in LANGUAGES:
            check_sendable(render_error(error, get_localizer(language)))
        return error.reason
    use_result(result, rng)
    return ACCEPTED


def run_fuzzer(seed, input_count, generate_input, parse, use_result):
    """Call `run_input` with `input_count` results of `generate_input(rng)`, and assert that both outcomes occur."""
    rng, outcome_counts = Random(seed), Counter()
    for _ in range(input_count):
        value = generate_input(rng)
        try:
            outcome_counts[run_input(value, parse, use_result, rng)] += 1
        except Exception as error:
            error.add_note(f"Input: {value!r:.4000}")
            raise
    assert 0 < outcome_counts[ACCEPTED] < input_count, outcome_counts
