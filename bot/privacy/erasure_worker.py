"""Applies the erasure requests of the guilds that this process serves. See `bot.store.privacy.erasure_queue`."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from bot.sessions.manager import SessionManager
from bot.sessions.requests import TIMER_REQUESTER
from bot.sessions.tasks import BackgroundTasks
from bot.store.privacy import fight_erasure, user_tables
from bot.store.privacy.erasure_queue import ErasureQueue, ErasureRequest
from rules.core.errors import UserError
from rules.model.actions import Leave

COMPLETION_TIMEOUT_SECONDS = 30.0
_RETRY_DELAY_SECONDS = 60.0
_log = logging.getLogger(__name__)


class ErasureWorker:
    def __init__(self, sessions: SessionManager) -> None:
        self._sessions = sessions
        self._store = sessions.store
        self._queue = ErasureQueue(sessions.store.database)
        self._lock = asyncio.Lock()
        self._tasks = BackgroundTasks()
        self._retry_times: dict[str, float] = {}
        self._is_closed = False

    async def erase_data(self, requests: Iterable[ErasureRequest]) -> bool:
        """Record `requests`, and return whether they were applied before the timeout. If not, they stay queued."""
        request_keys = await self._queue.add_requests(requests)
        loop = asyncio.get_running_loop()
        deadline = loop.time() + COMPLETION_TIMEOUT_SECONDS
        await asyncio.wait([self._tasks.create_task(self.apply_requests())], timeout=COMPLETION_TIMEOUT_SECONDS)
        return await self._queue.wait_for_completion(request_keys, 0 if self._is_closed else deadline - loop.time())

    async def apply_requests(self) -> None:
        """Apply the pending requests of this process's guilds, then purge what they deleted."""
        async with self._lock:
            results = [
                await self._try_request(request_key, request)
                for request_key, request in (await self._queue.list_requests()).items()
                if self._sessions.settings.serves_guild(request.guild_id)
            ]
        if any(results):
            await self._store.database.purge_deleted_data()

    async def close(self) -> None:
        """Cancel the erasure in progress, which the next start completes."""
        self._is_closed = True
        await self._tasks.drain_tasks(0)

    async def _try_request(self, request_key: str, request: ErasureRequest) -> bool:
        """Return whether `request` was applied. One that fails is retried later, and does not block the others."""
        loop = asyncio.get_running_loop()
        if self._is_closed or loop.time() < self._retry_times.get(request_key, 0):
            return False
        try:
            if request.user_id is None:
                await self._sessions.erase_guild(request.guild_id)
            else:
                await self._erase_user(request.guild_id, request.user_id)
            self._store.images.clear_cache()
            await self._queue.remove_request(request_key)
        except Exception:
            _log.exception("An erasure in guild %s failed and will be retried", request.guild_id)
            self._retry_times[request_key] = loop.time() + _RETRY_DELAY_SECONDS
            return False
        self._retry_times.pop(request_key, None)
        return True

    async def _erase_user(self, guild_id: int, user_id: int) -> None:
        """Erase the fights before the rows, because a fight that ends adds party rows for its GMs."""
        database = self._store.database
        await self._sessions.wait_for_commits(guild_id)
        for fight in await self._store.fight_search.find_fights(user_id, guild_id):
            await self._sessions.rewrite_fight(
                guild_id, fight.channel_id, fight.id, partial(fight_erasure.erase_user, database, fight.id, user_id)
            )
            await self._remove_unowned_fighters(guild_id, fight.channel_id, fight.id)
        await user_tables.delete_rows(database, guild_id, user_id)

    async def _remove_unowned_fighters(self, guild_id: int, channel_id: int, fight_id: int) -> None:
        """If `fight_id` is an open match, remove the fighters of erased users, since it has no GM to control them."""
        record = (await self._sessions.get_session(guild_id, channel_id)).record
        if record is None or record.id != fight_id or record.access.match is None:
            return
        for fighter_id in record.access.match.entrants.keys() - record.access.owners.keys():
            # The request is refused if the match has ended or the fighter has already left.
            with suppress(UserError):
                await self._sessions.submit_request(
                    guild_id, channel_id, TIMER_REQUESTER, Leave(fighter_id), fight_id=fight_id
                )
