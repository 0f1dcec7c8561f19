import asyncio
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import text

from bot.hosting import maintenance
from bot.store import sqlite_purge
from bot.store.database import Database
from bot.store.metadata import MetadataStore
from bot.store.privacy.erasure_queue import ErasureQueue, ErasureRequest

ERASED_TEXT = "erased-text"


@pytest.fixture
async def database(tmp_path):
    """A SQLite database from which `ERASED_TEXT` was deleted without `secure_delete`."""
    database = Database(f"sqlite:///{tmp_path / 'jubyo.db'}")
    await database.open()
    await MetadataStore(database).set_value("kept", "value")
    with closing(sqlite3.connect(database.file, autocommit=True)) as connection:
        connection.execute("PRAGMA secure_delete=OFF")
        connection.execute("INSERT INTO notes VALUES ('erased', ?)", [ERASED_TEXT * 5000])
        connection.execute("DELETE FROM notes WHERE key = 'erased'")
    assert has_erased_text(database)
    yield database
    await database.close()


def has_erased_text(database):
    return any(ERASED_TEXT.encode() in path.read_bytes() for path in database.file.parent.glob("jubyo.db*"))


async def test_concurrent_purges_remove_deleted_text_and_keep_other_writes(database):
    metadata = MetadataStore(database)
    await asyncio.gather(database.purge_deleted_data(), metadata.set_value("new", "1"), database.purge_deleted_data())
    assert not has_erased_text(database)
    assert (await metadata.get_value("kept"), await metadata.get_value("new")) == ("value", "1")
    assert await database.fetch_rows(text("PRAGMA secure_delete")) == [(1,)]


async def test_a_purge_waits_for_a_reader(database, monkeypatch):
    run_checkpoint, results = sqlite_purge._run_checkpoint, []
    with closing(sqlite3.connect(database.file, check_same_thread=False)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM notes").fetchall()

        def run_checkpoint_then_end_read(path):
            results.append(run_checkpoint(path))
            reader.rollback()
            return results[-1]

        monkeypatch.setattr(sqlite_purge, "_run_checkpoint", run_checkpoint_then_end_read)
        monkeypatch.setattr(sqlite_purge, "_CHECKPOINT_RETRY_SECONDS", 0)
        await database.purge_deleted_data()
        assert results == [False, True]
        assert not has_erased_text(database)


async def test_a_large_database_is_vacuumed_at_the_next_start(database, monkeypatch):
    monkeypatch.setattr(sqlite_purge, "_MAX_ONLINE_VACUUM_BYTES", 0)
    await database.purge_deleted_data()
    assert has_erased_text(database)
    await maintenance.upgrade_database(database)
    assert not has_erased_text(database)


async def test_the_next_start_purges_after_a_stop_between_an_erasure_and_its_purge(database):
    queue = ErasureQueue(database)
    (request_key,) = await queue.add_requests([ErasureRequest(1)])
    await queue.remove_request(request_key)
    assert has_erased_text(database)
    await maintenance.upgrade_database(database)
    assert not has_erased_text(database)
