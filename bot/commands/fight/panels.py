"""Helpers shared by the ephemeral panels: staleness checks, controlled fighters, and the panel after a free action."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from bot.interactions.context import CommandContext
from bot.interactions.fight_context import FightContext
from bot.interactions.gm_panel import render_session_home
from bot.views.common import layout
from bot.views.common.context import RenderContext
from bot.views.common.message import Message
from bot.views.fight import results
from rules.core.errors import UserError
from rules.engine.dispatch import simulate_action
from rules.model.actions import Pass
from rules.model.events import Event
from rules.model.fighter import Fighter


async def get_turn_context(ctx: CommandContext, fight_id: int, turn: int) -> FightContext:
    """Return the fight context, or raise `UserError` if `turn` has ended."""
    fight_context = await ctx.get_fight_context(fight_id)
    if fight_context.fight_view.turn != turn:
        raise UserError("stale.turn")
    return fight_context


def list_controlled_fighters(fight_context: FightContext) -> list[Fighter]:
    """Return the user's fighters, with ready ones first and hidden or neutral ones last, or raise `UserError`."""
    can_act = fight_context.fight_view.can_act
    fighters = fight_context.list_controlled_fighters() or [fight_context.resolve_actor(None)]
    return sorted(
        fighters,
        key=lambda fighter: (fighter.is_neutral, fighter.hidden, not can_act(fighter), not fighter.is_fighting),
    )


def require_controlled_fighter(fight_context: FightContext, fighter_id: int) -> Fighter:
    """Return the fighter `fighter_id`, or raise `UserError` if the user does not control it."""
    for fighter in list_controlled_fighters(fight_context):
        if fighter.id == fighter_id:
            return fighter
    raise UserError("stale.button")


def require_ready_fighters(fight_context: FightContext, fighters: list[Fighter]) -> list[Fighter]:
    """Return those of `fighters` that can spend an action now or, if none can, those that can queue one.

    If there are none of those either, raise the first one's `UserError`.
    """
    fight_view = fight_context.fight_view
    defender_ids = {prompt.defender_id for prompt in fight_view.prompts}
    able_fighters = [fighter for fighter in fighters if not (fighter.incapacity or fighter.id in defender_ids)]
    ready_fighters = list(filter(fight_view.can_act, able_fighters))
    # S2. A neutral fighter can act in any turn, which must not hide the fighters that can only queue an action.
    if fight_view.round and all(fighter.is_neutral for fighter in ready_fighters):
        ready_fighters = able_fighters
    if not ready_fighters:
        simulate_action(fight_view.fight, Pass(fighters[0].id))
    return ready_fighters or fighters[:1]


async def render_follow_up(
    previous_context: FightContext,
    fighter_id: int,
    render_next: Callable[[FightContext, Fighter], Message],
    context: RenderContext,
    events: Sequence[Event],
) -> Message:
    """Render the outcome `events` of a step, above the panel of `render_next` if the fighter still has its action."""
    session, fighter = previous_context.session, context.fight_view.get_fighter(fighter_id)
    summary = results.render_summary(context, events)
    if not (fighter and session.record and context.fight_view.round and context.fight_view.can_act(fighter)):
        is_npc = fighter_id not in context.owner_ids_by_fighter
        return render_session_home(session, context, events) if is_npc else summary
    fight_context = FightContext(session, session.record, previous_context.user_id, context.localizer)
    panel = await fight_context.run_query(lambda: render_next(fight_context, fighter))
    return replace(panel, layout=[layout.build_text(summary.content), *panel.layout])
