"""Removal of a message's files, for a channel in which the bot may not attach any."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from bot.views.common.layout import get_file_names
from bot.views.common.message import Component, Message


def remove_files(message: Message) -> Message:
    """Return `message` without its files and the components that show them, which Discord would reject."""
    return replace(message, files=(), layout=list(_filter_components(message.layout)))


def _filter_components(components: Iterable[Component]) -> Iterator[Component]:
    for component in components:
        if not get_file_names([component]):
            yield component
        elif "accessory" in component:
            yield from component["components"]
        elif children := list(_filter_components(component.get("components", ()))):
            yield component | {"components": children}
