"""The GM panel's undo history."""

from bot.commands.gm.panel.base import open_panel
from bot.commands.gm.turns import read_step_events
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.sessions.requests import RewindSteps
from rules.core import limits
from rules.core.errors import UserError
lazy from bot.views.fight.gm_panel.pages import HISTORY_PAGE_SIZE, MAX_REDO_STEPS, HistoryStep, render_history

router = Router()


@router.component("gm_history")
async def show_history(ctx: CommandContext, fight_id: int, page: int) -> None:
    async with open_panel(ctx, fight_id, allow_ended=True) as panel:
        record = panel.fight_context.record
        first_depth = min(page * HISTORY_PAGE_SIZE + 1, limits.MAX_NUMBER)
        # The extra step only determines whether there is another page.
        undo_events = await read_step_events(ctx, record, first_depth, HISTORY_PAGE_SIZE + 1, redo=False)
        redo_events = [] if page else await read_step_events(ctx, record, 1, MAX_REDO_STEPS, redo=True)
        undo_steps = [HistoryStep(*step) for step in enumerate(undo_events[:HISTORY_PAGE_SIZE], first_depth)]
        redo_steps = [HistoryStep(*step) for step in enumerate(redo_events, 1)]
        next_page = page + 1 if undo_events[HISTORY_PAGE_SIZE:] else None
        await panel.show_page(
            render_history(panel.context, record.history.head_step, undo_steps, redo_steps, next_page)
        )


@router.component("gm_rewind")
async def rewind_steps(ctx: CommandContext, fight_id: int, head_step: int, step_count: int, is_redo: bool) -> None:
    """Undo or redo `step_count` steps, unless the undo position is no longer the displayed `head_step`."""
    async with open_panel(ctx, fight_id, allow_ended=True) as panel:
        record = panel.fight_context.record
        if head_step != record.history.head_step or not 1 <= step_count <= limits.MAX_NUMBER:
            raise UserError("stale.button")
        await panel.submit_request(RewindSteps(step_count, is_redo), step=record.fight.step)
