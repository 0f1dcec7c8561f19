"""Group commit: queued writes share a transaction, so they also share one disk sync."""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from bot.store.sqlite_connection import SqliteBatchConnection
from bot.store.statements import Statement

type TransactionBody[T] = Callable[[AsyncConnection], Awaitable[T]]
type StatementRows = Sequence[tuple[Statement, Mapping[str, object]]]

_MAX_BATCH_SIZE = 256
_log = logging.getLogger(__name__)


class _WriteJob(NamedTuple):
    rows: StatementRows
    body: TransactionBody[Any] | None
    on_sync: Callable[[], None] | None
    future: asyncio.Future[Any]


class Writer:
    """Runs all of a process's writes, one transaction at a time. `sqlite_path` is None on PostgreSQL."""

    def __init__(self, engine: AsyncEngine, sqlite_path: Path | None) -> None:
        self._engine = engine
        self._sqlite_path = sqlite_path
        self._queue: deque[_WriteJob] = deque()
        self._drain_task: asyncio.Task[None] | None = None
        self._engine_connection: AsyncConnection | None = None
        self._sqlite_connection: SqliteBatchConnection | None = None
        self._has_started_commit = False

    def write_rows(
        self, rows: StatementRows, body: TransactionBody[Any] | None = None, on_sync: Callable[[], None] | None = None
    ) -> asyncio.Future[Any]:
        """Queue `rows`, and return a future that completes once they are on disk.

        With a `body`, the write gets a transaction of its own, in which `body` runs after `rows` are written.
        `on_sync` lets the caller use the time that the commit takes. The event loop calls it when a commit starts,
        which may still fail or be retried, so it must have no visible effect.
        """
        future = asyncio.get_running_loop().create_future()
        self._queue.append(_WriteJob(rows, body, on_sync, future))
        if self._drain_task is None:
            self._drain_task = asyncio.create_task(self._drain_queue())
        return future

    async def run_transaction[T](self, body: TransactionBody[T]) -> T:
        """Return the result of `body`, run in a transaction of its own that is rolled back if `body` raises."""
        result: T = await self.write_rows((), body)
        return result

    async def close(self) -> None:
        """Wait for the queued writes, then close the connections."""
        if self._drain_task:
            await asyncio.wait([self._drain_task])
        await self._close_connections()

    async def _drain_queue(self) -> None:
        try:
            while self._queue:
                await self._run_batch(self._pop_batch())
        finally:
            self._drain_task = None

    def _pop_batch(self) -> list[_WriteJob]:
        """Dequeue either one job that has a body, or consecutive jobs that have none."""
        batch = [self._queue.popleft()]
        if batch[0].body is None:
            while self._queue and self._queue[0].body is None and len(batch) < _MAX_BATCH_SIZE:
                batch.append(self._queue.popleft())
        return batch

    async def _run_batch(self, batch: list[_WriteJob]) -> None:
        """Commit `batch` and resolve its futures. If it fails, retry each job alone, so only the faulty ones fail."""
        is_connection_reused = self._engine_connection is not None
        self._has_started_commit = False
        try:
            result = await self._commit_batch(batch)
        except Exception as error:
            # Savepoints would avoid the retries, but on aiosqlite a leading savepoint survives a rollback.
            await self._close_connections()
            is_disconnect = isinstance(error, DBAPIError) and error.connection_invalidated
            if is_disconnect and is_connection_reused and not self._has_started_commit:
                # The server had dropped the idle connection, so nothing was committed.
                await self._run_batch(batch)
            elif len(batch) > 1:
                for job in batch:
                    await self._run_batch([job])
            elif not batch[0].future.done():
                batch[0].future.set_exception(error)
        else:
            for job in batch:
                if not job.future.done():
                    job.future.set_result(result)

    async def _commit_batch(self, batch: list[_WriteJob]) -> object:
        groups, body = _group_by_statement(batch), batch[0].body
        on_sync = partial(_run_sync_callbacks, batch)
        if self._sqlite_path and body is None:
            self._sqlite_connection = self._sqlite_connection or SqliteBatchConnection(self._sqlite_path)
            await self._sqlite_connection.commit_batch(
                [(statement.sqlite_sql, rows) for statement, rows in groups], on_sync
            )
            return None
        connection = self._engine_connection = self._engine_connection or await self._engine.connect()
        for statement, rows in groups:
            await connection.execute(statement.clause, rows)
        result = await body(connection) if body else None
        self._has_started_commit = True
        asyncio.get_running_loop().call_soon(on_sync)
        await connection.commit()
        return result

    async def _close_connections(self) -> None:
        """Close the connections, which rolls back any open transaction. The next write reconnects."""
        connections = (self._engine_connection, self._sqlite_connection)
        self._engine_connection = self._sqlite_connection = None
        for connection in connections:
            try:
                if connection is not None:
                    await connection.close()
            except Exception:
                _log.exception("Failed to close a connection of the writer")


def _run_sync_callbacks(batch: list[_WriteJob]) -> None:
    for job in batch:
        if job.on_sync:
            job.on_sync()


def _group_by_statement(batch: list[_WriteJob]) -> list[tuple[Statement, list[Mapping[str, object]]]]:
    """Return each statement in `batch` with its parameter rows, in execution order."""
    groups: defaultdict[Statement, list[Mapping[str, object]]] = defaultdict(list)
    for job in batch:
        for statement, row in job.rows:
            groups[statement].append(row)
    return sorted(groups.items(), key=lambda group: group[0].execution_index)
