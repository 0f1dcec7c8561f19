"""The messages that /roll sends."""

import pytest

from bot.locales import get_localizer
from bot.views.common.layout import MAX_LAYOUT_LENGTH
from bot.views.common.text import get_utf16_length
from tests.support.game import get_text


@pytest.mark.parametrize(
    ("expression", "faces", "expected"),
    [
        ("2d12+3 kh1", [4, 9], "🎲 **12**\n2d12kh1 [~~4~~, 9] + 3"),
        ("3d8 dl1", [2, 5, 7], "🎲 **12**\n3d8dl1 [~~2~~, 5, 7]"),
        ("2d8 e8", [8, 3, 2], "🎲 **13**\n2d8e8 [8!, 3, 2]"),
        ("2d6rr1mi3", [1, 4, 2], "🎲 **7**\n2d6rr1mi3 [~~1~~, 2→3, 4]"),
        ("4d10 t8", [9, 8, 2, 5], "🎲 **2** successes\n4d10t8 [**9**, **8**, 2, 5]"),
        ("2B6>=4", [3, 4], "🎲 **1** success\n2b6 [3, **4**] ≥ 4"),
        ("2B6 loot", [3, 4], "🎲 2b6 [3, 4] · loot"),
        ("2R6>=5", [5, 2, 1], "🎲 **1** success\n2r6[>=5] [**5!**, 2, 1] ≥ 5"),
        ("2U6[6]+3", [6, 1, 4], "🎲 Highest **10** · Total **14**\n2u6[>=6] [6+1→7, 4] +3"),
        ("1d10+1 axe + 1d4 frost", [6, 3], "🎲 **10**\n1d10 [6] + 1 (axe) + 1d4 [3] (frost)"),
        ("1d20 % 5", [17], "🎲 **2**\n1d20 [17] % 5"),
        ("1d6/2U", [5], "🎲 **3**\n1d6 [5] ÷ 2 (rounded up)"),
        ("D66", [5, 2], "🎲 **52**\n1d66 [52]"),
        ("2#1d8+10 arrows", [3, 8], "🎲 2 rolls · arrows\n1. **13** · 1d8 [3] + 10\n2. **18** · 1d8 [8] + 10"),
        ("1d4[**@here]", [1], "🎲 **1**\n1d4 [1] (\\*\\*@\u200bhere)"),
        ("choice[||a||,<@1>]", [1], "🎲 **\\|\\|a\\|\\|**\nChosen from: \\|\\|a\\|\\|, \\<@\u200b1\\>"),
    ],
)
async def test_roll_posts_the_total_and_every_die(game, dice, expression, faces, expected):
    dice.queue_rolls(roll=faces)
    assert (await game.aki("roll", dice=expression)).public == f"### {expected}"


async def test_second_roll_after_a_japanese_comma_is_refused(game):
    assert "“1d12” looks like part of the roll" in (await game.aki("roll", dice="1d8、1d12")).error


async def test_secret_prefix_replies_privately_until_revealed(game, dice):
    dice.queue_rolls(roll=[3, 4])
    response = await game.aki.set_locale("ja")("roll", dice="S2B6>=4")
    assert not response.public and response.private.startswith("### 🎲 成功数 **1**\n2b6 [3, **4**] ≥ 4\n")
    revealed = await game.aki.click_button(get_localizer("ja")("button.reveal"))
    assert "2b6 [3, **4**] ≥ 4" in revealed.public.splitlines()


@pytest.mark.parametrize(
    ("expression", "is_split"),
    [("S1000d100000kh1", True), ("Sx100 10d100000kh1", True), ("Sx10 choice[" + "*,😀," * 46 + "]", False)],
)
async def test_long_secret_roll_is_split_between_markup_and_revealed_whole(game, expression, is_split):
    response = await game.aki("roll", dice=expression)
    revealed = await game.aki.click_button(get_localizer("en")("button.reveal"))
    assert not response.public and (len(response.messages) > 1) == is_split
    assert response.private.rpartition("\n")[0] in revealed.public
    for message in (*response.messages, *revealed.messages):
        assert get_utf16_length(get_text(message)) <= MAX_LAYOUT_LENGTH and get_text(message).count("~~") % 2 == 0


async def test_roll_normalizes_input_and_shows_each_die(game):
    heading, calculation = (await game.aki("roll", dice="４d1kh3＋2>=5 # **x @everyone")).public.split("\n")
    assert heading == "### 🎲 **5** · ✅ **Success** · \\*\\*x @\u200beveryone"
    assert calculation.startswith("4d1kh3 [") and calculation.endswith("] + 2 ≥ 5") and calculation.count("~~1~~") == 1
    assert (await game.aki("roll", dice="1000d1kh1")).public.count("~~1~~") == 999
    assert "Say what to roll" in (await game.aki("roll")).error
