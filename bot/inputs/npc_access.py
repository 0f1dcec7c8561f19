"""Access to NPC figures for users who play in a fight with hidden numbers."""

from bot.interactions.context import InteractionContext
from bot.interactions.errors import RecoverableError
from bot.store.fights.participation import Participation, list_participations
from bot.store.fights.record import FightRecord
from bot.views.common.message import build_button, build_custom_id
from rules.core.errors import UserError


def list_owned_fighter_ids(record: FightRecord, user_id: int) -> tuple[int, ...]:
    """Return the fighters that `user_id` owns, except any whose arrival was undone: undo leaves `owners` as it is."""
    return tuple(fighter_id for fighter_id in record.fight.fighters if record.access.owners.get(fighter_id) == user_id)


async def _find_restriction(ctx: InteractionContext) -> Participation | None:
    """Return a fight that restricts the user. One that they cannot decline takes precedence."""
    if (await ctx.store.guild_settings.load_settings(ctx.guild_id)).open_numbers:
        return None
    participations = await list_participations(ctx.store.database, ctx.guild_id, ctx.user_id)
    for participation in participations:
        if participation.has_acted:
            return participation
    for participation in participations:
        record = (await ctx.sessions.get_session(ctx.guild_id, participation.channel_id)).record
        if record and list_owned_fighter_ids(record, ctx.user_id):
            return participation
    return None


async def is_npc_access_restricted(ctx: InteractionContext) -> bool:
    """Return whether the user is limited to the NPCs and encounters of their own library, in every channel."""
    return await _find_restriction(ctx) is not None


async def check_npc_access(ctx: InteractionContext, name: str) -> None:
    """Raise `UserError` if the user is restricted. `name` is the catalogue or shared entry that they requested.

    Any GM can assign a fighter to any user, so an assignee who has not acted gets a button to decline it.
    """
    if (restriction := await _find_restriction(ctx)) is None:
        return
    channel_id = str(restriction.channel_id)
    if restriction.has_acted:
        raise UserError("library.npc_restricted", name=name, channel=channel_id)
    button = build_button(ctx.localizer("library.hand_back"), build_custom_id("hand_back", restriction.fight_id))
    raise RecoverableError("library.npc_assigned", button=button, name=name, channel=channel_id)
