"""Turns an action that was refused for being out of turn into an offer to queue it."""

from collections.abc import Callable

from msgspec.structs import replace

from bot.interactions.fight_context import FightContext
from bot.sessions.manager import SessionManager
from bot.sessions.post import selection
from bot.store.play_by_post import QueueEntry
from bot.views.common.message import Message
from bot.views.fight import queue_panel
from rules.core.errors import UserError
from rules.engine import action_queue
from rules.model.actions import FighterAction


async def offer_queue(
    sessions: SessionManager,
    fight_context: FightContext,
    interaction_id: int,
    action: FighterAction,
    speech: str,
    error: UserError,
) -> Callable[[Message], Message] | None:
    """Store `action` as an offer if `error` calls for one, and return the function that adds it to the refusal.

    The offer is stored because an action and its `speech` can exceed the length of a `custom_id`.
    """
    record, user_id = fight_context.record, fight_context.user_id
    if error.reason not in action_queue.OUT_OF_TURN_REASONS or not selection.controls_fighter(
        record, user_id, action.by
    ):
        return None
    context = fight_context.get_latest_render_context()
    if context.fight_view.get_fighter(action.by) is None:
        return None
    queued = await fight_context.run_query(lambda: action_queue.build_queued_action(context.fight_view.fight, action))
    queued = replace(queued, speech=speech)
    entry = QueueEntry(interaction_id, record.id, user_id, queued)
    await sessions.post.queue.edit_entries(
        fight_context.session, record.id, lambda entries: selection.add_entry(entries, entry)
    )
    return lambda refusal: queue_panel.add_offer(refusal, context, entry.id, queued)
