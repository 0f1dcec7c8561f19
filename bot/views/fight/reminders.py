"""Direct messages to a user whom a fight is waiting for. They name only that user's own fighters."""

from collections.abc import Sequence

from bot.views.common.context import RenderContext
from bot.views.common.layout import build_card, build_text
from bot.views.common.message import Message, build_button, build_custom_id, build_rows
from bot.views.common.outcome_style import INFO_COLOUR, WARNING_COLOUR
from bot.views.common.text import escape_markdown, format_countdown, format_name_list
from rules.model.fight import Prompt
from rules.model.fighter import Fighter

_MAX_NAMES = 4


def render_confirmation(context: RenderContext, channel_url: str) -> Message:
    return _render_card(context, [context.localizer("reminder.subscribed")], channel_url, None)


def render_reminder(
    context: RenderContext, channel_url: str, fighters: Sequence[Fighter], prompts: Sequence[Prompt]
) -> Message:
    """Render that `prompts` await an answer or, if there are none, that the turn waits for `fighters`."""
    localizer, deadlines = context.localizer, [context.turn_deadline]
    if prompts:
        names = [context.fight_view.get_prompt_view(prompt).defender.name for prompt in prompts]
        deadlines += (context.prompt_deadlines.get(prompt.id) for prompt in prompts)
    else:
        names = [fighter.name for fighter in fighters]
    name_list = format_name_list([escape_markdown(name) for name in dict.fromkeys(names)], localizer, _MAX_NAMES)
    lines = [localizer("reminder.defend" if prompts else "reminder.act", names=name_list)]
    if deadline := min(filter(None, deadlines), default=None):
        lines.append(localizer("reminder.deadline", countdown=format_countdown(deadline)))
    return _render_card(context, lines, channel_url, WARNING_COLOUR if prompts else INFO_COLOUR)


def _render_card(context: RenderContext, lines: list[str], channel_url: str, colour: int | None) -> Message:
    localizer, title = context.localizer, context.fight_view.state.title
    text = build_text(
        *lines, localizer("reminder.link", url=channel_url), *([f"-# {escape_markdown(title)}"] if title else [])
    )
    stop_button = build_button(
        localizer("reminder.stop"), build_custom_id("reminder_stop", context.fight_id), emoji="🔕"
    )
    return Message(layout=[build_card(text, *build_rows(stop_button), colour=colour)])
