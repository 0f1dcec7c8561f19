"""Benchmarks of a single attack: its latency, how that scales with the fighter count, and its Discord API calls."""

import asyncio
import statistics
from itertools import cycle, islice
from pathlib import Path

from benchmarks.baseline_workloads import create_users, time_floor
from benchmarks.baselines.floor_baseline import FloorBot
from benchmarks.bot_runner import run_bot
from benchmarks.fight_scenario import FIGHTER_COUNT, FightScenario
from benchmarks.report import BenchmarkResults
from benchmarks.timing import Timing, compute_median_ratio
from fake_discord.api import CallKind
from fake_discord.client import FakeDiscord
from fake_discord.payloads import Json

_ATTACKS_PER_ROUND = 50


async def _time_attacks(scenario: FightScenario, *, only_mid_turn: bool = False) -> tuple[Timing, list[Json]]:
    """Play until `_ATTACKS_PER_ROUND` attacks are timed. Return their timing and their interactions."""
    timing = Timing()
    attacks: list[Json] = []
    while len(attacks) < _ATTACKS_PER_ROUND:
        with Timing().measure_time() as action_timing:
            action = await scenario.play_action()
        if action.is_attack and (action.is_mid_turn or not only_mid_turn):
            action_timing.add_exchange(action.exchange)
            timing = Timing.merge_all((timing, action_timing))
            attacks.append(action.interaction)
    return timing, attacks


async def measure_latency(directory: Path, seed: int, rounds: int = 60) -> BenchmarkResults:
    """Compare the median latency of an attack with that of the floor baseline."""
    users = create_users(6)
    async with (
        run_bot(directory / "latency.db", users, seed) as running_bot,
        FakeDiscord(FloorBot(directory / "floor.db"), users) as floor_discord,
    ):
        scenarios = [await FightScenario(running_bot, user, seed).start_fight(FIGHTER_COUNT) for user in users]
        pairs = []
        for round_index in range(rounds):
            bot_timing, attacks = await _time_attacks(scenarios[round_index % len(scenarios)])
            pairs.append((bot_timing, await time_floor(floor_discord, attacks)))
    return BenchmarkResults(
        {
            "latency_vs_floor": compute_median_ratio(
                (bot_timing.median_ms, baseline_timing.median_ms) for bot_timing, baseline_timing in pairs
            )
        },
        {
            "attack": Timing.merge_all(bot_timing for bot_timing, _ in pairs),
            "floor": Timing.merge_all(baseline_timing for _, baseline_timing in pairs),
        },
    )


async def measure_size_growth(directory: Path, seed: int, rounds: int = 36) -> BenchmarkResults:
    """Compare attacks among 200 fighters and among 8.

    Only mid-turn attacks count, because turns end more often in a small fight, which would lower the ratio.
    """
    users = create_users(12)
    async with run_bot(directory / "size.db", users, seed) as running_bot:
        scenarios = [
            await FightScenario(running_bot, user, seed).start_fight(8 if index % 2 else 200)
            for index, user in enumerate(users)
        ]
        timings = []
        for scenario in islice(cycle(scenarios), 2 * rounds):
            timing, _ = await _time_attacks(scenario, only_mid_turn=True)
            timings.append(timing)
    large_timings, small_timings = timings[::2], timings[1::2]
    return BenchmarkResults(
        {
            "size_growth": compute_median_ratio(
                (large_timing.median_ms, small_timing.median_ms)
                for large_timing, small_timing in zip(large_timings, small_timings, strict=True)
            )
        },
        {"attack among 8": Timing.merge_all(small_timings), "attack among 200": Timing.merge_all(large_timings)},
    )


async def count_api_calls(directory: Path, seed: int, action_count: int = 400) -> BenchmarkResults:
    """Count the API calls per attack. Board edits are never due here, so every call belongs to an action.

    Adding and removing a prompt's emoji happens in the background, and is reported apart, for a prompt that gets them.
    """
    (user,) = create_users(1)
    unprompted_counts: list[int] = []
    prompted_counts: list[int] = []
    reaction_counts: list[int] = []
    async with run_bot(
        directory / "calls.db", [user], seed, board_interval=1e9, board_edits_a_second=1e9
    ) as running_bot:
        scenario = await FightScenario(running_bot, user, seed).start_fight(FIGHTER_COUNT)
        api_calls = running_bot.fake_discord.api.call_counts
        for _ in range(action_count):
            await asyncio.sleep(0.002)
            initial_calls, action = api_calls.copy(), await scenario.play_action()
            is_attack, counts = action.is_attack, unprompted_counts
            while scenario.record.fight.state.prompts:
                await asyncio.sleep(0.002)
                action, counts = await scenario.play_action(), prompted_counts
            await asyncio.sleep(0.002)
            if is_attack and action.is_mid_turn:
                calls = api_calls - initial_calls
                counts.append(calls.total() - calls[CallKind.REACTION])
                if counts is prompted_counts:
                    reaction_counts.append(calls[CallKind.REACTION])
    return BenchmarkResults(
        {
            "calls_per_attack": statistics.mean(unprompted_counts),
            "calls_per_prompted_attack": statistics.mean(prompted_counts),
        },
        details={"reaction_calls_per_prompt": round(statistics.mean(reaction_counts), 1)},
    )
