"""Helpers for tests of guild settings and of isolation between guilds."""

import discord
from sqlalchemy import select

from bot.store import schema
from bot.store.guild_settings import GuildSettingsStore
from tests.support.game import SimulatedUser


async def load_guild_settings(game):
    return await GuildSettingsStore(game.sessions.store.database).load_settings(game.guild.id)


async def dump_tables(game):
    return {
        table.name: set(await game.sessions.store.database.fetch_rows(select(table)))
        for table in schema.metadata.sorted_tables
    }


def create_other_guild(game):
    """Create a second guild. Return it and a member who has Manage Server."""
    guild = game.env.create_guild()
    role = guild.create_role("Managers", permissions=discord.Permissions(manage_guild=True))
    member = guild.add_member(game.env.create_user("Stranger"), roles=[role])
    return guild, SimulatedUser(game, member, guild.create_text_channel("theirs"))
