"""Measures throughput with many concurrent fights, each acting as soon as it has its previous response."""

import asyncio
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, contextmanager
from pathlib import Path
from random import Random

from benchmarks.baseline_workloads import create_users, start_plain_fights, time_plain
from benchmarks.baselines.plain_baseline import PlainBot
from benchmarks.bot_runner import run_bot
from benchmarks.fight_scenario import FIGHTER_COUNT, FightScenario, time_concurrent_fights
from benchmarks.report import BenchmarkResults
from benchmarks.timing import Timing, compute_median_ratio
from fake_discord.api import CallKind
from fake_discord.client import FakeDiscord


@contextmanager
def _enter_on_own_loop[T](context_manager: AbstractAsyncContextManager[T]) -> Iterator[tuple[asyncio.Runner, T]]:
    """Enter `context_manager` on a separate event loop, which is suspended while the other bot is timed."""
    stack = AsyncExitStack()
    with asyncio.Runner() as runner:
        try:
            yield runner, runner.run(stack.enter_async_context(context_manager))
        finally:
            runner.run(stack.aclose())


def measure_throughput(
    directory: Path, seed: int, rounds: int = 5, fight_count: int = 200, action_count: int = 30
) -> BenchmarkResults:
    """Compare the bot's throughput with the plain baseline's.

    Board edits that become due while the baseline runs are made, and timed, in the bot's next round.
    """
    users, rng, database_path = create_users(fight_count), Random(seed), directory / "busy.db"
    with (
        _enter_on_own_loop(run_bot(database_path, users, seed)) as (bot_loop, running_bot),
        _enter_on_own_loop(FakeDiscord(PlainBot(directory / "plain.db", seed), users)) as (plain_loop, plain_discord),
    ):
        plain_loop.run(start_plain_fights(plain_discord, users, FIGHTER_COUNT))
        scenarios = [bot_loop.run(FightScenario(running_bot, user, seed).start_fight(FIGHTER_COUNT)) for user in users]
        calls = running_bot.fake_discord.api.call_counts.copy()
        pairs = [
            (
                bot_loop.run(time_concurrent_fights(scenarios, action_count)),
                plain_loop.run(time_plain(plain_discord, users, FIGHTER_COUNT, action_count // 10, rng)),
            )
            for _ in range(rounds)
        ]
        calls = running_bot.fake_discord.api.call_counts - calls
        step_count = sum(scenario.record.fight.step for scenario in scenarios)
    total_timing = Timing.merge_all(bot_timing for bot_timing, _ in pairs)
    return BenchmarkResults(
        {
            "throughput_vs_plain": compute_median_ratio(
                (bot_timing.per_second, baseline_timing.per_second) for bot_timing, baseline_timing in pairs
            )
        },
        {"busy fights": total_timing, "plain": Timing.merge_all(baseline_timing for _, baseline_timing in pairs)},
        {
            "refused_share": 1 - len(total_timing.latencies) / (rounds * fight_count * action_count),
            "posts_an_action": calls[CallKind.POST] / len(total_timing.latencies),
            "board_edits": calls[CallKind.EDIT],
            "bytes_a_step": database_path.stat().st_size // step_count,
        },
    )
