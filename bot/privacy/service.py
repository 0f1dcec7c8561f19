"""The erasure worker, guild retention and image cleanup of one process, with their periodic tasks."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

import discord
from discord.utils import utcnow

from bot.privacy.erasure_worker import ErasureWorker
from bot.privacy.retention import GuildRetention
from bot.sessions.manager import SessionManager
from bot.sessions.tasks import BackgroundTasks
from bot.store import image_cleanup

_QUEUE_POLL_INTERVAL_SECONDS = 2.0
_RETENTION_CHECK_INTERVAL_SECONDS = 3600.0
_IMAGE_CLEANUP_INTERVAL_SECONDS = 12 * 3600.0
_log = logging.getLogger(__name__)


class PrivacyService:
    def __init__(self, client: discord.Client, sessions: SessionManager) -> None:
        self.erasure_worker = ErasureWorker(sessions)
        self.retention = GuildRetention(client, sessions.settings, sessions.store, self.erasure_worker)
        self._client = client
        self._sessions = sessions
        self._tasks = BackgroundTasks()

    def start_tasks(self) -> None:
        self._tasks.create_task(_run_periodically(self.erasure_worker.apply_requests, _QUEUE_POLL_INTERVAL_SECONDS))
        self._tasks.create_task(_run_periodically(self._check_retention, _RETENTION_CHECK_INTERVAL_SECONDS))
        self._tasks.create_task(_run_periodically(self.delete_unused_images, _IMAGE_CLEANUP_INTERVAL_SECONDS))

    async def delete_unused_images(self) -> None:
        store, timestamp = self._sessions.store, int(utcnow().timestamp())
        for guild_id, image_hash in await image_cleanup.list_candidates(store.database, timestamp):
            if self._sessions.settings.serves_guild(guild_id):
                await image_cleanup.delete_if_unused(store.database, guild_id, image_hash, timestamp)
        store.images.clear_cache()

    async def close(self) -> None:
        await self._tasks.drain_tasks(0)
        await self.erasure_worker.close()

    async def _check_retention(self) -> None:
        await self._client.wait_until_ready()
        await self.retention.check_guilds()


async def _run_periodically(job: Callable[[], Awaitable[None]], interval_seconds: float) -> None:
    while True:
        try:
            await job()
        except Exception as error:
            _log.warning("%s failed and will be retried: %r", job.__name__, error)
        await asyncio.sleep(interval_seconds)
