"""Background board updates: coalesced per channel, and rate limited across the bot."""

import asyncio
import logging
import time

from bot.sessions.board_state import BoardState
from bot.sessions.opponent.selection import find_auto_turn
from bot.sessions.publisher import ResultPublisher, log_render_errors
from bot.sessions.session import ChannelSession
from bot.sessions.tasks import BackgroundTasks
from bot.store.fights.journal import Journal
from bot.store.fights.record import FightRecord
from bot.transport import http_errors
from bot.transport.channel_client import ChannelClient
from bot.transport.circuit_breaker import ChannelBlockedError
from bot.transport.slot_schedule import SlotSchedule
from bot.views.common.message import File
from bot.views.fight import board
from rules.core.errors import UserError

_log = logging.getLogger(__name__)
_MAX_BACKOFF_SECONDS = 300.0


async def _sleep_until(deadline: float) -> None:
    if (delay := deadline - time.perf_counter()) > 0:
        await asyncio.sleep(delay)


class BoardUpdater:
    """Edits a board at most once per `interval` seconds and in `edit_slots`, and posts a new one in `post_slots`.

    Times are those of `time.perf_counter`, which is the same in every task, also where the loop's clock is simulated.
    """

    def __init__(
        self,
        channel_client: ChannelClient,
        publisher: ResultPublisher,
        journal: Journal,
        interval: float,
        edit_slots: SlotSchedule,
        post_slots: SlotSchedule,
    ) -> None:
        self._channel_client = channel_client
        self._publisher = publisher
        self._journal = journal
        self._interval = interval
        self._edit_slots = edit_slots
        self._post_slots = post_slots
        self._tasks = BackgroundTasks()
        self._is_closed = False

    def schedule_update(self, session: ChannelSession) -> None:
        """Start a task, unless one is running, that sends what the channel lacks and saves the delivery state."""
        if not (session.board.is_updating or self._is_closed):
            session.board.start_updating()
            self._tasks.create_task(self._run_update_loop(session))

    async def close(self) -> None:
        self._is_closed = True
        await self._tasks.drain_tasks(0)

    async def save_delivery_state(self, session: ChannelSession) -> None:
        """Persist what the channel has been sent, and whether a restart must resume the fight."""
        if session.record and session.is_loaded:
            has_work = session.board.is_stale or session.delivery.has_pending_steps or session.deadlines.has_timer
            has_work = has_work or find_auto_turn(session.record) is not None
            needs_resume = has_work and session.channel_access.is_reachable
            await self._journal.save_delivery_state(
                session.record, session.build_delivery_state(), is_pending=needs_resume
            )

    async def _run_update_loop(self, session: ChannelSession) -> None:
        backoff, saved_progress = 0.0, None
        try:
            while True:
                if session.needs_update:
                    await self._wait_for_slot(session.board, backoff)
                    should_retry = not await self._try_update(session)
                    backoff = min(_MAX_BACKOFF_SECONDS, 2 * backoff + self._interval + 1) if should_retry else 0
                needs_update = session.needs_update
                step = session.record.fight.step if session.record else None
                progress = (step, session.delivery.last_delivered_step, session.board.message_id, needs_update)
                if progress != saved_progress:
                    saved_progress = progress
                    await self._try_save(session)
                elif not needs_update:
                    return
        finally:
            session.board.stop_updating()

    async def _try_save(self, session: ChannelSession) -> None:
        """A failure must not end the update loop, which may have been given more work during the write."""
        try:
            await self.save_delivery_state(session)
        except Exception:
            _log.exception("Failed to save the delivery state of channel %s", session.channel_id)

    async def _wait_for_slot(self, state: BoardState, backoff: float) -> None:
        """Wait until the next update is allowed. A new board waits for neither the interval nor the edits."""
        if backoff:
            await _sleep_until(state.updated_at + backoff)
        await state.wait_for_repost(state.updated_at + self._interval - time.perf_counter())
        if not state.needs_repost:
            if state.edit_slot_at is None:
                state.edit_slot_at = self._edit_slots.reserve_slot(time.perf_counter())
            await state.wait_for_repost(state.edit_slot_at - time.perf_counter())
        if state.needs_repost:
            await _sleep_until(self._post_slots.reserve_slot(time.perf_counter()))
        else:
            state.edit_slot_at = None
        state.record_attempt(time.perf_counter())

    async def _try_update(self, session: ChannelSession) -> bool:
        """Send the update with the highest priority, rendered from the current state. Return false to retry later."""
        try:
            if session.record and session.delivery.needs_resend:
                await self._publisher.resend_failed_steps(session, session.record)
            elif session.board.has_old_messages and not (session.record and session.board.needs_repost):
                await self._channel_client.close_message(session.channel_access, *session.board.pop_old_message())
            elif session.record and session.board.is_stale:
                await self._refresh_board(session, session.record)
        except ChannelBlockedError:
            pass
        except UserError:
            # The guild's queue of pictures is full.
            return False
        except http_errors.HTTP_ERRORS as error:
            if http_errors.is_transient_error(error):
                return False
            _log.error("Discord rejected a message for channel %s: %r", session.channel_id, error)
            session.channel_access.suspend_requests()
        except Exception:
            _log.exception("Failed to update channel %s", session.channel_id)
            return False
        return True

    async def _refresh_board(self, session: ChannelSession, record: FightRecord) -> None:
        """Edit or repost the board. If it cannot be rendered, it stays as it is until the next step.

        An ended fight has an aftermath instead, which is never edited.
        """
        if not record.fight.state.is_over:
            message_id = session.board.message_id
            picture = await self._publisher.render_board_picture(session, record)
            if session.board.message_id != message_id or not session.has_fight(record.id):
                return
            with log_render_errors(session):
                if session.board.needs_repost or not await self._edit_board(session, record, picture):
                    await self._publisher.send_board(session, record, picture)
                    return
        session.board.complete_repost(record.fight.step)
        session.board.set_stale(session.record is not record)

    async def _edit_board(self, session: ChannelSession, record: FightRecord, picture: File | None) -> bool:
        """Edit the board to show `record`. Return false if there is no board that can show it."""
        message_id = session.board.message_id
        if not message_id:
            return False
        rendered = board.render_board(session.get_public_render_context(record), picture)
        keeps_files = picture is not None and hash(picture) == session.board.picture_hash
        # If the edit fails, it is unknown which picture the message has.
        session.board.picture_hash = None
        try:
            is_edited = await self._channel_client.edit_message(
                session.channel_access, message_id, rendered, keeps_files=keeps_files
            )
        except http_errors.HTTP_ERRORS as error:
            if http_errors.get_error_code(error) not in http_errors.UNEDITABLE_MESSAGE_CODES:
                raise
            if session.record is record:
                session.board.set_message(None)
            return False
        if picture and is_edited and session.board.message_id == message_id:
            session.board.picture_hash = hash(picture)
        return is_edited
