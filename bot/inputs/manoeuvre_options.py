"""The options and form inputs that choose the manoeuvres of a sheet, and autocomplete for a manoeuvre's fields."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from bot.inputs import entry_lookup, sheet_options
from bot.interactions.completion import MAX_VALUE_LENGTH, create_splitter
from bot.interactions.context import InteractionContext
from bot.interactions.router import Suggestions
from bot.locales import LANGUAGES, get_aliases, get_localizer
from bot.views.common import message
from bot.views.common.manoeuvres import describe_manoeuvre
from bot.views.common.message import MAX_OPTIONS, Component, MenuOption
from bot.views.common.text import strip_markdown
from rules.core import limits
from rules.core.errors import UserError
from rules.core.names import normalize_name
from rules.mechanics.checks import COMMON_ABILITIES
from rules.model.manoeuvre_authoring import SAMPLE_EFFECTS, get_manoeuvre_templates
from rules.model.manoeuvres import CombatManoeuvre
lazy from bot.formats.effect_text import format_effect
lazy from bot.formats.manoeuvre_cells import parse_list_field

type Manoeuvres = tuple[CombatManoeuvre, ...]

MENU_INPUT = "manoeuvre_menu"
NAMES_INPUT = "manoeuvre_names"
suggest_manoeuvres = entry_lookup.make_entry_suggester("manoeuvres", is_list=True)


async def suggest_effects(ctx: InteractionContext, query: str) -> Suggestions:
    """Suggest `query` itself, so that typed numbers survive a tap, then completions of its last effect."""
    localizers = [ctx.localizer, *map(get_localizer, LANGUAGES)]
    entries = [([format_effect(effect, localizer) for localizer in localizers], effect) for effect in SAMPLE_EFFECTS]
    completions = entry_lookup.suggest_names(query, entries, is_list=True)
    with suppress(UserError):
        if parse_list_field("effects", query) and len(query) <= MAX_VALUE_LENGTH:
            return list(dict.fromkeys(((query, query), *completions)))
    return completions


async def suggest_abilities(ctx: InteractionContext, query: str) -> Suggestions:
    entries = [(get_aliases(f"ability.{name}", ctx.localizer.language), name) for name in COMMON_ABILITIES]
    return entry_lookup.suggest_names(query, entries, is_list=True)


def merge_manoeuvres(current: Iterable[CombatManoeuvre], added: Iterable[CombatManoeuvre]) -> Manoeuvres:
    """Return `current` with `added`, each of which replaces the one of the same name in either language."""
    merged = list(current)
    for manoeuvre in added:
        indexes = [index for index, other in enumerate(merged) if _share_name(manoeuvre, other)]
        merged = [other for index, other in enumerate(merged) if index not in indexes]
        merged.insert(min(indexes, default=len(merged)), manoeuvre)
        if len(merged) > limits.MAX_MANOEUVRES:
            raise UserError("too_many.manoeuvres", limit=limits.MAX_MANOEUVRES)
    return tuple(merged)


def _share_name(first: CombatManoeuvre, second: CombatManoeuvre) -> bool:
    return not set(map(normalize_name, first.aliases)).isdisjoint(map(normalize_name, second.aliases))


async def parse_manoeuvres(ctx: InteractionContext, text: str, current: Manoeuvres = ()) -> Manoeuvres:
    """Return the manoeuvres that `text` lists. A name that is in no library or catalogue may be one of `current`."""
    if sheet_options.is_none(text):
        return ()
    entries = await entry_lookup.list_entries(ctx, "manoeuvres")
    entries = [*entries, *((manoeuvre.aliases, manoeuvre) for manoeuvre in current)]
    names = dict.fromkeys(create_splitter(entries).split(text) or [text])
    return await _load_manoeuvres(ctx, [entry_lookup.resolve_source(ctx, name, entries, "manoeuvre") for name in names])


async def _load_manoeuvres(ctx: InteractionContext, sources: Sequence[entry_lookup.Source]) -> Manoeuvres:
    entries = [await entry_lookup.load_for_use(ctx, source) for source in sources]
    return merge_manoeuvres((), (entry for entry in entries if isinstance(entry, CombatManoeuvre)))


async def select_manoeuvres(ctx: InteractionContext, current: Manoeuvres, selected_names: Sequence[str]) -> Manoeuvres:
    """Return the manoeuvres selected in `MENU_INPUT`. Those of `current` are unchanged."""
    kept = {manoeuvre.name: manoeuvre for manoeuvre in current if manoeuvre.name in selected_names}
    entries = await entry_lookup.list_entries(ctx, "manoeuvres")
    sources = [
        entry_lookup.resolve_source(ctx, name, entries, "manoeuvre") for name in selected_names if name not in kept
    ]
    return merge_manoeuvres(kept.values(), await _load_manoeuvres(ctx, sources))


async def build_menu_input(ctx: InteractionContext, current: Manoeuvres) -> Component:
    """Return a menu of `current`, which are selected, then the user's latest manoeuvres, then the templates."""
    localizer = ctx.localizer
    own_entries = await ctx.store.library.load_latest(ctx.guild_id, ctx.user_id, "manoeuvres", MAX_OPTIONS)
    choices = list(current)
    for entry in (*own_entries, *get_manoeuvre_templates()):
        if isinstance(entry, CombatManoeuvre) and not any(_share_name(entry, choice) for choice in choices):
            choices.append(entry)
    options = [
        MenuOption(
            manoeuvre.get_name(localizer.language),
            manoeuvre.name,
            strip_markdown(describe_manoeuvre(manoeuvre, localizer)),
            manoeuvre in current,
        )
        for manoeuvre in choices[:MAX_OPTIONS]
    ]
    return message.build_select_input(
        MENU_INPUT,
        localizer("editor_section.manoeuvres"),
        options,
        hint=localizer("editor.nothing"),
        max_values=limits.MAX_MANOEUVRES,
        description=localizer("editor.manoeuvre_menu_hint"),
    )


def build_names_input(ctx: InteractionContext) -> Component:
    return message.build_text_input(
        NAMES_INPUT, ctx.localizer("editor.manoeuvre_names"), description=ctx.localizer("editor.manoeuvre_names_hint")
    )
