"""The GM panel's pages for the library, the computer, driving, the undo history and the end of the fight."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.views.common import menus
from bot.views.common.context import RenderContext
from bot.views.common.layout import build_section, build_separator, build_text
from bot.views.common.message import ButtonStyle, Component, MenuOption, Message, build_custom_id, build_menu
from bot.views.common.text import escape_markdown, get_side_label
from bot.views.fight.gm_panel import fighters
from bot.views.fight.gm_panel.frame import build_route_button, format_step, render_page
from bot.views.fight.gm_panel.selection import Selection, build_selection_menu
from rules.ai.levels import Level
from rules.model.events import Event
from rules.model.vehicle import Vehicle

HISTORY_PAGE_SIZE = 5
MAX_REDO_STEPS = 3
MANUAL_LEVEL_VALUE = "off"
_VEHICLE_PAGE_SIZE = 6
_MAX_STEP_BLOCKS = 3
_MAX_STEP_LENGTH = 400


class HistoryStep(NamedTuple):
    """A step with its `events`. `depth` is the number of steps to undo or redo in order to include it."""

    depth: int
    events: Sequence[Event]


def render_library(
    context: RenderContext, options_by_kind: Mapping[str, Sequence[MenuOption]], menu_page: tuple[str, int]
) -> Message:
    localizer, fight_view = context.localizer, context.fight_view
    kind_menus = (
        menus.build_paged_menu(
            build_custom_id("gm_entry", context.fight_id, kind),
            localizer("gm_panel.select_npc" if kind == "npcs" else "gm_panel.select_encounter"),
            options,
            localizer,
            menus.get_page_index(kind, menu_page),
        )
        for kind, options in options_by_kind.items()
    )
    buttons = []
    if any(fighter.is_fighting and not fighter.npc for fighter in fight_view.fighters):
        buttons.append(build_route_button(context, localizer("gm_panel.suggest"), "🎲", "gm_suggest"))
    if len({fighter.side for fighter in fight_view.fighters if fighter.is_belligerent}) > 1:
        buttons.append(build_route_button(context, localizer("gm_panel.forecast"), "📊", "gm_forecast"))
    title = f"➕ {localizer('gm_panel.add')}"
    return render_page(context, title, build_text(localizer("gm_panel.add_hint")), *kind_menus, buttons=buttons)


def render_auto(context: RenderContext, sides: Sequence[str]) -> Message:
    """Render a menu of levels for each of `sides`."""
    localizer, level_menus = context.localizer, []
    for side in sides:
        side_label, current_value = get_side_label(side, localizer), context.auto_levels.get(side, MANUAL_LEVEL_VALUE)
        labels = {MANUAL_LEVEL_VALUE: localizer("gm_panel.manual_side", side=side_label)} | {
            level.value: localizer("gm_panel.auto_side", side=side_label, level=localizer.translate_enum(level))
            for level in Level
        }
        options = (MenuOption(label, value, is_selected=value == current_value) for value, label in labels.items())
        level_menus.append(build_menu(build_custom_id("gm_level", context.fight_id, side), side_label, options))
    title = f"🤖 {localizer('gm_panel.computer')}"
    return render_page(context, title, build_text(localizer("gm_panel.computer_hint")), *level_menus)


def render_driving(context: RenderContext, *, vehicle_page: int = 0, menu_page: int = 0) -> Message:
    """Render page `vehicle_page` of the vehicles, and a menu of the occupants of a new one."""
    localizer, vehicles = context.localizer, list(context.fight_view.vehicles.values())
    start = vehicle_page * _VEHICLE_PAGE_SIZE
    end = start + _VEHICLE_PAGE_SIZE
    body = [_render_vehicle(context, vehicle) for vehicle in vehicles[start:end]]
    if context.fight_view.fighters:
        custom_id = build_custom_id("gm_occupants", context.fight_id)
        body += (
            build_text(localizer("gm_panel.vehicle_hint")),
            build_selection_menu(context, custom_id, localizer("gm_panel.select_occupants"), page=menu_page),
        )
    more_button = build_route_button(context, localizer("panel.more"), "", "gm_vehicles", vehicle_page + 1)
    title = f"🚗 {localizer('gm_panel.driving')}"
    buttons = [more_button] if vehicles[end:] else []
    if vehicles and context.fight_view.rules.switches.manoeuvres:
        buttons.append(build_route_button(context, localizer("chase.escape"), "🏁", "gm_escape_form"))
    return render_page(context, title, *body, buttons=buttons)


def _render_vehicle(context: RenderContext, vehicle: Vehicle) -> Component:
    localizer, text = context.localizer, fighters.describe_entity(context, vehicle)
    if vehicle.crash_speed:
        return build_section(text, build_route_button(context, localizer("button.crash"), "💥", "gm_crash", vehicle.id))
    if vehicle.driver is None or vehicle.driver in context.owner_ids_by_fighter or vehicle.is_wrecked:
        return build_text(text)
    return build_section(
        text, build_route_button(context, localizer("gm_panel.drive"), "🚗", "drive_as", vehicle.driver)
    )


def render_vehicle_models(
    context: RenderContext, occupants: Selection, options: Sequence[MenuOption], menu_page: int
) -> Message:
    localizer = context.localizer
    custom_id = build_custom_id("gm_model", context.fight_id, occupants.encoded_keys)
    return render_page(
        context,
        f"🚗 {escape_markdown(fighters.format_selection(context, occupants))}",
        menus.build_paged_menu(custom_id, localizer("gm_panel.select_model"), options, localizer, menu_page),
    )


def render_history(
    context: RenderContext,
    head_step: int,
    undo_steps: Sequence[HistoryStep],
    redo_steps: Sequence[HistoryStep],
    next_page: int | None,
) -> Message:
    """Render the steps newest first, each with a button that is valid while the undo position is `head_step`."""
    localizer = context.localizer

    def render_step(step: HistoryStep, *, is_redo: bool) -> Component:
        label = localizer.pluralize("gm_panel.redo_count" if is_redo else "gm_panel.undo_count", step.depth)
        style = ButtonStyle.PRIMARY if step.depth == 1 else ButtonStyle.SECONDARY
        button = build_route_button(context, label, "", "gm_rewind", head_step, step.depth, is_redo, style=style)
        text = format_step(step.events, _MAX_STEP_BLOCKS, _MAX_STEP_LENGTH, localizer)
        return build_section(text, button)

    sections = [
        *(render_step(step, is_redo=True) for step in reversed(redo_steps)),
        *(render_step(step, is_redo=False) for step in undo_steps),
    ]
    body = [*(build_separator(), section) for section in sections]
    hint = localizer("gm_panel.history_hint" if body else "refusal.cannot_undo")
    older_button = build_route_button(context, localizer("gm_panel.older"), "", "gm_history", next_page)
    title = f"↩️ {localizer('gm_panel.undo_or_redo' if redo_steps else 'gm_panel.undo')}"
    return render_page(context, title, build_text(hint), *body, buttons=[older_button] if next_page else [])


def render_end_confirmation(context: RenderContext) -> Message:
    localizer = context.localizer
    button = build_route_button(context, localizer("button.finish"), "🏁", "gm_finish", style=ButtonStyle.DANGER)
    return render_page(
        context, localizer("gm_panel.end_title"), build_text(localizer("gm_panel.end_hint")), buttons=[button]
    )
