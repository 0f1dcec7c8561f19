"""Finds the fights that hold a user's id: in their access control, as a step's author, or in an event."""

import asyncio
from typing import NamedTuple

from sqlalchemy import exists, select

from bot.store.database import Database
from bot.store.fights.journal import ACCESS_CODEC
from bot.store.schema import fights, steps

_PAGE_SIZE = 50


class FightReference(NamedTuple):
    """`started_at` is in Unix seconds."""

    id: int
    guild_id: int
    channel_id: int
    started_at: int


class FightSearch:
    """No index covers user ids, so a search reads every step. Concurrent searches alternate, one page at a time."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._page_lock = asyncio.Lock()

    async def find_fights(self, user_id: int, guild_id: int | None = None) -> list[FightReference]:
        """Return the fights that hold `user_id`, oldest first, in `guild_id` or by default in every guild."""
        # JSON escapes the quotes in users' text, so only `AccessChanged.user` matches.
        is_in_event = steps.c.events.contains(f'"user":{user_id},') | steps.c.events.contains(f'"user":{user_id}}}')
        is_in_steps = exists().where(steps.c.fight == fights.c.id, (steps.c.author == user_id) | is_in_event)
        page_query = select(fights.c.id).order_by(fights.c.id).limit(_PAGE_SIZE)
        if guild_id is not None:
            page_query = page_query.where(fights.c.guild == guild_id)
        references: list[FightReference] = []
        last_id = -1
        while page := await self._database.fetch_rows(page_query.where(fights.c.id > last_id)):
            fight_ids = [row.id for row in page]
            last_id = fight_ids[-1]
            # Repeating the ids keeps PostgreSQL from hashing the subquery over all fights.
            query = select(fights, is_in_steps.where(steps.c.fight.in_(fight_ids)).label("is_in_steps"))
            async with self._page_lock:
                rows = await self._database.fetch_rows(query.where(fights.c.id.in_(fight_ids)))
            references += (
                FightReference(row.id, row.guild, row.channel, row.started)
                for row in rows
                if row.is_in_steps or user_id in ACCESS_CODEC.decode(row.seating).user_ids
            )
        return sorted(references, key=lambda reference: reference.started_at)
