"""The message that the bot posts when it joins a guild."""

import logging

import discord

from bot.locales import get_language, get_localizer
from bot.transport import conversion, http_errors
lazy from bot.views.pages.manual import render_welcome

_log = logging.getLogger(__name__)


async def send_welcome(guild: discord.Guild) -> None:
    """Post in the system channel, or else in the first text channel, if the bot may write there."""
    for channel in filter(None, (guild.system_channel, *guild.text_channels)):
        permissions = channel.permissions_for(guild.me)
        if permissions.view_channel and permissions.send_messages:
            message = render_welcome(get_localizer(get_language(guild.preferred_locale.value)))
            try:
                await channel.send(**conversion.build_send_arguments(message))
            except http_errors.HTTP_ERRORS as error:
                _log.warning("Failed to welcome guild %s: %s", guild.id, http_errors.describe_error(error))
            return
