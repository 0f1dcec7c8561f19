"""The reply that shows a saved character's whole sheet, which several command packages send."""

from msgspec.structs import replace

from bot.inputs.rulebook_lookup import get_guild_rulebook
from bot.interactions.context import CommandContext
from bot.sessions.rendering import image_renderer
from bot.sessions.roleplay import load_portrait
from bot.store.characters import Character
lazy from bot.views.pages.characters import render_character
lazy from bot.views.pages.editor import EditorRef, TargetType, build_edit_rows


async def show_sheet(ctx: CommandContext, character: Character, notice: str = "") -> None:
    """Reply ephemerally with the sheet of `character`, below `notice`."""
    rules, sheet = await get_guild_rulebook(ctx), character.sheet
    diagram = await image_renderer.render_sheet_diagram(rules, sheet, ctx.localizer)
    portrait = await load_portrait(ctx.store.images, ctx.guild_id, sheet.portrait, sheet.name)
    message = render_character(rules, character, ctx.localizer, ctx.user_id, diagram, portrait)
    is_editable = character.owner_id == ctx.user_id and not character.channel_id
    rows = build_edit_rows(EditorRef(TargetType.CHARACTER, character.id), ctx.localizer) if is_editable else []
    await ctx.send_ephemeral(replace(message, content=notice, rows=rows))
