"""Copies a SQLite database to PostgreSQL, and verifies the copy."""

import hashlib
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any, NamedTuple

from sqlalchemy import Row, Select, Table, func, inspect, select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.hosting import locks, maintenance
from bot.hosting.errors import HostingError, translate_database_errors
from bot.settings import Settings
from bot.store.database import Database
from bot.store.schema import images, metadata

_BATCH_SIZE = 1000
_IMAGE_BATCH_SIZE = 10
_SELECT_SQLITE_SEQUENCE = text("SELECT seq FROM sqlite_sequence WHERE name = :name")


class _TableDigest(NamedTuple):
    """A summary of a table's rows that does not depend on their order."""

    row_count: int = 0
    hash_sum: int = 0

    def add_rows(self, rows: Sequence[Row[Any]]) -> _TableDigest:
        hashes = (int.from_bytes(hashlib.sha256(repr(tuple(row)).encode()).digest()) for row in rows)
        return _TableDigest(self.row_count + len(rows), self.hash_sum + sum(hashes))


async def transfer_database(source_settings: Settings, target_settings: Settings) -> int:
    """Copy every table to an empty PostgreSQL database in one transaction, and return the number of rows."""
    async with maintenance.connect_database(source_settings) as source:
        if not source.is_sqlite:
            raise HostingError("DATABASE_URL must name the SQLite database to transfer, and it names PostgreSQL.")
        await maintenance.check_database_exists(source)
        async with maintenance.hold_lock(locks.create_exclusive_lock(source)):
            await maintenance.upgrade_database(source)
            async with maintenance.connect_database(target_settings) as target:
                if target.is_sqlite:
                    raise HostingError("The target must be PostgreSQL, as in postgresql://user@host/database.")
                async with maintenance.hold_lock(locks.create_exclusive_lock(target)):
                    await _check_target(target)
                    await target.open()
                    async with target.engine.begin() as connection:
                        return sum([await _copy_table(source, connection, table) for table in metadata.sorted_tables])


async def _check_target(target: Database) -> None:
    """Require a UTF-8 database with no tables, or with only the empty ones that a failed transfer leaves."""
    has_schema = await maintenance.get_supported_revision(target) is not None
    async with target.engine.connect() as connection:
        if (encoding := await connection.scalar(text("SHOW server_encoding"))) != "UTF8":
            raise HostingError(f"The database at {target.location} has the encoding {encoding}; create it as UTF8.")
        for name in await connection.run_sync(lambda sync_connection: inspect(sync_connection).get_table_names()):
            table = metadata.tables.get(name) if has_schema else None
            if name != "alembic_version" and (table is None or await connection.scalar(select(select(table).exists()))):
                raise HostingError(f"The database at {target.location} is not empty (table {name}); create a new one.")


def _select_in_batches(table: Table) -> Select[Any]:
    return select(table).execution_options(yield_per=_IMAGE_BATCH_SIZE if table is images else _BATCH_SIZE)


async def _copy_table(source: Database, connection: AsyncConnection, table: Table) -> int:
    """Copy `table` through `connection`, compare every row read back with its original, and return their number."""
    source_digest = target_digest = _TableDigest()
    async with aclosing(_stream_rows(source, table)) as batches:
        async for rows in batches:
            await connection.execute(table.insert(), [dict(zip(table.c.keys(), row, strict=True)) for row in rows])
            source_digest = source_digest.add_rows(rows)
    async with connection.stream(_select_in_batches(table)) as result:
        async for rows in result.partitions():
            target_digest = target_digest.add_rows(rows)
    if target_digest != source_digest:
        raise HostingError(f"The copy of table {table.name} differs from its original, so nothing was transferred.")
    await _copy_sequence(source, connection, table)
    return source_digest.row_count


async def _stream_rows(source: Database, table: Table) -> AsyncGenerator[Sequence[Row[Any]]]:
    with translate_database_errors(source.location):
        async with source.engine.connect() as connection, connection.stream(_select_in_batches(table)) as result:
            async for rows in result.partitions():
                yield rows


async def _copy_sequence(source: Database, connection: AsyncConnection, table: Table) -> None:
    """Continue `table`'s ids after the last one issued, whose row may have been deleted."""
    if (column := table.autoincrement_column) is None:
        return
    rows = [
        *await source.fetch_rows(select(func.max(column))),
        *await source.fetch_rows(_SELECT_SQLITE_SEQUENCE, name=table.name),
    ]
    if last_id := max(row[0] or 0 for row in rows):
        await connection.execute(select(func.setval(func.pg_get_serial_sequence(table.name, column.name), last_id)))
