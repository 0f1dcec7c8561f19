"""Sends a direct message to each subscribed user whom a fight has begun to wait for."""

import logging

import discord
from discord.utils import utcnow

from bot.locales import get_localizer
from bot.sessions.post.selection import Waits, get_waits
from bot.sessions.session import ChannelSession
from bot.store.fights.record import FightRecord
from bot.store.play_by_post import PlayByPostStore, Reminder
from bot.transport import http_errors
from bot.transport.direct_messages import DirectMessagesClosedError, send_direct_message
from bot.views.common.message import Message
from bot.views.fight import reminders
from rules.core.errors import UserError

PRESENCE_SECONDS = 60
"""A wait that begins this soon after the user's own request, with no other user's in between, sends no message."""
RETRY_SECONDS = 60
"""The minimum time between a refused direct message and the next attempt to subscribe."""
_log = logging.getLogger(__name__)


class ReminderSender:
    def __init__(self, store: PlayByPostStore, client: discord.Client) -> None:
        self._store = store
        self._client = client

    async def find_reminder(self, fight_id: int, user_id: int) -> Reminder | None:
        stored_reminders = await self._store.load_reminders(fight_id)
        return next((reminder for reminder in stored_reminders if reminder.user_id == user_id), None)

    async def subscribe_user(self, session: ChannelSession, record: FightRecord, user_id: int, language: str) -> None:
        """Subscribe `user_id` to later waits, and confirm that by direct message. Raise `UserError` if it fails."""
        previous = await self.find_reminder(record.id, user_id)
        if previous and not previous.refused_at:
            return
        if previous and utcnow().timestamp() < previous.refused_at + RETRY_SECONDS:
            raise UserError("reminder.closed")
        waits = get_waits(record, session.post.entries, user_id)
        reminder = _mark_waits(Reminder(record.id, user_id, language), record, waits)
        context = session.get_private_render_context(record, user_id, get_localizer(language))
        await self._store.add_reminder(record, reminder)
        _cache_reminder(session, reminder)
        if not await self._send_message(session, reminder, reminders.render_confirmation(context, _get_url(record))):
            raise UserError("reminder.closed")

    async def send_reminders(self, session: ChannelSession) -> None:
        """Send one message for each user's new waits. It is recorded first, so that a restart cannot repeat it."""
        post = session.post
        for user_id in post.reminders:
            record, reminder = session.record, post.reminders.get(user_id)
            if record is None or reminder is None or reminder.fight_id != record.id or reminder.refused_at:
                continue
            waits = get_waits(record, post.entries, user_id)
            if (marked := _mark_waits(reminder, record, waits)) == reminder:
                continue
            is_present = (
                post.last_author_id == user_id and utcnow().timestamp() < post.last_authored_at + PRESENCE_SECONDS
            )
            has_new_wait = marked.last_turn not in (0, reminder.last_turn) or (
                marked.last_prompt_id > reminder.last_prompt_id
            )
            if await self._save_reminder(session, marked) and has_new_wait and not is_present:
                context = session.get_private_render_context(record, user_id, get_localizer(reminder.language))
                message = reminders.render_reminder(context, _get_url(record), waits.fighters, waits.prompts)
                await self._send_message(session, marked, message)

    async def _send_message(self, session: ChannelSession, reminder: Reminder, message: Message) -> bool:
        """Send `message` once. If the user accepts no direct messages, suspend `reminder` and return false."""
        try:
            await send_direct_message(self._client, reminder.user_id, message)
        except DirectMessagesClosedError:
            await self._save_reminder(session, reminder._replace(refused_at=int(utcnow().timestamp())))
            return False
        except http_errors.HTTP_ERRORS as error:
            _log.warning("A reminder for channel %s failed: %s", session.channel_id, http_errors.describe_error(error))
        return True

    async def _save_reminder(self, session: ChannelSession, reminder: Reminder) -> bool:
        """Store and cache `reminder`, unless the user has unsubscribed. Return whether they are still subscribed."""
        if is_subscribed := await self._store.update_reminder(reminder):
            _cache_reminder(session, reminder)
        else:
            cached = session.post.reminders
            session.post.reminders = frozendict(item for item in cached.items() if item[0] != reminder.user_id)
        return is_subscribed


def _cache_reminder(session: ChannelSession, reminder: Reminder) -> None:
    session.post.reminders |= {reminder.user_id: reminder}


def _mark_waits(reminder: Reminder, record: FightRecord, waits: Waits) -> Reminder:
    """Return `reminder` with `waits` recorded. A wait that has ended is cleared, so it is new if undo reopens it."""
    return reminder._replace(
        last_turn=record.fight.state.turn if waits.fighters else 0,
        last_prompt_id=max((prompt.id for prompt in waits.prompts), default=0),
    )


def _get_url(record: FightRecord) -> str:
    return f"https://discord.com/channels/{record.guild_id}/{record.channel_id}"
