"""Measures the memory of a started bot that has no fight.

The measured process runs this module, so it imports little besides the bot and the stand-in for Discord.
"""

import asyncio
import importlib
import os
import subprocess
import sys
from pathlib import Path

from bot.preload import preload_async_engine
from fake_discord.payloads import UserContext
lazy from benchmarks.bot_runner import run_bot
lazy from benchmarks.report import BenchmarkResults
lazy from bot.hosting.server import configure_interpreter


def measure_idle_rss(directory: Path) -> BenchmarkResults:
    """Start the bot twice, and measure the second process: only the first loads Alembic, to create the database."""
    command = [sys.executable, "-m", __name__, str(directory / "idle.db")]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return BenchmarkResults({"idle_rss_mb": float(subprocess.check_output(command))})


def _get_process_tree_rss_mb() -> float:
    """Return the RSS of this process and its children, apart from the `ps` that lists them."""
    with subprocess.Popen(["ps", "-A", "-o", "pid=,ppid=,rss="], stdout=subprocess.PIPE) as process:  # noqa: S607
        rows = [map(int, line.split()) for line in process.communicate()[0].splitlines()]
    return sum(rss for pid, ppid, rss in rows if os.getpid() in (pid, ppid) and pid != process.pid) / 2**10


async def _print_idle_rss(database_path: Path) -> None:
    # These are the modules that the `jubyo` command loads before it creates the bot.
    preload_async_engine()
    importlib.import_module("bot.cli")
    configure_interpreter()
    async with run_bot(database_path, [UserContext()], 0):
        await asyncio.sleep(1)
        print(_get_process_tree_rss_mb())


if __name__ == "__main__":
    asyncio.run(_print_idle_rss(Path(sys.argv[1])))
