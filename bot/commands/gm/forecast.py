"""`/gm forecast`."""

import asyncio
from typing import cast

from bot.interactions.context import BotServices, CommandContext
from bot.interactions.router import Router
from bot.views.fight.forecast import render_forecast
from rules.ai.levels import Level
lazy from rules.ai.forecast import validate_fight

router = Router()


@router.command("gm forecast")
async def show_forecast(ctx: CommandContext, level: Level = Level.NORMAL) -> None:
    fight_view = (await ctx.get_gm_context()).fight_view
    fight = fight_view.fight
    validate_fight(fight)
    ctx.responder.defer_response()
    runner = cast(BotServices, ctx.interaction.client).forecast_runner
    result = await runner.run_forecast(
        ctx.guild_id, ctx.user_id, fight, level, open_numbers=fight_view.viewer.open_numbers
    )
    await ctx.send_ephemeral(await asyncio.to_thread(render_forecast, result, ctx.localizer))
