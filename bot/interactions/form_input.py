"""Reads the input of a submitted form."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import discord

from bot.views.common.forms import CHECKED_VALUE, VALUE_SEPARATOR
from rules.core.errors import UserError


def get_input_values(interaction: discord.Interaction[Any]) -> dict[str, str]:
    """Return the value of each input that is not empty, unchecked or a file, by input name."""
    data: Any = interaction.data
    inputs = (
        item for row in data.get("components", ()) for item in row.get("components") or [row.get("component", {})]
    )
    return {
        item["custom_id"]: value
        for item in inputs
        if item.get("type") != discord.ComponentType.file_upload.value and (value := _encode_value(item)).strip()
    }


class UploadedFile(NamedTuple):
    """A file in a submitted form. discord.py builds an `Attachment` only for a modal that it holds in memory."""

    filename: str
    size: int
    read: Callable[[], Awaitable[bytes]]


def get_uploaded_file(interaction: discord.Interaction[Any]) -> UploadedFile:
    """Return the only file of a submitted form, or raise `UserError` if it has none."""
    data: Any = interaction.data
    for attachment in data.get("resolved", {}).get("attachments", {}).values():
        read = partial(interaction.client.http.get_from_cdn, attachment["url"])
        return UploadedFile(attachment["filename"], attachment["size"], read)
    raise UserError("file.lost")


def _encode_value(submitted_input: dict[str, Any]) -> str:
    value = submitted_input.get("value")
    return CHECKED_VALUE if value is True else value or VALUE_SEPARATOR.join(submitted_input.get("values", ()))


@contextmanager
def attribute_errors_to_input(name: str) -> Iterator[None]:
    """Attribute any `UserError` raised in the block to the input `name`."""
    try:
        yield
    except UserError as error:
        error.params["box"] = name
        raise
