"""Diagnoses the token, permissions, database and backups. It changes nothing, so it is safe while the bot runs."""

import os
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import NamedTuple

import discord
from sqlalchemy import func, select, text

from bot.app import PERMISSIONS
from bot.hosting import backups, maintenance
from bot.hosting.daily_backups import BACKUP_INTERVAL, DailyBackups
from bot.hosting.errors import HostingError, get_token, translate_discord_errors
from bot.hosting.server import build_invite_url
from bot.settings import Settings
from bot.store.database import Database, list_revisions
from bot.store.schema import fights

_GUILD_PAGE_SIZE = 200


class Diagnostic(NamedTuple):
    is_ok: bool
    message: str


async def run_checks(settings: Settings) -> list[Diagnostic]:
    diagnostics = []
    for check in (_check_discord, _check_database):
        try:
            async for diagnostic in check(settings):
                diagnostics.append(diagnostic)  # noqa: PERF401
        except HostingError as error:
            diagnostics.append(Diagnostic(False, str(error)))
    return diagnostics


async def _check_discord(settings: Settings) -> AsyncIterator[Diagnostic]:
    token = get_token(settings)
    async with discord.Client(intents=discord.Intents(guilds=True)) as client:
        with translate_discord_errors():
            await client.login(token)
            application = client.application
            assert application
            yield Diagnostic(
                True, f"The token is that of {client.user}. Invite link: {build_invite_url(application.id)}"
            )
            if application.interactions_endpoint_url:
                yield Diagnostic(False, "Commands cannot reach the bot until its Interactions Endpoint URL is cleared.")
            if application.bot_require_code_grant:
                yield Diagnostic(False, "The invite link cannot work until Requires OAuth2 Code Grant is turned off.")
            # Client.fetch_guilds discards each guild's permissions, so this calls the endpoint that it wraps.
            # One page is a sufficient sample of a large bot, and avoids its rate limit.
            guilds = await client.http.get_guilds(_GUILD_PAGE_SIZE, with_counts=False)
    missing_by_guild = [
        (guild, names) for guild in guilds if (names := _list_missing_permissions(int(guild.get("permissions", 0))))
    ]
    for guild, names in missing_by_guild:
        yield Diagnostic(False, f"In the server {guild['name']!r} ({guild['id']}) the bot lacks {', '.join(names)}.")
    if not guilds:
        yield Diagnostic(True, "The bot is in no server yet; open the invite link.")
    elif not missing_by_guild:
        yield Diagnostic(True, f"The bot has its permissions in every server checked ({len(guilds)}).")


def _list_missing_permissions(granted: int) -> list[str]:
    """Return the display names of the required permissions that the bit field `granted` lacks."""
    if discord.Permissions(granted).administrator:
        return []
    missing = discord.Permissions(PERMISSIONS.value & ~granted)
    # discord.py yields view_channel under its old name, read_messages.
    names = (name.replace("read_messages", "view_channel") for name, is_set in missing if is_set)
    return [name.replace("_", " ").title() for name in names]


async def _check_database(settings: Settings) -> AsyncIterator[Diagnostic]:
    async with maintenance.connect_database(settings) as database:
        revision = await maintenance.get_supported_revision(database)
        if database.is_sqlite:
            await _check_sqlite_file(database)
        if revision is None:
            yield Diagnostic(True, f"The database at {database.location} will be set up at the first start.")
        elif revision != list_revisions()[0]:
            yield Diagnostic(
                True, f"The database at {database.location} will be backed up and upgraded at the next start."
            )
        else:
            [(open_count,)] = await database.fetch_rows(select(func.count(fights.c.open_in)))
            yield Diagnostic(True, f"The database at {database.location} is up to date (open fights: {open_count}).")
        if revision is not None:
            yield await check_daily_backups(database, settings, datetime.now(UTC))
        if paths := backups.list_retained_copies(database) + DailyBackups(database, settings).list_unrotated_backups():
            names = ", ".join(map(str, paths))
            yield Diagnostic(True, f"These copies are not rotated, and keep erased data until you delete them: {names}")


async def check_daily_backups(database: Database, settings: Settings, now: datetime) -> Diagnostic:
    if not settings.backup_count:
        return Diagnostic(True, "Daily backups are off (BACKUP_COUNT=0).")
    daily_backups = DailyBackups(database, settings)
    is_overdue, message = False, f"There is no daily backup in {daily_backups.directory} yet."
    if existing_backups := daily_backups.list_backups():
        created_at, path = existing_backups[-1]
        is_overdue = now - created_at > 2 * BACKUP_INTERVAL
        message = f"The last daily backup is {path}, from {created_at:%Y-%m-%d %H:%M} UTC."
    if error := await daily_backups.get_last_error():
        return Diagnostic(False, f"{message} The last attempt failed: {error}.")
    if is_overdue:
        return Diagnostic(False, f"{message} It is over two days old; backups are made only while the bot runs.")
    return Diagnostic(True, message)


async def _check_sqlite_file(database: Database) -> None:
    directory = next(parent for parent in database.file.parents if parent.exists())
    if not (directory.is_dir() and os.access(directory, os.W_OK)):
        raise HostingError(f"The database needs to write in {directory}, and cannot.")
    if database.file.exists():
        if not os.access(database.file, os.W_OK):
            raise HostingError(f"The database at {database.location} is read-only to this user.")
        if (await database.fetch_rows(text("PRAGMA quick_check")))[0][0] != "ok":
            raise HostingError(f"The database at {database.location} is damaged; restore a backup.")
