"""The board's Menu button."""

from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.views.fight.board_buttons import render_menu

router = Router()


@router.component("menu")
async def open_menu(ctx: CommandContext, fight_id: int) -> None:
    await ctx.send_ephemeral(render_menu((await ctx.get_fight_context(fight_id)).render_context))
