"""Buttons and exports that release 0.1.0 produced from `format-1.db`. Never regenerate these fixtures."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest
from sqlalchemy import select

from bot.app import create_bot
from bot.settings import Settings
from bot.store.schema import steps
from fake_discord import interactions
from fake_discord.client import FakeDiscord
from fake_discord.payloads import UserContext
from rules.model.catalogue import Catalogue
from tests.support.dice import ScriptedDice

DIRECTORY = Path(__file__).parent
SCENARIOS = json.loads((DIRECTORY / "buttons-0.1.0.json").read_text(encoding="utf-8"))
CLICKS = [
    pytest.param(scenario["setup"], click, id=f"{name}-{click['custom_id']}-{click['value']}")
    for name, scenario in SCENARIOS.items()
    for click in scenario["clicks"]
]
GUILD_ID, CHANNEL_ID, GM_ID, PLAYER_ID, NEWCOMER_ID = 1001, 2001, 3001, 3002, 3009


def get_user(user_id):
    return UserContext(GUILD_ID, CHANNEL_ID, user_id)


@pytest.fixture
async def fake_discord(tmp_path):
    database_path = shutil.copy(DIRECTORY.parent / "bot/store/format-1.db", tmp_path)
    settings = Settings(database_url=f"sqlite:///{database_path}", board_interval=0)
    async with FakeDiscord(create_bot(settings, ScriptedDice(seed=1)), [get_user(GM_ID)]) as client:
        yield client


async def run_command(fake_discord, user_id, path, /, **options):
    return (
        await fake_discord.run_interaction(interactions.build_command(get_user(user_id), path, **options))
    ).messages[0]


@pytest.mark.parametrize(("setup", "click"), CLICKS)
async def test_posted_button_has_the_same_effect(fake_discord, setup, click):
    for user_id, path, options in setup:
        await run_command(fake_discord, user_id, path, **options)
    user, message = get_user(click["user"]), await run_command(fake_discord, click["user"], "help")
    if click["value"]:
        interaction = interactions.build_menu_selection(user, message, click["custom_id"], click["value"])
    else:
        interaction = interactions.build_button_click(user, message, click["custom_id"])
    exchange = await fake_discord.run_interaction(interaction)

    assert "⛔" not in repr(exchange.reply)
    query = select(steps.c.events).where(steps.c.interaction == exchange.id)
    events = [
        json.loads(row.events)[1][0] for row in await fake_discord.client.sessions.store.database.fetch_rows(query)
    ]
    if click["event"] is None:
        assert not events
    else:
        assert events[0].items() >= click["event"].items()


def decode_export(data):
    document = json.loads(data)
    assert document.pop("format") == 1
    return msgspec.convert({key.replace("characters", "npcs"): value for key, value in document.items()}, Catalogue)


@pytest.mark.parametrize("extension", ["json", "csv"])
@pytest.mark.parametrize(("command", "owner_id"), [("character", PLAYER_ID), ("library", GM_ID)])
async def test_released_export_imports_without_loss(fake_discord, command, owner_id, extension):
    path = DIRECTORY / f"{command}-0.1.0.{extension}"
    await run_command(
        fake_discord, NEWCOMER_ID, f"{command} import", file=fake_discord.api.add_upload(path.name, path.read_bytes())
    )
    expected = decode_export(path.with_suffix(".json").read_bytes())
    for user_id in (NEWCOMER_ID, owner_id):
        message = await run_command(fake_discord, user_id, f"{command} export", format="json")
        data = message.body["files"][0].data
        if (command, extension, user_id) == ("library", "csv", NEWCOMER_ID):
            # The CSV refers to the catalogue's Wolf by name, so the import has the fields that it has gained since.
            document = json.loads(data)
            wolf = document["encounters"][0]["troops"][1]["sheet"]
            assert (wolf.pop("temperament"), wolf["forms"][0].pop("animal")) == ("brute", True)
            assert [manoeuvre["name"] for manoeuvre in wolf.pop("manoeuvres")] == ["Howl"]
            data = json.dumps(document)
        assert decode_export(data) == expected
