"""Runs jobs in separate interpreters, under limits of time and memory.

`multiprocessing` would import the bot's main module into the child, and with it Discord and the database.
"""

import asyncio
import logging
import math
import os
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bot import timers
from bot.jobs import child
from bot.jobs.queues import GuildQueues
from rules.core.errors import UserError

_IMPORT_ROOT = Path(child.__file__).parents[2]
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ProcessLimits:
    """`timeout_seconds` and `memory_mib` apply to each job. `max_jobs_per_server` includes the waiting jobs.

    A process waits up to `idle_seconds` for another job. With 0, each job has a fresh process.
    """

    timeout_seconds: float
    memory_mib: int
    max_processes: int = 2
    max_jobs_per_server: int = 4
    idle_seconds: float = 0


class ProcessRunner:
    """Runs jobs in child processes.

    Raises `UserError` with `busy_reason` if a server's queue is full, and with `failure_reason` if a job has no result.
    """

    def __init__(self, limits: ProcessLimits, *, busy_reason: str, failure_reason: str) -> None:
        self._limits = limits
        self._failure_reason = failure_reason
        self._queues = GuildQueues(limits.max_jobs_per_server, busy_reason)
        self._slots = asyncio.Semaphore(limits.max_processes)
        self._is_closed = False
        self.processes: set[Process] = set()
        self._idle_timers: dict[Process, timers.Timer] = {}
        self._stop_tasks: set[asyncio.Task[None]] = set()

    async def run_job[T](self, guild_id: int, job: Callable[[], T]) -> T:
        """Return `job()`, or raise its `UserError`. The child imports only the modules that the pickled `job` names."""

        async def get_job() -> Callable[[], T]:
            return job

        return await self.load_and_run_job(guild_id, get_job)

    async def load_and_run_job[T](self, guild_id: int, load_job: Callable[[], Awaitable[Callable[[], T]]]) -> T:
        """As `run_job`, for large arguments: `load_job` is awaited only when the job is next in its queue."""
        async with self._queues.acquire(guild_id):
            request = await asyncio.to_thread(pickle.dumps, await load_job())
            async with self._slots:
                response = await self._run_process(request)
        result: T | UserError = await asyncio.to_thread(pickle.loads, response)
        if isinstance(result, UserError):
            raise result
        return result

    async def _run_process(self, request: bytes) -> bytes:
        limits, response = self._limits, None
        process = await self._acquire_process()
        try:
            if not self._is_closed:
                with suppress(TimeoutError, ConnectionError, asyncio.IncompleteReadError):
                    response = await asyncio.wait_for(_exchange_messages(process, request), limits.timeout_seconds)
        finally:
            if response is None or self._is_closed or not limits.idle_seconds:
                await self._stop_process(process)
            else:
                self._idle_timers[process] = timers.start_timer(
                    limits.idle_seconds, partial(self._expire_process, process)
                )
        if response is not None:
            return response
        _log.warning("A job's process exited with status %s (%s, %s)", process.returncode, self._failure_reason, limits)
        raise UserError(self._failure_reason)

    async def _acquire_process(self) -> Process:
        """Return the most recently used idle process that is alive, or else a new one."""
        while self._idle_timers:
            process, timer = self._idle_timers.popitem()
            timer.cancel()
            if process.returncode is None:
                return process
            await self._stop_process(process)
        limits = self._limits
        arguments = ("-m", child.__name__, str(limits.memory_mib * 2**20), str(math.ceil(limits.timeout_seconds)))
        # NumPy and SciPy otherwise reserve about 80 MiB of address space per core, which counts as the job's memory.
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        process = await asyncio.create_subprocess_exec(
            sys.executable, *arguments, stdin=PIPE, stdout=PIPE, cwd=_IMPORT_ROOT, env=environment
        )
        self.processes.add(process)
        return process

    def _expire_process(self, process: Process) -> None:
        self._idle_timers.pop(process).cancel()
        task = asyncio.create_task(self._stop_process(process))
        self._stop_tasks.add(task)
        task.add_done_callback(self._stop_tasks.discard)

    async def _stop_process(self, process: Process) -> None:
        _kill_process(process)
        await process.communicate()  # `wait` alone can block on a full pipe.
        self.processes.discard(process)

    async def stop_idle_processes(self) -> None:
        """Stop the idle processes now, and wait until they have exited."""
        for process in list(self._idle_timers):
            self._expire_process(process)
        await asyncio.gather(*self._stop_tasks)

    def close(self) -> None:
        """Fail the running jobs and the waiting ones."""
        self._is_closed = True
        for process in self.processes:
            _kill_process(process)


async def _exchange_messages(process: Process, request: bytes) -> bytes:
    assert process.stdin
    assert process.stdout
    process.stdin.write(child.LENGTH_PREFIX.pack(len(request)))
    process.stdin.write(request)
    await process.stdin.drain()
    (response_length,) = child.LENGTH_PREFIX.unpack(await process.stdout.readexactly(child.LENGTH_PREFIX.size))
    return await process.stdout.readexactly(response_length)


def _kill_process(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
