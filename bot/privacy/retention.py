"""Erases a guild's data once the bot has been out of the guild for `guild_retention_days`.

The time of each removal is kept in the metadata table. A removal that happened while the bot was offline is dated when
`check_guilds` first notices it. discord.py keeps an unavailable guild in its cache, so an outage is never a removal.
"""

import asyncio
import logging
from datetime import timedelta

import discord
from discord.utils import utcnow

from bot.privacy.erasure_worker import ErasureWorker
from bot.settings import Settings
from bot.store import Store, guild_erasure
from bot.store.privacy.erasure_queue import ErasureRequest

_KEY_PREFIX = "removed."
_NOT_A_MEMBER_CODES = (10004, 50001)
"""Unknown Guild and Missing Access. A 403 or 404 without either code can come from a proxy or an IP ban."""
_log = logging.getLogger(__name__)


class GuildRetention:
    def __init__(self, client: discord.Client, settings: Settings, store: Store, worker: ErasureWorker) -> None:
        self._client = client
        self._settings = settings
        self._store = store
        self._worker = worker
        self._active_guild_ids: set[int] = set()
        self._lock = asyncio.Lock()

    def record_interaction(self, guild_id: int | None) -> None:
        """Count `guild_id` as present at the next check. A guild can use the commands without having the bot user."""
        if guild_id:
            self._active_guild_ids.add(guild_id)

    async def record_removal(self, guild_id: int) -> None:
        self._active_guild_ids.discard(guild_id)
        await self._store.metadata.set_value(f"{_KEY_PREFIX}{guild_id}", str(int(utcnow().timestamp())))

    async def cancel_removal(self, guild_id: int) -> None:
        await self._store.metadata.delete_value(f"{_KEY_PREFIX}{guild_id}")

    async def check_guilds(self) -> None:
        """Compare the stored guilds of this process's shards with Discord's list, and erase the expired ones."""
        async with self._lock:
            stored_ids = await guild_erasure.list_guild_ids(self._store.database)
            removal_times = {
                int(key): int(value) for key, value in (await self._store.metadata.list_values(_KEY_PREFIX)).items()
            }
            for guild_id in filter(self._settings.serves_guild, stored_ids | removal_times.keys()):
                # The guild cache is incomplete until every shard of this process is ready.
                if not self._client.is_ready():
                    return
                is_present = self._is_present(guild_id)
                self._active_guild_ids.discard(guild_id)
                if guild_id not in removal_times:
                    if not is_present:
                        await self.record_removal(guild_id)
                elif is_present or guild_id not in stored_ids:
                    await self.cancel_removal(guild_id)
                elif self._is_expired(removal_times[guild_id]) and await self._confirm_removal(guild_id):
                    _log.info("Erasing guild %s, whose retention period has ended", guild_id)
                    await self._worker.erase_data([ErasureRequest(guild_id)])
                    await self.cancel_removal(guild_id)

    def _is_present(self, guild_id: int) -> bool:
        return guild_id in self._active_guild_ids or self._client.get_guild(guild_id) is not None

    def _is_expired(self, removed_at: int) -> bool:
        retention = timedelta(days=self._settings.guild_retention_days)
        return bool(retention) and utcnow().timestamp() >= removed_at + retention.total_seconds()

    async def _confirm_removal(self, guild_id: int) -> bool:
        """Ask Discord's REST API, because the guild cache is stale while the gateway is disconnected."""
        try:
            await self._client.fetch_guild(guild_id, with_counts=False)
        except discord.HTTPException as error:
            if error.code not in _NOT_A_MEMBER_CODES:
                raise
            return not self._is_present(guild_id)
        return False
