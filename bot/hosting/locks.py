"""Process locks. A process trusts its cached fights, so no other process may serve the same guilds."""

import asyncio
import logging
import zlib
from collections.abc import Sequence
from typing import Protocol

import filelock
from sqlalchemy import func, select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.hosting.errors import HostingError, summarize_error
from bot.settings import Settings
from bot.store.database import Database, list_revisions

_log = logging.getLogger(__name__)
_SHARD_LOCK_CLASS, _LAYOUT_LOCK_CLASS = 0x4A756231, 0x4A756232
_CHECK_INTERVAL_SECONDS = 1.0
_CHECK_TIMEOUT_SECONDS = 15.0
_COUNT_OTHER_LAYOUTS = text(
    "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2"
    " AND classid = :lock_class AND objid <> :layout"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)


class LockConflictError(HostingError):
    """Another process holds a conflicting lock."""


class ProcessLock(Protocol):
    async def acquire(self) -> None:
        """Acquire the lock, or raise `LockConflictError` if another process holds it."""

    async def monitor(self) -> None:
        """Run until cancelled. Raise `HostingError` if the lock is lost to another process."""

    async def release(self) -> None: ...


def create_shard_lock(database: Database, settings: Settings) -> ProcessLock:
    """Return the lock that a server holds for the shards in `settings`."""
    shard_count = settings.shard_count or 1
    return (
        _FileLock(database)
        if database.is_sqlite
        else _AdvisoryLock(database, shard_count, settings.shard_ids or range(shard_count))
    )


def create_exclusive_lock(database: Database) -> ProcessLock:
    """Return a lock that conflicts with every server, since none has a shard count of 0."""
    return _FileLock(database) if database.is_sqlite else _AdvisoryLock(database, 0, [0])


def _build_conflict_error(database: Database, detail: str = "") -> LockConflictError:
    return LockConflictError(f"Another copy of Jubyo is already running on {database.location}{detail}; stop it first.")


class _FileLock:
    """The lock for SQLite. The operating system releases it when the process exits."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = filelock.FileLock(f"{database.file}.lock", mode=0o600, blocking=False)

    async def acquire(self) -> None:
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise _build_conflict_error(self._database) from None

    async def monitor(self) -> None:
        await asyncio.Event().wait()

    async def release(self) -> None:
        self._lock.release()


class _AdvisoryLock:
    """The lock for PostgreSQL: an exclusive advisory lock per shard, and a shared one on the layout.

    The layout is the shard count and the schema revision, on which all running processes must agree.
    """

    def __init__(self, database: Database, shard_count: int, shard_ids: Sequence[int]) -> None:
        self._database = database
        self._shard_ids = shard_ids
        self._layout_key = zlib.crc32(f"{shard_count} {list_revisions()[0]}".encode()) >> 1
        self._connection: AsyncConnection | None = None

    async def acquire(self) -> None:
        connection = self._connection = await self._database.engine.connect()
        await connection.execution_options(isolation_level="AUTOCOMMIT")
        # Locking before checking ensures that, of two processes starting together, one detects the other.
        await connection.execute(select(func.pg_advisory_lock_shared(_LAYOUT_LOCK_CLASS, self._layout_key)))
        if await connection.scalar(
            _COUNT_OTHER_LAYOUTS, {"lock_class": _LAYOUT_LOCK_CLASS, "layout": self._layout_key}
        ):
            raise _build_conflict_error(self._database, ", with other shards or another version")
        for shard_id in self._shard_ids:
            if not await connection.scalar(select(func.pg_try_advisory_lock(_SHARD_LOCK_CLASS, shard_id))):
                raise _build_conflict_error(self._database, f", as shard {shard_id}")

    async def monitor(self) -> None:
        """Reacquire the locks whenever the server drops the connection, which releases them."""
        while True:
            await asyncio.sleep(_CHECK_INTERVAL_SECONDS)
            try:
                async with asyncio.timeout(_CHECK_TIMEOUT_SECONDS):
                    if self._connection:
                        await self._connection.execute(select(1))
                    else:
                        await self.acquire()
            except HostingError:
                raise
            except Exception as error:
                _log.warning("The database is unreachable; retrying: %s", summarize_error(error))
                await self.release()

    async def release(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            # A connection returned to the pool would keep its locks.
            await connection.invalidate()
            await connection.close()
