"""Comments, labels, repeats, choices and errors. The totals are in cases/rolls.toml."""

from collections import Counter
from random import Random

import msgspec
import pytest

from bot.locales import LANGUAGES, get_localizer
from bot.views.common.message import MAX_CONTENT_LENGTH
from bot.views.common.text import get_utf16_length
from bot.views.pages.rolls import render_roll
from rules.core.errors import UserError
from rules.dice.expressions import roll_expression
from rules.dice.expressions.results import RollResult
from rules.dice.sources import RandomDice
from tests.support.dice import ScriptedDice


def roll_faces(text, *faces):
    dice = ScriptedDice(roll=faces)
    result = roll_expression(text, dice)
    assert not dice.unused_rolls
    return result


def test_tie_drops_the_later_dice():
    (outcome,) = roll_faces("4d6kh2", 3, 5, 3, 3).outcomes
    assert [die.is_dropped for die in outcome.root.dice] == [False, False, True, True]


@pytest.mark.parametrize(
    ("suffix", "expected_comment"),
    [
        *((f" {text}", text) for text in ("dagger", "kill it", "khan", "2nd try", "(fire)", "at Bandit-2", "DC 15")),
        *((f" {text}", text) for text in ("e-mail", "rapier", "to hit goblin 2", "攻撃2回目", "ファイト！")),
        *((f" {text}", text) for text in ("take advantage of the gap", "press the advantage", "create an advantage")),
        *((f" {text}", text) for text in ("no advantage", "advantageous ground", "有利な位置へ", "追いかける2人")),
        *((f" {text}", text) for text in ("3rd of many times", "sword plus shield", "surplus 3", "sometimes 2")),
        (" # advantage, plus 3", "advantage, plus 3"),
        (">=7　ﾀﾞﾒｰｼﾞ＠２＊", "ﾀﾞﾒｰｼﾞ＠２＊"),
        ("ダメージ", "ダメージ"),
        ("#+3 goblins", "+3 goblins"),
        (" # kh1 and 1d4", "kh1 and 1d4"),
        (" one\ntwo", "one two"),
    ],
)
def test_comment_is_preserved(suffix, expected_comment):
    result = roll_faces(f"2d6{suffix}", 3, 4)
    assert (result.outcomes[0].total, result.comment) == (7, expected_comment)


@pytest.mark.parametrize("prefix", ["x3 ", "rep3 ", "repeat3 ", "3#", "３＃", "Ｘ３　"])
def test_repeat_rolls_independently(prefix):
    assert [outcome.total for outcome in roll_faces(f"{prefix}1d8+10", 1, 8, 4).outcomes] == [11, 18, 14]


@pytest.mark.parametrize(
    ("text", "is_secret"),
    [
        *(
            (text, True)
            for text in ("S2d6", "ｓ２ｄ６", "sd66", "S2B6>=4", "Sx2 1d6", "x2 S1d6", "Schoice[a,b]", "sC(1)")
        ),
        *((text, False) for text in ("2d6", "d66s", "2d6 secret")),
    ],
)
def test_secret_prefix(text, is_secret):
    assert roll_expression(text, RandomDice(Random(0))).is_secret is is_secret


@pytest.mark.parametrize(
    ("text", "faces", "expected"),
    [
        ("choice[Left, Far Right]", [2], ("Far Right",)),
        ("choice(a,f(x))", [2], ("f(x)",)),
        ("choice a b c", [3], ("c",)),
        ("ＣＨＯＩＣＥ［剣、ソード］", [2], ("ソード",)),
        ("choice2[a,b,c]", [1, 1], ("a", "b")),
    ],
)
def test_choice_draws_without_replacement(text, faces, expected):
    assert roll_faces(text, *faces).outcomes[0].chosen == expected


INVALID_EXPRESSIONS = {
    "empty": ["　"],
    "unreadable": [
        *("dagger", "1.5", "2d6)", "2d6²", "2d6 + damage", "2d66b", "4d6kh3z", "4dF", "4d6d1", "4d6r1", "2d6!!"),
        *("2d6!>4", "1d6^2", "(1d4,1d6)kh1", "1d8,1d12", "CC<=50", "2d6>=?", "2B6>=4@6"),
    ],
    "syntax_in_comment": [
        *("2 d6", "3d6 2d6", "2d6 )", "1<2d6 <9", "2d6 (1+2)", "1d8、1d12", "1d8 and 1d12", "2d6 fire +3", "2d6 !"),
        *("4d6 k 3", "4d6 kh 3", "4d6 ro 1", "4d6 t 5", "4d6 r1", "4d6 drop lowest", "3d6 max", "1d6 ^ 2", "1d6/2 U"),
        *("2d6[>=5]", "1d20 [+1d4]", "2d6 ダメージ＋１", "2d6 attack kh1"),
        *("2d6 plus 3", "2d6 times 2", "2d6 Minus1", "2d6 divided by 2", "2d6 multiplied by (1+1)", "2d6 plus two"),
        *("2d6 fire plus 3", "2d6 プラス３", "2d6かける2"),
    ],
    "advantage": [
        *("1d20+5 adv", "1d20 stealth dis", "1d20 disadv", "1d20+5 advantage", "1d20 stealth with Disadvantage"),
        *("1d20 (advantage)", "1d20 at a disadvantage", "1d20 press the advantage adv", "1d20+5 有利", "1d20 不利で"),
    ],
    "detached_modifier": ["2d20+1d4+1 kh1", "3 kh1"],
    "unfinished": ["2d6+", "(2d6", "1d20%"],
    "too_many": ["1001d6", "600d6>=401d6", "501d66", "x11 91d6", "1d1!", "1d6rr<7", "1R6>=1", "1U6[1]"],
    "too_many_modifiers": ["1d6" + "ro1" * 11],
    "two_targets": ["4d10t8t9", "4B10t8"],
    "mixed_pools": ["2B6+1>=4", "2B6+1d6", "2B6*2", "2B6+2R6>=4", "1d6>=2B6", "(2B6)d6", "1B(2R6)>=4"],
    "threshold": ["2R6", "2U6>=4", "2U6[5]@6"],
    "repeat_count": ["x0 1d6", "101#1d6", "x2 x2 1d6"],
    "repeat_length": ["x100 " + "1+" * 10 + "1"],
    "choice_options": ["choice[a]", "choice[a,b", "choice"],
    "choice_count": ["choice3[a,b]", "choice0[a,b]"],
    "none": ["0d6", "1d0", "(1-2)d6"],
    "keep": ["2d6kl0"],
    "big_number": ["1d100001", "1d6-100001", "9" * 150 + "d6", "1d(1000*1000)"],
    "big_result": ["100000*100000*100000"],
    "by_zero": ["1d6/(1-1)", "1d6%0"],
    "too_deep": ["(" * 11 + "1" + ")" * 11],
    "too_long": ["1+" * 100 + "1"],
}


def assert_translated(error):
    for language in LANGUAGES:
        assert get_localizer(language).phrases[f"refusal.{error.reason}"].format_map(error.params)


@pytest.mark.parametrize(
    ("text", "reason"), [(text, reason) for reason, texts in INVALID_EXPRESSIONS.items() for text in texts]
)
def test_invalid_expression_is_refused(text, reason):
    with pytest.raises(UserError) as caught:
        roll_expression(text, RandomDice(Random(0)))
    assert caught.value.reason == f"dice.{reason}"
    assert_translated(caught.value)


@pytest.mark.parametrize(("text", "expected"), [("1+3d12z1", "3d12z1"), ("1d8、10d12", "10d12")])
def test_error_quotes_a_whole_token(text, expected):
    with pytest.raises(UserError) as caught:
        roll_expression(text, RandomDice(Random(0)))
    assert caught.value.params == {"text": expected}


@pytest.mark.parametrize("text", ["1000d1", "x10 100d1"])
def test_dice_limit_is_inclusive(text):
    assert sum(outcome.total for outcome in roll_faces(text, *[1] * 1000).outcomes) == 1000


def test_random_input_is_refused_or_serializable_and_renderable():
    prefixes = ["", "", "", "s", "x3 ", "2#", "c", "choice", "choice["]
    operands = ["2d6", "d66", "3b4", "2r6[6]", "2u6[6]", "3", "(1d4)", "d%", "400d2"]
    tokens = [
        *"d+-*/()[] #<=%!@,ー１あ٣²\0\n😀ur0",
        *operands,
        "kh",
        "dl9",
        "e2",
        "rr1",
        "ro<3",
        "mi2",
        "t4",
        ">=4",
        "[a]",
    ]
    random, counts = Random(0), Counter()
    for _ in range(3000):
        text = "".join(
            (random.choice(prefixes), random.choice(operands), *random.choices(tokens, k=random.randrange(6)))
        )
        try:
            result = roll_expression(text, RandomDice(random))
        except UserError as error:
            assert_translated(error)
            counts["refused"] += 1
            continue
        counts["rolled"] += 1
        assert msgspec.json.decode(msgspec.json.encode(result), type=RollResult) == result, text
        rendered = render_roll(result, get_localizer(random.choice(LANGUAGES)))
        assert "\0" not in rendered and max(map(get_utf16_length, rendered.split("\n"))) < MAX_CONTENT_LENGTH, text
    assert min(counts["refused"], counts["rolled"]) > 500
