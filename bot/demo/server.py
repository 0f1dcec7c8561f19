"""Runs the real bot on a simulated Discord in the browser, with an arena fight already started."""

import asyncio
import contextlib
import locale
import math
import tempfile
import time
import webbrowser
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path
from unittest import mock

import simcord
from aiohttp import web
from simcord.preview import Preview

from bot.app import create_bot
from bot.demo.clock import ClockSynchronizer, patch_timers
from bot.demo.page import append_overrides
from bot.demo.scenario import DemoScenario
from bot.demo.user_locales import patch_user_locales
from bot.locales import get_language, get_localizer
from bot.settings import Settings
from rules.dice.sources import Dice

_LOCALES = frozendict(en="en-US", ja="ja")


@contextlib.asynccontextmanager
async def open_demo(
    language: str, port: int | None = None, dice: Dice | None = None, get_time: Callable[[], float] = time.monotonic
) -> AsyncIterator[Preview]:
    """Serve the demo on the loopback interface, with a temporary database."""
    with (
        tempfile.TemporaryDirectory(prefix="jubyo-demo-") as directory,
        patch_user_locales(lambda _: _LOCALES[language]),
    ):
        # The constructor ignores the environment and .env, so the demo cannot touch the real database.
        # Board updates are not rate-limited: simcord never settles while one waits for its slot.
        settings = Settings(
            database_url=f"sqlite:///{Path(directory, 'demo.db')}", board_interval=0, board_edits_a_second=math.inf
        )
        bot = create_bot(settings, dice)
        async with simcord.run(bot, check_errors=False, settle_timeout=30) as env, contextlib.AsyncExitStack() as stack:
            stack.enter_context(patch_timers(env))
            stack.push_async_callback(bot.shut_down)
            scenario = DemoScenario(env, get_localizer(language))
            await scenario.start_arena()
            preview = env.preview(
                scenario.channel, viewers=scenario.viewers, layout="channel", locale=_LOCALES[language], port=port
            )
            synchronizer = ClockSynchronizer(preview, get_time, before_refresh=scenario.offer_other_modes)
            middlewares = [synchronizer.handle_request, append_overrides]
            # The preview builds its aiohttp application on entry, and has no parameter for middleware.
            with mock.patch.object(web, "Application", partial(web.Application, middlewares=middlewares)):
                await stack.enter_async_context(preview)
            yield preview


async def _serve_demo(language: str, port: int | None, *, open_browser: bool) -> None:
    async with open_demo(language, port) as preview:
        print(get_localizer(language)("demo.ready"), preview.url, sep="\n", flush=True)
        if open_browser:
            await asyncio.to_thread(webbrowser.open, preview.url)
        await preview.wait_closed()


def run_demo(language: str | None, port: int | None, open_browser: bool) -> None:
    """Serve the demo until it is closed or interrupted. `language` defaults to that of the system locale."""
    language = language or get_language((locale.getlocale()[0] or "").lower())
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(_serve_demo(language, port, open_browser=open_browser))
