"""Runs `jubyo`, with the given arguments, against the `LoopbackDiscord` at LOOPBACK_DISCORD_URL."""

import asyncio
import functools
import os

import discord
import yarl
from discord.gateway import DiscordWebSocket
from discord.http import Route
from discord.state import ConnectionState

from tests.support.process import disk_faults

API_PATH = "/api/v10"
GATEWAY_PATH = "/gateway"


def redirect_discord_client(url):
    Route.BASE = url + API_PATH
    DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(url + GATEWAY_PATH).with_scheme("ws")
    # discord.py waits 5 seconds between shards and 2 for late guilds. The loopback server needs neither.
    if "LOOPBACK_KEEPS_SHARD_DELAY" not in os.environ:
        discord.Client.before_identify_hook = lambda *_, **__: asyncio.sleep(0)
    ConnectionState.__init__ = functools.partialmethod(ConnectionState.__init__, guild_ready_timeout=0.1)


if __name__ == "__main__":
    redirect_discord_client(os.environ["LOOPBACK_DISCORD_URL"])
    disk_faults.install_faults()

    from bot.cli import main

    main()
