"""A fighter's speech: its card, its lines in a log, and its form."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from bot.locales import Localizer
from bot.views.common import layout
from bot.views.common.forms import FormLayout
from bot.views.common.message import Component, File, Message, build_text_input
from bot.views.common.text import escape_markdown, escape_paragraphs
from rules.core import limits
from rules.model.events import Event, Spoke

SPEECH_FORM = "say_form"
SPEECH_INPUT = "say"
SPEAKER_INPUT = "as"
_COLOUR = 0x9B84EC
_MAX_LEAD_BYTES = 150
"""In UTF-8, which approximates the width of both English and Japanese text."""
_SENTENCE_END = re.compile(r"\n|[.!?…][”\"]? |[。！？」](?=[^。！？」])")


def split_speech(events: tuple[Event, ...]) -> tuple[Spoke | None, tuple[Event, ...]]:
    """Return the speech of a step, which is always its first event, and its other events."""
    return (events[0], events[1:]) if events and isinstance(events[0], Spoke) else (None, events)


def format_speech_lines(speech: Spoke) -> list[str]:
    return [f"💬 **{escape_markdown(speech.subject.name)}**", *escape_paragraphs(speech.text).splitlines()]


def render_card(name: str, text: str, portrait: File | None, notes: Sequence[str] = ()) -> Message:
    """Render the user's `text` under `name`. Escaping at most doubles it, so the longest speech fits in one card."""
    if portrait is None:
        lines = (f"### 💬 {escape_markdown(name)}", escape_paragraphs(text), *notes)
        return Message(layout=[layout.build_card(layout.build_text(*filter(None, lines)), colour=_COLOUR)])
    lead, remainder = _split_lead(text)
    lead_lines = [f"### {escape_markdown(name)}", escape_paragraphs(lead), *(() if remainder else notes)]
    thumbnail = layout.build_thumbnail(portrait.name, portrait.alt_text)
    children = [layout.build_section("\n".join(filter(None, lead_lines)), thumbnail)]
    children += [layout.build_text(escape_paragraphs(remainder), *notes)] if remainder else []
    return Message(layout=[layout.build_card(*children, colour=_COLOUR)], files=[portrait])


def _split_lead(text: str) -> tuple[str, str]:
    """Return the text for the narrow column beside the portrait, and the remainder, which takes the full width.

    A long `text` is split after the last line or sentence that ends within `_MAX_LEAD_BYTES`.
    """
    prefix = text.encode()[:_MAX_LEAD_BYTES].decode(errors="ignore")
    if prefix == text:
        return text, ""
    split_index = max((match.end() for match in _SENTENCE_END.finditer(prefix)), default=0)
    return text[:split_index].rstrip(), text[split_index:].lstrip("\n ")


def prepend_card(card: Message, message: Message | None) -> Message:
    """Return one message that shows `card` above `message`."""
    if message is None:
        return card
    components = [*card.layout, *layout.build_full_layout(replace(message, rows=()))]
    return replace(message, content="", layout=components, files=[*card.files, *message.files])


def build_speech_input(localizer: Localizer, *, required: bool = True) -> Component:
    """Return the input whose text a form's action carries as speech."""
    return build_text_input(
        SPEECH_INPUT,
        localizer("speech.box"),
        hint=localizer("speech.hint"),
        max_length=limits.MAX_SPEECH_LENGTH,
        required=required,
    )


def build_form_layout(localizer: Localizer) -> FormLayout:
    speaker_input = build_text_input(SPEAKER_INPUT, localizer("speech.speaker"), hint=localizer("speech.speaker_hint"))
    return FormLayout(localizer("speech.title"), [build_speech_input(localizer), speaker_input])
