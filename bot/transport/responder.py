"""Responding to an interaction."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import discord

from bot.transport import conversion, http_errors
from bot.transport.tokens import InteractionToken
from bot.views.common.forms import is_form
from bot.views.common.message import Message, Modal
from bot.views.common.pagination import split_message
from rules.core.errors import UserError

_log = logging.getLogger(__name__)
_RESPONSE_TIMEOUT_SECONDS = 6.0
"""Discord accepts no initial response after 3 seconds, but discord.py's own timeout is 5 minutes."""


class Responder:
    """Owns an interaction's initial response and follow-ups.

    If there is no response after `timeout` seconds, it defers: a component as an update of its message, and anything
    else ephemerally, because the deferral determines who sees the response. HTTP errors are logged and suppressed,
    except in `send_public`, `update_message` and `send_followup`, whose callers have a fallback.
    """

    def __init__(self, interaction: discord.Interaction[Any], timeout: float) -> None:
        self.interaction = interaction
        self.is_unacknowledged = True
        """Whether the initial response is still available."""
        self._accepts_followups = False
        self._is_component = interaction.type is discord.InteractionType.component
        self._deferral: asyncio.Task[None] | None = None
        self._defer_timer = asyncio.get_running_loop().call_later(timeout, self.defer_response)

    @cached_property
    def _token(self) -> InteractionToken:
        """Created on first use, so that the initial response does not wait for discord.py to build its webhook."""
        return InteractionToken(self.interaction.followup)

    @property
    def is_on_ephemeral_message(self) -> bool:
        message = self.interaction.message
        return message is not None and message.flags.ephemeral

    @property
    def is_response_pending(self) -> bool:
        """Whether the user has seen nothing yet, or only the loading state of a deferral."""
        return self.is_unacknowledged or self._deferral is not None

    @property
    def can_update_message(self) -> bool:
        return self.is_unacknowledged or (self._is_component and self._deferral is not None)

    @property
    def followup_token(self) -> InteractionToken | None:
        """The token, once it can post publicly. The first follow-up to an ephemeral deferral would replace that."""
        is_loading = self._deferral is not None and not self._is_component
        return self._token if self._accepts_followups and not is_loading else None

    def defer_response(self) -> None:
        """Acknowledge the interaction without a message. A handler that is known to be slow calls this first."""
        if self.is_unacknowledged:
            self.cancel_auto_defer()
            self._deferral = asyncio.create_task(self._send_deferral())

    def cancel_auto_defer(self) -> None:
        self.is_unacknowledged = False
        self._defer_timer.cancel()

    async def send_public(self, message: Message) -> int | None:
        """Send `message` as the public initial response, and return its id if Discord reports it."""
        return await self._send_initial_message(message, is_ephemeral=False)

    async def update_message(self, message: Message) -> None:
        """Replace the message whose component was used with `message`. This requires `can_update_message`."""
        if self.is_unacknowledged:
            with conversion.release_view(self._build_edit_arguments(message)) as arguments:
                await self._acknowledge_with(lambda: self.interaction.response.edit_message(**arguments))
        else:
            await self._edit_deferred_response(message)

    async def send_followup(self, message: Message, *, is_ephemeral: bool = False) -> None:
        """Send `message` after the initial response. This needs no channel permission."""
        await self._finish_deferral()
        with (
            conversion.release_view(conversion.build_send_arguments(message)) as arguments,
            self._token.guard_request(),
        ):
            await self._token.webhook.send(ephemeral=is_ephemeral, **arguments)

    async def send_ephemeral(self, message: Message) -> None:
        for page in split_message(message):
            with _log_http_errors():
                if self.is_unacknowledged:
                    await self._send_initial_message(page, is_ephemeral=True)
                elif self._deferral and not self._is_component:
                    await self._edit_deferred_response(page)
                else:
                    await self.send_followup(page, is_ephemeral=True)

    async def show_panel(self, message: Message) -> None:
        """Send `message` ephemerally, replacing the ephemeral message whose component was used, if possible."""
        if self.can_update_message and self.is_on_ephemeral_message and len(split_message(message)) == 1:
            with _log_http_errors():
                await self.update_message(message)
        else:
            await self.send_ephemeral(message)

    async def show_form(self, form: Modal) -> None:
        """Open `form`. Raise `UserError` after a deferral, because a modal must be the initial response."""
        assert is_form(form["custom_id"]), f"{form['custom_id']} is not in forms.LAYOUTS, so it cannot be reopened"
        if not self.is_unacknowledged:
            raise UserError("late_form")
        with _log_http_errors():
            await self._acknowledge_with(lambda: self.interaction.response.send_modal(conversion.build_modal(form)))
        self._accepts_followups = False

    async def _send_deferral(self) -> None:
        with _log_http_errors():
            await self._acknowledge_with(
                lambda: self.interaction.response.defer(ephemeral=True, thinking=not self._is_component)
            )

    async def _finish_deferral(self) -> None:
        if deferral := self._deferral:
            self._deferral = None
            await deferral

    async def _edit_deferred_response(self, message: Message) -> None:
        await self._finish_deferral()
        with self._token.guard_request():
            await self.interaction.edit_original_response(**self._build_edit_arguments(message))

    def _build_edit_arguments(self, message: Message) -> dict[str, Any]:
        source = self.interaction.message
        is_source_edited = self._is_component or self.is_unacknowledged
        has_layout = is_source_edited and source is not None and source.flags.components_v2
        return conversion.build_edit_arguments(message, has_layout=has_layout)

    async def _send_initial_message(self, message: Message, *, is_ephemeral: bool) -> int | None:
        with conversion.release_view(conversion.build_send_arguments(message)) as arguments:
            result = await self._acknowledge_with(
                lambda: self.interaction.response.send_message(ephemeral=is_ephemeral, **arguments)
            )
        return result.message_id if result else None

    async def _acknowledge_with[T](self, send_response: Callable[[], Awaitable[T]]) -> T | None:
        """Call `send_response`, which sends the initial response. Return `None` if Discord already has one."""
        self.cancel_auto_defer()
        result = None
        try:
            async with asyncio.timeout(_RESPONSE_TIMEOUT_SECONDS):
                result = await send_response()
        except discord.HTTPException as error:
            self._token.check_rejection(error)
            # discord.py retries after some failures, and this code means that the first attempt arrived.
            if error.code != http_errors.ALREADY_ACKNOWLEDGED_CODE:
                raise
        self._accepts_followups = True
        return result


@contextmanager
def _log_http_errors() -> Iterator[None]:
    try:
        yield
    except http_errors.HTTP_ERRORS as error:
        _log.warning("Failed to send an interaction response: %s", http_errors.describe_error(error))
