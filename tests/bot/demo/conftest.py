import contextlib
import secrets
from random import Random

import aiohttp
import pytest

from bot.demo.server import open_demo
from tests.support.demo_page import DemoPage, ManualClock


@pytest.fixture
def open_page(dice, monkeypatch):
    """Return a context manager that serves the demo and yields a `DemoPage`. On exit, it raises the bot's errors."""
    monkeypatch.setattr(secrets, "randbits", Random(1).getrandbits)

    @contextlib.asynccontextmanager
    async def open_page(language="en"):
        clock = ManualClock()
        async with (
            open_demo(language, dice=dice, get_time=clock.get_time) as preview,
            aiohttp.ClientSession() as client,
        ):
            page = DemoPage(preview, client, clock)
            await page.load_page()
            yield page
            preview.env.raise_errors()

    return open_page
