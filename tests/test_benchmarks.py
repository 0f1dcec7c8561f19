"""The benchmarks run and cover what they claim to. No test asserts a duration."""

import asyncio

import pytest

from benchmarks import (
    attack_cost,
    auto_play,
    command_latency,
    history_length,
    idle_memory,
    isolation,
    map_cost,
    map_render,
    opponent,
    peak_memory,
    throughput,
)
from benchmarks.report import GOALS, BenchmarkResults
from benchmarks.timing_client import COMMANDS
from bot.commands import registry


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    database = tmp_path_factory.mktemp("benchmark") / "long.db"
    asyncio.run(history_length.write_histories(database, seed=1, steps=100))
    return database


async def test_tour_covers_every_command_autocomplete_and_component(history):
    # A case that fails or gets no response raises, and an autocomplete case counts only if it has choices.
    findings = await command_latency.measure_command_latency(history, seed=1, rounds=1, forecast_seconds=4)

    expected_cases = {f"/{path}" for path in COMMANDS} | {f"[{route}]" for route in registry.build_router().components}
    expected_cases |= {
        f"/{path} {option.display_name}?"
        for path, command in COMMANDS.items()
        for option in command.parameters
        if option.autocomplete
    }
    assert {case.partition(" (")[0] for case in findings.cases} == expected_cases
    assert not any(findings.cases[case]["aside"] for case in ("/odds", "/gm undo", "/gm auto"))


async def test_an_attack_calls_discord_once_and_a_prompted_one_twice(tmp_path):
    findings = await attack_cost.count_api_calls(tmp_path, seed=1, action_count=60)
    assert findings.metrics == {"calls_per_attack": 1, "calls_per_prompted_attack": 2}
    assert 0 < findings.details["reaction_calls_per_prompt"] <= 8


async def test_isolation_is_measured_while_turns_are_computed_and_pictures_drawn(tmp_path):
    findings = await isolation.measure_isolation(tmp_path, seed=1, arena_count=2, rounds=1, attack_count=5)
    assert findings.to_json().keys() == {"isolation_p99_vs_floor", "details"}
    assert findings.details["isolation_turns_a_second"] > 0 < findings.details["isolation_pictures_a_second"]


def test_the_other_parts_run_and_fill_their_keys(tmp_path, history):
    findings = BenchmarkResults()
    findings.merge_results(peak_memory.measure_peak_rss(tmp_path, seed=1, stored_count=60, active_count=6))
    findings.merge_results(idle_memory.measure_idle_rss(tmp_path))
    findings.merge_results(asyncio.run(attack_cost.measure_latency(tmp_path, seed=1, rounds=1)))
    findings.merge_results(asyncio.run(attack_cost.measure_size_growth(tmp_path, seed=1, rounds=1)))
    findings.merge_results(asyncio.run(history_length.measure_length_growth(history, seed=1, rounds=3)))
    findings.merge_results(asyncio.run(auto_play.measure_turn_latency(tmp_path, seed=1, rounds=1)))
    findings.merge_results(asyncio.run(auto_play.measure_forecast_error(tmp_path, seed=1, fight_count=2)))
    findings.merge_results(throughput.measure_throughput(tmp_path, seed=1, rounds=1, fight_count=3, action_count=30))
    findings.merge_results(asyncio.run(map_cost.measure_map_latency(tmp_path, seed=1, rounds=1)))
    findings.merge_results(map_render.measure_map_render(seed=1, move_count=1))
    findings.merge_results(opponent.measure_strength(seed=1, match_count=2))
    findings.merge_results(opponent.compare_levels(seed=1, match_count=2))

    other_keys = {"slowest_vs_floor", "isolation_p99_vs_floor", "calls_per_attack", "calls_per_prompted_attack"}
    assert findings.to_json().keys() == GOALS.keys() - other_keys | {"details"}
    assert findings.details["refused_share"] < 0.05
    assert findings.details["actions_under_rss"] > 100
    assert "throughput_vs_plain" in findings.format_text()
