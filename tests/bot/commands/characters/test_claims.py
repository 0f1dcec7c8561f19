"""A saved character is claimed by at most one fight, and is read-only while claimed."""

import asyncio

import pytest

from bot.sessions.requests import Requester
from rules.core.enums import Rank
from rules.core.errors import UserError
from rules.model.actions import Join
from rules.model.fighter import Claim
from tests.support.characters import create_wounded_character, end_fight, get_saved_character


async def start_two_fights(game):
    other_channel = game.guild.create_text_channel("other")
    await game.aki("character create", name="Aki", brawl=5)
    await game.gm("fight start")
    await game.gm.in_channel(other_channel)("fight start")
    return other_channel


async def test_character_cannot_join_two_fights(game):
    other_channel = await start_two_fights(game)
    await game.aki("fight join")
    assert "another fight" in (await game.aki.in_channel(other_channel)("fight join")).error


async def test_concurrent_joins_claim_a_character_once(game):
    other_channel = await start_two_fights(game)
    aki = await get_saved_character(game.aki, "Aki")
    join, channels = Join(aki.sheet, None, Claim(aki.id, aki.revision)), (game.channel, other_channel)
    results = await asyncio.gather(
        *(
            game.sessions.submit_request(game.guild.id, channel.id, Requester(game.aki.id), join)
            for channel in channels
        ),
        return_exceptions=True,
    )
    assert [result.reason for result in results if isinstance(result, Exception)] == ["character.taken"]
    (winner,) = [
        record for record in [await game.load_record(channel) for channel in channels] if record.fight.fighters
    ]
    assert (await get_saved_character(game.aki, "Aki")).fight_id == winner.id


async def test_stale_write_is_refused(game):
    await start_two_fights(game)
    store, first = game.sessions.store.characters, await get_saved_character(game.aki, "Aki")
    await game.aki("character edit", brawl=6)
    second = await get_saved_character(game.aki, "Aki")
    with pytest.raises(UserError, match=r"character\.changed"):
        await store.save_sheets([(first, first.sheet)])
    join = Join(first.sheet, None, Claim(first.id, first.revision))
    with pytest.raises(UserError, match=r"character\.taken"):
        await game.sessions.submit_request(game.guild.id, game.channel.id, Requester(game.aki.id), join)
    await game.aki("fight join")
    for stale_write in (store.save_sheets([(second, first.sheet)]), store.delete_character(second)):
        with pytest.raises(UserError, match=r"character\.changed"):
            await stale_write
    assert (await get_saved_character(game.aki, "Aki")).sheet == second.sheet


async def test_claimed_character_cannot_be_changed(game):
    await create_wounded_character(game, wounds="dying")
    await game.aki("character delete", character="Aki")
    await game.gm("fight start")
    await game.aki("fight join")
    before = await get_saved_character(game.aki, "Aki")
    for user, command, options in (
        (game.aki, "character edit", {"brawl": 9}),
        (game.aki, "character equip", {"weapon": "rifle"}),
        (game.aki, "character form", {"name": "wolf"}),
        (game.aki, "character rest", {"days": 1}),
        (game.aki, "character delete", {"character": "Aki"}),
        (game.aki, "character import", {"file": ("a.csv", b"name,brawl\nNew,1\nAki,9\n"), "replace": True}),
        (game.gm, "party days", {"days": 1}),
        (game.gm, "party treat", {}),
        (game.gm, "party restock", {}),
    ):
        assert f"fighting in <#{game.channel.id}>" in (await user(command, **options)).error
    assert "fighting" in (await game.aki.click_button("Delete")).error
    assert await game.sessions.store.characters.list_characters(game.guild.id, game.aki.id) == [before]


async def test_resting_before_rejoining_does_not_heal_the_fighter(game):
    await start_two_fights(game)
    await game.aki("fight join")
    await game.gm("gm begin")
    await game.gm("gm damage", target="Aki", power=8)
    await game.aki("fight leave")
    assert "7 days of rest" in (await game.aki("character rest", days=7)).public
    assert (await get_saved_character(game.aki, "Aki")).sheet.wounds == ()
    await game.aki("fight join")
    await game.gm.click_button("Let")
    assert (await game.get_fighter("Aki")).worst_rank is Rank.MEDIUM
    await end_fight(game.gm)
    assert (await get_saved_character(game.aki, "Aki")).sheet.worst_rank is Rank.MEDIUM


@pytest.mark.parametrize("scenario", ["none", "deleted", "assigned", "kicked", "dead", "waiting"])
async def test_withdraw_releases_the_claim(game, scenario):
    other_channel = await start_two_fights(game)
    gm = game.gm.in_channel(other_channel)
    await gm("gm add", name="Bandit")
    if scenario == "waiting":
        await gm("gm begin")
    await game.aki.in_channel(other_channel)("fight join")
    if scenario != "waiting":
        await gm("gm damage", target="Aki", power=99 if scenario == "dead" else 8)
    if scenario == "deleted":
        await game.env.bot.get_channel(other_channel.id).delete()
    elif scenario == "assigned":
        await gm("gm assign", fighter="Aki", user=game.ben)
    elif scenario == "kicked":
        await gm("gm kick", user=game.aki)
    await game.restart_bot()

    assert "in no fight" in (await game.aki("character withdraw")).private
    aki = await get_saved_character(game.aki, "Aki")
    assert aki.fight_id is None
    assert aki.sheet.worst_rank is {"dead": Rank.DEAD, "waiting": Rank.UNHURT}.get(scenario, Rank.MEDIUM)
    assert "empty" in (await game.gm("party show")).error
