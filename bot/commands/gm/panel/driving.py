"""The GM panel's page for vehicles."""

from bot.commands.gm import roster
from bot.commands.gm.panel.base import Panel, get_panel, open_panel, read_integer
from bot.commands.gm.panel.library import list_entry_options
from bot.commands.gm.sources import resolve_source_key
from bot.inputs import entry_lookup
from bot.interactions.component_dispatch import get_form_values, open_form, parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.menu_input import get_menu_selection
from bot.interactions.router import Router
from bot.views.common import menus
from bot.views.common.forms import FormLayout
from bot.views.common.message import MAX_OPTIONS, build_custom_id, build_select_input, build_text_input
from rules.core import limits
from rules.core.errors import UserError
from rules.model import actions
lazy from bot.views.fight.gm_panel import pages
lazy from bot.views.fight.gm_panel.selection import KEY_SEPARATOR, Selection

_DEFAULT_ESCAPE_GAP = 300

router = Router()


@router.component("gm_driving")
async def open_driving(ctx: CommandContext, fight_id: int) -> None:
    await show_vehicles(ctx, fight_id, 0)


@router.component("gm_vehicles")
async def show_vehicles(ctx: CommandContext, fight_id: int, page: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await panel.show_page(pages.render_driving(panel.context, vehicle_page=page))


@router.component("gm_crash")
async def apply_crash_damage(ctx: CommandContext, fight_id: int, vehicle_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        await panel.submit_request(actions.ApplyCrashDamage(vehicle_id))


def _require_occupants(panel: Panel, encoded_keys: str) -> Selection:
    selection = panel.require_selection(encoded_keys)
    if len(selection.fighters) < len(selection.entities):
        raise UserError("gm_panel.vehicle_as_occupant")
    return selection


async def _show_models(ctx: CommandContext, panel: Panel, encoded_keys: str, page: int) -> None:
    occupants, options = _require_occupants(panel, encoded_keys), await list_entry_options(ctx, "vehicles")
    await panel.show_page(pages.render_vehicle_models(panel.context, occupants, options, page))


@router.component("gm_occupants")
async def select_occupants(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        values, page = get_menu_selection(ctx)
        if values:
            await _show_models(ctx, panel, KEY_SEPARATOR.join(values), 0)
        else:
            await panel.show_page(pages.render_driving(panel.context, menu_page=page))


@router.component("gm_model")
async def select_model(ctx: CommandContext, fight_id: int, encoded_keys: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        values, page = get_menu_selection(ctx)
        if values:
            await open_form(router, ctx, build_custom_id("gm_vehicle_form", fight_id, encoded_keys, values[0]))
        else:
            await _show_models(ctx, panel, encoded_keys, page)


async def _build_vehicle_layout(ctx: CommandContext, fight_id: int, encoded_keys: str, source_key: str) -> FormLayout:
    localizer, occupants = ctx.localizer, _require_occupants(await get_panel(ctx, fight_id), encoded_keys)
    model = await entry_lookup.load_entry(ctx, await resolve_source_key(ctx, "vehicles", source_key))
    driver_options = menus.build_entity_options(occupants.entities[:MAX_OPTIONS], localizer, occupants.entity_ids[:1])
    return FormLayout(
        model.get_name(localizer.language),
        [
            build_select_input("driver", localizer("gm_panel.driver"), driver_options),
            build_text_input("speed", localizer("gm_panel.speed"), hint="0", max_length=6),
            build_text_input("position", localizer("gm_panel.position"), max_length=7),
        ],
    )


@router.form("gm_vehicle_form", _build_vehicle_layout)
async def add_vehicle(ctx: CommandContext, fight_id: int, encoded_keys: str, source_key: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        occupants = _require_occupants(panel, encoded_keys)
        model = await entry_lookup.load_for_use(ctx, await resolve_source_key(ctx, "vehicles", source_key))
        action = actions.AddVehicle(
            roster.name_vehicle_model(panel.fight_context, model),
            parse_argument(int | None, get_form_values(ctx).get("driver", "")),
            occupants.entity_ids,
            read_integer(ctx, "speed", 0) or 0,
            read_integer(ctx, "position", -limits.MAX_NUMBER),
        )
        await panel.submit_request(action)


async def _build_escape_layout(ctx: CommandContext, fight_id: int) -> FormLayout:
    localizer, vehicles = ctx.localizer, list((await get_panel(ctx, fight_id)).context.fight_view.vehicles.values())
    if not vehicles:
        raise UserError("no_vehicles")
    quarry = max(vehicles, key=lambda vehicle: (bool(vehicle.escape_gap), vehicle.position or 0))
    vehicle_options = menus.build_entity_options(vehicles[:MAX_OPTIONS], localizer, [quarry.id])
    return FormLayout(
        localizer("chase.escape"),
        [
            build_select_input("vehicle", localizer("chase.quarry"), vehicle_options, required=True),
            build_text_input(
                "gap",
                localizer("chase.gap"),
                description=localizer("chase.gap_hint"),
                value=str(quarry.escape_gap or _DEFAULT_ESCAPE_GAP),
                max_length=6,
            ),
        ],
    )


@router.form("gm_escape_form", _build_escape_layout)
async def set_escape_gap(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id) as panel:
        vehicle_id = parse_argument(int, get_form_values(ctx).get("vehicle", ""))
        await panel.submit_request(actions.SetEscapeGap(vehicle_id, read_integer(ctx, "gap", 0) or 0))
