"""/setup takeover and /setup close, with which a server manager controls any open fight."""

from bot.commands.setup.settings import require_manager
from bot.inputs import fight_lookup
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.router import Router, Suggestions
from bot.sessions.requests import Requester, SessionRequest, TakeOver
from rules.core.errors import UserError
from rules.model import actions

router = Router()


async def _suggest_fights(ctx: InteractionContext, query: str) -> Suggestions:
    return fight_lookup.suggest_fights(
        ctx, query, await ctx.store.journal.list_guild_fights(require_manager(ctx), only_open=True)
    )


@router.command("setup takeover", fight=_suggest_fights)
async def take_over_fight(ctx: CommandContext, fight: str | None = None) -> None:
    await _submit_as_manager(ctx, fight, TakeOver())


@router.command("setup close", fight=_suggest_fights)
async def close_fight(ctx: CommandContext, fight: str | None = None) -> None:
    await _submit_as_manager(ctx, fight, actions.EndFight())


async def _submit_as_manager(ctx: CommandContext, query: str | None, request: SessionRequest) -> None:
    """Submit `request`, privileged, to the open fight that matches `query`, or else to this channel's."""
    guild_id = require_manager(ctx)
    fights = await ctx.store.journal.list_guild_fights(guild_id, only_open=True)
    channel_fights = (fight for fight in fights if fight.channel_id == ctx.channel_id)
    fight = next(channel_fights, None) if query is None else fight_lookup.resolve_fight(ctx, query, fights)
    if fight is None:
        raise UserError("no_fight_here")
    if fight.channel_id == ctx.channel_id:
        await ctx.get_fight_context(fight.id)
        await ctx.submit_request(request, is_privileged=True)
        return
    session = await ctx.sessions.get_session(guild_id, fight.channel_id)
    # The bot may have regained access since the channel was blocked.
    session.channel_access.unblock_requests()
    requester = Requester(ctx.user_id, ctx.interaction.id, is_privileged=True)
    change = await ctx.sessions.submit_request(guild_id, fight.channel_id, requester, request, fight_id=fight.id)
    is_pending = session.delivery.is_pending(change.entry.number)
    key = "setup.taken_over" if isinstance(request, TakeOver) else "setup.closed"
    announcement = ctx.localizer("setup.unannounced" if is_pending else "setup.announced")
    await ctx.send_ephemeral(f"{ctx.localizer(key, channel=f'<#{fight.channel_id}>')}\n{announcement}")
