"""Reads the speech that an interaction carries, and keeps it in the message of a refusal."""

from collections.abc import Mapping
from typing import Annotated, Any

import discord
from msgspec import Meta
from msgspec.structs import replace

from bot.interactions.form_input import get_input_values
from bot.locales import LANGUAGES, Localizer, get_localizer
from bot.views.common import forms
from bot.views.common.message import Message, build_button, build_rows
from bot.views.events import speech
from rules.core import limits

SpeechText = Annotated[str, Meta(max_length=limits.MAX_SPEECH_LENGTH)]


def read_values(interaction: discord.Interaction[Any]) -> dict[str, str]:
    """Return the values of the submitted form or the clicked refusal if they include speech, otherwise nothing."""
    message, values = interaction.message, {}
    if interaction.type is discord.InteractionType.modal_submit:
        values = get_input_values(interaction)
    elif message and message.embeds and message.flags.ephemeral:
        layouts = (speech.build_form_layout(get_localizer(language)) for language in LANGUAGES)
        values = forms.read_input(layouts, (dict(embed.to_dict()) for embed in message.embeds))
    return values if speech.SPEECH_INPUT in values else {}


def attach_values(error: Message, values: Mapping[str, str], localizer: Localizer) -> Message:
    """Return `error` with `values`, and a button that opens the speech form with them."""
    error = replace(error, content=f"{error.content}\n{localizer('speech.kept')}")
    message = forms.attach_input(error, speech.SPEECH_FORM, speech.build_form_layout(localizer), values, localizer)
    # The user has seen no form, and the error's own buttons are the likelier choice.
    edit_button = build_button(localizer("speech.edit"), speech.SPEECH_FORM, emoji="💬")
    return replace(message, rows=[*error.rows, *build_rows(edit_button)])
