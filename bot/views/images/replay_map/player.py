"""The markup of the player, which steps through a replay's frames on its map."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from html import escape
from importlib.resources import files

from msgspec import json

from bot.locales import Localizer
from bot.views.common.page_extension import PageExtension
from bot.views.images.replay_map.frames import MAX_PICTURE_BYTES, Frame, FrameEncoder

MAX_PLAYER_BYTES = MAX_PICTURE_BYTES * 4 // 3 + 100_000
"""What the player adds to a file at most: its pictures in base64, its first frame, its style and its script."""


def _encode_attribute(value: object) -> str:
    """Return `value` as JSON in single quotation marks, within which JSON's own need no escaping."""
    return "'" + escape(json.encode(value).decode(), quote=False).replace("'", "&#39;") + "'"


def render_marker(frame: Frame) -> bytes:
    """Return the element that precedes the text of the step with `frame`."""
    return f"<i data-frame={_encode_attribute(frame)}></i>".encode()


class MapPlayer:
    """Encode each step of a replay with `encoder`, and pass the frames of each of its files to `render_player`."""

    def __init__(self, localizer: Localizer) -> None:
        self.encoder = FrameEncoder()
        self._localizer = localizer
        self._previous_state: Frame = {}

    def render_player(self, frames: Sequence[Frame], images: Mapping[str, bytes]) -> PageExtension:
        """Return the player of the next file. It starts from the state in which the previous file ended."""
        if not frames:
            return PageExtension()
        first_state = self._previous_state.copy()
        for frame in frames:
            self._previous_state |= frame
        map_indexes = {frame.get("map") for frame in (first_state, *frames)}
        pictures = {
            index: f"data:image/webp;base64,{b64encode(data).decode()}"
            for index, data in self.encoder.render_pictures(map_indexes, images)
        }
        localizer, directory = self._localizer, files("bot.views.images.replay_map")
        html = (
            f'<section id="player" hidden data-frame={_encode_attribute(first_state)}'
            f" data-pictures={_encode_attribute(pictures)}>"
            f'<svg role="img" aria-label="{escape(localizer("replay.map"))}"></svg>'
            f'<div><button aria-label="{escape(localizer("replay.previous_step"))}">‹</button>'
            f'<input type="range" min="0" aria-label="{escape(localizer("replay.step"))}"><output></output>'
            f'<button aria-label="{escape(localizer("replay.next_step"))}">›</button></div></section>'
        )
        style, script = (directory.joinpath(name).read_text(encoding="utf-8") for name in ("player.css", "player.js"))
        return PageExtension(html, style, script)
