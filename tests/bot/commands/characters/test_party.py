"""/party and the aftermath buttons."""

from unittest.mock import AsyncMock

from rules.core.enums import Rank
from rules.model.sheet import Wound
from tests.support.characters import click_copied_button, create_wounded_character, end_fight, get_saved_character
from tests.support.game import SimulatedUser


async def test_aftermath_button_passes_days_once(game, monkeypatch):
    await create_wounded_character(game, wounds="serious")
    assert "Only a GM" in (await game.aki.click_button("Pass days")).error
    await game.gm.click_button("Pass days")
    assert "Only a GM" in (await click_copied_button(game.aki, game.gm, "7 days")).error
    before = await game.sessions.store.parties.list_members(game.guild.id, game.gm.id)
    assert "7 days pass" in (await game.gm.click_button("7 days")).public
    assert "passed already" in (await game.gm.click_button("7 days")).error
    with monkeypatch.context() as patch:
        # Simulate a second click that read the party before the first click committed.
        patch.setattr(game.sessions.store.parties, "list_members", AsyncMock(return_value=before))
        assert "passed already" in (await game.gm.click_button("7 days")).error
    assert (await get_saved_character(game.aki, "Aki")).sheet.wounds == (Wound(Rank.SERIOUS, 23),)

    await game.gm.click_button("Pass days")
    assert "whole number" in (await game.gm.submit_form(await game.gm.click_button("Other…"), days="two")).error
    assert "serious (20 days)" in (await game.gm.submit_form(await game.gm.click_button("Other…"), days="３")).public


async def test_treat_and_restock_update_the_sheet(game):
    await create_wounded_character(game, wounds="dying", disabled="left eye", loaded="1")
    assert "Only a GM" in (await game.aki.click_button("Treat")).error
    assert "serious (30 days)" in (await game.gm.click_button("Treat")).public
    assert "needs treatment" in (await game.gm.click_button("Treat")).error
    assert await game.gm.get_suggestions("party treat", "part", character="Aki") == ["left eye"]
    await game.gm("party treat", character="Aki", part="左目")
    assert "pistol 15/15" in (await game.gm("party restock")).public
    sheet = (await get_saved_character(game.aki, "Aki")).sheet
    assert (sheet.disabled, sheet.spare) == ((), {"9mm": 45})
    await game.gm("party restock", rounds=100)
    assert (await get_saved_character(game.aki, "Aki")).sheet.spare == {"9mm": 100}


async def test_house_rules_set_the_recovery_days(game):
    tables = b"[ranks.serious]\ndays = 10\n"
    assert not (await game.admin("setup tables", file=("rules.toml", tables))).private.startswith("⛔")
    await create_wounded_character(game, wounds="dying")
    assert "serious (10 days)" in (await game.gm("party treat")).public


async def test_party_is_scoped_to_one_gm_and_guild(game):
    await create_wounded_character(game, wounds="dying")
    assert "brawl **5**" in (await game.gm("party show", character="Aki")).private
    other_guild = game.env.create_guild()
    gm_in_other_guild = SimulatedUser(
        game, other_guild.add_member(game.gm.actor.user), other_guild.create_text_channel("table")
    )
    for other_user in (game.ben, gm_in_other_guild):
        assert await other_user.get_suggestions("party show", "character") == []
        for command, options in (("show", {}), ("days", {"days": 1}), ("treat", {}), ("restock", {}), ("drop", {})):
            assert "empty" in (await other_user(f"party {command}", character="Aki", **options)).error
    assert "over" in (await click_copied_button(gm_in_other_guild, game.gm, "Treat")).error
    await game.gm("party drop", character="Aki")
    assert "in your party" in (await game.gm.click_button("Treat")).error
    assert (await get_saved_character(game.aki, "Aki")).sheet.worst_rank is Rank.DYING


async def test_party_members_with_one_name_are_distinguishable(game):
    await game.gm("fight start")
    for player in (game.aki, game.ben):
        await player("character create", name="Dan")
        await player("fight join")
    await end_fight(game.gm)
    assert "more than one" in (await game.gm("party drop", character="Dan")).error
    first, _ = await game.gm.get_suggestions("party drop", "character")
    await game.gm("party drop", character=first)
    listing = (await game.gm("party show")).private
    assert "@\u200bBen" in listing and f"<@{game.aki.id}>" not in listing
