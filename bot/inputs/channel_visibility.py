"""Whether a user can view a channel of their server. A channel counts as not viewable unless that is established."""

from collections.abc import Iterable

import discord

from bot.interactions.context import InteractionContext
from bot.transport import http_errors

MAX_FETCHED_CHANNELS = 200
"""The limit per command. Each fetch may return 403, and Discord bans a host that receives too many of those."""

type _Channel = discord.abc.GuildChannel | discord.Thread


def can_view_cached_channel(ctx: InteractionContext, channel_id: int) -> bool:
    """Return whether the cache alone shows that the user can view `channel_id`. It makes no request."""
    member = ctx.interaction.user
    if channel_id == ctx.channel_id:
        return True
    if not isinstance(member, discord.Member):
        return False
    if member.guild_permissions.administrator:
        return True
    channel = member.guild.get_channel_or_thread(channel_id)
    return channel is not None and _has_access(member, channel, is_thread_member=False)


async def find_viewable_channels(ctx: InteractionContext, channel_ids: Iterable[int]) -> set[int]:
    """Return those of `channel_ids` that the user can view, fetching archived threads and private threads' members."""
    distinct_ids = dict.fromkeys(channel_ids)
    viewable_ids = {channel_id for channel_id in distinct_ids if can_view_cached_channel(ctx, channel_id)}
    member = ctx.interaction.user
    if isinstance(member, discord.Member):
        unresolved_ids = [channel_id for channel_id in distinct_ids if channel_id not in viewable_ids]
        for channel_id in unresolved_ids[:MAX_FETCHED_CHANNELS]:
            if await _fetch_access(member, channel_id):
                viewable_ids.add(channel_id)
    return viewable_ids


async def _fetch_access(member: discord.Member, channel_id: int) -> bool:
    guild = member.guild
    try:
        channel = guild.get_channel_or_thread(channel_id) or await guild.fetch_channel(channel_id)
        if _has_access(member, channel, is_thread_member=False):
            return True
        if isinstance(channel, discord.Thread) and _has_access(member, channel, is_thread_member=True):
            await channel.fetch_member(member.id)  # Raises NotFound for a non-member.
            return True
    except http_errors.HTTP_ERRORS:
        return False
    return False


def _has_access(member: discord.Member, channel: _Channel, *, is_thread_member: bool) -> bool:
    """Return whether `member` can view `channel`.

    `Thread.permissions_for` ignores that a private thread admits only its members and those who manage threads.
    """
    if not isinstance(channel, discord.Thread):
        return channel.permissions_for(member).view_channel
    if channel.parent is None:
        return False
    permissions = channel.parent.permissions_for(member)
    return permissions.view_channel and (not channel.is_private() or is_thread_member or permissions.manage_threads)
