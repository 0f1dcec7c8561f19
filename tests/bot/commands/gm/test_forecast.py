"""/gm forecast and its worker process."""

import asyncio
import subprocess
import sys

import pytest

from bot.interactions.forecast_runner import MAX_FORECASTS_PER_MINUTE, ForecastRunner
from rules.core.errors import UserError
from tests.support.game import list_alt_texts


async def test_forecast_is_gm_only(game):
    await game.gm("fight start")
    assert "two sides" in (await game.gm("gm forecast")).error
    await game.aki("fight join", name="**Aki", brawl=9, weapon="sword")
    await game.gm("gm add", name="Lurker", side="Cult", hidden=True)
    assert "Only a GM" in (await game.aki("gm forecast")).error
    response = await game.gm("gm forecast")
    for line in ("playouts", "Side 2 (Cult)", "1. \\*\\*Aki", "at level **normal**", "Margin of error: ±"):
        assert line in response.private
    assert not response.public and response.messages[0].attachments and "Victory" in list_alt_texts(game)[-1]
    assert "at level **hard**" in (await game.gm("gm forecast", level="hard")).private
    assert not game.env.bot.forecast_runner.runner.processes


@pytest.fixture
async def fight(game):
    await game.start_skirmish()
    return (await game.load_record()).fight


async def test_forecast_runner_close_fails_running_and_queued_forecasts(fight):
    runner = ForecastRunner(60)
    tasks = [asyncio.create_task(runner.run_forecast(1, user_id, fight)) for user_id in range(2)]
    await asyncio.sleep(0)
    with pytest.raises(UserError, match=r"forecast\.busy"):
        await runner.run_forecast(1, 9, fight)
    runner.close()
    results = await asyncio.gather(*tasks, return_exceptions=True)
    assert [result.reason for result in results] == ["forecast.failed"] * 2
    assert not runner.runner.processes


async def test_forecast_has_a_timeout_and_a_rate_limit(fight):
    runner = ForecastRunner(0)
    for _ in range(MAX_FORECASTS_PER_MINUTE):
        with pytest.raises(UserError, match=r"forecast\.too_slow"):
            await runner.run_forecast(1, 1, fight)
    with pytest.raises(UserError, match="too_fast"):
        await runner.run_forecast(1, 1, fight)


def test_worker_imports_no_other_bot_module():
    script = "import sys, bot.simulation_worker; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {module for module in modules if module.startswith(("bot.", "discord", "sqlalchemy"))} == {
        "bot.simulation_worker"
    }
