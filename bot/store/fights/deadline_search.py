"""Finds the stored deadlines of open fights, without loading the fights."""

from typing import NamedTuple

from sqlalchemy import select

from bot.store.database import Database
from bot.store.fights.journal import ACCESS_CODEC
from bot.store.schema import fights


class StoredDeadline(NamedTuple):
    guild_id: int
    channel_id: int
    timestamp: int


async def list_stored_deadlines(database: Database) -> list[StoredDeadline]:
    """Return the earliest deadline of each open fight that has its own timers."""
    query = select(fights.c.guild, fights.c.channel, fights.c.seating).where(
        fights.c.open_in.is_not(None), fights.c.seating.contains('"deadlines":')
    )
    return [
        StoredDeadline(row.guild, row.channel, timestamp)
        for row in await database.fetch_rows(query)
        if (timestamp := ACCESS_CODEC.decode(row.seating).deadlines.earliest_deadline)
    ]
