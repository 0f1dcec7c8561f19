"""The Drive button and its panel."""

from collections.abc import Sequence
from functools import partial

from bot.commands.fight import panels
from bot.commands.fight.queue import submit_or_queue
from bot.interactions.component_dispatch import parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.fight_context import FightContext
from bot.interactions.menu_input import get_menu_selection
from bot.interactions.router import Router
from bot.views.common import menus
from bot.views.common.context import RenderContext
from bot.views.common.message import Message
from bot.views.fight import results
from bot.views.fight.movement.driving_panel import render_driving_panel
from rules.analysis import chase_options
from rules.core.errors import UserError
from rules.model.events import Event
from rules.model.fighter import Fighter

router = Router()


@router.component("drive")
async def open_panel(ctx: CommandContext, fight_id: int) -> None:
    await _show_default_panel(ctx, fight_id, 0)


@router.component("drive_as")
async def open_panel_as(ctx: CommandContext, fight_id: int, fighter_id: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    fighter = panels.require_controlled_fighter(fight_context, fighter_id)
    await ctx.responder.show_panel(_render_panel(fight_context.render_context, _list_fighters(fight_context), fighter))


@router.component("drive_who")
async def select_fighter(ctx: CommandContext, fight_id: int) -> None:
    values, page = get_menu_selection(ctx)
    if values:
        await open_panel_as(ctx, fight_id, parse_argument(int, values[0]))
    else:
        await _show_default_panel(ctx, fight_id, page)


@router.component("drive_do")
async def submit_option(ctx: CommandContext, fight_id: int, turn: int, fighter_id: int, action_hash: str) -> None:
    """Submit or queue the action with `action_hash`. The panel stays open after a free action."""
    fight_context = await panels.get_turn_context(ctx, fight_id, turn)
    fight, fighter = fight_context.fight_view.fight, panels.require_controlled_fighter(fight_context, fighter_id)
    candidates = chase_options.generate_chase_actions(fight, fighter)
    action = next((action for action in candidates if menus.hash_value(action) == action_hash), None)
    if action is None:
        raise UserError("stale.button")
    option = chase_options.evaluate_action(fight, action)
    if option and option.is_queued:
        await submit_or_queue(ctx, fight_context, action, turn)
    elif option and option.is_free:
        await ctx.submit_request(action, turn=turn, render_panel=partial(_render_follow_up, fight_context, fighter_id))
    else:
        await ctx.submit_request(action, turn=turn)


def _list_fighters(fight_context: FightContext) -> list[Fighter]:
    """Return the user's fighters: those that can act first and, among those, drivers and then passengers."""
    fight_view = fight_context.fight_view
    driver_ids = {vehicle.driver for vehicle in fight_view.vehicles.values()}
    return sorted(
        panels.list_controlled_fighters(fight_context),
        key=lambda fighter: (
            fighter.hidden,
            not fight_view.can_act(fighter),
            fighter.id not in driver_ids,
            fighter.vehicle_id is None,
        ),
    )


async def _show_default_panel(ctx: CommandContext, fight_id: int, page: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    fighters = _list_fighters(fight_context)
    await ctx.responder.show_panel(_render_panel(fight_context.render_context, fighters, fighters[0], page))


def _render_panel(context: RenderContext, fighters: Sequence[Fighter], fighter: Fighter, page: int = 0) -> Message:
    options = chase_options.list_chase_options(context.fight_view.fight, fighter)
    return render_driving_panel(context, fighter, fighters, options, page)


def _render_follow_up(
    fight_context: FightContext, fighter_id: int, context: RenderContext, events: Sequence[Event]
) -> Message:
    fighter = context.fight_view.get_fighter(fighter_id)
    if fighter is None:
        return results.render_summary(context, events)
    return _render_panel(context, _list_fighters(fight_context), fighter)
