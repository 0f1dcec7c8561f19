"""The in-memory state of one channel."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from bot.locales import Localizer, get_localizer
from bot.sessions.board_state import BoardState
from bot.sessions.deadlines import DeadlineState
from bot.sessions.delivery_queue import DeliveryQueue
from bot.sessions.post_state import PostState
from bot.store.fights.record import DeliveryState, FightRecord
from bot.store.guild_settings import GuildSettings, GuildSettingsStore
from bot.transport.circuit_breaker import ChannelCircuitBreaker
from bot.views.common.context import RenderContext
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer


class ChannelSession:
    """A channel's lock and cached fight, in one object so that neither outlives the other.

    Only `record`, `post` and the result of `build_delivery_state` are persisted.
    """

    def __init__(self, guild_id: int, channel_id: int, settings_store: GuildSettingsStore) -> None:
        self.guild_id = guild_id
        self.channel_id = channel_id
        self.lock = asyncio.Lock()
        self.delivery = DeliveryQueue()
        self.board = BoardState()
        self.deadlines = DeadlineState()
        self.post = PostState()
        self.channel_access = ChannelCircuitBreaker(channel_id)
        self.last_used_at = 0.0
        """The event loop time of the last cache lookup."""
        self.last_nudge_at = 0.0
        """The Unix time at which the Nudge button last mentioned a user."""
        self.unattended_step_count = 0
        """The computer opponent's steps since the last step of a user."""
        self._settings_store = settings_store
        self._record: FightRecord | None = None
        self._is_loaded = False
        self._pin_count = 0

    @property
    def record(self) -> FightRecord | None:
        """The open fight, or the one that has just ended."""
        return self._record

    @property
    def is_loaded(self) -> bool:
        """Whether `record` is known to match the database."""
        return self._is_loaded

    @property
    def guild_settings(self) -> GuildSettings:
        return self._settings_store.get_cached(self.guild_id)

    @property
    def is_evictable(self) -> bool:
        return not (self._pin_count or self.board.is_updating or self.deadlines.has_timer)

    @property
    def needs_update(self) -> bool:
        """Whether the channel lacks a result, a prompt or a board update, and is reachable."""
        is_outdated = self._record is not None and (self.board.is_stale or self.delivery.needs_resend)
        return (is_outdated or self.board.has_old_messages) and self.channel_access.is_reachable

    @contextmanager
    def pin_in_cache(self) -> Iterator[None]:
        """Prevent eviction for the duration of the block."""
        self._pin_count += 1
        try:
            yield
        finally:
            self._pin_count -= 1

    def pin_until_done(self, task: asyncio.Task[None]) -> None:
        """Prevent eviction until `task` is done."""
        stack = ExitStack()
        stack.enter_context(self.pin_in_cache())
        task.add_done_callback(lambda _: stack.close())

    def has_fight(self, fight_id: int) -> bool:
        return self._record is not None and self._record.id == fight_id

    def restore_fight(self, stored: tuple[FightRecord, DeliveryState] | None) -> None:
        """Replace the cached fight with `stored`, and queue its undelivered steps.

        If it is the same fight, keep the in-memory delivery state, which is newer than the stored one.
        """
        record, state = stored or (None, DeliveryState())
        if record and self._record and self._record.id == record.id:
            last_known_step = self._record.fight.step
        else:
            last_known_step = state.last_delivered_step
            self.delivery.restore_state(state)
            self.board.set_message(state.board_message_id)
            self.board.complete_repost()
        if record:
            self.delivery.add_failed_steps(range(last_known_step + 1, record.fight.step + 1))
        self._record, self._is_loaded = record, True
        self.deadlines.reset_state()

    def apply_step(self, record: FightRecord, author_id: int) -> None:
        """Cache `record`, the result of a committed step, and queue the step. `author_id` is 0 for a timer."""
        if not self.has_fight(record.id):
            if self.board.is_stale:
                self.board.replace_message(None)
            self.restore_fight(None)
        self._record = record
        self.board.set_stale(True)
        self.delivery.add_pending_step(record.fight.step)
        if author_id:
            self.unattended_step_count = 0
            self.deadlines.record_user_step(record.fight.step)

    def invalidate_record(self) -> None:
        """Force the next use to reload the fight from the database."""
        self._is_loaded = False

    def discard_fight(self) -> None:
        """Drop the cached fight, with its timer and its pending messages."""
        self.deadlines.cancel_timer()
        self.restore_fight(None)
        self.board.discard_updates()
        self.delivery.clear_prompt_repost()
        self.invalidate_record()

    def mark_delivered(self, record: FightRecord, *steps: int) -> None:
        """Record that `steps` of `record` were posted, unless another fight has replaced it."""
        if self._record and self._record.id == record.id:
            self.delivery.mark_delivered(steps, self._record.fight.step)

    def set_board_message(self, record: FightRecord, message_id: int | None, caption: str = "") -> None:
        """Use `message_id`, which shows `record`, as the board, unless that fight has since ended or been replaced."""
        if not (self._record and self._record.id == record.id):
            return
        if message_id and self._record.fight.state.is_over and not record.fight.state.is_over:
            self.board.add_old_message(message_id, caption)
            return
        self.board.replace_message(message_id, caption)
        self.board.complete_repost(record.fight.step)
        self.board.set_stale(self._record is not record or message_id is None)

    def build_delivery_state(self) -> DeliveryState:
        delivery = self.delivery
        return DeliveryState(
            delivery.last_delivered_step,
            self.board.message_id,
            dict(delivery.prompt_message_ids),
            dict(delivery.join_message_ids),
        )

    def get_public_render_context(self, record: FightRecord) -> RenderContext:
        """Return the context for a viewer who owns no fighter, in the guild's language or else the fight's."""
        settings = self.guild_settings
        localizer = get_localizer(settings.language or record.access.language)
        return self._build_context(record, Viewer(open_numbers=settings.open_numbers), localizer)

    def get_private_render_context(self, record: FightRecord, user_id: int, localizer: Localizer) -> RenderContext:
        viewer = record.access.get_viewer(user_id, open_numbers=self.guild_settings.open_numbers)
        return self._build_context(record, viewer, localizer)

    def _build_context(self, record: FightRecord, viewer: Viewer, localizer: Localizer) -> RenderContext:
        return RenderContext(
            localizer,
            FightView(record.fight, viewer),
            record.id,
            record.access.gm_ids,
            record.access.owners,
            self.deadlines.get_turn_deadline(record.fight.state.turn),
            self.deadlines.prompt_deadlines,
            bool(record.access.pause_reason),
            auto_levels=record.access.auto_levels,
            is_auto_paused=record.access.is_auto_paused,
            match=record.access.match,
            invited_user_id=record.access.invited_user_id,
            is_direct_message=not record.guild_id,
            has_narration=self.guild_settings.narration,
        )
