"""Database operations for the CLI: connect, upgrade, back up, restore and erase."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from bot.hosting import backups, locks
from bot.hosting.errors import HostingError, translate_database_errors
from bot.hosting.file_permissions import restrict_permissions
from bot.settings import Settings
from bot.store import guild_erasure, sqlite_purge
from bot.store.database import Database, list_revisions
from bot.store.postgres_url import UrlOptionError
from bot.store.privacy.erasure_queue import ErasureQueue, ErasureRequest
from bot.store.sqlite_connection import MIN_SQLITE_VERSION

_log = logging.getLogger(__name__)
_ERASURE_TIMEOUT_SECONDS = 60.0


@asynccontextmanager
async def connect_database(settings: Settings) -> AsyncIterator[Database]:
    """Yield the configured database, translating its errors to `HostingError`, and close it afterwards."""
    try:
        database = Database(settings.database_url)
    except ModuleNotFoundError:
        raise HostingError('PostgreSQL needs the postgres extra; install Jubyo again as ".[postgres]".') from None
    except UrlOptionError as error:
        raise HostingError(f"The PostgreSQL URL cannot be used ({error}).") from None
    try:
        if database.is_sqlite and sqlite3.sqlite_version_info < MIN_SQLITE_VERSION:
            raise HostingError(
                f"Jubyo needs SQLite {'.'.join(map(str, MIN_SQLITE_VERSION))} or later, and this Python has"
                f" {sqlite3.sqlite_version}; install a newer build of Python, or use PostgreSQL."
            )
        with translate_database_errors(database.location):
            yield database
    finally:
        await database.close()


@asynccontextmanager
async def hold_lock(lock: locks.ProcessLock) -> AsyncIterator[locks.ProcessLock]:
    try:
        await lock.acquire()
        yield lock
    finally:
        await lock.release()


async def _get_revision(database: Database) -> str | None:
    # SQLite would treat a file of 0 or 1 bytes as a new database, and delete its write-ahead log.
    if database.is_sqlite and database.file.is_file() and database.file.stat().st_size <= 1:
        raise HostingError(
            f"The database at {database.location} is an empty file, as after a failed copy;"
            " restore a backup, or delete the file to start with no data."
        )
    return await database.get_revision()


async def get_supported_revision(database: Database) -> str | None:
    """Return the database's revision, or None. Raise `HostingError` if a newer version has migrated it."""
    revision = await _get_revision(database)
    if revision is not None and revision not in list_revisions():
        raise HostingError(
            f"The database at {database.location} is from a newer version of Jubyo; upgrade Jubyo, or restore a backup."
        )
    return revision


async def upgrade_database(database: Database, *, backup: bool = True) -> None:
    """Apply pending migrations, after a backup if `backup` is true. The caller must hold a process lock."""
    revision = await get_supported_revision(database)
    if backup and revision and revision != list_revisions()[0]:
        backup_path = await asyncio.to_thread(backups.create_migration_backup, database, revision)
        _log.info("The database is being upgraded. A backup is at %s", backup_path)
    await database.open()
    if database.is_sqlite:
        restrict_permissions(database.file)
    await _run_pending_vacuum(database)


async def _run_pending_vacuum(database: Database) -> None:
    if database.is_sqlite:
        try:
            await asyncio.to_thread(sqlite_purge.run_pending_vacuum, database.file)
        except sqlite3.OperationalError as error:
            _log.warning("The pending VACUUM failed, and will be retried at the next start: %s", error)


async def check_database_exists(database: Database) -> None:
    if await _get_revision(database) is None:
        raise HostingError(f"There is no Jubyo database at {database.location}; check DATABASE_URL.")


async def back_up_database(settings: Settings, target: Path, *, overwrite: bool) -> None:
    async with connect_database(settings) as database:
        await check_database_exists(database)
        await asyncio.to_thread(backups.create_backup, database, target, overwrite=overwrite)


async def restore_database(settings: Settings, source: Path) -> Path | None:
    async with connect_database(settings) as database:
        if not database.is_sqlite:
            raise HostingError(
                "On PostgreSQL, restore into an empty database with pg_restore --no-owner --dbname URL FILE."
            )
        async with hold_lock(locks.create_exclusive_lock(database)):
            replaced_path = await asyncio.to_thread(backups.restore_backup, database, source)
            restrict_permissions(database.file)
            return replaced_path


async def erase_guild(settings: Settings, guild_id: int) -> None:
    """Erase the guild's data directly, or through the running bot if there is one."""
    async with connect_database(settings) as database:
        await check_database_exists(database)
        try:
            async with hold_lock(locks.create_exclusive_lock(database)):
                await upgrade_database(database)
                await _apply_erasure(database, guild_id)
        except locks.LockConflictError:
            await _request_erasure(database, guild_id)


async def _apply_erasure(database: Database, guild_id: int) -> None:
    """Erase `guild_id`. The request is queued first, so that the bot completes an interrupted erasure."""
    queue = ErasureQueue(database)
    await queue.add_requests([ErasureRequest(guild_id)])
    await guild_erasure.erase_guild(database, guild_id)
    for request_key, request in (await queue.list_requests()).items():
        if request.guild_id == guild_id:
            await queue.remove_request(request_key)
    await database.purge_deleted_data()
    await _run_pending_vacuum(database)


async def _request_erasure(database: Database, guild_id: int) -> None:
    await get_supported_revision(database)
    queue = ErasureQueue(database)
    request_keys = await queue.add_requests([ErasureRequest(guild_id)])
    if not await queue.wait_for_completion(request_keys, _ERASURE_TIMEOUT_SECONDS):
        raise HostingError(
            f"The erasure of server {guild_id} did not finish in {_ERASURE_TIMEOUT_SECONDS:g} seconds. It stays queued"
            " for the process with that server's shard; check that it is running this version, and read its log."
        )
