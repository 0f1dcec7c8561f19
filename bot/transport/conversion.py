"""Conversion of the views' plain data to discord.py objects.

Every view and modal is stopped before it is sent, so that discord.py does not store it. Component interactions are
routed by `custom_id` instead.
"""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import discord
from discord import ui

from bot.transport.view_pool import ViewPool
from bot.views.common.layout import build_full_layout
from bot.views.common.message import MAX_ALT_TEXT_LENGTH, Component, Message, Modal

_MAX_IDLE_VIEWS = 256
"""About as many results as one batch of the writer releases at once."""


class _UserReference(NamedTuple):
    id: str


def build_user_reference(user_id: int) -> Any:
    """Return a user for a request body. discord.py sends its `id` unchanged, and Discord's API specifies a string."""
    return _UserReference(str(user_id))


def build_send_arguments(message: Message) -> dict[str, Any]:
    """Return the keyword arguments with which discord.py sends `message`."""
    return _build_common_arguments(message, bool(message.layout)) | {"files": _build_files(message)}


def build_edit_arguments(message: Message, *, has_layout: bool = False) -> dict[str, Any]:
    """Return the keyword arguments with which discord.py replaces every part of a message with `message`.

    `has_layout` is whether the edited message uses Components V2, which an edit cannot turn off.
    """
    arguments = _build_common_arguments(message, has_layout or bool(message.layout))
    return {"content": None, "embeds": [], "attachments": _build_files(message)} | arguments


@contextmanager
def release_view(arguments: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield `arguments` for one request, then release their view for reuse."""
    try:
        yield arguments
    finally:
        _view_pool.release_view(arguments["view"])


def _build_allowed_mentions(user_ids: Sequence[int]) -> discord.AllowedMentions:
    # Discord rejects a list of allowed users that has duplicates.
    users = [build_user_reference(user_id) for user_id in dict.fromkeys(user_ids) if user_id]
    return discord.AllowedMentions(everyone=False, users=users, roles=False, replied_user=False)


_NO_MENTIONS = _build_allowed_mentions(())


def _build_common_arguments(message: Message, is_layout: bool) -> dict[str, Any]:
    mentions = _build_allowed_mentions(message.mentioned_user_ids) if message.mentioned_user_ids else _NO_MENTIONS
    if is_layout:
        return {"view": _view_pool.acquire_view(build_full_layout(message)), "allowed_mentions": mentions}
    return {
        "content": message.content,
        "embeds": build_embeds(message),
        "view": build_view(message.rows),
        "allowed_mentions": mentions,
    }


def _build_files(message: Message) -> list[discord.File]:
    return [
        discord.File(io.BytesIO(file.data), file.name, description=file.alt_text[:MAX_ALT_TEXT_LENGTH] or None)
        for file in message.files
    ]


def build_embeds(message: Message) -> list[discord.Embed]:
    return [discord.Embed.from_dict(embed) for embed in (message.embed, *message.extra_embeds) if embed]


def build_view(rows: Sequence[Component]) -> ui.View:
    """Return a stopped view with the components of the action rows `rows`."""
    view = ui.View(timeout=None)
    for row_index, row in enumerate(rows):
        for component in row["components"]:
            view.add_item(_build_item(component, row_index))
    view.stop()
    return view


def build_modal(form: Modal) -> ui.Modal:
    """Return a stopped modal with the components of `form`."""
    modal = ui.Modal(title=form["title"], custom_id=form["custom_id"])
    for component in form["components"]:
        modal.add_item(_build_item(component))
    modal.stop()
    return modal


def _build_item(component: Component, row_index: int | None = None) -> ui.Item[Any]:
    """Return the item for `component`. It fits any parent: a `ui.View`, a `ui.Modal` or a `ui.LayoutView`'s row."""
    match discord.ComponentType(component["type"]):
        case discord.ComponentType.button:
            return ui.Button(
                style=discord.ButtonStyle(component["style"]),
                label=component["label"],
                custom_id=component["custom_id"],
                emoji=discord.PartialEmoji(**component["emoji"]) if "emoji" in component else None,
                row=row_index,
            )
        case discord.ComponentType.text_display:
            return ui.TextDisplay(component["content"])
        case discord.ComponentType.action_row:
            return ui.ActionRow(*map(_build_item, component["components"]))
        case discord.ComponentType.container:
            return ui.Container(*map(_build_item, component["components"]), accent_colour=component["accent_color"])
        case discord.ComponentType.section:
            return ui.Section(*map(_build_item, component["components"]), accessory=_build_item(component["accessory"]))
        case discord.ComponentType.separator:
            return ui.Separator(visible=component["divider"])
        case discord.ComponentType.thumbnail:
            return ui.Thumbnail(component["media"]["url"], description=component["description"])
        case discord.ComponentType.media_gallery:
            return ui.MediaGallery(
                *(
                    discord.MediaGalleryItem(item["media"]["url"], description=item["description"])
                    for item in component["items"]
                )
            )
        case discord.ComponentType.file:
            return ui.File(component["file"]["url"])
        case discord.ComponentType.select:
            return ui.Select(
                custom_id=component["custom_id"],
                placeholder=component["placeholder"],
                min_values=component["min_values"],
                max_values=component["max_values"],
                options=[discord.SelectOption(**option) for option in component["options"]],
                required=component.get("required", True),
                row=row_index,
            )
        case discord.ComponentType.user_select:
            return ui.UserSelect(custom_id=component["custom_id"], placeholder=component["placeholder"], row=row_index)
        case discord.ComponentType.label:
            return ui.Label(
                text=component["label"],
                description=component.get("description"),
                component=_build_item(component["component"]),
            )
        case discord.ComponentType.radio_group:
            return ui.RadioGroup(
                custom_id=component["custom_id"],
                required=component["required"],
                options=[discord.RadioGroupOption(**option) for option in component["options"]],
            )
        case discord.ComponentType.checkbox_group:
            return ui.CheckboxGroup(
                custom_id=component["custom_id"],
                required=False,
                min_values=0,
                max_values=len(component["options"]),
                options=[discord.CheckboxGroupOption(**option) for option in component["options"]],
            )
        case discord.ComponentType.checkbox:
            return ui.Checkbox(custom_id=component["custom_id"], default=component["default"])
        case discord.ComponentType.file_upload:
            return ui.FileUpload(custom_id=component["custom_id"])
        case discord.ComponentType.text_input:
            return ui.TextInput(
                custom_id=component["custom_id"],
                style=discord.TextStyle(component["style"]),
                max_length=component["max_length"],
                required=component["required"],
                placeholder=component.get("placeholder"),
                default=component.get("value"),
            )
        case component_type:
            raise ValueError(f"Unsupported component type: {component_type}")


_view_pool = ViewPool(_build_item, _MAX_IDLE_VIEWS)
