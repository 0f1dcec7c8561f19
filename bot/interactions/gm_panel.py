"""Renders the first page of the GM panel, which also reads a session's undo position and timer settings."""

from collections.abc import Sequence

from bot.interactions.fight_context import FightContext
from bot.sessions.deadlines import get_timers
from bot.sessions.requests import SessionRequest
from bot.sessions.session import ChannelSession
from bot.store.fights.record import UndoPosition
from bot.views.common.context import RenderContext
from bot.views.common.message import Message
from rules.model.actions import FighterAction
from rules.model.events import Event
lazy from bot.views.fight.gm_panel.home import SessionControls, render_home


def has_timers(session: ChannelSession) -> bool:
    return session.record is not None and get_timers(session.record, session.guild_settings).is_enabled


def is_gm_playing_npc(fight_context: FightContext, request: SessionRequest) -> bool:
    """Return whether the user is a GM and `request` is an action of a fighter that no user owns."""
    is_npc_action = isinstance(request, FighterAction) and request.by not in fight_context.record.access.owners
    return is_npc_action and fight_context.fight_view.viewer.is_gm


def render_session_home(
    session: ChannelSession, context: RenderContext, events: Sequence[Event] = (), menu_page: int = 0
) -> Message:
    history = session.record.history if session.record else UndoPosition()
    controls = SessionControls(bool(history.head_step), bool(history.redo_stack), has_timers(session))
    return render_home(context, controls, events, menu_page)
