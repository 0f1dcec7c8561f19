"""The tables whose rows belong to one user. Listing a table in `USER_TABLES` makes it counted, exported and erased."""

from collections.abc import AsyncIterator, Iterator
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, delete, func, select, tuple_
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.store.database import Database
from bot.store.guild_export import IMAGE_PAGE_SIZE, PAGE_SIZE, iter_records
from bot.store.schema import characters, images, ladder_records, library, parties, queued_actions, reminders, secrets

DM_GUILD_ID = 0
"""The guild id of data from direct messages. Discord routes those to shard 0, as it would this id."""


class UserTable(NamedTuple):
    """`guild_id` is the guild of a row. `record_type` names a row in an export, and its phrase `privacy.count.*`."""

    record_type: str
    user_column: Column[Any]
    guild_id: ColumnElement[int]
    page_size: int = PAGE_SIZE


USER_TABLES = (
    UserTable("character", characters.c.owner, characters.c.guild),
    UserTable(
        "party",
        parties.c.gm,
        select(characters.c.guild).where(characters.c.id == parties.c.character).scalar_subquery(),
    ),
    UserTable("library", library.c.owner, library.c.guild),
    UserTable("secret_roll", secrets.c.owner, func.coalesce(secrets.c.guild, DM_GUILD_ID)),
    UserTable("queued_action", queued_actions.c.owner, queued_actions.c.guild),
    UserTable("reminder", reminders.c.owner, reminders.c.guild),
    UserTable("ladder_record", ladder_records.c.owner, ladder_records.c.guild),
    UserTable("image", images.c.owner, images.c.guild, IMAGE_PAGE_SIZE),
)


async def list_row_guild_ids(database: Database, table: UserTable, user_id: int) -> list[int]:
    """Return the guild id of each row of `table` that belongs to `user_id`."""
    query = select(table.guild_id).select_from(table.user_column.table).where(table.user_column == user_id)
    return [guild_id for (guild_id,) in await database.fetch_rows(query)]


async def iter_record_pages(database: Database, user_id: int) -> AsyncIterator[Iterator[dict[str, Any]]]:
    """Yield pages of the rows of `user_id`, as records for an export. A page is decoded as it is iterated."""
    for record_type, user_column, guild_id, page_size in USER_TABLES:
        key_columns = list(user_column.table.primary_key)
        page_query = query = (
            select(user_column.table, guild_id.label("server"))
            .where(user_column == user_id)
            .order_by(*key_columns)
            .limit(page_size)
        )
        while rows := await database.fetch_rows(page_query):
            last_key = tuple(getattr(rows[-1], column.name) for column in key_columns)
            page_query = query.where(tuple_(*key_columns) > last_key)
            yield iter_records(record_type, rows, user_id)


async def delete_rows(database: Database, guild_id: int, user_id: int) -> None:
    async def execute_writes(connection: AsyncConnection) -> None:
        for table in USER_TABLES:
            await connection.execute(
                delete(table.user_column.table).where(table.user_column == user_id, table.guild_id == guild_id)
            )

    await database.writer.run_transaction(execute_writes)
