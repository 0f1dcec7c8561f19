"""Reads from a SQLite file on worker threads."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import URL, Connection, create_engine, event

from bot.store.sqlite_connection import apply_pragmas

_THREAD_COUNT = 4


class SqliteReader:
    """Runs each read with one thread switch, where aiosqlite switches several times for every statement.

    Its threads are its own, so that slow jobs in the default executor cannot delay a read.
    """

    def __init__(self, url: URL) -> None:
        self._engine = create_engine(url.set(drivername="sqlite"), hide_parameters=True, pool_use_lifo=True)
        event.listen(self._engine, "connect", lambda connection, _: apply_pragmas(connection))
        self._executor: ThreadPoolExecutor | None = None

    async def run_read[T](self, body: Callable[[Connection], T]) -> T:
        self._executor = self._executor or ThreadPoolExecutor(_THREAD_COUNT, thread_name_prefix="sqlite-reader")
        return await asyncio.get_running_loop().run_in_executor(self._executor, self._read_blocking, body)

    async def close(self) -> None:
        """Wait for the reads in progress, then close the connections. The next read reconnects."""
        executor, self._executor = self._executor, None
        if executor:
            await asyncio.to_thread(executor.shutdown)
        self._engine.dispose()

    def _read_blocking[T](self, body: Callable[[Connection], T]) -> T:
        with self._engine.connect() as connection:
            return body(connection)
