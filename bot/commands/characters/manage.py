"""The `/character` commands that list, show, select, rest, withdraw and delete the user's characters."""

from contextlib import suppress

from bot.inputs.character_lookup import get_own_character, get_unclaimed_character, suggest_own_characters
from bot.inputs.character_sheet import show_sheet
from bot.inputs.rulebook_lookup import get_guild_rulebook
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.sessions.requests import Requester
from bot.store.characters import MAX_CHARACTERS, Character
from bot.views.common.layout import wrap_in_card
from bot.views.common.message import Message, build_custom_id
from bot.views.common.text import escape_markdown
from rules.core.enums import Presence
from rules.core.errors import UserError
from rules.core.limits import PositiveInt
from rules.mechanics import healing
from rules.model.actions import Leave
lazy from bot.views.pages.characters import (
    build_delete_button,
    format_character_line,
    render_deleted,
    render_party_update,
)

router = Router()


@router.command("character show", character=suggest_own_characters)
async def show_character(ctx: CommandContext, character: str | None = None) -> None:
    await show_sheet(ctx, await get_own_character(ctx, character))


@router.command("character list")
async def list_characters(ctx: CommandContext) -> None:
    rules = await get_guild_rulebook(ctx)
    characters = await ctx.store.characters.list_characters(ctx.guild_id, ctx.user_id)
    if not characters:
        raise UserError("character.none")
    heading = ctx.localizer("character.list", count=len(characters), limit=MAX_CHARACTERS)
    lines = (format_character_line(rules, saved, ctx.localizer, ctx.user_id) for saved in characters)
    await ctx.send_ephemeral(wrap_in_card(Message("\n".join((heading, *lines)))))


@router.command("character use", character=suggest_own_characters)
async def select_character(ctx: CommandContext, character: str) -> None:
    saved = await get_own_character(ctx, character)
    await ctx.store.characters.set_current(saved)
    await ctx.send_ephemeral(ctx.localizer("character.using", name=escape_markdown(saved.sheet.name)))


@router.command("character rest", character=suggest_own_characters)
async def rest_character(ctx: CommandContext, days: PositiveInt, character: str | None = None) -> None:
    """Pass `days` for a character. The reply is public, so that healing is never secret."""
    saved = await get_unclaimed_character(ctx, character)
    rules, localizer = await get_guild_rulebook(ctx), await ctx.get_public_localizer()
    sheet, rolls = healing.pass_days(rules, saved.sheet, days, ctx.sessions.dice)
    await ctx.store.characters.save_sheets([(saved, sheet)])
    status_line = format_character_line(rules, saved._replace(sheet=sheet), localizer)
    await ctx.send_public(
        wrap_in_card(
            render_party_update(localizer.pluralize("character.rested", days), rolls, [status_line], localizer)
        )
    )


@router.command("character withdraw", character=suggest_own_characters)
async def withdraw_character(ctx: CommandContext, character: str | None = None) -> None:
    saved = await get_own_character(ctx, character)
    if saved.channel_id:
        await _leave_fight(ctx, saved, saved.channel_id)
    # Leaving puts a character in its GMs' parties, so this comes second.
    await ctx.store.parties.remove_from_all(saved.id)
    (await ctx.store.characters.get_character(ctx.guild_id, ctx.user_id, saved.id)).check_unclaimed()
    await ctx.send_ephemeral(ctx.localizer("character.withdrawn", name=escape_markdown(saved.sheet.name)))


async def _leave_fight(ctx: CommandContext, saved: Character, channel_id: int) -> None:
    """Remove the fighter of `saved` from its fight, even if another user controls it or the owner is banned."""
    record = (await ctx.sessions.get_session(ctx.guild_id, channel_id)).record
    for fighter in record.fight.fighters.values() if record else ():
        if fighter.claim and fighter.claim.character_id == saved.id and fighter.presence is not Presence.GONE:
            requester = Requester(ctx.user_id, ctx.interaction.id, is_privileged=True)
            # The claim may have been released concurrently. `withdraw_character` checks it again.
            with suppress(UserError):
                await ctx.sessions.submit_request(
                    ctx.guild_id, channel_id, requester, Leave(fighter.id), fight_id=saved.fight_id
                )


@router.command("character delete", character=suggest_own_characters)
async def prompt_delete(ctx: CommandContext, character: str) -> None:
    saved = await get_unclaimed_character(ctx, character)
    question = ctx.localizer("character.sure", name=escape_markdown(saved.sheet.name))
    await ctx.send_ephemeral(
        Message(question, build_delete_button(build_custom_id("character_delete", saved.id), ctx.localizer))
    )


@router.component("character_delete")
async def confirm_delete(ctx: CommandContext, character_id: int) -> None:
    saved = await ctx.store.characters.get_character(ctx.guild_id, ctx.user_id, character_id)
    await ctx.store.characters.delete_character(saved)
    await ctx.responder.show_panel(render_deleted(saved.sheet.name, ctx.localizer))
