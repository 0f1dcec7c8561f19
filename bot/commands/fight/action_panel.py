"""The Other action and Pass buttons, and their panels."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from bot.commands.fight import panels
from bot.commands.fight.queue import submit_or_queue
from bot.interactions.component_dispatch import get_form_values, parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.fight_context import FightContext
from bot.interactions.menu_input import get_menu_selection
from bot.interactions.router import Router
from bot.views.common import menus
from bot.views.common.forms import build_form
from bot.views.common.layout import wrap_in_card
from bot.views.common.message import Message, build_custom_id
from bot.views.fight import action_panel
from bot.views.fight.action_panel import ActionOption
from rules.core.errors import UserError
from rules.engine.action_queue import project_next_turn
from rules.engine.action_specs import ACTION_SPECS, SPECS_BY_KEY, PanelMenu, get_spec
from rules.engine.dispatch import is_allowed, simulate_action
from rules.model import actions
from rules.model.fighter import Fighter
from rules.visibility.fight_view import FightView

router = Router()


@router.component("other")
async def open_panel(ctx: CommandContext, fight_id: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    await _show_panel(ctx, fight_context, panels.list_controlled_fighters(fight_context)[0])


@router.component("deed")
async def handle_control(ctx: CommandContext, fight_id: int, turn: int, fighter_id: int, control: str) -> None:
    """Handle `control`: a menu's key, "back", or the key of an action that the user has confirmed."""
    fight_context = await panels.get_turn_context(ctx, fight_id, turn)
    fighter = panels.require_controlled_fighter(fight_context, fighter_id)
    if (spec := SPECS_BY_KEY.get(control)) and spec.needs_confirmation:
        await ctx.submit_request(spec.action_type(fighter_id), turn=turn)
        return
    if control == "back":
        await _show_panel(ctx, fight_context, fighter)
        return
    values, page = get_menu_selection(ctx)
    if not values:
        await _show_panel(ctx, fight_context, fighter, (control, page))
    elif control == "fighter":
        selected_fighter = panels.require_controlled_fighter(fight_context, parse_argument(int, values[0]))
        await _show_panel(ctx, fight_context, selected_fighter)
    else:
        action = await fight_context.run_query(
            partial(_find_candidate, fight_context.fight_view, fighter, control, values[0])
        )
        await _start_action(ctx, fight_context, fighter, action)


@router.component("describe")
async def submit_description(ctx: CommandContext, fight_id: int, turn: int, fighter_id: int) -> None:
    panels.require_controlled_fighter(await panels.get_turn_context(ctx, fight_id, turn), fighter_id)
    await ctx.submit_request(actions.Other(fighter_id, get_form_values(ctx).get("text", "")), turn=turn)


def _generate_menu_candidates(
    fight_view: FightView, fighter: Fighter, menu_key: str
) -> Iterator[actions.FighterAction]:
    """Yield the candidates of the menu for now and, out of turn, those for the fighter's next turn."""
    fight, next_turn = fight_view.fight, project_next_turn(fight_view.fight, fighter.id)
    for spec in ACTION_SPECS:
        if spec.menu is None or spec.menu.value != menu_key:
            continue
        candidates = spec.generate_candidates(fight, fighter)
        if next_turn is not fight:
            candidates = dict.fromkeys((*candidates, *spec.generate_candidates(next_turn, fighter)))
        for action in candidates:
            # A prompt has its own buttons, and a GM removes NPCs with /gm remove.
            is_prompt_answer = isinstance(action, actions.Defend) and action.prompt is not None
            is_unowned_leave = isinstance(action, actions.Leave) and fighter.id not in fight_view.viewer.owned_ids
            if not (is_prompt_answer or is_unowned_leave):
                yield action


def _generate_options(fight_view: FightView, fighter: Fighter, menu: PanelMenu) -> Iterator[ActionOption]:
    """Yield the legal candidates of `menu`. One simulation determines both legality and cost."""
    fight, next_turn = fight_view.fight, project_next_turn(fight_view.fight, fighter.id)
    states = (fight,) if next_turn is fight else (fight, next_turn)
    for action in _generate_menu_candidates(fight_view, fighter, menu.value):
        for state in states:
            with suppress(UserError):
                fighter_after = simulate_action(state, action).fighters.get(fighter.id, fighter)
                costs_action = fighter_after.last_acted_round > fighter.last_acted_round
                yield ActionOption(action, costs_action, is_queued=state is not fight)
                break


def _find_candidate(fight_view: FightView, fighter: Fighter, menu_key: str, value: str) -> actions.FighterAction:
    """Return the candidate with the menu value `value` even if it is now illegal, so that the rules give the reason."""
    for action in _generate_menu_candidates(fight_view, fighter, menu_key):
        if menus.hash_value(action) == value:
            return action
    raise UserError("stale.button")


async def _start_action(
    ctx: CommandContext, fight_context: FightContext, fighter: Fighter, action: actions.FighterAction
) -> None:
    """Submit `action`, or first ask for its text or for confirmation."""
    render_context, turn = fight_context.render_context, fight_context.fight_view.turn
    if isinstance(action, actions.Other):
        custom_id = build_custom_id("describe", render_context.fight_id, turn, fighter.id)
        await ctx.responder.show_form(build_form(custom_id, ctx.localizer, title=fighter.name))
    elif get_spec(type(action)).needs_confirmation:
        await ctx.responder.show_panel(action_panel.render_confirmation(render_context, fighter, action))
    elif await fight_context.run_query(partial(is_allowed, fight_context.fight_view.fight, action)):
        await ctx.submit_request(action, turn=turn)
    else:
        await submit_or_queue(ctx, fight_context, action, turn)


async def _show_panel(
    ctx: CommandContext, fight_context: FightContext, fighter: Fighter, menu_page: tuple[str, int] = ("", 0)
) -> None:
    await ctx.responder.show_panel(
        await fight_context.run_query(partial(_render_panel, fight_context, fighter, menu_page))
    )


def _render_panel(fight_context: FightContext, fighter: Fighter, menu_page: tuple[str, int]) -> Message:
    """Render the panel. It simulates each option, which may search the map, so call it through `run_query`."""
    options_by_menu = {}
    for menu in PanelMenu:
        # Each option costs a simulation, and a large fight has hundreds of moves.
        limit = menus.get_option_limit(menus.get_page_index(menu.value, menu_page))
        options_by_menu[menu] = list(islice(_generate_options(fight_context.fight_view, fighter, menu), limit))
    controlled_fighters = panels.list_controlled_fighters(fight_context)
    action_error = None
    try:
        simulate_action(fight_context.fight_view.fight, actions.Pass(fighter.id))
    except UserError as error:
        action_error = error
    return action_panel.render_action_panel(
        fight_context.render_context, fighter, controlled_fighters, options_by_menu, menu_page, action_error
    )


@router.component("pass")
async def handle_pass_button(ctx: CommandContext, fight_id: int, turn: int) -> None:
    await _pass_or_show_menu(ctx, await panels.get_turn_context(ctx, fight_id, turn), 0)


@router.component("passer")
async def handle_pass_menu(ctx: CommandContext, fight_id: int, turn: int) -> None:
    fight_context = await panels.get_turn_context(ctx, fight_id, turn)
    values, page = get_menu_selection(ctx)
    if values:
        fighter = panels.require_controlled_fighter(fight_context, parse_argument(int, values[0]))
        await ctx.submit_request(actions.Pass(fighter.id), turn=turn)
    else:
        await _pass_or_show_menu(ctx, fight_context, page)


async def _pass_or_show_menu(ctx: CommandContext, fight_context: FightContext, page: int) -> None:
    localizer, turn = ctx.localizer, fight_context.fight_view.turn
    controlled_fighters = panels.list_controlled_fighters(fight_context)
    # No turn waits for a hidden fighter, so passing would only waste its action.
    visible_fighters = [fighter for fighter in controlled_fighters if not fighter.hidden]
    ready_fighters = panels.require_ready_fighters(fight_context, visible_fighters or controlled_fighters)
    if len(ready_fighters) == 1 and not ctx.responder.is_on_ephemeral_message:
        await ctx.submit_request(actions.Pass(ready_fighters[0].id), turn=turn)
        return
    custom_id = build_custom_id("passer", fight_context.render_context.fight_id, turn)
    options = menus.build_entity_options(ready_fighters, localizer)
    menu = menus.build_paged_menu(custom_id, localizer("panel.fighter"), options, localizer, page)
    await ctx.responder.show_panel(wrap_in_card(Message(localizer("panel.who_passes"), [menu])))
