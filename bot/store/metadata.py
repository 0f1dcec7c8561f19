"""A key-value store for the bot's own state, which persists across restarts."""

from collections.abc import Mapping

from sqlalchemy import delete, select

from bot.store.database import Database
from bot.store.schema import notes


class MetadataStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get_value(self, key: str) -> str | None:
        rows = await self._database.fetch_rows(select(notes.c.value).where(notes.c.key == key))
        return rows[0].value if rows else None

    async def list_values(self, prefix: str) -> dict[str, str]:
        """Return the values whose keys start with `prefix`, by the rest of the key, in key order."""
        query = select(notes).where(notes.c.key.startswith(prefix, autoescape=True)).order_by(notes.c.key)
        return {row.key.removeprefix(prefix): row.value for row in await self._database.fetch_rows(query)}

    async def set_value(self, key: str, value: str) -> None:
        await self.set_values({key: value})

    async def set_values(self, values: Mapping[str, str]) -> None:
        """Insert or replace all of `values` in one transaction."""
        insert = self._database.build_insert(notes)
        upsert = insert.on_conflict_do_update(index_elements=["key"], set_={"value": insert.excluded.value})
        if rows := [{"key": key, "value": value} for key, value in values.items()]:
            await self._database.execute_write(upsert, rows)

    async def delete_value(self, key: str) -> None:
        await self._database.execute_write(delete(notes).where(notes.c.key == key))
