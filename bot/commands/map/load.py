"""/map load, /map save and /map clear."""

from typing import Annotated

import discord
from msgspec import Meta, structs

from bot.inputs.entry_lookup import build_generator
from bot.inputs.maps import sources
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.views.common.text import escape_markdown
from rules.core.errors import UserError
from rules.mapgen.generator import MapStyle
from rules.mechanics.maps.queries import require_map
from rules.model import actions
from rules.model.battle_map import MAX_CELL_SIZE
lazy from bot.formats.maps.importing import parse_map_size

router = Router()


@router.command("map load", allow_dm=True, preset=sources.suggest_maps)
async def load_map(
    ctx: CommandContext,
    preset: str | None = None,
    file: discord.Attachment | None = None,
    size: str | None = None,
    cell_size: Annotated[float, Meta(ge=1, le=MAX_CELL_SIZE)] | None = None,
    fog: bool | None = None,
) -> None:
    """Load `preset`, `file` or else a blank grid, which replaces a map only if `size` is given."""
    state = (await ctx.get_gm_context()).fight_view.state
    if preset and file:
        raise UserError("map.two_sources")
    if state.battle_map and not (preset or file or size):
        raise UserError("map.needs_source")
    map_size = parse_map_size(size) if size else None
    has_fog = state.fog is not None if fog is None else fog
    if file:
        battle_map = await sources.import_map(ctx, file, map_size)
    else:
        source = await sources.resolve_map_source(ctx, preset) if preset else build_generator(MapStyle.BLANK)
        battle_map = await sources.load_map_source(ctx, source, map_size, has_fog=has_fog)
    battle_map = structs.replace(battle_map, cell_size=cell_size or battle_map.cell_size)
    await ctx.submit_request(actions.LoadMap(battle_map, has_fog), has_private_options=has_fog)


@router.command("map save", allow_dm=True)
async def save_map(ctx: CommandContext, name: str | None = None, replace: bool = False) -> None:
    battle_map = require_map((await ctx.get_gm_context()).fight_view.state)
    saved_name = await sources.save_map(ctx, battle_map, name, should_replace=replace)
    await ctx.send_ephemeral(ctx.localizer("map_report.saved", name=escape_markdown(saved_name)))


@router.command("map clear", allow_dm=True)
async def clear_map(ctx: CommandContext) -> None:
    await ctx.get_gm_context()
    await ctx.submit_request(actions.ClearMap())
