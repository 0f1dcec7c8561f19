"""Entry point of `python -m benchmarks`."""

import argparse
import asyncio
import json
import os
import platform
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from benchmarks import (
    attack_cost,
    auto_play,
    command_latency,
    disk_sync,
    history_length,
    idle_memory,
    isolation,
    map_cost,
    map_render,
    opponent,
    peak_memory,
    throughput,
)
from benchmarks.report import BenchmarkResults
from bot.hosting.server import configure_interpreter

# These take minutes and fill no key, so they run only when `--only` names them.
_OPTIONAL_BENCHMARKS = ("levels",)


def build_benchmarks(directory: Path, seed: int) -> dict[str, Callable[[], BenchmarkResults]]:
    """Return the function that runs each benchmark, by name, in execution order."""

    @cache
    def get_history_database() -> Path:
        asyncio.run(history_length.write_histories(directory / "long.db", seed))
        return directory / "long.db"

    return {
        "memory": lambda: peak_memory.measure_peak_rss(directory, seed),
        "idle": lambda: idle_memory.measure_idle_rss(directory),
        "latency": lambda: asyncio.run(attack_cost.measure_latency(directory, seed)),
        "size": lambda: asyncio.run(attack_cost.measure_size_growth(directory, seed)),
        "calls": lambda: asyncio.run(attack_cost.count_api_calls(directory, seed)),
        "length": lambda: asyncio.run(history_length.measure_length_growth(get_history_database(), seed)),
        "turn": lambda: asyncio.run(auto_play.measure_turn_latency(directory, seed)),
        "forecast": lambda: asyncio.run(auto_play.measure_forecast_error(directory, seed)),
        "throughput": lambda: throughput.measure_throughput(directory, seed),
        "slowest": lambda: asyncio.run(command_latency.measure_command_latency(get_history_database(), seed)),
        "isolation": lambda: asyncio.run(isolation.measure_isolation(directory, seed)),
        "map": lambda: asyncio.run(map_cost.measure_map_latency(directory, seed)),
        "picture": lambda: map_render.measure_map_render(seed),
        "opponent": lambda: opponent.measure_strength(seed),
        "levels": lambda: opponent.compare_levels(seed),
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Measure the bot against its baselines.")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--seed", type=int, default=0, help="the seed for generating fights")
    parser.add_argument("--only", nargs="+", choices=build_benchmarks(Path(), 0), help="run only these benchmarks")
    # The system's temporary directory is often a RAM disk, where a sync costs nothing.
    parser.add_argument(
        "--folder", type=Path, default=Path(), help="a directory on the disk to use (default: the current one)"
    )
    options = parser.parse_args()
    if not (options.folder.is_dir() and os.access(options.folder, os.W_OK)):
        parser.error(f"{options.folder} is not a writable directory")
    configure_interpreter()
    machine = f"{platform.platform()}, {os.cpu_count()} cores"
    software = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    results = BenchmarkResults(details={"machine": machine, "software": software, "seed": options.seed})
    with tempfile.TemporaryDirectory(prefix=".benchmark-", dir=options.folder.resolve()) as directory:
        results.merge_results(BenchmarkResults(details={"disk_sync_ms": disk_sync.measure_sync_ms(Path(directory))}))
        for name, measure in build_benchmarks(Path(directory), options.seed).items():
            if name in (options.only or ()) or not (options.only or name in _OPTIONAL_BENCHMARKS):
                print(f"Measuring: {name}", file=sys.stderr)
                results.merge_results(measure())
    print(json.dumps(results.to_json()) if options.json else results.format_text())


if __name__ == "__main__":
    main()
