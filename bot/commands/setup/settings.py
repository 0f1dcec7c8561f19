"""The `/setup` commands that show and change a guild's settings."""

from enum import StrEnum
from typing import Any

import discord
from msgspec.structs import replace

from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.router import Router
from bot.store.guild_settings import GuildSettings
from bot.views.common.layout import build_text_cards
from bot.views.common.message import Message
from rules.core.errors import UserError
from rules.core.limits import NonNegativeInt
lazy from bot.views.pages.server import describe_house_rules, describe_settings

router = Router()

MIN_TURN_SECONDS = 10


class GuildLanguage(StrEnum):
    AUTO = "auto"
    JA = "ja"
    EN = "en"


class NpcNumbers(StrEnum):
    HIDDEN = "hidden"
    OPEN = "open"


def require_manager(ctx: InteractionContext) -> int:
    """Return the guild's id, or raise `UserError` if the user cannot manage the guild.

    A guild can override a command's default permissions, so every `/setup` handler calls this.
    """
    if not ctx.can_manage_guild:
        raise UserError("managers_only")
    return ctx.guild_id


def _build_card_message(*lines: str) -> Message:
    return Message(layout=build_text_cards(lines))


async def _update_settings(ctx: CommandContext, **changes: Any) -> None:
    guild_id = require_manager(ctx)
    async with ctx.store.guild_settings.lock_settings(guild_id) as old_settings:
        settings: GuildSettings = replace(old_settings, **changes)
        await ctx.sessions.save_guild_settings(guild_id, settings)
    old_lines, lines = (describe_settings(version, ctx.localizer) for version in (old_settings, settings))
    changed_lines = [ctx.localizer("setup.saved", setting=line) for line in lines if line not in old_lines]
    await ctx.send_ephemeral(_build_card_message(*(changed_lines or [ctx.localizer("receipt.unchanged")]), "", *lines))


@router.command("setup show")
async def show_settings(ctx: CommandContext) -> None:
    settings = await ctx.store.guild_settings.load_settings(require_manager(ctx))
    await ctx.send_ephemeral(
        _build_card_message(
            *describe_settings(settings, ctx.localizer),
            "",
            *describe_house_rules(settings.build_rulebook(), ctx.localizer),
        )
    )


@router.command("setup language")
async def set_language(ctx: CommandContext, language: GuildLanguage) -> None:
    await _update_settings(ctx, language=None if language is GuildLanguage.AUTO else language.value)


@router.command("setup role")
async def set_gm_role(ctx: CommandContext, role: discord.Role | None = None) -> None:
    await _update_settings(ctx, gm_role=None if role is None or role.id == ctx.guild_id else role.id)


@router.command("setup timers")
async def set_timers(
    ctx: CommandContext, defence_timer: NonNegativeInt | None = None, turn_timer: NonNegativeInt | None = None
) -> None:
    require_manager(ctx)
    if turn_timer and turn_timer < MIN_TURN_SECONDS:
        raise UserError("turn_too_short", limit=MIN_TURN_SECONDS)
    options = {"defence_timer": defence_timer, "turn_timer": turn_timer}
    changes = {name: seconds or None for name, seconds in options.items() if seconds is not None}
    await (_update_settings(ctx, **changes) if changes else show_settings(ctx))


@router.command("setup reactions")
async def set_reactions(ctx: CommandContext, enabled: bool) -> None:
    await _update_settings(ctx, are_reactions_disabled=not enabled)


@router.command("setup narration")
async def set_narration(ctx: CommandContext, enabled: bool) -> None:
    await _update_settings(ctx, narration=enabled)


@router.command("setup numbers")
async def set_npc_numbers(ctx: CommandContext, numbers: NpcNumbers) -> None:
    await _update_settings(ctx, open_numbers=numbers is NpcNumbers.OPEN)
