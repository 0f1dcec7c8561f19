"""Runs each forecast in a child process, at a limited rate per user."""

import secrets
from functools import partial

from bot.interactions.rate_limit import RateLimiter
from bot.jobs.processes import ProcessLimits, ProcessRunner
from bot.simulation_worker import run_playouts
from rules.ai.levels import Level
from rules.core.errors import UserError
from rules.model.fight import Fight
lazy from rules.ai.forecast import Forecast

MAX_FORECASTS_PER_MINUTE = 6
_GRACE_SECONDS = 10
_MEMORY_MIB = 512


class ForecastRunner:
    def __init__(self, time_budget_seconds: float) -> None:
        self._time_budget_seconds = time_budget_seconds
        self._rate_limiter = RateLimiter(MAX_FORECASTS_PER_MINUTE)
        limits = ProcessLimits(time_budget_seconds + _GRACE_SECONDS, _MEMORY_MIB, max_jobs_per_server=2)
        self.runner = ProcessRunner(limits, busy_reason="forecast.busy", failure_reason="forecast.failed")

    async def run_forecast(
        self, guild_id: int, user_id: int, fight: Fight, level: Level = Level.NORMAL, *, open_numbers: bool = False
    ) -> Forecast:
        self._rate_limiter.check_limit(user_id)
        forecast = await self.runner.run_job(
            guild_id,
            partial(
                run_playouts, fight, level, secrets.randbits(63), self._time_budget_seconds, open_numbers=open_numbers
            ),
        )
        if not forecast.playout_count:
            raise UserError("forecast.too_slow")
        return forecast

    def close(self) -> None:
        self.runner.close()
