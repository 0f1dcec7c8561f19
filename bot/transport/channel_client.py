"""Sending and editing a channel's messages: by its routes if the bot may, and otherwise with an interaction token."""

import contextlib
import hashlib
from datetime import timedelta
from typing import Any

import discord
from discord.utils import snowflake_time, utcnow

from bot.transport import conversion, http_errors
from bot.transport.circuit_breaker import ChannelBlockedError, ChannelCircuitBreaker
from bot.views.common.attachments import remove_files
from bot.views.common.message import Message

_MAX_EDIT_AGE = timedelta(minutes=59)
"""Discord limits edits of messages over an hour old with a 429, which discord.py waits out five times."""
_NONCE_BYTES = 12
"""A nonce has at most 25 characters."""


class ChannelClient:
    """Sends requests to the channel of a `ChannelCircuitBreaker`."""

    def __init__(self, client: discord.Client) -> None:
        self._client = client

    async def send_message(
        self,
        access: ChannelCircuitBreaker,
        message: Message,
        idempotency_key: object,
        *,
        is_editable: bool = False,
        prefers_token: bool = False,
    ) -> int:
        """Post `message` and return its id, or raise `ChannelBlockedError` if neither a route nor a token works.

        For a few minutes, a channel post with an equal `repr(idempotency_key)` returns the first message instead of
        creating another. Follow-ups have no such nonce. If `is_editable`, the token is kept for `edit_message`.
        `prefers_token` sends a follow-up if possible, which does not count toward Discord's global rate limit.
        """
        if not (prefers_token and access.tokens.get_latest_token()):
            with contextlib.suppress(ChannelBlockedError):
                return await self._post_message(access, message, idempotency_key)
        if (token := access.tokens.get_latest_token()) is None:
            raise ChannelBlockedError
        try:
            with token.guard_request(), conversion.release_view(conversion.build_send_arguments(message)) as arguments:
                sent_message = await token.webhook.send(wait=True, **arguments)
        except http_errors.InvalidTokenError as error:
            raise ChannelBlockedError from error
        if is_editable:
            access.tokens.add_message(sent_message.id, token)
        return int(sent_message.id)

    async def _post_message(self, access: ChannelCircuitBreaker, message: Message, idempotency_key: object) -> int:
        channel = self._client.get_partial_messageable(access.channel_id)
        nonce = hashlib.blake2b(repr((access.channel_id, idempotency_key)).encode(), digest_size=_NONCE_BYTES)
        with access.guard_request():
            arguments = conversion.build_send_arguments(_remove_forbidden_files(access, message))
            with conversion.release_view(arguments):
                return (await channel.send(nonce=nonce.hexdigest(), **arguments)).id

    async def edit_message(
        self, access: ChannelCircuitBreaker, message_id: int, message: Message, *, keeps_files: bool = False
    ) -> bool:
        """Replace every part of `message_id` with `message`, as Components V2, which any message can be changed to.

        Return false if the message is too old, or no route or token can edit it. `keeps_files` says that the files of
        `message` are already attached, so that they are uploaded only if Discord does not find them.
        """
        if utcnow() - snowflake_time(message_id) > _MAX_EDIT_AGE:
            return False
        if keeps_files:
            try:
                return await self._send_edit(access, message_id, message, keeps_files=True)
            except discord.HTTPException as error:
                if error.code not in http_errors.REJECTED_MESSAGE_CODES:
                    raise
        return await self._send_edit(access, message_id, message, keeps_files=False)

    async def _send_edit(
        self, access: ChannelCircuitBreaker, message_id: int, message: Message, *, keeps_files: bool
    ) -> bool:
        def build_arguments(sent_message: Message) -> dict[str, Any]:
            arguments = conversion.build_edit_arguments(sent_message, has_layout=True)
            if keeps_files and sent_message.files:
                del arguments["attachments"]
            return arguments

        with contextlib.suppress(ChannelBlockedError), access.guard_request():
            with conversion.release_view(build_arguments(_remove_forbidden_files(access, message))) as arguments:
                await self._get_partial_message(access, message_id).edit(**arguments)
            return True
        if token := access.tokens.get_message_token(message_id):
            with contextlib.suppress(http_errors.InvalidTokenError), token.guard_request():
                await token.webhook.edit_message(message_id, **build_arguments(message))
                return True
        return False

    async def close_message(self, access: ChannelCircuitBreaker, message_id: int, text: str) -> bool:
        """Reduce `message_id` to `text`, and return whether it remains. A failure is harmless, and ignored.

        If `text` is empty or the message is too old to edit, it is deleted, which Discord allows at any age.
        """
        is_edited = False
        with contextlib.suppress(ChannelBlockedError, *http_errors.HTTP_ERRORS):
            is_edited = bool(text) and await self.edit_message(access, message_id, Message(text))
            if not is_edited:
                with access.guard_request():
                    await self._get_partial_message(access, message_id).delete()
        access.tokens.discard_message(message_id)
        return is_edited

    async def add_reaction(self, access: ChannelCircuitBreaker, message_id: int, emoji: str) -> None:
        """React to `message_id` if the bot may. A denial stops later reactions, and does not block the channel."""
        if access.can_react:
            with contextlib.suppress(ChannelBlockedError), access.guard_request(is_reaction=True):
                await self._get_partial_message(access, message_id).add_reaction(emoji)

    async def remove_reaction(self, access: ChannelCircuitBreaker, message_id: int, emoji: str) -> None:
        """Remove the bot's own reaction. Removing those of users would need Manage Messages."""
        if access.can_react and (bot_user := self._client.user):
            with contextlib.suppress(ChannelBlockedError), access.guard_request(is_reaction=True):
                await self._get_partial_message(access, message_id).remove_reaction(emoji, bot_user)

    def _get_partial_message(self, access: ChannelCircuitBreaker, message_id: int) -> discord.PartialMessage:
        return self._client.get_partial_messageable(access.channel_id).get_partial_message(message_id)


def _remove_forbidden_files(access: ChannelCircuitBreaker, message: Message) -> Message:
    is_forbidden = message.files and "attach_files" in access.restrictions.missing_permissions
    return remove_files(message) if is_forbidden else message
