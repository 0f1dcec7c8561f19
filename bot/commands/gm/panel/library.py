"""The GM panel's page that adds NPCs and encounters from the library."""

from bot.commands.gm import forecast, roster, suggest
from bot.commands.gm.panel.base import get_panel, open_panel, read_integer, require_integer
from bot.commands.gm.sources import get_source_key, resolve_source_key
from bot.inputs import entry_lookup
from bot.inputs.npc_access import is_npc_access_restricted
from bot.interactions.component_dispatch import get_form_values, open_form
from bot.interactions.context import CommandContext
from bot.interactions.menu_input import get_menu_selection
from bot.interactions.router import Router
from bot.store.library import EntryHeader
from bot.views.common import sheet
from bot.views.common.forms import FormLayout
from bot.views.common.message import MenuOption, build_checkbox, build_custom_id, build_select_input, build_text_input
from rules.core import limits
from rules.core.enums import ENEMIES, NEUTRAL
from rules.core.errors import UserError
from rules.core.record import NamedRecord
from rules.model.battle_map import BattleMap
from rules.model.catalogue import Encounter
from rules.model.encounters import build_add_action
from rules.model.sheet import Sheet
lazy from bot.views.fight.gm_panel import pages

router = Router()

_KINDS = ("npcs", "encounters")


async def list_entry_options(ctx: CommandContext, kind: str) -> list[MenuOption]:
    """Return an option for each entry of `kind`: the user's own, the catalogue's, then the shared ones."""
    localizer, options = ctx.localizer, []
    is_restricted = kind in _KINDS and await is_npc_access_restricted(ctx)
    for (name, *_), source in await entry_lookup.list_entries(ctx, kind):
        if isinstance(source, EntryHeader):
            description = localizer("gm_panel.own_entry" if source.owner_id == ctx.user_id else "gm_panel.shared_entry")
        elif isinstance(source, Sheet) and not is_restricted:
            description = sheet.summarize_sheet(source, localizer)
        elif isinstance(source, Encounter) and not is_restricted:
            description = source.get_description(localizer.language)
        elif isinstance(source, BattleMap):
            description = localizer("map_report.size", width=source.width, height=source.height)
        else:
            description = ""
        options.append(MenuOption(name, get_source_key(source), description))
    return options


@router.component("gm_library")
async def open_library(ctx: CommandContext, fight_id: int) -> None:
    await _show_library(ctx, fight_id, ("", 0))


async def _show_library(ctx: CommandContext, fight_id: int, menu_page: tuple[str, int]) -> None:
    async with open_panel(ctx, fight_id) as panel:
        options_by_kind = {kind: await list_entry_options(ctx, kind) for kind in _KINDS}
        await panel.show_page(pages.render_library(panel.context, options_by_kind, menu_page))


@router.component("gm_entry")
async def select_entry(ctx: CommandContext, fight_id: int, kind: str) -> None:
    async with open_panel(ctx, fight_id):
        values, page = get_menu_selection(ctx)
        if values:
            await open_form(router, ctx, build_custom_id("gm_add_form", fight_id, kind, values[0]))
        else:
            await _show_library(ctx, fight_id, (kind, page))


async def _resolve_source(ctx: CommandContext, kind: str, source_key: str) -> entry_lookup.Source:
    if kind not in _KINDS:
        raise UserError("stale.button")
    return await resolve_source_key(ctx, kind, source_key)


async def _build_add_layout(ctx: CommandContext, fight_id: int, kind: str, source_key: str) -> FormLayout:
    localizer, fight_context = ctx.localizer, (await get_panel(ctx, fight_id)).fight_context
    entry: NamedRecord = await entry_lookup.load_entry(ctx, await _resolve_source(ctx, kind, source_key))
    is_encounter = isinstance(entry, Encounter)
    count = entry.npc_count if isinstance(entry, Encounter) else 1
    side_options = (
        MenuOption(
            aliases[0],
            side,
            localizer("scene.neutral_hint") if side == NEUTRAL else "",
            is_selected=side == ENEMIES and not is_encounter,
        )
        for aliases, side in fight_context.list_sides()
    )
    default_hint = localizer("gm_panel.as_saved") if is_encounter else ""
    return FormLayout(
        entry.get_name(localizer.language),
        [
            build_text_input("count", localizer("gm_panel.count"), max_length=3, required=True, value=str(count)),
            build_checkbox("hidden", localizer("gm_panel.hide"), description=localizer("gm_panel.hide_hint")),
            build_select_input("side", localizer("gm_panel.side_label"), side_options, hint=default_hint),
            build_text_input("new_side", localizer("gm_panel.new_side"), max_length=limits.MAX_NAME_LENGTH),
            build_text_input("position", localizer("gm_panel.position"), hint=default_hint, max_length=7),
        ],
    )


@router.form("gm_add_form", _build_add_layout)
async def add_entry(ctx: CommandContext, fight_id: int, kind: str, source_key: str) -> None:
    async with open_panel(ctx, fight_id) as panel:
        values, fight_context = get_form_values(ctx), panel.fight_context
        count = require_integer(ctx, "count", 1, limits.MAX_FIGHTERS)
        position = read_integer(ctx, "position", -limits.MAX_NUMBER)
        encounter = roster.convert_to_encounter(
            await entry_lookup.load_for_use(ctx, await _resolve_source(ctx, kind, source_key))
        )
        language = fight_context.public_context.localizer.language
        action = build_add_action(encounter, language, count / max(1, encounter.npc_count))
        side = values.get("new_side") or values.get("side")
        await panel.submit_request(
            roster.override_placement(fight_context, action, side, is_hidden="hidden" in values, position=position)
        )


@router.component("gm_suggest")
async def suggest_encounters(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id):
        await suggest.suggest_encounters(ctx)


@router.component("gm_forecast")
async def show_forecast(ctx: CommandContext, fight_id: int) -> None:
    async with open_panel(ctx, fight_id):
        await forecast.show_forecast(ctx)
