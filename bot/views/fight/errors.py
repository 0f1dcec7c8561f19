"""Messages for a `UserError`, with buttons that resolve its cause."""

from enum import StrEnum
from typing import cast

from bot.locales import Localizer
from bot.views.common import buttons, move_buttons
from bot.views.common.context import RenderContext
from bot.views.common.manoeuvre_buttons import build_escape_buttons
from bot.views.common.message import ButtonStyle, Component, Message, build_button, build_rows
from bot.views.common.text import escape_markdown, format_mention, format_name, format_number, format_side
from bot.views.fight import prompts
from rules.core.errors import UserError
from rules.core.record import Action, EntityRef, NamedRecord
from rules.engine import dispatch
from rules.model.actions import FighterAction, MoveTo, UseDoor
from rules.model.matches import DuelMatch

_MATCH_REASONS = frozendict(
    {
        "cannot_act.out": "match.out",
        "cannot_act.unconscious": "match.unconscious",
        "no_line": "match.full_cover",
        "no_line.how_thick": "match.unknown_durability",
    }
)
"""The replacement, in a match, for each reason whose message refers to a GM or to an option that a match refuses."""


def render_error(error: UserError, localizer: Localizer, context: RenderContext | None = None) -> Message:
    if context and context.match and (reason := _MATCH_REASONS.get(error.reason)):
        error = UserError(reason, suggested_action=error.suggested_action, **error.params)
    return Message(
        f"⛔ {format_error(error, localizer)}",
        _build_suggestion_rows(error, context) if context and not context.fight_view.is_over else (),
    )


def format_error(error: UserError, localizer: Localizer) -> str:
    params = {key: _format_param(key, value, localizer) for key, value in error.params.items()}
    text = localizer(f"refusal.{error.reason}", **params)
    if "row" in params and "{row}" not in localizer(f"refusal.{error.reason}"):
        return localizer("refusal.in_cell" if "column" in params else "refusal.in_row", **{**params, "text": text})
    return text


def _format_param(key: str, value: object, localizer: Localizer) -> str:
    match value:
        case EntityRef() | NamedRecord():
            return format_name(value, localizer)
        case StrEnum():
            return localizer.translate_enum(value)
        case list() | tuple():
            return localizer.join_list(_format_param(key, element, localizer) for element in value)
        case int():
            return format_mention(value) if key == "user" else format_number(value)
        case str() if key == "side":
            return format_side(value, localizer)
        case str() if key in ("field", "kind"):
            return localizer.phrases.get(f"{key}.{value}") or escape_markdown(value)
    return escape_markdown(str(value))


def _build_suggestion_rows(error: UserError, context: RenderContext) -> list[Component]:
    if error.suggested_action and _can_submit(error.suggested_action, context):
        if isinstance(error.suggested_action, MoveTo | UseDoor):
            return build_rows(_build_approach_button(error.suggested_action, error, context))
        return build_rows(
            *buttons.build_suggestion_button(
                context.localizer, context.fight_id, context.fight_view.turn, error.suggested_action
            )
        )
    if error.reason in ("no_fighter", "match.joinable") and not isinstance(context.match, DuelMatch):
        return build_rows(buttons.build_named_button(context, "join"))
    if error.category == "held":
        return build_rows(*_build_escape_buttons(error, context))
    if error.reason == "defend_first":
        for prompt in context.fight_view.prompts:
            if prompt.id == error.params["prompt"]:
                return prompts.build_defence_buttons(context, context.fight_view.get_prompt_view(prompt))
    return []


def _build_escape_buttons(error: UserError, context: RenderContext) -> list[Component]:
    """Return Break free for the fighter that `error` names, if the viewer may act for it."""
    fight_view, who = context.fight_view, error.params["who"]
    fighter = fight_view.find_by_name(who.name) if isinstance(who, EntityRef | NamedRecord) else None
    if fighter is None or not (fight_view.viewer.is_gm or fighter.id in fight_view.viewer.owned_ids):
        return []
    return build_escape_buttons(context, fighter)


def _build_approach_button(action: MoveTo | UseDoor, error: UserError, context: RenderContext) -> Component:
    """Return the button of `action`, which `suggest_approach` has suggested for `error`."""
    if isinstance(action, UseDoor):
        return move_buttons.build_door_button(context, action, ButtonStyle.PRIMARY)
    key = "move_panel.run_to" if error.params.get("is_run") else "move_panel.move_to"
    custom_id = move_buttons.build_move_id(context, action, cast(int | None, error.params.get("target_id")))
    return build_button(context.localizer(key, cell=action.cell.name), custom_id, ButtonStyle.PRIMARY, "👣")


def _can_submit(action: Action, context: RenderContext) -> bool:
    """Return whether the viewer is permitted to submit `action` and the rules would accept it now."""
    viewer = context.fight_view.viewer
    is_permitted = viewer.is_gm or (isinstance(action, FighterAction) and action.by in viewer.owned_ids)
    return is_permitted and dispatch.is_allowed(context.fight_view.fight, action)
