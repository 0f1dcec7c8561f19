"""A database written with schema revision 0003. Never regenerate `format-3.db`.

Its fight is on a painted, fogged map with a background. It is the enemies' turn, and Aki has queued an attack.
"""

import shutil
from pathlib import Path

import pytest

from bot.app import create_bot
from bot.settings import Settings
from fake_discord import interactions
from fake_discord.client import FakeDiscord
from fake_discord.payloads import UserContext
from tests.support.game import get_body_text

GM = UserContext(guild_id=1001, channel_id=2001, user_id=3001)
AKI = UserContext(guild_id=1001, channel_id=2001, user_id=3002)


@pytest.fixture
async def client(tmp_path, dice):
    database_path = shutil.copy(Path(__file__).with_name("format-3.db"), tmp_path)
    settings = Settings(database_url=f"sqlite:///{database_path}", board_interval=0)
    async with FakeDiscord(create_bot(settings, dice), [GM, AKI]) as fake_discord:
        yield fake_discord


async def run_command(client, user, path, **options):
    exchange = await client.run_interaction(interactions.build_command(user, path, **options))
    return exchange.messages[0].body


async def load_fight(client):
    record, _ = await client.client.sessions.store.journal.load_fight(GM.channel_id)
    return record.fight


async def test_the_map_and_the_images_are_whole(client):
    fight = await load_fight(client)
    battle_map, aki = fight.state.battle_map, next(iter(fight.fighters.values()))
    assert [row[4] for row in battle_map.rows] == ["#"] * 6 and fight.state.fog
    assert [fighter.cell.name for fighter in fight.fighters.values()] == ["B2", "D5", "H1"]
    for image_hash in (battle_map.background, aki.portrait):
        assert await client.client.sessions.store.images.load_image(GM.guild_id, image_hash)


async def test_the_queued_action_and_the_speech_are_kept(client):
    queue_text = get_body_text(await run_command(client, AKI, "queue"))
    assert "Bandit 1" in queue_text and "Now!" in queue_text
    log_text = (await run_command(client, AKI, "fight log", format="md"))["files"][0].data.decode()
    assert "Stay behind me." in log_text


async def test_a_move_can_be_undone_and_the_saved_map_loaded(client):
    await run_command(client, GM, "gm undo", steps=2)
    assert next(iter((await load_fight(client)).fighters.values())).cell.name == "A1"
    await run_command(client, GM, "map clear")
    assert (await load_fight(client)).state.battle_map is None
    await run_command(client, GM, "map load", preset="Yard")
    assert (await load_fight(client)).state.battle_map.rows[0][4] == "#"
