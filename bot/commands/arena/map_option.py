"""The `map` option of /arena and /duel."""

from bot.inputs import entry_lookup
from bot.interactions.context import InteractionContext
from bot.interactions.router import Suggestions
from bot.locales import LANGUAGES, get_localizer
from rules.core import names
from rules.core.names import NameEntry
from rules.mapgen.presets import get_builtin_maps


def _list_map_choices(ctx: InteractionContext) -> list[NameEntry[str]]:
    localizers = (ctx.localizer, *map(get_localizer, LANGUAGES))
    return [
        ((*(localizer("match.no_map") for localizer in localizers), "none", "なし"), ""),
        *(
            ((entry.get_name(ctx.localizer.language), *entry.aliases), name)
            for name, entry in get_builtin_maps().items()
        ),
    ]


async def suggest_maps(ctx: InteractionContext, query: str) -> Suggestions:
    return entry_lookup.suggest_names(query, _list_map_choices(ctx))


def resolve_map_choice(ctx: InteractionContext, text: str | None) -> str | None:
    """Return the English name of the built-in map `text`, "" for no map, or None if the option was omitted."""
    return None if text is None else names.find_match(text, _list_map_choices(ctx), "map")
