"""Applies option values to the fields of a saved character or a library entry.

A field is named after its column in a file, and the result is validated as an imported entry is, so that every entry
created here can be exported and imported again.
"""

import re
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, cast

from msgspec import structs
from msgspec.structs import replace

from bot.inputs import entry_lookup, manoeuvre_options, sheet_options
from bot.inputs.troops import parse_troops
from bot.interactions.context import InteractionContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.locales import LANGUAGES, get_aliases, get_localizer
from bot.store.library import ENTRY_TYPES
from bot.views.common.text import escape_markdown
from rules.core import limits, names
from rules.core.enums import ABILITIES, FireMode, Payload
from rules.core.errors import UserError
from rules.core.names import NameEntry
from rules.core.record import NamedRecord
from rules.mechanics import checks, weapons
from rules.model import weapon_classes
from rules.model.battle_map import BattleMap
from rules.model.catalogue import ArmourSet, Encounter, Shield
from rules.model.manoeuvre_authoring import reconcile_fields
from rules.model.manoeuvres import CombatManoeuvre
from rules.model.rulebook import Rulebook
from rules.model.sheet import Form, Sheet, Weapon
lazy from bot.formats import list_cells
lazy from bot.formats.coercion import parse_value
lazy from bot.formats.columns import find_column, get_header
lazy from bot.formats.import_result import annotate_field
lazy from bot.formats.manoeuvre_cells import LIST_COLUMNS, format_list_field, parse_list_field
lazy from bot.formats.rows import NONE_MEMBER_COLUMNS, get_fields_by_column
lazy from bot.formats.validation import normalize_entry

_FORM_COLUMNS = (*ABILITIES, "further", "thresholds", "damage_bonus", "natural", "is_animal")
# Strength comes before the weapons that it limits, and a shield after the list of weapons that may name one.
_SHEET_COLUMNS = (
    "name",
    *_FORM_COLUMNS,
    "strength",
    "gear",
    "shield",
    "armour",
    "vitality",
    "left_handed",
    "spare",
    "notes",
    "manoeuvres",
)
_OPTION_COLUMNS = frozendict(weapon="gear", abilities="further")
# Editing a column clears its Japanese translation, which is not editable.
_TRANSLATION_COLUMNS = frozendict(name="ja", description="description_ja", summary="description_ja")
_READ_ONLY_COLUMNS = ("ja", "description_ja", "summary_ja", "battle_map", "player_cells", "people_only")
_NAME_AND_VALUE = re.compile(r"(.+?)[\s:：=＝]+([^\s:：=＝]+)")


@cache
def get_editable_fields(entry_type: type[NamedRecord]) -> dict[str, structs.FieldInfo]:
    """Return the editable fields of `entry_type` by column, in the order in which edits are applied."""
    if entry_type is Sheet:
        fields = get_fields_by_column(Form) | get_fields_by_column(Sheet)
        return {column: fields[column] for column in (*_SHEET_COLUMNS, "out_at", "temperament", "finishes_fallen")}
    return {
        column: field
        for column, field in get_fields_by_column(entry_type).items()
        if column not in _READ_ONLY_COLUMNS and (entry_type is not BattleMap or column in ("name", "cell_size"))
    }


def collect_field_options(options: Mapping[str, object]) -> dict[str, object]:
    """Return the values in `options` that set a field, by column."""
    columns = {_OPTION_COLUMNS.get(option, option.rstrip("_")): value for option, value in options.items()}
    editable_columns = {column for entry_type in ENTRY_TYPES.values() for column in get_editable_fields(entry_type)}
    return {column: value for column, value in columns.items() if column in editable_columns and value is not None}


def build_column_entries(columns: Collection[str], language: str) -> list[NameEntry[str]]:
    return [
        (
            (
                get_header(column, language),
                *(get_header(column, other_language) for other_language in LANGUAGES),
                column,
            ),
            column,
        )
        for column in columns
    ]


def parse_field_name(text: str, columns: Collection[str], language: str) -> str:
    if (column := find_column(text)) and column in columns:
        return column
    return names.find_match(text, build_column_entries(columns, language), "field")


def validate_entry[L: NamedRecord](entry: L, rules: Rulebook) -> L:
    if isinstance(entry, Encounter) and not entry.troops:
        raise UserError("library.no_troops")
    # No edit changes a map's geometry, whose validation is too slow for the event loop.
    if isinstance(entry, Encounter) and entry.battle_map:
        return replace(validate_entry(replace(entry, battle_map=None), rules), battle_map=entry.battle_map)
    entry = normalize_entry(entry, rules)
    return entry if isinstance(entry, BattleMap) else limits.validate_record(entry)


async def apply_edits[L: NamedRecord](
    ctx: InteractionContext,
    rules: Rulebook,
    entry: L,
    values: Mapping[str, object],
    form_index: int = 0,
    *,
    is_edit: bool = False,
) -> L:
    """Return `entry` with each of `values` that is not None applied. The keys of `values` are columns.

    `form_index` selects the form of a sheet whose abilities change. `is_edit` is set when a saved entry changes one
    field at a time.
    """
    original = entry
    for column, field in get_editable_fields(type(entry)).items():
        if values.get(column) is None:
            continue
        text = str(values[column])
        if isinstance(entry, Sheet) and column in _FORM_COLUMNS:
            value = await _parse_field_value(ctx, entry.forms[form_index], column, field, text)
            entry = replace_form(
                entry, form_index, limits.validate_record(replace(entry.forms[form_index], **{field.name: value}))
            )
        elif isinstance(entry, Sheet) and column == "gear":
            entry = cast(L, await sheet_options.add_gear(ctx, rules, replace(entry, gear=()), text))
        else:
            with attribute_errors_to_input(column):
                value = await _parse_field_value(ctx, entry, column, field, text)
            cleared = {_TRANSLATION_COLUMNS[column]: ""} if column in _TRANSLATION_COLUMNS else {}
            entry = replace(entry, **{field.name: value}, **cleared)
    if isinstance(entry, Sheet) and values.get("strength") is not None:
        for item in entry.gear:
            weapons.check_usable(rules, replace(entry, disabled=()), item.weapon)
    given_columns = [column for column, value in values.items() if value is not None]
    if isinstance(entry, Weapon):
        entry = cast(L, _classify_weapon(ctx, entry, given_columns, is_edit=is_edit))
    if isinstance(entry, CombatManoeuvre) and isinstance(original, CombatManoeuvre):
        is_new = not (original.effects or original.self_effects)
        return cast(L, _reconcile_manoeuvre(ctx, rules, entry, given_columns, is_new=is_new))
    return validate_entry(entry, rules)


def _reconcile_manoeuvre(
    ctx: InteractionContext, rules: Rulebook, edited: CombatManoeuvre, given_columns: Collection[str], *, is_new: bool
) -> CombatManoeuvre:
    """Return `edited`, validated. Add a notice for each custom ability and, unless `is_new`, each adjusted field."""
    localizer, fields = ctx.localizer, get_editable_fields(CombatManoeuvre)
    given_fields = [fields[column].name for column in given_columns]
    manoeuvre = validate_entry(reconcile_fields(edited, given_fields, is_new=is_new), rules)
    labels = {
        "affects": localizer.translate_enum(manoeuvre.affects),
        "blast": f"{manoeuvre.blast} m",
        "opposition": localizer.translate_enum(manoeuvre.opposition),
        "check_abilities": escape_markdown(format_list_field("check_abilities", manoeuvre.abilities, localizer)),
    }
    ctx.notices.extend(
        localizer("library.field_adjusted", field=get_header(column, localizer.language), value=label)
        for column, label in labels.items()
        if not is_new and getattr(manoeuvre, fields[column].name) != getattr(edited, fields[column].name)
    )
    ctx.notices.extend(
        localizer("library.custom_ability", name=escape_markdown(name))
        for field in ("abilities", "against")
        for name in getattr(manoeuvre, field)
        if field in given_fields and name not in checks.COMMON_ABILITIES
    )
    return manoeuvre


def _classify_weapon(
    ctx: InteractionContext, weapon: Weapon, given_fields: Collection[str], *, is_edit: bool
) -> Weapon:
    """Return `weapon` with a consistent class, and add a notice for each field that is cleared or has no effect."""
    weapon = (weapon_classes.reclassify_weapon if is_edit else weapon_classes.classify_weapon)(weapon, given_fields)
    for field in weapon_classes.find_unused_fields(weapon):
        phrase_key = "library.field_unused"
        if "class" in given_fields:
            weapon, phrase_key = replace(weapon, **{field: getattr(Weapon(), field)}), "library.field_cleared"
        label = get_header(field, ctx.localizer.language)
        ctx.notices.append(
            ctx.localizer(phrase_key, field=label, weapon_class=ctx.localizer.translate_enum(weapon.kind))
        )
    if weapon.payload is not Payload.DAMAGE and not weapon.blast:
        ctx.notices.append(ctx.localizer("library.payload_unused"))
    return weapon


async def _parse_field_value(
    ctx: InteractionContext, entry: Any, column: str, field: structs.FieldInfo, text: str
) -> Any:
    if column == "name":
        return names.sanitize_text(text)
    if sheet_options.is_none(text) and column not in NONE_MEMBER_COLUMNS:
        return getattr(type(entry)(), field.name)
    match column:
        case "thresholds":
            return sheet_options.parse_thresholds(text)
        case "armour" if isinstance(entry, Sheet | ArmourSet):
            return await sheet_options.parse_armour(ctx, text)
        case "shield" if names.parse_integer(text) is None:
            shield = await entry_lookup.resolve_entry(ctx, text, "shields")
            assert isinstance(shield, Shield)
            return shield.bonus
        case "natural":
            return tuple(await entry_lookup.resolve_entries(ctx, text, "weapons"))
        case "further":
            return _merge_pairs(entry.further, text, limits.AbilityScore)
        case "spare":
            return _merge_pairs(entry.spare, text, limits.NonNegativeInt)
        case "manoeuvres":
            return await manoeuvre_options.parse_manoeuvres(ctx, text, entry.manoeuvres)
        case "troops":
            return await parse_troops(ctx, text, entry.troops)
    with annotate_field(get_header(column, ctx.localizer.language)):
        if column in LIST_COLUMNS:
            return parse_list_field(column, text)
        if column == "modes":
            return tuple(dict.fromkeys(parse_value(item, FireMode) for item in list_cells.split_items(text)))
        return parse_value(text, field.type)


def _merge_pairs(current: dict[str, int], text: str, value_type: object) -> dict[str, int]:
    """Return `current` updated by `text`. For example, `stealth 4, driving none` sets one key and removes another."""
    merged = {names.normalize_name(name): (name, number) for name, number in current.items()}
    for item in map(str, list_cells.split_items(text)):
        if (match := _NAME_AND_VALUE.fullmatch(item)) and sheet_options.is_none(match[2]):
            if not merged.pop(names.normalize_name(match[1]), None):
                raise UserError("character.not_listed", name=match[1])
            continue
        for name, number in list_cells.parse_pair(item).items():
            with annotate_field(name):
                merged[names.normalize_name(name)] = (names.sanitize_text(name), parse_value(number, value_type))
    return dict(merged.values())


def replace_form[L: NamedRecord](sheet: L, index: int, form: Form) -> L:
    assert isinstance(sheet, Sheet)
    return replace(sheet, forms=(*sheet.forms[:index], form, *sheet.forms[index + 1 :]))


def rename_form(sheet: Sheet, index: int, name: str) -> Sheet:
    return replace_form(sheet, index, replace(sheet.forms[index], name=names.sanitize_text(name), ja=""))


def move_form_first(sheet: Sheet, index: int) -> Sheet:
    return replace(sheet, forms=(sheet.forms[index], *sheet.forms[:index], *sheet.forms[index + 1 :]))


def remove_form(sheet: Sheet, index: int) -> Sheet:
    if len(sheet.forms) == 1:
        raise UserError("character.last_form")
    return replace(sheet, forms=sheet.forms[:index] + sheet.forms[index + 1 :])


def list_forms(sheet: Sheet, language: str) -> list[NameEntry[int]]:
    """Return the index of each form by name. An unnamed form matches the default name of a first form."""
    return [
        (
            (form.get_name(language), *form.aliases) if form.name else get_aliases("character.first_form", language),
            index,
        )
        for index, form in enumerate(sheet.forms)
    ]


def get_or_add_form(sheet: Sheet, name: str) -> tuple[Sheet, int]:
    """Return `sheet` and the index of its form called `name`, which is added as a copy of the first if missing."""
    for aliases, index in list_forms(sheet, "en"):
        if names.normalize_name(name) in map(names.normalize_name, aliases):
            return sheet, index
    if len(sheet.forms) >= limits.MAX_FORMS:
        raise UserError("too_many.forms", limit=limits.MAX_FORMS)
    # A fighter changes form by name, so with two forms each needs one.
    english, japanese = (get_localizer(language)("character.first_form") for language in ("en", "ja"))
    named_forms = (form if form.name else replace(form, name=english, ja=japanese) for form in sheet.forms)
    new_form = replace(sheet.forms[0], name=names.sanitize_text(name), ja="")
    return replace(sheet, forms=(*named_forms, new_form)), len(sheet.forms)
