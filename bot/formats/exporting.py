"""Exports of characters and libraries that import back unchanged, and blank CSV templates."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from msgspec.structs import replace

from bot.formats.columns import ALL_COLUMNS, COLLECTIONS, COLUMNS_BY_KIND, ZONES, EntryKind, get_header
from bot.formats.csv_format import write_csv
from bot.formats.entry_index import EntryIndex, get_entries
from bot.formats.json_format import write_document
from bot.formats.maps.backgrounds import BACKGROUNDS_KEY, build_backgrounds, check_background_limits
from bot.formats.rows import Cells, write_row
from bot.formats.uploads import MAX_FILE_BYTES, MAX_ROWS, MIB
from bot.locales import get_localizer
from rules.core.errors import UserError
from rules.core.record import NamedRecord
from rules.model.catalogue import Catalogue, Encounter, replace_background
from rules.model.sheet import Sheet

Format = Literal["json", "csv"]

_ADVANCED_COLUMNS = (
    "thresholds",
    "hurt",
    "form",
    "form_ja",
    "forms",
    "ja",
    "description_ja",
    "summary_ja",
    "people_only",
)
_MAP_COLUMNS = ("battle_map", "has_fog", "player_cells")
_NPC_COLUMNS = ("out_at", "temperament", "finishes_fallen", "is_animal")
_CONDITION_COLUMNS = ("wounds", "disabled", "scars")


def write_characters(sheets: Sequence[Sheet], file_format: Format, language: str) -> bytes:
    sheets = list(map(_remove_images, sheets))
    if file_format == "json":
        return _require_importable(write_document({"characters": sheets}), len(sheets))
    entry_index = EntryIndex()
    rows = [write_row(sheet, "npc", entry_index, get_localizer(language)) for sheet in sheets]
    return _require_importable(_write_table(rows, _get_default_columns("character"), language), len(sheets))


def write_library(
    library: Catalogue, file_format: Format, language: str, images: Mapping[str, bytes] = frozendict()
) -> bytes:
    """Return `library` as a file. Its `ready_made` sheets are exported as NPCs.

    `images` holds the backgrounds of its maps by hash. Only JSON includes them.
    """
    entries_by_kind = {kind: list(map(_remove_images, get_entries(library, kind))) for kind in COLLECTIONS}
    entry_count = sum(map(len, entries_by_kind.values()))
    if file_format == "json":
        entries_by_key = {COLLECTIONS[kind][0]: entries for kind, entries in entries_by_kind.items()}
        data = _require_importable(write_document(entries_by_key), entry_count)
        if images:
            data = write_document({**entries_by_key, BACKGROUNDS_KEY: build_backgrounds(library, images)})
            check_background_limits(len(images), len(data))
        return data
    entry_index, localizer = EntryIndex(), get_localizer(language)
    rows: list[Cells] = []
    for kind, entries in entries_by_kind.items():
        for entry in entries:
            rows.append({"kind": localizer(f"entry.{kind}"), **write_row(entry, kind, entry_index, localizer)})
            entry_index.add_entry(kind, entry)
    default_columns = [
        column for kind, entries in entries_by_kind.items() if entries for column in _get_default_columns(kind)
    ]
    return _require_importable(_write_table(rows, ("kind", "name", *default_columns), language), entry_count)


def _remove_images[E: NamedRecord](entry: E) -> E:
    """Return `entry` without the hashes of images, which have no meaning outside their guild."""
    if isinstance(entry, Encounter):
        troops = tuple(replace(troop, sheet=_remove_images(troop.sheet)) for troop in entry.troops)
        entry = replace(entry, troops=troops)
    return replace(entry, portrait="") if isinstance(entry, Sheet) else replace_background(entry, "")


def write_blank_csv(kind: EntryKind, language: str) -> bytes:
    """Return a CSV template for `kind` that has only a header row."""
    excluded = set(_CONDITION_COLUMNS)
    if kind in ("character", "npc"):
        excluded.update(ZONES)
    elif kind == "armour":
        excluded.add("armour")
    columns = [column for column in _get_default_columns(kind) if column not in excluded]
    return write_csv([[get_header(column, language) for column in columns]])


def _get_default_columns(kind: EntryKind) -> list[str]:
    if kind == "character":
        return [column for column in _get_default_columns("npc") if column not in _NPC_COLUMNS]
    excluded = (*_ADVANCED_COLUMNS, *(_MAP_COLUMNS if kind == "encounter" else ()))
    return [column for column in COLUMNS_BY_KIND[kind] if column not in excluded]


def _write_table(rows: Sequence[Cells], default_columns: Iterable[str], language: str) -> bytes:
    # Armour is exported by zone. Zone columns override the `armour` column, so an empty one is omitted.
    included = (set(default_columns) - {"armour"}) | {*row for row in rows}
    columns = [column for column in ALL_COLUMNS if column in included]
    headers = [get_header(column, language) for column in columns]
    return write_csv([headers, *([row.get(column, "") for column in columns] for row in rows)])


def _require_importable(data: bytes, entry_count: int) -> bytes:
    """Return `data`, or raise `UserError` if it exceeds the import limits."""
    if len(data) > MAX_FILE_BYTES or entry_count > MAX_ROWS:
        raise UserError("file.export_too_big", limit=MAX_FILE_BYTES // MIB, rows=MAX_ROWS)
    return data
