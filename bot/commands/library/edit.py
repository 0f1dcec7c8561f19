"""`/library create` and `/library edit`."""

from enum import StrEnum
from typing import get_args

from bot.commands.library.manage import Kind, find_entry_id, make_suggester, resolve_own_entry, show_saved_entry
from bot.inputs import entry_edits, entry_lookup, manoeuvre_options, sheet_options
from bot.inputs.autocomplete import get_option_value
from bot.inputs.rulebook_lookup import get_guild_rulebook
from bot.inputs.sheet_options import Notes
from bot.inputs.troops import suggest_troops
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.router import Router, Suggester, Suggestions
from bot.locales import build_enum_entries, get_aliases
from bot.store.library import ENTRY_TYPES
from rules.core.enums import DamageType, FireMode, Temperament, TerrainGrade, WeaponClass
from rules.core.errors import UserError
from rules.core.limits import AbilityScore, NonNegativeInt, PositiveInt
from rules.core.record import NamedRecord
from rules.mechanics.maps.queries import require_map
from rules.mechanics.troops import build_encounter
from rules.model.catalogue import Encounter
from rules.model.manoeuvres import Radius
from rules.model.sheet import Sheet
lazy from bot.formats.columns import get_header

router = Router()

_SUGGESTERS_BY_COLUMN: frozendict[str, Suggester] = frozendict(
    {
        "gear": sheet_options.suggest_gear,
        "natural": entry_lookup.make_entry_suggester("weapons", is_list=True),
        "shield": entry_lookup.make_entry_suggester("shields"),
        "armour": sheet_options.suggest_armour,
        "manoeuvres": manoeuvre_options.suggest_manoeuvres,
        "effects": manoeuvre_options.suggest_effects,
        "self_effects": manoeuvre_options.suggest_effects,
        "check_abilities": manoeuvre_options.suggest_abilities,
        "opposing_abilities": manoeuvre_options.suggest_abilities,
    }
)


async def _suggest_templates(ctx: InteractionContext, query: str) -> Suggestions:
    kinds = [kind.collection for kind in Kind if get_option_value(ctx, "kind") in (None, kind)]
    return await entry_lookup.make_entry_suggester(*kinds)(ctx, query)


@router.command(
    "library create",
    from_=_suggest_templates,
    weapon=sheet_options.suggest_gear,
    armour=sheet_options.suggest_armour,
    troops=suggest_troops,
    effects=manoeuvre_options.suggest_effects,
)
async def create_entry(
    ctx: CommandContext,
    kind: Kind,
    name: str,
    from_: str | None = None,
    brawl: AbilityScore | None = None,
    shoot: AbilityScore | None = None,
    acrobatics: AbilityScore | None = None,
    weapon: str | None = None,
    armour: str | None = None,
    thresholds: str | None = None,
    troops: str | None = None,
    class_: WeaponClass | None = None,
    power: NonNegativeInt | None = None,
    type_: DamageType | None = None,
    range_: NonNegativeInt | None = None,
    capacity: NonNegativeInt | None = None,
    calibre: str | None = None,
    bonus: NonNegativeInt | None = None,
    cruise: NonNegativeInt | None = None,
    seats: PositiveInt | None = None,
    durability: NonNegativeInt | None = None,
    grade: TerrainGrade | None = None,
    temperament: Temperament | None = None,
    finishes_fallen: bool | None = None,
    effects: str | None = None,
    blast: Radius | None = None,
) -> None:
    """Create an entry. The options cover the most common fields of each kind; `/library edit` sets the others."""
    values, entry_type = entry_edits.collect_field_options(locals()), ENTRY_TYPES[kind.collection]
    for column in values:
        if column not in entry_edits.get_editable_fields(entry_type):
            raise UserError("library.no_such_field", field=get_header(column, ctx.localizer.language), kind=kind)
    entry = entry_type() if from_ is None else await entry_lookup.resolve_entry(ctx, from_, kind.collection)
    if kind is Kind.ENCOUNTER and from_ is None and troops is None:
        entry = await _build_encounter_from_fight(ctx)
    elif kind is Kind.MAP and from_ is None:
        entry = require_map((await ctx.get_gm_context()).fight_view.state)
    entry = await entry_edits.apply_edits(ctx, await get_guild_rulebook(ctx), entry, values)
    await ctx.store.library.add_entries(ctx.guild_id, ctx.user_id, [entry])
    await show_saved_entry(ctx, "library.created", await find_entry_id(ctx, entry), entry)


async def _build_encounter_from_fight(ctx: CommandContext) -> Encounter:
    """Return the NPCs of the fight that the user runs in this channel, or an empty encounter."""
    fight_context = await ctx.find_fight_context()
    if fight_context is None or not fight_context.fight_view.viewer.is_gm:
        return Encounter()
    fight_view = fight_context.fight_view
    return build_encounter(fight_view.fighters, fight_view.vehicles, fight_view.state)


async def _get_selected_type(ctx: InteractionContext) -> type[NamedRecord]:
    summary, _ = await resolve_own_entry(ctx, get_option_value(ctx, "name") or "")
    return ENTRY_TYPES[Kind(summary.kind).collection]


async def _suggest_fields(ctx: InteractionContext, query: str) -> Suggestions:
    fields = entry_edits.get_editable_fields(await _get_selected_type(ctx))
    return entry_lookup.suggest_names(query, entry_edits.build_column_entries(fields, ctx.localizer.language))


async def _suggest_values(ctx: InteractionContext, query: str) -> Suggestions:
    fields, language = entry_edits.get_editable_fields(await _get_selected_type(ctx)), ctx.localizer.language
    column = entry_edits.parse_field_name(get_option_value(ctx, "field") or "", fields, language)
    field_type = fields[column].type
    if column == "troops":
        _, entry_id = await resolve_own_entry(ctx, get_option_value(ctx, "name") or "")
        encounter = await ctx.store.library.get_entry(ctx.guild_id, ctx.user_id, entry_id)
        assert isinstance(encounter, Encounter)
        return await suggest_troops(ctx, query, encounter.troops)
    if column in _SUGGESTERS_BY_COLUMN and field_type != NonNegativeInt:
        return await _SUGGESTERS_BY_COLUMN[column](ctx, query)
    if field_type is bool:
        return entry_lookup.suggest_names(
            query, [(get_aliases(f"value.{word}", language), word) for word in ("yes", "no")]
        )
    for enum_type in (FireMode,) if column == "modes" else (field_type, *get_args(field_type)):
        if isinstance(enum_type, type) and issubclass(enum_type, StrEnum):
            return entry_lookup.suggest_names(
                query, build_enum_entries(enum_type, language), is_list=enum_type is FireMode
            )
    return []


@router.command("library edit", name=make_suggester(only_owned=True), field=_suggest_fields, value=_suggest_values)
async def edit_entry(ctx: CommandContext, name: str, field: str, value: Notes, form: str | None = None) -> None:
    summary, entry_id = await resolve_own_entry(ctx, name)
    original = await ctx.store.library.get_entry(ctx.guild_id, ctx.user_id, entry_id)
    column = entry_edits.parse_field_name(
        field, entry_edits.get_editable_fields(type(original)), ctx.localizer.language
    )
    entry, form_index = original, 0
    if form is not None:
        if not isinstance(original, Sheet):
            raise UserError(
                "library.no_such_field", field=get_header("form", ctx.localizer.language), kind=summary.kind
            )
        entry, form_index = entry_edits.get_or_add_form(original, form)
    entry = await entry_edits.apply_edits(
        ctx, await get_guild_rulebook(ctx), entry, {column: value}, form_index, is_edit=True
    )
    await ctx.store.library.save_entry(ctx.guild_id, ctx.user_id, entry_id, original, entry)
    await show_saved_entry(ctx, "character.saved", entry_id, entry)
