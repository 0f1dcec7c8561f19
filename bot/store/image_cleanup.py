"""Deletes the images that no stored document refers to. A reference is any occurrence of the hash."""

from sqlalchemy import ColumnElement, delete, exists, or_, select, update

from bot.store.database import Database
from bot.store.schema import characters, fighters, fights, images, library, steps

GRACE_PERIOD_SECONDS = 3600
"""An image is stored before the document that refers to it, so a newer one is never deleted."""


async def list_candidates(database: Database, timestamp: int) -> list[tuple[int, str]]:
    """Return the guild id and hash of each image that is past the grace period and not known to be in a fight."""
    query = select(images.c.guild, images.c.hash).where(_is_candidate(timestamp))
    return [(row.guild, row.hash) for row in await database.fetch_rows(query)]


def _is_candidate(timestamp: int) -> ColumnElement[bool]:
    return images.c.fight.is_(None) & (images.c.at < timestamp - GRACE_PERIOD_SECONDS)


async def delete_if_unused(database: Database, guild_id: int, image_hash: str, timestamp: int) -> None:
    """Delete the image unless it has a reference. The journal is searched only once for each image.

    Sheets are searched first: a reference that moves from a sheet to a fight meanwhile is then still found.
    """
    is_in_sheet = or_(
        exists().where(characters.c.guild == guild_id, characters.c.sheet.contains(image_hash)),
        exists().where(library.c.guild == guild_id, library.c.entry.contains(image_hash)),
    )
    if await database.fetch_rows(select(1).where(is_in_sheet)):
        return
    is_image = (images.c.guild == guild_id) & (images.c.hash == image_hash)
    fight_id = await _find_referring_fight(database, guild_id, image_hash)
    statement = (
        delete(images).where(is_image, _is_candidate(timestamp))
        if fight_id is None
        else update(images).where(is_image).values(fight=select(fights.c.id).filter_by(id=fight_id).scalar_subquery())
    )
    await database.execute_write(statement)


async def _find_referring_fight(database: Database, guild_id: int, image_hash: str) -> int | None:
    """Search one fight per query, newest first, so that no query holds a connection for long."""
    has_reference = or_(
        fights.c.stage.contains(image_hash),
        exists().where(fighters.c.fight == fights.c.id, fighters.c.fighter.contains(image_hash)),
        exists().where(
            steps.c.fight == fights.c.id, steps.c.images.contains(image_hash) | steps.c.events.contains(image_hash)
        ),
    )
    fight_query = select(fights.c.id).where(fights.c.guild == guild_id).order_by(fights.c.started.desc())
    for row in await database.fetch_rows(fight_query):
        if await database.fetch_rows(select(fights.c.id).where(fights.c.id == row.id, has_reference)):
            return int(row.id)
    return None
