import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select, text

from bot.hosting import locks, maintenance, transfer
from bot.hosting.errors import HostingError
from bot.store.images import ImageStore
from bot.store.schema import metadata, secrets

pytestmark = pytest.mark.postgres


@pytest.fixture(autouse=True)
def source_path(sqlite_settings, tmp_path):
    """The first release's database, in which the secret roll with id 500 has been deleted."""
    path = (Path(__file__).parents[1] / "store" / "format-1.db").copy(tmp_path / "data" / "jubyo.db")
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        connection.execute("INSERT INTO secrets (id, channel, owner, at, text) VALUES (500, 1, 1, 1, '')")
        connection.execute("DELETE FROM secrets WHERE id = 500")
    return path


async def run_sql(settings, *statements):
    async with maintenance.connect_database(settings) as database, database.engine.begin() as connection:
        for statement in statements:
            await connection.execute(text(statement))


async def read_tables(settings):
    async with maintenance.connect_database(settings) as database:
        return {name: set(await database.fetch_rows(select(table))) for name, table in metadata.tables.items()}


async def test_every_row_and_sequence_is_transferred(sqlite_settings, settings, monkeypatch):
    monkeypatch.setattr(transfer, "_BATCH_SIZE", 3)
    row_count = await transfer.transfer_database(sqlite_settings, settings)
    tables = await read_tables(settings)
    assert tables == await read_tables(sqlite_settings)
    assert row_count == sum(map(len, tables.values())) and tables["steps"]
    async with maintenance.connect_database(settings) as database:
        insert = secrets.insert().values(channel=1, owner=1, at=1, text="").returning(secrets.c.id)
        assert await database.fetch_rows(insert) == [(501,)]
    with pytest.raises(HostingError, match="is not empty"):
        await transfer.transfer_database(sqlite_settings, settings)


async def test_images_are_transferred(sqlite_settings, settings):
    files = [bytes(range(256)) * count for count in range(1, 26)]
    async with maintenance.connect_database(sqlite_settings) as database:
        await database.open()
        hashes = [await ImageStore(database).add_image(1, 2, data, 0) for data in files]
    await transfer.transfer_database(sqlite_settings, settings)
    async with maintenance.connect_database(settings) as database:
        assert [await ImageStore(database).load_image(1, image_hash) for image_hash in hashes] == files


async def test_a_target_with_an_unrelated_table_is_refused(sqlite_settings, settings):
    await run_sql(settings, "CREATE TABLE orders (id integer)")
    with pytest.raises(HostingError, match=r"not empty \(table orders\)"):
        await transfer.transfer_database(sqlite_settings, settings)


async def test_a_running_bot_on_either_database_is_refused(sqlite_settings, settings):
    for running_settings in (sqlite_settings, settings):
        async with (
            maintenance.connect_database(running_settings) as database,
            maintenance.hold_lock(locks.create_shard_lock(database, running_settings)),
        ):
            with pytest.raises(HostingError, match="already running"):
                await transfer.transfer_database(sqlite_settings, settings)


async def test_only_sqlite_to_postgres_is_accepted(sqlite_settings, settings):
    with pytest.raises(HostingError, match="target must be PostgreSQL"):
        await transfer.transfer_database(sqlite_settings, sqlite_settings)
    with pytest.raises(HostingError, match="must name the SQLite database"):
        await transfer.transfer_database(settings, settings)


async def test_a_copy_that_differs_is_rolled_back_and_can_be_retried(sqlite_settings, settings):
    async with maintenance.connect_database(settings) as database:
        await database.open()
    await run_sql(
        settings,
        "CREATE FUNCTION alter_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.at = 0; RETURN NEW; END'",
        "CREATE TRIGGER alter_row BEFORE INSERT ON steps FOR EACH ROW EXECUTE FUNCTION alter_row()",
    )
    with pytest.raises(HostingError, match="table steps differs"):
        await transfer.transfer_database(sqlite_settings, settings)
    assert not any((await read_tables(settings)).values())
    await run_sql(settings, "DROP TRIGGER alter_row ON steps")
    await transfer.transfer_database(sqlite_settings, settings)
    assert await read_tables(settings) == await read_tables(sqlite_settings)
