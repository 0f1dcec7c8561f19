"""Splitting or shortening content that exceeds Discord's limits."""

from collections.abc import Iterable

from msgspec.structs import replace

from bot.views.common import layout
from bot.views.common.message import MAX_CONTENT_LENGTH, Component, Message, pack_lines
from bot.views.common.text import get_utf16_length

_OMISSION_LINE_LENGTH = 60


def select_fitting_entries(entries: Iterable[str], max_length: int, separator_length: int = 1) -> list[str]:
    """Return the leading `entries` that fit in `max_length`, along with a line that counts the omitted ones."""
    selected = []
    for entry in entries:
        max_length -= get_utf16_length(entry) + separator_length
        if max_length < _OMISSION_LINE_LENGTH:
            break
        selected.append(entry)
    return selected


def split_message(message: Message) -> list[Message]:
    """Split `message` into pages that fit Discord's limits. The last page keeps the action rows."""
    if message.layout:
        return _split_layout(message)
    if len(message.content) <= MAX_CONTENT_LENGTH // 2 or get_utf16_length(message.content) <= MAX_CONTENT_LENGTH:
        return [message]
    *leading_texts, last_text = pack_lines(message.content.split("\n"), MAX_CONTENT_LENGTH)
    return [
        *(Message(text, mentioned_user_ids=message.mentioned_user_ids) for text in leading_texts),
        replace(message, content=last_text),
    ]


def _split_layout(message: Message) -> list[Message]:
    """Split `message` between its top-level components. Each page has the files that it shows."""
    pages = _group_components(layout.build_full_layout(message))
    if len(pages) == 1:
        return [message]
    return [
        Message(
            files=[file for file in message.files if file.name in layout.get_file_names(page)],
            mentioned_user_ids=message.mentioned_user_ids,
            layout=page,
        )
        for page in pages
    ]


def _group_components(components: Iterable[Component]) -> list[list[Component]]:
    pages: list[list[Component]] = []
    remaining_length = remaining_count = 0
    for component in components:
        descendants = layout.walk_components([component])
        length = get_utf16_length("".join([descendant.get("content", "") for descendant in descendants]))
        if length > remaining_length or len(descendants) > remaining_count:
            pages.append([])
            remaining_length, remaining_count = layout.MAX_LAYOUT_LENGTH, layout.MAX_LAYOUT_COMPONENTS
        pages[-1].append(component)
        remaining_length -= length
        remaining_count -= len(descendants)
    return pages
