"""Times every command, autocomplete and component, on small and large inputs, against the floor baseline."""

import statistics
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.baseline_workloads import create_users, time_floor
from benchmarks.baselines.floor_baseline import FloorBot
from benchmarks.bot_runner import run_bot
from benchmarks.history_length import LONG_FIGHT_GM
from benchmarks.report import BenchmarkResults
from benchmarks.timing_client import create_timing_client
from benchmarks.tour import command_scenario
from fake_discord import interactions
from fake_discord.client import FakeDiscord

_SIZES = {"small": command_scenario.SMALL, "large": command_scenario.LARGE}
_LOCALES = ("en-US", "ja")


async def measure_command_latency(database_path: Path, seed: int, rounds: int = 5, **settings: Any) -> BenchmarkResults:
    """Run `CommandScenario` in a new guild at each size, `rounds` times. `database_path` holds the long fight."""
    users = create_users(2 + rounds * len(_SIZES))
    unused_users, attack = iter(users[2:]), interactions.build_command(LONG_FIGHT_GM, "attack", target="Raider 1")
    durations: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    exempt_cases = set(command_scenario.EXEMPT_CASES)
    floor_latencies: list[float] = []
    async with (
        run_bot(database_path, users, seed, max_messages=100, **settings) as running_bot,
        FakeDiscord(FloorBot(database_path.with_name("tour-floor.db")), [LONG_FIGHT_GM]) as floor_discord,
    ):
        for round_index in range(rounds):
            locale = _LOCALES[round_index % len(_LOCALES)]
            for size_name, size in _SIZES.items():
                with create_timing_client(running_bot) as client:
                    gm = replace(next(unused_users), locale=locale, guild_locale=locale)
                    for phase in command_scenario.CommandScenario(client, gm, size).list_phases():
                        await phase()
                        floor_latencies += (await time_floor(floor_discord, [attack] * 20)).latencies
                    if size is command_scenario.LARGE:
                        await command_scenario.time_long_fight_commands(client, LONG_FIGHT_GM)
                        if round_index == 0:
                            await command_scenario.time_slow_commands(client, LONG_FIGHT_GM)
                exempt_cases |= client.exempt_cases
                for case, samples in client.durations.items():
                    if samples:
                        durations[case][size_name] += samples
    floor_ms = 1000 * statistics.median(floor_latencies)
    cases = {
        case: _summarize_case(durations_by_size, floor_ms, is_exempt=case in exempt_cases)
        for case, durations_by_size in durations.items()
    }
    cases = dict(sorted(cases.items(), key=lambda item: item[1]["vs_floor"]))
    slowest_case = [case for case, row in cases.items() if not row["aside"]][-1]
    return BenchmarkResults(
        {"slowest_vs_floor": cases[slowest_case]["vs_floor"]},
        {},
        {"slowest": slowest_case, "tour_floor_ms": floor_ms},
        cases,
    )


def _summarize_case(durations_by_size: dict[str, list[float]], floor_ms: float, *, is_exempt: bool) -> dict[str, Any]:
    medians = {f"{size}_ms": round(1000 * statistics.median(samples), 2) for size, samples in durations_by_size.items()}
    return {**medians, "vs_floor": round(max(medians.values()) / floor_ms, 1), "aside": is_exempt}
