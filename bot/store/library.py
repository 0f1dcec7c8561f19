"""Each user's NPCs, encounters, maps, gear and manoeuvres in one guild. An entry is private until it is shared."""

import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import structs
from sqlalchemy import ColumnElement, Row, bindparam, delete, func, insert, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from bot.store.codec import DocumentCodec, encode_document
from bot.store.database import Database
from bot.store.schema import library
from rules.core.errors import UserError
from rules.core.names import normalize_name
from rules.core.record import NamedRecord
from rules.model.battle_map import BattleMap
from rules.model.catalogue import ArmourSet, Catalogue, Encounter, Shield, get_entry_map, replace_background
from rules.model.manoeuvres import CombatManoeuvre
from rules.model.sheet import Sheet, Weapon
from rules.model.vehicle import VehicleModel

ENTRY_TYPES: frozendict[str, type[NamedRecord]] = frozendict(
    npcs=Sheet,
    encounters=Encounter,
    maps=BattleMap,
    weapons=Weapon,
    armour=ArmourSet,
    shields=Shield,
    vehicles=VehicleModel,
    manoeuvres=CombatManoeuvre,
)
"""The type of each kind of entry, keyed by the name of its `Catalogue` field."""

MAX_ENTRIES = 500
MAX_LIBRARY_MIB = 4
_MIB = 1024 * 1024
# An encounter holds whole sheets, and must fit in an export file by itself.
_MAX_ENTRY_BYTES = _MIB // 4

ENTRY_CODECS: dict[str, DocumentCodec[NamedRecord]] = {
    kind: DocumentCodec(entry_type) for kind, entry_type in ENTRY_TYPES.items()
}
_IS_OWN = library.c.owner == bindparam("reader")
_IS_READABLE = (library.c.guild == bindparam("guild")) & (_IS_OWN | library.c.shared)
_SELECT_HEADERS = (
    select(library.c.id, library.c.kind, library.c.name, library.c.owner, library.c.shared)
    .where(_IS_READABLE, library.c.kind.in_(bindparam("kinds", expanding=True)))
    .order_by(_IS_OWN.desc(), library.c.key, library.c.id)
)
_SELECT_BY_ID = select(library.c.kind, library.c.entry).where(_IS_READABLE, library.c.id == bindparam("id"))
_SELECT_OWNED = select(library.c.kind, library.c.entry).where(_IS_READABLE, _IS_OWN).order_by(library.c.key)
_SELECT_WITH_IMAGE = _SELECT_OWNED.where(
    library.c.key.in_(bindparam("keys", expanding=True)),
    library.c.entry.contains('"portrait":') | library.c.entry.contains('"background":'),
)
_SELECT_OWN_HEADER = _SELECT_HEADERS.where(_IS_OWN, library.c.id == bindparam("id"))
_SELECT_LATEST = (
    select(library.c.entry)
    .where(_IS_READABLE, _IS_OWN, library.c.kind == bindparam("kind"))
    .order_by(library.c.id.desc())
    .limit(bindparam("count"))
)
_SELECT_BY_KEYS = select(library.c.kind, library.c.key, library.c.id).where(
    _IS_READABLE, _IS_OWN, library.c.key.in_(bindparam("keys", expanding=True))
)
_IN_LIBRARY = (library.c.guild == bindparam("guild_id")) & (library.c.owner == bindparam("owner_id"))
_UPDATE_IF_UNCHANGED = update(library).where(
    _IN_LIBRARY, library.c.id == bindparam("entry_id"), library.c.entry == bindparam("old_document")
)
_SELECT_TOTALS = select(func.count(), func.coalesce(func.sum(func.length(library.c.entry)), 0)).where(_IN_LIBRARY)


class EntryHeader(NamedTuple):
    id: int
    kind: str
    name: str
    owner_id: int
    is_shared: bool


class LibraryStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def list_headers(self, guild_id: int, reader_id: int, kinds: tuple[str, ...]) -> list[EntryHeader]:
        """Return the entries of `kinds` that `reader_id` may read, with their own first."""
        rows = await self._database.fetch_rows(_SELECT_HEADERS, guild=guild_id, reader=reader_id, kinds=kinds)
        return [EntryHeader._make(row) for row in rows]

    async def get_own_header(self, guild_id: int, owner_id: int, entry_id: int) -> EntryHeader:
        for row in await self._database.fetch_rows(
            _SELECT_OWN_HEADER, guild=guild_id, reader=owner_id, kinds=tuple(ENTRY_TYPES), id=entry_id
        ):
            return EntryHeader._make(row)
        raise UserError("library.gone")

    async def load_latest(self, guild_id: int, owner_id: int, kind: str, count: int) -> list[NamedRecord]:
        """Return the last `count` entries of `kind` that `owner_id` has added, newest first."""
        rows = await self._database.fetch_rows(_SELECT_LATEST, guild=guild_id, reader=owner_id, kind=kind, count=count)
        return [ENTRY_CODECS[kind].decode(row.entry) for row in rows]

    async def get_entry(self, guild_id: int, reader_id: int, entry_id: int) -> NamedRecord:
        for row in await self._database.fetch_rows(_SELECT_BY_ID, guild=guild_id, reader=reader_id, id=entry_id):
            return ENTRY_CODECS[row.kind].decode(row.entry)
        raise UserError("library.gone")

    async def load_owned(self, guild_id: int, owner_id: int) -> Catalogue:
        rows = await self._database.fetch_rows(_SELECT_OWNED, guild=guild_id, reader=owner_id)
        return await asyncio.to_thread(_build_catalogue, rows)

    async def add_entries(
        self, guild_id: int, owner_id: int, entries: Sequence[NamedRecord], *, replace: bool | None = None
    ) -> list[str]:
        """Add all of `entries` or none, and return the names of those that replaced an entry.

        A name that exists is an error unless `replace` is true. Pass None if the command has no replace option.
        A replaced NPC keeps its portrait, and a map without a background takes that of a replaced one of its size.
        """
        if len(entries) > MAX_ENTRIES:
            raise UserError("too_many.entries", limit=MAX_ENTRIES, size=MAX_LIBRARY_MIB)
        library_key = {"guild_id": guild_id, "owner_id": owner_id}
        keys = [normalize_name(entry.name) for entry in entries]
        old_rows = (
            await self._database.fetch_rows(_SELECT_WITH_IMAGE, guild=guild_id, reader=owner_id, keys=keys)
            if replace
            else ()
        )
        rows = await asyncio.to_thread(lambda: list(map(_build_columns, _restore_images(entries, old_rows))))

        async def execute_writes(connection: AsyncConnection) -> list[str]:
            matches = await connection.execute(_SELECT_BY_KEYS, {"guild": guild_id, "reader": owner_id, "keys": keys})
            ids_by_key = {(kind, key): entry_id for kind, key, entry_id in matches}
            replaced_rows = [row for row in rows if (row["kind"], row["key"]) in ids_by_key]
            if replaced_rows and not replace:
                reason = "library.name_taken" if replace is None else "library.would_replace"
                raise UserError(reason, name=replaced_rows[0]["name"], count=len(replaced_rows))
            if replaced_rows:
                changes = [{**row, "entry_id": ids_by_key[row["kind"], row["key"]]} for row in replaced_rows]
                await connection.execute(update(library).where(library.c.id == bindparam("entry_id")), changes)
            if new_rows := [row for row in rows if (row["kind"], row["key"]) not in ids_by_key]:
                await connection.execute(insert(library).values(guild=guild_id, owner=owner_id, shared=False), new_rows)
            await _check_quota(connection, library_key)
            return [row["name"] for row in replaced_rows]

        return await self._database.writer.run_transaction(execute_writes)

    async def save_entry(
        self, guild_id: int, owner_id: int, entry_id: int, old_entry: NamedRecord, entry: NamedRecord
    ) -> None:
        """Replace `old_entry` with `entry`. Raise `UserError` if the stored entry is no longer `old_entry`."""
        row, library_key = _build_columns(entry), {"guild_id": guild_id, "owner_id": owner_id}

        async def execute_writes(connection: AsyncConnection) -> None:
            if entry.name != old_entry.name:
                matches = await connection.execute(
                    _SELECT_BY_KEYS, {"guild": guild_id, "reader": owner_id, "keys": [row["key"]]}
                )
                if any(kind == row["kind"] and match_id != entry_id for kind, _, match_id in matches):
                    raise UserError("library.name_taken", name=entry.name)
            parameters = {**row, **library_key, "entry_id": entry_id, "old_document": encode_document(old_entry)}
            if not (await connection.execute(_UPDATE_IF_UNCHANGED, parameters)).rowcount:
                raise UserError("library.changed", name=old_entry.name)
            await _check_quota(connection, library_key)

        await self._database.writer.run_transaction(execute_writes)

    async def set_shared(self, guild_id: int, owner_id: int, entry_id: int, *, shared: bool) -> None:
        statement = (
            update(library).where(_match_owner(guild_id, owner_id), library.c.id == entry_id).values(shared=shared)
        )
        result = await self._database.writer.run_transaction(lambda connection: connection.execute(statement))
        if not result.rowcount:
            raise UserError("library.gone")

    async def delete_entry(self, guild_id: int, owner_id: int, entry_id: int) -> str:
        """Delete the entry and return its name."""
        statement = (
            delete(library).where(_match_owner(guild_id, owner_id), library.c.id == entry_id).returning(library.c.name)
        )
        name: str | None = await self._database.writer.run_transaction(lambda connection: connection.scalar(statement))
        if name is None:
            raise UserError("library.gone")
        return name


def get_collection_name(entry: NamedRecord) -> str:
    return next(kind for kind, entry_type in ENTRY_TYPES.items() if isinstance(entry, entry_type))


def _match_owner(guild_id: int, owner_id: int) -> ColumnElement[bool]:
    return (library.c.guild == guild_id) & (library.c.owner == owner_id)


def _build_columns(entry: NamedRecord) -> dict[str, str]:
    document = encode_document(entry)
    if len(document.encode()) > _MAX_ENTRY_BYTES:
        raise UserError("library.too_big", name=entry.name)
    return {
        "kind": get_collection_name(entry),
        "key": normalize_name(entry.name),
        "name": entry.name,
        "entry": document,
    }


def _restore_images(entries: Sequence[NamedRecord], old_rows: Sequence[Row[Any]]) -> list[NamedRecord]:
    """Return `entries`, each with the images of the entry of its type and name in `old_rows`."""
    old_entries = (ENTRY_CODECS[row.kind].decode(row.entry) for row in old_rows)
    old_by_key = {(type(entry), normalize_name(entry.name)): entry for entry in old_entries}
    return [_copy_images(entry, old_by_key.get((type(entry), normalize_name(entry.name)))) for entry in entries]


def _copy_images(entry: NamedRecord, old_entry: NamedRecord | None) -> NamedRecord:
    if isinstance(entry, Sheet) and isinstance(old_entry, Sheet):
        return structs.replace(entry, portrait=old_entry.portrait)
    if isinstance(entry, Encounter) and isinstance(old_entry, Encounter):
        old_sheets = {troop.sheet.name: troop.sheet for troop in old_entry.troops}
        troops = (
            structs.replace(troop, sheet=_copy_images(troop.sheet, old_sheets.get(troop.sheet.name)))
            for troop in entry.troops
        )
        entry = structs.replace(entry, troops=tuple(troops))
    new_map, old_map = get_entry_map(entry), get_entry_map(old_entry) if old_entry else None
    if new_map and old_map and (new_map.width, new_map.height) == (old_map.width, old_map.height):
        return replace_background(entry, new_map.background or old_map.background)
    return entry


def _build_catalogue(rows: Sequence[Row[Any]]) -> Catalogue:
    entries_by_kind: dict[str, Any] = {
        kind: tuple(codec.decode(row.entry) for row in rows if row.kind == kind) for kind, codec in ENTRY_CODECS.items()
    }
    return Catalogue(**entries_by_kind)


async def _check_quota(connection: AsyncConnection, library_key: dict[str, int]) -> None:
    """Raise `UserError` if the library is over its limits. Call it after the write, which the error rolls back."""
    entry_count, total_size = (await connection.execute(_SELECT_TOTALS, library_key)).one()
    if entry_count > MAX_ENTRIES or total_size > MAX_LIBRARY_MIB * _MIB:
        raise UserError("too_many.entries", limit=MAX_ENTRIES, size=MAX_LIBRARY_MIB)
