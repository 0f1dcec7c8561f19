"""The `/character` commands that create a character and change its sheet."""

from collections.abc import Mapping

from msgspec.structs import replace

from bot.inputs import entry_edits, entry_lookup, manoeuvre_options, sheet_options
from bot.inputs.autocomplete import get_option_value
from bot.inputs.character_lookup import (
    get_display_name,
    get_own_character,
    get_unclaimed_character,
    list_join_sources,
    suggest_join_sources,
    suggest_own_characters,
)
from bot.inputs.character_sheet import show_sheet
from bot.inputs.rulebook_lookup import get_guild_rulebook
from bot.inputs.sheet_options import Notes
from bot.interactions.completion import create_splitter
from bot.interactions.component_dispatch import get_form_values
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.router import Router, Suggester, Suggestions
from bot.store.characters import Character, CharacterSummary
from bot.views.common.forms import build_form
from bot.views.common.message import build_custom_id
from rules.core import names
from rules.core.errors import UserError
from rules.core.limits import AbilityScore, NonNegativeInt, PositiveInt, SignedInt
from rules.core.names import NameEntry
from rules.core.record import NamedRecord
from rules.mechanics import resupply
from rules.model.manoeuvres import CombatManoeuvre
from rules.model.sheet import Item, Sheet, Weapon

router = Router()

type _Equipment = Item | Weapon | CombatManoeuvre

_CLEARABLE_COLUMNS = ("strength", "vitality", "thresholds", "further", "spare", "notes", "manoeuvres")


@router.command(
    "character create",
    from_=suggest_join_sources,
    weapon=sheet_options.suggest_gear,
    armour=sheet_options.suggest_armour,
)
async def create_character(
    ctx: CommandContext,
    name: str | None = None,
    brawl: AbilityScore | None = None,
    shoot: AbilityScore | None = None,
    acrobatics: AbilityScore | None = None,
    weapon: str | None = None,
    armour: str | None = None,
    from_: str | None = None,
    abilities: str | None = None,
    thresholds: str | None = None,
    damage_bonus: SignedInt | None = None,
    vitality: PositiveInt | None = None,
    strength: NonNegativeInt | None = None,
    left_handed: bool | None = None,
    spare: str | None = None,
    notes: Notes | None = None,
) -> None:
    values = entry_edits.collect_field_options(locals())
    if not values and from_ is None:
        await ctx.responder.show_form(
            build_form(build_custom_id("character_new"), ctx.localizer, {"name": get_display_name(ctx)})
        )
        return
    sheet = Sheet(name=get_display_name(ctx))
    if from_ is not None:
        template = names.find_match(from_, await list_join_sources(ctx), "character")
        if isinstance(template, CharacterSummary):
            template = (await ctx.store.characters.get_character(ctx.guild_id, ctx.user_id, template.id)).sheet
        sheet = replace(resupply.reset_sheet(template), name=template.get_name(ctx.localizer.language), ja="")
    await _add_character(ctx, sheet, values)


@router.component("character_new")
async def create_from_form(ctx: CommandContext) -> None:
    rules, sheet = await get_guild_rulebook(ctx), Sheet(name=get_display_name(ctx))
    for input_name, text in get_form_values(ctx).items():
        with attribute_errors_to_input(input_name):
            sheet = await entry_edits.apply_edits(ctx, rules, sheet, {input_name: text})
    with attribute_errors_to_input("name"):
        await _add_character(ctx, sheet, {})


async def _add_character(ctx: CommandContext, sheet: Sheet, values: Mapping[str, object]) -> None:
    rules = await get_guild_rulebook(ctx)
    sheet = await entry_edits.apply_edits(ctx, rules, sheet, values)
    await ctx.store.characters.add_characters(ctx.guild_id, ctx.user_id, [sheet])
    await show_sheet(ctx, await get_own_character(ctx, sheet.name), ctx.localizer("character.created"))


async def _save_edits(
    ctx: CommandContext, saved: Character, sheet: Sheet, values: Mapping[str, object], form_index: int = 0
) -> None:
    rules = await get_guild_rulebook(ctx)
    sheet = await entry_edits.apply_edits(ctx, rules, sheet, values, form_index)
    await ctx.store.characters.save_sheets([(saved, sheet)])
    await show_sheet(ctx, saved._replace(sheet=sheet), ctx.localizer("character.saved"))


def _require_any_option(*options: object) -> None:
    if all(option is None for option in options):
        raise UserError("character.no_change")


async def _suggest_clearable(ctx: InteractionContext, query: str) -> Suggestions:
    return entry_lookup.suggest_names(
        query, entry_edits.build_column_entries(_CLEARABLE_COLUMNS, ctx.localizer.language)
    )


@router.command(
    "character edit", character=suggest_own_characters, armour=sheet_options.suggest_armour, clear=_suggest_clearable
)
async def edit_character(
    ctx: CommandContext,
    character: str | None = None,
    name: str | None = None,
    brawl: AbilityScore | None = None,
    shoot: AbilityScore | None = None,
    acrobatics: AbilityScore | None = None,
    abilities: str | None = None,
    thresholds: str | None = None,
    armour: str | None = None,
    damage_bonus: SignedInt | None = None,
    vitality: PositiveInt | None = None,
    strength: NonNegativeInt | None = None,
    left_handed: bool | None = None,
    spare: str | None = None,
    notes: Notes | None = None,
    clear: str | None = None,
) -> None:
    values = entry_edits.collect_field_options(locals())
    _require_any_option(clear, *values.values())
    saved = await get_unclaimed_character(ctx, character)
    sheet = saved.sheet
    if clear is not None:
        cleared = {entry_edits.parse_field_name(clear, _CLEARABLE_COLUMNS, ctx.localizer.language): "none"}
        sheet = await entry_edits.apply_edits(ctx, await get_guild_rulebook(ctx), sheet, cleared)
    await _save_edits(ctx, saved, sheet, values)


def _list_equipment(sheet: Sheet, language: str, *, is_removal: bool) -> list[NameEntry[_Equipment]]:
    """Return one entry per name, so that a name selects only one of two identical weapons.

    Natural weapons and manoeuvres are included if `is_removal`.
    """
    records: tuple[Weapon | CombatManoeuvre, ...] = (*sheet.forms[0].natural, *sheet.manoeuvres) if is_removal else ()
    pairs: list[tuple[NamedRecord, _Equipment]] = [(item.weapon, item) for item in sheet.gear]
    pairs += ((record, record) for record in records)
    return list(
        {record.name: ((record.get_name(language), *record.aliases), value) for record, value in pairs}.values()
    )


def _make_weapon_suggester(*, is_removal: bool) -> Suggester:
    async def suggest_weapons(ctx: InteractionContext, query: str) -> Suggestions:
        sheet = (await get_own_character(ctx, get_option_value(ctx, "character"))).sheet
        return entry_lookup.suggest_names(
            query, _list_equipment(sheet, ctx.localizer.language, is_removal=is_removal), is_list=is_removal
        )

    return suggest_weapons


def _remove_equipment(sheet: Sheet, text: str, language: str) -> Sheet:
    equipment = names.find_match(text, _list_equipment(sheet, language, is_removal=True), "weapon")
    if isinstance(equipment, Item):
        index = sheet.gear.index(equipment)
        return replace(sheet, gear=sheet.gear[:index] + sheet.gear[index + 1 :])
    if isinstance(equipment, CombatManoeuvre):
        return replace(sheet, manoeuvres=tuple(other for other in sheet.manoeuvres if other != equipment))
    form = sheet.forms[0]
    return entry_edits.replace_form(
        sheet, 0, replace(form, natural=tuple(weapon for weapon in form.natural if weapon != equipment))
    )


@router.command(
    "character equip",
    character=suggest_own_characters,
    weapon=sheet_options.suggest_gear,
    remove=_make_weapon_suggester(is_removal=True),
    first=_make_weapon_suggester(is_removal=False),
    shield=entry_lookup.make_entry_suggester("shields"),
    armour=sheet_options.suggest_armour,
    manoeuvre=manoeuvre_options.suggest_manoeuvres,
)
async def equip_character(
    ctx: CommandContext,
    weapon: str | None = None,
    remove: str | None = None,
    first: str | None = None,
    shield: str | None = None,
    armour: str | None = None,
    manoeuvre: str | None = None,
    character: str | None = None,
) -> None:
    _require_any_option(weapon, remove, first, shield, armour, manoeuvre)
    saved, language = await get_unclaimed_character(ctx, character), ctx.localizer.language
    sheet = saved.sheet
    if remove is not None:
        for text in create_splitter(_list_equipment(sheet, language, is_removal=True)).split(remove):
            sheet = _remove_equipment(sheet, text, language)
    if weapon is not None:
        sheet = await sheet_options.add_gear(ctx, await get_guild_rulebook(ctx), sheet, weapon)
    if manoeuvre is not None:
        added = await manoeuvre_options.parse_manoeuvres(ctx, manoeuvre)
        sheet = replace(sheet, manoeuvres=manoeuvre_options.merge_manoeuvres(sheet.manoeuvres, added))
    if first is not None:
        first_item = names.find_match(first, _list_equipment(sheet, language, is_removal=False), "weapon")
        sheet = replace(sheet, gear=tuple(sorted(sheet.gear, key=lambda item: item is not first_item)))
    await _save_edits(ctx, saved, sheet, {"shield": shield, "armour": armour})


async def _suggest_forms(ctx: InteractionContext, query: str) -> Suggestions:
    sheet = (await get_own_character(ctx, get_option_value(ctx, "character"))).sheet
    return entry_lookup.suggest_names(query, entry_edits.list_forms(sheet, ctx.localizer.language))


@router.command(
    "character form",
    character=suggest_own_characters,
    name=_suggest_forms,
    natural=entry_lookup.make_entry_suggester("weapons", is_list=True),
)
async def edit_form(
    ctx: CommandContext,
    name: str,
    brawl: AbilityScore | None = None,
    shoot: AbilityScore | None = None,
    acrobatics: AbilityScore | None = None,
    natural: str | None = None,
    damage_bonus: SignedInt | None = None,
    thresholds: str | None = None,
    abilities: str | None = None,
    is_animal: bool | None = None,
    rename: str | None = None,
    first: bool = False,
    remove: bool = False,
    character: str | None = None,
) -> None:
    values = entry_edits.collect_field_options(locals()) | {"name": None}
    saved = await get_unclaimed_character(ctx, character)
    if remove:
        index = names.find_match(name, entry_edits.list_forms(saved.sheet, ctx.localizer.language), "form")
        await _save_edits(ctx, saved, entry_edits.remove_form(saved.sheet, index), {})
        return
    sheet, index = entry_edits.get_or_add_form(saved.sheet, name)
    if rename is not None:
        sheet = entry_edits.rename_form(sheet, index, rename)
    if first:
        sheet, index = entry_edits.move_form_first(sheet, index), 0
    await _save_edits(ctx, saved, sheet, values, index)
