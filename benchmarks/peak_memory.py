"""Measures peak memory use in a dedicated process."""

import asyncio
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from random import Random

from sqlalchemy import create_engine, insert, literal, select

from benchmarks.baseline_workloads import create_users
from benchmarks.bot_runner import run_bot
from benchmarks.fight_scenario import FIGHTER_COUNT, FightScenario, time_concurrent_fights
from benchmarks.report import BenchmarkResults
from bot.hosting.server import configure_interpreter
from bot.preload import preload_async_engine
from bot.store import schema
from fake_discord.payloads import UserContext

_CHANNELS_PER_GUILD = 4
_ORIGINAL_FIGHT_COUNT = 50


def measure_peak_rss(
    directory: Path, seed: int, stored_count: int = 10_000, active_count: int = 1000
) -> BenchmarkResults:
    """Measure peak RSS with many stored fights, some of them active.

    Run this benchmark first: on Linux a child process inherits its parent's peak.
    """
    database_path = directory / "memory.db"
    with ProcessPoolExecutor(1, get_context("spawn"), preload_async_engine, max_tasks_per_child=1) as executor:
        executor.submit(_populate_database, database_path, seed, stored_count).result()
        return executor.submit(_measure_peak_memory, database_path, seed, stored_count, active_count).result()


def _populate_database(database_path: Path, seed: int, stored_count: int) -> None:
    """Start a few fights through the bot, and copy their rows to the other channels."""
    users = create_users(stored_count, _CHANNELS_PER_GUILD)
    original_ids = asyncio.run(_start_fights(database_path, users[:_ORIGINAL_FIGHT_COUNT], seed))
    engine = create_engine(f"sqlite:///{database_path}")
    with engine.begin() as connection:
        connection.execute(schema.fights.update().values(unsettled=False))
        for fight_id, user in list(enumerate(users))[_ORIGINAL_FIGHT_COUNT:]:
            fight_columns = {
                "id": fight_id,
                "guild": user.guild_id,
                "channel": user.channel_id,
                "open_in": user.channel_id,
            }
            for key_column, overrides in (
                (schema.fights.c.id, fight_columns),
                (schema.fighters.c.fight, {"fight": fight_id}),
                (schema.steps.c.fight, {"fight": fight_id}),
            ):
                columns = [
                    literal(overrides[column.name]) if column.name in overrides else column
                    for column in key_column.table.c
                ]
                copy_query = select(*columns).where(key_column == original_ids[fight_id % _ORIGINAL_FIGHT_COUNT])
                connection.execute(insert(key_column.table).from_select(list(key_column.table.c), copy_query))
    engine.dispose()


async def _start_fights(database_path: Path, users: list[UserContext], seed: int) -> list[int]:
    async with run_bot(database_path, users, seed) as running_bot:
        return [(await FightScenario(running_bot, user, seed).start_fight(FIGHTER_COUNT)).record.id for user in users]


def _measure_peak_memory(database_path: Path, seed: int, stored_count: int, active_count: int) -> BenchmarkResults:
    async def play_fights() -> dict[str, float]:
        users = create_users(stored_count, _CHANNELS_PER_GUILD)
        async with run_bot(database_path, users, seed, max_messages=1) as running_bot:
            initial_rss_mb = _get_peak_rss_mb()
            # The idle users, and a generator for each scenario, would add 5 MiB that no bot holds.
            users[:], rng = users[:: stored_count // active_count], Random(seed)
            scenarios = [await FightScenario(running_bot, user, rng).load_fight() for user in users]
            timing = await time_concurrent_fights(scenarios, 20)
        return {"rss_mb_before_fights": initial_rss_mb, "actions_under_rss": len(timing.latencies)}

    configure_interpreter()
    details = asyncio.run(play_fights())
    return BenchmarkResults({"rss_mb": _get_peak_rss_mb()}, {}, details)


def _get_peak_rss_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
