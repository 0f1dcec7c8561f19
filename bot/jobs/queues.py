"""Per-server queues in front of a shared pool of workers."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from rules.core.errors import UserError


class GuildQueues:
    """Admits one job per server at a time, so a server occupies at most one worker and a FIFO pool is round-robin.

    A server that already has `max_jobs` running or waiting is refused with `busy_reason`.
    """

    def __init__(self, max_jobs: int, busy_reason: str) -> None:
        self._max_jobs = max_jobs
        self._busy_reason = busy_reason
        self._job_counts: Counter[int] = Counter()
        self._locks: dict[int, asyncio.Lock] = {}

    @asynccontextmanager
    async def acquire(self, guild_id: int) -> AsyncIterator[None]:
        """Wait until the earlier jobs of `guild_id` have finished."""
        if self._job_counts[guild_id] >= self._max_jobs:
            raise UserError(self._busy_reason)
        self._job_counts[guild_id] += 1
        try:
            async with self._locks.setdefault(guild_id, asyncio.Lock()):
                yield
        finally:
            self._job_counts[guild_id] -= 1
            if not self._job_counts[guild_id]:
                del self._job_counts[guild_id], self._locks[guild_id]
