"""Sending a direct message to a user."""

import discord

from bot.transport import conversion, http_errors
from bot.views.common.message import Message


class DirectMessagesClosedError(Exception):
    """The user accepts no direct messages from the bot, or shares no guild with it."""


async def send_direct_message(client: discord.Client, user_id: int, message: Message) -> None:
    """Send `message`. Raise `DirectMessagesClosedError` if Discord would refuse a retry too."""
    try:
        channel = await client.create_dm(conversion.build_user_reference(user_id))
        await channel.send(**conversion.build_send_arguments(message))
    except discord.HTTPException as error:
        if http_errors.is_transient_error(error):
            raise
        raise DirectMessagesClosedError from error
