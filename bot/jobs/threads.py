"""Runs jobs in a thread pool, with one queue per guild."""

import asyncio
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from bot.jobs.child import NICE_INCREMENT
from bot.jobs.queues import GuildQueues


def _lower_thread_priority() -> None:
    # Only Linux applies `nice` to the calling thread instead of the whole process.
    if sys.platform == "linux":
        os.nice(NICE_INCREMENT)


class ThreadRunner:
    """A queue occupies at most one thread. One that holds `max_jobs` jobs refuses another with `busy_reason`.

    If `is_background`, the threads have the low priority of a child process.
    """

    def __init__(
        self, name: str, thread_count: int, max_jobs: int, busy_reason: str, *, is_background: bool = False
    ) -> None:
        self._pool = ThreadPoolExecutor(thread_count, name, _lower_thread_priority if is_background else None)
        self._queues = GuildQueues(max_jobs, busy_reason)

    async def run_job[T](self, queue_id: int, job: Callable[[], T]) -> T:
        """Return `job()`, called in a thread after the earlier jobs of `queue_id`."""
        async with self._queues.acquire(queue_id):
            return await asyncio.get_running_loop().run_in_executor(self._pool, job)
