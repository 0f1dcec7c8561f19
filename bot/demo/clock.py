"""Runs simcord's simulated clock in real time, and publishes what the bot does between two page actions."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from unittest import mock

import simcord
from aiohttp import web
from aiohttp.typedefs import Handler
from simcord.preview import Preview

from bot import timers


@contextlib.contextmanager
def patch_timers(env: simcord.Env) -> Iterator[None]:
    """Declare the bot's timers as external waits, which only `env.advance_time` completes.

    Otherwise simcord blocks each action until every timer that is due within `settle_timeout` has fired.
    """

    def start_timer(delay: float, callback: Callable[[], None]) -> timers.Timer:
        async def run_timer() -> None:
            await env.external_wait(asyncio.sleep(delay), reason="timer")
            callback()

        return asyncio.create_task(run_timer())

    with mock.patch.object(timers, "start_timer", start_timer):
        yield


class ClockSynchronizer:
    """Advances the clock of `preview` each time a page polls. `get_time` returns monotonic seconds."""

    def __init__(
        self, preview: Preview, get_time: Callable[[], float], before_refresh: Callable[[], Awaitable[None]]
    ) -> None:
        self._preview = preview
        self._get_time = get_time
        self._before_refresh = before_refresh
        self._synchronized_at = get_time()
        self._published_request_count = len(preview.env.http_requests)
        self._lock = asyncio.Lock()
        """simcord fails an operation that overlaps another, and the page does not recover from that."""

    @web.middleware
    async def handle_request(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path not in ("/api/state", "/api/action"):
            return await handler(request)
        async with self._lock:
            try:
                if request.path == "/api/state":
                    await self._synchronize_preview()
                return await handler(request)
            finally:
                # An action's duration is not counted, so a timer that it starts gets its full duration.
                self._synchronized_at = self._get_time()

    async def _synchronize_preview(self) -> None:
        env = self._preview.env
        await env.advance_time(self._get_time() - self._synchronized_at)
        # A refresh increments the page's revision, and a click on an older revision is rejected.
        if len(env.http_requests) != self._published_request_count:
            await self._before_refresh()
            await self._preview.refresh()
            self._published_request_count = len(env.http_requests)
