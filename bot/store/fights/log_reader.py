"""Reads a fight's whole log in batches, redacted for one user."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace
from sqlalchemy import Row

from bot.store.database import Database
from bot.store.fights.history import FightHistory
from bot.store.fights.journal import Journal, decode_entries
from bot.store.fights.record import FightRecord
from rules.model.events import AccessChanged, Event, MapChanged, StepsRewound
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import redact_events

BATCH_SIZE = 200


class BlockingExecutor(Protocol):
    """Runs a blocking function off the event loop."""

    def __call__[T](self, function: Callable[[], T], /) -> Awaitable[T]: ...


class LogStep(NamedTuple):
    """A step in the log. It has no number, because a gap in the numbers would reveal a hidden step.

    `fight_view` is the user's projection after the step, if the reader has been prepared by `rewind_fight`.
    """

    at: int
    author: int
    events: tuple[Event, ...]
    is_undone: bool
    fight_view: FightView | None = None


class LogReader:
    """Reads the steps up to `record`, redacted for `user_id`. Call `scan_steps`, then `map_steps`, once each."""

    def __init__(self, journal: Journal, record: FightRecord, user_id: int, executor: BlockingExecutor) -> None:
        self._journal = journal
        self._record = record
        self._user_id = user_id
        self._executor = executor
        self._undone_steps: set[int] = set()
        self._visible_steps: set[int] = set()
        self._history: FightHistory | None = None
        self.has_map = record.fight.state.battle_map is not None
        """Whether the fight has had a map at any step, once `scan_steps` has returned."""
        self.mentioned_user_ids: dict[int, None] = {}
        """The ids of the users that events mention, as an ordered set."""

    async def scan_steps(self) -> None:
        """Collect the mentioned users, and the steps that remain undone, which only later steps record."""
        async for rows in self._read_batches(10 * BATCH_SIZE, StepsRewound, AccessChanged, MapChanged):
            await self._executor(partial(self._scan_rows, rows))

    async def rewind_fight(self, database: Database) -> None:
        """Rebuild the fight's first state, so that `map_steps` can give each step its projection."""
        history = FightHistory(database, self._record)
        for last_step in range(self._record.fight.step, 1, -BATCH_SIZE):
            patches = await history.read_patches(last_step - BATCH_SIZE + 1, last_step)
            await self._executor(partial(history.rewind_steps, patches))
        self._history = history

    async def map_steps[T](self, transform: Callable[[Iterator[LogStep]], T]) -> AsyncIterator[T]:
        """Yield the result of `transform` for each batch. It runs in the executor, and must exhaust its iterator."""
        async for rows in self._read_batches(BATCH_SIZE):
            patches = await self._history.read_patches(rows[0].number, rows[-1].number) if self._history else {}
            yield await self._executor(partial(transform, self._iter_visible_steps(rows, patches)))

    async def map_events[T](
        self, transform: Callable[[Iterator[tuple[Event, ...]]], T], *event_types: type[Event]
    ) -> AsyncIterator[T]:
        """As `map_steps`, but faster: `transform` receives only the events of `event_types`, for each step that
        has one of the first type and is not undone.
        """
        async for rows in self._read_batches(BATCH_SIZE, event_types[0]):
            yield await self._executor(partial(transform, self._iter_events(rows, event_types)))

    def _iter_events(
        self, rows: Sequence[Row[Any]], event_types: tuple[type[Event], ...]
    ) -> Iterator[tuple[Event, ...]]:
        for entry in decode_entries([row for row in rows if row.number not in self._undone_steps]):
            viewer = self._record.access.get_viewer(self._user_id, open_numbers=entry.open_numbers)
            yield redact_events((event for event in entry.events if isinstance(event, event_types)), viewer)

    async def _read_batches(self, batch_size: int, *event_types: type[Event]) -> AsyncIterator[Sequence[Row[Any]]]:
        last_step = self._record.fight.step
        for first_step in range(1, last_step + 1, batch_size):
            batch_end = min(first_step + batch_size - 1, last_step)
            if rows := await self._journal.read_step_rows(self._record.id, first_step, batch_end, *event_types):
                yield rows

    def _scan_rows(self, rows: Sequence[Row[Any]]) -> None:
        for event in (*entry.events for entry in decode_entries(rows)):
            if isinstance(event, StepsRewound) and event.redo:
                self._undone_steps.difference_update(event.steps)
            elif isinstance(event, StepsRewound):
                self._undone_steps.update(event.steps)
            elif isinstance(event, AccessChanged) and event.user:
                self.mentioned_user_ids[event.user] = None
            elif isinstance(event, MapChanged):
                self.has_map = True

    def _iter_visible_steps(self, rows: Sequence[Row[Any]], patches: Mapping[int, str]) -> Iterator[LogStep]:
        history = self._history
        for entry in decode_entries(rows):
            if history and entry.number in patches:
                history.apply_step(entry.number, patches[entry.number])
            viewer = self._record.access.get_viewer(self._user_id, open_numbers=entry.open_numbers)
            events = redact_events(entry.events, viewer)
            if events and isinstance(events[0], StepsRewound):
                # Undoing a hidden step is hidden too. Step numbers are zeroed, leaving only their count.
                visible_count = sum(step in self._visible_steps for step in events[0].steps)
                events = (replace(events[0], steps=(0,) * visible_count), *events[1:]) if visible_count else events[1:]
            if events:
                self._visible_steps.add(entry.number)
                yield LogStep(
                    entry.timestamp,
                    entry.author_id,
                    events,
                    entry.number in self._undone_steps,
                    FightView(history.fight, viewer) if history else None,
                )
