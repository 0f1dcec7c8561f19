"""Reads a guild's data other than its fights, as records for an export."""

from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any

from msgspec import json
from sqlalchemy import ColumnElement, Row, Table, select

from bot.store.database import Database
from bot.store.schema import characters, images, ladder_records, library, parties, secrets

PAGE_SIZE = 100
IMAGE_PAGE_SIZE = 5
_DOCUMENT_COLUMNS = ("sheet", "entry")
_INTERNAL_COLUMNS = ("guild", "key", "revision", "size")
_NPC_KINDS = ("npcs", "encounters", "maps")
_ID_COLUMNS = ("owner", "gm", "server", "channel", "fight")


async def iter_record_pages(
    database: Database, guild_id: int, reader_id: int, *, include_shared_npcs: bool
) -> AsyncIterator[Iterator[dict[str, Any]]]:
    """Yield pages of the records that `reader_id` may read. A page is decoded as it is iterated.

    Other users' notes, unshared library entries, secret rolls and images are omitted.
    """
    is_shared = library.c.shared if include_shared_npcs else library.c.shared & library.c.kind.not_in(_NPC_KINDS)
    sources: list[tuple[str, Table, tuple[ColumnElement[bool], ...]]] = [
        ("character", characters, ()),
        ("library", library, (is_shared | (library.c.owner == reader_id),)),
        ("secret_roll", secrets, (secrets.c.owner == reader_id,)),
    ]
    for record_type, table, conditions in sources:
        query = select(table).where(table.c.guild == guild_id, *conditions).order_by(table.c.id).limit(PAGE_SIZE)
        last_id = 0
        while rows := await database.fetch_rows(query.where(table.c.id > last_id)):
            last_id = rows[-1].id
            yield iter_records(record_type, rows, reader_id)
    # Another user's image may be a secret map or the portrait of an unshared NPC.
    is_own_image = (images.c.guild == guild_id) & (images.c.owner == reader_id)
    image_query, last_hash = select(images).where(is_own_image).order_by(images.c.hash).limit(IMAGE_PAGE_SIZE), ""
    while rows := await database.fetch_rows(image_query.where(images.c.hash > last_hash)):
        last_hash = rows[-1].hash
        yield iter_records("image", rows, reader_id)
    party_rows = await database.fetch_rows(select(parties).join(characters).where(characters.c.guild == guild_id))
    yield iter_records("party", party_rows, reader_id)
    ladder_rows = await database.fetch_rows(select(ladder_records).where(ladder_records.c.guild == guild_id))
    yield iter_records("ladder_record", ladder_rows, reader_id)


def iter_records(record_type: str, rows: Sequence[Row[Any]], reader_id: int) -> Iterator[dict[str, Any]]:
    for row in rows:
        fields = {
            str(key): _export_value(key, value) for key, value in row._asdict().items() if key not in _INTERNAL_COLUMNS
        }
        yield {"record": record_type, **(fields if fields.get("owner") == str(reader_id) else _remove_notes(fields))}


def _remove_notes(value: Any) -> Any:
    """Return `value` without the notes of any sheet nested in it. A number keyed "notes" is an ability or a calibre."""
    if isinstance(value, dict):
        return {key: _remove_notes(item) for key, item in value.items() if key != "notes" or not isinstance(item, str)}
    return [_remove_notes(item) for item in value] if isinstance(value, list) else value


def _export_value(key: str, value: Any) -> Any:
    if key in _DOCUMENT_COLUMNS:
        return json.decode(value)[1]
    # Many JSON parsers round an integer as large as a Discord id.
    return str(value) if key in _ID_COLUMNS and value else value
