"""Parses and autocompletes the `field` and `value` options of `/gm set`."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, get_args

from bot.inputs import autocomplete, entry_lookup, manoeuvre_options, sheet_options
from bot.interactions.completion import create_splitter
from bot.interactions.context import InteractionContext
from bot.interactions.fight_context import FightContext
from bot.interactions.router import Suggestions
from bot.locales import Localizer, build_enum_entries, get_aliases
from rules.core import names
from rules.core.enums import Cover, Part, Posture, Rank, Standing, Temperament
from rules.core.errors import UserError
from rules.core.names import NameEntry
from rules.mechanics.field_edits import FIGHTER_FIELDS, VEHICLE_FIELDS
from rules.model.actions import EditField
from rules.model.fighter import Fighter

_ENUM_VALUES: frozendict[str, Sequence[StrEnum]] = frozendict(
    {
        "wounds": list(Rank)[1:],
        "out_at": list(Rank)[1:],
        "disabled": [part for part in Part if part.side],
        "posture": list(Posture),
        "cover": list(Cover),
        "standing_order": list(Standing),
        "temperament": list(Temperament),
    }
)
_LIST_FIELDS = ("wounds", "disabled")


def list_field_values(field: str, localizer: Localizer) -> list[NameEntry[Any]]:
    """Return the values that `field` accepts, or an empty list if they cannot be enumerated."""
    if field in _ENUM_VALUES:
        return build_enum_entries(_ENUM_VALUES[field], localizer.language)
    if {**VEHICLE_FIELDS, **FIGHTER_FIELDS}.get(field) is bool:
        return [
            (get_aliases("value.yes", localizer.language), True),
            (get_aliases("value.no", localizer.language), False),
        ]
    return []


def _list_fields(
    fight_context: FightContext, target_ids: tuple[int, ...], localizer: Localizer
) -> list[NameEntry[tuple[str, str]]]:
    """Return the targets' fields as (field, label) pairs. Only a further ability has a label, which is its name."""
    entity = fight_context.fight_view.get_entity(target_ids[0]) if target_ids else Fighter()
    field_types = FIGHTER_FIELDS if isinstance(entity, Fighter) else VEHICLE_FIELDS
    entries: list[NameEntry[tuple[str, str]]] = [
        (get_aliases(f"field.{field}", localizer.language), (field, "")) for field in field_types
    ]
    return entries + [
        ((name,), ("further", name)) for name in (entity.form.further if isinstance(entity, Fighter) else ())
    ]


async def parse_field_edit(
    ctx: InteractionContext, fight_context: FightContext, target: str, field_text: str, text: str
) -> EditField:
    target_ids = fight_context.resolve_entity_ids(target)
    field, label = names.find_match(field_text, _list_fields(fight_context, target_ids, ctx.localizer), "field")
    if field == "further" and not label:
        # A new ability is entered with its value: `stealth 4`.
        label, _, text = " ".join(text.split()).rpartition(" ")
        if not label:
            raise UserError("bad_ability")
    entity = fight_context.fight_view.get_entity(target_ids[0])
    if isinstance(entity, Fighter) and field == "manoeuvres":
        return EditField(target_ids, field, await manoeuvre_options.parse_manoeuvres(ctx, text, entity.manoeuvres))
    is_fighter = isinstance(entity, Fighter)
    return EditField(
        target_ids, field, await _parse_value(ctx, fight_context, field, text, is_fighter=is_fighter), label
    )


async def _parse_value(
    ctx: InteractionContext, fight_context: FightContext, field: str, text: str, *, is_fighter: bool
) -> object:
    value_type = (FIGHTER_FIELDS if is_fighter else VEHICLE_FIELDS)[field]
    if sheet_options.is_none(text) and (field in _LIST_FIELDS or type(None) in get_args(value_type)):
        return [] if field in _LIST_FIELDS else None
    if entries := list_field_values(field, ctx.localizer):
        if field in _LIST_FIELDS:
            return [
                names.find_match(part, entries, "value")
                for part in create_splitter(entries).split(text.replace("+", ","))
            ]
        return names.find_match(text, entries, "value")
    match field:
        case "name":
            return text
        case "side":
            return fight_context.resolve_or_name_side(text)
        case "weapon":
            return await entry_lookup.resolve_entry(ctx, text, "weapons")
        case "thresholds":
            return sheet_options.parse_thresholds(text)
        case "armour" if is_fighter:
            return await sheet_options.parse_armour(ctx, text)
    if (number := names.parse_integer(text)) is None:
        raise UserError("not_a_number", field=field, text=text[:40])
    return number


def _list_target_fields(ctx: InteractionContext, fight_context: FightContext) -> list[NameEntry[tuple[str, str]]]:
    target = autocomplete.get_option_value(ctx, "target")
    return _list_fields(fight_context, fight_context.resolve_entity_ids(target) if target else (), ctx.localizer)


async def suggest_fields(ctx: InteractionContext, query: str) -> Suggestions:
    return entry_lookup.suggest_names(query, _list_target_fields(ctx, await ctx.get_gm_context()))


async def suggest_values(ctx: InteractionContext, query: str) -> Suggestions:
    fight_context = await ctx.get_gm_context()
    field, _ = names.find_match(
        autocomplete.get_option_value(ctx, "field") or "", _list_target_fields(ctx, fight_context), "field"
    )
    suggesters = {
        "weapon": sheet_options.suggest_gear,
        "armour": sheet_options.suggest_armour,
        "manoeuvres": manoeuvre_options.suggest_manoeuvres,
        "side": autocomplete.suggest_sides,
    }
    if field in suggesters:
        return await suggesters[field](ctx, query)
    return entry_lookup.suggest_names(query, list_field_values(field, ctx.localizer), is_list=field in _LIST_FIELDS)
