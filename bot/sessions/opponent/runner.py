"""Plans and submits the turns of automatic sides, in one background task per channel."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from bot.sessions.opponent.selection import AutoTurn, find_auto_turn
from bot.sessions.opponent.workers import OpponentWorkers
from bot.sessions.requests import PauseAuto, SessionRequest
from bot.sessions.session import ChannelSession
from bot.sessions.tasks import BackgroundTasks
from bot.store.fights.record import FightRecord
from rules.core.errors import UserError
from rules.model.actions import Pass, PlayTurn

MAX_UNATTENDED_STEPS = 20
"""The automatic steps with no user's step between them, after which the automatic sides pause."""
_SEARCH_ATTEMPTS = 2
_RETRY_DELAY_SECONDS = 15.0
_log = logging.getLogger(__name__)

type SubmitCallback = Callable[[FightRecord, SessionRequest], Awaitable[object]]
"""Submits a request, which is refused unless the given record is still current."""


class AutoTurnRunner:
    """`interval` is the minimum time in seconds between two automatic steps with no user's step between them."""

    def __init__(
        self,
        interval: float,
        *,
        load_session: Callable[[ChannelSession], Awaitable[None]],
        submit_request: SubmitCallback,
    ) -> None:
        self.workers = OpponentWorkers()
        self._interval = interval
        self._load_session = load_session
        self._submit_request = submit_request
        self._tasks = BackgroundTasks()
        self._tasks_by_session: dict[ChannelSession, asyncio.Task[None]] = {}
        self._is_closed = False

    def schedule_turn(self, session: ChannelSession) -> None:
        """Start a task, unless one is running, that plays until no automatic turn is due."""
        if find_auto_turn(session.record) and not (self._is_closed or session in self._tasks_by_session):
            self._tasks_by_session[session] = self._tasks.create_task(self._play_turns(session))
            session.pin_until_done(self._tasks_by_session[session])

    async def wait_for_turns(self, session: ChannelSession) -> None:
        """Wait until the automatic turns that are due have been played and published."""
        if task := self._tasks_by_session.get(session):
            await asyncio.wait([task])

    async def close(self) -> None:
        self._is_closed = True
        await self._tasks.drain_tasks(0)
        await self.workers.close()

    async def _play_turns(self, session: ChannelSession) -> None:
        failure_count = 0
        try:
            while not session.is_loaded or find_auto_turn(session.record):
                if session.unattended_step_count:
                    await asyncio.sleep(self._interval)
                try:
                    failure_count = await self._try_turn(session, failure_count)
                except UserError as error:
                    _log.warning("The automatic turn in channel %s was refused: %s", session.channel_id, error.reason)
                    return
                except Exception:
                    _log.exception("The automatic turn in channel %s failed", session.channel_id)
                    failure_count = _SEARCH_ATTEMPTS
                    await asyncio.sleep(_RETRY_DELAY_SECONDS)
        finally:
            del self._tasks_by_session[session]

    async def _try_turn(self, session: ChannelSession, failure_count: int) -> int:
        """Submit one step, and return the new count of consecutive failures. Raise `UserError` if a pause fails."""
        await self._load_session(session)
        record = session.record
        if record is None or (turn := find_auto_turn(record)) is None:
            return 0
        request = await self._choose_request(session, record, turn, failure_count)
        try:
            await self._submit_request(record, request)
        except UserError:
            if session.record is not record:
                return min(failure_count + 1, _SEARCH_ATTEMPTS)
            if isinstance(request, PauseAuto):
                raise
            return failure_count + 1
        session.unattended_step_count += 1
        return 0

    async def _choose_request(
        self, session: ChannelSession, record: FightRecord, turn: AutoTurn, failure_count: int
    ) -> SessionRequest:
        """Return a planned turn or, as `failure_count` rises, the default policy, then a pass, then a pause."""
        if session.unattended_step_count >= MAX_UNATTENDED_STEPS:
            return PauseAuto(is_at_limit=True)
        if failure_count < _SEARCH_ATTEMPTS:
            return await self.workers.plan_turn(session, record.fight, turn.fighter_ids, turn.level)
        fallbacks = (PlayTurn(turn.fighter_ids, level=turn.level.value), Pass(turn.fighter_ids[0]), PauseAuto())
        return fallbacks[failure_count - _SEARCH_ATTEMPTS]
