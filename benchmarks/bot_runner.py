"""Runs the real bot against `FakeDiscord`."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from bot.app import create_bot
from bot.sessions.manager import SessionManager
from bot.settings import Settings
from fake_discord.client import FakeDiscord
from fake_discord.payloads import UserContext
from rules.dice.sources import RandomDice

# A simulated user acts far faster than the default rate limit allows.
_UNLIMITED_RATE = 10**9


class RunningBot(NamedTuple):
    fake_discord: FakeDiscord
    sessions: SessionManager


@asynccontextmanager
async def run_bot(
    database_path: Path, users: Iterable[UserContext], seed: int, *, max_messages: int = 4, **overrides: Any
) -> AsyncIterator[RunningBot]:
    """Run the bot with default settings, ignoring the environment, except for the rate limit and `overrides`."""
    settings = Settings(database_url=f"sqlite:///{database_path}", actions_a_minute=_UNLIMITED_RATE, **overrides)
    bot = create_bot(settings, RandomDice(Random(seed)))
    async with FakeDiscord(bot, users, max_messages=max_messages) as fake_discord:
        yield RunningBot(fake_discord, bot.sessions)
