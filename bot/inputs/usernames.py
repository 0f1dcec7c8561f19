"""Usernames for autocomplete labels, which show no mentions, and for lists, where a mention may show as a raw id."""

import asyncio
import re
from collections.abc import Collection
from contextlib import suppress

import discord
from msgspec.structs import replace

from bot.transport import http_errors
from bot.views.common.message import Message
from bot.views.common.text import escape_markdown

_CACHE_SIZE = 4096
_FETCH_TIMEOUT_SECONDS = 1.0
_MAX_USERS_PER_MESSAGE = 25
_MENTION = re.compile(r"<@(\d+)>")
_cache: dict[int, str] = {}


async def fetch_usernames(client: discord.Client, user_ids: Collection[int]) -> dict[int, str]:
    """Return the username of each of `user_ids`, or its id as text if Discord does not answer in time."""

    async def fetch_username(user_id: int) -> None:
        with suppress(*http_errors.HTTP_ERRORS):
            async with asyncio.timeout(_FETCH_TIMEOUT_SECONDS):
                _cache[user_id] = (await client.fetch_user(user_id)).name

    if len(_cache) >= _CACHE_SIZE:
        _cache.clear()
    await asyncio.gather(*(fetch_username(user_id) for user_id in user_ids if user_id not in _cache))
    return {user_id: _cache.get(user_id, str(user_id)) for user_id in user_ids}


async def replace_mentions(client: discord.Client, message: Message) -> Message:
    """Return `message` with each mention replaced by `@username`. A user whose name is unavailable stays a mention."""
    user_ids = list(dict.fromkeys(map(int, _MENTION.findall(message.content))))[:_MAX_USERS_PER_MESSAGE]
    usernames = await fetch_usernames(client, user_ids)

    def format_user(mention: re.Match[str]) -> str:
        username = usernames.get(int(mention[1]), mention[1])
        return mention[0] if username == mention[1] else escape_markdown(f"@{username}")

    return replace(message, content=_MENTION.sub(format_user, message.content))
