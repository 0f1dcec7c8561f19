"""A session manager with a real database and no gateway, for races and long runs, which simcord cannot do."""

import asyncio
import json
from unittest.mock import AsyncMock

import discord
import pytest

from bot.sessions.manager import SessionManager
from bot.sessions.requests import Requester, StartFight
from bot.store import Store
from fake_discord import payloads
from tests.support import discord_limits

GUILD_ID, CHANNEL_ID, GM_ID = 1, 2, 3


def read_checked_payload(params):
    """Return the JSON body of a request, with or without files, after checking it against Discord's limits."""
    payload = params.payload or json.loads(params.multipart[0]["value"])
    discord_limits.check_message(payload)
    return payload


class RecordingChannel:
    """Replaces the message requests of `client`, and records their payloads."""

    def __init__(self, client):
        self.posts, self.edits = [], []
        vars(client.http).update(
            send_message=self.send_message,
            edit_message=self.edit_message,
            delete_message=AsyncMock(),
            add_reaction=AsyncMock(),
        )

    async def send_message(self, channel_id, *, params):
        payload = read_checked_payload(params)
        self.posts.append(payload)
        return payloads.build_message(payloads.Message(payloads.generate_snowflake(), channel_id, [payload]))

    async def edit_message(self, channel_id, message_id, *, params):
        payload = read_checked_payload(params)
        self.edits.append(payload)
        return payloads.build_message(payloads.Message(message_id, channel_id, [payload]))


class SessionFixture:
    def __init__(self, sessions, channel):
        self.sessions, self.channel = sessions, channel

    async def submit_request(self, request, user_id=GM_ID, **options):
        return await self.sessions.submit_request(GUILD_ID, CHANNEL_ID, Requester(user_id), request, **options)

    async def get_record(self):
        return (await self.sessions.get_session(GUILD_ID, CHANNEL_ID)).record

    async def load_record(self):
        return (await self.sessions.store.journal.load_fight(CHANNEL_ID, (await self.get_record()).id))[0]

    async def wait_for_board(self):
        session = await self.sessions.get_session(GUILD_ID, CHANNEL_ID)
        while session.board.is_updating:
            await asyncio.sleep(0.001)


@pytest.fixture
async def session_fixture(settings, dice, caplog):
    store, client = Store(settings.database_url), discord.Client(intents=discord.Intents.none())
    await store.database.open()
    session_fixture = SessionFixture(SessionManager(settings, store, dice, client), RecordingChannel(client))
    await session_fixture.submit_request(StartFight("", "en"))
    yield session_fixture
    await session_fixture.sessions.close()
    await store.database.close()
    assert [record.exc_text for record in caplog.get_records("call") if record.levelname == "ERROR"] == []
