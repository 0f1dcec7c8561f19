"""Each user's best stage in the arena."""

from collections.abc import Iterator

from sqlalchemy import select

from bot.store.database import Database
from bot.store.fights.record import FightRecord
from bot.store.schema import ladder_records
from bot.store.statements import RAISE_BEST_STAGE, Statement
from rules.core.enums import PLAYERS
from rules.model.matches import ArenaMatch


async def load_best_stage(database: Database, guild_id: int, user_id: int, level: str) -> int:
    """Return the highest stage that `user_id` has won at `level`, or 0."""
    query = select(ladder_records.c.best_stage).filter_by(guild=guild_id, owner=user_id, level=level)
    return next((best_stage for (best_stage,) in await database.fetch_rows(query)), 0)


def iter_best_stage_writes(record: FightRecord) -> Iterator[tuple[Statement, dict[str, object]]]:
    """If the players have won the arena fight of `record`, yield a write for each one who has not left."""
    match = record.access.match
    if not isinstance(match, ArenaMatch) or match.winner != PLAYERS:
        return
    for fighter_id, user_id in record.access.owners.items():
        if record.fight.fighters[fighter_id].is_on_field:
            row = {"guild": record.guild_id, "owner": user_id, "level": match.level, "stage": match.stage}
            yield RAISE_BEST_STAGE, row
