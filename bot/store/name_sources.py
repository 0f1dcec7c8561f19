"""Loads the library entries that the cells of an imported file may refer to by name."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, bindparam, func, select

from bot.store.database import Database
from bot.store.library import ENTRY_CODECS, ENTRY_TYPES
from bot.store.schema import library
from rules.model.catalogue import Catalogue

# Each library has a size limit, but a guild has any number of them. Other users' NPCs are the first to be omitted.
_MAX_TOTAL_LENGTH = 12 * 2**20
_IS_OWN = library.c.owner == bindparam("user")
_RUNNING_LENGTH = func.sum(func.length(library.c.entry)).over(
    order_by=(_IS_OWN.desc(), library.c.kind == "npcs", library.c.id)
)
_RUNNING_LENGTHS = (
    select(library.c.id, _RUNNING_LENGTH.label("running_length"))
    .where(library.c.guild == bindparam("guild"), _IS_OWN | library.c.shared)
    .where(library.c.kind.not_in(("encounters", "maps")))
    .subquery()
)
_SELECT_ENTRIES = (
    select(library.c.owner, library.c.kind, library.c.entry)
    .join(_RUNNING_LENGTHS, _RUNNING_LENGTHS.c.id == library.c.id)
    .where(_RUNNING_LENGTHS.c.running_length <= _MAX_TOTAL_LENGTH)
    .order_by(library.c.id)
)


async def load_readable_libraries(database: Database, guild_id: int, user_id: int) -> dict[int, Catalogue]:
    """Return, by owner id, the entries that `user_id` owns or others share. No cell refers to an encounter or map."""
    rows = await database.fetch_rows(_SELECT_ENTRIES, guild=guild_id, user=user_id)
    return await asyncio.to_thread(_group_by_owner, rows)


def _group_by_owner(rows: Sequence[Row[Any]]) -> dict[int, Catalogue]:
    entries: defaultdict[int, dict[str, Any]] = defaultdict(lambda: dict.fromkeys(ENTRY_TYPES, ()))
    for row in rows:
        entries[row.owner][row.kind] += (ENTRY_CODECS[row.kind].decode(row.entry),)
    return {owner_id: Catalogue(**by_kind) for owner_id, by_kind in entries.items()}
