"""Saved characters. Each belongs to one user in one guild, and is read-only while a fight has claimed it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import structs
from sqlalchemy import ColumnElement, Row, bindparam, delete, exists, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.store.codec import DocumentCodec, encode_document
from bot.store.database import Database
from bot.store.schema import characters, fights
from rules.core.errors import UserError
from rules.core.names import normalize_name
from rules.model.sheet import Sheet

MAX_CHARACTERS = 100
SHEET_CODEC: DocumentCodec[Sheet] = DocumentCodec(Sheet)
SELECT_SUMMARIES = select(characters.c.id, characters.c.name, characters.c.current).order_by(
    characters.c.key, characters.c.id
)
SELECT_CHARACTERS = select(characters, fights.c.channel).outerjoin(fights).order_by(characters.c.key, characters.c.id)
_IS_OWNED = (characters.c.guild == bindparam("guild")) & (characters.c.owner == bindparam("owner"))
_SELECT_OWNED_SUMMARIES = SELECT_SUMMARIES.where(_IS_OWNED)
_SELECT_OWNED = SELECT_CHARACTERS.where(_IS_OWNED)
_SELECT_OWNED_BY_ID = _SELECT_OWNED.where(characters.c.id == bindparam("id"))
_INCREMENT_REVISIONS = (
    update(characters)
    .where(characters.c.id.in_(bindparam("ids", expanding=True)), characters.c.fight.is_(None))
    .values(revision=characters.c.revision + 1)
    .returning(characters.c.id, characters.c.revision)
)
_UPDATE_BY_ID = update(characters).where(characters.c.id == bindparam("character_id"))


class CharacterSummary(NamedTuple):
    """An item in a list of characters."""

    id: int
    name: str
    is_current: bool


class Character(NamedTuple):
    """A saved character. The fight and channel ids identify the fight that has claimed it, if any.

    `revision` increases with every change, for optimistic locking.
    """

    id: int
    guild_id: int
    owner_id: int
    revision: int
    is_current: bool
    fight_id: int | None
    channel_id: int | None
    sheet: Sheet

    @classmethod
    def from_row(cls, row: Row[Any]) -> Character:
        sheet = SHEET_CODEC.decode(row.sheet)
        return cls(row.id, row.guild, row.owner, row.revision, row.current, row.fight, row.channel, sheet)

    def check_unclaimed(self) -> None:
        if self.fight_id is not None:
            raise UserError("character.fighting", name=self.sheet.name, channel=self.channel_id)


class CharacterStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def list_summaries(self, guild_id: int, owner_id: int) -> list[CharacterSummary]:
        rows = await self._database.fetch_rows(_SELECT_OWNED_SUMMARIES, guild=guild_id, owner=owner_id)
        return [CharacterSummary._make(row) for row in rows]

    async def list_characters(self, guild_id: int, owner_id: int) -> list[Character]:
        rows = await self._database.fetch_rows(_SELECT_OWNED, guild=guild_id, owner=owner_id)
        return [Character.from_row(row) for row in rows]

    async def get_character(self, guild_id: int, owner_id: int, character_id: int) -> Character:
        for row in await self._database.fetch_rows(
            _SELECT_OWNED_BY_ID, guild=guild_id, owner=owner_id, id=character_id
        ):
            return Character.from_row(row)
        raise UserError("character.gone")

    async def add_characters(
        self, guild_id: int, owner_id: int, sheets: Sequence[Sheet], *, replace: bool | None = None
    ) -> list[Sheet]:
        """Add all of `sheets` or none, and return the sheets that they replaced.

        A name that exists is an error unless `replace` is true. Pass None if the command has no replace option.
        A replaced character keeps its portrait, since files hold none.
        """
        if len(sheets) > MAX_CHARACTERS:
            raise UserError("too_many.characters", limit=MAX_CHARACTERS)

        async def execute_writes(connection: AsyncConnection) -> list[Sheet]:
            rows = await connection.execute(_SELECT_OWNED, {"guild": guild_id, "owner": owner_id})
            rows_by_key = {row.key: row for row in rows}
            replacements = []
            for sheet in sheets:
                if row := rows_by_key.get(normalize_name(sheet.name)):
                    character = Character.from_row(row)
                    replacements.append((character, structs.replace(sheet, portrait=character.sheet.portrait)))
            replaced = [character.sheet for character, _ in replacements]
            if replacements and not replace:
                reason = "character.name_taken" if replace is None else "character.would_replace"
                raise UserError(reason, name=replaced[0].name, count=len(replacements))
            new_rows = [_build_columns(sheet) for sheet in sheets if normalize_name(sheet.name) not in rows_by_key]
            if len(rows_by_key) + len(new_rows) > MAX_CHARACTERS:
                raise UserError("too_many.characters", limit=MAX_CHARACTERS)
            await _overwrite_sheets(connection, replacements)
            if new_rows:
                await connection.execute(
                    insert(characters).values(guild=guild_id, owner=owner_id, current=False, revision=1), new_rows
                )
            await _ensure_current_character(connection, guild_id, owner_id)
            return replaced

        return await self._database.writer.run_transaction(execute_writes)

    async def save_sheets(self, changes: Sequence[tuple[Character, Sheet]]) -> None:
        """Save each character's new sheet. Save none if any has changed or been claimed since it was read."""

        async def execute_writes(connection: AsyncConnection) -> None:
            for character, sheet in changes:
                if (key := normalize_name(sheet.name)) != normalize_name(character.sheet.name):
                    has_same_name = _match_owner(character.guild_id, character.owner_id) & (characters.c.key == key)
                    if await connection.scalar(select(exists().where(has_same_name))):
                        raise UserError("character.name_taken", name=sheet.name)
            await _overwrite_sheets(connection, changes)

        await self._database.writer.run_transaction(execute_writes)

    async def set_portrait(self, guild_id: int, owner_id: int, character_id: int, portrait: str) -> Character:
        """Change the portrait, even of a claimed character. Its revision then stays, so that the claim stays valid."""

        async def execute_writes(connection: AsyncConnection) -> Character:
            parameters = {"guild": guild_id, "owner": owner_id, "id": character_id}
            if (row := (await connection.execute(_SELECT_OWNED_BY_ID, parameters)).first()) is None:
                raise UserError("character.gone")
            character = Character.from_row(row)
            sheet = structs.replace(character.sheet, portrait=portrait)
            revision = character.revision + (character.fight_id is None)
            await connection.execute(
                _UPDATE_BY_ID, {"character_id": character_id, "revision": revision, **_build_columns(sheet)}
            )
            return character._replace(sheet=sheet, revision=revision)

        return await self._database.writer.run_transaction(execute_writes)

    async def set_current(self, character: Character) -> None:
        async def execute_writes(connection: AsyncConnection) -> None:
            update_owned = update(characters).where(_match_owner(character.guild_id, character.owner_id))
            await connection.execute(update_owned.values(current=characters.c.id == character.id))
            await _ensure_current_character(connection, character.guild_id, character.owner_id)

        await self._database.writer.run_transaction(execute_writes)

    async def delete_character(self, character: Character) -> None:
        async def execute_writes(connection: AsyncConnection) -> None:
            if not (await connection.execute(delete(characters).where(_match_unchanged(character)))).rowcount:
                raise UserError("character.changed", name=character.sheet.name)
            await _ensure_current_character(connection, character.guild_id, character.owner_id)

        character.check_unclaimed()
        await self._database.writer.run_transaction(execute_writes)


def _match_owner(guild_id: int, owner_id: int) -> ColumnElement[bool]:
    return (characters.c.guild == guild_id) & (characters.c.owner == owner_id)


def _match_unchanged(character: Character) -> ColumnElement[bool]:
    """Return the condition that `character` is unclaimed and still at the revision that was read."""
    is_same_revision = (characters.c.id == character.id) & (characters.c.revision == character.revision)
    return is_same_revision & characters.c.fight.is_(None)


def _build_columns(sheet: Sheet) -> dict[str, str]:
    return {"key": normalize_name(sheet.name), "name": sheet.name, "sheet": encode_document(sheet)}


async def _overwrite_sheets(connection: AsyncConnection, changes: Sequence[tuple[Character, Sheet]]) -> None:
    """Apply all `changes` in two statements. The first locks the rows and detects concurrent changes."""
    if not changes:
        return
    revised_rows = await connection.execute(_INCREMENT_REVISIONS, {"ids": [character.id for character, _ in changes]})
    revisions = {row.id: row.revision for row in revised_rows}
    for character, _ in changes:
        character.check_unclaimed()
        if revisions.get(character.id) != character.revision + 1:
            raise UserError("character.changed", name=character.sheet.name)
    await connection.execute(
        _UPDATE_BY_ID, [{"character_id": character.id, **_build_columns(sheet)} for character, sheet in changes]
    )


async def _ensure_current_character(connection: AsyncConnection, guild_id: int, owner_id: int) -> None:
    """Make the owner's oldest character current if none is."""
    if not await connection.scalar(select(exists().where(_match_owner(guild_id, owner_id), characters.c.current))):
        oldest_id = await connection.scalar(select(func.min(characters.c.id)).where(_match_owner(guild_id, owner_id)))
        await connection.execute(update(characters).where(characters.c.id == oldest_id).values(current=True))
