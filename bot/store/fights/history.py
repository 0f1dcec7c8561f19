"""Rebuilds the state of a fight after each of its steps, from the journal's patches."""

from collections.abc import Mapping

from msgspec.structs import replace
from sqlalchemy import bindparam, select

from bot.store.database import Database
from bot.store.fights.patches import PatchAccumulator
from bot.store.fights.record import FightRecord
from bot.store.fights.undo_history import PATCHES_CODEC
from bot.store.schema import steps

_SELECT_PATCHES = (
    select(steps.c.number, steps.c.images)
    .where(steps.c.fight == bindparam("fight_id"), steps.c.number.between(bindparam("first"), bindparam("last")))
    .order_by(steps.c.number)
)


class FightHistory:
    """`fight` starts as that of `record`. Rewind it through every step but the first, then apply them again."""

    def __init__(self, database: Database, record: FightRecord) -> None:
        self._database = database
        self._fight_id = record.id
        self.fight = record.fight

    async def read_patches(self, first_step: int, last_step: int) -> dict[int, str]:
        """Return the encoded patches of the steps from `first_step` to `last_step` by number, except for step 1."""
        rows = await self._database.fetch_rows(
            _SELECT_PATCHES, fight_id=self._fight_id, first=max(2, first_step), last=last_step
        )
        return {row.number: row.images for row in rows}

    def rewind_steps(self, patches_by_step: Mapping[int, str]) -> None:
        """Revert the steps of `patches_by_step`, which are the latest that are applied."""
        accumulator = PatchAccumulator(self.fight)
        for number in sorted(patches_by_step, reverse=True):
            accumulator.apply_patch(PATCHES_CODEC.decode(patches_by_step[number])[0])
        self.fight = accumulator.build_fight()

    def apply_step(self, number: int, encoded_patches: str) -> None:
        accumulator = PatchAccumulator(self.fight)
        accumulator.apply_patch(PATCHES_CODEC.decode(encoded_patches)[1])
        self.fight = replace(accumulator.build_fight(), step=number)
