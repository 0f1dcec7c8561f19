"""A player cannot repeat secret rolls unnoticed."""

import pytest

from bot.locales import get_localizer
from bot.store.secret_rolls import MAX_STORED_ROLLS

NOTICE = get_localizer("en")("secret.opposed")
OPPOSED_CHECK_OPTIONS = {"ability": "12", "against": "Bandit 1", "their_ability": "brawl"}


async def test_secret_opposed_check_posts_a_notice_that_only_the_gm_and_the_roller_can_open(game, dice):
    await game.start_skirmish(brawl=13)
    dice.queue_rolls(check=[37])
    response = await game.aki("check", secret=True, **OPPOSED_CHECK_OPTIONS)
    assert response.public == NOTICE and "🎲 37" in response.private
    await game.restart_bot()
    details = (await game.gm.click_button("Details")).private
    assert "Aki vs Bandit 1" in details and "🎲 37" in details and "brawl 13" in details
    assert "brawl 13" not in (await game.aki.click_button("Details")).private
    assert (await game.ben.click_button("Details")).private == get_localizer("en")("details.nothing")


async def test_opposed_check_by_a_players_hidden_fighter_posts_the_notice(game):
    await game.start_skirmish()
    await game.gm("gm set", target="Aki", field="hidden", value="yes")
    assert (await game.aki("check", **OPPOSED_CHECK_OPTIONS)).public == NOTICE


async def test_gms_secret_check_posts_no_notice(game):
    await game.start_skirmish()
    response = await game.gm("check", ability="brawl", as_="Bandit 1", against="Aki", secret=True)
    assert "🎲" in response.private and not response.public


@pytest.mark.parametrize(("roll_count", "expected"), [(1, "0"), (3, "2"), (MAX_STORED_ROLLS + 2, "24 or more")])
async def test_reveal_counts_the_users_other_secret_rolls(game, roll_count, expected):
    await game.ben("roll", dice="1d6", secret=True)
    for _ in range(roll_count):
        await game.aki("check", ability="3", secret=True)
    assert (await game.aki.click_button("Reveal")).public.endswith(f"until now: {expected}")


async def test_reveal_counts_later_rolls_but_not_those_over_an_hour_earlier(game):
    for comment in ("early", "middle", "late"):
        await game.aki("roll", dice=f"1d6 {comment}", secret=True)
        await game.env.advance_time(3700)
    (label,) = await game.aki.get_suggestions("roll", "reveal", "middle")
    assert (await game.aki("roll", reveal=label)).public.endswith("until now: 1")


async def test_secret_roll_is_revealed_unchanged_and_only_by_its_owner(game):
    rolled = await game.aki("roll", dice="5d100 ambush", secret=True)
    assert not rolled.public
    await game.restart_bot()
    (suggestion,) = await game.aki.actor.autocomplete(game.channel, "roll", "reveal", "amb")
    assert await game.ben.get_suggestions("roll", "reveal") == []
    assert "no longer kept" in (await game.ben("roll", reveal=suggestion["value"])).error
    assert rolled.private.rpartition("\n")[0] in (await game.aki("roll", reveal=suggestion["value"])).public
