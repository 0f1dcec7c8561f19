"""`/character import` and `/character export`."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial

import discord

from bot.inputs import file_executor
from bot.inputs.character_lookup import get_own_character, suggest_own_characters
from bot.inputs.rulebook_lookup import get_guild_rulebook
from bot.inputs.usernames import replace_mentions
from bot.interactions.component_dispatch import get_form_values
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.views.common.forms import build_form
from bot.views.common.message import File, build_custom_id
from rules.core.errors import UserError
from rules.core.names import normalize_name
from rules.model.sheet import Sheet
lazy from bot.formats.ccfolia import write_ccfolia
lazy from bot.formats.encodings import LegacyEncoding
lazy from bot.formats.exporting import Format, write_blank_csv, write_characters
lazy from bot.formats.import_result import ImportResult
lazy from bot.formats.importing import read_characters, read_pasted_characters
lazy from bot.views.pages import import_export

router = Router()


class CharacterFile(StrEnum):
    JSON = "json"
    CSV = "csv"
    CCFOLIA = "ccfolia"
    BLANK = "blank"


@router.command("character import")
async def import_characters(ctx: CommandContext, file: discord.Attachment | None = None, replace: bool = False) -> None:
    if file is None:
        await ctx.responder.show_form(build_form(build_custom_id("character_paste", replace), ctx.localizer))
        return
    await _import_file(ctx, file, replace, None)


@router.component("character_encoding")
async def import_with_encoding(ctx: CommandContext, replace: bool, encoding: LegacyEncoding) -> None:
    await _import_file(ctx, file_executor.get_question_attachment(ctx), replace, encoding)


async def _import_file(
    ctx: CommandContext, file: discord.Attachment, replace: bool, encoding: LegacyEncoding | None
) -> None:
    build_retry_id = partial(build_custom_id, "character_encoding", replace)
    if result := await file_executor.read_entries(ctx, file, read_characters, encoding, build_retry_id):
        await _save_imported(ctx, result, replace=replace)


@router.component("character_paste")
async def import_pasted(ctx: CommandContext, replace: bool) -> None:
    async def load_job() -> Callable[[], ImportResult[tuple[Sheet, ...]]]:
        sources, rules = await file_executor.load_name_sources(ctx), await get_guild_rulebook(ctx)
        return partial(read_pasted_characters, get_form_values(ctx).get("text", ""), sources, rules)

    await _save_imported(ctx, await file_executor.runner.load_and_run_job(ctx.guild_id, load_job), replace=replace)


async def _save_imported(ctx: CommandContext, result: ImportResult[tuple[Sheet, ...]], *, replace: bool) -> None:
    """Save the imported sheets.

    An import that heals a character is announced, like `/character rest`, instead of rejected, so that an export can
    always be restored.
    """
    public_localizer = await ctx.get_public_localizer()
    replaced = await ctx.store.characters.add_characters(ctx.guild_id, ctx.user_id, result.content, replace=replace)
    names_by_kind = {"character": [sheet.name for sheet in result.content]}
    report = import_export.render_import_report(
        result, names_by_kind, [sheet.name for sheet in replaced], ctx.localizer
    )
    await ctx.send_ephemeral(await replace_mentions(ctx.interaction.client, report))
    new_sheets = {normalize_name(sheet.name): sheet for sheet in result.content}
    replacements = [(old, new_sheets[normalize_name(old.name)]) for old in replaced]
    if notice := import_export.build_healing_notice(ctx.user_id, replacements, public_localizer):
        await ctx.send_public(notice)


@router.command("character export", character=suggest_own_characters)
async def export_characters(
    ctx: CommandContext, format_: CharacterFile | None = None, character: str | None = None
) -> None:
    localizer = ctx.localizer
    if format_ is CharacterFile.BLANK:
        blank_file = File("characters.csv", write_blank_csv("character", localizer.language))
        await ctx.send_ephemeral(import_export.render_blank_file("character", blank_file, localizer))
    elif format_ is CharacterFile.CCFOLIA:
        sheet = (await get_own_character(ctx, character)).sheet
        clipboard_data = await file_executor.run_in_thread(ctx.guild_id, partial(write_ccfolia, sheet))
        await ctx.send_ephemeral(import_export.render_ccfolia_export(clipboard_data, localizer))
    else:
        characters = (
            [await get_own_character(ctx, character)]
            if character
            else await ctx.store.characters.list_characters(ctx.guild_id, ctx.user_id)
        )
        if not characters:
            raise UserError("character.none")
        extension: Format = "csv" if format_ is CharacterFile.CSV else "json"
        job = partial(write_characters, [saved.sheet for saved in characters], extension, localizer.language)
        data = await file_executor.runner.run_job(ctx.guild_id, job)
        await ctx.send_ephemeral(
            import_export.render_export("character", len(characters), File(f"characters.{extension}", data), localizer)
        )
