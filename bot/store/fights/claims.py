"""Character locking. Joining a fight claims a saved character; leaving writes its sheet back and releases it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import bindparam, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.store.characters import SHEET_CODEC
from bot.store.codec import encode_document
from bot.store.database import Database
from bot.store.fights.patches import CharacterState
from bot.store.fights.record import ERASED_USER_ID, FightRecord
from bot.store.schema import characters, parties
from rules.core.enums import Presence
from rules.core.errors import UserError
from rules.mechanics import healing
from rules.model.fight import Fight
from rules.model.fighter import Claim, Fighter

_SELECT_CHARACTERS = select(
    characters.c.id, characters.c.name, characters.c.revision, characters.c.fight, characters.c.sheet
).where(characters.c.guild == bindparam("guild"), characters.c.id.in_(bindparam("ids", expanding=True)))
_LOCK_CHARACTERS = (
    select(characters.c.id, characters.c.revision, characters.c.fight)
    .where(characters.c.id.in_(bindparam("ids", expanding=True)))
    .order_by(characters.c.id)
    .with_for_update()
)
_UPDATE_CHARACTER = update(characters).where(characters.c.id == bindparam("character_id"))


class _CharacterRow(NamedTuple):
    id: int
    name: str
    revision: int
    fight: int | None
    document: str


class ClaimChange(NamedTuple):
    """A fighter whose claim on a saved character differs between two states of a fight."""

    fighter_id: int
    old_claim: Claim | None
    new_claim: Claim | None


def get_active_claim(fight: Fight, fighter_id: int) -> Claim | None:
    fighter = fight.fighters.get(fighter_id)
    return None if fighter is None or fight.state.is_over or fighter.presence is Presence.GONE else fighter.claim


def find_claim_changes(before: Fight, after: Fight, changed_ids: Iterable[int]) -> list[ClaimChange]:
    return [
        ClaimChange(fighter_id, old_claim, new_claim)
        for fighter_id in (after.fighters if after.state.is_over else changed_ids)
        if (old_claim := get_active_claim(before, fighter_id)) != (new_claim := get_active_claim(after, fighter_id))
    ]


class ClaimUpdate:
    """The changes that one step of `record` makes to saved characters, computed in memory and then written.

    `write_changes` raises `UserError` if a character that it changes was modified after it was read.
    """

    def __init__(self, database: Database, record: FightRecord) -> None:
        self._database = database
        self._record = record
        self._rows: dict[int, _CharacterRow] = {}
        self._party_member_ids: list[int] = []
        self.old_states: dict[int, CharacterState] = {}
        """Each character as it was read. One that is deleted or in another fight is absent."""
        self.new_states: dict[int, CharacterState] = {}
        self.skipped_changes: dict[int, tuple[CharacterState, CharacterState]] = {}
        """For each character that `apply_patch` could not move: the state it needed, and the state it would reach."""

    async def _load_characters(self, character_ids: Iterable[int]) -> None:
        if missing_ids := [character_id for character_id in character_ids if character_id not in self._rows]:
            rows = await self._database.fetch_rows(_SELECT_CHARACTERS, guild=self._record.guild_id, ids=missing_ids)
            for row in map(_CharacterRow._make, rows):
                self._rows[row.id] = row
                if row.fight in (None, self._record.id):
                    state = CharacterState(row.document, is_claimed=row.fight is not None)
                    self.old_states[row.id] = self.new_states[row.id] = state

    def _set_claimed(self, character_id: int, *, is_claimed: bool) -> None:
        self.new_states[character_id] = CharacterState(self.new_states[character_id].document, is_claimed)

    def _try_claim(self, claim: Claim) -> bool:
        """Claim the character if it is free and still at `claim.revision`."""
        state = self.new_states.get(claim.character_id)
        if state is None or state.is_claimed or self._rows[claim.character_id].revision != claim.revision:
            return False
        self._set_claimed(claim.character_id, is_claimed=True)
        return True

    async def apply_action(self, after: Fight, changes: list[ClaimChange]) -> None:
        """Claim the characters that an action brought in, and write back and release those that left."""
        await self._load_characters(claim.character_id for _, *claims in changes for claim in claims if claim)
        for fighter_id, claim, _ in changes:
            if claim and claim.character_id in self.new_states:
                self._set_claimed(claim.character_id, is_claimed=False)
                fighter = self._record.fight.fighters[fighter_id]
                # A fighter that is deleted unhurt leaves its saved sheet untouched.
                if fighter.is_on_field and (fighter_id in after.fighters or fighter.wounds or fighter.disabled):
                    self._write_back(claim.character_id, after.fighters.get(fighter_id, fighter))
        for fighter_id, _, claim in changes:
            if claim and not self._try_claim(claim):
                raise UserError("character.taken", who=after.fighters[fighter_id].ref)

    def _write_back(self, character_id: int, fighter: Fighter) -> None:
        sheet = healing.merge_into_character(SHEET_CODEC.decode(self.new_states[character_id].document), fighter)
        self.new_states[character_id] = CharacterState(encode_document(sheet), is_claimed=False)
        self._party_member_ids.append(character_id)

    async def apply_patch(self, expected: Mapping[int, CharacterState], target: Mapping[int, CharacterState]) -> None:
        """Undo or redo one step: move each character that is still in its `expected` state to its `target` state."""
        await self._load_characters(target)
        for character_id, state in target.items():
            if self.new_states.get(character_id) == expected[character_id]:
                self.new_states[character_id] = state
                self.skipped_changes.pop(character_id, None)
                continue
            source, destination = self.skipped_changes.get(character_id, (None, None))
            # Consecutive skipped changes merge into one, from the first source state to the last target state.
            if source is None or destination != expected[character_id]:
                source = expected[character_id]
            self.skipped_changes[character_id] = source, state

    async def reconcile_claims(self, after: Fight) -> list[int]:
        """Match the claims to `after`, and return the ids of its fighters whose characters are unavailable."""
        old_claims, new_claims = (
            {fighter_id: claim for fighter_id in fight.fighters if (claim := get_active_claim(fight, fighter_id))}
            for fight in (self._record.fight, after)
        )
        if old_claims == new_claims and not self._rows:
            return []
        await self._load_characters(claim.character_id for claim in (*old_claims.values(), *new_claims.values()))
        for character_id in self.new_states.keys() - {claim.character_id for claim in new_claims.values()}:
            self._set_claimed(character_id, is_claimed=False)
        claimed_ids = {character_id for character_id, state in self.new_states.items() if state.is_claimed}
        return [
            fighter_id
            for fighter_id, claim in new_claims.items()
            if claim.character_id not in claimed_ids and not self._try_claim(claim)
        ]

    @property
    def has_changes(self) -> bool:
        return self.new_states != self.old_states

    async def write_changes(self, connection: AsyncConnection) -> None:
        """Write the changes. On SQLite, which has no row locks, `connection` must already hold the write lock."""
        rows = [self._rows[key] for key, state in self.new_states.items() if state != self.old_states[key]]
        versions = set(map(tuple, await connection.execute(_LOCK_CHARACTERS, {"ids": [row.id for row in rows]})))
        updates = []
        for row in rows:
            if (row.id, row.revision, row.fight) not in versions:
                raise UserError("character.taken", who=row.name)
            state = self.new_states[row.id]
            updates.append(
                {
                    "character_id": row.id,
                    "fight": self._record.id if state.is_claimed else None,
                    "sheet": state.document,
                    "revision": row.revision + (state.document != row.document or row.id in self._party_member_ids),
                }
            )
        await connection.execute(_UPDATE_CHARACTER, updates)
        memberships = [
            {"gm": gm_id, "character": character_id}
            for character_id in self._party_member_ids
            for gm_id in self._record.access.gm_ids
            if gm_id != ERASED_USER_ID
        ]
        if memberships:
            await connection.execute(self._database.build_insert(parties).on_conflict_do_nothing(), memberships)
