"""The Nudge button, which publicly mentions the users that the fight is waiting for."""

from math import ceil

from discord.utils import utcnow

from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.views.fight.nudges import render_nudges
from rules.core.errors import UserError

router = Router()

COOLDOWN_SECONDS = 60


@router.component("nudge")
async def nudge_users(ctx: CommandContext, fight_id: int) -> None:
    fight_context = await ctx.get_fight_context(fight_id)
    fight_context.record.access.check_not_banned(ctx.user_id)
    messages, now = render_nudges(fight_context.public_context), utcnow().timestamp()
    if not messages:
        raise UserError("nudge.nobody")
    if (remaining_seconds := fight_context.session.last_nudge_at + COOLDOWN_SECONDS - now) > 0:
        raise UserError("nudge.too_soon", seconds=ceil(remaining_seconds))
    fight_context.session.last_nudge_at = now
    for message in messages:
        await ctx.send_public(message)
