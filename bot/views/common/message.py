"""Messages as plain data, with buttons, menus and modals in the shapes of Discord's API."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from msgspec import Struct

from bot.views.common.text import get_utf16_length, truncate_text

MAX_CONTENT_LENGTH = 2000
MAX_ALT_TEXT_LENGTH = 1024
MAX_OPTIONS = 25
MAX_CUSTOM_ID_LENGTH = 100
type Component = dict[str, Any]
type Embed = dict[str, Any]
type Modal = dict[str, Any]


class ButtonStyle(IntEnum):
    PRIMARY = 1
    SECONDARY = 2
    SUCCESS = 3
    DANGER = 4


class File(NamedTuple):
    """An attachment. A picture has `alt_text`."""

    name: str
    data: bytes
    alt_text: str = ""


class Message(Struct, frozen=True):
    """A message to send. Only mentions of `mentioned_user_ids` notify anyone.

    With a `layout`, it is sent as Components V2, which allows no embeds: `content`, then `layout`, then `rows`.
    """

    content: str = ""
    rows: Sequence[Component] = ()
    embed: Embed | None = None
    files: Sequence[File] = ()
    mentioned_user_ids: Sequence[int] = ()
    extra_embeds: Sequence[Embed] = ()
    layout: Sequence[Component] = ()


class MenuOption(NamedTuple):
    label: str
    value: str
    description: str = ""
    is_selected: bool = False


def build_custom_id(name: str, *arguments: int | str | None) -> str:
    """Return the `custom_id` for the route `name` with `arguments`. Only the last argument may contain a colon."""
    return ":".join(
        [name, *[f"{argument:x}" if isinstance(argument, int) else argument or "" for argument in arguments]]
    )


def build_button(label: str, custom_id: str, style: ButtonStyle = ButtonStyle.SECONDARY, emoji: str = "") -> Component:
    component: Component = {"type": 2, "style": int(style), "label": truncate_text(label, 80), "custom_id": custom_id}
    if emoji:
        component["emoji"] = {"name": emoji}
    return component


def build_rows(*buttons: Component) -> list[Component]:
    return [{"type": 1, "components": list(buttons[start : start + 5])} for start in range(0, len(buttons), 5)]


def _build_options(options: Iterable[MenuOption]) -> list[dict[str, Any]]:
    return [
        {"label": truncate_text(option.label, 100), "value": option.value, "default": option.is_selected}
        | ({"description": truncate_text(option.description, 100)} if option.description else {})
        for option in options
    ]


def _build_select(custom_id: str, placeholder: str, options: Iterable[MenuOption], max_values: int) -> Component:
    option_payloads = _build_options(options)
    return {
        "type": 3,
        "custom_id": custom_id,
        "placeholder": truncate_text(placeholder, 150),
        "options": option_payloads,
        "min_values": 1,
        "max_values": min(max_values, len(option_payloads)),
    }


def build_menu(custom_id: str, placeholder: str, options: Iterable[MenuOption], max_values: int = 1) -> Component:
    """Return an action row with one select menu of at most 25 `options`."""
    return {"type": 1, "components": [_build_select(custom_id, placeholder, options, max_values)]}


def _build_label(label: str, description: str, component: Component) -> Component:
    payload: Component = {"type": 18, "label": truncate_text(label, 45), "component": component}
    return payload | ({"description": truncate_text(description, 100)} if description else {})


def build_text_input(
    name: str,
    label: str,
    *,
    hint: str = "",
    max_length: int = 100,
    required: bool = False,
    value: str = "",
    description: str = "",
) -> Component:
    """Return a labelled text input for a modal. It is multi-line if `max_length` exceeds 200."""
    text: Component = {"type": 4, "custom_id": name, "style": 2 if max_length > 200 else 1, "max_length": max_length}
    text |= {"required": required}
    text |= {"placeholder": truncate_text(hint, 100)} if hint else {}
    return _build_label(label, description, set_input_value(text, value))


def set_input_value(text_input: Component, value: str) -> Component:
    """Return `text_input` prefilled with `value`, if any, and with a `max_length` that admits it in UTF-16 units."""
    text_input = {key: item for key, item in text_input.items() if key != "value"}
    max_length = max(text_input.get("max_length", 0), get_utf16_length(value))
    return text_input | {"value": value, "max_length": max_length} if value else text_input


def build_select_input(
    name: str,
    label: str,
    options: Iterable[MenuOption],
    *,
    hint: str = "",
    max_values: int = 1,
    required: bool = False,
    description: str = "",
) -> Component:
    """Return a labelled select menu of 1 to 25 `options` for a modal."""
    select = _build_select(name, hint or label, options, max_values)
    return _build_label(label, description, select | {"required": required, "min_values": int(required)})


def build_radio_input(name: str, label: str, options: Iterable[MenuOption], *, description: str = "") -> Component:
    """Return a labelled, required radio group of 2 to 10 `options` for a modal."""
    group = {"type": 21, "custom_id": name, "options": _build_options(options), "required": True}
    return _build_label(label, description, group)


def build_checkbox_group(name: str, label: str, options: Iterable[MenuOption], *, description: str = "") -> Component:
    """Return a labelled group of 1 to 10 optional checkboxes for a modal."""
    return _build_label(label, description, {"type": 22, "custom_id": name, "options": _build_options(options)})


def build_checkbox(name: str, label: str, *, is_checked: bool = False, description: str = "") -> Component:
    return _build_label(label, description, {"type": 23, "custom_id": name, "default": is_checked})


def build_file_input(name: str, label: str, *, description: str = "") -> Component:
    """Return a labelled input of exactly one file for a modal."""
    return _build_label(label, description, {"type": 19, "custom_id": name})


def build_modal(custom_id: str, title: str, *components: Component) -> Modal:
    return {"custom_id": custom_id, "title": truncate_text(title, 45), "components": list(components)}


def pack_lines(lines: Iterable[str], limit: int) -> list[str]:
    """Join `lines` into as few texts of at most `limit` UTF-16 units as possible. A longer line is split."""
    all_lines = list(lines)
    if get_utf16_length(text := "\n".join(all_lines)) <= limit:
        return [text] if all_lines else []
    texts: list[str] = []
    remaining_length = 0
    for line in all_lines:
        for segment in _split_line(line, limit):
            remaining_length -= get_utf16_length(segment) + 1
            if remaining_length < 0:
                texts.append(segment)
                remaining_length = limit - get_utf16_length(segment)
            else:
                texts[-1] += f"\n{segment}"
    return texts


def _split_line(line: str, limit: int) -> list[str]:
    """Split `line` to fit `limit`. A character is at most two UTF-16 units, so `limit // 2` characters always fit."""
    segment_length = limit // 2
    return (
        [line]
        if get_utf16_length(line) <= limit
        else [line[start : start + segment_length] for start in range(0, len(line), segment_length)]
    )
