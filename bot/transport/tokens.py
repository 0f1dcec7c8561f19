"""Interaction tokens, which can post and edit without channel permissions. They are never stored or logged."""

from collections.abc import Iterator
from contextlib import contextmanager

import discord
from discord.utils import utcnow

from bot.transport import http_errors

_LIFETIME_SECONDS = 14.5 * 60
"""Discord's 15 minutes, less a margin for latency and retries."""
_MAX_EDITABLE_MESSAGES = 64


class InteractionToken:
    """The webhook of one interaction, and whether Discord still accepts it."""

    __slots__ = ("_is_rejected", "expires_at", "webhook")

    def __init__(self, webhook: discord.Webhook) -> None:
        self.webhook = webhook
        self.expires_at = utcnow().timestamp() + _LIFETIME_SECONDS
        self._is_rejected = False

    @property
    def is_valid(self) -> bool:
        return not self._is_rejected and utcnow().timestamp() < self.expires_at

    @contextmanager
    def guard_request(self) -> Iterator[None]:
        """Raise `InvalidTokenError` if the token is invalid, or if Discord rejects it in the enclosed request."""
        if not self.is_valid:
            raise http_errors.InvalidTokenError
        try:
            yield
        except discord.HTTPException as error:
            self.check_rejection(error)
            raise

    def check_rejection(self, error: discord.HTTPException) -> None:
        """Invalidate the token and raise `InvalidTokenError` if `error` says that Discord has rejected it."""
        if http_errors.is_token_rejection(error):
            self._is_rejected = True
            raise http_errors.InvalidTokenError from error


class TokenCache:
    """One channel's latest token, and the token of each message that may be edited. A token edits only its own."""

    def __init__(self) -> None:
        self._latest_token: InteractionToken | None = None
        self._tokens_by_message_id: dict[int, InteractionToken] = {}

    def add_token(self, token: InteractionToken | None) -> None:
        if token and (self._latest_token is None or token.expires_at >= self._latest_token.expires_at):
            self._latest_token = token

    def get_latest_token(self) -> InteractionToken | None:
        token = self._latest_token
        return token if token and token.is_valid else None

    def add_message(self, message_id: int, token: InteractionToken) -> None:
        tokens = self._tokens_by_message_id
        tokens[message_id] = token
        if len(tokens) > _MAX_EDITABLE_MESSAGES:
            del tokens[next(iter(tokens))]

    def get_message_token(self, message_id: int) -> InteractionToken | None:
        return self._tokens_by_message_id.get(message_id)

    def discard_message(self, message_id: int) -> None:
        self._tokens_by_message_id.pop(message_id, None)
