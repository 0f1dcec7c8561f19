"""The single path of every change to a fight: lock, authorize, apply, commit, cache, publish, update the board."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

import discord
from discord.utils import utcnow

from bot.sessions import roleplay, transitions, undo
from bot.sessions.board_updater import BoardUpdater
from bot.sessions.cache import SessionCache
from bot.sessions.deadlines import is_public_rewind, store_deadlines
from bot.sessions.modes import matches, policies
from bot.sessions.modes.entry import open_match
from bot.sessions.opponent import controls
from bot.sessions.opponent.runner import AutoTurnRunner
from bot.sessions.post import pace
from bot.sessions.post.service import PlayByPostService
from bot.sessions.prompt_reactions import ReactionBudget
from bot.sessions.publisher import DELIVERY_ERRORS, ReplyTarget, ResultPublisher
from bot.sessions.rendering.step_renderer import StepRenderer
from bot.sessions.requests import (
    TIMER_REQUESTER,
    AutoRequest,
    CosmeticRequest,
    MatchRequest,
    Requester,
    RewindSteps,
    SessionRequest,
    SetTimers,
    StartFight,
    StartMatch,
    StartTimedFight,
    TogglePause,
)
from bot.sessions.scheduler import DeadlineScheduler
from bot.sessions.session import ChannelSession
from bot.sessions.tasks import BackgroundTasks
from bot.settings import Settings
from bot.store import Store, guild_erasure
from bot.store.fights.deadline_search import list_stored_deadlines
from bot.store.fights.journal import StepChange
from bot.store.fights.record import DeliveryState, FightRecord, JournalEntry
from bot.store.guild_settings import GuildSettings
from bot.transport.channel_client import ChannelClient
from bot.transport.responder import Responder
from bot.transport.slot_schedule import SlotSchedule
from rules.core.errors import UserError
from rules.core.record import Action
from rules.dice.sources import Dice

_REQUEST_DRAIN_TIMEOUT_SECONDS = 10.0
_BACKGROUND_DRAIN_TIMEOUT_SECONDS = 1.0
_MIN_BOARD_POSTS_PER_SECOND = 25
"""Half of Discord's global rate limit. The other half is the default for board edits."""
_BOARD_POST_BURST_SECONDS = 1.0


class SessionManager:
    """Owns every channel session, and processes each channel's requests one at a time."""

    def __init__(self, settings: Settings, store: Store, dice: Dice, client: discord.Client) -> None:
        self.settings = settings
        self.store = store
        self.dice = dice
        self.cache = SessionCache(settings, store.guild_settings)
        self._request_tasks = BackgroundTasks()
        self._background_tasks = BackgroundTasks()
        self.post = PlayByPostService(
            store.play_by_post, client, load_session=self._ensure_loaded, submit_request=self._submit_planned_request
        )
        self.scheduler = DeadlineScheduler(
            self.cache,
            settings.shard_count or 1,
            self._background_tasks,
            load_session=self._ensure_loaded,
            submit_request=self._submit_timer_request,
            publish_deadlines=self._publish_deadlines,
            run_queued_actions=self.post.wait_for_updates,
        )
        self.opponent = AutoTurnRunner(
            settings.board_interval, load_session=self._ensure_loaded, submit_request=self._submit_planned_request
        )
        self._is_closing = False
        self._erasing_guild_ids: set[int] = set()
        channel_client = ChannelClient(client)
        edit_rate = settings.board_edits_a_second
        post_slots = SlotSchedule(max(edit_rate, _MIN_BOARD_POSTS_PER_SECOND), _BOARD_POST_BURST_SECONDS)
        self._publisher = ResultPublisher(
            channel_client, store, self._background_tasks, ReactionBudget(edit_rate), post_slots
        )
        self._board_updater = BoardUpdater(
            channel_client, self._publisher, store.journal, settings.board_interval, SlotSchedule(edit_rate), post_slots
        )

    async def get_session(self, guild_id: int, channel_id: int) -> ChannelSession:
        """Return the channel's session with its fight loaded, for reading. To change it, call `submit_request`."""
        session = self.cache.get_or_create(guild_id, channel_id)
        await self._ensure_loaded(session)
        return session

    async def submit_request(
        self,
        guild_id: int,
        channel_id: int,
        requester: Requester,
        request: SessionRequest,
        reply_target: ReplyTarget | None = None,
        *,
        fight_id: int | None = None,
        turn: int | None = None,
        step: int | None = None,
    ) -> StepChange:
        """Apply, commit and publish `request`, or raise `UserError`.

        The request is rejected if the expected `fight_id`, `turn` or `step` is no longer current. It runs in its own
        task, so that cancelling the caller cannot interrupt it.
        """
        if self._is_closing:
            raise UserError("restarting")
        processing = self._process_request(guild_id, channel_id, requester, request, reply_target, fight_id, turn, step)
        return await asyncio.shield(self._request_tasks.create_task(processing, eager_start=True))

    async def _submit_timer_request(
        self, session: ChannelSession, request: SessionRequest, fight_id: int, turn: int | None
    ) -> StepChange:
        return await self.submit_request(
            session.guild_id, session.channel_id, TIMER_REQUESTER, request, fight_id=fight_id, turn=turn
        )

    async def _submit_planned_request(
        self, record: FightRecord, request: SessionRequest, requester: Requester = TIMER_REQUESTER
    ) -> StepChange:
        """Submit `request`, which was chosen for the state of `record`, unless that has changed."""
        return await self.submit_request(
            record.guild_id, record.channel_id, requester, request, fight_id=record.id, step=record.fight.step
        )

    async def _process_request(
        self,
        guild_id: int,
        channel_id: int,
        requester: Requester,
        request: SessionRequest,
        reply_target: ReplyTarget | None,
        fight_id: int | None,
        turn: int | None,
        step: int | None,
    ) -> StepChange:
        session = self.cache.get_or_create(guild_id, channel_id)
        with session.pin_in_cache():
            async with session.lock:
                if guild_id in self._erasing_guild_ids:
                    raise UserError("erasing")
                await self._load_fight(session)
                if step is not None and session.record and not session.record.is_unchanged_since(step):
                    raise UserError("stale.turn")
                transition = await self._build_transition(session, requester, request, fight_id, turn)
                if requester.speech and session.record:
                    transition = roleplay.add_speech(session.record, transition, request, requester.speech)
                renderer = await self._commit_transition(session, requester, request, transition)
            if reply_target:
                session.channel_access.record_interaction(reply_target.responder.interaction)
            await self._publisher.publish_step(session, renderer, reply_target)
            self._board_updater.schedule_update(session)
            self.post.schedule_update(session)
            self.opponent.schedule_turn(session)
            return renderer.change

    async def _build_transition(
        self,
        session: ChannelSession,
        requester: Requester,
        request: SessionRequest,
        fight_id: int | None,
        turn: int | None,
    ) -> transitions.Transition:
        record = session.record
        open_record = record if record and not record.fight.state.is_over else None
        if isinstance(request, StartFight):
            if open_record:
                raise open_record.access.build_fight_open_error()
            rules = session.guild_settings.build_rulebook()
            if isinstance(request, StartMatch):
                return await open_match(session.guild_id, session.channel_id, rules, requester, request, self.dice)
            transition = transitions.open_fight(session.guild_id, session.channel_id, rules, requester, request)
            return pace.set_timers(transition, request.timers) if isinstance(request, StartTimedFight) else transition
        record = open_record
        if record is None and isinstance(request, RewindSteps):
            record = await self._load_latest_fight(session)
        if record is None or fight_id not in (None, record.id):
            raise UserError("no_fight" if fight_id is None else "stale.fight")
        policies.authorize_request(record, requester, request)
        if turn is not None and turn != record.fight.state.turn:
            raise UserError("stale.turn")
        if isinstance(request, MatchRequest) or (record.access.match and isinstance(request, Action)):
            return await matches.apply_request(record, requester, request, self.store, self.dice)
        if isinstance(request, Action):
            return await transitions.apply_game_action(record, requester, request, self.store.database, self.dice)
        if isinstance(request, RewindSteps):
            transition = await undo.rewind_steps(record, requester, request, self.store, self.dice)
            return controls.pause_after_rewind(transition)
        if isinstance(request, CosmeticRequest):
            return roleplay.apply_request(record, request)
        if isinstance(request, SetTimers):
            return pace.apply_timers_request(record, request.timers)
        if isinstance(request, AutoRequest):
            return controls.apply_auto_request(record, request)
        transition = transitions.apply_access_request(record, requester, request)
        return controls.match_timer_pause(transition) if request == TogglePause() else transition

    async def _commit_transition(
        self, session: ChannelSession, requester: Requester, request: SessionRequest, transition: transitions.Transition
    ) -> StepRenderer:
        before = None if isinstance(request, StartFight) else session.record
        after = store_deadlines(before, transition, requester, request)
        timestamp, open_numbers = int(utcnow().timestamp()), session.guild_settings.open_numbers
        entry = JournalEntry(after.fight.step, requester.user_id, timestamp, transition.events, open_numbers)
        change = StepChange(
            before, after, entry, requester.interaction_id, transition.parent, transition.patches, transition.claims
        )
        delivery_state = session.build_delivery_state() if before else DeliveryState()
        renderer = StepRenderer(session, change)
        try:
            await self.store.journal.append_step(change, delivery_state, renderer.prerender_messages)
        except UserError:
            raise
        except Exception:
            # The commit may have succeeded despite the error, so the cached fight is unreliable.
            session.invalidate_record()
            self._background_tasks.create_task(self.get_session(session.guild_id, session.channel_id))
            raise
        session.apply_step(after, requester.user_id)
        if is_public_rewind(transition.events):
            session.deadlines.clear_turn_deadline()
        self.post.record_step(session, change)
        self.scheduler.schedule_deadlines(session)
        return renderer

    async def _ensure_loaded(self, session: ChannelSession) -> None:
        if not session.is_loaded:
            with session.pin_in_cache():
                async with session.lock:
                    await self._load_fight(session)

    async def _load_fight(self, session: ChannelSession) -> None:
        """Load the channel's open fight unless it is cached. The caller holds `session.lock`."""
        if session.is_loaded:
            return
        await self.store.guild_settings.load_settings(session.guild_id)
        stored = await self.store.journal.load_fight(session.channel_id)
        if stored is None and session.record:
            # A write that reported an error may have ended the fight, and its result must still be published.
            stored = await self.store.journal.load_fight(session.channel_id, session.record.id)
        await self.post.load_state(session, stored[0].id if stored else None)
        session.restore_fight(stored)
        self.post.schedule_update(session)
        self.opponent.schedule_turn(session)
        self.scheduler.schedule_deadlines(session)
        if session.delivery.has_failed_steps:
            self._board_updater.schedule_update(session)

    async def _load_latest_fight(self, session: ChannelSession) -> FightRecord | None:
        """Load the channel's latest fight, even if it has ended, so that undo can reopen it."""
        for summary in await self.store.journal.list_channel_fights(session.channel_id, 1):
            if not session.has_fight(summary.id):
                session.restore_fight(await self.store.journal.load_fight(session.channel_id, summary.id))
        return session.record

    def record_interaction(self, channel_id: int, responder: Responder) -> None:
        """Keep the permissions and the token of a handled interaction, and send what its channel still lacks."""
        if session := self.cache.find_session(channel_id):
            session.channel_access.record_interaction(responder.interaction)
            session.channel_access.tokens.add_token(responder.followup_token)
            self.post.retry_reports(session)
            if not session.board.is_updating and session.needs_update:
                self._board_updater.schedule_update(session)

    async def repost_board(self, session: ChannelSession, record: FightRecord, responder: Responder) -> None:
        session.channel_access.record_interaction(responder.interaction)
        session.channel_access.unblock_requests()
        with session.pin_in_cache():
            with contextlib.suppress(*DELIVERY_ERRORS):
                await self._publisher.post_board(session, record, responder)
            self._board_updater.schedule_update(session)

    def refresh_board(self, session: ChannelSession) -> None:
        session.board.set_stale(True)
        self._board_updater.schedule_update(session)

    def _publish_deadlines(self, session: ChannelSession) -> None:
        """Show new deadlines: refresh the board, and repost the open prompts if the guild's timers apply."""
        if session.deadlines.prompt_deadlines and not session.deadlines.is_stored:
            session.delivery.request_prompt_repost()
        self.refresh_board(session)

    async def save_guild_settings(self, guild_id: int, guild_settings: GuildSettings) -> None:
        """Save `guild_settings`. All but the house rules apply immediately to open fights."""
        await self.store.guild_settings.save_settings(guild_id, guild_settings)
        for session in self._list_guild_sessions(guild_id):
            if session.record and not session.record.fight.state.is_over:
                self.scheduler.schedule_deadlines(session)
                self.refresh_board(session)

    async def erase_guild(self, guild_id: int) -> None:
        """Delete all stored data of `guild_id`, and discard its cached fights with their timers and board updates."""
        await asyncio.shield(self._request_tasks.create_task(self._erase_guild(guild_id)))

    async def _erase_guild(self, guild_id: int) -> None:
        async with self.store.guild_settings.lock_settings(guild_id):
            self._erasing_guild_ids.add(guild_id)
            try:
                await self._discard_guild_fights(guild_id)
                await guild_erasure.erase_guild(self.store.database, guild_id)
                self.store.guild_settings.reset_cached(guild_id)
            finally:
                # A reader may have reloaded a fight before its rows were deleted.
                await self._discard_guild_fights(guild_id)
                self._erasing_guild_ids.remove(guild_id)

    async def _discard_guild_fights(self, guild_id: int) -> None:
        for session in self._list_guild_sessions(guild_id):
            async with session.lock:
                session.discard_fight()

    async def wait_for_commits(self, guild_id: int) -> None:
        """Wait until the requests of `guild_id` that hold or await a channel's lock have been committed."""
        for session in self._list_guild_sessions(guild_id):
            async with session.lock:
                pass

    async def rewrite_fight(
        self, guild_id: int, channel_id: int, fight_id: int, rewrite: Callable[[], Awaitable[bool]]
    ) -> None:
        """Run `rewrite` under the channel's lock. It edits the stored fight, and returns false if it deleted it."""
        session = self.cache.get_or_create(guild_id, channel_id)
        with session.pin_in_cache():
            async with session.lock:
                await self._load_fight(session)
                if is_cached := session.has_fight(fight_id):
                    session.invalidate_record()
                is_stored = await rewrite()
                if is_cached and is_stored:
                    await self._load_fight(session)
                    if session.record and session.record.fight.state.prompts:
                        session.delivery.request_prompt_repost()
                    self.refresh_board(session)
                elif is_cached:
                    session.discard_fight()

    def _list_guild_sessions(self, guild_id: int) -> list[ChannelSession]:
        return [session for session in self.cache if session.guild_id == guild_id]

    def resume_fights(self) -> None:
        """At startup, resend undelivered results and restore timers, each suspended until its shard connects."""
        for shard_id in range(self.settings.shard_count or 1):
            self.scheduler.suspend_timers(shard_id)
        self._background_tasks.create_task(self._resume_pending_fights())
        self._background_tasks.create_task(self._resume_play_by_post())

    async def _resume_play_by_post(self) -> None:
        """Restore the stored deadlines, and load each fight that may have a queued action or a reminder due."""
        deadlines = await list_stored_deadlines(self.store.database)
        self.scheduler.restore_deadlines(item for item in deadlines if self.settings.serves_guild(item.guild_id))
        await self.store.play_by_post.delete_obsolete_rows()
        for guild_id, channel_id in await self.store.play_by_post.list_channels():
            if self.settings.serves_guild(guild_id):
                await asyncio.wait([self._background_tasks.create_task(self.get_session(guild_id, channel_id))])

    async def _resume_pending_fights(self) -> None:
        for guild_id, channel_id, fight_id in await self.store.journal.list_pending_fights():
            if self.settings.serves_guild(guild_id):
                # With one task per fight, an unreadable fight is logged and does not stop the others.
                task = self._background_tasks.create_task(self._resume_fight(guild_id, channel_id, fight_id))
                await asyncio.wait([task])

    async def _resume_fight(self, guild_id: int, channel_id: int, fight_id: int) -> None:
        session = await self.get_session(guild_id, channel_id)
        if session.record is None:
            # The fight has ended, but its last result may be undelivered.
            async with session.lock:
                if session.record is None:
                    session.restore_fight(await self.store.journal.load_fight(channel_id, fight_id))
        if session.has_fight(fight_id):
            self._publish_deadlines(session)
        elif stored := await self.store.journal.load_fight(channel_id, fight_id):
            await self.store.journal.save_delivery_state(*stored, is_pending=False)

    async def close(self) -> None:
        """Reject new requests, finish those in progress, and save the delivery state."""
        self._is_closing = True
        self.scheduler.close()
        await self.opponent.close()
        await self.post.close()
        await self._request_tasks.drain_tasks(_REQUEST_DRAIN_TIMEOUT_SECONDS)
        await self._background_tasks.drain_tasks(_BACKGROUND_DRAIN_TIMEOUT_SECONDS)
        unsaved_sessions = [session for session in self.cache if session.board.is_updating or session.board.is_stale]
        await self._board_updater.close()
        await asyncio.gather(*map(self._board_updater.save_delivery_state, unsaved_sessions), return_exceptions=True)
