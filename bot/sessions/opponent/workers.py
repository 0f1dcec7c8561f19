"""The worker processes of the computer opponent."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

from bot.jobs.processes import ProcessLimits, ProcessRunner
from bot.sessions.session import ChannelSession
from bot.simulation_worker import search_turn
from rules.ai.levels import Level
from rules.core.errors import UserError
from rules.model.actions import PlayTurn
from rules.model.fight import Fight

SEARCH_LIMITS = ProcessLimits(timeout_seconds=10, memory_mib=512, max_jobs_per_server=16, idle_seconds=120)
RATING_LIMITS = ProcessLimits(timeout_seconds=60, memory_mib=512)
_log = logging.getLogger(__name__)


class OpponentWorkers:
    """Turn searches use warm processes. Ratings take seconds, so they have their own and never delay a turn."""

    def __init__(self) -> None:
        self.search_runner = ProcessRunner(SEARCH_LIMITS, busy_reason="auto.busy", failure_reason="auto.failed")
        self._rating_runner = ProcessRunner(RATING_LIMITS, busy_reason="auto.busy", failure_reason="auto.failed")

    async def plan_turn(
        self,
        session: ChannelSession,
        fight: Fight,
        fighter_ids: Sequence[int],
        level: Level,
        target_ids: Sequence[int] = (),
    ) -> PlayTurn:
        """Return the action that plays `fighter_ids` at `level`, or by the default policy if the search fails."""
        seed, open_numbers = hash((session.channel_id, fight.step)), session.guild_settings.open_numbers
        job = partial(search_turn, fight, fighter_ids, level, seed, target_ids, open_numbers=open_numbers)
        try:
            # Every DM has guild id 0, so each is queued by its channel.
            return await self.search_runner.run_job(session.guild_id or session.channel_id, job)
        except (UserError, OSError) as error:
            _log.warning("The search in channel %s failed: %r", session.channel_id, error)
            return PlayTurn(tuple(fighter_ids), tuple(target_ids), level=level.value)

    async def run_job[T](self, queue_key: int, job: Callable[[], T]) -> T:
        """Return `job()`, such as an encounter's rating. `queue_key` is the guild id or, in a DM, the user id."""
        return await self._rating_runner.run_job(queue_key, job)

    async def close(self) -> None:
        self._rating_runner.close()
        self.search_runner.close()
        await self.search_runner.stop_idle_processes()
