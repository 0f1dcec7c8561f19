"""Stores fights and their steps. A step holds results, not actions, so loading a fight replays nothing."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Executable, Row, bindparam, or_, select

from bot.store import statements
from bot.store.codec import DocumentCodec, encode_document
from bot.store.database import Database
from bot.store.fights import ladder, map_parts
from bot.store.fights.claims import ClaimUpdate
from bot.store.fights.patches import NO_PATCHES, PatchPair
from bot.store.fights.record import AccessControl, DeliveryState, FightRecord, JournalEntry, UndoPosition
from bot.store.schema import fight_map_parts, fighters, fights, rulebooks, steps
from bot.store.statements import Statement
from rules.engine import map_caches
from rules.model.events import Event
from rules.model.fight import Fight, FightState
from rules.model.fighter import Fighter
from rules.model.rulebook import Rulebook, clamp_rulebook
from rules.model.sheet import Armour, Form, Item

type _Parameters = dict[str, Any]
type _SharedFields = tuple[tuple[Form, ...], tuple[Item, ...], Armour, dict[str, int], str]

EVENTS_CODEC: DocumentCodec[tuple[Event, ...]] = DocumentCodec(tuple[Event, ...])
_STATE_CODEC: DocumentCodec[FightState] = DocumentCodec(FightState)
_FIGHTER_CODEC: DocumentCodec[Fighter] = DocumentCodec(Fighter)
_SHARED_FIELDS_CODEC: DocumentCodec[_SharedFields] = DocumentCodec(_SharedFields)
ACCESS_CODEC: DocumentCodec[AccessControl] = DocumentCodec(AccessControl)
_HISTORY_CODEC: DocumentCodec[UndoPosition] = DocumentCodec(UndoPosition)
_DELIVERY_CODEC: DocumentCodec[DeliveryState] = DocumentCodec(DeliveryState)
_MAP_PART_CODEC: DocumentCodec[map_parts.MapPart] = DocumentCodec(map_parts.MapPart)
_RULEBOOK_CODEC: DocumentCodec[Rulebook] = DocumentCodec(Rulebook)

_IN_CHANNEL = fights.c.channel == bindparam("channel_id")
_SELECT_OPEN_FIGHT = select(fights).where(fights.c.open_in == bindparam("channel_id"))
_SELECT_FIGHT_BY_ID = select(fights).where(fights.c.id == bindparam("fight_id"), _IN_CHANNEL)
_SELECT_FIGHTERS = select(fighters.c.fighter).where(fighters.c.fight == bindparam("fight_id")).order_by(fighters.c.id)
_SELECT_MAP_PARTS = select(fight_map_parts).where(fight_map_parts.c.fight == bindparam("fight_id"))
_SELECT_STEPS = (
    select(steps.c.number, steps.c.author, steps.c.at, steps.c.events, steps.c.open_numbers)
    .where(steps.c.fight == bindparam("fight_id"), steps.c.number.between(bindparam("first"), bindparam("last")))
    .order_by(steps.c.number)
)
_SELECT_SUMMARIES = select(fights.c.id, fights.c.started, fights.c.stage, fights.c.channel).order_by(
    fights.c.open_in.is_(None), fights.c.started.desc()
)


class FightSummary(NamedTuple):
    """An item in a list of fights. The start time is in Unix seconds."""

    id: int
    started_at: int
    state: FightState
    channel_id: int


class StepChange(NamedTuple):
    """Everything that one step writes.

    `before` is None for the step that opens a fight. `parent` is the step that undo reaches after this one, or 0.
    """

    before: FightRecord | None
    after: FightRecord
    entry: JournalEntry
    interaction_id: int | None
    parent: int = 0
    patches: PatchPair = NO_PATCHES
    claims: ClaimUpdate | None = None


def has_event(event_type: type[Event]) -> ColumnElement[bool]:
    """Return the condition that a step holds an event of `event_type`. JSON escapes the quotes in users' text."""
    return steps.c.events.contains(f'"event":"{event_type.__struct_config__.tag}"')


def decode_entries(rows: Sequence[Row[Any]]) -> list[JournalEntry]:
    return [
        JournalEntry(row.number, row.author, row.at, EVENTS_CODEC.decode(row.events), row.open_numbers) for row in rows
    ]


@lru_cache(maxsize=1024)
def _intern_shared_fields(document: str) -> _SharedFields:
    return _SHARED_FIELDS_CODEC.decode(document)


def _decode_fighter(document: str) -> Fighter:
    """Decode a fighter. To save memory, fighters made from one sheet share the objects that are equal."""
    fighter = _FIGHTER_CODEC.decode(document)
    shared_fields = (fighter.forms, fighter.gear, fighter.armour, fighter.spare, fighter.side)
    forms, gear, armour, spare, side = _intern_shared_fields(encode_document(shared_fields))
    return replace(fighter, forms=forms, gear=gear, armour=armour, spare=spare, side=side)


def _read_fight_rows(
    query: Executable, parameters: _Parameters, connection: Connection
) -> tuple[Row[Any], Sequence[str], Sequence[Row[Any]]] | None:
    """Return the fight's row that `query` selects, its fighters' documents and its map's rows, or None."""
    row = connection.execute(query, parameters).first()
    if row is None:
        return None
    key = {"fight_id": row.id}
    return row, connection.scalars(_SELECT_FIGHTERS, key).all(), connection.execute(_SELECT_MAP_PARTS, key).all()


def _build_step_row(change: StepChange) -> _Parameters:
    entry = change.entry
    return {
        "fight": change.after.id,
        "number": entry.number,
        "interaction": change.interaction_id,
        "author": entry.author_id,
        "at": entry.timestamp,
        "under": change.parent,
        "open_numbers": entry.open_numbers,
        "events": encode_document(entry.events),
        "images": encode_document(change.patches),
    }


def _build_state_columns(record: FightRecord, delivery: DeliveryState) -> _Parameters:
    """Return the columns of the fight's row that every step updates."""
    return {
        "step": record.fight.step,
        "unsettled": True,
        "stage": encode_document(map_parts.remove_map(record.fight.state)),
        "history": encode_document(record.history),
        "desk": encode_document(delivery),
    }


def _iter_new_fight_writes(
    record: FightRecord, state_columns: _Parameters, step_row: _Parameters
) -> Iterator[tuple[Statement, _Parameters]]:
    """Yield an insert for each row of a fight at its first step."""
    rulebook_document = encode_document(record.fight.rules)
    rulebook_hash = hashlib.sha256(rulebook_document.encode()).hexdigest()
    yield statements.INSERT_RULEBOOK, {"hash": rulebook_hash, "tables": rulebook_document}
    fight_row = {
        "id": record.id,
        "guild": record.guild_id,
        "channel": record.channel_id,
        "open_in": record.channel_id,
        "at": step_row["at"],
        "rulebook": rulebook_hash,
        "seating": encode_document(record.access),
    }
    yield statements.INSERT_FIGHT, fight_row | state_columns
    yield statements.INSERT_STEP, step_row
    for fighter in record.fight.fighters.values():
        yield statements.INSERT_FIGHTER, {"fight": record.id, "id": fighter.id, "fighter": encode_document(fighter)}
    for key, part in map_parts.split_map(record.fight.state).items():
        yield statements.INSERT_MAP_PART, {"fight": record.id, "key": key, "part": encode_document(part)}


def _iter_fighter_writes(before: FightRecord, change: StepChange) -> Iterator[tuple[Statement, _Parameters]]:
    """Yield a delete, update or insert for each fighter that the step changed."""
    fight_id, (_, after_patch) = before.id, change.patches
    for fighter_id in after_patch.fighters:
        key = {"fight_id": fight_id, "fighter_id": fighter_id}
        fighter = change.after.fight.fighters.get(fighter_id)
        if fighter is None:
            yield statements.DELETE_FIGHTER, key
        elif fighter_id in before.fight.fighters:
            yield statements.UPDATE_FIGHTER, {**key, "fighter": encode_document(fighter)}
        else:
            yield statements.INSERT_FIGHTER, {"fight": fight_id, "id": fighter_id, "fighter": encode_document(fighter)}


def _iter_map_writes(fight_id: int, patches: PatchPair) -> Iterator[tuple[Statement, _Parameters]]:
    """Yield a delete, update or insert for each part of the map that the step changed."""
    for key, part in patches[1].map_parts.items():
        if part is None:
            yield statements.DELETE_MAP_PART, {"fight_id": fight_id, "part_key": key}
        elif patches[0].map_parts[key] is None:
            yield statements.INSERT_MAP_PART, {"fight": fight_id, "key": key, "part": encode_document(part)}
        else:
            yield statements.UPDATE_MAP_PART, {"fight_id": fight_id, "part_key": key, "part": encode_document(part)}


class Journal:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._rulebooks_by_hash: WeakValueDictionary[str, Rulebook] = WeakValueDictionary()

    def append_step(
        self, change: StepChange, delivery: DeliveryState, on_sync: Callable[[], None] | None = None
    ) -> Awaitable[object]:
        """Write the step, the fight's new state and its character claims in one transaction.

        `on_sync` is as in `Writer.write_rows`.
        """
        before, after = change.before, change.after
        step_row, state_columns = _build_step_row(change), _build_state_columns(after, delivery)
        if before is None:
            return self._database.writer.write_rows(list(_iter_new_fight_writes(after, state_columns, step_row)))
        writes = [
            (statements.INSERT_STEP, step_row),
            (statements.UPDATE_FIGHT_STATE, {"fight_id": after.id, **state_columns}),
            *_iter_fighter_writes(before, change),
            *_iter_map_writes(after.id, change.patches),
        ]
        is_over = after.fight.state.is_over
        if after.access is not before.access or is_over != before.fight.state.is_over:
            columns = {"seating": encode_document(after.access), "open_in": None if is_over else after.channel_id}
            writes.append((statements.UPDATE_FIGHT_ACCESS, {"fight_id": after.id, **columns}))
        if is_over and after.access.match:
            writes += ladder.iter_best_stage_writes(after)
        write_claims = change.claims.write_changes if change.claims and change.claims.has_changes else None
        return self._database.writer.write_rows(writes, write_claims, on_sync)

    def save_delivery_state(
        self, record: FightRecord, delivery: DeliveryState, *, is_pending: bool
    ) -> Awaitable[object]:
        """Store `delivery`, and whether a restart must resume the fight, unless a step after `record` is stored."""
        parameters = {
            "fight_id": record.id,
            "expected_step": record.fight.step,
            "desk": encode_document(delivery),
            "unsettled": is_pending,
        }
        return self._database.writer.write_rows([(statements.UPDATE_DELIVERY_STATE, parameters)])

    async def load_fight(
        self, channel_id: int, fight_id: int | None = None
    ) -> tuple[FightRecord, DeliveryState] | None:
        """Return the channel's fight `fight_id`, open or ended, or by default its open fight."""
        query = _SELECT_OPEN_FIGHT if fight_id is None else _SELECT_FIGHT_BY_ID
        rows = await self._database.run_read(
            partial(_read_fight_rows, query, {"channel_id": channel_id, "fight_id": fight_id})
        )
        if rows is None:
            return None
        row, fighter_documents, part_rows = rows
        fighters_by_id = {fighter.id: fighter for fighter in map(_decode_fighter, fighter_documents)}
        rulebook = await self._load_rulebook(row.rulebook)
        parts = {part_row.key: _MAP_PART_CODEC.decode(part_row.part) for part_row in part_rows}
        fight = Fight(rulebook, map_parts.join_map(_STATE_CODEC.decode(row.stage), parts), fighters_by_id, row.step)
        if parts and (row.open_in is not None or fight.state.fog):
            await asyncio.to_thread(map_caches.warm_caches, fight)
        access, history = ACCESS_CODEC.decode(row.seating), _HISTORY_CODEC.decode(row.history)
        return FightRecord(row.id, row.guild, channel_id, fight, access, history), _DELIVERY_CODEC.decode(row.desk)

    async def _load_rulebook(self, rulebook_hash: str) -> Rulebook:
        rulebook = self._rulebooks_by_hash.get(rulebook_hash)
        if rulebook is None:
            query = select(rulebooks.c.tables).where(rulebooks.c.hash == rulebook_hash)
            [(document,)] = await self._database.fetch_rows(query)
            rulebook = clamp_rulebook(_RULEBOOK_CODEC.decode(document))
            self._rulebooks_by_hash[rulebook_hash] = rulebook
        return rulebook

    async def read_entries(self, fight_id: int, first_step: int, last_step: int) -> list[JournalEntry]:
        return decode_entries(await self.read_step_rows(fight_id, first_step, last_step))

    async def read_step_rows(
        self, fight_id: int, first_step: int, last_step: int, *event_types: type[Event]
    ) -> Sequence[Row[Any]]:
        """Return rows for `decode_entries`. With `event_types`, return only the steps that hold such an event."""
        query = _SELECT_STEPS.where(or_(*map(has_event, event_types))) if event_types else _SELECT_STEPS
        return await self._database.fetch_rows(query, fight_id=fight_id, first=first_step, last=last_step)

    async def list_channel_fights(self, channel_id: int, max_count: int) -> list[FightSummary]:
        """Return the channel's open fight, then its ended fights, newest first."""
        return await self._fetch_summaries(_SELECT_SUMMARIES.where(fights.c.channel == channel_id).limit(max_count))

    async def list_guild_fights(self, guild_id: int, *, only_open: bool) -> list[FightSummary]:
        query = _SELECT_SUMMARIES.where(fights.c.guild == guild_id)
        return await self._fetch_summaries(query.where(fights.c.open_in.is_not(None)) if only_open else query)

    async def _fetch_summaries(self, query: Executable) -> list[FightSummary]:
        rows = await self._database.fetch_rows(query)
        return [FightSummary(row.id, row.started, _STATE_CODEC.decode(row.stage), row.channel) for row in rows]

    async def list_pending_fights(self) -> list[tuple[int, int, int]]:
        """Return the guild id, channel id and fight id of each fight that a restart must resume."""
        query = select(fights.c.guild, fights.c.channel, fights.c.id).where(fights.c.unsettled)
        rows = await self._database.fetch_rows(query.order_by(fights.c.started))
        return [(row.guild, row.channel, row.id) for row in rows]
