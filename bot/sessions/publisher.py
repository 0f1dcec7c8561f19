"""Publishes steps in order: as the interaction response if possible, and otherwise through `ChannelClient`."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import NamedTuple

import discord
from discord.utils import maybe_coroutine

from bot.locales import Localizer
from bot.sessions import roleplay
from bot.sessions.maps import pictures
from bot.sessions.prompt_reactions import PromptReactions, ReactionBudget
from bot.sessions.rendering.access_notice import list_missing_permissions, render_access_notice
from bot.sessions.rendering.image_renderer import CardImageRenderer
from bot.sessions.rendering.outcome import load_outcome
from bot.sessions.rendering.step_renderer import StepRenderer
from bot.sessions.session import ChannelSession
from bot.sessions.tasks import BackgroundTasks
from bot.store import Store
from bot.store.fights.journal import StepChange
from bot.store.fights.record import FightRecord, JournalEntry
from bot.transport import http_errors
from bot.transport.channel_client import ChannelClient
from bot.transport.circuit_breaker import ChannelBlockedError
from bot.transport.responder import Responder
from bot.transport.slot_schedule import SlotSchedule
from bot.views.common.context import RenderContext
from bot.views.common.message import File, Message
from bot.views.common.pagination import split_message
from bot.views.events import speech
from bot.views.fight import aftermath, board, prompts, results
from rules.core.enums import Presence
from rules.model.events import EntityAdded, Event, StepsRewound, TurnBegan
from rules.model.fight import Prompt
from rules.visibility.redaction import Viewer, has_hidden_events, redact_events

_log = logging.getLogger(__name__)
_MAX_RESENT_STEPS = 20
_PROMPT_CLOSED_KEY = "prompt.closed"
JOIN_CLOSED_KEY = "prompt.join_closed"
DELIVERY_ERRORS = (ChannelBlockedError, *http_errors.HTTP_ERRORS)
type PanelRenderer = Callable[[RenderContext, tuple[Event, ...]], Message | Awaitable[Message]]
"""Renders an ephemeral response from the user's private context after a step, and the events that they may see."""


@contextlib.contextmanager
def log_render_errors(session: ChannelSession) -> Iterator[None]:
    """Log and suppress any exception but `DELIVERY_ERRORS`, so that one message cannot block those after it."""
    try:
        yield
    except DELIVERY_ERRORS:
        raise
    except Exception:
        _log.exception("Failed to render a message for channel %s", session.channel_id)


class ReplyTarget(NamedTuple):
    """The interaction that caused a step.

    `closed_phrase_key` is set for a click on a defence prompt or a join request. The result then replaces the clicked
    message. If it cannot, the phrase with that key does.
    """

    responder: Responder
    localizer: Localizer
    has_private_options: bool = False
    closed_phrase_key: str | None = None
    render_panel: PanelRenderer | None = None


class ResultPublisher:
    def __init__(
        self,
        channel_client: ChannelClient,
        store: Store,
        tasks: BackgroundTasks,
        reaction_budget: ReactionBudget,
        board_post_slots: SlotSchedule,
    ) -> None:
        self._channel_client = channel_client
        self._store = store
        self._tasks = tasks
        self._reaction_budget = reaction_budget
        self._board_post_slots = board_post_slots
        self._image_renderer = CardImageRenderer()

    async def publish_step(
        self, session: ChannelSession, renderer: StepRenderer, reply_target: ReplyTarget | None
    ) -> None:
        """Publish a step. Call this after its commit with no `await` in between, so that results keep their order."""
        change, access = renderer.change, session.channel_access
        if change.before is None:
            access.reset_denials()
            if access.is_blocked or list_missing_permissions(session):
                access.record_denial()
        try:
            async with session.delivery.deliver_in_order(change.entry.number):
                with log_render_errors(session):
                    await self._send_step(session, renderer, reply_target)
        except DELIVERY_ERRORS as error:
            _log.warning("Postponed a result in channel %s: %s", session.channel_id, http_errors.describe_error(error))
        if reply_target:
            await _complete_response(session, change, reply_target)
            access.tokens.add_token(reply_target.responder.followup_token)

    async def _send_step(
        self, session: ChannelSession, renderer: StepRenderer, reply_target: ReplyTarget | None
    ) -> None:
        change, public_events = renderer.change, renderer.public_events
        before, after, entry = change.before, change.after, change.entry
        responder = replaced_message_id = None
        closed_phrase_key = (reply_target and reply_target.closed_phrase_key) or _PROMPT_CLOSED_KEY
        if reply_target:
            responder = reply_target.responder
            await _send_confirmation(session, change, public_events, reply_target)
            clicked_message_id = _get_clicked_prompt_message_id(reply_target)
            is_deferred = responder.is_response_pending and not responder.is_unacknowledged
            if is_deferred and not clicked_message_id and session.channel_access.is_blocked:
                # The result needs the token, which posts publicly only after the deferral has its response.
                await _send_summary(session, change, reply_target)
            if clicked_message_id and session.delivery.claim_prompt_message(clicked_message_id):
                replaced_message_id = clicked_message_id
        old_prompt_ids = _get_prompt_ids(before)
        self._close_prompts(session, old_prompt_ids - _get_prompt_ids(after))
        self._close_join_requests(session)

        try:
            result = await self._render_result(session, renderer)
        except Exception:
            if replaced_message_id:
                self._tasks.create_task(self._show_prompt_closed(session, replaced_message_id, closed_phrase_key))
            raise
        _, turn_notice, needs_board = renderer.messages
        key = _build_result_key(after, entry)
        if result:
            applicant_id = _find_applicant_id(public_events)
            message_id = await self._send_message(
                session,
                result,
                key,
                responder,
                replaced_message_id=replaced_message_id,
                closed_phrase_key=closed_phrase_key,
                is_editable=applicant_id is not None,
            )
            self._track_join_request(session, after, applicant_id, message_id)
        elif replaced_message_id:
            self._tasks.create_task(self._show_prompt_closed(session, replaced_message_id, closed_phrase_key))
        for prompt in after.fight.state.prompts:
            if prompt.id not in old_prompt_ids:
                await self._send_prompt(session, after, prompt, responder)
        if turn_notice:
            await self._send_message(
                session, turn_notice, ("turn", key), responder, prefers_token=responder is not None
            )
        if after.fight.state.is_over:
            await self._post_aftermath(session, after, responder)
        elif needs_board:
            await self.post_board(session, after, responder)
        session.mark_delivered(after, entry.number)

    async def _render_result(self, session: ChannelSession, renderer: StepRenderer) -> Message | None:
        """Return the result of a step, with its body diagram and its speech."""
        spoken, events = speech.split_speech(renderer.public_events)
        if result := renderer.messages.result:
            result = await self._image_renderer.attach_image(result, renderer.render_context, events)
        return await roleplay.prepend_speech(self._store.images, session.guild_id, spoken, result)

    async def _send_message(
        self,
        session: ChannelSession,
        message: Message,
        idempotency_key: object,
        responder: Responder | None = None,
        *,
        replaced_message_id: int | None = None,
        closed_phrase_key: str = _PROMPT_CLOSED_KEY,
        is_editable: bool = False,
        prefers_token: bool = False,
    ) -> int | None:
        """Send `message` publicly, and return the id of its last page if that is known.

        Each page is the response, or else goes through `ChannelClient.send_message`. `replaced_message_id` is the
        clicked prompt: the first page replaces it if possible, and otherwise it is closed.
        """
        message_id, access = None, session.channel_access
        for page_index, page in enumerate(split_message(message)):
            if responder and (responder.can_update_message if replaced_message_id else responder.is_unacknowledged):
                try:
                    if replaced_message_id:
                        await responder.update_message(page)
                        access.tokens.discard_message(replaced_message_id)
                        if reactions := _pop_reactions(session, replaced_message_id):
                            self._tasks.create_task(reactions.remove_emojis(self._channel_client, access))
                        replaced_message_id = None
                    else:
                        message_id = await responder.send_public(page)
                        if is_editable and message_id and (token := responder.followup_token):
                            access.tokens.add_message(message_id, token)
                    continue
                except http_errors.HTTP_ERRORS as error:
                    description = http_errors.describe_error(error)
                    _log.warning("Response failed in channel %s; posting instead: %s", session.channel_id, description)
            if replaced_message_id:
                self._tasks.create_task(self._show_prompt_closed(session, replaced_message_id, closed_phrase_key))
                replaced_message_id = None
            if responder:
                access.tokens.add_token(responder.followup_token)
            message_id = await self._channel_client.send_message(
                access, page, (idempotency_key, page_index), is_editable=is_editable, prefers_token=prefers_token
            )
        return message_id

    async def _send_prompt(
        self, session: ChannelSession, record: FightRecord, prompt: Prompt, responder: Responder | None = None
    ) -> None:
        render_context = session.get_public_render_context(record)
        message = prompts.render_prompt(render_context, prompt)
        # The previous message's id distinguishes a deliberate repost from a retry.
        previous_id = session.delivery.prompt_message_ids.get(prompt.id)
        key = ("prompt", record.id, record.fight.step, prompt.id, previous_id, message.content, message.layout)
        message_id = await self._send_message(session, message, key, responder, is_editable=True)
        if message_id is None:
            return
        if prompt.id not in _get_prompt_ids(session.record):
            self._close_prompt_message(session, message_id)
            return
        self._close_prompts(session, [prompt.id])
        session.delivery.set_prompt_message(prompt.id, message_id)
        reactions = session.delivery.reactions_by_message_id[message_id] = PromptReactions(message_id)
        may_react = session.guild_settings.reactions and session.channel_access.can_react
        if may_react and self._reaction_budget.try_acquire(asyncio.get_running_loop().time()):
            emojis = prompts.list_reaction_emojis(render_context.fight_view.get_prompt_view(prompt))
            self._tasks.create_task(reactions.add_emojis(self._channel_client, session.channel_access, emojis))

    def _close_prompts(self, session: ChannelSession, prompt_ids: Iterable[int]) -> None:
        """Close the message of each of `prompt_ids` that has one."""
        for prompt_id in prompt_ids:
            if message_id := session.delivery.pop_prompt_message(prompt_id):
                self._close_prompt_message(session, message_id)

    def _track_join_request(
        self, session: ChannelSession, record: FightRecord, applicant_id: int | None, message_id: int | None
    ) -> None:
        if applicant_id is not None and message_id and session.has_fight(record.id):
            session.delivery.join_message_ids[applicant_id] = message_id
            self._close_join_requests(session)

    def _close_join_requests(self, session: ChannelSession) -> None:
        """Close the message of each join request that no longer awaits an answer."""
        message_ids = session.delivery.join_message_ids
        if not (message_ids and session.record):
            return
        fight = session.record.fight
        for fighter_id in list(message_ids):
            fighter = fight.fighters.get(fighter_id)
            if fight.state.is_over or fighter is None or fighter.presence is not Presence.WAITING:
                self._close_prompt_message(session, message_ids.pop(fighter_id), JOIN_CLOSED_KEY)

    def _close_prompt_message(
        self, session: ChannelSession, message_id: int, phrase_key: str = _PROMPT_CLOSED_KEY
    ) -> None:
        if session.delivery.claim_prompt_message(message_id):
            self._tasks.create_task(self._show_prompt_closed(session, message_id, phrase_key))

    async def _show_prompt_closed(self, session: ChannelSession, message_id: int, phrase_key: str) -> None:
        # A failure is harmless: a click on a remaining button reports that the prompt is closed.
        reactions, access = _pop_reactions(session, message_id), session.channel_access
        if session.record:
            text = session.get_public_render_context(session.record).localizer(phrase_key)
            if await self._channel_client.close_message(access, message_id, text) and reactions:
                await reactions.remove_emojis(self._channel_client, access)

    async def post_board(
        self, session: ChannelSession, record: FightRecord, responder: Responder | None = None
    ) -> None:
        """Post a new board without waiting for its picture, which `BoardUpdater` renders.

        A board that has a picture or exceeds the rate limit is left to the updater, which posts the state that is
        current by then. The response is always posted, and gets its picture later.
        """
        has_picture = pictures.has_picture(session.get_public_render_context(record).fight_view)
        is_response = responder is not None and responder.is_unacknowledged
        if not is_response and (has_picture or not self._board_post_slots.try_reserve_slot(time.perf_counter())):
            if session.has_fight(record.id):
                session.board.request_repost(record.fight.step)
            return
        await self.send_board(session, record, None, responder)
        if has_picture:
            session.board.set_stale(True)

    async def render_board_picture(self, session: ChannelSession, record: FightRecord) -> File | None:
        queue_id, render_context = session.guild_id or session.channel_id, session.get_public_render_context(record)
        return await pictures.render_picture(self._store.images, session.guild_id, queue_id, render_context)

    async def send_board(
        self, session: ChannelSession, record: FightRecord, picture: File | None, responder: Responder | None = None
    ) -> None:
        render_context = session.get_public_render_context(record)
        message = board.render_board(render_context, picture)
        key = ("board", record.id, record.fight.step, session.board.message_id, message.layout)
        message_id = await self._send_message(session, message, key, responder, is_editable=True)
        session.set_board_message(record, message_id, board.format_caption(render_context))
        if picture and session.board.message_id == message_id:
            session.board.picture_hash = hash(picture)

    async def _post_aftermath(
        self, session: ChannelSession, record: FightRecord, responder: Responder | None = None
    ) -> None:
        """Post the aftermath of `record` as its last board, so that an undo which reopens the fight deletes it."""
        render_context, message_id = session.get_public_render_context(record), None
        if message := aftermath.render_aftermath(render_context, await load_outcome(self._store, record)):
            key = ("aftermath", record.id, record.fight.step)
            message_id = await self._send_message(session, message, key, responder, is_editable=True)
        session.set_board_message(record, message_id)

    async def resend_failed_steps(self, session: ChannelSession, record: FightRecord) -> None:
        """Post the results of the latest failed steps, then the open prompts and the board."""
        delivery, render_context = session.delivery, session.get_public_render_context(record)
        failed_steps = delivery.list_failed_steps()
        skipped_steps, resent_steps = failed_steps[:-_MAX_RESENT_STEPS], failed_steps[-_MAX_RESENT_STEPS:]
        if not delivery.has_steps_in_flight:
            self._close_prompts(session, delivery.prompt_message_ids.keys() - _get_prompt_ids(record))
        if skipped_steps:
            notice = Message(render_context.localizer("story.skipped", count=len(skipped_steps)))
            await self._send_message(session, notice, ("skipped", record.id, skipped_steps))
            session.mark_delivered(record, *skipped_steps)
        entries = (
            await self._store.journal.read_entries(record.id, resent_steps[0], resent_steps[-1]) if resent_steps else ()
        )
        for entry in entries:
            if delivery.is_failed(entry.number):
                if message := await self._render_late_result(session, render_context, entry):
                    message_id = await self._send_late_result(session, message, _build_result_key(record, entry))
                    self._track_join_request(session, record, _find_applicant_id(entry.events), message_id)
                if entry.number == record.fight.state.turn:
                    await self._send_late_turn_notice(session, record, entry)
                # The last step stays failed until the prompts and the board are posted, so that they are retried.
                if entry.number != resent_steps[-1]:
                    session.mark_delivered(record, entry.number)
        for prompt in record.fight.state.prompts:
            with log_render_errors(session):
                await self._send_prompt(session, record, prompt)
        with log_render_errors(session):
            if record.fight.state.is_over:
                await self._post_aftermath(session, record)
            else:
                await self.post_board(session, record)
        delivery.clear_prompt_repost()
        session.mark_delivered(record, *failed_steps)

    async def _render_late_result(
        self, session: ChannelSession, render_context: RenderContext, entry: JournalEntry
    ) -> Message | None:
        """Render the late result of `entry`, or a placeholder if that raises an exception."""
        with log_render_errors(session):
            spoken, events = speech.split_speech(redact_events(entry.events, Viewer(open_numbers=entry.open_numbers)))
            result = results.render_late_result(render_context, entry.number, events)
            return await roleplay.prepend_speech(self._store.images, session.guild_id, spoken, result)
        return Message(render_context.localizer("delivery.unrenderable", step=entry.number))

    async def _send_late_turn_notice(self, session: ChannelSession, record: FightRecord, entry: JournalEntry) -> None:
        """Mention the users whom the current turn awaits. `entry` is the undelivered step that began it."""
        with log_render_errors(session):
            render_context = session.get_public_render_context(record)
            events = redact_events(entry.events, render_context.fight_view.viewer)
            turn_events = [event for event in events if isinstance(event, TurnBegan)]
            if notice := results.render_step(render_context, entry.number, turn_events, 0).turn_notice:
                await self._send_late_result(session, notice, ("turn", _build_result_key(record, entry)))

    async def _send_late_result(self, session: ChannelSession, message: Message, idempotency_key: object) -> int | None:
        """Send `message` and return its id. Skip it if Discord rejects its content, so that it blocks no other."""
        try:
            return await self._send_message(session, message, idempotency_key)
        except discord.HTTPException as error:
            if error.code not in http_errors.REJECTED_MESSAGE_CODES:
                raise
            _log.error("Discord rejected a result for channel %s: %r", session.channel_id, error)
            return None


def _build_result_key(record: FightRecord, entry: JournalEntry) -> tuple[object, ...]:
    """Return the idempotency key of a result. It is the same for the late result, also after a restart."""
    return "result", record.id, entry.number, entry.timestamp


def _pop_reactions(session: ChannelSession, message_id: int) -> PromptReactions | None:
    """Return the reactions on the prompt `message_id`. One that was posted before a restart may have any of them."""
    reactions = session.delivery.reactions_by_message_id.pop(message_id, None)
    if reactions is None and session.guild_settings.reactions:
        return PromptReactions(message_id, prompts.DEFENCE_EMOJI.values())
    return reactions


def _find_applicant_id(events: tuple[Event, ...]) -> int | None:
    """Return the id of the fighter that asks to join in `events`, if any."""
    match events:
        case [EntityAdded(how="asked", subject=applicant), *_]:
            return applicant.id
    return None


def _get_prompt_ids(record: FightRecord | None) -> set[int]:
    return {prompt.id for prompt in record.fight.state.prompts} if record else set()


def _get_clicked_prompt_message_id(reply_target: ReplyTarget) -> int | None:
    """Return the id of the public prompt message whose button was clicked, if the response can still replace it."""
    responder = reply_target.responder
    message = responder.interaction.message
    if reply_target.closed_phrase_key is None or message is None:
        return None
    return message.id if responder.can_update_message and not responder.is_on_ephemeral_message else None


async def _send_confirmation(
    session: ChannelSession, change: StepChange, public_events: tuple[Event, ...], reply_target: ReplyTarget
) -> None:
    """Respond ephemerally if the step has a `render_panel`, private options or events, or came from an ephemeral panel.

    Anyone can read the options of a command whose response is public.
    """
    responder, events = reply_target.responder, change.entry.events
    if reply_target.render_panel:
        with log_render_errors(session):
            private_view = _build_private_view(session, change, reply_target)
            await responder.show_panel(await maybe_coroutine(reply_target.render_panel, *private_view))
            return
    if reply_target.has_private_options or _omits_events(events, public_events):
        render_context, visible_events = _build_private_view(session, change, reply_target)
        if visible_events != public_events and (
            reply_target.has_private_options or _omits_events(visible_events, public_events)
        ):
            await responder.show_panel(results.render_confirmation(render_context, visible_events))
            return
    if reply_target.has_private_options or responder.is_on_ephemeral_message:
        await _send_summary(session, change, reply_target)


def _build_private_view(
    session: ChannelSession, change: StepChange, reply_target: ReplyTarget
) -> tuple[RenderContext, tuple[Event, ...]]:
    """Return the render context of the step's author after the step, and the events that they may see."""
    render_context = session.get_private_render_context(change.after, change.entry.author_id, reply_target.localizer)
    return render_context, redact_events(change.entry.events, render_context.fight_view.viewer)


async def _send_summary(session: ChannelSession, change: StepChange, reply_target: ReplyTarget) -> None:
    await reply_target.responder.show_panel(results.render_summary(*_build_private_view(session, change, reply_target)))


async def _complete_response(session: ChannelSession, change: StepChange, reply_target: ReplyTarget) -> None:
    """Report a missing permission or a postponed result, and ensure that the interaction has a response."""
    responder, localizer = reply_target.responder, reply_target.localizer
    if session.channel_access.has_unreported_denial:
        session.channel_access.mark_denial_reported()
        await responder.send_ephemeral(render_access_notice(session, responder.interaction, localizer))
    elif session.delivery.is_failed(change.entry.number):
        await responder.show_panel(Message(localizer("story.late")))
    elif responder.is_response_pending:
        await _send_summary(session, change, reply_target)


def _omits_events(events: tuple[Event, ...], public_events: tuple[Event, ...]) -> bool:
    """Return whether `public_events` lacks any of `events`, or any of the events that they undo."""
    has_hidden_steps = any(isinstance(event, StepsRewound) and event.public for event in events)
    return has_hidden_steps or has_hidden_events(events, public_events)
