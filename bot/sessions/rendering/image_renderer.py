"""Renders body diagrams in a worker thread."""

import asyncio
from collections import deque
from collections.abc import Sequence

from msgspec.structs import replace

from bot.locales import Localizer
from bot.views.common import layout
from bot.views.common.context import RenderContext
from bot.views.common.message import File, Message
from bot.views.events import result_cards
from bot.views.images import body_diagram
from rules.model.events import Event
from rules.model.rulebook import Rulebook
from rules.model.sheet import Sheet

# Rendering one image costs about as much as twenty attacks.
_MAX_IMAGES_PER_WINDOW = 20
_WINDOW_SECONDS = 10.0


async def render_fighter_diagram(render_context: RenderContext, sheet: Sheet, *, is_thumbnail: bool = False) -> File:
    return await render_sheet_diagram(
        render_context.fight_view.rules, sheet, render_context.localizer, is_thumbnail=is_thumbnail
    )


async def render_sheet_diagram(
    rules: Rulebook, sheet: Sheet, localizer: Localizer, *, is_thumbnail: bool = False
) -> File:
    return File(
        "body.png",
        await asyncio.to_thread(body_diagram.render_png, rules, sheet, localizer, is_thumbnail=is_thumbnail),
        body_diagram.render_alt_text(rules, sheet, localizer),
    )


class CardImageRenderer:
    """Renders one image at a time, rate limited. A card's text has the same information, so the image is optional."""

    def __init__(self) -> None:
        self._is_rendering = False
        self._render_times: deque[float] = deque([float("-inf")], maxlen=_MAX_IMAGES_PER_WINDOW)

    async def attach_image(self, card: Message, render_context: RenderContext, events: Sequence[Event]) -> Message:
        """Return `card` with a body diagram if `events` affect a part of exactly one fighter, and load allows."""
        injured_ids = result_cards.list_injured_ids(events)
        if (
            len(injured_ids) != 1
            or self._is_rendering
            or (fighter := render_context.fight_view.get_fighter(injured_ids[0])) is None
        ):
            return card
        now = asyncio.get_running_loop().time()
        if now - self._render_times[0] < _WINDOW_SECONDS:
            return card
        self._render_times.append(now)
        self._is_rendering = True
        try:
            diagram = await render_fighter_diagram(render_context, fighter, is_thumbnail=True)
        finally:
            self._is_rendering = False
        components = result_cards.insert_diagram(card.layout, layout.build_picture(diagram.name, diagram.alt_text))
        return replace(card, layout=components, files=[*card.files, diagram])
