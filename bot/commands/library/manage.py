"""The `/library` commands that list, show, share and delete entries. Every reply is ephemeral."""

from enum import StrEnum
from typing import NamedTuple

from msgspec.structs import replace

from bot.inputs import entry_lookup
from bot.inputs.maps.pictures import render_scene
from bot.inputs.rulebook_lookup import get_guild_rulebook
from bot.inputs.usernames import replace_mentions
from bot.interactions.completion import complete_name, remove_shadowed_names, strip_label
from bot.interactions.component_dispatch import get_selected_values, parse_argument
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.menu_input import get_menu_selection
from bot.interactions.router import Router, Suggester, Suggestions
from bot.sessions.roleplay import load_portrait
from bot.store.library import ENTRY_TYPES, MAX_ENTRIES, EntryHeader, get_collection_name
from bot.views.common.menus import hash_value
from bot.views.common.message import (
    MenuOption,
    Message,
    build_custom_id,
    build_rows,
)
from bot.views.common.text import escape_markdown
from rules.core import names
from rules.core.errors import UserError
from rules.core.names import NameEntry
from rules.core.record import NamedRecord
from rules.model.manoeuvres import CombatManoeuvre
from rules.model.rulebook import Rulebook
from rules.model.sheet import Sheet
lazy from bot.formats.columns import COLLECTIONS
lazy from bot.views.pages import characters
lazy from bot.views.pages.editor import EditorRef, TargetType, build_edit_rows
lazy from bot.views.pages.library import (
    EntrySummary,
    build_copy_button,
    build_row_key,
    render_entry,
    render_entry_list,
    render_list_panel,
)
lazy from bot.views.pages.maps import build_entry_scene

router = Router()


class Kind(StrEnum):
    NPC = "npc"
    ENCOUNTER = "encounter"
    WEAPON = "weapon"
    ARMOUR = "armour"
    SHIELD = "shield"
    VEHICLE = "vehicle"
    MAP = "map"
    MANOEUVRE = "manoeuvre"

    @property
    def collection(self) -> str:
        """The name of its list in a `Catalogue`."""
        return _COLLECTION_BY_KIND[self]


_COLLECTION_BY_KIND: frozendict[str, str] = frozendict(
    {kind: collection for kind, (collection, _) in COLLECTIONS.items()}
)
_KIND_BY_COLLECTION = frozendict({kind.collection: kind for kind in Kind})


class LibraryMatch(NamedTuple):
    """`source` is a row of the library, or the catalogue's entry itself."""

    summary: EntrySummary
    source: entry_lookup.Source


def _create_match(ctx: InteractionContext, kind: str, source: entry_lookup.Source) -> LibraryMatch:
    if isinstance(source, EntryHeader):
        return LibraryMatch(
            EntrySummary(_KIND_BY_COLLECTION[kind], source.name, source.owner_id, source.is_shared), source
        )
    return LibraryMatch(EntrySummary(_KIND_BY_COLLECTION[kind], source.get_name(ctx.localizer.language)), source)


async def _list_readable(ctx: InteractionContext) -> list[LibraryMatch]:
    """Return the user's own entries, then the catalogue's, then those that other users share."""
    kinds, language = tuple(ENTRY_TYPES), ctx.localizer.language
    headers = await ctx.store.library.list_headers(ctx.guild_id, ctx.user_id, kinds)
    headers.sort(key=lambda header: (header.owner_id, kinds.index(header.kind), header.is_shared))
    matches = [_create_match(ctx, header.kind, header) for header in headers]
    matches += (
        _create_match(ctx, kind, entry)
        for kind in kinds
        for _, entry in entry_lookup.list_builtin_entries((kind,), language)
    )
    return sorted(matches, key=lambda match: entry_lookup.get_rank(ctx, match.source))


def _get_name_rank(ctx: InteractionContext, source: entry_lookup.Source) -> int:
    """Return the precedence of `source` among all kinds. A shipped manoeuvre is last, so that `Guard` is the NPC."""
    return 3 if isinstance(source, CombatManoeuvre) else entry_lookup.get_rank(ctx, source)


async def _list_name_entries(ctx: InteractionContext) -> list[NameEntry[LibraryMatch]]:
    """Return the entries of all kinds in order of precedence.

    A name that several kinds have is suffixed with the kind. The bare name goes to the entry with the highest
    precedence, unless there is a tie.
    """
    headers = await ctx.store.library.list_headers(ctx.guild_id, ctx.user_id, tuple(ENTRY_TYPES))
    ranked = [
        (_get_name_rank(ctx, source), aliases, _create_match(ctx, kind, source))
        for kind in ENTRY_TYPES
        for aliases, source in entry_lookup.build_entries(
            ctx, [header for header in headers if header.kind == kind], (kind,)
        )
    ]
    ranked.sort(key=lambda item: item[0])
    ranks_by_key: dict[str, list[int]] = {}
    for rank, aliases, _ in ranked:
        for key in set(map(names.normalize_name, aliases)):
            ranks_by_key.setdefault(key, []).append(rank)
    entries: list[NameEntry[LibraryMatch]] = []
    shared_keys = {key for key, ranks in ranks_by_key.items() if len(ranks) > 1}
    for rank, aliases, match in ranked:
        if shared_keys.isdisjoint(map(names.normalize_name, aliases)):
            entries.append((list(dict.fromkeys(aliases)), match))
            continue
        ranks = {name: ranks_by_key[names.normalize_name(name)] for name in aliases}
        suffixed = [f"{name} ({ctx.localizer(f'kind.{match.summary.kind}')})" for name in ranks if len(ranks[name]) > 1]
        bare = [name for name in ranks if ranks[name][0] == rank and ranks[name].count(rank) == 1]
        entries.append(([*suffixed, *bare] if len(ranks[aliases[0]]) > 1 else [*bare, *suffixed], match))
    return remove_shadowed_names(entries)


async def resolve_entry(ctx: InteractionContext, name: str) -> LibraryMatch:
    entries = await _list_name_entries(ctx)
    return names.find_match(
        strip_label(name, entries), entries, "entry", lambda match: _get_name_rank(ctx, match.source)
    )


async def resolve_own_entry(ctx: InteractionContext, name: str) -> tuple[EntrySummary, int]:
    """Return the summary and id of the entry that matches `name`, or raise `UserError` if it is not the user's."""
    summary, source = await resolve_entry(ctx, name)
    if not isinstance(source, EntryHeader) or source.owner_id != ctx.user_id:
        raise UserError("library.not_yours", name=summary.name)
    return summary, source.id


def make_suggester(*, only_owned: bool) -> Suggester:
    async def suggest_entries(ctx: InteractionContext, query: str) -> Suggestions:
        entries = [
            (aliases, match.source)
            for aliases, match in await _list_name_entries(ctx)
            if not only_owned or match.summary.owner == ctx.user_id
        ]
        return await entry_lookup.add_owner_labels(ctx, complete_name(query, entries))

    return suggest_entries


async def summarize_own_entry(ctx: InteractionContext, entry_id: int) -> EntrySummary:
    """Return the summary of `entry_id`, or raise `UserError` if the user has no such entry."""
    header = await ctx.store.library.get_own_header(ctx.guild_id, ctx.user_id, entry_id)
    return _create_match(ctx, header.kind, header).summary


async def find_entry_id(ctx: InteractionContext, entry: NamedRecord) -> int:
    """Return the id under which the user has just saved `entry`."""
    for header in await ctx.store.library.list_headers(ctx.guild_id, ctx.user_id, (get_collection_name(entry),)):
        if (header.owner_id, header.name) == (ctx.user_id, entry.name):
            return header.id
    raise UserError("library.gone")


def get_template_key(source: entry_lookup.Source) -> str:
    """Return the identifier of `source` in a `custom_id`."""
    return build_row_key(source.id) if isinstance(source, EntryHeader) else hash_value(source.name)


async def _list_sources(ctx: InteractionContext, kind: Kind) -> list[entry_lookup.Source]:
    """Return the user's own entries of `kind`, then the catalogue's, then shared ones."""
    sources: list[entry_lookup.Source] = [
        *await ctx.store.library.list_headers(ctx.guild_id, ctx.user_id, (kind.collection,)),
        *(source for _, source in entry_lookup.list_builtin_entries((kind.collection,), ctx.localizer.language)),
    ]
    return sorted(sources, key=lambda source: entry_lookup.get_rank(ctx, source))


async def list_source_options(ctx: InteractionContext, kind: Kind) -> list[MenuOption]:
    """Return an option for each entry of `kind`. It has no figures, so the access rule for NPCs does not apply."""
    origins = [ctx.localizer(key) for key in ("editor.own", "library.shipped", "editor.shared")]
    return [
        MenuOption(
            source.get_name(ctx.localizer.language) if isinstance(source, NamedRecord) else source.name,
            get_template_key(source),
            origins[entry_lookup.get_rank(ctx, source)],
        )
        for source in await _list_sources(ctx, kind)
    ]


async def find_source(ctx: InteractionContext, kind: Kind, template_key: str) -> entry_lookup.Source:
    for source in await _list_sources(ctx, kind):
        if get_template_key(source) == template_key:
            return source
    raise UserError("library.gone")


async def load_entry_page(ctx: CommandContext, rules: Rulebook, summary: EntrySummary, entry: NamedRecord) -> Message:
    portrait_hash = entry.portrait if isinstance(entry, Sheet) else ""
    portrait = await load_portrait(ctx.store.images, ctx.guild_id, portrait_hash, summary.name)
    scene = build_entry_scene(entry, ctx.localizer.language)
    map_picture = await render_scene(ctx, scene) if scene else None
    return render_entry(rules, summary, entry, ctx.user_id, ctx.localizer, portrait, map_picture)


async def show_saved_entry(ctx: CommandContext, heading_key: str, entry_id: int, entry: NamedRecord) -> None:
    page = await load_entry_page(ctx, await get_guild_rulebook(ctx), await summarize_own_entry(ctx, entry_id), entry)
    rows = build_edit_rows(EditorRef(TargetType.LIBRARY, entry_id), ctx.localizer)
    await ctx.send_ephemeral(replace(page, content=ctx.localizer(heading_key), rows=rows))


@router.command("library show", name=make_suggester(only_owned=False))
async def show_entry(ctx: CommandContext, name: str) -> None:
    await _show_match(ctx, await resolve_entry(ctx, name))


@router.component("library_open")
async def open_entry(ctx: CommandContext, kind: Kind) -> None:
    values, menu_page = get_menu_selection(ctx)
    if values:
        await _show_match(ctx, _create_match(ctx, kind.collection, await find_source(ctx, kind, values[0])))
    else:
        await _show_list(ctx, kind, 0, menu_page)


async def _show_match(ctx: CommandContext, match: LibraryMatch) -> None:
    summary, source = match
    entry = await entry_lookup.load_entry(ctx, source)
    page = await load_entry_page(ctx, await get_guild_rulebook(ctx), summary, entry)
    if isinstance(source, EntryHeader) and source.owner_id == ctx.user_id:
        rows = build_edit_rows(EditorRef(TargetType.LIBRARY, source.id), ctx.localizer)
    else:
        rows = build_rows(build_copy_button(ctx.localizer("editor.copy"), summary.kind, get_template_key(source)))
    await ctx.send_ephemeral(replace(page, rows=rows))


@router.command("library list")
async def list_entries(ctx: CommandContext, kind: Kind | None = None) -> None:
    await show_page(ctx, kind, 0)


@router.component("library_page")
async def show_page(ctx: CommandContext, kind: Kind | None, page_index: int) -> None:
    await _show_list(ctx, kind, page_index, 0)


@router.component("library_kind")
async def filter_list(ctx: CommandContext) -> None:
    await show_page(ctx, parse_argument(Kind, get_selected_values(ctx)[0]), 0)


async def _show_list(ctx: CommandContext, kind: Kind | None, page_index: int, menu_page: int) -> None:
    summaries = [match.summary for match in await _list_readable(ctx)]
    heading = ctx.localizer(
        "library.list", count=sum(summary.owner == ctx.user_id for summary in summaries), limit=MAX_ENTRIES
    )
    filtered_summaries = [summary for summary in summaries if kind in (None, summary.kind)]
    message = render_entry_list(heading, filtered_summaries, kind, page_index, ctx.user_id, ctx.localizer)
    listing = await replace_mentions(ctx.interaction.client, message)
    options = await list_source_options(ctx, kind) if kind else []
    await ctx.responder.show_panel(render_list_panel(listing, kind, options, menu_page, ctx.localizer))


@router.command("library share", name=make_suggester(only_owned=True))
async def share_entry(ctx: CommandContext, name: str, shared: bool = True) -> None:
    summary, entry_id = await resolve_own_entry(ctx, name)
    await ctx.store.library.set_shared(ctx.guild_id, ctx.user_id, entry_id, shared=shared)
    await ctx.send_ephemeral(
        ctx.localizer("library.now_shared" if shared else "library.now_private", name=escape_markdown(summary.name))
    )


@router.command("library delete", name=make_suggester(only_owned=True))
async def prompt_delete(ctx: CommandContext, name: str) -> None:
    _, entry_id = await resolve_own_entry(ctx, name)
    await prompt_delete_by_id(ctx, entry_id)


@router.component("library_ask_delete")
async def prompt_delete_by_id(ctx: CommandContext, entry_id: int) -> None:
    summary = await summarize_own_entry(ctx, entry_id)
    question = ctx.localizer(
        "library.sure", kind=ctx.localizer(f"kind.{summary.kind}"), name=escape_markdown(summary.name)
    )
    await ctx.send_ephemeral(
        Message(question, characters.build_delete_button(build_custom_id("library_delete", entry_id), ctx.localizer))
    )


@router.component("library_delete")
async def confirm_delete(ctx: CommandContext, entry_id: int) -> None:
    name = await ctx.store.library.delete_entry(ctx.guild_id, ctx.user_id, entry_id)
    await ctx.responder.show_panel(characters.render_deleted(name, ctx.localizer))
