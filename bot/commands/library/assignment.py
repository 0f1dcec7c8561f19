"""The button with which a user declines assigned fighters, to regain access to NPC figures."""

from bot.inputs.npc_access import list_owned_fighter_ids
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.sessions.requests import AssignFighters, Requester
from bot.store.fights.participation import list_participations
from bot.views.common.message import Message
from rules.core.errors import UserError

router = Router()


@router.component("hand_back")
async def decline_assignment(ctx: CommandContext, fight_id: int) -> None:
    """Reassign the user's fighters in `fight_id` to its lead GM, unless the user has acted there."""
    participations = await list_participations(ctx.store.database, ctx.guild_id, ctx.user_id)
    participation = next((candidate for candidate in participations if candidate.fight_id == fight_id), None)
    if participation is None:
        raise UserError("library.nothing_assigned")
    if participation.has_acted:
        raise UserError("library.already_acted")
    channel_id = participation.channel_id
    record = (await ctx.sessions.get_session(ctx.guild_id, channel_id)).record
    if record is None or not (fighter_ids := list_owned_fighter_ids(record, ctx.user_id)):
        raise UserError("library.nothing_assigned")
    # The step has no author. Otherwise it would count as acting, and a second assignment could not be declined.
    requester = Requester(0, ctx.interaction.id, is_privileged=True)
    request = AssignFighters(fighter_ids, record.access.lead_gm)
    await ctx.sessions.submit_request(ctx.guild_id, channel_id, requester, request, fight_id=fight_id)
    await ctx.responder.show_panel(Message(ctx.localizer("library.handed_back", channel=channel_id)))
