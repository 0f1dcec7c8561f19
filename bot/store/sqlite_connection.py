"""SQLite's durability settings, and the connection on which the writer commits batches."""

import asyncio
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from sqlalchemy.engine.interfaces import DBAPIConnection

from bot.store.atomic_file import write_atomically

type SqlBatch = Sequence[tuple[str, Sequence[Mapping[str, object]]]]

MIN_SQLITE_VERSION = (3, 35)
"""The first version with RETURNING."""
LOG_SUFFIXES = ("-wal", "-shm")
"""The suffixes of the write-ahead log's files. SQLite would replay a leftover log into another database."""
_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", "cache_size=-256")


def apply_pragmas(connection: sqlite3.Connection | DBAPIConnection) -> None:
    """Make `connection` sync every commit to disk, enforce foreign keys and zero deleted rows.

    Its page cache is 256 KiB instead of 2 MiB, because the operating system caches the file too.
    """
    with closing(connection.cursor()) as cursor:
        for pragma in _PRAGMAS:
            cursor.execute(f"PRAGMA {pragma}")


def create_database_file(path: Path) -> None:
    """Create a private database with no tables. It appears with its header, so a crash never leaves it at 0 bytes."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    for suffix in LOG_SUFFIXES:
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    with write_atomically(path) as temporary_path, closing(sqlite3.connect(temporary_path)) as connection:
        apply_pragmas(connection)


class SqliteBatchConnection:
    """A `sqlite3` connection on a dedicated thread, opened on first use.

    A thread switch costs more than a statement. aiosqlite switches for every call; this class switches once per batch.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._executor = ThreadPoolExecutor(1, thread_name_prefix="sqlite-writer")
        self._connection: sqlite3.Connection | None = None

    async def commit_batch(self, batch: SqlBatch, on_sync: Callable[[], None]) -> None:
        """Execute each SQL text with its parameter rows, in one transaction. After an error, call `close`.

        The event loop calls `on_sync` once only the commit is left, which unlike the statements does not need the GIL.
        """
        loop = asyncio.get_running_loop()
        await loop.run_in_executor(
            self._executor, self._commit_blocking, batch, partial(loop.call_soon_threadsafe, on_sync)
        )

    async def close(self) -> None:
        """Roll back any open transaction, close the connection and stop the thread."""
        closed = asyncio.get_running_loop().run_in_executor(self._executor, self._close_blocking)
        self._executor.shutdown(wait=False)
        await closed

    def _commit_blocking(self, batch: SqlBatch, before_commit: Callable[[], object]) -> None:
        if self._connection is None:
            # BEGIN IMMEDIATE waits for another connection's write lock, up to sqlite3's busy timeout of 5 seconds.
            self._connection = sqlite3.connect(self._path, isolation_level="IMMEDIATE")
            apply_pragmas(self._connection)
        for sql, parameter_rows in batch:
            self._connection.executemany(sql, parameter_rows)
        before_commit()
        self._connection.commit()

    def _close_blocking(self) -> None:
        if self._connection is not None:
            self._connection.close()
