"""Runs the bot process, from acquiring its lock to graceful shutdown."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack

import click
import discord

from bot.app import PERMISSIONS, Jubyo, create_bot
from bot.hosting import locks, maintenance
from bot.hosting.daily_backups import DailyBackups
from bot.hosting.errors import get_token, translate_discord_errors
from bot.settings import Settings
from bot.store.database import Database

_log = logging.getLogger(__name__)
_STOP_SIGNALS = [member for member in signal.Signals if member.name in ("SIGINT", "SIGTERM", "SIGBREAK")]
_GC_ALLOCATION_THRESHOLD = 50_000
_GIL_SWITCH_INTERVAL_SECONDS = 0.0005


def configure_interpreter() -> None:
    """Make the cycle collector run less often and skip the loaded modules, and make threads yield the GIL sooner.

    At the default threshold, collection takes a third of a busy bot's time. Each discord.py interaction is a reference
    cycle that a collection may promote while it is handled, so the older generations are collected early.

    SQLite releases the GIL for every row, and beside a busy thread waits one switch interval to get it back.
    """
    sys.setswitchinterval(_GIL_SWITCH_INTERVAL_SECONDS)
    gc.freeze()
    gc.set_threshold(_GC_ALLOCATION_THRESHOLD, 0, 0)


def build_invite_url(application_id: int) -> str:
    return discord.utils.oauth_url(application_id, permissions=PERMISSIONS, scopes=("bot", "applications.commands"))


async def run_bot_process(settings: Settings, *, backup: bool = True) -> None:
    """Run the bot until it is signalled, fails or loses its lock. `backup` precedes any migration with a backup."""
    configure_interpreter()
    token, stop_event, loop = get_token(settings), asyncio.Event(), asyncio.get_running_loop()
    for stop_signal in _STOP_SIGNALS:
        # loop.add_signal_handler is not available on Windows.
        signal.signal(stop_signal, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop_event.set))
    async with (
        maintenance.connect_database(settings) as database,
        maintenance.hold_lock(locks.create_shard_lock(database, settings)) as lock,
    ):
        await maintenance.upgrade_database(database, backup=backup)
        click.echo(f"Database: {database.location}")
        bot = create_bot(settings)
        coroutines = (_run_bot(bot, token, database), lock.monitor(), stop_event.wait())
        tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
        done_tasks, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        await _shut_down_bot(bot, tasks)
        for task in done_tasks:
            task.result()
    _log.info("Stopped.")


async def _run_bot(bot: Jubyo, token: str, database: Database) -> None:
    with translate_discord_errors(), ExitStack() as stack:
        await bot.login(token)
        assert bot.application_id
        click.echo(f"Logged in as {bot.user}. Invite it to a server: {build_invite_url(bot.application_id)}")
        # Only one process at a time holds shard 0, so several processes do not duplicate the backups.
        if bot.settings.backup_count and bot.settings.serves_guild(0):
            stack.callback(asyncio.create_task(DailyBackups(database, bot.settings).run_schedule()).cancel)
        await bot.connect()


async def _shut_down_bot(bot: Jubyo, tasks: Sequence[asyncio.Task[object]]) -> None:
    """Close `bot` and cancel `tasks`. A connected bot closes first, so it can tell users that it is restarting."""
    is_connected = bot.is_ready()
    if is_connected:
        await bot.close()
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    if not is_connected:
        await bot.close()
