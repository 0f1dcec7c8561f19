"""Dice expressions: any text is refused, or rolls and renders."""

from random import Random

import msgspec
import pytest

from bot.locales import LANGUAGES, get_localizer
from bot.views.common.message import Message
from bot.views.common.outcome_style import build_outcome_cards
from bot.views.pages.rolls import get_roll_colour, render_roll
from rules.dice.expressions import roll_expression
from rules.dice.expressions.results import RollResult
from rules.dice.sources import RandomDice
from tests.fuzz.fuzzer import SEEDS, check_sendable, mutate_text, run_fuzzer

COMPARATORS = (">=", "<=", "=", "!=", "<>", ">", "<", "≧")
MODIFIERS = ("kh", "kl", "dh", "dl", "k", "p", "ph", "e", "e>", "rr", "rr<", "ro", "roh", "ra", "ral", "mi", "ma", "t")
TOKENS = (*COMPARATORS, *MODIFIERS, *"dbrux%!@#sc", "d66", "max", "choice", "x100 ", "[fire]", " adv", "//", "ｄ")


def generate_number(rng):
    return str(rng.choice((1, 1, 2, 2, 3, 4, 6, 6, 10, 20, 66, 100, rng.choice((0, 999, 1000, 100_000)))))


def generate_pool(rng, depth, letter):
    count, sides = (
        f"({generate_sum(rng, depth + 1)})" if depth < 3 and rng.random() < 0.1 else generate_number(rng)
        for _ in range(2)
    )
    modifiers = (
        rng.choice(("!", "max", "min")) if rng.random() < 0.2 else rng.choice(MODIFIERS) + generate_number(rng)
        for _ in range(rng.choice((0, 0, 0, 1, 1, 2, 5)))
    )
    return f"{count}{letter}{sides}{''.join(modifiers)}"


def generate_term(rng, depth):
    if depth < 3 and rng.random() < 0.15:
        return f"{rng.choice(('', '-'))}({generate_sum(rng, depth + 1)})"
    term = generate_pool(rng, depth, "d") if rng.random() < 0.6 else generate_number(rng)
    return term + rng.choice(("",) * 6 + ("[*fire*]", " cold", "[@everyone]"))


def generate_sum(rng, depth=0):
    operators = ("+", " + ", "-", "*", "/", "//", "%", "x", "/2u+", "/3r-")
    return generate_term(rng, depth) + "".join(
        rng.choice(operators) + generate_term(rng, depth) for _ in range(rng.choice((0, 0, 1, 2, 4)))
    )


def generate_body(rng):
    comparison = rng.choice(("", rng.choice(COMPARATORS) + generate_term(rng, 2)))
    match rng.choice("dddddbruc"):
        case "d":
            return generate_sum(rng) + comparison + rng.choice(("",) * 8 + (" kh1", " e6"))
        case "c":
            options = rng.choices(("a", "剣", "*_" * 20, "(b)", "@here", " "), k=rng.randint(1, 8))
            return f"choice{rng.choice(('', '2'))}" + rng.choice(("[{}]", "({})", " {}")).format(",".join(options))
        case letter:
            pools = "+".join(generate_pool(rng, 2, letter) for _ in range(rng.randint(1, 3)))
            threshold = rng.choice(("", f"@{generate_number(rng)}"))
            return pools + rng.choice(("", "", "+2")) + comparison + threshold


def generate_input(rng):
    prefix = rng.choice(("",) * 6 + ("s", "x3 ", "100#", "rep20 s"))
    text = prefix + generate_body(rng) + rng.choice(("",) * 4 + (" to climb", " # **2d6**", "回避"))
    return mutate_text(rng, text, TOKENS) if rng.random() < 0.5 else text


def parse(text):
    return roll_expression(text, RandomDice(Random(text)))


def use_result(result, rng):
    lines = render_roll(result, get_localizer(rng.choice(LANGUAGES))).split("\n")
    check_sendable(Message(layout=build_outcome_cards(lines, get_roll_colour(result))))
    assert msgspec.json.decode(msgspec.json.encode(result), type=RollResult) == result


@pytest.mark.parametrize("seed", SEEDS)
def test_dice_expression_is_refused_or_rendered(seed):
    run_fuzzer(seed, 500, generate_input, parse, use_result)
