"""Reads the messages that views return."""

from bot.views.common.layout import build_full_layout
from tests.support.game import get_body_text


def get_rendered_text(message):
    """Return all the text of the `Message` `message`, whether it is content or a layout."""
    return get_body_text({"components": build_full_layout(message)})
