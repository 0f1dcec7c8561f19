"""The private notice of what the bot lacks in a channel, and how to grant it."""

from typing import Any

import discord

from bot.locales import Localizer
from bot.sessions.session import ChannelSession
from bot.transport.circuit_breaker import REACTION_PERMISSIONS, list_message_permissions
from bot.views.common.message import Message


def list_missing_permissions(session: ChannelSession) -> list[str]:
    """Return the permissions that the bot lacks, without those for reactions, which are optional."""
    missing_names = session.channel_access.restrictions.missing_permissions
    return [name for name in missing_names if name not in REACTION_PERMISSIONS]


def render_access_notice(
    session: ChannelSession, interaction: discord.Interaction[Any], localizer: Localizer
) -> Message:
    def format_permissions(names: list[str] | tuple[str, ...]) -> str:
        return localizer.join_list(localizer(f"permissions.{name}") for name in names)

    access, lines = session.channel_access, []
    if access.restrictions.is_locked_thread:
        lines.append(localizer("delivery.locked"))
    if access.restrictions.is_unjoined_thread:
        lines.append(localizer("delivery.private_thread"))
    if missing_names := list_missing_permissions(session):
        lines.append(localizer("delivery.missing", permissions=format_permissions(missing_names)))
    if not lines:
        required_names = list_message_permissions(interaction)
        lines.append(localizer("delivery.denied", permissions=format_permissions(required_names)))
    if access.is_blocked:
        lines.append(localizer("delivery.meanwhile"))
    return Message("⚠️ " + "\n".join(lines))
