"""Starts, stops and loads the `jubyo` process."""

import asyncio
import contextlib
import signal

from tests.support.process.audit import audit_database
from tests.support.process.fight_driver import FightDriver, create_gm_contexts

UNTHROTTLED_ENVIRONMENT = frozendict(BOARD_INTERVAL="0.05", BOARD_EDITS_A_SECOND="1000", ACTIONS_A_MINUTE="1000000")
_MAX_CONCURRENT_SETUPS = 20


class BotProcess:
    """Runs `jubyo` in `directory`, against the `LoopbackDiscord` `discord` and the database at `database_url`."""

    def __init__(self, discord, directory, database_url):
        self.discord, self.directory, self.database_url = discord, directory, database_url
        self.process = None

    @property
    def log(self):
        return (self.directory / "jubyo.log").read_text(encoding="utf-8", errors="replace")

    async def start_process(self, *, shard_count=1, is_throttled=False, **overrides):
        """Launch the bot with the environment `overrides`. Return the process once `shard_count` new shards connect."""
        sessions = self.discord.gateway.sessions
        previous_count = len(sessions)
        environment = {"DATABASE_URL": self.database_url, **({} if is_throttled else UNTHROTTLED_ENVIRONMENT)}
        process = self.process = await self.discord.launch_bot(self.directory, **environment | overrides)

        def has_connected():
            return sum(session.socket is not None for session in sessions[previous_count:]) == shard_count

        await self.discord.wait_until(lambda: process.returncode is not None or has_connected(), timeout=60)
        assert process.returncode is None, self.log
        return process

    async def stop_process(self, signal_number=signal.SIGTERM):
        """Send `signal_number` and return the exit code."""
        self.process.send_signal(signal_number)
        return await asyncio.wait_for(self.process.wait(), 30)

    async def run_cli(self, *arguments, **overrides):
        """Run a separate `jubyo` to completion in a new directory. Return its exit code and output."""
        directory = self.directory / f"run-{len(list(self.directory.glob('run-*')))}"
        directory.mkdir()
        environment = {"DATABASE_URL": self.database_url} | overrides
        process = await self.discord.launch_bot(directory, *map(str, arguments), **environment)
        exit_code = await asyncio.wait_for(process.wait(), 60)
        return exit_code, (directory / "jubyo.log").read_text(encoding="utf-8")

    async def start_fights(self, count):
        """Begin a fight in each of `count` guilds, and return their drivers."""
        semaphore = asyncio.Semaphore(_MAX_CONCURRENT_SETUPS)  # The setup is not the load under test.

        async def start_fight(gm):
            async with semaphore:
                return await FightDriver(self.discord, gm).start_fight()

        return await asyncio.gather(*map(start_fight, create_gm_contexts(count)))

    async def audit_database(self):
        return await audit_database(self.discord, self.database_url)

    @contextlib.asynccontextmanager
    async def generate_load(self, drivers):
        """Make each of `drivers` send interactions back to back until the block exits."""

        async def play_actions(driver):
            for _ in range(10_000):
                await driver.play_next_action()

        tasks = [asyncio.create_task(play_actions(driver)) for driver in drivers]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            for result in await asyncio.gather(*tasks, return_exceptions=True):
                assert not isinstance(result, Exception), result
