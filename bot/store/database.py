"""The SQLite or PostgreSQL engine, and schema migrations."""

from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Executable, Row, Table, column, event, inspect, make_url, select, table
from sqlalchemy.dialects import sqlite
from sqlalchemy.ext.asyncio import create_async_engine
lazy from alembic import command
lazy from alembic.config import Config
lazy from sqlalchemy.dialects import postgresql

from bot.store.postgres_url import build_connect_arguments
from bot.store.sqlite_connection import apply_pragmas, create_database_file
from bot.store.sqlite_purge import SqlitePurger
from bot.store.sqlite_reader import SqliteReader
from bot.store.writer import Writer

_MIGRATION_LOCK_KEY = 0x4A7562796F

_VERSION_TABLE = table("alembic_version", column("version_num"))


class Database:
    def __init__(self, url: str) -> None:
        parsed_url = make_url(url)
        self.is_sqlite = parsed_url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            path = Path(parsed_url.database or "").expanduser().resolve()
            self.url = parsed_url.set(drivername="sqlite+aiosqlite", database=str(path))
            self.engine = create_async_engine(self.url, hide_parameters=True)
            event.listen(self.engine.sync_engine, "connect", lambda connection, _: apply_pragmas(connection))
        else:
            self.url = parsed_url.set(drivername="postgresql")
            connect_args = build_connect_arguments(self.url)
            self.engine = create_async_engine(
                "postgresql+asyncpg://", connect_args=connect_args, hide_parameters=True, pool_pre_ping=True
            )
        self.writer = Writer(self.engine, self.file if self.is_sqlite else None)
        self._reader = SqliteReader(self.url) if self.is_sqlite else None
        self._purger = SqlitePurger(self.file, self.writer) if self.is_sqlite else None

    @property
    def file(self) -> Path:
        assert self.is_sqlite
        return Path(self.url.database or "")

    @property
    def location(self) -> str:
        """The file path or URL of the database, without any password."""
        return str(self.file if self.is_sqlite else self.url.set(query={}))

    async def get_revision(self) -> str | None:
        """Return the last migration applied, or None. A missing SQLite file is not created."""
        if self.is_sqlite and not self.file.exists():
            return None
        async with self.engine.connect() as connection:
            return await connection.run_sync(_read_revision)

    async def open(self) -> None:
        """Create the database if necessary, and apply pending migrations."""
        if self.is_sqlite and not self.file.exists():
            create_database_file(self.file)
        async with self.engine.begin() as connection:
            # Both statements exclude other processes. On SQLite, BEGIN also makes the DDL transactional.
            lock_sql = "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK_KEY})"
            await connection.exec_driver_sql(lock_sql)
            await connection.run_sync(_run_migrations)

    async def mark_purge_pending(self) -> None:
        """Make the next start purge the SQLite file, unless `purge_deleted_data` completes first."""
        if self._purger:
            await self._purger.mark_vacuum_pending()

    async def purge_deleted_data(self) -> None:
        """Remove what remains of deleted rows from the SQLite file and its write-ahead log.

        Call it after an erasure has committed, outside any transaction. It may take seconds. On PostgreSQL it does
        nothing: autovacuum reclaims deleted rows, and only the server controls its write-ahead log.
        """
        if self._purger:
            await self._purger.purge_file()

    async def close(self) -> None:
        await self.writer.close()
        if self._reader:
            await self._reader.close()
        await self.engine.dispose()

    async def run_read[T](self, body: Callable[[Connection], T]) -> T:
        """Return `body(connection)`. It may run on another thread, so it must only query and fetch rows."""
        if self._reader:
            return await self._reader.run_read(body)
        async with self.engine.connect() as connection:
            return await connection.run_sync(body)

    async def fetch_rows(self, query: Executable, **parameters: object) -> Sequence[Row[Any]]:
        return await self.run_read(lambda connection: connection.execute(query, parameters).all())

    async def execute_write(self, statement: Executable, rows: Sequence[Mapping[str, Any]] | None = None) -> int:
        """Execute `statement` in a transaction of its own, once or for each of `rows`, and return its row count."""
        result = await self.writer.run_transaction(lambda connection: connection.execute(statement, rows))
        return result.rowcount

    def build_insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """Return the dialect's own insert into `table`, which supports ON CONFLICT clauses."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)


def _read_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(_VERSION_TABLE.name):
        return None
    revision: str | None = connection.scalar(select(_VERSION_TABLE.c.version_num))
    return revision


def list_revisions() -> list[str]:
    """Return the ids of the migrations in this version, newest first."""
    # A file's name starts with its revision. Asking Alembic would keep its 12 MiB in memory after every start.
    file_names = (file.name for file in (files("migrations") / "versions").iterdir())
    return sorted(
        (name.partition("_")[0] for name in file_names if name[0].isdigit() and name.endswith(".py")), reverse=True
    )


def _build_alembic_config(**attributes: object) -> Config:
    config = Config(attributes=attributes)
    config.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
    return config


def _run_migrations(connection: Connection) -> None:
    if _read_revision(connection) != list_revisions()[0]:
        command.upgrade(_build_alembic_config(connection=connection), "head")
