"""Durations: any text is refused, or is a whole number of seconds."""

import pytest

from bot.inputs.durations import parse_duration
from tests.fuzz.fuzzer import SEEDS, mutate_text, run_fuzzer

NUMBERS = ("1", "90", "0", "1.5", "9999999", "an ", "half a ", "twelve ", "半", "二十五", "十", "３")
UNITS = ("s", " min", "h", "h30", " hours and a half", "時間", "時間半", "日", " weeks", "")


def generate_input(rng):
    terms = (rng.choice(NUMBERS) + rng.choice(UNITS) for _ in range(rng.randint(1, 3)))
    text = rng.choice(("", " ", ", ", " and ", "と")).join(terms)
    return mutate_text(rng, text, NUMBERS + UNITS) if rng.random() < 0.6 else text


def use_result(seconds, _):
    assert isinstance(seconds, int) and seconds >= 0


@pytest.mark.parametrize("seed", SEEDS)
def test_duration_is_refused_or_is_whole_seconds(seed):
    run_fuzzer(seed, 500, generate_input, parse_duration, use_result)
