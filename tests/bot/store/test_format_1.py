"""Every version must open, undo and log a database written by the first release. Never regenerate the file."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from bot.app import create_bot
from bot.settings import Settings
from fake_discord import interactions
from fake_discord.client import FakeDiscord
from fake_discord.payloads import UserContext
from rules.core.enums import Part, Rank, RecoveryStatus
from rules.model.sheet import Armour, Injury, Wound
from tests.support.game import get_body_text

GM = UserContext(guild_id=1001, channel_id=2001, user_id=3001)
AKI, BEN = replace(GM, user_id=3002), replace(GM, user_id=3003)


@pytest.fixture
async def fake_discord(tmp_path, dice):
    database_path = shutil.copy(Path(__file__).with_name("format-1.db"), tmp_path)
    settings = Settings(database_url=f"sqlite:///{database_path}", board_interval=0)
    async with FakeDiscord(create_bot(settings, dice), [GM]) as client:
        yield client


async def run_command(fake_discord, user, command, **options):
    """Run `command` as `user`, and return the text of its messages and attached files."""
    exchange = await fake_discord.run_interaction(interactions.build_command(user, command, **options))
    bodies = [message.body for message in exchange.messages]
    return "\n".join(
        [get_body_text(body) for body in bodies]
        + [file.data.decode() for body in bodies for file in body.get("files", ())]
    )


async def get_fight(fake_discord):
    return (await fake_discord.client.sessions.get_session(GM.guild_id, GM.channel_id)).record.fight


async def test_all_stored_data_loads(fake_discord):
    store, fight = fake_discord.client.sessions.store, await get_fight(fake_discord)
    assert [fighter.name for fighter in fight.fighters.values()] == [
        "アキ",
        "Ben",
        "Pirate 1",
        "Pirate 2",
        "Wolf",
        "Sniper",
    ]
    aki, _, pirate, _, wolf, sniper = fight.fighters.values()
    assert (aki.form.name, aki.effects[0].name, wolf.form.brawl, sniper.hidden) == ("half-beast", "Blessed", 5, True)
    assert (pirate.held_item.weapon.power, pirate.armour, pirate.worst_rank) == (7, Armour(0, 1, 0), Rank.MEDIUM)
    guild_rulebook = (await store.guild_settings.load_settings(GM.guild_id)).build_rulebook()
    assert fight.rules.switches.wound_penalty == guild_rulebook.switches.wound_penalty == "sum"
    ben, second_character = await store.characters.list_characters(GM.guild_id, BEN.user_id)
    assert (ben.sheet.wounds, ben.sheet.disabled) == (
        (Wound(Rank.MEDIUM, 7),),
        (Injury(Part.LEFT_ARM, RecoveryStatus.DAYS, 7),),
    )
    assert ben.fight_id and not second_character.fight_id
    assert "Pirate" in await run_command(fake_discord, GM, "library show", name="Boarding")
    assert "🎲 7" in (await store.secret_rolls.list_rolls(GM.channel_id, BEN.user_id))[0].text


async def test_the_pending_prompt_can_be_answered(fake_discord, dice):
    dice.queue_rolls(attack=99)
    assert "Parried" in await run_command(fake_discord, AKI, "defend", how="parry")


async def test_the_fight_can_be_undone_to_its_start_and_redone(fake_discord):
    before = await get_fight(fake_discord)
    assert "takes back 13 steps" in await run_command(fake_discord, GM, "gm undo", steps=13)
    assert not (await get_fight(fake_discord)).fighters
    await run_command(fake_discord, GM, "gm redo", steps=13)
    after = await get_fight(fake_discord)
    assert (after.state, after.fighters) == (before.state, before.fighters)


async def test_both_fights_can_be_logged(fake_discord):
    player_log = await run_command(fake_discord, AKI, "fight log", format="md")
    assert "Ben → Pirate 1" in player_log and "Sniper" not in player_log
    assert "Sniper" in await run_command(fake_discord, GM, "fight log", format="md")
    assert "7 days" in await run_command(fake_discord, GM, "fight log", fight="The docks", format="md")
