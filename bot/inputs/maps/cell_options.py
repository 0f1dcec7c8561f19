"""Parsing and autocomplete of the options that name a cell, a range of cells or a terrain."""

from functools import cache

from bot.inputs.entry_lookup import suggest_names
from bot.interactions.completion import complete_name
from bot.interactions.context import InteractionContext
from bot.interactions.fight_context import FightContext
from bot.interactions.router import Suggestions
from bot.locales import build_enum_entries
from bot.views.common.message import MAX_OPTIONS
from bot.views.images.battle_map.captions import describe_cell
from rules.core import names
from rules.core.names import NameEntry
from rules.mechanics.maps.measurement import Endpoint
from rules.mechanics.maps.queries import require_map
from rules.model import cells
from rules.model.battle_map import EDITABLE_TERRAINS, Terrain
from rules.model.cells import Cell


def _strip_details(text: str) -> str:
    """Return the value in a suggestion's label, which Discord sends once a command is edited."""
    return text.partition(" · ")[0]


def parse_cell(text: str) -> Cell:
    return cells.parse_cell(_strip_details(text))


def parse_cell_range(text: str) -> tuple[Cell, Cell]:
    return cells.parse_cell_range(_strip_details(text))


def resolve_endpoint(fight_context: FightContext, text: str) -> Endpoint:
    """Return the fighter named exactly `text`, else the cell that it names, else the fighter that it matches."""
    key = names.normalize_name(_strip_details(text))
    cell = cells.match_cell(_strip_details(text))
    if cell and all(names.normalize_name(fighter.name) != key for fighter in fight_context.fight_view.fighters):
        return cell
    return fight_context.resolve_fighter(text)


def _suggest_typed_cell(ctx: InteractionContext, fight_context: FightContext, query: str) -> Suggestions:
    fight_view, cell = fight_context.fight_view, cells.match_cell(_strip_details(query))
    if cell is None or not require_map(fight_view.state).contains_cell(cell):
        return []
    return [(f"{cell.name} · {describe_cell(fight_view, cell, ctx.localizer)}", cell.name)]


async def suggest_cells(ctx: InteractionContext, query: str) -> Suggestions:
    """Suggest the cell that `query` names, with its content, or else the cells of the fighters that match it."""
    fight_context = await ctx.get_gm_context()
    if suggestions := _suggest_typed_cell(ctx, fight_context, query):
        return suggestions
    entries = [
        ((fighter.cell.name, fighter.name), (f"{fighter.cell.name} · {fighter.name}", fighter.cell.name))
        for fighter in fight_context.fight_view.fighters
        if fighter.cell
    ]
    return [] if cells.match_cell(query) else names.rank_matches(query, entries)[:MAX_OPTIONS]


async def suggest_endpoints(ctx: InteractionContext, query: str) -> Suggestions:
    fight_context = await ctx.get_fight_context()
    entries = [((fighter.name,), fighter.cell) for fighter in fight_context.fight_view.fighters if fighter.cell]
    fighter_suggestions = [(f"{name} · {cell.name}", name) for name, cell in complete_name(query, entries).items()]
    return [*_suggest_typed_cell(ctx, fight_context, query), *fighter_suggestions]


async def suggest_cell_ranges(ctx: InteractionContext, query: str) -> Suggestions:
    """Suggest the range that `query` names, with its size, or the whole map if `query` is empty."""
    state = (await ctx.get_gm_context()).fight_view.state
    battle_map = require_map(state)
    last_cell = Cell(battle_map.width - 1, battle_map.height - 1)
    first, last = parse_cell_range(query) if query.strip() else (Cell(0, 0), last_cell)
    require_map(state, first, last)
    name = cells.format_cell_range(first, last)
    size = ctx.localizer("map_report.size", width=last.column - first.column + 1, height=last.row - first.row + 1)
    return [(f"{name} · {size}", name)]


@cache
def _list_terrain_entries(language: str) -> list[NameEntry[Terrain]]:
    entries = build_enum_entries(EDITABLE_TERRAINS, language)
    return [((*aliases, terrain.character), terrain) for aliases, terrain in entries]


def parse_terrain(text: str, language: str) -> Terrain:
    """Return the terrain that `text` names in any language, or by its character in a text map."""
    return names.find_match(text, _list_terrain_entries(language), "terrain")


async def suggest_terrains(ctx: InteractionContext, query: str) -> Suggestions:
    return suggest_names(query, _list_terrain_entries(ctx.localizer.language))
