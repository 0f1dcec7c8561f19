"""The composition root: builds the Discord client and its services."""

import asyncio
import hashlib
from random import SystemRandom
from typing import Any
from weakref import WeakSet

import discord
from discord import app_commands
from msgspec import json

from bot.commands import registry
from bot.commands.fight import defend
from bot.commands.general import welcome
from bot.interactions import component_dispatch, slash
from bot.interactions.context import CommandContext
from bot.interactions.forecast_runner import ForecastRunner
from bot.interactions.rate_limit import RateLimiter
from bot.locales import LANGUAGES, get_localizer
from bot.privacy.service import PrivacyService
from bot.sessions.manager import SessionManager
from bot.settings import Settings
from bot.store import Store
from rules.core.errors import UserError
from rules.dice.sources import Dice, RandomDice

PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    embed_links=True,
    attach_files=True,
    add_reactions=True,
    read_message_history=True,
)
_HANDLER_DRAIN_TIMEOUT_SECONDS = 3.0
_ACTIONS_PER_SPEECH = 60
"""How many actions one speech or portrait change is worth, for the rate limit."""
_ROUTED_INTERACTION_TYPES = (discord.InteractionType.component, discord.InteractionType.modal_submit)


class _CommandTree(app_commands.CommandTree["Jubyo"]):
    async def interaction_check(self, interaction: discord.Interaction[Jubyo], /) -> bool:
        return self.client.accept_interaction()

    async def on_error(self, interaction: discord.Interaction[Jubyo], error: app_commands.AppCommandError) -> None:
        """Log a handler's exception, which the user has been told of. Other errors mean a stale command list."""
        if isinstance(error, app_commands.CommandInvokeError):
            await super().on_error(interaction, error)
        elif interaction.type is discord.InteractionType.application_command:
            await CommandContext(interaction).run_handler(_reject_stale_command)


async def _reject_stale_command() -> None:
    raise UserError("stale.command")


class Jubyo(discord.Client):
    """The Discord client, which owns the services that handlers use."""

    def __init__(self, settings: Settings, dice: Dice, **shard_options: Any) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, reactions=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            **shard_options,
        )
        self.settings = settings
        self.dice = dice
        self.sessions = SessionManager(settings, Store(settings.database_url), dice, self)
        self.privacy = PrivacyService(self, self.sessions)
        self.rate_limiter = RateLimiter(settings.actions_a_minute)
        self.roleplay_limiter = RateLimiter(max(1, settings.actions_a_minute // _ACTIONS_PER_SPEECH))
        self.forecast_runner = ForecastRunner(settings.forecast_seconds)
        self._handler_tasks: WeakSet[asyncio.Task[Any]] = WeakSet()
        self._is_accepting = False
        self.tree = _CommandTree(self)
        self.router = registry.build_router()
        for command in slash.build_commands(self.router, registry.GROUP_PERMISSIONS):
            self.tree.add_command(command)

    async def setup_hook(self) -> None:
        await self.sessions.store.database.open()
        await self.tree.set_translator(slash.Translator())
        if self.settings.serves_guild(0):
            await self._sync_commands()
        self.sessions.resume_fights()
        self._is_accepting = True

    async def connect(self, *, reconnect: bool = True) -> None:
        self.privacy.start_tasks()
        await super().connect(reconnect=reconnect)

    async def _sync_commands(self) -> None:
        """Sync the command tree only if it has changed or Discord has lost it, because syncing is rate limited."""
        assert self.application_id
        commands = self.tree.get_commands()
        definitions = [
            [command.to_dict(self.tree) for command in commands],
            [get_localizer(language).phrases for language in LANGUAGES],
        ]
        digest = hashlib.sha256(json.encode(definitions, order="sorted")).hexdigest()
        metadata, key = self.sessions.store.metadata, f"commands.{self.application_id}"
        if digest != await metadata.get_value(key) or len(await self.tree.fetch_commands()) != len(commands):
            await self.tree.sync()
            await metadata.set_value(key, digest)

    def accept_interaction(self) -> bool:
        """Return whether the bot accepts interactions, and if so, make shutdown wait for the current task."""
        if self._is_accepting and (task := asyncio.current_task()):
            self._handler_tasks.add(task)
        return self._is_accepting

    async def on_shard_disconnect(self, shard_id: int) -> None:
        self.sessions.scheduler.suspend_timers(shard_id)

    async def on_shard_connect(self, shard_id: int) -> None:
        self.sessions.scheduler.resume_timers(shard_id)

    async def on_shard_resumed(self, shard_id: int) -> None:
        self.sessions.scheduler.resume_timers(shard_id)

    # A sharded client dispatches the next three events for every shard, and an unsharded one dispatches only them.
    async def on_disconnect(self) -> None:
        if self.settings.shard_count is None:
            await self.on_shard_disconnect(0)

    async def on_connect(self) -> None:
        if self.settings.shard_count is None:
            await self.on_shard_connect(0)

    async def on_resumed(self) -> None:
        if self.settings.shard_count is None:
            await self.on_shard_resumed(0)

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self.privacy.retention.cancel_removal(guild.id)
        await welcome.send_welcome(guild)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        await self.privacy.retention.record_removal(guild.id)

    async def on_interaction(self, interaction: discord.Interaction[Jubyo]) -> None:
        """Route components and modal submissions. The command tree handles commands and autocomplete."""
        self.privacy.retention.record_interaction(interaction.guild_id)
        if interaction.type in _ROUTED_INTERACTION_TYPES and self.accept_interaction():
            await component_dispatch.dispatch_component(self.router, interaction)

    async def on_raw_reaction_add(self, reaction: discord.RawReactionActionEvent) -> None:
        if self.accept_interaction():
            await defend.handle_reaction(self, self.user.id if self.user else 0, reaction)

    async def close(self) -> None:
        await self.shut_down()
        await super().close()

    async def shut_down(self) -> None:
        """Finish running handlers and close the database, while Discord is still reachable."""
        self.forecast_runner.close()
        await self.privacy.close()
        await self.sessions.close()
        self._is_accepting = False
        if pending_tasks := [task for task in self._handler_tasks if not task.done()]:
            await asyncio.wait(pending_tasks, timeout=_HANDLER_DRAIN_TIMEOUT_SECONDS)
        await self.sessions.store.database.close()


class ShardedJubyo(Jubyo, discord.AutoShardedClient):
    pass


def create_bot(settings: Settings, dice: Dice | None = None) -> Jubyo:
    """Return a client, sharded if `settings` requires it. `dice` defaults to the system's random source."""
    dice = dice or RandomDice(SystemRandom())
    if settings.shard_count is None:
        return Jubyo(settings, dice)
    return ShardedJubyo(settings, dice, shard_count=settings.shard_count, shard_ids=settings.shard_ids)
