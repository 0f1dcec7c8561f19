"""Reads the steps that undo and redo traverse. Each step's `under` column names its parent step."""

from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import Raw
from sqlalchemy import Executable, Row, Select, bindparam, case, func, select

from bot.store.codec import DocumentCodec
from bot.store.database import Database
from bot.store.fights.journal import EVENTS_CODEC, has_event
from bot.store.fights.patches import PatchAccumulator, StatePatch
from bot.store.fights.record import FightRecord
from bot.store.schema import steps
from rules.model.events import Event, StepsRewound
from rules.model.fight import Fight

PATCHES_CODEC: DocumentCodec[tuple[StatePatch[Raw], StatePatch[Raw]]] = DocumentCodec(
    tuple[StatePatch[Raw], StatePatch[Raw]]
)
_MAX_BATCH_STEPS = 100
_MAX_BATCH_SIZE = 512 * 1024

_IN_FIGHT = steps.c.fight == bindparam("fight_id")
_SELECT_EVENTS = select(steps.c.number, steps.c.events).where(
    _IN_FIGHT, steps.c.number.in_(bindparam("numbers", expanding=True))
)
_SELECT_STEPS = _SELECT_EVENTS.add_columns(steps.c.open_numbers, steps.c.images)


def _build_ancestor_query() -> Select[Any]:
    """Return a recursive query for step `start` and its ancestors. Adjustments add nothing to the depth."""
    weight = case((has_event(StepsRewound), 0), else_=1)
    size = func.length(steps.c.events) + func.length(steps.c.images)
    columns = (steps.c.number, steps.c.under, (weight == 0).label("is_adjustment"), size.label("size"))
    chain = (
        select(*columns, weight.label("depth"))
        .where(_IN_FIGHT, steps.c.number == bindparam("start"), weight <= bindparam("max_count"))
        .cte(recursive=True)
    )
    parents = select(*columns, chain.c.depth + weight).where(
        _IN_FIGHT, steps.c.number == chain.c.under, chain.c.depth + weight <= bindparam("max_count")
    )
    chain = chain.union_all(parents)
    return select(chain.c.number, chain.c.under, chain.c.is_adjustment, chain.c.size).order_by(chain.c.number.desc())


_SELECT_ANCESTORS = _build_ancestor_query()


class StepHeader(NamedTuple):
    """`size` is the length of the step's documents. An adjustment (see `StatePatch`) does not count as a step."""

    number: int
    parent: int
    is_adjustment: bool
    size: int


class UndoStep(NamedTuple):
    header: StepHeader
    open_numbers: bool
    encoded_events: str
    encoded_patches: str

    def decode_events(self) -> tuple[Event, ...]:
        return EVENTS_CODEC.decode(self.encoded_events)

    def decode_patches(self) -> tuple[StatePatch[Raw], StatePatch[Raw]]:
        """Return the patches that restore the state before the step and the state after it."""
        before, after = PATCHES_CODEC.decode(self.encoded_patches)
        return before.adjustment or before, after.adjustment or after


class UndoHistory:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def list_ancestors(self, fight_id: int, start: int, max_count: int) -> list[StepHeader]:
        """Return step `start` and its ancestors, newest first: `max_count` steps, and the adjustments next to them."""
        rows = await self._database.fetch_rows(_SELECT_ANCESTORS, fight_id=fight_id, start=start, max_count=max_count)
        return [StepHeader._make(row) for row in rows]

    async def read_steps(self, fight_id: int, headers: Sequence[StepHeader]) -> AsyncIterator[UndoStep]:
        async for header, row in self._read_rows(_SELECT_STEPS, fight_id, headers):
            yield UndoStep(header, row.open_numbers, row.events, row.images)

    async def load_previous_fight(self, record: FightRecord) -> Fight:
        """Return the fight of `record` as it was before its last step, with the step number unchanged."""
        [row] = await self._database.fetch_rows(_SELECT_STEPS, fight_id=record.id, numbers=[record.fight.step])
        accumulator = PatchAccumulator(record.fight)
        accumulator.apply_patch(PATCHES_CODEC.decode(row.images)[0])
        return accumulator.build_fight()

    async def read_events(self, fight_id: int, headers: Sequence[StepHeader]) -> AsyncIterator[tuple[Event, ...]]:
        async for _, row in self._read_rows(_SELECT_EVENTS, fight_id, headers):
            yield EVENTS_CODEC.decode(row.events)

    async def _read_rows(
        self, query: Executable, fight_id: int, headers: Sequence[StepHeader]
    ) -> AsyncIterator[tuple[StepHeader, Row[Any]]]:
        """Yield rows in the order of `headers`, holding one batch in memory at a time."""
        for batch in _split_batches(headers):
            rows = await self._database.fetch_rows(
                query, fight_id=fight_id, numbers=[header.number for header in batch]
            )
            rows_by_number = {row.number: row for row in rows}
            for header in batch:
                yield header, rows_by_number[header.number]


def _split_batches(headers: Sequence[StepHeader]) -> Iterator[list[StepHeader]]:
    batch: list[StepHeader] = []
    batch_size = 0
    for header in headers:
        batch.append(header)
        batch_size += header.size
        if len(batch) == _MAX_BATCH_STEPS or batch_size > _MAX_BATCH_SIZE:
            yield batch
            batch, batch_size = [], 0
    if batch:
        yield batch
