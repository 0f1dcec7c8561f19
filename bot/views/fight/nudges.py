"""Reminders to the users whom the fight is waiting for."""

from itertools import batched

from bot.views.common.context import RenderContext
from bot.views.common.message import Message
from bot.views.common.text import escape_markdown, format_mention, format_name_list
from rules.mechanics import turns

_MAX_LINES_PER_MESSAGE = 20
"""Keeps a message under Discord's limit of 100 mentioned users."""


def render_nudges(context: RenderContext) -> list[Message]:
    """Return messages with a line per user and kind of pending input; none if no input is pending."""
    localizer, fight_view = context.localizer, context.fight_view
    fighters = fight_view.fight.fighters
    awaited_by_key = {
        "nudge.defend": [
            fighters[fighter_id] for fighter_id in dict.fromkeys(prompt.defender_id for prompt in fight_view.prompts)
        ],
        "nudge.act": turns.list_awaited_fighters(fight_view.state, fighters),
    }
    names_by_key_and_user: dict[tuple[str, int], list[str]] = {}
    for key, awaited_fighters in awaited_by_key.items():
        for fighter in awaited_fighters:
            if context.match and fighter.id not in context.owner_ids_by_fighter:
                continue
            names_by_key_and_user.setdefault((key, context.get_owner_ids([fighter.id])[0]), []).append(
                escape_markdown(fighter.name)
            )
    lines = [
        (localizer(key, player=format_mention(user_id), names=format_name_list(names, localizer, 4)), user_id)
        for (key, user_id), names in names_by_key_and_user.items()
    ]
    batches = batched(lines, _MAX_LINES_PER_MESSAGE, strict=False)
    return [
        Message(
            "\n".join(text for text, _ in batch),
            mentioned_user_ids=list(dict.fromkeys(user_id for _, user_id in batch)),
        )
        for batch in batches
    ]
