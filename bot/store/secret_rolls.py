"""Secret rolls, stored verbatim so that they can be revealed unchanged."""

from typing import NamedTuple

from sqlalchemy import delete, insert, select
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.store.database import Database
from bot.store.schema import secrets

MAX_STORED_ROLLS = 25
"""The limit per user and channel."""


class SecretRoll(NamedTuple):
    id: int
    timestamp: int
    text: str


class SecretRollStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add_roll(self, guild_id: int | None, channel_id: int, owner_id: int, timestamp: int, text: str) -> int:
        """Store a roll and return its id. Delete the owner's oldest rolls beyond `MAX_STORED_ROLLS`."""
        row = {"guild": guild_id, "channel": channel_id, "owner": owner_id, "at": timestamp, "text": text}
        is_owned = (secrets.c.channel == channel_id) & (secrets.c.owner == owner_id)
        retained_ids = select(secrets.c.id).where(is_owned).order_by(secrets.c.id.desc()).limit(MAX_STORED_ROLLS - 1)

        async def execute_writes(connection: AsyncConnection) -> int:
            await connection.execute(delete(secrets).where(is_owned, secrets.c.id.not_in(retained_ids)))
            return int((await connection.execute(insert(secrets).returning(secrets.c.id), row)).scalar_one())

        return await self._database.writer.run_transaction(execute_writes)

    async def list_rolls(self, channel_id: int, owner_id: int) -> list[SecretRoll]:
        """Return the owner's rolls in the channel, newest first."""
        query = select(secrets.c.id, secrets.c.at, secrets.c.text).where(
            secrets.c.channel == channel_id, secrets.c.owner == owner_id
        )
        return [SecretRoll._make(row) for row in await self._database.fetch_rows(query.order_by(secrets.c.id.desc()))]
