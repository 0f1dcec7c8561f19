import pytest

from bot.app import create_bot
from bot.demo.user_locales import patch_user_locales
from bot.settings import Settings
from tests.support import discord_limits
from tests.support.dice import ScriptedDice
from tests.support.game import GameFixture, create_test_database


@pytest.fixture
def dice():
    """Return dice that are seeded, unless a test scripts the rolls: `dice.script(attack=12)`."""
    return ScriptedDice(seed=1)


@pytest.fixture
async def settings(tmp_path):
    async with create_test_database(tmp_path) as url:
        yield Settings(database_url=url, board_interval=0, board_edits_a_second=1e6, actions_a_minute=10**6)


@pytest.fixture
def simcord_bot(settings, dice):
    return create_bot(settings, dice)


@pytest.fixture
async def game(simcord_env, settings, dice, monkeypatch):
    """Yield a `GameFixture`. On teardown, check every request that the bot sent against Discord's limits."""
    game = GameFixture(simcord_env, settings, dice, monkeypatch)
    with patch_user_locales(lambda user_id: game.locales.get(user_id, "en-US")):
        yield game
    await simcord_env.bot.shut_down()
    discord_limits.check_requests(simcord_env.http_requests)
