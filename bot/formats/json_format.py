"""The native JSON format: a format version, and a list for each entry kind."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import json

from bot.formats.coercion import parse_value
from bot.formats.columns import COLLECTIONS, EntryKind
from bot.formats.entry_index import EntryIndex
from bot.formats.import_result import ImportResult, annotate_cell, annotate_field, make_excerpt
from bot.formats.uploads import MAX_FILE_BYTES, check_row_count
from rules.core.errors import UserError
from rules.core.record import Record
from rules.model.catalogue import Catalogue

FORMAT_VERSION = 1
_KINDS_BY_KEY: frozendict[str, EntryKind] = frozendict(
    {"characters": "npc", **{key: kind for kind, (key, _) in COLLECTIONS.items()}}
)


def read_document(document: Any, entry_index: EntryIndex) -> ImportResult[Catalogue]:
    if not isinstance(document, dict) or document.get("format") is None:
        raise UserError("file.foreign_json")
    with annotate_field("format"):
        if (version := parse_value(document["format"], int)) != FORMAT_VERSION:
            raise UserError("file.other_format", found=make_excerpt(version), known=FORMAT_VERSION)
    entries_by_key = {key: entries for key, entries in document.items() if key != "format" and entries is not None}
    for key, entries in entries_by_key.items():
        if key not in _KINDS_BY_KEY or not isinstance(entries, list):
            raise UserError("field.wrong" if key in _KINDS_BY_KEY else "field.unknown", field=make_excerpt(key))
    check_row_count(sum(map(len, entries_by_key.values())))
    for key, entries in entries_by_key.items():
        for index, entry in enumerate(entries):
            with annotate_cell(index + 1), annotate_field(key):
                entry_index.add_entry(_KINDS_BY_KEY[key], parse_value(entry, COLLECTIONS[_KINDS_BY_KEY[key]][1]))
    return ImportResult(entry_index.build_catalogue(), "json")


def write_document(entries_by_key: Mapping[str, Sequence[Record]]) -> bytes:
    """Return the non-empty lists as a JSON document, indented unless that would exceed `MAX_FILE_BYTES`."""
    compact = json.encode(
        {"format": FORMAT_VERSION, **{key: entries for key, entries in entries_by_key.items() if entries}}
    )
    indented = json.format(compact, indent=2) + b"\n"
    return indented if len(indented) <= MAX_FILE_BYTES else compact
