"""Edits and runs queued actions. They are not steps, so nothing that reads the journal or the fight can see them."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from bot.sessions.post import selection
from bot.sessions.publisher import DELIVERY_ERRORS
from bot.sessions.requests import TIMER_REQUESTER, Requester, SessionRequest, TogglePause
from bot.sessions.session import ChannelSession
from bot.store.fights.record import FightRecord
from bot.store.play_by_post import PlayByPostStore, QueueEntry
from bot.transport.channel_client import ChannelClient
from bot.views.fight import queue_panel
from rules.core.errors import UserError
from rules.engine.action_queue import resolve_action
from rules.visibility.fight_view import FightView

_SHUTDOWN_REASONS = ("restarting", "erasing")
_log = logging.getLogger(__name__)

type SubmitCallback = Callable[[FightRecord, SessionRequest, Requester], Awaitable[object]]
"""Submits a request, which is refused unless the given record is still current."""
type Edit = Callable[[Sequence[QueueEntry]], Iterable[QueueEntry]]
"""Returns the new entries of a fight, given its current entries."""


class ActionQueue:
    def __init__(self, store: PlayByPostStore, channel_client: ChannelClient, submit_request: SubmitCallback) -> None:
        self._store = store
        self._channel_client = channel_client
        self._submit_request = submit_request

    async def edit_entries(self, session: ChannelSession, fight_id: int, edit: Edit) -> list[QueueEntry]:
        """Apply `edit` under the session's lock, and return the entries that it removed.

        Raise `UserError` if the fight is over, or if `edit` changes the running entry.
        """
        with session.pin_in_cache():
            async with session.lock:
                record, post = session.record, session.post
                if record is None or record.id != fight_id or record.fight.state.is_over:
                    raise UserError("stale.fight")
                old_entries, entries = post.entries, tuple(edit(post.entries))
                if post.running_entry in post.entries and post.running_entry not in entries:
                    raise UserError("queue.running")
                await self._save_entries(session, entries)
        await self._end_idle_pause(record, (entry for entry in entries if entry not in old_entries))
        retained_ids = {entry.id for entry in entries}
        return [entry for entry in old_entries if entry.id not in retained_ids]

    async def _end_idle_pause(self, record: FightRecord, changed_entries: Iterable[QueueEntry]) -> None:
        """Resume idle timers if one of `changed_entries` awaits a later turn. The step names no user.

        `TogglePause` would also resume paused automatic sides, so the timers stay paused with them.
        """
        is_idle = record.access.pause_reason == "idle" and not record.access.is_auto_paused
        if is_idle and any(
            entry.queued.status == "queued" and not selection.is_turn_open(record, entry) for entry in changed_entries
        ):
            # The request is refused if another step has intervened, which has then ended the pause.
            with suppress(UserError):
                await self._submit_request(record, TogglePause(), TIMER_REQUESTER)

    async def run_next_entry(self, session: ChannelSession) -> bool:
        """Drop obsolete entries, and submit the next one that is due. Return whether to call this again."""
        post = session.post
        async with session.lock:
            record = session.record
            await self._save_entries(session, await self._list_current_entries(record, post.entries) if record else ())
            post.running_entry = entry = selection.find_next_entry(record, post.entries) if record else None
        if record is None or entry is None:
            return False
        try:
            return await self._run_entry(session, record, entry)
        finally:
            post.running_entry = None

    async def _list_current_entries(self, record: FightRecord, entries: Sequence[QueueEntry]) -> list[QueueEntry]:
        """Return `entries` without the obsolete ones. The journal is read only if one seems obsolete."""
        retained = list(selection.retain_entries(record, entries, {}))
        if len(retained) == len(entries):
            return retained
        return list(selection.retain_entries(record, entries, await self._store.load_stun_rounds(record)))

    async def _run_entry(self, session: ChannelSession, record: FightRecord, entry: QueueEntry) -> bool:
        viewer = record.access.get_viewer(entry.user_id, open_numbers=session.guild_settings.open_numbers)
        try:
            action = resolve_action(FightView(record.fight, viewer).fight, entry.queued)
            await self._submit_request(record, action, Requester(entry.user_id, entry.id, speech=entry.queued.speech))
        except Exception as error:
            if not isinstance(error, UserError):
                if not session.is_loaded or session.record is not record:
                    # A failed commit reloads the record. The caller retries after a delay.
                    raise
                # A retry could fail in the same way forever, so the user decides.
                _log.exception("A queued action in channel %s failed", session.channel_id)
            elif error.reason in _SHUTDOWN_REASONS:
                return False
            async with session.lock:
                # If another step intervened, the entry is judged again in the new state.
                if session.record is record:
                    await self._set_status(session, entry, has_been_reported=False)
        else:
            async with session.lock:
                await self._save_entries(session, (other for other in session.post.entries if other.id != entry.id))
        return True

    async def report_failures(self, session: ChannelSession) -> None:
        """Mention, in the channel, each user whose entry has failed. Only the notice's button reveals the action."""
        while (record := session.record) and (entry := self.find_unreported_entry(session)):
            if (fighter := record.fight.fighters.get(entry.queued.fighter_id)) and not fighter.hidden:
                notice = queue_panel.render_failure_notice(session.get_public_render_context(record), entry.user_id)
                key = ("queue", record.id, entry.id, entry.queued.released_step)
                try:
                    await self._channel_client.send_message(session.channel_access, notice, key)
                except DELIVERY_ERRORS:
                    return
            async with session.lock:
                if entry in session.post.entries:
                    await self._set_status(session, entry, has_been_reported=True)

    def find_unreported_entry(self, session: ChannelSession) -> QueueEntry | None:
        return next((entry for entry in session.post.entries if entry.queued.status == "failed"), None)

    async def _set_status(self, session: ChannelSession, entry: QueueEntry, *, has_been_reported: bool) -> None:
        """Mark `entry` as failed, with the rest of its fighter's sequence."""
        entries = session.post.entries
        sequence = selection.list_sequence(entries, entry.user_id, entry.queued.fighter_id)
        await self._save_entries(
            session,
            (
                other._replace(queued=replace(other.queued, status="reported" if has_been_reported else "failed"))
                if other in sequence
                else other
                for other in entries
            ),
        )

    async def _save_entries(self, session: ChannelSession, entries: Iterable[QueueEntry]) -> None:
        """Store `entries` in place of the session's. The caller holds `session.lock`."""
        old_by_id, new_by_id = ({entry.id: entry for entry in group} for group in (session.post.entries, entries))
        removed = [entry for entry in old_by_id.values() if new_by_id.get(entry.id) != entry]
        added = [entry for entry in new_by_id.values() if old_by_id.get(entry.id) != entry]
        if removed or added:
            try:
                await self._store.write_entries(session.guild_id, removed, added)
            except Exception:
                # The commit may have succeeded despite the error, so the cached entries are unreliable.
                session.invalidate_record()
                raise
            session.post.entries = tuple(new_by_id[entry_id] for entry_id in sorted(new_by_id))
