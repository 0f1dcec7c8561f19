"""The arena's setup panel, the menu of duel opponents, and the request to undo a step of a duel."""

from collections.abc import Sequence

from bot.locales import Localizer
from bot.views.common import buttons
from bot.views.common.context import RenderContext
from bot.views.common.layout import wrap_in_card
from bot.views.common.message import (
    ButtonStyle,
    MenuOption,
    Message,
    build_button,
    build_custom_id,
    build_menu,
    build_rows,
)
from bot.views.common.text import capitalize_first, escape_markdown, format_mention
from bot.views.events import event_text
from rules.ai.levels import Level
from rules.model.events import Event
from rules.model.fighter import Fighter

_USER_SELECT_TYPE = 5


def render_arena_setup(level: Level, best_stage: int, options: Sequence[MenuOption], localizer: Localizer) -> Message:
    level_buttons = [
        build_button(
            capitalize_first(localizer.translate_enum(other)),
            build_custom_id("arena_setup", other.value),
            ButtonStyle.PRIMARY if other is level else ButtonStyle.SECONDARY,
        )
        for other in Level
    ]
    lines = [localizer("match.setup", level=localizer.translate_enum(level))]
    lines += [f"-# {localizer('match.own_best', stage=best_stage)}"] if best_stage else []
    menu = build_menu(build_custom_id("arena_as", level.value), localizer("match.fight_as"), options)
    return wrap_in_card(Message("\n".join(lines), [*build_rows(*level_buttons), menu]))


def render_opponent_menu(localizer: Localizer) -> Message:
    select = {"type": _USER_SELECT_TYPE, "custom_id": "duel_with", "placeholder": localizer("match.opponent")}
    return wrap_in_card(Message(localizer("match.pick_opponent"), [{"type": 1, "components": [select]}]))


def render_undo_request(context: RenderContext, asker: Fighter, step: int, summary: Event | None) -> Message:
    """Render the request of `asker` to undo the last step, which mentions the other duellist."""
    localizer = context.localizer
    user_ids = [user_id for fighter_id, user_id in context.owner_ids_by_fighter.items() if fighter_id != asker.id]
    mentions = " ".join(map(format_mention, user_ids))
    lines = [localizer("match.undo_asked", who=escape_markdown(asker.name), user=mentions)]
    lines += [f"-# {event_text.summarize_event(summary, localizer)}"] if summary else []
    rows = build_rows(buttons.build_named_button(context, "allow_undo", step, asker.id))
    return Message("\n".join(lines), rows, mentioned_user_ids=user_ids)
