"""CCFOLIA's clipboard JSON. Numbers are parameters, loaded rounds are status bars, and other fields are memo lines."""

import re
from contextlib import suppress
from typing import Any

from msgspec import Struct, json
from msgspec.structs import replace

from bot.formats import list_cells
from bot.formats.coercion import parse_value, parse_whole_number
from bot.formats.columns import COLUMNS_BY_KIND, THRESHOLDS, find_column, get_header
from bot.formats.entry_index import EntryIndex
from bot.formats.import_result import ImportResult, annotate_cell, make_excerpt
from bot.formats.rows import Row, read_row, write_row
from bot.formats.uploads import check_row_count
from bot.locales import get_localizer
from rules.core import limits
from rules.core.enums import ABILITIES, WeaponClass
from rules.core.errors import UserError
from rules.core.names import normalize_name, sanitize_text
from rules.model.catalogue import Catalogue
from rules.model.sheet import Item, Sheet

_LANGUAGE = "ja"
_MEMO_DIVIDER = "--- Jubyo ---"
_MEMO_LINE = re.compile(r"([^:：]*)[:：]?(.*)")
_UNSUPPORTED_FIELDS = ("initiative", "externalUrl", "iconUrl", "faces")


class _LabelledValue(Struct):
    """A parameter, status bar or memo line. Only a status bar has a `max`."""

    label: str = ""
    value: Any = ""
    max: Any = ""


class _Piece(Struct):
    """A character piece. `commands` is its chat palette."""

    name: str = ""
    memo: str = ""
    params: tuple[_LabelledValue, ...] = ()
    status: tuple[_LabelledValue, ...] = ()
    commands: Any = ""


class _Clipboard(Struct):
    data: _Piece


def _find_sheet_column(label: str) -> str | None:
    column = find_column(label)
    return column if column in COLUMNS_BY_KIND["npc"] else None


def _get_gun_indexes(sheet: Sheet) -> dict[str, int]:
    """Return the index in `sheet.gear` of each gun, keyed by the label of its status bar."""
    indexes: dict[str, int] = {}
    for index, item in enumerate(sheet.gear):
        if item.weapon.kind is WeaponClass.GUN:
            label = f"{get_localizer(_LANGUAGE)('field.loaded')}:{item.weapon.get_name(_LANGUAGE)}"
            indexes[f"{label}#{index + 1}" if label in indexes else label] = index
    return indexes


def _format_chat_palette() -> str:
    return "\n".join(f"1D100 {label}{{{label}}}" for label in (get_header(ability, _LANGUAGE) for ability in ABILITIES))


def write_ccfolia(sheet: Sheet) -> str:
    cells = write_row(sheet, "npc", EntryIndex(), get_localizer(_LANGUAGE))
    params = {get_header(column, _LANGUAGE): cell for column, cell in cells.items() if isinstance(cell, int)}
    further = sheet.forms[0].further
    if not any(map(_find_sheet_column, further)):
        params |= further
        cells.pop("further", None)
    lines = [
        f"{get_header(column, _LANGUAGE)}: {cell}"
        for column, cell in cells.items()
        if isinstance(cell, str) and column not in ("name", "notes")
    ]
    guns = {label: sheet.gear[index] for label, index in _get_gun_indexes(sheet).items()}
    data = {
        "name": sheet.name,
        "memo": "\n".join((sheet.notes, _MEMO_DIVIDER, *lines)).strip()
        if lines or _MEMO_DIVIDER in sheet.notes
        else sheet.notes,
        "params": [{"label": label, "value": str(value)} for label, value in params.items()],
        "status": [{"label": label, "value": gun.loaded, "max": gun.weapon.max_loaded} for label, gun in guns.items()],
        "commands": _format_chat_palette(),
    }
    return json.encode({"kind": "character", "data": data}).decode()


def read_ccfolia(clipboard: Any, entry_index: EntryIndex) -> ImportResult[Catalogue]:
    """Import the piece in `clipboard`.

    Parameters and status bars may belong to another game, so an invalid one is reported as ignored and does not raise.
    """
    piece = parse_value(clipboard, _Clipboard).data
    notes, _, memo_fields = (
        piece.memo.rpartition(_MEMO_DIVIDER) if _MEMO_DIVIDER in piece.memo else (piece.memo, "", "")
    )
    notes = notes.strip()
    check_row_count(len(piece.params) + len(piece.status) + memo_fields.count("\n"))
    cells = {"name": piece.name[: limits.MAX_NAME_LENGTH], "notes": notes[: limits.MAX_NOTES_LENGTH]}
    row = Row(1, cells, {"name": "name", "notes": "memo"})
    ignored = _add_memo_lines(memo_fields, row)
    strict_columns = {column for column, text in row.cells.items() if text} | {"name"}
    further: dict[str, dict[str, int]] = {}
    ignored += [param.label for param in piece.params if not (_add_to_row(param, row) or _add_ability(param, further))]
    # Either a bar's current value or its maximum could be the intended one, so it is read only if they agree.
    bars = [bar for bar in piece.status if not (_has_single_value(bar) and _add_to_row(bar, row))]
    if further:
        further_cell = list_cells.PAIRS.format_cell(
            further.values(), list_cells.CellContext(entry_index), get_localizer(_LANGUAGE)
        )
        row.cells["further"] = f"{further_cell},{row.cells.get('further', '')}"
    ignored += _read_valid_cells(row, strict_columns, entry_index)
    sheet = entry_index.build_catalogue().npcs[0]
    gear, guns = list(sheet.gear), _get_gun_indexes(sheet)
    for bar in bars:
        if bar.label in guns:
            gear[guns[bar.label]] = _apply_loaded_rounds(gear[guns[bar.label]], bar)
        else:
            ignored.append(bar.label)
    is_omitted = {
        "name": len(piece.name) > limits.MAX_NAME_LENGTH,
        "memo": len(notes) > limits.MAX_NOTES_LENGTH,
        "commands": piece.commands not in ("", _format_chat_palette()),
        **{key: bool(clipboard["data"].get(key)) for key in _UNSUPPORTED_FIELDS},
    }
    return ImportResult(
        Catalogue(npcs=(replace(sheet, gear=tuple(gear)),)),
        "ccfolia",
        tuple(dict.fromkeys(map(make_excerpt, filter(None, ignored)))),
        omitted_fields=tuple(filter(is_omitted.get, is_omitted)),
    )


def _add_memo_lines(text: str, row: Row) -> list[str]:
    """Add the `label: value` lines of an exported memo to `row`, and return the labels that are not columns."""
    fields = [
        _LabelledValue(match[1], match[2]) for line in text.split("\n") if (match := _MEMO_LINE.match(line.strip()))
    ]
    for field in fields:
        if _find_sheet_column(field.label) and not _add_to_row(field, row):
            with annotate_cell(row.number, field.label):
                raise UserError("file.twice", name=make_excerpt(field.label))
    return [field.label for field in fields if not _find_sheet_column(field.label)]


def _add_to_row(field: _LabelledValue, row: Row) -> bool:
    """Add `field` to `row`. Return False if its label is not a column, or that column has a different value."""
    column, text = _find_sheet_column(field.label), str(field.value).strip()
    if not column or (text and row.cells.get(column, "") not in ("", text)):
        return False
    if text:
        row.cells[column], row.headers[column] = text, make_excerpt(field.label)
    return True


def _has_single_value(bar: _LabelledValue) -> bool:
    return parse_whole_number(str(bar.max)) in (None, 0, parse_whole_number(str(bar.value)))


def _add_ability(field: _LabelledValue, abilities: dict[str, dict[str, int]]) -> bool:
    """Add `field` to `abilities`, which is keyed by normalized name. Return whether it is a valid custom ability."""
    number, key = parse_whole_number(str(field.value)), normalize_name(field.label[: limits.MAX_TEXT_LENGTH])
    can_add = len(abilities) < limits.MAX_FURTHER_ABILITIES and key not in abilities
    if can_add and not _find_sheet_column(field.label) and number is not None and 0 <= number <= limits.MAX_ABILITY:
        with suppress(UserError):
            abilities[key] = {sanitize_text(field.label): number}
            return True
    return False


def _read_valid_cells(row: Row, strict_columns: set[str], entry_index: EntryIndex) -> list[str]:
    """Read `row`, removing each invalid cell outside `strict_columns`. Return the labels of the removed cells."""
    removed: list[str] = []
    while True:
        try:
            read_row(row, "npc", entry_index)
        except UserError as error:
            is_about_thresholds = error.reason in ("file.six_thresholds", "thresholds_fall")
            invalid = [
                column
                for column, label in row.headers.items()
                if column in row.cells and column not in strict_columns
                if label == error.params["column"] or (is_about_thresholds and column in THRESHOLDS)
            ]
            if not invalid:
                raise
            for column in invalid:
                del row.cells[column]
                removed.append(row.headers[column])
        else:
            return removed


def _apply_loaded_rounds(gun: Item, bar: _LabelledValue) -> Item:
    with annotate_cell(1, bar.label):
        if (rounds := parse_value(bar.value, limits.NonNegativeInt)) > gun.weapon.max_loaded:
            raise UserError("file.overloaded", weapon=gun.weapon.label, limit=gun.weapon.max_loaded)
    return replace(gun, loaded=rounds)
