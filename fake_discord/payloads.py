"""Builders of Discord API objects, as JSON."""

import itertools
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import discord

Json = dict[str, Any]

BOT_ID = 900_000_000_000_000_001
"""The id of the bot's user and of its application."""
OWNER_ID = 900_000_000_000_000_002
EPHEMERAL = discord.MessageFlags.ephemeral.flag
LOADING = discord.MessageFlags.loading.flag
MEMBER_PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    embed_links=True,
    attach_files=True,
    add_reactions=True,
    read_message_history=True,
    use_application_commands=True,
).value
_FIXED_TIMESTAMP = "2024-01-01T00:00:00+00:00"
_sequence_numbers = itertools.count()


def generate_snowflake() -> int:
    """Return a new id that encodes its creation time, as Discord's do."""
    return (time.time_ns() // 1_000_000 - discord.utils.DISCORD_EPOCH) << 22 | next(_sequence_numbers) % (1 << 22)


@dataclass(frozen=True, slots=True)
class UserContext:
    """A user and their channel. A guild's shard is `(guild >> 22) % shard_count`."""

    guild_id: int = 1 << 50
    channel_id: int = 2 << 50
    user_id: int = 3 << 50
    locale: str = "en-US"
    guild_locale: str = "en-US"
    permissions: int = MEMBER_PERMISSIONS
    bot_permissions: int = MEMBER_PERMISSIONS
    role_ids: tuple[int, ...] = ()
    is_private_thread: bool = False
    """Whether interactions describe the channel as a private thread, which the bot has not joined."""
    is_locked_thread: bool = False


@dataclass(frozen=True, slots=True)
class Attachment:
    id: int
    filename: str
    url: str
    data: bytes = field(repr=False)


@dataclass(slots=True, eq=False)
class Message:
    """A message sent by the bot. `versions` holds its body after each edit; the last is current."""

    id: int
    channel_id: int
    versions: list[Json]
    is_deleted: bool = False
    reactions: list[str] = field(default_factory=list)

    @property
    def body(self) -> Json:
        return self.versions[-1]

    @property
    def flags(self) -> int:
        return self.body.get("flags") or 0

    @property
    def is_ephemeral(self) -> bool:
        return bool(self.flags & EPHEMERAL)

    @property
    def custom_ids(self) -> list[str]:
        return [component["custom_id"] for component in iter_components(self.body)]


def iter_components(parent: Json) -> Iterator[Json]:
    """Yield the buttons, menus and inputs of a message or a modal."""
    for child in (*(parent.get("components") or ()), parent.get("component"), parent.get("accessory")):
        if child is not None:
            if "custom_id" in child:
                yield child
            yield from iter_components(child)


def build_user(user_id: int) -> Json:
    return {
        "id": str(user_id),
        "username": f"user{user_id % 10_000}",
        "global_name": None,
        "discriminator": "0",
        "avatar": None,
        "bot": user_id == BOT_ID,
    }


def build_membership(roles: Iterable[int] = (), permissions: int = MEMBER_PERMISSIONS) -> Json:
    return {
        "roles": [str(role_id) for role_id in roles],
        "permissions": str(permissions),
        "joined_at": _FIXED_TIMESTAMP,
        "flags": 0,
        "deaf": False,
        "mute": False,
    }


def build_member(user_context: UserContext) -> Json:
    return build_membership(user_context.role_ids, user_context.permissions) | {
        "user": build_user(user_context.user_id)
    }


def build_role(role_id: int, name: str = "role") -> Json:
    return {"id": str(role_id), "name": name, "permissions": str(MEMBER_PERMISSIONS), "position": 0}


def build_channel(guild_id: int, channel_id: int) -> Json:
    return {
        "id": str(channel_id),
        "guild_id": str(guild_id),
        "type": discord.ChannelType.text.value,
        "name": "table",
        "position": 0,
        "permission_overwrites": [],
    }


def build_interaction_channel(user_context: UserContext) -> Json:
    channel = build_channel(user_context.guild_id, user_context.channel_id)
    if not (user_context.is_private_thread or user_context.is_locked_thread):
        return channel
    kind = discord.ChannelType.private_thread if user_context.is_private_thread else discord.ChannelType.public_thread
    return channel | {
        "type": kind.value,
        "parent_id": str(user_context.guild_id),
        "owner_id": str(OWNER_ID),
        "message_count": 0,
        "member_count": 2,
        "thread_metadata": {
            "archived": False,
            "locked": user_context.is_locked_thread,
            "auto_archive_duration": 1440,
            "archive_timestamp": _FIXED_TIMESTAMP,
        },
    }


def build_guilds(user_contexts: Iterable[UserContext]) -> list[Json]:
    """Build a GUILD_CREATE event for each guild in `user_contexts`."""
    contexts_by_guild: dict[int, dict[int, UserContext]] = {}
    for user_context in user_contexts:
        contexts_by_guild.setdefault(user_context.guild_id, {})[user_context.channel_id] = user_context
    return [
        {
            "id": str(guild_id),
            "name": "server",
            "unavailable": False,
            "owner_id": str(OWNER_ID),
            "preferred_locale": next(iter(channels.values())).guild_locale,
            "member_count": 2,
            "roles": [build_role(guild_id, "@everyone")],
            "members": [build_membership() | {"user": build_user(BOT_ID)}],
            "channels": [build_channel(guild_id, channel_id) for channel_id in channels],
        }
        for guild_id, channels in contexts_by_guild.items()
    ]


def build_ready(guilds: Iterable[Json], shard: tuple[int, int] = (0, 1)) -> Json:
    return {
        "v": 10,
        "user": build_user(BOT_ID),
        "application": {"id": str(BOT_ID), "flags": 0},
        "guilds": [{"id": guild["id"], "unavailable": True} for guild in guilds],
        "shard": list(shard),
    }


def build_application() -> Json:
    return {
        "id": str(BOT_ID),
        "name": "Jubyo",
        "description": "",
        "icon": None,
        "bot_public": True,
        "bot_require_code_grant": False,
        "owner": build_user(OWNER_ID),
        "verify_key": "",
        "flags": 0,
    }


def build_attachment(file: Attachment) -> Json:
    return {
        "id": str(file.id),
        "filename": file.filename,
        "size": len(file.data),
        "url": file.url,
        "proxy_url": file.url,
    }


def build_message(message: Message) -> Json:
    body = message.body
    return {
        "id": str(message.id),
        "channel_id": str(message.channel_id),
        "author": build_user(BOT_ID),
        "type": 0,
        "content": body.get("content") or "",
        "embeds": body.get("embeds") or [],
        "components": body.get("components") or [],
        "attachments": [build_attachment(file) for file in body.get("files", ())],
        "flags": message.flags,
        "timestamp": _FIXED_TIMESTAMP,
        "edited_timestamp": None,
        "mentions": [],
        "mention_roles": [],
        "mention_everyone": False,
        "pinned": False,
        "tts": False,
    }
