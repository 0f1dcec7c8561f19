"""Conversion between an entry and a row of cells."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any

from msgspec import json, structs

from bot.formats import list_cells
from bot.formats.coercion import JSON_DECODER, matches_phrase, parse_value, parse_whole_number, translate_json_errors
from bot.formats.columns import COLLECTIONS, COLUMNS_BY_KIND, THRESHOLDS, ZONES, EntryKind
from bot.formats.entry_index import EntryIndex
from bot.formats.import_result import annotate_cell, make_excerpt
from bot.formats.list_cells import CellContext, ListCodec
from bot.formats.manoeuvre_cells import LIST_COLUMNS, format_list_field, parse_list_field
from bot.formats.maps.text_format import read_text_rows
from bot.formats.validation import check_distinct
from bot.locales import Localizer
from rules.core import limits
from rules.core.errors import UserError
from rules.core.limits import NonNegativeInt
from rules.core.record import NamedRecord
from rules.model.battle_map import BattleMap, validate_map
from rules.model.catalogue import ArmourSet, Encounter
from rules.model.manoeuvre_authoring import reconcile_fields
from rules.model.manoeuvres import CombatManoeuvre
from rules.model.sheet import Armour, Form, Sheet, Weapon, validate_thresholds
from rules.model.weapon_classes import DEFAULT_DAMAGE_TYPES, classify_weapon

type Cells = dict[str, str | int]

# The column of each field, where it is not the field's own name.
_COLUMN_OVERRIDES: frozendict[type, dict[str, str]] = frozendict(
    {
        Form: {"name": "form", "ja": "form_ja", "animal": "is_animal"},
        CombatManoeuvre: {
            "abilities": "check_abilities",
            "against": "opposing_abilities",
            "description": "summary",
            "description_ja": "summary_ja",
        },
        # The column `light` is the threshold of a light wound.
        Encounter: {"light": "lighting"},
        Weapon: {"kind": "class", "natural": "is_natural"},
    }
)
_LIST_CODECS: frozendict[str, ListCodec] = frozendict(
    {
        "gear": list_cells.GEAR,
        "natural": list_cells.NATURAL,
        "wounds": list_cells.WOUNDS,
        "disabled": list_cells.INJURIES,
        "troops": list_cells.TROOPS,
        "player_cells": list_cells.CELLS,
        "modes": list_cells.MODES,
        "hurt": list_cells.PARTS,
        "forms": list_cells.FORMS,
        "manoeuvres": list_cells.MANOEUVRES,
        "further": list_cells.PAIRS,
        "spare": list_cells.PAIRS,
    }
)
NONE_MEMBER_COLUMNS = ("needs", "opposition")
"""The columns in which "none" is an enum member instead of an empty value."""


@dataclass(frozen=True)
class Row:
    """A data row. `cells` holds its non-empty cells and `headers` the file's header text, both keyed by column."""

    number: int
    cells: dict[str, str]
    headers: dict[str, str]

    @contextmanager
    def read_cell(self, column: str) -> Iterator[str]:
        """Yield the text in `column`, and add the cell's location to a `UserError` raised in the block."""
        with annotate_cell(self.number, self.headers.get(column, column)):
            yield self.cells.get(column, "")

    def has_value(self, column: str) -> bool:
        return column in self.cells and not matches_phrase(self.cells[column], "value.none")


@cache
def get_fields_by_column(record_type: type[NamedRecord]) -> dict[str, structs.FieldInfo]:
    return {
        _COLUMN_OVERRIDES.get(record_type, {}).get(field.name, field.name): field
        for field in structs.fields(record_type)
    }


def read_row(row: Row, kind: EntryKind, entry_index: EntryIndex) -> None:
    """Parse `row` as an entry of `kind`, and add it to `entry_index`."""
    try:
        entry_index.add_entry(kind, _parse_entry(row, kind, entry_index))
    except UserError as error:
        path = str(error.params.get("field", "name"))
        error.params["field"] = row.headers.get(path, path)
        with row.read_cell(re.split(r"[.\[]", path)[0]):
            raise


def _parse_entry(row: Row, kind: EntryKind, entry_index: EntryIndex) -> NamedRecord:
    if kind == "npc":
        return _parse_sheet(row, entry_index)
    record_type = COLLECTIONS[kind][1]
    if record_type is BattleMap:
        with row.read_cell("battle_map") as text:
            battle_map = _parse_map(text)
        return structs.replace(battle_map, **_parse_fields(row, NamedRecord, CellContext(entry_index)))
    if record_type is ArmourSet:
        return ArmourSet(
            **_parse_fields(row, ArmourSet, CellContext(entry_index), excluded=("armour",)),
            armour=_parse_armour(row, entry_index),
        )
    values = _parse_fields(row, record_type, CellContext(entry_index))
    if values.get("kind") in DEFAULT_DAMAGE_TYPES:
        values.setdefault("type", DEFAULT_DAMAGE_TYPES[values["kind"]])
    entry = limits.validate_record(record_type(**values))
    if isinstance(entry, CombatManoeuvre):
        return reconcile_fields(entry, values, is_new=True)
    if isinstance(entry, Weapon) and "kind" not in values:
        with row.read_cell("class"):
            return classify_weapon(entry, values)
    return entry


def _parse_fields(
    row: Row, record_type: type[NamedRecord], context: CellContext, excluded: tuple[str, ...] = ()
) -> dict[str, Any]:
    """Return the values in `row` for the fields of `record_type`, by field name, omitting `excluded` columns."""
    values = {}
    for column, field in get_fields_by_column(record_type).items():
        accepts_none = field.default == "" or column in NONE_MEMBER_COLUMNS
        is_given = column in row.cells if accepts_none else row.has_value(column)
        if is_given and column not in excluded:
            with row.read_cell(column) as text:
                if column in _LIST_CODECS:
                    values[field.name] = _parse_list_cell(column, text, context)
                elif column in LIST_COLUMNS:
                    values[field.name] = parse_list_field(column, text)
                else:
                    values[field.name] = _parse_map(text) if column == "battle_map" else parse_value(text, field.type)
    return values


def _parse_map(text: str) -> BattleMap:
    """Parse a cell that holds a map's JSON, or a text map."""
    if not text.startswith("{"):
        return validate_map(BattleMap(rows=read_text_rows(text.encode()) if text else ()))
    with translate_json_errors():
        document = JSON_DECODER.decode(text)
    return validate_map(parse_value(document, BattleMap))


def _parse_list_cell(column: str, text: str, context: CellContext) -> Any:
    items = _LIST_CODECS[column].parse_cell(text, context)
    if _LIST_CODECS[column] is not list_cells.PAIRS:
        return items
    check_distinct(make_excerpt(name) for pair in items for name in pair)
    return {name: number for pair in items for name, number in pair.items()}


def _parse_sheet(row: Row, entry_index: EntryIndex) -> Sheet:
    with row.read_cell("strength") as text:
        context = CellContext(entry_index, parse_value(text, NonNegativeInt | None))
    values = _parse_fields(row, Sheet, context, excluded=("armour", "shield"))
    form_values = _parse_fields(row, Form, context, excluded=("thresholds",))
    # Natural weapons, such as claws, may be listed in the gear column.
    gear = values.pop("gear", ())
    form_values["natural"] = (*form_values.get("natural", ()), *(item.weapon for item in gear if item.weapon.natural))
    values["gear"] = tuple(item for item in gear if not item.weapon.natural)
    first_form = limits.validate_record(Form(**form_values, thresholds=_parse_thresholds(row)))
    values["forms"] = (first_form, *values.get("forms", ()))
    return limits.validate_record(
        Sheet(**values, armour=_parse_armour(row, entry_index), shield=_parse_shield(row, entry_index))
    )


def _parse_thresholds(row: Row) -> Any:
    thresholds: list[int] = []
    if any(map(row.has_value, THRESHOLDS)):
        for column in THRESHOLDS:
            with row.read_cell(column) as text:
                if not text or row.has_value("thresholds"):
                    raise UserError("file.six_thresholds")
                thresholds.append(parse_value(text, NonNegativeInt))
                # Validate each prefix, so that the error names the first invalid column.
                validate_thresholds(thresholds)
    elif row.has_value("thresholds"):
        with row.read_cell("thresholds") as text:
            thresholds = [
                parse_value(item, NonNegativeInt) for item in list_cells.split_items(re.sub(r"\s+", ",", text))
            ]
            if len(thresholds) != len(THRESHOLDS):
                raise UserError("file.six_thresholds")
            validate_thresholds(thresholds)
    return tuple(thresholds) or None


def _parse_armour(row: Row, entry_index: EntryIndex) -> Armour:
    """Parse the `armour` cell: one number, one number per zone, or armour sets, of which each zone takes the maximum.

    A zone's own column overrides that value.
    """
    with row.read_cell("armour") as text:
        items = [str(item) for item in list_cells.split_named_items(text, "armour", entry_index)]
        if all(parse_whole_number(item) is not None for item in items) and len(items) in (1, len(ZONES)):
            zones = {
                zone: parse_value(item, NonNegativeInt) for zone, item in zip(ZONES, items * len(ZONES), strict=False)
            }
        else:
            armour_sets = [entry_index.find_entry("armour", name).armour for name in items]
            zones = {zone: max((getattr(armour_set, zone) for armour_set in armour_sets), default=0) for zone in ZONES}
    for zone in filter(row.has_value, ZONES):
        with row.read_cell(zone) as text:
            zones[zone] = parse_value(text, NonNegativeInt)
    return Armour(**zones)


def _parse_shield(row: Row, entry_index: EntryIndex) -> Any:
    with row.read_cell("shield") as text:
        if not row.has_value("shield") or parse_whole_number(text) is not None:
            return parse_value(text, NonNegativeInt | None)
        return None if matches_phrase(text, "value.no") else entry_index.find_entry("shield", text).bonus


def write_row(entry: NamedRecord, kind: EntryKind, entry_index: EntryIndex, localizer: Localizer) -> Cells:
    """Return the non-empty cells of `entry`, in the column order of `kind`."""
    values = {column: getattr(entry, field.name) for column, field in get_fields_by_column(type(entry)).items()}
    if isinstance(entry, Sheet):
        values |= {column: getattr(entry.forms[0], field.name) for column, field in get_fields_by_column(Form).items()}
        values |= zip(THRESHOLDS, values.pop("thresholds") or (), strict=False)
        values["forms"] = entry.forms[1:]
    if isinstance(entry, Sheet | ArmourSet):
        values |= structs.asdict(values.pop("armour"))
    if isinstance(entry, BattleMap):
        values["battle_map"] = structs.replace(entry, name="", ja="")
    context = CellContext(entry_index, values.get("strength"))
    cells = {column: _format_value(column, values.get(column), context, localizer) for column in COLUMNS_BY_KIND[kind]}
    return {column: cell for column, cell in cells.items() if cell != ""}


def _format_value(column: str, value: Any, context: CellContext, localizer: Localizer) -> str | int:
    match value:
        case None | False:
            return ""
        case True:
            return localizer("value.yes")
        case StrEnum():
            return localizer.translate_enum(value)
        case str() | int():
            return value
        case BattleMap():
            return json.encode(value).decode()
        case tuple() if column in LIST_COLUMNS:
            return format_list_field(column, value, localizer)
        case dict():
            value = [{name: number} for name, number in value.items()]
    return _LIST_CODECS[column].format_cell(value, context, localizer)
