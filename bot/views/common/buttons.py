"""Buttons shared by boards, results and error messages. A button's name is also the name of its route."""

from msgspec import json
from msgspec.structs import astuple

from bot.locales import Localizer
from bot.views.common.context import RenderContext
from bot.views.common.message import (
    MAX_CUSTOM_ID_LENGTH,
    ButtonStyle,
    Component,
    build_button,
    build_custom_id,
    build_rows,
)
from bot.views.common.text import get_utf16_length
from rules.core.enums import Posture
from rules.core.record import Action
from rules.engine.action_specs import get_spec
from rules.model.actions import TakePosture

_STYLES_AND_EMOJIS = {
    "join": (ButtonStyle.SUCCESS, "🙋"),
    "begin": (ButtonStyle.PRIMARY, "▶️"),
    "resume": (ButtonStyle.PRIMARY, "▶️"),
    "attack": (ButtonStyle.PRIMARY, "⚔️"),
    "move": (ButtonStyle.PRIMARY, "👣"),
    "drive": (ButtonStyle.PRIMARY, "🚗"),
    "guard": (ButtonStyle.PRIMARY, "🛡️"),
    "end": (ButtonStyle.DANGER, "🏁"),
    "admit": (ButtonStyle.SUCCESS, "✅"),
    "accept": (ButtonStyle.SUCCESS, "🤺"),
    "allow_undo": (ButtonStyle.SUCCESS, "↩️"),
    "next_stage": (ButtonStyle.PRIMARY, "▶️"),
    "duel_again": (ButtonStyle.PRIMARY, "🤺"),
    "crash": (ButtonStyle.DANGER, "💥"),
    "treat": (ButtonStyle.SECONDARY, "💊"),
    "days": (ButtonStyle.SECONDARY, "🌙"),
    "save_fighter": (ButtonStyle.SUCCESS, "💾"),
    "queue": (ButtonStyle.SECONDARY, "⏳"),
    "gm_panel": (ButtonStyle.SECONDARY, "🎲"),
}


def build_named_button(context: RenderContext, name: str, *arguments: int | str | None) -> Component:
    style, emoji = _STYLES_AND_EMOJIS.get(name, (ButtonStyle.SECONDARY, ""))
    return build_button(
        context.localizer(f"button.{name}"), build_custom_id(name, context.fight_id, *arguments), style, emoji
    )


def build_suggestion_button(localizer: Localizer, fight_id: int, turn: int, action: Action) -> list[Component]:
    """Return a button that submits `action`, or an empty list if `action` does not fit in a `custom_id`."""
    key = get_spec(type(action)).key
    custom_id = build_custom_id("mend", fight_id, turn, key, json.encode(astuple(action)).decode())
    is_rising = isinstance(action, TakePosture) and action.posture is Posture.SITTING
    return (
        [build_button(localizer("move_panel.rise" if is_rising else f"mend.{key}"), custom_id, ButtonStyle.PRIMARY)]
        if get_utf16_length(custom_id) <= MAX_CUSTOM_ID_LENGTH
        else []
    )


def build_start_rows(localizer: Localizer) -> list[Component]:
    """Return the buttons that start a fight of each mode."""
    return build_rows(
        build_button(localizer("button.arena"), "arena", ButtonStyle.PRIMARY, "🏟️"),
        build_button(localizer("button.duel"), "duel", emoji="🤺"),
        build_button(localizer("button.run_game"), "run_game", emoji="🎲"),
    )
