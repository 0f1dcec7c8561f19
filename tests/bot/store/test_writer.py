import asyncio
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import insert, select, text
from sqlalchemy.exc import DBAPIError

from bot.store import Store
from bot.store.schema import notes
from bot.store.statements import Statement
from bot.store.writer import Writer

INSERT_NOTE = Statement(insert(notes))


def build_rows(*keys):
    return [(INSERT_NOTE, {"key": key, "value": ""}) for key in keys]


async def read_keys(store):
    return sorted(row.key for row in await store.database.fetch_rows(select(notes.c.key)))


@pytest.fixture
def batch_sizes(monkeypatch):
    """The job count of each attempted transaction."""
    sizes, commit = [], Writer._commit_batch
    monkeypatch.setattr(Writer, "_commit_batch", lambda self, batch: sizes.append(len(batch)) or commit(self, batch))
    return sizes


async def test_queued_writes_share_a_transaction(store, batch_sizes):
    expected = [f"{index:03}" for index in range(300)]
    await asyncio.gather(*(store.database.writer.write_rows(build_rows(key)) for key in expected))
    assert batch_sizes == [256, 44]
    assert await read_keys(store) == expected


async def test_on_sync_is_called_once_before_the_write_completes(store):
    observed_states = []
    write = store.database.writer.write_rows(build_rows("a"), on_sync=lambda: observed_states.append(write.done()))
    await write
    assert observed_states == [False]


async def test_a_failed_batch_is_retried_per_job_and_only_the_faulty_job_fails(store, batch_sizes):
    writes = (store.database.writer.write_rows(build_rows(*keys)) for keys in ("a", "ba", "c"))
    first, failure, last = await asyncio.gather(*writes, return_exceptions=True)
    assert (first, last) == (None, None) and "unique" in str(failure).lower()
    assert batch_sizes == [3, 1, 1, 1]
    assert await read_keys(store) == ["a", "c"]


async def test_a_body_that_raises_rolls_back_only_its_own_rows(store, batch_sizes):
    async def execute_writes(connection):
        await connection.execute(INSERT_NOTE.clause, {"key": "c", "value": ""})
        raise LookupError

    write = store.database.writer.write_rows
    outcomes = await asyncio.gather(
        write(build_rows("a")), write(build_rows("b"), execute_writes), write(build_rows("d")), return_exceptions=True
    )
    assert isinstance(outcomes[1], LookupError) and batch_sizes == [1, 1, 1]
    assert await read_keys(store) == ["a", "d"]


async def test_a_cancelled_write_is_committed_and_close_waits_for_it(store):
    store.database.writer.write_rows(build_rows("a")).cancel()
    store.database.writer.write_rows(build_rows("b"))
    await store.database.writer.close()
    assert await read_keys(store) == ["a", "b"]


@pytest.fixture
async def sqlite_store(tmp_path):
    store = Store(f"sqlite:///{tmp_path / 'sqlite.db'}")
    await store.database.open()
    yield store
    await store.database.close()


async def test_a_sqlite_batch_waits_for_the_write_lock_of_another_connection(sqlite_store):
    with closing(sqlite3.connect(sqlite_store.database.file)) as other_connection:
        other_connection.execute("INSERT INTO notes VALUES ('a', '')")
        write = sqlite_store.database.writer.write_rows(build_rows("b"))
        _, pending = await asyncio.wait([write], timeout=0.1)
        assert pending == {write}
        other_connection.commit()
    await write
    assert await read_keys(sqlite_store) == ["a", "b"]


async def test_a_sqlite_batch_runs_with_the_durability_pragmas(sqlite_store):
    pragmas = ("journal_mode", "synchronous", "foreign_keys")
    copy_pragmas = [
        (Statement(insert(notes).values(key=text(f"'{name}'"), value=text(f"(SELECT * FROM pragma_{name})"))), {})
        for name in pragmas
    ]
    await sqlite_store.database.writer.write_rows(copy_pragmas)
    assert [await sqlite_store.metadata.get_value(name) for name in pragmas] == ["wal", "2", "1"]


async def terminate_backend(store, pid):
    await store.database.fetch_rows(text(f"SELECT pg_terminate_backend({pid}, 5000)"))


async def get_backend_pid(connection):
    return await connection.scalar(text("SELECT pg_backend_pid()"))


@pytest.mark.postgres
async def test_a_connection_dropped_while_idle_is_replaced_without_error(store):
    await terminate_backend(store, await store.database.writer.run_transaction(get_backend_pid))
    await store.database.writer.write_rows(build_rows("a"))
    assert await read_keys(store) == ["a"]


@pytest.mark.postgres
async def test_a_body_is_not_retried_after_its_commit_has_started(store):
    runs = []

    async def execute_writes(connection):
        runs.append(await terminate_backend(store, await get_backend_pid(connection)))

    await store.database.writer.write_rows(build_rows("a"))
    with pytest.raises(DBAPIError):
        await store.database.writer.run_transaction(execute_writes)
    assert len(runs) == 1
