"""The GM panel's list of further pages. To add a page, add its route to `_PAGE_LINKS`."""

from collections.abc import Callable
from typing import NamedTuple

from bot.views.common.context import RenderContext
from bot.views.common.layout import build_section
from bot.views.common.light import format_light
from bot.views.common.message import Component, MenuOption, Message, build_custom_id, build_menu
from bot.views.common.text import capitalize_first, format_signed
from bot.views.fight.gm_panel.frame import build_route_button, render_page


class _PageLink(NamedTuple):
    """A button for `route`, which takes only the fight's id. It is shown if `is_available` returns true."""

    label_key: str
    description_key: str
    emoji: str
    route: str
    is_available: Callable[[RenderContext], bool] = lambda _: True


def _has_entities(context: RenderContext) -> bool:
    return bool(context.fight_view.fighters or context.fight_view.vehicles)


_PAGE_LINKS = (
    _PageLink("gm_panel.scene", "gm_panel.scene_description", "🌦️", "gm_scene_form"),
    _PageLink("gm_panel.driving", "gm_panel.driving_description", "🚗", "gm_driving", _has_entities),
    _PageLink("button.timers", "gm_panel.timers_description", "⏳", "timers"),
    _PageLink("button.end", "gm_panel.end_description", "🏁", "gm_end"),
)


def _build_light_menu(context: RenderContext) -> Component:
    localizer, fight_view = context.localizer, context.fight_view
    options = (
        MenuOption(
            format_light(light, 0, localizer),
            light.value,
            localizer("scene.light_hint", modifier=format_signed(modifier)) if modifier else "",
            is_selected=light is fight_view.state.light,
        )
        for light, modifier in fight_view.rules.light.items()
    )
    return build_menu(
        build_custom_id("gm_light", context.fight_id), capitalize_first(localizer("header.lighting")), options
    )


def render_links(context: RenderContext) -> Message:
    localizer = context.localizer
    sections = (
        build_section(
            localizer(link.description_key),
            build_route_button(context, localizer(link.label_key), link.emoji, link.route),
        )
        for link in _PAGE_LINKS
        if link.is_available(context)
    )
    return render_page(context, f"🧰 {localizer('gm_panel.more')}", _build_light_menu(context), *sections)
