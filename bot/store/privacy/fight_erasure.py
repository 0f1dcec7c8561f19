"""Erases one user from one stored fight, in small transactions so that other fights' writes are not delayed."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, bindparam, delete, exists, func, select, update

from bot.locales import get_localizer
from bot.store.codec import encode_document
from bot.store.database import Database
from bot.store.fights.journal import ACCESS_CODEC
from bot.store.fights.record import ERASED_USER_ID, AccessControl
from bot.store.guild_erasure import delete_steps
from bot.store.privacy.anonymizer import Anonymizer, anonymize_access
from bot.store.schema import fighters, fights, steps
from bot.store.statements import DELETE_UNUSED_RULEBOOKS, UPDATE_FIGHTER

_BATCH_SIZE = 50
_UPDATE_STEP = update(steps).where(steps.c.fight == bindparam("fight_id"), steps.c.number == bindparam("step_number"))


async def erase_user(database: Database, fight_id: int, user_id: int) -> bool:
    """Anonymize `user_id` in the fight, or delete the fight if nobody else took part. Return whether it still exists.

    The caller must exclude other changes to the fight, and reload any cached copy. Step authors identify the user's
    fighters, so they are erased after the text, and a call that is interrupted can be repeated.
    """
    rows = await database.fetch_rows(select(fights.c.seating).where(fights.c.id == fight_id))
    if not rows:
        return False
    access = anonymize_access(ACCESS_CODEC.decode(rows[0].seating), user_id)
    if not await _has_other_users(database, fight_id, access, user_id):
        await delete_steps(database, fight_id)
        await database.execute_write(delete(fights).where(fights.c.id == fight_id))
        await database.writer.write_rows([(DELETE_UNUSED_RULEBOOKS, {})])
        return False
    await _rewrite_documents(database, fight_id, user_id, get_localizer(access.language)("privacy.anonymous"))
    async for batch in _read_steps(database, fight_id, steps.c.author == user_id):
        is_in_batch = (steps.c.fight == fight_id) & steps.c.number.in_([row.number for row in batch])
        # An interaction id would identify the user, through the bot's response in Discord.
        await database.execute_write(update(steps).where(is_in_batch).values(author=ERASED_USER_ID, interaction=None))
    await database.execute_write(update(fights).where(fights.c.id == fight_id).values(seating=encode_document(access)))
    return True


async def _has_other_users(database: Database, fight_id: int, access: AccessControl, user_id: int) -> bool:
    if {*access.gm_ids, *access.owners.values()} - {ERASED_USER_ID}:
        return True
    has_other_author = exists().where(steps.c.fight == fight_id, steps.c.author.not_in((user_id, ERASED_USER_ID)))
    [(result,)] = await database.fetch_rows(select(has_other_author))
    return bool(result)


async def _rewrite_documents(database: Database, fight_id: int, user_id: int, base_name: str) -> None:
    """Rewrite the fighters, then the steps from newest to oldest.

    Only a join step identifies the user's saved character, so a repeated call needs it until the rest is rewritten.
    """
    anonymizer = Anonymizer(user_id, base_name)
    async for batch in _read_steps(
        database, fight_id, (steps.c.author == user_id) | steps.c.images.contains(base_name)
    ):
        await asyncio.to_thread(_scan_steps, anonymizer, batch)
    anonymizer.assign_names()
    rows = await database.fetch_rows(select(fighters).where(fighters.c.fight == fight_id))
    changes = await asyncio.to_thread(_rewrite_fighters, anonymizer, rows)
    await database.writer.write_rows([(UPDATE_FIGHTER, change) for change in changes])
    async for batch in _read_steps(database, fight_id):
        if changes := await asyncio.to_thread(_rewrite_steps, anonymizer, batch):
            await database.execute_write(_UPDATE_STEP, changes)


def _scan_steps(anonymizer: Anonymizer, rows: Sequence[Row[Any]]) -> None:
    for row in rows:
        anonymizer.scan_step(row.author, row.events, row.images)


def _rewrite_steps(anonymizer: Anonymizer, rows: Sequence[Row[Any]]) -> list[dict[str, Any]]:
    """Return the parameters of `_UPDATE_STEP` for each of `rows` that changes."""
    changes = []
    for row in rows:
        events, patches = anonymizer.rewrite_events(row.author, row.events), anonymizer.rewrite_patches(row.images)
        if (events, patches) != (row.events, row.images):
            changes.append({"fight_id": row.fight, "step_number": row.number, "events": events, "images": patches})
    return changes


def _rewrite_fighters(anonymizer: Anonymizer, rows: Sequence[Row[Any]]) -> list[dict[str, Any]]:
    """Return the parameters of `UPDATE_FIGHTER` for each of `rows` that changes."""
    return [
        {"fight_id": row.fight, "fighter_id": row.id, "fighter": document}
        for row in rows
        if (document := anonymizer.rewrite_fighter(row.fighter)) != row.fighter
    ]


async def _read_steps(
    database: Database, fight_id: int, *conditions: ColumnElement[bool]
) -> AsyncIterator[Sequence[Row[Any]]]:
    """Yield the steps that meet `conditions`, newest batch first. A range of numbers bounds each query's cost."""
    in_fight = steps.c.fight == fight_id
    [(last_number,)] = await database.fetch_rows(select(func.coalesce(func.max(steps.c.number), 0)).where(in_fight))
    query = select(steps).where(in_fight, steps.c.number.between(bindparam("first"), bindparam("last")), *conditions)
    for first_number in reversed(range(1, last_number + 1, _BATCH_SIZE)):
        if rows := await database.fetch_rows(query, first=first_number, last=first_number + _BATCH_SIZE - 1):
            yield rows
