"""The Move button and its panel."""

from functools import partial

from bot.commands.fight import attack_draft, attack_panel, panels
from bot.commands.fight.queue import submit_or_queue
from bot.interactions.component_dispatch import get_form_values, get_selected_values, parse_argument
from bot.interactions.context import CommandContext
from bot.interactions.fight_context import FightContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.menu_input import get_menu_selection
from bot.interactions.router import Router
from bot.sessions.maps import pictures
from bot.views.common.forms import FormLayout
from bot.views.common.message import Message, build_text_input
from bot.views.events import speech
from bot.views.fight.movement.panel import render_move_panel, render_next_steps, select_featured
from rules.core import limits
from rules.engine.move_options import list_move_options
from rules.model.actions import MoveTo, UseDoor
from rules.model.cells import parse_cell
from rules.model.fighter import Fighter

router = Router()


@router.component("move")
async def open_panel(ctx: CommandContext, fight_id: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    await show_panel(ctx, fight_context, panels.list_controlled_fighters(fight_context)[0])


@router.component("move_as")
async def open_panel_as(ctx: CommandContext, fight_id: int, fighter_id: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    await show_panel(ctx, fight_context, panels.require_controlled_fighter(fight_context, fighter_id))


@router.component("move_who")
async def select_fighter(ctx: CommandContext, fight_id: int) -> None:
    values, page = get_menu_selection(ctx)
    if values:
        await open_panel_as(ctx, fight_id, parse_argument(int, values[0]))
    else:
        fight_context = await ctx.get_fight_context(fight_id)
        await show_panel(ctx, fight_context, panels.list_controlled_fighters(fight_context)[0], page)


@router.component("move_to")
async def submit_move(
    ctx: CommandContext, fight_id: int, turn: int, fighter_id: int, is_queued: bool, target_id: int | None, cell: str
) -> None:
    """Move to `cell`, or queue that, and then offer to attack `target_id` or the default target."""
    fight_context = await panels.get_turn_context(ctx, fight_id, turn)
    action = MoveTo(panels.require_controlled_fighter(fight_context, fighter_id).id, parse_cell(cell))
    if is_queued:
        await submit_or_queue(ctx, fight_context, action, turn)
    else:
        render_panel = partial(
            panels.render_follow_up, fight_context, fighter_id, partial(_render_next_panel, target_id)
        )
        await ctx.submit_request(action, turn=turn, render_panel=render_panel)


@router.component("move_menu")
async def select_destination(ctx: CommandContext, fight_id: int, turn: int, fighter_id: int, is_queued: bool) -> None:
    target_text, _, cell = get_selected_values(ctx)[0].partition(":")[2].partition(":")
    await submit_move(ctx, fight_id, turn, fighter_id, is_queued, parse_argument(int | None, target_text), cell)


async def _build_cell_layout(ctx: CommandContext, *_: object) -> FormLayout:
    localizer = ctx.localizer
    cell_input = build_text_input(
        "cell", localizer("move_panel.cell"), hint="C7", max_length=limits.MAX_NAME_LENGTH, required=True
    )
    return FormLayout(localizer("button.move"), [cell_input, speech.build_speech_input(localizer, required=False)])


@router.form("move_form", _build_cell_layout)
async def submit_cell(ctx: CommandContext, fight_id: int, turn: int, fighter_id: int, is_queued: bool) -> None:
    with attribute_errors_to_input("cell"):
        cell = parse_cell(get_form_values(ctx).get("cell", "").strip())
    await submit_move(ctx, fight_id, turn, fighter_id, is_queued, None, cell.name)


@router.component("move_door")
async def use_door(ctx: CommandContext, fight_id: int, turn: int, fighter_id: int, is_open: bool, cell: str) -> None:
    fight_context = await panels.get_turn_context(ctx, fight_id, turn)
    action = UseDoor(panels.require_controlled_fighter(fight_context, fighter_id).id, parse_cell(cell), is_open)
    render_panel = partial(panels.render_follow_up, fight_context, fighter_id, partial(_render_next_panel, None))
    await ctx.submit_request(action, turn=turn, render_panel=render_panel)


async def show_panel(ctx: CommandContext, fight_context: FightContext, fighter: Fighter, fighter_page: int = 0) -> None:
    context, fight_view = fight_context.render_context, fight_context.fight_view
    options = await pictures.run_map_job(ctx.queue_id, lambda: list_move_options(fight_view.fight, fighter))
    marked_cells = [destination.cell for destination in select_featured(options.destinations)]
    picture = await pictures.render_picture(
        ctx.store.images, ctx.scope_id, ctx.queue_id, context, fighter, options.reachable_cells, marked_cells
    )
    controlled_fighters = panels.list_controlled_fighters(fight_context)
    await ctx.responder.show_panel(
        render_move_panel(context, fighter, controlled_fighters, options, picture, fighter_page)
    )


def _render_next_panel(target_id: int | None, fight_context: FightContext, fighter: Fighter) -> Message:
    attack = attack_draft.build_default_attack(fight_context, fighter, target_id)
    if not attack.targets:
        return render_next_steps(fight_context.render_context, fighter)
    return attack_panel.render_panel(fight_context, attack)
