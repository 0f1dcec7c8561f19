import asyncio
import os
import shutil
import sqlite3
from contextlib import closing
from importlib.resources import files
from unittest.mock import AsyncMock

import pytest
from sqlalchemy import text

from bot.hosting import backups, locks, maintenance
from bot.hosting.errors import HostingError
from bot.settings import Settings
from bot.store import guild_erasure
from bot.store.database import list_revisions
from bot.store.metadata import MetadataStore
from bot.store.privacy.erasure_queue import ErasureQueue, ErasureRequest

NEXT_MIGRATION_SOURCE = """
from alembic import op
revision, down_revision = "9999", {head!r}
def upgrade():
    op.execute("DELETE FROM notes")
    op.execute("CREATE TABLE later (id integer)")
    op.execute({last!r})
"""


@pytest.fixture
def install_new_version(tmp_path, monkeypatch):
    """A function that adds one migration, whose last statement is `last_sql`."""

    def install_migration(last_sql="SELECT 1"):
        directory = shutil.copytree(files("migrations"), tmp_path / "migrations")
        (directory / "versions" / "9999_next.py").write_text(
            NEXT_MIGRATION_SOURCE.format(head=list_revisions()[0], last=last_sql)
        )
        monkeypatch.setattr("bot.store.database.files", lambda _: directory)

    return install_migration


def list_backups(directory):
    return [*directory.glob("*.bak"), *directory.glob("*.dump")]


async def test_a_migration_is_preceded_by_a_backup(database, install_new_version, tmp_path):
    await maintenance.upgrade_database(database)
    assert list_backups(tmp_path) == []
    install_new_version()
    await maintenance.upgrade_database(database)
    (backup_path,) = list_backups(tmp_path)
    assert backups.list_retained_copies(database) == [backup_path]
    assert await database.get_revision() == "9999"
    if database.is_sqlite:
        with closing(sqlite3.connect(backup_path)) as backup_connection:
            assert backup_connection.execute("SELECT value FROM notes").fetchall() == [("before",)]
    else:
        assert backup_path.read_bytes().startswith(b"PGDMP")


async def test_no_migration_runs_if_the_backup_fails(database, install_new_version, monkeypatch):
    def raise_disk_full(_):
        raise OSError("No space left on device")

    install_new_version()
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(HostingError, match=r"No space left.*not upgraded"):
        await maintenance.upgrade_database(database)
    assert await MetadataStore(database).get_value("kept") == "before"
    await maintenance.upgrade_database(database, backup=False)
    assert await database.get_revision() == "9999"


async def test_a_migration_that_fails_changes_nothing(database, install_new_version):
    before = await database.get_revision()
    install_new_version("SELECT * FROM nowhere")
    with pytest.raises(Exception, match="nowhere"):
        await maintenance.upgrade_database(database)
    assert (await database.get_revision(), await MetadataStore(database).get_value("kept")) == (before, "before")


async def test_a_backup_overwrites_a_file_only_when_asked(database, settings, tmp_path):
    target = tmp_path / "existing"
    target.write_text("original")
    for path, cause in (
        (target, "already exists"),
        (tmp_path, "is a directory"),
        (tmp_path / "no" / "x", "no directory"),
    ):
        with pytest.raises(HostingError, match=cause):
            await maintenance.back_up_database(settings, path, overwrite=False)
    assert target.read_text() == "original"
    await maintenance.back_up_database(settings, target, overwrite=True)
    assert target.read_bytes().startswith((b"SQLite", b"PGDMP"))


async def test_an_invalid_backup_or_restore_leaves_the_sqlite_file_intact(tmp_path):
    database_path = tmp_path / "own.db"
    settings = Settings(database_url=f"sqlite:///{database_path}")
    with pytest.raises(HostingError, match="no Jubyo database"):
        await maintenance.back_up_database(settings, tmp_path / "copy", overwrite=False)
    async with maintenance.connect_database(settings) as database:
        await maintenance.upgrade_database(database)
    before = database_path.read_bytes()

    with pytest.raises(HostingError, match="database itself"):
        await maintenance.back_up_database(settings, database_path, overwrite=True)
    (tmp_path / "empty").touch()
    (tmp_path / "truncated").write_bytes(before[: len(before) // 2])
    for name in ("missing", "empty", "truncated"):
        with pytest.raises(HostingError, match="could not be restored"):
            await maintenance.restore_database(settings, tmp_path / name)
    assert database_path.read_bytes() == before

    await maintenance.back_up_database(settings, tmp_path / "copy", overwrite=False)
    database_path.write_bytes(b"corrupt")
    assert (await maintenance.restore_database(settings, tmp_path / "copy")).read_bytes() == b"corrupt"


async def test_an_interrupted_erasure_stays_queued_until_it_is_repeated(database, settings, monkeypatch):
    queue, requests = ErasureQueue(database), [ErasureRequest(2), ErasureRequest(1, user_id=3)]
    await queue.add_requests(requests)
    with monkeypatch.context() as patch:
        patch.setattr(guild_erasure, "erase_guild", AsyncMock(side_effect=OSError("disk full")))
        with pytest.raises(HostingError, match="disk full"):
            await maintenance.erase_guild(settings, 1)
    assert list((await queue.list_requests()).values()) == [*requests, ErasureRequest(1)]
    await maintenance.erase_guild(settings, 1)
    assert list((await queue.list_requests()).values()) == [ErasureRequest(2)]


async def test_an_erasure_that_no_process_applies_stays_queued(database, settings, monkeypatch):
    monkeypatch.setattr(maintenance, "_ERASURE_TIMEOUT_SECONDS", 0)
    async with maintenance.hold_lock(locks.create_shard_lock(database, settings)):
        with pytest.raises(HostingError, match="stays queued"):
            await maintenance.erase_guild(settings, 1)
    assert list((await ErasureQueue(database).list_requests()).values()) == [ErasureRequest(1)]


@pytest.mark.postgres
async def test_a_new_version_does_not_start_while_an_old_shard_runs(database, install_new_version):
    def hold_shard_lock(shard_id):
        return maintenance.hold_lock(locks.create_shard_lock(database, Settings(shard_count=2, shard_ids=[shard_id])))

    async with hold_shard_lock(0):
        install_new_version()
        with pytest.raises(HostingError, match="another version"):
            async with hold_shard_lock(1):
                pass


@pytest.mark.postgres
async def test_monitor_raises_when_another_process_takes_the_lock(database, settings):
    async with maintenance.hold_lock(locks.create_shard_lock(database, settings)) as first_lock:
        pid = (await first_lock._connection.exec_driver_sql("SELECT pg_backend_pid()")).scalar()
        await database.fetch_rows(text(f"SELECT pg_terminate_backend({pid}, 5000)"))
        async with maintenance.hold_lock(locks.create_shard_lock(database, settings)):
            with pytest.raises(HostingError, match="already running"):
                await asyncio.wait_for(first_lock.monitor(), 30)
