"""`/library import` and `/library export`."""

from collections.abc import Iterable
from enum import StrEnum
from functools import partial
from typing import Any

import discord

from bot.commands.library.manage import Kind, make_suggester, resolve_entry
from bot.inputs import entry_lookup, file_executor
from bot.inputs.image_upload import store_image
from bot.inputs.usernames import replace_mentions
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.sessions.maps.pictures import load_images
from bot.store.library import get_collection_name
from bot.views.common.message import File, build_custom_id
from rules.core.errors import UserError
from rules.core.names import normalize_name
from rules.model.catalogue import Catalogue, replace_background
lazy from bot.formats.encodings import LegacyEncoding
lazy from bot.formats.exporting import Format, write_blank_csv, write_library
lazy from bot.formats.import_result import Background
lazy from bot.formats.importing import read_library
lazy from bot.formats.maps.backgrounds import check_background_limits, list_background_hashes
lazy from bot.formats.uploads import get_max_library_bytes
lazy from bot.views.pages import import_export

router = Router()


class LibraryFile(StrEnum):
    JSON = "json"
    CSV = "csv"
    BLANK = "blank"


@router.command("library import")
async def import_library(ctx: CommandContext, file: discord.Attachment, replace: bool = False) -> None:
    await _import_file(ctx, file, replace, None)


@router.component("library_encoding")
async def import_with_encoding(ctx: CommandContext, replace: bool, encoding: LegacyEncoding) -> None:
    await _import_file(ctx, file_executor.get_question_attachment(ctx), replace, encoding)


async def _import_file(
    ctx: CommandContext, file: discord.Attachment, replace: bool, encoding: LegacyEncoding | None
) -> None:
    build_retry_id = partial(build_custom_id, "library_encoding", replace)
    max_bytes = get_max_library_bytes(file.filename)
    result = await file_executor.read_entries(ctx, file, read_library, encoding, build_retry_id, max_bytes)
    if result is None:
        return
    entries_by_kind = {kind: getattr(result.content, kind.collection) for kind in Kind}
    image_hashes = await _store_backgrounds(ctx, result.backgrounds)
    entries = [
        replace_background(entry, image_hashes.get((kind, normalize_name(entry.name)), ""))
        for kind, kind_entries in entries_by_kind.items()
        for entry in kind_entries
    ]
    replaced = await ctx.store.library.add_entries(ctx.guild_id, ctx.user_id, entries, replace=replace)
    names_by_kind = {
        kind.value: [entry.name for entry in kind_entries] for kind, kind_entries in entries_by_kind.items()
    }
    report = import_export.render_import_report(result, names_by_kind, replaced, ctx.localizer)
    await ctx.send_ephemeral(await replace_mentions(ctx.interaction.client, report))


async def _store_backgrounds(ctx: CommandContext, backgrounds: Iterable[Background]) -> dict[tuple[Kind, str], str]:
    """Store `backgrounds`, and return their hashes by the kind and normalized name of each entry that has one."""
    image_hashes: dict[tuple[Kind, str], str] = {}
    for background in backgrounds:
        image_hash = await store_image(ctx, background.image)
        image_hashes |= {(Kind.MAP, normalize_name(name)): image_hash for name in background.maps}
        image_hashes |= {(Kind.ENCOUNTER, normalize_name(name)): image_hash for name in background.encounters}
    return image_hashes


async def _load_backgrounds(ctx: CommandContext, library: Catalogue, extension: Format) -> dict[str, bytes]:
    """Return the backgrounds to export, by hash. A CSV file holds none, which a notice states."""
    image_hashes = list_background_hashes(library)
    if image_hashes and extension == "csv":
        ctx.notices.append(ctx.localizer("map_report.backgrounds_omitted"))
        return {}
    check_background_limits(len(image_hashes))
    return await load_images(ctx.store.images, ctx.guild_id, image_hashes)


@router.command("library export", name=make_suggester(only_owned=False))
async def export_library(
    ctx: CommandContext,
    format_: LibraryFile | None = None,
    kind: Kind | None = None,
    name: str | None = None,
) -> None:
    localizer = ctx.localizer
    if format_ is LibraryFile.BLANK:
        kind = kind or Kind.NPC
        blank_file = File(f"{kind.collection}.csv", write_blank_csv(kind.value, localizer.language))
        await ctx.send_ephemeral(import_export.render_blank_file("library", blank_file, localizer))
        return
    entries_by_kind: dict[str, Any]
    if name is None:
        owned = await ctx.store.library.load_owned(ctx.guild_id, ctx.user_id)
        entries_by_kind = {
            entry_kind.collection: getattr(owned, entry_kind.collection)
            for entry_kind in Kind
            if kind in (None, entry_kind)
        }
    else:
        entry = await entry_lookup.load_entry(ctx, (await resolve_entry(ctx, name)).source)
        entries_by_kind = {get_collection_name(entry): (entry,)}
    if not (entry_count := sum(map(len, entries_by_kind.values()))):
        raise UserError("library.empty")
    extension: Format = "csv" if format_ is LibraryFile.CSV else "json"
    library = Catalogue(**entries_by_kind)
    images = await _load_backgrounds(ctx, library, extension)
    job = partial(write_library, library, extension, localizer.language, images)
    data = await file_executor.runner.run_job(ctx.guild_id, job)
    await ctx.send_ephemeral(
        import_export.render_export("library", entry_count, File(f"library.{extension}", data), localizer)
    )
