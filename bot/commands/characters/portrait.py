"""`/portrait set` and `/portrait remove`."""

from contextlib import suppress

import discord
from msgspec.structs import replace

from bot.commands.characters.personas import Persona, load_npc, resolve_persona, suggest_personas
from bot.inputs import image_upload
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.sessions.requests import Requester, SetPortrait
from bot.sessions.roleplay import load_portrait
from bot.store.characters import Character
from bot.store.fights.claims import get_active_claim
from bot.views.events import speech
from rules.core.errors import UserError
lazy from bot.formats.images import build_portrait

router = Router()


@router.command("portrait set", name=suggest_personas)
async def set_portrait(ctx: CommandContext, picture: discord.Attachment, name: str | None = None) -> None:
    persona, fight_id = await resolve_persona(ctx, name), await _get_fight_id(ctx)
    ctx.check_roleplay_limit()
    ctx.responder.defer_response()
    image = await image_upload.convert_upload(ctx, picture, build_portrait)
    await _apply_portrait(ctx, persona, fight_id, await image_upload.store_image(ctx, image.data))


@router.command("portrait remove", name=suggest_personas)
async def remove_portrait(ctx: CommandContext, name: str | None = None) -> None:
    persona, fight_id = await resolve_persona(ctx, name), await _get_fight_id(ctx)
    ctx.check_roleplay_limit()
    await _apply_portrait(ctx, persona, fight_id, "")


async def _get_fight_id(ctx: CommandContext) -> int | None:
    fight_context = await ctx.find_fight_context()
    return fight_context.record.id if fight_context else None


async def _apply_portrait(ctx: CommandContext, persona: Persona, fight_id: int | None, portrait: str) -> None:
    """Set `portrait` on everything in `persona`, whose fighters are in `fight_id`, and report what changed."""
    localizer, notes = ctx.localizer, []
    if persona.fighter_ids:
        request = SetPortrait(tuple(persona.fighter_ids), portrait)
        await ctx.sessions.submit_request(
            ctx.guild_id, ctx.channel_id, Requester(ctx.user_id), request, fight_id=fight_id
        )
        notes.append(localizer.pluralize("persona.on_fighters", len(persona.fighter_ids)))
    if persona.character_id is not None:
        character = await ctx.store.characters.set_portrait(ctx.guild_id, ctx.user_id, persona.character_id, portrait)
        await _update_claiming_fighter(ctx, character)
        notes.append(localizer("persona.on_character"))
    if persona.npc_entry_id is not None:
        npc = await load_npc(ctx, persona.npc_entry_id)
        await ctx.store.library.save_entry(
            ctx.guild_id, ctx.user_id, persona.npc_entry_id, npc, replace(npc, portrait=portrait)
        )
        notes.append(localizer("persona.on_npc"))
    file = await load_portrait(ctx.store.images, ctx.guild_id, portrait, persona.name)
    lines = [localizer("persona.saved" if portrait else "persona.removed"), *(f"-# {note}" for note in notes)]
    await ctx.send_ephemeral(speech.render_card(persona.name, "", file, lines))


async def _update_claiming_fighter(ctx: CommandContext, character: Character) -> None:
    """Copy the portrait of `character` to its fighter, in whichever channel that is."""
    if character.channel_id is None:
        return
    record, portrait = (
        (await ctx.sessions.get_session(ctx.guild_id, character.channel_id)).record,
        character.sheet.portrait,
    )
    if record is None:
        return
    for fighter in record.fight.fighters.values():
        claim = get_active_claim(record.fight, fighter.id)
        if claim and claim.character_id == character.id and fighter.portrait != portrait:
            # The request is refused if the fight has just ended, or a GM has reassigned the fighter.
            with suppress(UserError):
                request = SetPortrait((fighter.id,), portrait)
                await ctx.sessions.submit_request(
                    ctx.guild_id, character.channel_id, Requester(ctx.user_id), request, fight_id=record.id
                )
