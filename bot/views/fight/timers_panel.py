"""The ephemeral panel on which a GM sets the timers of one fight."""

from collections.abc import Iterable

from bot.views.common.context import RenderContext
from bot.views.common.durations import format_duration
from bot.views.common.layout import build_card, build_text
from bot.views.common.message import MenuOption, Message, build_button, build_custom_id, build_menu, build_rows
from bot.views.common.outcome_style import INFO_COLOUR
from bot.views.common.text import format_countdown


def render_timers_panel(
    context: RenderContext, turn_seconds: int, defence_seconds: int, presets: Iterable[MenuOption], *, is_own: bool
) -> Message:
    """Render the timers in effect. `is_own` is whether they are the fight's own, and not the guild's."""
    localizer = context.localizer
    turn = localizer("timers.turn", duration=format_duration(turn_seconds, localizer))
    lines = [
        localizer("timers.heading"),
        localizer("timers.ends", turn=turn, countdown=format_countdown(context.turn_deadline))
        if context.turn_deadline
        else turn,
        localizer("timers.defence", duration=format_duration(defence_seconds, localizer)),
        *([localizer("timers.paused")] if context.is_paused else []),
        localizer("timers.own" if is_own else "timers.inherited"),
    ]
    card = build_card(
        build_text(*lines),
        build_menu(build_custom_id("timers_preset", context.fight_id), localizer("timers.choose"), presets),
        *build_rows(
            build_button(localizer("timers.custom"), build_custom_id("timers_form", context.fight_id), emoji="✏️")
        ),
        colour=INFO_COLOUR,
    )
    return Message(layout=[card])
