import os

import pytest

from tests.support.game import create_test_database
from tests.support.process.bot_process import BotProcess
from tests.support.process.fight_driver import create_gm_contexts
from tests.support.process.loopback_discord import TOKEN, LoopbackDiscord


@pytest.fixture
async def database_url(tmp_path):
    async with create_test_database(tmp_path) as url:
        yield url


@pytest.fixture
async def bot(tmp_path, database_url, monkeypatch):
    """Yield an unstarted `BotProcess`. On teardown, assert that no log contains a bot or interaction token."""
    if os.name == "nt":
        pytest.skip("tests of the whole process need POSIX signals")
    # On PostgreSQL, daily backups would otherwise go to the user's own data directory.
    monkeypatch.setenv("BACKUP_DIRECTORY", str(tmp_path / "backups"))
    async with LoopbackDiscord(create_gm_contexts(4)) as discord:
        yield BotProcess(discord, tmp_path, database_url)
    for log in tmp_path.rglob("jubyo.log"):
        text = log.read_text(encoding="utf-8", errors="replace")
        assert TOKEN not in text
        assert not any(f"t{exchange.id}" in text for exchange in list(discord.api.exchanges)[:1000])


@pytest.fixture
def is_long_run(request):
    return request.config.getoption("--long")
