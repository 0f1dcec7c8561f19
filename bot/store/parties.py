"""A GM's party: the saved characters that have been written back from that GM's fights in one guild."""

from collections.abc import Iterable

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.store.characters import SELECT_CHARACTERS, SELECT_SUMMARIES, Character, CharacterSummary
from bot.store.database import Database
from bot.store.schema import characters, parties
from rules.core.errors import UserError
from rules.core.names import normalize_name

_IN_PARTY = (characters.c.guild == bindparam("guild")) & characters.c.id.in_(
    select(parties.c.character).where(parties.c.gm == bindparam("gm"))
)
_SELECT_MEMBER_SUMMARIES = SELECT_SUMMARIES.where(_IN_PARTY)
_SELECT_MEMBERS = SELECT_CHARACTERS.where(_IN_PARTY)
_SELECT_MEMBER_BY_ID = _SELECT_MEMBERS.where(characters.c.id == bindparam("id"))


class PartyStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def list_summaries(self, guild_id: int, gm_id: int) -> list[CharacterSummary]:
        rows = await self._database.fetch_rows(_SELECT_MEMBER_SUMMARIES, guild=guild_id, gm=gm_id)
        return [CharacterSummary._make(row) for row in rows]

    async def list_members(self, guild_id: int, gm_id: int) -> list[Character]:
        rows = await self._database.fetch_rows(_SELECT_MEMBERS, guild=guild_id, gm=gm_id)
        return [Character.from_row(row) for row in rows]

    async def get_member(self, guild_id: int, gm_id: int, character_id: int) -> Character:
        for row in await self._database.fetch_rows(_SELECT_MEMBER_BY_ID, guild=guild_id, gm=gm_id, id=character_id):
            return Character.from_row(row)
        raise UserError("character.gone")

    async def add_member(self, guild_id: int, owner_id: int, name: str, gm_ids: Iterable[int]) -> None:
        """Add the character `name` of `owner_id`, if it exists, to the party of each of `gm_ids`."""
        query = select(characters.c.id).filter_by(guild=guild_id, owner=owner_id, key=normalize_name(name))

        async def execute_writes(connection: AsyncConnection) -> None:
            if character_id := await connection.scalar(query):
                memberships = [{"gm": gm_id, "character": character_id} for gm_id in gm_ids]
                await connection.execute(self._database.build_insert(parties).on_conflict_do_nothing(), memberships)

        await self._database.writer.run_transaction(execute_writes)

    async def remove_member(self, gm_id: int, character_id: int) -> None:
        statement = delete(parties).where(parties.c.gm == gm_id, parties.c.character == character_id)
        await self._database.execute_write(statement)

    async def remove_from_all(self, character_id: int) -> None:
        """Remove the character from every party. The new revision rejects any GM's change that is in flight."""

        async def execute_writes(connection: AsyncConnection) -> None:
            await connection.execute(delete(parties).where(parties.c.character == character_id))
            is_unclaimed = (characters.c.id == character_id) & characters.c.fight.is_(None)
            await connection.execute(update(characters).where(is_unclaimed).values(revision=characters.c.revision + 1))

        await self._database.writer.run_transaction(execute_writes)
