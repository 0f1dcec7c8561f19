"""Erasure of a guild's data after the bot is removed from it."""

from types import SimpleNamespace
from unittest.mock import AsyncMock

import discord
import pytest

from bot.store import guild_erasure
from bot.store.guild_settings import GuildSettings
from tests.support.guilds import create_other_guild, dump_tables

DAY_SECONDS = 86_400
ABSENT_GUILD_ID = 1 << 22
"""A guild of shard 1 of 2, which the bot is not in."""


async def check_after_days(game, day_count):
    """Advance the clock, run the periodic check, and return the ids of the guilds that still have data."""
    await game.env.advance_time(day_count * DAY_SECONDS)
    await game.env.bot.privacy.retention.check_guilds()
    return await guild_erasure.list_guild_ids(game.sessions.store.database)


async def store_settings(game, guild_id):
    await game.sessions.store.guild_settings.save_settings(guild_id, GuildSettings(open_numbers=True))


async def remove_bot(game):
    await game.env.bot.get_guild(game.guild.id).leave()
    await game.env.settle()


async def test_guild_is_erased_30_days_after_removal(game):
    other_guild, manager = create_other_guild(game)
    await manager("fight start")
    before = await dump_tables(game)
    await game.start_skirmish()
    await remove_bot(game)
    await game.restart_bot()

    assert await check_after_days(game, 29.9) == {game.guild.id, other_guild.id}
    assert await check_after_days(game, 0.2) == {other_guild.id}
    after = await dump_tables(game)
    assert after["steps"] == before["steps"] and after["notes"] == before["notes"]


async def test_removal_while_offline_is_dated_when_it_is_noticed(game):
    await store_settings(game, ABSENT_GUILD_ID)
    assert await check_after_days(game, 100) == {ABSENT_GUILD_ID}
    assert await check_after_days(game, 29) == {ABSENT_GUILD_ID}
    assert await check_after_days(game, 1.1) == set()


async def test_invitation_cancels_the_erasure(game):
    await game.start_skirmish()
    guild = game.env.bot.get_guild(game.guild.id)
    await remove_bot(game)
    assert list(await game.sessions.store.metadata.list_values("removed.")) == [str(guild.id)]
    # simcord cannot create a guild with the id of one that the bot has left.
    await game.env.bot.on_guild_join(guild)
    assert await check_after_days(game, 31) == {guild.id}


async def test_invitation_while_offline_cancels_the_erasure(game):
    await store_settings(game, game.guild.id)
    await game.env.bot.privacy.retention.record_removal(game.guild.id)
    assert await check_after_days(game, 31) == {game.guild.id}
    assert await game.sessions.store.metadata.list_values("removed.") == {}


async def test_unavailable_guild_is_kept(game):
    await game.start_skirmish()
    game.env.backend.emit("GUILD_DELETE", {"id": str(game.guild.id), "unavailable": True})
    await game.env.settle()
    assert await check_after_days(game, 1) == await check_after_days(game, 100) == {game.guild.id}
    assert await game.sessions.store.metadata.list_values("removed.") == {}


async def test_guild_missing_only_from_the_gateway_cache_is_kept(game, monkeypatch):
    await store_settings(game, game.guild.id)
    monkeypatch.setattr(game.env.bot, "get_guild", lambda _: None)
    assert await check_after_days(game, 1) == await check_after_days(game, 100) == {game.guild.id}


@pytest.mark.parametrize(("error_type", "status"), [(discord.Forbidden, 403), (discord.NotFound, 404)])
async def test_error_without_a_discord_code_does_not_confirm_a_removal(game, monkeypatch, error_type, status):
    await store_settings(game, ABSENT_GUILD_ID)
    await check_after_days(game, 1)
    error = error_type(SimpleNamespace(status=status, reason=""), "Blocked by a proxy")
    with monkeypatch.context() as patch:
        patch.setattr(game.env.bot, "fetch_guild", AsyncMock(side_effect=error))
        with pytest.raises(error_type, match="proxy"):
            await check_after_days(game, 31)
    assert await guild_erasure.list_guild_ids(game.sessions.store.database) == {ABSENT_GUILD_ID}
    assert await check_after_days(game, 0) == set()


async def test_guild_that_uses_commands_without_the_bot_user_is_kept(game):
    await store_settings(game, ABSENT_GUILD_ID)
    await check_after_days(game, 1)
    game.env.bot.privacy.retention.record_interaction(ABSENT_GUILD_ID)
    assert await check_after_days(game, 100) == {ABSENT_GUILD_ID}


async def test_nothing_is_erased_before_the_client_is_ready(game, monkeypatch):
    await store_settings(game, ABSENT_GUILD_ID)
    monkeypatch.setattr(game.env.bot, "is_ready", lambda: False)
    assert await check_after_days(game, 1) == await check_after_days(game, 100) == {ABSENT_GUILD_ID}


@pytest.mark.parametrize(
    ("overrides", "expected_ids"),
    [
        ({"shard_count": 2, "shard_ids": [0]}, {ABSENT_GUILD_ID}),
        ({"shard_count": 2, "shard_ids": [1]}, set()),
        ({"guild_retention_days": 0}, {ABSENT_GUILD_ID}),
        ({"guild_retention_days": 101}, {ABSENT_GUILD_ID}),
    ],
)
async def test_settings_select_what_expires(game, overrides, expected_ids):
    await store_settings(game, ABSENT_GUILD_ID)
    for name, value in overrides.items():
        setattr(game.settings, name, value)
    await check_after_days(game, 1)
    assert await check_after_days(game, 100) == expected_ids


async def test_direct_message_data_never_expires(game):
    await store_settings(game, 0)
    await game.aki.actor.user.slash("roll", dice="1d6", secret=True)
    before = await dump_tables(game)
    await check_after_days(game, 1)
    await check_after_days(game, 100)
    assert await dump_tables(game) == before
