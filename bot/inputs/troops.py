"""Parses and autocompletes an encounter's `troops` option, such as `Bandit x3, Wolf x2`."""

from collections.abc import Sequence

from bot.inputs import entry_lookup
from bot.interactions.completion import complete_name, create_splitter, remove_shadowed_names, strip_label
from bot.interactions.context import InteractionContext
from bot.interactions.router import Suggestions
from rules.core import names
from rules.core.name_lists import COMMAS, NameSplitter
from rules.core.names import NameEntry
from rules.model.catalogue import Troop
from rules.model.encounters import recount_troops
from rules.model.sheet import Sheet
lazy from bot.formats import list_cells
lazy from bot.formats.columns import get_header
lazy from bot.formats.import_result import annotate_field

_SEPARATORS = f"{COMMAS};；/／\n"


async def _list_npcs(
    ctx: InteractionContext, current: Sequence[Troop]
) -> tuple[list[NameEntry[entry_lookup.Source]], NameSplitter]:
    """Return the NPCs that a list can name, starting with the sheets of the `current` troops, and its parser."""
    language = ctx.localizer.language
    # A sheet copied from a fight has one name only, so it takes the translations of the catalogue entry of that name.
    translations = {
        names.normalize_name(name): aliases
        for aliases, _ in entry_lookup.list_builtin_entries(("npcs",), language)
        for name in aliases
    }
    current_entries = [
        ((sheet.get_name(language), *sheet.aliases, *translations.get(names.normalize_name(sheet.name), ())), sheet)
        for sheet in (troop.sheet for troop in current)
    ]
    entries: list[NameEntry[entry_lookup.Source]] = remove_shadowed_names(
        [*current_entries, *await entry_lookup.list_entries(ctx, "npcs")]
    )
    return entries, create_splitter(entries, _SEPARATORS, lambda item: list_cells.parse_count(item)[0])


async def suggest_troops(ctx: InteractionContext, query: str, current: Sequence[Troop] = ()) -> Suggestions:
    return await entry_lookup.add_owner_labels(ctx, complete_name(query, *await _list_npcs(ctx, current)))


async def parse_troops(ctx: InteractionContext, text: str, current: Sequence[Troop]) -> tuple[Troop, ...]:
    """Return the troops that `text` lists. An NPC in `current` keeps every field but `count`."""
    entries, splitter = await _list_npcs(ctx, current)
    current_sheet_ids = {id(troop.sheet) for troop in current}
    with annotate_field(get_header("troops", ctx.localizer.language)):
        items = [
            (item, 1) if splitter.is_known(item) else list_cells.parse_count(item) for item in splitter.split(text)
        ]

    def get_rank(index: int) -> int:
        source = entries[index][1]
        return -1 if id(source) in current_sheet_ids else entry_lookup.get_rank(ctx, source)

    indexed = [(aliases, index) for index, (aliases, _) in enumerate(entries)]
    indexes = {name: names.find_match(strip_label(name, entries), indexed, "npcs", get_rank) for name in dict(items)}
    counts_by_index: dict[int, list[int]] = {}
    for name, count in items:
        counts_by_index.setdefault(indexes[name], []).append(count)
    troops: list[Troop] = []
    for index, counts in counts_by_index.items():
        source = entries[index][1]
        if id(source) in current_sheet_ids:
            same_name_troops = [
                troop
                for troop in current
                if names.normalize_name(troop.sheet.name) == names.normalize_name(source.name)
            ]
            troops += recount_troops(same_name_troops, counts)
        else:
            sheet = await entry_lookup.load_for_use(ctx, source)
            assert isinstance(sheet, Sheet)
            troops += (Troop(sheet, count) for count in counts)
    return tuple(troops)
