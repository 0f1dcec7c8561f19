"""Deletes all stored data of one guild."""

from sqlalchemy import delete, select, union

from bot.store.database import Database
from bot.store.schema import fights, metadata, steps
from bot.store.statements import DELETE_GUILD_ROWS, DELETE_UNUSED_RULEBOOKS

_STEPS_PER_TRANSACTION = 500


async def list_guild_ids(database: Database) -> set[int]:
    """Return the id of every guild that has stored data."""
    query = union(*(select(table.c.guild) for table in metadata.sorted_tables if "guild" in table.c))
    return {guild_id for (guild_id,) in await database.fetch_rows(query) if guild_id}


async def erase_guild(database: Database, guild_id: int) -> None:
    """Delete the guild's rows. A call that is interrupted leaves fights without their steps, and must be repeated.

    A running bot also caches guild data, so it must erase through `SessionManager`, which clears those caches.
    """
    for (fight_id,) in await database.fetch_rows(select(fights.c.id).where(fights.c.guild == guild_id)):
        await delete_steps(database, fight_id)
    deletions = [(statement, {"guild_id": guild_id}) for statement in DELETE_GUILD_ROWS]
    await database.writer.write_rows([*deletions, (DELETE_UNUSED_RULEBOOKS, {})])


async def delete_steps(database: Database, fight_id: int) -> None:
    """Delete the fight's steps in small transactions, so that a long history does not delay other writes."""
    numbers = select(steps.c.number).where(steps.c.fight == fight_id).limit(_STEPS_PER_TRANSACTION)
    statement = delete(steps).where(steps.c.fight == fight_id, steps.c.number.in_(numbers))
    deleted_count = _STEPS_PER_TRANSACTION
    while deleted_count == _STEPS_PER_TRANSACTION:
        deleted_count = await database.execute_write(statement)
