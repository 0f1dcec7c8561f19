"""Precompiled write statements, which the writer batches.

Within a transaction, statements execute in the order in which they are defined, so all of them are defined here.
"""

from itertools import count
from typing import Any

from sqlalchemy import Delete, Insert, TextClause, Update, bindparam, delete, func, insert, select, text, update
from sqlalchemy.dialects import sqlite

from bot.store.schema import fight_map_parts, fighters, fights, metadata, rulebooks, steps


class Statement:
    """A SQLAlchemy `clause`, its SQL text for SQLite, and its position in the execution order."""

    _counter = count()

    def __init__(self, clause: Insert | Update | Delete | TextClause) -> None:
        self.clause = clause
        self.sqlite_sql = str(clause.compile(dialect=sqlite.dialect(paramstyle="named")))
        self.execution_index = next(self._counter)


def _bind_columns(*columns: str) -> dict[str, Any]:
    return {column: bindparam(column) for column in columns}


_UPDATE_FIGHT = update(fights).where(fights.c.id == bindparam("fight_id"))
_MATCHES_FIGHTER = (fighters.c.fight == bindparam("fight_id")) & (fighters.c.id == bindparam("fighter_id"))
_MATCHES_MAP_PART = (fight_map_parts.c.fight == bindparam("fight_id")) & (
    fight_map_parts.c.key == bindparam("part_key")
)
# `started` orders a channel's fights, so two that start within one second must not share a value.
_NEXT_START = (
    select(func.coalesce(func.max(fights.c.started) + text("1"), bindparam("at", type_=fights.c.started.type)))
    .where(fights.c.channel == bindparam("channel"), fights.c.started >= bindparam("at", type_=fights.c.started.type))
    .scalar_subquery()
)

# ON CONFLICT has one syntax in SQLite and PostgreSQL, but SQLAlchemy builds it only for one dialect at a time.
INSERT_RULEBOOK = Statement(text("INSERT INTO rulebooks (hash, tables) VALUES (:hash, :tables) ON CONFLICT DO NOTHING"))
RAISE_BEST_STAGE = Statement(
    text(
        "INSERT INTO ladder_records (guild, owner, level, best_stage) VALUES (:guild, :owner, :level, :stage)"
        " ON CONFLICT (guild, owner, level) DO UPDATE SET best_stage = excluded.best_stage"
        " WHERE ladder_records.best_stage < excluded.best_stage"
    )
)
INSERT_FIGHT = Statement(insert(fights).values({**_bind_columns(*fights.c.keys()), "started": _NEXT_START}).inline())
INSERT_STEP = Statement(insert(steps))
UPDATE_FIGHT_STATE = Statement(_UPDATE_FIGHT.values(_bind_columns("step", "unsettled", "stage", "history", "desk")))
UPDATE_FIGHT_ACCESS = Statement(_UPDATE_FIGHT.values(_bind_columns("seating", "open_in")))
INSERT_FIGHTER = Statement(insert(fighters))
UPDATE_FIGHTER = Statement(update(fighters).where(_MATCHES_FIGHTER).values(_bind_columns("fighter")))
DELETE_FIGHTER = Statement(delete(fighters).where(_MATCHES_FIGHTER))
INSERT_MAP_PART = Statement(insert(fight_map_parts))
UPDATE_MAP_PART = Statement(update(fight_map_parts).where(_MATCHES_MAP_PART).values(_bind_columns("part")))
DELETE_MAP_PART = Statement(delete(fight_map_parts).where(_MATCHES_MAP_PART))
UPDATE_DELIVERY_STATE = Statement(
    _UPDATE_FIGHT.where(fights.c.step == bindparam("expected_step")).values(_bind_columns("desk", "unsettled"))
)
# Fighters, steps, map parts and parties have no guild column. Deleting their fight or character cascades to them.
DELETE_GUILD_ROWS = tuple(
    Statement(delete(table).where(table.c.guild == bindparam("guild_id")))
    for table in reversed(metadata.sorted_tables)
    if "guild" in table.c
)
DELETE_UNUSED_RULEBOOKS = Statement(delete(rulebooks).where(rulebooks.c.hash.not_in(select(fights.c.rulebook))))
