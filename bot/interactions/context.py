"""The context of one interaction: its user, its channel, and how to respond."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Protocol, cast

import discord

from bot.interactions import speech_input
from bot.interactions.fight_context import FightContext
from bot.interactions.forecast_runner import ForecastRunner
from bot.interactions.gm_panel import is_gm_playing_npc, render_session_home
from bot.interactions.queue_offer import offer_queue
from bot.interactions.rate_limit import RateLimiter
from bot.locales import Localizer, get_language, get_localizer
from bot.privacy.erasure_worker import ErasureWorker
from bot.privacy.service import PrivacyService
from bot.sessions.manager import SessionManager
from bot.sessions.publisher import PanelRenderer, ReplyTarget
from bot.sessions.requests import Requester, SessionRequest
from bot.sessions.roleplay import sanitize_speech
from bot.store import Store
from bot.store.fights.journal import StepChange
from bot.store.privacy.user_tables import DM_GUILD_ID
from bot.transport import http_errors
from bot.transport.responder import Responder
from bot.views.common.message import Message
from bot.views.common.pagination import split_message
from bot.views.events.speech import SPEAKER_INPUT, SPEECH_INPUT
from bot.views.fight import errors
from rules.core.errors import UserError
from rules.model.actions import FighterAction

_log = logging.getLogger(__name__)


class BotServices(Protocol):
    """The client attributes that handlers use."""

    sessions: SessionManager
    privacy: PrivacyService
    rate_limiter: RateLimiter
    roleplay_limiter: RateLimiter
    forecast_runner: ForecastRunner


class InteractionContext:
    """The read-only context. Autocomplete gets only this, because it cannot respond with a message."""

    def __init__(self, interaction: discord.Interaction[Any]) -> None:
        self.interaction = interaction
        self.sessions = cast(BotServices, interaction.client).sessions
        self.store: Store = self.sessions.store
        self.user_id = interaction.user.id
        self.channel_id = interaction.channel_id or 0
        self.localizer = get_localizer(get_language(interaction.locale.value))
        self._fight_context: FightContext | None = None
        self.notices: list[str] = []
        """Lines that are sent privately after the command has succeeded."""

    @property
    def guild_id(self) -> int:
        if self.interaction.guild_id is None:
            raise UserError("server_only")
        return self.interaction.guild_id

    @property
    def scope_id(self) -> int:
        """The guild id under which this channel's fights are stored, which is `DM_GUILD_ID` in a direct message."""
        return self.interaction.guild_id or DM_GUILD_ID

    @property
    def queue_id(self) -> int:
        """The key of this interaction's queue for a shared worker: the guild id, or the user id in a direct message."""
        return self.interaction.guild_id or self.user_id

    @property
    def can_manage_guild(self) -> bool:
        return self.interaction.guild_id is not None and self.interaction.permissions.manage_guild

    async def find_fight_context(self) -> FightContext | None:
        """Return the channel's open fight as this user sees it, or `None`."""
        session = await self.sessions.get_session(self.scope_id, self.channel_id)
        if session.record is None or session.record.fight.state.is_over:
            return None
        self._fight_context = FightContext(session, session.record, self.user_id, self.localizer)
        return self._fight_context

    async def get_fight_context(self, fight_id: int | None = None) -> FightContext:
        """Return the open fight, or raise `UserError` if there is none or it is not the expected `fight_id`."""
        fight_context = await self.find_fight_context()
        if fight_context is None or fight_id not in (None, fight_context.render_context.fight_id):
            if fight_id is not None:
                raise UserError("stale.fight")
            raise UserError("no_fight" if self.interaction.guild_id else "match.none_in_dm")
        return fight_context

    async def get_gm_context(self, fight_id: int | None = None) -> FightContext:
        """Return the open fight if the user is its GM. This rejects early; the session authorizes again."""
        return (await self.get_fight_context(fight_id)).require_gm()

    async def get_fight_context_by_id(self, fight_id: int) -> FightContext:
        """Return this channel's fight `fight_id`, open or ended, for reading."""
        session = await self.sessions.get_session(self.scope_id, self.channel_id)
        if session.record and session.record.id == fight_id:
            return FightContext(session, session.record, self.user_id, self.localizer)
        if stored := await self.store.journal.load_fight(self.channel_id, fight_id):
            return FightContext(session, stored[0], self.user_id, self.localizer)
        raise UserError("stale.fight")

    async def get_latest_fight_context(self) -> FightContext:
        """Return the channel's open fight or, if there is none, the last one that ended."""
        if fight_context := await self.find_fight_context():
            return fight_context
        for latest in await self.store.journal.list_channel_fights(self.channel_id, 1):
            return await self.get_fight_context_by_id(latest.id)
        raise UserError("no_fight")

    async def get_public_localizer(self) -> Localizer:
        """Return the localizer for public messages: the open fight's, else the guild's, else the user's."""
        if fight_context := await self.find_fight_context():
            return fight_context.public_context.localizer
        if self.interaction.guild_id is None:
            return self.localizer
        language = (await self.store.guild_settings.load_settings(self.guild_id)).language
        return get_localizer(language) if language else self.localizer


class CommandContext(InteractionContext):
    """The context of a command, component or modal interaction, which can respond with messages."""

    def __init__(self, interaction: discord.Interaction[Any]) -> None:
        super().__init__(interaction)
        self.responder = Responder(interaction, self.sessions.settings.defer_after)
        self.extend_error: Callable[[Message, UserError], Awaitable[Message]] | None = None
        """Adds to an error message before it is sent. A form's submission attaches its input with this."""
        self._add_queue_offer: Callable[[Message], Message] | None = None
        self._speech_values = speech_input.read_values(interaction)

    @property
    def speech(self) -> str:
        """The sanitized text of the `say` option or input, or of the refusal whose button was clicked."""
        return sanitize_speech(self._speech_values[SPEECH_INPUT]) if self._speech_values else ""

    def set_speech(self, text: str, speaker_name: str | None) -> None:
        """Make this interaction's action carry `text`. An error message then keeps both arguments."""
        self._speech_values = {SPEECH_INPUT: text} | ({SPEAKER_INPUT: speaker_name} if speaker_name else {})

    def check_roleplay_limit(self) -> None:
        """Count one speech or portrait change, and raise `UserError` if the user exceeds their rate limit."""
        cast(BotServices, self.interaction.client).roleplay_limiter.check_limit(self.user_id)

    @property
    def erasure_worker(self) -> ErasureWorker:
        return cast(BotServices, self.interaction.client).privacy.erasure_worker

    async def submit_request(
        self,
        request: SessionRequest,
        *,
        has_private_options: bool = False,
        turn: int | None = None,
        step: int | None = None,
        closed_phrase_key: str | None = None,
        is_privileged: bool = False,
        render_panel: PanelRenderer | None = None,
    ) -> StepChange:
        """Submit `request` to this channel's session, which publishes the result and responds to the user.

        The request applies only to the fight that this context last read, and to `turn` and `step` if given.
        `has_private_options` makes the reply ephemeral, because Discord shows a public command's options; that is also
        done if an option named a hidden fighter. `closed_phrase_key` makes the result replace the clicked public
        message (see `ReplyTarget`). `is_privileged` skips authorization.
        `render_panel` renders the ephemeral response, which replaces the clicked ephemeral message.
        It defaults to the GM panel if a GM acts for an unowned fighter from an ephemeral message.
        """
        fight_context = self._fight_context
        references_hidden_entity = fight_context is not None and fight_context.references_hidden_entity
        is_private = has_private_options or references_hidden_entity
        if fight_context and self.responder.is_on_ephemeral_message and is_gm_playing_npc(fight_context, request):
            render_panel = render_panel or partial(render_session_home, fight_context.session)
        if speech := self.speech:
            self.check_roleplay_limit()
        try:
            return await self.sessions.submit_request(
                self.scope_id,
                self.channel_id,
                Requester(self.user_id, self.interaction.id, is_privileged, speech),
                request,
                ReplyTarget(self.responder, self.localizer, is_private, closed_phrase_key, render_panel),
                fight_id=fight_context.render_context.fight_id if fight_context else None,
                turn=turn,
                step=step,
            )
        except UserError as error:
            if fight_context and isinstance(request, FighterAction):
                self._add_queue_offer = await offer_queue(
                    self.sessions, fight_context, self.interaction.id, request, speech, error
                )
            raise

    async def send_ephemeral(self, message: Message | str) -> None:
        await self.responder.send_ephemeral(Message(message) if isinstance(message, str) else message)

    async def send_public(self, message: Message) -> None:
        """Respond publicly with `message`, which is not a step of a fight."""
        try:
            for page in split_message(message):
                if self.responder.is_unacknowledged:
                    await self.responder.send_public(page)
                else:
                    # The first follow-up after an ephemeral deferral would be ephemeral too.
                    if self.responder.is_response_pending:
                        await self.send_ephemeral(self.localizer("receipt.posted"))
                    await self.responder.send_followup(page)
        except http_errors.HTTP_ERRORS as error:
            _log.warning("Failed to send a public response: %s", http_errors.describe_error(error))

    async def run_handler(self, handler: Callable[[], Awaitable[object]]) -> None:
        """Run `handler`. Report a `UserError` to the user; report any other exception as a fault, and re-raise it."""
        try:
            cast(BotServices, self.interaction.client).rate_limiter.check_limit(self.user_id)
            await handler()
            if self.notices:
                await self.send_ephemeral("\n".join(dict.fromkeys(self.notices)))
        except UserError as error:
            await self._send_error(error, self._fight_context)
        except Exception:
            await self._send_error(UserError("fault"))
            raise
        finally:
            self.responder.cancel_auto_defer()
            self.sessions.record_interaction(self.channel_id, self.responder)

    async def _send_error(self, error: UserError, fight_context: FightContext | None = None) -> None:
        message = await self._render_error(error, fight_context)
        if self.extend_error:
            message = await self.extend_error(message, error)
        elif self._speech_values:
            message = speech_input.attach_values(message, self._speech_values, self.localizer)
        if self._add_queue_offer:
            message = self._add_queue_offer(message)
        await self.send_ephemeral(message)

    async def _render_error(self, error: UserError, fight_context: FightContext | None) -> Message:
        """Render `error`. Its suggested action is simulated first, which on a map may search a path."""
        if fight_context is None:
            return errors.render_error(error, self.localizer)
        render_message = partial(errors.render_error, error, self.localizer, fight_context.get_latest_render_context())
        if error.suggested_action is None:
            return render_message()
        try:
            return await fight_context.run_query(render_message)
        except UserError:
            # The guild's queue of map jobs is full, so the suggestion is omitted.
            return errors.render_error(error, self.localizer)
