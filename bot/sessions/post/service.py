"""After each change to a fight, runs its queued actions and then sends its reminders, in one task per channel."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

import discord
from discord.utils import utcnow

from bot.sessions.post.queue import ActionQueue, SubmitCallback
from bot.sessions.post.reminders import ReminderSender
from bot.sessions.session import ChannelSession
from bot.sessions.tasks import BackgroundTasks
from bot.store.fights.journal import StepChange
from bot.store.play_by_post import PlayByPostStore
from bot.transport.channel_client import ChannelClient

_RETRY_DELAY_SECONDS = 15.0
_log = logging.getLogger(__name__)


class PlayByPostService:
    def __init__(
        self,
        store: PlayByPostStore,
        client: discord.Client,
        *,
        load_session: Callable[[ChannelSession], Awaitable[None]],
        submit_request: SubmitCallback,
    ) -> None:
        self.queue = ActionQueue(store, ChannelClient(client), submit_request)
        self.reminders = ReminderSender(store, client)
        self._store = store
        self._load_session = load_session
        self._tasks = BackgroundTasks()
        self._tasks_by_session: dict[ChannelSession, asyncio.Task[None]] = {}
        self._changed_sessions: set[ChannelSession] = set()
        self._is_closed = False

    async def load_state(self, session: ChannelSession, fight_id: int | None) -> None:
        """Cache the entries and reminders of `fight_id`. The caller holds `session.lock`."""
        session.post.entries = tuple(await self._store.load_entries(fight_id)) if fight_id else ()
        reminders = await self._store.load_reminders(fight_id) if fight_id else ()
        session.post.reminders = frozendict((reminder.user_id, reminder) for reminder in reminders)

    def record_step(self, session: ChannelSession, change: StepChange) -> None:
        """Record the author of `change`, unless it is a queued action. The caller holds `session.lock`."""
        post = session.post
        if change.entry.author_id and not post.is_queued_step(change):
            post.last_author_id, post.last_authored_at = change.entry.author_id, utcnow().timestamp()

    def schedule_update(self, session: ChannelSession) -> None:
        """Start the session's task, or make the running one repeat, if the fight has any entry or reminder."""
        if self._is_closed or not (session.post.entries or session.post.reminders):
            return
        self._changed_sessions.add(session)
        if session not in self._tasks_by_session:
            self._tasks_by_session[session] = self._tasks.create_task(self._run_updates(session))
            session.pin_until_done(self._tasks_by_session[session])

    def retry_reports(self, session: ChannelSession) -> None:
        """Report the failures that the channel could not receive until now."""
        if self.queue.find_unreported_entry(session):
            self.schedule_update(session)

    async def wait_for_updates(self, session: ChannelSession) -> None:
        """Wait until the queued actions that are due have run, and the reminders have been sent."""
        if task := self._tasks_by_session.get(session):
            await asyncio.wait([task])

    async def close(self) -> None:
        self._is_closed = True
        await self._tasks.drain_tasks(0)

    async def _run_updates(self, session: ChannelSession) -> None:
        try:
            while session in self._changed_sessions:
                self._changed_sessions.remove(session)
                try:
                    await self._update_session(session)
                except Exception:
                    _log.exception("The queued actions or reminders of channel %s failed", session.channel_id)
                    self._changed_sessions.add(session)
                    await asyncio.sleep(_RETRY_DELAY_SECONDS)
        finally:
            del self._tasks_by_session[session]

    async def _update_session(self, session: ChannelSession) -> None:
        await self._load_session(session)
        if session.record and session.record.fight.state.is_over:
            session.post.entries, session.post.reminders = (), frozendict()
            await self._store.delete_obsolete_rows()
        elif session.post.entries and await self.queue.run_next_entry(session):
            self._changed_sessions.add(session)
        else:
            await self.queue.report_failures(session)
            await self.reminders.send_reminders(session)
