"""Resolves names of entries in the user's library, the catalogue and other users' shared entries."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial

from msgspec.structs import replace

from bot.inputs.npc_access import check_npc_access
from bot.inputs.usernames import fetch_usernames
from bot.interactions.completion import complete_name, create_splitter, remove_shadowed_names, strip_label
from bot.interactions.context import InteractionContext
from bot.interactions.router import Suggester, Suggestions
from bot.locales import get_localizer
from bot.store.library import EntryHeader
from bot.views.common.text import escape_markdown, format_mention
from rules.core import names
from rules.core.name_lists import COMMAS
from rules.core.names import NameEntry
from rules.core.record import NamedRecord
from rules.mapgen.generator import MapStyle
from rules.mapgen.presets import get_builtin_maps
from rules.model import catalogue, rulebook
from rules.model.battle_map import BattleMap
from rules.model.catalogue import Encounter
from rules.model.manoeuvre_authoring import list_shipped_manoeuvres
from rules.model.sheet import Sheet

type Source = EntryHeader | NamedRecord
"""A library row, or an entry that is already loaded, such as the catalogue's."""

MAP_GENERATORS = "map_generators"
"""A kind that has only built-in entries, which are `MapGenerator`s."""


class MapGenerator(NamedRecord, frozen=True):
    """A map that is generated on demand. If `seed` is None, a random one is used."""

    style: MapStyle = MapStyle.BLANK
    seed: int | None = None


def build_generator(style: MapStyle) -> MapGenerator:
    return MapGenerator(get_localizer("en").translate_enum(style), get_localizer("ja").translate_enum(style), style)


def _list_builtin_records(kind: str) -> Iterable[NamedRecord]:
    if kind == MAP_GENERATORS:
        return map(build_generator, MapStyle)
    if kind == "manoeuvres":
        return list_shipped_manoeuvres()
    return get_builtin_maps().values() if kind == "maps" else getattr(catalogue.get_builtin_catalogue(), kind)


@cache
def list_builtin_entries(kinds: tuple[str, ...], language: str) -> list[NameEntry[Source]]:
    entries = [entry for kind in kinds for entry in _list_builtin_records(kind)]
    entries += rulebook.get_standard_rulebook().ordinary.natural if "weapons" in kinds else ()
    return [((entry.get_name(language), *entry.aliases), entry) for entry in entries]


def get_rank(ctx: InteractionContext, source: Source) -> int:
    """Return the precedence of `source`: 0 for the user's own, 1 for the catalogue's, 2 for another user's."""
    return 1 if isinstance(source, NamedRecord) else 0 if source.owner_id == ctx.user_id else 2


def _get_other_owner(ctx: InteractionContext, source: Source) -> int | None:
    return source.owner_id if isinstance(source, EntryHeader) and source.owner_id != ctx.user_id else None


def build_entries(
    ctx: InteractionContext, headers: Sequence[EntryHeader], kinds: tuple[str, ...]
) -> list[NameEntry[Source]]:
    """Return `headers` and the catalogue's `kinds` in order of precedence, with each name used once.

    A library row whose name is taken is named with its id instead, as in `knife #12`. So is another user's row
    whose name reads as a list of names with higher precedence, such as `knife, pistol`.
    """
    builtin_entries = list_builtin_entries(kinds, ctx.localizer.language)
    if not headers:
        return builtin_entries
    own_headers = [header for header in headers if header.owner_id == ctx.user_id]
    get_splitter = cache(
        lambda: create_splitter([*(((header.name,), header) for header in own_headers), *builtin_entries])
    )
    catalogue_keys = {names.normalize_name(name) for aliases, _ in builtin_entries for name in aliases}
    all_keys = catalogue_keys | {names.normalize_name(header.name) for header in headers}
    taken_keys: set[str] = set()

    def build_entry(header: EntryHeader) -> NameEntry[Source]:
        name = header.name
        may_be_list = header.owner_id != ctx.user_id and any(comma in name for comma in COMMAS)
        if (may_be_list and get_splitter().is_list(name)) or names.normalize_name(name) in taken_keys:
            name = f"{name} #{header.id}"
            while names.normalize_name(name) in all_keys:
                name += "#"
        taken_keys.add(names.normalize_name(name))
        return (name,), header

    result = [*map(build_entry, own_headers), *builtin_entries]
    taken_keys |= catalogue_keys
    result += (build_entry(header) for header in headers if header.owner_id != ctx.user_id)
    return remove_shadowed_names(result)


async def list_entries(ctx: InteractionContext, *kinds: str) -> list[NameEntry[Source]]:
    return build_entries(ctx, await ctx.store.library.list_headers(ctx.guild_id, ctx.user_id, kinds), kinds)


def resolve_source(ctx: InteractionContext, text: str, entries: Sequence[NameEntry[Source]], kind: str) -> Source:
    return names.find_match(strip_label(text, entries), entries, kind, partial(get_rank, ctx))


async def resolve_entry(ctx: InteractionContext, text: str, *kinds: str) -> NamedRecord:
    return await load_for_use(ctx, resolve_source(ctx, text, await list_entries(ctx, *kinds), kinds[0]))


async def resolve_entries(ctx: InteractionContext, text: str, *kinds: str) -> list[NamedRecord]:
    """Return the entry for each name in the comma-separated list `text`."""
    entries = await list_entries(ctx, *kinds)
    items = create_splitter(entries).split(text) or [text]
    loaded = {
        item: await load_for_use(ctx, resolve_source(ctx, item, entries, kinds[0])) for item in dict.fromkeys(items)
    }
    return [loaded[item] for item in items]


def remove_notes[L: NamedRecord](entry: L) -> L:
    """Return `entry` as anyone but its owner may read it: without the notes of any sheet in it."""
    if isinstance(entry, Encounter):
        return replace(entry, troops=tuple(replace(troop, sheet=remove_notes(troop.sheet)) for troop in entry.troops))
    return replace(entry, notes="") if isinstance(entry, Sheet) else entry


async def load_entry(ctx: InteractionContext, source: Source) -> NamedRecord:
    """Load an entry. All commands read NPCs, encounters and maps through this function, which checks access."""
    entry = (
        await ctx.store.library.get_entry(ctx.guild_id, ctx.user_id, source.id)
        if isinstance(source, EntryHeader)
        else source
    )
    # A shared map may be the one that fog hides from this user.
    is_shared_map = isinstance(entry, BattleMap) and _get_other_owner(ctx, source)
    if is_shared_map or (isinstance(entry, Sheet | Encounter) and get_rank(ctx, source)):
        await check_npc_access(ctx, entry.get_name(ctx.localizer.language))
    return remove_notes(entry) if _get_other_owner(ctx, source) else entry


async def load_for_use(ctx: InteractionContext, source: Source) -> NamedRecord:
    """Load an entry and, if it is another user's, add a notice that names the owner."""
    entry = await load_entry(ctx, source)
    if owner_id := _get_other_owner(ctx, source):
        ctx.notices.append(
            ctx.localizer("library.used_shared", name=escape_markdown(entry.name), user=format_mention(owner_id))
        )
    return entry


async def add_owner_labels(ctx: InteractionContext, completions: Mapping[str, Source]) -> Suggestions:
    """Return `completions` as suggestions, naming the owner of each that is another user's."""
    owner_ids = {text: owner_id for text, source in completions.items() if (owner_id := _get_other_owner(ctx, source))}
    usernames = await fetch_usernames(ctx.interaction.client, set(owner_ids.values()))
    labels = {
        text: f"{text} · {ctx.localizer('library.others', user=usernames[owner_id])}"
        for text, owner_id in owner_ids.items()
    }
    return [(labels.get(text, text), text) for text in completions]


def make_entry_suggester(*kinds: str, is_list: bool = False) -> Suggester:
    async def suggest_entries(ctx: InteractionContext, query: str) -> Suggestions:
        entries = await list_entries(ctx, *kinds)
        splitter = create_splitter(entries) if is_list else None
        return await add_owner_labels(ctx, complete_name(query, entries, splitter))

    return suggest_entries


def suggest_names(query: str, entries: Sequence[NameEntry[object]], *, is_list: bool = False) -> Suggestions:
    """Suggest the first name of each of `entries`. With `is_list`, complete the last item of a list."""
    return [(text, text) for text in complete_name(query, entries, create_splitter(entries) if is_list else None)]
