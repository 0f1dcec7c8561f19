"""Tasks that outlive their caller."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from rules.core.errors import UserError

_log = logging.getLogger(__name__)


class BackgroundTasks:
    """Holds references to its tasks, logs their exceptions, and can wait for all of them."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    def create_task[T](self, coroutine: Coroutine[Any, Any, T], *, eager_start: bool = False) -> asyncio.Task[T]:
        """With `eager_start`, `coroutine` runs until its first suspension before this returns."""
        task = asyncio.create_task(coroutine, eager_start=eager_start)
        self._tasks.add(task)
        task.add_done_callback(self._on_task_done)
        return task

    def _on_task_done(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, UserError):
            _log.error("A background task failed", exc_info=error)

    async def drain_tasks(self, timeout: float) -> None:
        """Wait up to `timeout` seconds, then cancel pending tasks."""
        if self._tasks and timeout:
            await asyncio.wait(self._tasks, timeout=timeout)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
