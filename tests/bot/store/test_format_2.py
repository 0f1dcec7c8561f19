"""Schema revision 0002: the migration to it, and a database written with it. Never regenerate `format-2.db`."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import insert, select

from bot.app import create_bot
from bot.settings import Settings
from bot.store import Store
from bot.store.database import list_revisions
from bot.store.fights.ladder import load_best_stage
from bot.store.schema import metadata
from fake_discord import interactions
from fake_discord.client import FakeDiscord
from fake_discord.payloads import UserContext
from tests.support.game import get_body_text

AKI = UserContext(guild_id=1001, channel_id=2001, user_id=3002)


async def copy_format_1(database, directory):
    """Reset `database`, which may be PostgreSQL, to revision 0001 with the rows of `format-1.db`."""
    source_path = shutil.copy(Path(__file__).with_name("format-1.db"), directory)
    with closing(sqlite3.connect(source_path)) as source:
        source.row_factory = sqlite3.Row
        table_names = {row["name"] for row in source.execute("SELECT name FROM sqlite_master")}
        rows_by_table = {
            table: [dict(row) for row in source.execute(f"SELECT * FROM {table.name}")]
            for table in metadata.sorted_tables
            if table.name in table_names
        }
    async with database.engine.begin() as connection:
        newer_tables = [table for table in metadata.sorted_tables if table not in rows_by_table]
        await connection.run_sync(metadata.drop_all, tables=newer_tables)
        await connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0001'")
        for table, rows in rows_by_table.items():
            if rows:
                await connection.execute(insert(table), rows)
    return rows_by_table


async def test_the_migration_keeps_every_row_and_adds_the_ladder(store, settings, tmp_path):
    rows_by_table = await copy_format_1(store.database, tmp_path)
    assert await store.database.get_revision() == "0001"
    await store.database.close()

    migrated = Store(settings.database_url)
    await migrated.database.open()
    assert await migrated.database.get_revision() == list_revisions()[0]
    for table, expected_rows in rows_by_table.items():
        actual_rows = [row._asdict() for row in await migrated.database.fetch_rows(select(table))]
        assert len(actual_rows) == len(expected_rows) and all(row in actual_rows for row in expected_rows)
    assert await load_best_stage(migrated.database, AKI.guild_id, AKI.user_id, "normal") == 0
    record, _ = await migrated.journal.load_fight(AKI.channel_id)
    assert (record.access.lead_gm, record.access.match, len(record.fight.fighters)) == (3001, None, 6)
    await migrated.database.close()


async def test_the_stored_arena_fight_can_be_finished_and_logged(tmp_path, dice):
    database_path = shutil.copy(Path(__file__).with_name("format-2.db"), tmp_path)
    settings = Settings(database_url=f"sqlite:///{database_path}", board_interval=0)
    async with FakeDiscord(create_bot(settings, dice), [AKI]) as client:
        store = client.client.sessions.store
        assert await load_best_stage(store.database, AKI.guild_id, AKI.user_id, "normal") == 1
        record, _ = await store.journal.load_fight(AKI.channel_id)
        match = record.access.match
        assert (match.stage, match.encounter.name, record.fight.state.round) == (2, "Vermin", 2)

        dice.queue_rolls(attack=10)
        exchange = await client.run_interaction(interactions.build_command(AKI, "attack", target="Cellar rat"))
        assert any("fight 2!" in get_body_text(message.body) for message in client.api.list_messages(AKI.channel_id))
        assert await load_best_stage(store.database, AKI.guild_id, AKI.user_id, "normal") == 2
        exchange = await client.run_interaction(interactions.build_command(AKI, "fight log", format="md"))
        assert "Cellar rat →" in exchange.messages[0].body["files"][0].data.decode()
