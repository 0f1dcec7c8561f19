"""Compares loading a fight with a long history and one with a short history."""

from pathlib import Path

from benchmarks.baseline_workloads import create_users
from benchmarks.bot_runner import run_bot
from benchmarks.fight_scenario import FIGHTER_COUNT, FightScenario
from benchmarks.report import BenchmarkResults
from benchmarks.timing import Timing, compute_median_ratio

LONG_FIGHT_GM, SHORT_FIGHT_GM = create_users(2)


async def write_histories(database_path: Path, seed: int, steps: int = 10_000) -> None:
    """Play and store one fight of `steps` steps, and one of `steps // 100`."""
    async with run_bot(database_path, [LONG_FIGHT_GM, SHORT_FIGHT_GM], seed) as running_bot:
        for user, step_count in ((LONG_FIGHT_GM, steps), (SHORT_FIGHT_GM, steps // 100)):
            scenario = await FightScenario(running_bot, user, seed).start_fight(FIGHTER_COUNT)
            while scenario.record.fight.step < step_count:
                await scenario.play_action()


async def _time_uncached_action(scenario: FightScenario) -> Timing:
    await scenario.load_fight()
    # As after an eviction, the next command has to read the fight from the database.
    scenario.session.invalidate_record()
    with Timing().measure_time() as timing:
        action = await scenario.play_action()
    if action.is_committed:
        timing.add_exchange(action.exchange)
    return timing


async def measure_length_growth(database_path: Path, seed: int, rounds: int = 60) -> BenchmarkResults:
    """Compare the first command after a cache eviction in the two fights of `write_histories`."""
    async with run_bot(database_path, [LONG_FIGHT_GM, SHORT_FIGHT_GM], seed) as running_bot:
        scenarios = [FightScenario(running_bot, user, seed) for user in (LONG_FIGHT_GM, SHORT_FIGHT_GM)]
        timings = [[await _time_uncached_action(scenario) for scenario in scenarios] for _ in range(rounds)]
    pairs = [(long, short) for long, short in timings if long.latencies and short.latencies]
    return BenchmarkResults(
        {"length_growth": compute_median_ratio((long.median_ms, short.median_ms) for long, short in pairs)},
        {
            "first command, 100 steps": Timing.merge_all(short for _, short in pairs),
            "first command, 10,000 steps": Timing.merge_all(long for long, _ in pairs),
        },
    )
