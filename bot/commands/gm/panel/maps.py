"""The GM panel's page that shows and edits the battle map."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from bot.commands.gm.panel.base import Panel, get_panel, open_panel, render_error_text
from bot.commands.gm.panel.library import list_entry_options
from bot.inputs.entry_lookup import MAP_GENERATORS
from bot.inputs.maps import sources
from bot.inputs.maps.pictures import render_scene
from bot.interactions.component_dispatch import get_form_values, get_selected_values, parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.menu_input import get_menu_selection
from bot.interactions.router import Router
from bot.sessions.maps.pictures import run_map_job
from bot.views.common.context import RenderContext
from bot.views.common.forms import FormLayout
from bot.views.common.layout import build_text
from bot.views.common.message import Message, build_checkbox, build_text_input
from bot.views.common.text import escape_markdown
from rules.core import limits
from rules.core.errors import UserError
from rules.core.record import Action
from rules.mechanics.maps.queries import require_map
from rules.model import actions
from rules.model.battle_map import Terrain
from rules.model.cells import MAX_MAP_SIZE, Cell
from rules.model.events import Event
lazy from bot.views.fight.gm_panel import maps as views
lazy from bot.views.fight.gm_panel.maps import Cursor
lazy from bot.views.fight.gm_panel.selection import KEY_SEPARATOR

router = Router()


async def render_sources(
    ctx: CommandContext, context: RenderContext, events: Sequence[Event] = (), menu_page: int = 0
) -> Message:
    options = [*await list_entry_options(ctx, "maps"), *await list_entry_options(ctx, MAP_GENERATORS)]
    return views.render_source_page(context, options, menu_page, events)


async def render_map(
    ctx: CommandContext,
    encoded_cursor: str,
    context: RenderContext,
    events: Sequence[Event] = (),
    menu_page: tuple[str, int] = ("", 0),
) -> Message:
    """Render the map's page or, if the fight has no map, the page that chooses one."""
    if (battle_map := context.fight_view.state.battle_map) is None:
        return await render_sources(ctx, context, events)
    cursor = Cursor.decode(encoded_cursor, battle_map)
    scene = await run_map_job(ctx.queue_id, partial(views.build_cursor_scene, context, cursor))
    picture = await render_scene(ctx, scene)
    return await run_map_job(ctx.queue_id, partial(views.render_map_page, context, cursor, picture, menu_page, events))


async def _show_map(
    ctx: CommandContext, panel: Panel, encoded_cursor: str, menu_page: tuple[str, int] = ("", 0), notice: str = ""
) -> None:
    context = panel.fight_context.get_latest_render_context()
    page = await render_map(ctx, encoded_cursor, context, menu_page=menu_page)
    await panel.show_page(replace(page, layout=[build_text(notice), *page.layout]) if notice else page)


async def _submit_action(ctx: CommandContext, panel: Panel, action: Action, encoded_cursor: str = "") -> None:
    """Submit `action`, and show the map's page below its outcome or its error."""
    try:
        await panel.submit_request(action, partial(render_map, ctx, encoded_cursor))
    except UserError as error:
        if not panel.fight_context.get_latest_render_context().fight_view.viewer.is_gm:
            raise
        await _show_map(ctx, panel, encoded_cursor, notice=render_error_text(error, ctx.localizer))


def _decode_cursor(panel: Panel, encoded_cursor: str) -> Cursor:
    return Cursor.decode(encoded_cursor, require_map(panel.context.fight_view.state))


def _require_corners(panel: Panel, encoded_cursor: str) -> tuple[Cell, Cell]:
    cursor = _decode_cursor(panel, encoded_cursor)
    if cursor.corners is None or cursor.encoded != encoded_cursor:
        raise UserError("stale.button")
    return cursor.corners


@router.component("gm_map")
async def open_map(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await _show_map(ctx, panel, "")


@router.component("gm_map_column")
async def select_columns(ctx: CommandContext, fight_id: int, encoded_cursor: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        (values, page), cursor = get_menu_selection(ctx), _decode_cursor(panel, encoded_cursor)
        cursor = cursor._replace(columns=views.select_indexes(values, MAX_MAP_SIZE) or cursor.columns)
        await _show_map(ctx, panel, cursor.encoded, ("gm_map_column", page))


@router.component("gm_map_row")
async def select_rows(ctx: CommandContext, fight_id: int, encoded_cursor: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        (values, page), cursor = get_menu_selection(ctx), _decode_cursor(panel, encoded_cursor)
        cursor = cursor._replace(rows=views.select_indexes(values, MAX_MAP_SIZE) or cursor.rows)
        await _show_map(ctx, panel, cursor.encoded, ("gm_map_row", page))


@router.component("gm_map_door")
async def select_door(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        values, page = get_menu_selection(ctx)
        await _show_map(ctx, panel, "".join(values[:1]), ("gm_map_door", page))


@router.component("gm_map_place")
async def place_fighters(ctx: CommandContext, fight_id: int, encoded_cursor: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        values, page = get_menu_selection(ctx)
        if values:
            fighter_ids = panel.require_selection(KEY_SEPARATOR.join(values)).entity_ids
            cell, _ = _require_corners(panel, encoded_cursor)
            await _submit_action(ctx, panel, actions.PlaceFighters(fighter_ids, cell), encoded_cursor)
        else:
            await _show_map(ctx, panel, encoded_cursor, ("gm_map_place", page))


@router.component("gm_map_paint")
async def paint_terrain(ctx: CommandContext, fight_id: int, encoded_cursor: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        terrain = parse_argument(Terrain, get_selected_values(ctx)[0])
        action = actions.PaintTerrain(terrain, *_require_corners(panel, encoded_cursor))
        await _submit_action(ctx, panel, action, encoded_cursor)


@router.component("gm_map_open")
async def set_door_open(ctx: CommandContext, fight_id: int, is_open: bool, encoded_cursor: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        cell, _ = _require_corners(panel, encoded_cursor)
        await _submit_action(ctx, panel, actions.SetDoor(cell, is_open), encoded_cursor)


@router.component("gm_map_lock")
async def set_door_locked(ctx: CommandContext, fight_id: int, is_locked: bool, encoded_cursor: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        cell, _ = _require_corners(panel, encoded_cursor)
        await _submit_action(ctx, panel, actions.SetDoor(cell, is_locked=is_locked), encoded_cursor)


@router.component("gm_map_fog")
async def set_fog(ctx: CommandContext, fight_id: int, is_enabled: bool) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await _submit_action(ctx, panel, actions.SetFog(is_enabled))


@router.component("gm_map_clear")
async def clear_map(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await _submit_action(ctx, panel, actions.ClearMap())


async def _build_save_layout(ctx: CommandContext, fight_id: int) -> FormLayout:
    localizer = ctx.localizer
    name = require_map((await get_panel(ctx, fight_id)).context.fight_view.state).get_name(localizer.language)
    return FormLayout(
        localizer("gm_map.save_title"),
        [
            build_text_input(
                "name", localizer("gm_map.name"), max_length=limits.MAX_NAME_LENGTH, required=True, value=name
            ),
            build_checkbox("replace", localizer("option.map.save.replace")),
        ],
    )


@router.form("gm_map_save_form", _build_save_layout)
async def save_map(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        values, battle_map = get_form_values(ctx), require_map(panel.context.fight_view.state)
        with attribute_errors_to_input("name"):
            name = await sources.save_map(ctx, battle_map, values.get("name"), should_replace="replace" in values)
        await _show_map(ctx, panel, "", notice=ctx.localizer("map_report.saved", name=escape_markdown(name)))
