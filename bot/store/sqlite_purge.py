"""Removes the remains of deleted rows from a SQLite file and its write-ahead log.

`secure_delete` zeroes a deleted row, but not the stale copies that page splits have left in unallocated space, nor rows
deleted without that pragma. Only VACUUM removes those.
"""

import asyncio
import logging
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from bot.store.sqlite_connection import apply_pragmas
from bot.store.writer import Writer

_log = logging.getLogger(__name__)
_MAX_ONLINE_VACUUM_BYTES = 25_000_000
"""VACUUM blocks all writes for about 20 ms per MB, so a larger database is vacuumed at the next start instead."""
_COOLDOWN_FACTOR = 10
"""The pause between two purges, as a multiple of the first one's duration."""
_CHECKPOINT_BUSY_TIMEOUT_SECONDS = 0.1
_CHECKPOINT_RETRY_SECONDS = 1.0
_CHECKPOINT_ATTEMPT_COUNT = 30
_VACUUM_PENDING = 1
"""The file's `user_version` from `mark_vacuum_pending` until VACUUM completes."""


class SqlitePurger:
    """Runs purges as jobs of `writer`, so that other writes queue behind them instead of timing out."""

    def __init__(self, path: Path, writer: Writer) -> None:
        self._path = path
        self._writer = writer
        self._lock = asyncio.Lock()
        self._request_count = 0
        self._completed_request_count = 0
        self._cooldown_end = 0.0

    async def mark_vacuum_pending(self) -> None:
        """Make the next start run VACUUM, unless a purge completes first."""
        await self._writer.run_transaction(
            lambda connection: connection.exec_driver_sql(f"PRAGMA user_version={_VACUUM_PENDING}")
        )

    async def purge_file(self) -> None:
        """Purge all that was deleted before this call. Calls that wait together share one purge."""
        await self.mark_vacuum_pending()
        request_number = self._request_count = self._request_count + 1
        async with self._lock:
            if request_number <= self._completed_request_count:
                return
            await asyncio.sleep(self._cooldown_end - time.monotonic())
            request_count = self._request_count
            duration = await self._writer.run_transaction(lambda _: asyncio.to_thread(_try_vacuum, self._path))
            self._cooldown_end = time.monotonic() + duration * _COOLDOWN_FACTOR
            await self._truncate_log()
            self._completed_request_count = request_count

    async def _truncate_log(self) -> None:
        for _ in range(_CHECKPOINT_ATTEMPT_COUNT):
            if await self._writer.run_transaction(lambda _: asyncio.to_thread(_run_checkpoint, self._path)):
                return
            await asyncio.sleep(_CHECKPOINT_RETRY_SECONDS)
        _log.warning("A reader blocks the checkpoint of %s; deleted data remains until the next checkpoint", self._path)


def run_pending_vacuum(path: Path) -> None:
    """Complete a purge that was postponed or interrupted, if there is one."""
    with closing(sqlite3.connect(path)) as connection:
        if connection.execute("PRAGMA user_version").fetchone() == (_VACUUM_PENDING,):
            _run_vacuum(connection)
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _try_vacuum(path: Path) -> float:
    """Run VACUUM unless the database is too large. Return the duration in seconds."""
    start_time = time.monotonic()
    with closing(sqlite3.connect(path)) as connection:
        apply_pragmas(connection)
        [(size_bytes,)] = connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        if size_bytes <= _MAX_ONLINE_VACUUM_BYTES:
            _run_vacuum(connection)
    return time.monotonic() - start_time


def _run_vacuum(connection: sqlite3.Connection) -> None:
    connection.execute("VACUUM")
    connection.execute("PRAGMA user_version=0")


def _run_checkpoint(path: Path) -> bool:
    """Move the write-ahead log into the file and truncate it. Return False if a reader prevents that."""
    with closing(sqlite3.connect(path, timeout=_CHECKPOINT_BUSY_TIMEOUT_SECONDS)) as connection:
        [(is_busy, _, _)] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return not is_busy
