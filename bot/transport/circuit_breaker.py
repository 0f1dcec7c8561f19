"""Whether the bot may send requests to a channel."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import discord
from discord.utils import utcnow

from bot.transport import http_errors
from bot.transport.tokens import TokenCache

REACTION_PERMISSIONS = frozenset({"add_reactions", "read_message_history"})
_POST_PERMISSIONS = frozenset({"view_channel", "send_messages", "send_messages_in_threads"})
_DENIAL_TIMEOUT_SECONDS = 600.0


class ChannelBlockedError(Exception):
    """The channel was deleted, or the bot lacks permission to write to it."""


class Restrictions(NamedTuple):
    """What an interaction shows that the bot cannot do in its channel."""

    missing_permissions: tuple[str, ...] = ()
    is_locked_thread: bool = False
    is_unjoined_thread: bool = False

    @property
    def prevents_posts(self) -> bool:
        is_permitted = _POST_PERMISSIONS.isdisjoint(self.missing_permissions)
        return self.is_locked_thread or self.is_unjoined_thread or not is_permitted

    @property
    def affects_messages(self) -> bool:
        return self.prevents_posts or not REACTION_PERMISSIONS.issuperset(self.missing_permissions)


def list_message_permissions(interaction: discord.Interaction[Any]) -> tuple[str, ...]:
    """Return the names of the permissions that results and boards need in the channel of `interaction`."""
    send_permission = "send_messages_in_threads" if isinstance(interaction.channel, discord.Thread) else "send_messages"
    return "view_channel", send_permission, "attach_files"


@lru_cache(maxsize=256)
def _find_missing_permissions(permissions_value: int, message_names: tuple[str, ...]) -> tuple[str, ...]:
    permissions = discord.Permissions(permissions_value)
    return tuple(name for name in (*message_names, *sorted(REACTION_PERMISSIONS)) if not getattr(permissions, name))


def _read_restrictions(interaction: discord.Interaction[Any]) -> Restrictions:
    if interaction.guild_id is None:
        # In a DM, `app_permissions` omits permissions that the bot has.
        return Restrictions()
    permissions, channel = interaction.app_permissions, interaction.channel
    missing_names = _find_missing_permissions(permissions.value, list_message_permissions(interaction))
    if not isinstance(channel, discord.Thread) or permissions.manage_threads:
        return Restrictions(missing_names)
    # The gateway sends a private thread only to its members.
    return Restrictions(
        missing_names, channel.locked, channel.is_private() and channel.guild.get_thread(channel.id) is None
    )


class ChannelCircuitBreaker:
    """A circuit breaker for one channel's routes. Discord bans a host that sends too many forbidden requests.

    A denial lasts until an interaction shows other restrictions, or arrives after `_DENIAL_TIMEOUT_SECONDS`.
    """

    def __init__(self, channel_id: int) -> None:
        self.channel_id = channel_id
        self.tokens = TokenCache()
        self.restrictions = Restrictions()
        self._last_interaction_id = 0
        self._retry_at = 0.0
        """The Unix time from which an interaction clears the denials."""
        self._is_post_denied = False
        self._is_reaction_denied = False
        self._is_suspended = False
        self._has_denial = False
        self._is_denial_reported = False

    @property
    def is_blocked(self) -> bool:
        """Whether the channel routes must not be used. Interaction tokens may still work."""
        return self._is_suspended or self._is_post_denied or self.restrictions.prevents_posts

    @property
    def is_reachable(self) -> bool:
        """Whether a message can be posted, by a channel route or with a token."""
        return not self.is_blocked or (not self._is_suspended and self.tokens.get_latest_token() is not None)

    @property
    def can_react(self) -> bool:
        return not self._is_reaction_denied and REACTION_PERMISSIONS.isdisjoint(self.restrictions.missing_permissions)

    @property
    def has_unreported_denial(self) -> bool:
        """Whether the bot lacked a permission and no user has been notified of the current restrictions."""
        return self._has_denial and not self._is_denial_reported

    def record_interaction(self, interaction: discord.Interaction[Any]) -> None:
        """Update `restrictions` from `interaction`, unless it is not the newest, and end a suspension."""
        if interaction.id <= self._last_interaction_id:
            return
        restrictions = _read_restrictions(interaction)
        if restrictions != self.restrictions and self._last_interaction_id:
            self.reset_denials()
            self._has_denial = restrictions.affects_messages
        elif not (self._is_post_denied or self._is_reaction_denied) or utcnow().timestamp() >= self._retry_at:
            self.unblock_requests()
        self.restrictions, self._last_interaction_id, self._is_suspended = restrictions, interaction.id, False

    def suspend_requests(self) -> None:
        """Make the channel unreachable until its next interaction."""
        self._is_suspended = True

    def unblock_requests(self) -> None:
        self._is_suspended = self._is_post_denied = self._is_reaction_denied = False

    def reset_denials(self) -> None:
        """Unblock requests, and let the next denial be reported."""
        self.unblock_requests()
        self._has_denial = self._is_denial_reported = False

    def record_denial(self) -> None:
        self._has_denial = True

    def mark_denial_reported(self) -> None:
        self._is_denial_reported = True

    @contextmanager
    def guard_request(self, *, is_reaction: bool = False) -> Iterator[None]:
        """Raise `ChannelBlockedError` if the channel is blocked, or if Discord denies the enclosed request.

        If `is_reaction` is true, a denial blocks only reactions, and is not reported.
        """
        if self.is_blocked:
            raise ChannelBlockedError
        try:
            yield
        except discord.HTTPException as error:
            if error.code == http_errors.LOCKED_THREAD_CODE:
                self.restrictions = self.restrictions._replace(is_locked_thread=True)
            elif error.code == http_errors.UNKNOWN_CHANNEL_CODE:
                self._is_post_denied, self.tokens = True, TokenCache()
            elif error.status != 403:
                raise
            elif is_reaction:
                self._is_reaction_denied = True
            else:
                self._is_post_denied = True
            if not is_reaction:
                self.record_denial()
            self._retry_at = utcnow().timestamp() + _DENIAL_TIMEOUT_SECONDS
            raise ChannelBlockedError from error
