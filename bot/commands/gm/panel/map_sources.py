"""The GM panel's page and forms that load a battle map."""

from functools import partial
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from bot.commands.gm.panel.base import Panel, get_panel, open_panel, read_integer
from bot.commands.gm.panel.maps import render_map, render_sources
from bot.commands.gm.sources import resolve_source_key
from bot.inputs import entry_lookup
from bot.inputs.entry_lookup import MAP_GENERATORS, MapGenerator
from bot.inputs.maps import sources
from bot.interactions.component_dispatch import get_form_values, open_form
from bot.interactions.context import CommandContext
from bot.interactions.form_input import attribute_errors_to_input, get_uploaded_file
from bot.interactions.menu_input import get_menu_selection
from bot.interactions.router import Router
from bot.views.common.forms import FormLayout
from bot.views.common.message import Component, build_checkbox, build_custom_id, build_file_input, build_text_input
from rules.core.record import NamedRecord
from rules.mapgen.generator import DEFAULT_SIZE, MapStyle
from rules.model import actions
from rules.model.battle_map import MAX_CELL_SIZE, BattleMap
lazy from bot.formats.coercion import parse_value
lazy from bot.formats.import_result import annotate_field
lazy from bot.formats.maps.importing import parse_map_size

router = Router()


@router.component("gm_map_sources")
async def open_sources(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await panel.show_page(await render_sources(ctx, panel.context))


@router.component("gm_map_source")
async def select_source(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        values, page = get_menu_selection(ctx)
        if values:
            await open_form(router, ctx, build_custom_id("gm_map_load_form", fight_id, values[0]))
        else:
            await panel.show_page(await render_sources(ctx, panel.context, menu_page=page))


async def _resolve_source(ctx: CommandContext, source_key: str) -> entry_lookup.Source:
    is_generator = any(entry_lookup.build_generator(style).name == source_key for style in MapStyle)
    return await resolve_source_key(ctx, MAP_GENERATORS if is_generator else "maps", source_key)


def _build_common_inputs(panel: Panel) -> list[Component]:
    localizer, has_fog = panel.context.localizer, panel.context.fight_view.state.fog is not None
    return [
        build_checkbox("fog", localizer("gm_map.fog"), is_checked=has_fog, description=localizer("gm_map.fog_hint")),
        build_text_input("cell_size", localizer("gm_map.cell_size"), hint=localizer("gm_map.unchanged"), max_length=6),
    ]


def _read_size(ctx: CommandContext) -> sources.MapSize | None:
    with attribute_errors_to_input("size"):
        return parse_map_size(text) if (text := get_form_values(ctx).get("size")) else None


def _read_cell_size(ctx: CommandContext) -> float | None:
    with attribute_errors_to_input("cell_size"), annotate_field(ctx.localizer("header.cell_size")):
        text = get_form_values(ctx).get("cell_size")
        return float(parse_value(text, Annotated[float, Meta(ge=1, le=MAX_CELL_SIZE)])) if text else None


async def _submit_map(ctx: CommandContext, panel: Panel, battle_map: BattleMap, cell_size: float | None) -> None:
    battle_map = replace(battle_map, cell_size=cell_size or battle_map.cell_size)
    await panel.submit_request(actions.LoadMap(battle_map, "fog" in get_form_values(ctx)), partial(render_map, ctx, ""))


async def _build_load_layout(ctx: CommandContext, fight_id: int, source_key: str) -> FormLayout:
    localizer, inputs = ctx.localizer, _build_common_inputs(await get_panel(ctx, fight_id))
    source = await _resolve_source(ctx, source_key)
    if isinstance(source, MapGenerator):
        hint = "x".join(map(str, DEFAULT_SIZE))
        inputs.append(build_text_input("size", localizer("gm_map.size"), hint=hint, max_length=12))
        if source.style is not MapStyle.BLANK:
            inputs.append(
                build_text_input("seed", localizer("gm_map.seed"), hint=localizer("gm_map.seed_hint"), max_length=9)
            )
    return FormLayout(source.get_name(localizer.language) if isinstance(source, NamedRecord) else source.name, inputs)


@router.form("gm_map_load_form", _build_load_layout)
async def load_source(ctx: CommandContext, fight_id: int, source_key: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        source, cell_size = await _resolve_source(ctx, source_key), _read_cell_size(ctx)
        if isinstance(source, MapGenerator):
            source = replace(source, seed=read_integer(ctx, "seed", 0, sources.MAX_SEED))
        battle_map = await sources.load_map_source(ctx, source, _read_size(ctx), has_fog="fog" in get_form_values(ctx))
        await _submit_map(ctx, panel, battle_map, cell_size)


async def _build_file_layout(ctx: CommandContext, fight_id: int) -> FormLayout:
    localizer, common_inputs = ctx.localizer, _build_common_inputs(await get_panel(ctx, fight_id))
    return FormLayout(
        localizer("gm_map.upload"),
        [
            build_file_input("file", localizer("gm_map.file"), description=localizer("option.map.load.file")),
            build_text_input(
                "size", localizer("gm_map.size"), hint="30x20", max_length=12, description=localizer("gm_map.size_hint")
            ),
            *common_inputs,
        ],
    )


@router.form("gm_map_file_form", _build_file_layout)
async def load_file(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        size, cell_size = _read_size(ctx), _read_cell_size(ctx)
        with attribute_errors_to_input("file"):
            battle_map = await sources.import_map(ctx, get_uploaded_file(ctx.interaction), size)
        await _submit_map(ctx, panel, battle_map, cell_size)
