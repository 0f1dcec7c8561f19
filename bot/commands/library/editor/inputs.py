"""The inputs of the editor's forms, filled with the target's current values.

An input is named after its column, and holds text that `entry_edits.apply_edits` parses. `changes` applies the others.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import Any, get_args

from msgspec.structs import astuple

from bot.commands.library.editor.target import EditTarget
from bot.inputs import entry_edits, entry_lookup, manoeuvre_options
from bot.interactions.context import CommandContext
from bot.locales import Localizer
from bot.views.common import condition, message, sheet
from bot.views.common.manoeuvres import describe_effect
from bot.views.common.message import MAX_OPTIONS, Component, MenuOption
from bot.views.common.text import capitalize_first, format_number, format_signed, get_utf16_length, strip_markdown
from rules.core import limits, names
from rules.core.enums import ABILITIES, FireMode, Rank, WeaponClass
from rules.core.record import NamedRecord
from rules.model.catalogue import ArmourSet, Shield, get_entry_map
from rules.model.manoeuvre_authoring import SAMPLE_EFFECTS
from rules.model.manoeuvres import CombatManoeuvre
from rules.model.sheet import Armour, Form, Sheet, Weapon
lazy from bot.formats.columns import get_header
lazy from bot.formats.effect_text import format_effect
lazy from bot.formats.manoeuvre_cells import LIST_COLUMNS, format_list_field

NONE_VALUE = "none"
WEAPON_FILTERS: frozendict[str, Callable[[Weapon], bool]] = frozendict(
    melee=lambda weapon: not weapon.natural and weapon.kind is WeaponClass.MELEE,
    ranged=lambda weapon: not weapon.natural and weapon.kind is not WeaponClass.MELEE,
    natural=lambda weapon: weapon.natural,
)
"""The weapons that each menu lists, by input name."""
FLAG_COLUMNS = ("left_handed", "finishes_fallen")
ADDED_EFFECTS_INPUT = "added_effects"
_MAX_INPUT_LENGTH = 4000
_MAX_LENGTHS = frozendict(
    name=limits.MAX_NAME_LENGTH,
    calibre=limits.MAX_NAME_LENGTH,
    description=limits.MAX_TEXT_LENGTH,
    notes=limits.MAX_NOTES_LENGTH,
    summary=limits.MAX_TEXT_LENGTH,
    effects=1000,
    self_effects=200,
    further=1500,
    spare=1500,
    troops=_MAX_INPUT_LENGTH,
)


async def build_inputs(ctx: CommandContext, target: EditTarget, input_names: Sequence[str]) -> list[Component]:
    """Return the inputs `input_names`, except those that do not apply to `target`."""
    has_weapon_menu = any(name in WEAPON_FILTERS for name in input_names)
    weapons = await _load_choices(ctx, "weapons") if has_weapon_menu else {}
    inputs = [await _build_input(ctx, target, name, weapons) for name in input_names]
    return list(filter(None, inputs))


async def _build_input(
    ctx: CommandContext, target: EditTarget, name: str, weapons: dict[str, NamedRecord]
) -> Component | None:
    localizer = ctx.localizer
    match name:
        case "melee" | "ranged" | "natural":
            return _build_weapon_menu(target, name, weapons, localizer)
        case "other_weapons":
            return message.build_text_input(
                name, localizer("editor.other_weapons"), description=localizer("editor.other_weapons_hint")
            )
        case manoeuvre_options.MENU_INPUT:
            return await manoeuvre_options.build_menu_input(ctx, target.sheet.manoeuvres)
        case manoeuvre_options.NAMES_INPUT:
            return manoeuvre_options.build_names_input(ctx)
        case "added_effects":
            return _build_effect_menu(localizer)
        case "first_weapon":
            return _build_first_weapon_menu(target.sheet, localizer)
        case "armour_pieces":
            return _build_armour_menu(target.sheet, await _load_choices(ctx, "armour"), localizer)
        case "shield":
            return _build_shield_menu(target.sheet, await _load_choices(ctx, "shields"), localizer)
        case "form_name":
            form = target.sheet.forms[target.form_index]
            return build_form_name_input(localizer, form.get_name(localizer.language)) if form.name else None
        case "first_form":
            return message.build_checkbox(name, localizer("editor.first_form")) if target.form_index else None
        case "flags":
            columns = FLAG_COLUMNS[:1] if target.character else FLAG_COLUMNS
            options = [
                MenuOption(_get_label(column, localizer), column, "", getattr(target.sheet, column))
                for column in columns
            ]
            return message.build_checkbox_group(name, localizer("editor.flags"), options)
        case "has_fog" if get_entry_map(target.entry) is None:
            return None
        case "temperament" | "out_at" if target.character:
            return None
    return build_column_input(target.entry, name, localizer, target.form_index)


def build_form_name_input(localizer: Localizer, value: str = "") -> Component:
    label = localizer("editor.form_name")
    return message.build_text_input("form_name", label, max_length=limits.MAX_NAME_LENGTH, required=True, value=value)


def _get_label(column: str, localizer: Localizer) -> str:
    return capitalize_first(get_header(column, localizer.language))


def build_column_input(entry: NamedRecord, column: str, localizer: Localizer, form_index: int = 0) -> Component:
    """Return the input that suits the type of `column`: a checkbox, a menu or a text input."""
    field, label = entry_edits.get_editable_fields(type(entry))[column], _get_label(column, localizer)
    is_form_field = isinstance(entry, Sheet) and column != "name" and field.name in Form.__struct_fields__
    value = getattr(entry.forms[form_index] if isinstance(entry, Sheet) and is_form_field else entry, field.name)
    if isinstance(entry, CombatManoeuvre) and column == "summary":
        value = entry.get_description(localizer.language)
    hint = _get_hint(entry, column, localizer)
    if field.type is bool:
        return message.build_checkbox(column, label, is_checked=value, description=hint)
    if column == "modes":
        return message.build_checkbox_group(column, label, _build_enum_options(FireMode, value, localizer))
    for enum_type in (field.type, *get_args(field.type)):
        if isinstance(enum_type, type) and issubclass(enum_type, StrEnum):
            members = [member for member in enum_type if member is not Rank.UNHURT or member is value]
            options = _build_enum_options(members, (value,), localizer)
            if field.default is None:
                options.insert(0, MenuOption(localizer("editor.default"), NONE_VALUE, "", value is None))
            return message.build_select_input(column, label, options, required=True)
    text = _format_value(column, value, localizer)
    return message.build_text_input(
        column,
        label,
        description=hint,
        max_length=_MAX_LENGTHS.get(column, 100),
        required=column == "name",
        # A list that exceeds the limit starts empty, so a truncated copy cannot replace it.
        value=text if get_utf16_length(text) <= _MAX_INPUT_LENGTH else "",
    )


def _get_hint(entry: NamedRecord, column: str, localizer: Localizer) -> str:
    if column in ABILITIES:
        return localizer("character.ability_hint")
    if column == "range" and isinstance(entry, CombatManoeuvre):
        return localizer("editor_hint.manoeuvre_range")
    is_plain_number = column == "armour" and not isinstance(entry, Sheet | ArmourSet)
    return "" if is_plain_number else localizer.phrases.get(f"editor_hint.{column}", "")


def _format_value(column: str, value: Any, localizer: Localizer) -> str:
    match value:
        case None:
            return ""
        case Armour():
            return "/".join(map(str, astuple(value)))
        case dict():
            return ", ".join(f"{name} {number}" for name, number in value.items())
        case tuple() if column in LIST_COLUMNS:
            return format_list_field(column, value, localizer)
        case tuple() if column == "troops":
            return "\n".join(f"{troop.sheet.get_name(localizer.language)} x{troop.count}" for troop in value)
        case tuple():
            return "/".join(map(str, value))
        case float():
            return format_number(value)
    return str(value)


def _build_enum_options(members: Iterable[StrEnum], selected: Sequence[Any], localizer: Localizer) -> list[MenuOption]:
    return [
        MenuOption(capitalize_first(localizer.translate_enum(member)), member.value, "", member in selected)
        for member in members
    ]


async def _load_choices(ctx: CommandContext, kind: str) -> dict[str, NamedRecord]:
    """Return the catalogue's entries of `kind` and the user's latest, by the name that resolves to each."""
    own_entries = await ctx.store.library.load_latest(ctx.guild_id, ctx.user_id, kind, MAX_OPTIONS)
    builtin_entries = [entry for _, entry in entry_lookup.list_builtin_entries((kind,), "en")]
    own_keys = {names.normalize_name(entry.name) for entry in own_entries}
    return {
        entry.name: entry
        for entry in builtin_entries
        if isinstance(entry, NamedRecord) and names.normalize_name(entry.name) not in own_keys
    } | {entry.name: entry for entry in own_entries}


def _build_menu(
    name: str, label: str, options: Sequence[MenuOption], localizer: Localizer, max_values: int
) -> Component:
    """Return a menu of the selected `options`, then as many others as fit."""
    options = sorted(options, key=lambda option: not option.is_selected)[:MAX_OPTIONS]
    return message.build_select_input(name, label, options, hint=localizer("editor.nothing"), max_values=max_values)


def _build_weapon_option(weapon: Weapon, localizer: Localizer, *, is_selected: bool) -> MenuOption:
    description = strip_markdown(localizer.join_list(sheet.describe_weapon(weapon, localizer)))
    return MenuOption(weapon.get_name(localizer.language), weapon.name, description, is_selected)


def list_current_weapons(target: EditTarget, input_name: str) -> list[Weapon]:
    """Return the weapons of `target` that the menu `input_name` controls."""
    if input_name == "natural":
        return list(target.sheet.forms[target.form_index].natural)
    return [item.weapon for item in target.sheet.gear if WEAPON_FILTERS[input_name](item.weapon)]


def _build_weapon_menu(
    target: EditTarget, name: str, choices: dict[str, NamedRecord], localizer: Localizer
) -> Component | None:
    current = {weapon.name: weapon for weapon in list_current_weapons(target, name)}
    others = (
        weapon
        for weapon in choices.values()
        if isinstance(weapon, Weapon) and weapon.name not in current and WEAPON_FILTERS[name](weapon)
    )
    options = [
        _build_weapon_option(weapon, localizer, is_selected=weapon.name in current)
        for weapon in (*current.values(), *others)
    ]
    if not options:
        return None
    if name == "natural":
        menu = _build_menu(name, _get_label(name, localizer), options, localizer, limits.MAX_WEAPONS)
        return menu | {"description": localizer("editor.natural_hint")}
    label = localizer("editor.melee" if name == "melee" else "editor.ranged")
    return _build_menu(name, label, options, localizer, limits.MAX_WEAPONS)


def _build_effect_menu(localizer: Localizer) -> Component:
    """Return a menu whose labels and values are effects in their text form."""
    options = [
        MenuOption(text := format_effect(effect, localizer), text, strip_markdown(describe_effect(effect, localizer)))
        for effect in SAMPLE_EFFECTS
    ]
    menu = _build_menu(
        ADDED_EFFECTS_INPUT, localizer("editor.added_effects"), options, localizer, limits.MAX_MANOEUVRE_EFFECTS
    )
    return menu | {"description": localizer("editor.added_effects_hint")}


def _build_first_weapon_menu(entry: Sheet, localizer: Localizer) -> Component | None:
    weapons = list({item.weapon.name: item.weapon for item in entry.gear}.values())
    options = [_build_weapon_option(weapon, localizer, is_selected=weapon is weapons[0]) for weapon in weapons]
    return _build_menu("first_weapon", localizer("editor.first_weapon"), options, localizer, 1) if weapons[1:] else None


def _build_armour_menu(entry: Sheet, choices: dict[str, NamedRecord], localizer: Localizer) -> Component:
    pieces = [piece for piece in choices.values() if isinstance(piece, ArmourSet)]
    worn = next((piece for piece in pieces if piece.armour == entry.armour), None)
    options = [
        MenuOption(
            piece.get_name(localizer.language),
            piece.name,
            strip_markdown(condition.format_armour(piece.armour, localizer)),
            piece is worn,
        )
        for piece in pieces
    ]
    return _build_menu("armour_pieces", localizer("editor.armour_pieces"), options, localizer, MAX_OPTIONS)


def _build_shield_menu(entry: Sheet, choices: dict[str, NamedRecord], localizer: Localizer) -> Component:
    """Return a menu whose values are bonuses, because a sheet stores only the bonus of its shield."""
    shields = (shield for shield in choices.values() if isinstance(shield, Shield))
    labels = {} if entry.shield is None else {entry.shield: _get_label("shield", localizer)}
    labels |= {shield.bonus: shield.get_name(localizer.language) for shield in shields}
    options = [
        MenuOption(f"{label} {format_signed(bonus)}", str(bonus), "", bonus == entry.shield)
        for bonus, label in sorted(labels.items())
    ]
    options.insert(0, MenuOption(localizer("editor.nothing"), NONE_VALUE, "", entry.shield is None))
    return _build_menu("shield", _get_label("shield", localizer), options, localizer, 1)
