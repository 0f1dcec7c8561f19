from importlib.resources import files
from operator import methodcaller

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from msgspec.structs import replace
from sqlalchemy import text

from bot.store.database import list_revisions
from bot.store.fights.journal import StepChange
from bot.store.fights.record import AccessControl, DeliveryState, FightRecord, JournalEntry
from bot.store.schema import metadata
from rules.core.errors import UserError
from rules.model import rulebook
from rules.model.fight import Fight, FightState

GUILD_ID = CHANNEL_ID = 2**62


def build_first_step(fight_id):
    record = FightRecord(
        fight_id,
        GUILD_ID,
        CHANNEL_ID,
        Fight(rulebook.get_standard_rulebook(), FightState(), {}, 1),
        AccessControl((1,), "en"),
    )
    return StepChange(None, record, JournalEntry(1, 1, 0, ()), fight_id)


def build_next_step(change, interaction_id, **state):
    record = change.after
    after = replace(record, fight=replace(record.fight, state=FightState(**state), step=record.fight.step + 1))
    return StepChange(record, after, JournalEntry(after.fight.step, 1, 0, ()), interaction_id)


async def test_migrations_create_the_schema_and_are_idempotent(store):
    await store.database.open()
    async with store.database.engine.connect() as connection:
        differences = await connection.run_sync(
            lambda sync_connection: compare_metadata(MigrationContext.configure(sync_connection), metadata)
        )
    assert differences == []
    assert await store.database.get_revision() == list_revisions()[0]


async def test_commits_are_synced_to_disk(store):
    sqlite_settings = {"PRAGMA journal_mode": "wal", "PRAGMA synchronous": 2, "PRAGMA foreign_keys": 1}
    for sql, expected in (sqlite_settings if store.database.is_sqlite else {"SHOW synchronous_commit": "on"}).items():
        query = text(sql)
        assert await store.database.writer.run_transaction(methodcaller("scalar", query)) == expected


async def test_a_channel_has_one_open_fight(store):
    await store.journal.append_step(build_first_step(1), DeliveryState())
    with pytest.raises(Exception, match=r"(?i)unique"):
        await store.journal.append_step(build_first_step(2), DeliveryState())
    await store.journal.append_step(build_next_step(build_first_step(1), 10, is_over=True), DeliveryState())
    await store.journal.append_step(build_first_step(2), DeliveryState())
    assert (await store.journal.load_fight(CHANNEL_ID))[0] == build_first_step(2).after


@pytest.mark.parametrize("repeated", ["number", "interaction"])
async def test_a_step_is_written_once(store, repeated):
    first = build_first_step(1)
    second = build_next_step(first, 10, title="kept")
    for change in (first, second):
        await store.journal.append_step(change, DeliveryState())
    with pytest.raises(Exception, match=r"(?i)unique"):
        await store.journal.append_step(
            build_next_step(first, 11) if repeated == "number" else build_next_step(second, 10), DeliveryState()
        )
    assert (await store.journal.load_fight(CHANNEL_ID))[0] == second.after


async def test_a_stale_delivery_state_leaves_a_newer_step_pending(store):
    first = build_first_step(1)
    for change in (first, build_next_step(first, 10)):
        await store.journal.append_step(change, DeliveryState())
    await store.journal.save_delivery_state(first.after, DeliveryState(last_delivered_step=1), is_pending=False)
    assert await store.journal.list_pending_fights() == [(GUILD_ID, CHANNEL_ID, 1)]


async def test_looking_up_the_maximum_id_reports_not_found(store):
    lookups = {"character.gone": store.characters.get_character, "library.gone": store.library.get_entry}
    for reason, get_by_id in lookups.items():
        with pytest.raises(UserError, match=reason):
            await get_by_id(GUILD_ID, 1, 2**63 - 1)


def test_revisions_from_file_names_match_alembic():
    scripts = ScriptDirectory(str(files("migrations"))).walk_revisions()
    assert list_revisions() == [script.revision for script in scripts]
