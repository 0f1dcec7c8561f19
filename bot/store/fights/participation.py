"""Lookup of the open fights in which a user is a player."""

from typing import NamedTuple

from sqlalchemy import bindparam, exists, select

from bot.store.database import Database
from bot.store.fights.journal import ACCESS_CODEC
from bot.store.schema import fights, steps

_HAS_ACTED = exists().where(steps.c.fight == fights.c.id, steps.c.author == bindparam("user_id"))
_CANDIDATE_FIGHTS = select(fights.c.id, fights.c.channel, fights.c.seating, _HAS_ACTED.label("has_acted")).where(
    fights.c.guild == bindparam("guild_id"),
    fights.c.open_in.is_not(None),
    fights.c.seating.contains(bindparam("user_id_text")),
)


class Participation(NamedTuple):
    """`has_acted` is set once the user has authored a step of the fight. Joining is a step."""

    fight_id: int
    channel_id: int
    has_acted: bool


async def list_participations(database: Database, guild_id: int, user_id: int) -> list[Participation]:
    """Return the open fights of `guild_id` in which `user_id` owns a fighter and is not a GM.

    Ownership outlasts leaving, so a player who leaves and could rejoin still counts. A match does not count: it has no
    GM whose NPCs need protecting, and anyone could read its built-in NPCs beforehand.
    """
    participations = []
    for row in await database.fetch_rows(
        _CANDIDATE_FIGHTS, guild_id=guild_id, user_id=user_id, user_id_text=str(user_id)
    ):
        access = ACCESS_CODEC.decode(row.seating)
        if user_id in access.owners.values() and user_id not in access.gm_ids and not access.match:
            participations.append(Participation(row.id, row.channel, row.has_acted))
    return participations
