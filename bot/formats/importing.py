"""Import entry points: detect a file's format and read it as characters or a library."""

import re
from dataclasses import replace
from pathlib import PurePath

from bot.formats.ccfolia import read_ccfolia
from bot.formats.coercion import JSON_DECODER, translate_json_errors
from bot.formats.columns import COLLECTIONS
from bot.formats.csv_format import read_csv
from bot.formats.encodings import LegacyEncoding, parse_text
from bot.formats.entry_index import EntryIndex, NameSources, get_entries
from bot.formats.grids import Grid, read_grids
from bot.formats.import_result import ImportResult, make_excerpt
from bot.formats.json_format import read_document
from bot.formats.maps.backgrounds import BACKGROUNDS_KEY, parse_backgrounds, reencode_background
from bot.formats.uploads import MAX_FILE_BYTES, check_file_size, get_max_library_bytes
from rules.core.errors import UserError
from rules.model.catalogue import Catalogue
from rules.model.rulebook import Rulebook
from rules.model.sheet import Sheet
lazy from bot.formats.xlsx_format import read_workbook

_ZIP_SIGNATURE = b"PK\x03\x04"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # An .xls file or a password-protected workbook.
_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{])')


def read_library(
    data: bytes,
    filename: str,
    sources: NameSources | None = None,
    rules: Rulebook | None = None,
    encoding: LegacyEncoding | None = None,
) -> ImportResult[Catalogue]:
    """Return every entry in `data`, with all sheets in `npcs`. Cells may refer to the entries of `sources`."""
    has_backgrounds = f'"{BACKGROUNDS_KEY}"'.encode() in data
    check_file_size(len(data), get_max_library_bytes(filename) if has_backgrounds else MAX_FILE_BYTES)

    def read_content(content: str | list[Grid]) -> ImportResult[Catalogue]:
        entry_index = EntryIndex(sources, rules)
        if not isinstance(content, str):
            result = read_grids(content, "xlsx", entry_index)
        elif PurePath(filename).suffix.lower() == ".json" or _JSON_START.match(content):
            result = _read_json(content, entry_index)
        else:
            result = read_grids([read_csv(content)], "csv", entry_index)
        return replace(result, report=entry_index.report)

    if data.startswith(_OLE_SIGNATURE):
        raise UserError("file.bad_workbook")
    if data.startswith(_ZIP_SIGNATURE):
        return read_content(read_workbook(data))
    return parse_text(data, read_content, encoding)


def read_characters(
    data: bytes,
    filename: str,
    sources: NameSources | None = None,
    rules: Rulebook | None = None,
    encoding: LegacyEncoding | None = None,
) -> ImportResult[tuple[Sheet, ...]]:
    """Return the sheets in `data`. Other entries only resolve the sheets' references, and are reported as skipped."""
    result = read_library(data, filename, sources, rules, encoding)
    if not result.content.npcs:
        raise UserError("file.no_characters")
    other_names = (
        make_excerpt(entry.name) for kind in COLLECTIONS if kind != "npc" for entry in get_entries(result.content, kind)
    )
    skipped = (*result.skipped, *other_names)
    return ImportResult(
        result.content.npcs, result.format, result.ignored, skipped, result.omitted_fields, result.report
    )


def read_pasted_characters(
    text: str, sources: NameSources | None = None, rules: Rulebook | None = None
) -> ImportResult[tuple[Sheet, ...]]:
    """Return the sheets in the pasted JSON `text`."""
    return read_characters(text.encode("utf-8-sig", errors="replace"), "pasted.json", sources, rules)


def _read_json(text: str, entry_index: EntryIndex) -> ImportResult[Catalogue]:
    with translate_json_errors():
        document = JSON_DECODER.decode(text)
    if isinstance(document, dict) and str(document.get("kind")).strip().lower() == "character":
        return read_ccfolia(document, entry_index)
    backgrounds = parse_backgrounds(document.pop(BACKGROUNDS_KEY, None) or ()) if isinstance(document, dict) else ()
    check_file_size(len(text) - sum(len(background.image) for background in backgrounds) * 4 // 3)
    return replace(read_document(document, entry_index), backgrounds=tuple(map(reencode_background, backgrounds)))
