"""Components V2, in the shapes of Discord's API. A `Message.layout` is a sequence of these and of action rows."""

from collections.abc import Iterable

from msgspec.structs import replace

from bot.views.common.message import MAX_ALT_TEXT_LENGTH, Component, Message, pack_lines

MAX_LAYOUT_LENGTH = 4000
"""The limit on the total length of a message's text displays."""
MAX_LAYOUT_COMPONENTS = 40
_ATTACHMENT_SCHEME = "attachment://"


def build_text(*lines: str) -> Component:
    return {"type": 10, "content": "\n".join(lines)}


def build_separator(*, has_line: bool = True) -> Component:
    return {"type": 14, "divider": has_line}


def build_section(text: str, accessory: Component) -> Component:
    """Return `text` with `accessory`, a button or a thumbnail, on its right."""
    return {"type": 9, "components": [build_text(text)], "accessory": accessory}


def build_thumbnail(file_name: str, alt_text: str = "") -> Component:
    """Return a section accessory that shows the attachment `file_name`."""
    return {"type": 11, **_build_media(file_name, alt_text)}


def build_picture(file_name: str, alt_text: str = "") -> Component:
    """Return a gallery that shows the attachment `file_name` at full width."""
    return {"type": 12, "items": [_build_media(file_name, alt_text)]}


def build_download(file_name: str) -> Component:
    return {"type": 13, "file": {"url": _ATTACHMENT_SCHEME + file_name}}


def _build_media(file_name: str, alt_text: str) -> Component:
    return {"media": {"url": _ATTACHMENT_SCHEME + file_name}, "description": alt_text[:MAX_ALT_TEXT_LENGTH] or None}


def build_card(*children: Component, colour: int | None = None) -> Component:
    """Return a container with an accent bar of `colour`. It must fit in one message."""
    return {"type": 17, "accent_color": colour, "components": list(children)}


def build_text_cards(lines: Iterable[str], colour: int | None = None) -> list[Component]:
    """Return `lines` as one card, or as several if they exceed a message's limit."""
    return [build_card(build_text(text), colour=colour) for text in pack_lines(lines, MAX_LAYOUT_LENGTH)]


def wrap_in_card(message: Message) -> Message:
    """Return `message` with its content and rows in a card. Content that exceeds one message takes several cards."""
    *leading_cards, last_card = build_text_cards(message.content.split("\n"))
    return replace(
        message, content="", rows=(), layout=[*leading_cards, build_card(*last_card["components"], *message.rows)]
    )


def walk_components(components: Iterable[Component]) -> list[Component]:
    """Return each of `components` and its descendants, in reading order."""
    descendants = []
    for component in components:
        descendants.append(component)
        if "components" in component:
            descendants += walk_components(component["components"])
            if "accessory" in component:
                descendants.append(component["accessory"])
    return descendants


def get_file_names(components: Iterable[Component]) -> set[str]:
    """Return the names of the attachments that `components` show."""
    return {
        media["url"].removeprefix(_ATTACHMENT_SCHEME)
        for component in walk_components(components)
        for item in component.get("items", (component,))
        if (media := item.get("media") or item.get("file"))
    }


def build_full_layout(message: Message) -> list[Component]:
    """Return all of `message` as components: its content, its layout, the files that the layout omits, and its rows."""
    texts = pack_lines(message.content.split("\n"), MAX_LAYOUT_LENGTH) if message.content else ()
    components = [*map(build_text, texts), *message.layout]
    if message.files:
        shown_names = get_file_names(message.layout)
        components += (
            build_picture(file.name, file.alt_text) if file.alt_text else build_download(file.name)
            for file in message.files
            if file.name not in shown_names
        )
    return [*components, *message.rows]
