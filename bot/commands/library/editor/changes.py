"""Applies the changed inputs of a submitted editor form."""

from collections.abc import Mapping

from msgspec.structs import replace

from bot.commands.library.editor.inputs import ADDED_EFFECTS_INPUT, FLAG_COLUMNS, NONE_VALUE, list_current_weapons
from bot.commands.library.editor.target import EditTarget
from bot.inputs import entry_edits, entry_lookup, manoeuvre_options, sheet_options
from bot.interactions.context import CommandContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.views.common.forms import CHECKED_VALUE, VALUE_SEPARATOR
from rules.core.errors import UserError
from rules.mechanics import weapons
from rules.model.manoeuvres import CombatManoeuvre
from rules.model.sheet import Sheet, Weapon
lazy from bot.formats.manoeuvre_cells import format_list_field

_CHECKBOX_COLUMNS = ("is_natural", "shotgun", "has_fog", "is_animal", "once_per_target")


async def apply_changes(ctx: CommandContext, target: EditTarget, changes: Mapping[str, str]) -> EditTarget:
    """Return `target` with `changes` applied. Its keys are input names, and an empty value resets the field."""
    if isinstance(target.entry, Weapon):
        # A weapon's class, range and capacity are only valid together.
        return await _set_columns(ctx, target, changes)
    if isinstance(target.entry, CombatManoeuvre):
        return await _set_manoeuvre_columns(ctx, target, target.entry, dict(changes))
    for name, value in changes.items():
        with attribute_errors_to_input(name):
            target = await _apply_change(ctx, target, name, value)
            target = target._replace(entry=entry_edits.validate_entry(target.entry, target.rules))
    return target


async def _set_manoeuvre_columns(
    ctx: CommandContext, target: EditTarget, manoeuvre: CombatManoeuvre, values: dict[str, str]
) -> EditTarget:
    """Apply `values` in one edit, because a manoeuvre's fields are only valid together."""
    if added_effects := values.pop(ADDED_EFFECTS_INPUT, ""):
        effects = values.get("effects", format_list_field("effects", manoeuvre.effects, ctx.localizer))
        values["effects"] = "\n".join((effects, *added_effects.split(VALUE_SEPARATOR)))
    return await _set_columns(ctx, target, values)


async def _set_columns(ctx: CommandContext, target: EditTarget, values: Mapping[str, str]) -> EditTarget:
    texts = {column: _convert_value(column, value) for column, value in values.items()}
    entry = await entry_edits.apply_edits(ctx, target.rules, target.entry, texts, target.form_index, is_edit=True)
    return target._replace(entry=entry)


def _convert_value(column: str, value: str) -> str:
    """Return the input `value` as the text that `entry_edits.apply_edits` parses."""
    if column == "name":
        return value
    return "yes" if value == CHECKED_VALUE and column in _CHECKBOX_COLUMNS else value or NONE_VALUE


async def _apply_change(ctx: CommandContext, target: EditTarget, name: str, value: str) -> EditTarget:
    selected = value.split(VALUE_SEPARATOR) if value else []
    match name:
        case "melee" | "ranged" | "natural":
            return target._replace(entry=await _select_weapons(ctx, target, name, selected))
        case "other_weapons":
            return target._replace(entry=await sheet_options.add_gear(ctx, target.rules, target.sheet, value))
        case manoeuvre_options.MENU_INPUT:
            manoeuvres = await manoeuvre_options.select_manoeuvres(ctx, target.sheet.manoeuvres, selected)
            return target._replace(entry=replace(target.sheet, manoeuvres=manoeuvres))
        case manoeuvre_options.NAMES_INPUT:
            added = await manoeuvre_options.parse_manoeuvres(ctx, value)
            manoeuvres = manoeuvre_options.merge_manoeuvres(target.sheet.manoeuvres, added)
            return target._replace(entry=replace(target.sheet, manoeuvres=manoeuvres))
        case "first_weapon":
            gear = sorted(target.sheet.gear, key=lambda item: item.weapon.name != value)
            return target._replace(entry=replace(target.sheet, gear=tuple(gear)))
        case "armour_pieces":
            pieces = [await entry_lookup.resolve_entry(ctx, piece_name, "armour") for piece_name in selected]
            return target._replace(entry=replace(target.sheet, armour=sheet_options.combine_armour(pieces)))
        case "flags":
            return target._replace(entry=replace(target.sheet, **{flag: flag in selected for flag in FLAG_COLUMNS}))
        case "form_name":
            sheet = entry_edits.rename_form(target.sheet, target.form_index, value)
            return target.select_form(sheet, target.form_index)
        case "first_form":
            return target.select_form(entry_edits.move_form_first(target.sheet, target.form_index), 0)
        case "further" | "spare":
            # `apply_edits` merges these lists, but the input holds the whole list.
            target = await _set_columns(ctx, target, {name: ""})
    return await _set_columns(ctx, target, {name: value})


async def _select_weapons(ctx: CommandContext, target: EditTarget, input_name: str, selected: list[str]) -> Sheet:
    """Return the sheet with exactly the `selected` weapons of one menu. A weapon that it has already is unchanged."""
    current = list_current_weapons(target, input_name)
    kept = [weapon for weapon in current if weapon.name in selected]
    added: list[Weapon] = []
    for name in selected:
        if all(weapon.name != name for weapon in current):
            weapon = await entry_lookup.resolve_entry(ctx, name, "weapons")
            assert isinstance(weapon, Weapon)
            added.append(weapon)
    sheet, index = target.sheet, target.form_index
    if input_name == "natural":
        return entry_edits.replace_form(sheet, index, replace(sheet.forms[index], natural=(*kept, *added)))
    sheet = replace(sheet, gear=tuple(item for item in sheet.gear if item.weapon in kept or item.weapon not in current))
    for weapon in added:
        sheet = weapons.add_weapon(target.rules, sheet, weapon)
    return sheet


def add_form(target: EditTarget, name: str) -> EditTarget:
    """Return `target` with a copy of its first form, called `name`, added and selected."""
    sheet, index = entry_edits.get_or_add_form(target.sheet, name)
    if index < len(target.sheet.forms):
        raise UserError("editor.form_exists", name=name)
    return target.select_form(sheet, index)
