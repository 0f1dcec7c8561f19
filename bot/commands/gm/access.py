"""The `/gm` commands that change who may act in a fight."""

import discord

from bot.inputs import autocomplete
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.sessions.requests import AddGm, AssignFighters, BanUser
from rules.core.errors import UserError

router = Router()


def _get_human_id(user: discord.User) -> int:
    if user.bot:
        raise UserError("not_a_person")
    return user.id


@router.command("gm share")
async def add_gm(ctx: CommandContext, user: discord.User) -> None:
    await ctx.get_gm_context()
    await ctx.submit_request(AddGm(_get_human_id(user)))


@router.command("gm assign", fighter=autocomplete.suggest_groups)
async def assign_fighters(ctx: CommandContext, fighter: str, user: discord.User) -> None:
    fight_context = await ctx.get_gm_context()
    await ctx.submit_request(
        AssignFighters(
            fight_context.resolve_entity_ids(fighter, list(fight_context.fight_view.fighters)), _get_human_id(user)
        )
    )


@router.command("gm kick")
async def ban_user(ctx: CommandContext, user: discord.User) -> None:
    await ctx.get_gm_context()
    await ctx.submit_request(BanUser(_get_human_id(user)))
