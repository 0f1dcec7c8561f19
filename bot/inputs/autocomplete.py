"""Autocomplete for the entities and terms of a fight. A suggestion's value is the name that a user would type."""

import re
from collections.abc import Collection, Iterable

from bot.inputs.entry_lookup import suggest_names
from bot.interactions.completion import complete_name, remove_shadowed_names, strip_label
from bot.interactions.context import InteractionContext
from bot.interactions.fight_context import Entity, FightContext
from bot.interactions.router import Suggestions
from bot.locales import build_enum_entries
from bot.views.common import condition
from bot.views.common.text import format_signed, get_side_label
from rules.core import names
from rules.core.enums import BODY_AIMS, NEUTRAL, Aim, Rank
from rules.core.errors import UserError
from rules.core.name_lists import COMMAS
from rules.mechanics import hit_locations
from rules.model.fighter import Fighter


def get_option_value(ctx: InteractionContext, option: str) -> str | None:
    """Return the current value of the command's `option` as text, or None if it is empty."""
    value = getattr(ctx.interaction.namespace, option, None)
    return None if value is None else str(value)


def get_selected_actor(ctx: InteractionContext, fight_context: FightContext) -> Fighter:
    return fight_context.resolve_actor(get_option_value(ctx, "as"))


def guess_actor(ctx: InteractionContext, fight_context: FightContext) -> Fighter | None:
    try:
        return get_selected_actor(ctx, fight_context)
    except UserError:
        return next(
            (
                fighter
                for fighter in fight_context.list_controlled_fighters()
                if fight_context.fight_view.can_act(fighter) and not fighter.is_neutral
            ),
            None,
        )


def _build_suggestions(ctx: InteractionContext, query: str, entities: Iterable[Entity]) -> Suggestions:
    localizer = ctx.localizer
    entries: list[names.NameEntry[Entity]] = [((entity.name,), entity) for entity in entities]
    completions = complete_name(query, entries)
    return [
        (" · ".join((text, *condition.list_status_labels(entity, localizer))), text)
        for text, entity in completions.items()
    ]


async def suggest_fighters(ctx: InteractionContext, query: str) -> Suggestions:
    return _build_suggestions(ctx, query, (await ctx.get_fight_context()).fight_view.fighters)


async def suggest_entities(ctx: InteractionContext, query: str) -> Suggestions:
    return _build_suggestions(ctx, query, (await ctx.get_fight_context()).list_entities())


async def suggest_vehicles(ctx: InteractionContext, query: str) -> Suggestions:
    return _build_suggestions(ctx, query, (await ctx.get_fight_context()).fight_view.vehicles.values())


async def suggest_actors(ctx: InteractionContext, query: str) -> Suggestions:
    """Suggest the user's fighters, or all fighters for a GM, with those that can act now first."""
    fight_context = await ctx.get_fight_context()
    fight_view, controlled = fight_context.fight_view, fight_context.list_controlled_fighters()
    controlled_ids = {fighter.id for fighter in controlled}

    def get_sort_key(fighter: Fighter) -> tuple[bool, ...]:
        return (
            fighter.id not in controlled_ids,
            fighter.side != fight_view.state.acting_side,
            fighter.last_acted_round >= fight_view.round,
            not fighter.is_awaited,
        )

    candidates = fight_view.fighters if fight_view.viewer.is_gm else controlled
    return _build_suggestions(ctx, query, sorted(candidates, key=get_sort_key))


async def suggest_targets(ctx: InteractionContext, query: str) -> Suggestions:
    return build_target_suggestions(ctx, await ctx.get_fight_context(), query)


def build_target_suggestions(ctx: InteractionContext, fight_context: FightContext, query: str) -> Suggestions:
    """Suggest targets, with opponents who are still fighting first."""
    return _build_suggestions(ctx, query, fight_context.fight_view.list_targets(guess_actor(ctx, fight_context)))


async def suggest_groups(ctx: InteractionContext, query: str) -> Suggestions:
    """Suggest groups and sides, then single entities. Only a GM gets suggestions."""
    fight_context = await ctx.get_gm_context()
    entries = sorted(
        remove_shadowed_names(fight_context.list_groups(fight_context.list_entities())),
        key=lambda entry: len(entry[1]) == 1,
    )
    completions = complete_name(query, entries, fight_context.create_entity_name_splitter())

    def format_label(name: str, members: list[Entity]) -> str:
        details = condition.list_status_labels(members[0], ctx.localizer) if len(members) == 1 else [f"×{len(members)}"]
        # A label can come back as the option's value, where a comma in a side's name would start another item.
        return " · ".join((name, *(re.sub(f"[{COMMAS}]", "", detail) for detail in details)))

    return [(format_label(text, members), text) for text, members in completions.items()]


async def suggest_sides(ctx: InteractionContext, query: str, *, include_neutral: bool = True) -> Suggestions:
    sides = names.rank_matches(query, (await ctx.get_fight_context()).list_sides())
    labels = dict.fromkeys(get_side_label(side, ctx.localizer) for side in sides if include_neutral or side != NEUTRAL)
    return [(label, label) for label in labels]


async def suggest_belligerent_sides(ctx: InteractionContext, query: str) -> Suggestions:
    return await suggest_sides(ctx, query, include_neutral=False)


async def suggest_weapons(ctx: InteractionContext, query: str) -> Suggestions:
    fight_context = await ctx.get_fight_context()
    return suggest_names(query, fight_context.list_weapons(get_selected_actor(ctx, fight_context)))


async def suggest_aims(ctx: InteractionContext, query: str) -> Suggestions:
    """Suggest each aim with its modifier, which depends on the attacker's hand and the target's weapon."""
    fight_context, localizer = await ctx.get_fight_context(), ctx.localizer
    fight_view = fight_context.fight_view
    attacker = guess_actor(ctx, fight_context) or Fighter()
    entries = (((entity.name,), entity) for entity in fight_context.list_entities())
    target_name = strip_label(get_option_value(ctx, "target") or "", entries)
    target = fight_view.find_by_name(target_name) or Fighter()
    suggestions = []
    if any(vehicle.name == target_name for vehicle in fight_view.vehicles.values()):
        aims = [Aim.TYRE] if fight_view.rules.switches.manoeuvres else []
    else:
        aims = list(BODY_AIMS) if fight_view.rules.switches.locations else []
    for aim in names.rank_matches(query, _list_aim_entries(ctx, aims)):
        name = localizer.translate_enum(aim)
        modifier = hit_locations.get_aim_modifier(fight_view.rules, attacker, target, aim)
        suggestions.append((f"{name} {format_signed(modifier.value)}", name))
    return suggestions


async def suggest_parts(ctx: InteractionContext, query: str) -> Suggestions:
    return suggest_names(query, _list_aim_entries(ctx, BODY_AIMS))


def _list_aim_entries(ctx: InteractionContext, aims: Collection[Aim]) -> list[names.NameEntry[Aim]]:
    return [(aliases, aim) for aliases, aim in build_enum_entries(Aim, ctx.localizer.language) if aim in aims]


async def suggest_wounds(ctx: InteractionContext, query: str) -> Suggestions:
    return suggest_names(query, build_enum_entries(list(Rank)[1:], ctx.localizer.language))
