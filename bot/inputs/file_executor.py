"""Runs file parsing and encoding jobs outside the event loop, with one queue per guild."""

from collections.abc import Awaitable, Callable
from functools import partial

import discord
from msgspec.structs import replace

from bot.inputs.entry_lookup import remove_notes
from bot.inputs.npc_access import is_npc_access_restricted
from bot.inputs.rulebook_lookup import get_guild_rulebook
from bot.interactions.context import CommandContext
from bot.interactions.form_input import UploadedFile
from bot.jobs.processes import ProcessLimits, ProcessRunner
from bot.jobs.threads import ThreadRunner
from bot.store.name_sources import load_readable_libraries
from bot.transport import http_errors
from bot.views.common.message import File
from rules.core.errors import UserError
from rules.model.catalogue import Catalogue
lazy from bot.formats.encodings import AMBIGUOUS_ENCODING, LegacyEncoding
lazy from bot.formats.entry_index import NameSources
lazy from bot.formats.uploads import MAX_FILE_BYTES, check_file_size
lazy from bot.views.pages import import_export

type Upload = discord.Attachment | UploadedFile

LIMITS = ProcessLimits(timeout_seconds=20, memory_mib=384, max_processes=4, max_jobs_per_server=16)
runner = ProcessRunner(LIMITS, busy_reason="file.busy", failure_reason="file.resource_limit")
_thread_runner = ThreadRunner("files", thread_count=2, max_jobs=LIMITS.max_jobs_per_server, busy_reason="file.busy")


async def run_in_thread[T](guild_id: int, job: Callable[[], T]) -> T:
    """Run a short job on stored data, such as one slice of a log. A job whose cost a user controls needs `runner`."""
    return await _thread_runner.run_job(guild_id, job)


async def download_attachment(attachment: Upload) -> bytes:
    try:
        return await attachment.read()
    except http_errors.HTTP_ERRORS:
        raise UserError("file.lost") from None


async def load_name_sources(ctx: CommandContext) -> NameSources:
    libraries = await load_readable_libraries(ctx.store.database, ctx.guild_id, ctx.user_id)
    own = libraries.pop(ctx.user_id, Catalogue())
    shared = {
        owner_id: replace(library, npcs=tuple(map(remove_notes, library.npcs)))
        for owner_id, library in libraries.items()
    }
    return NameSources(own, shared, await is_npc_access_restricted(ctx))


async def read_entries[T](
    ctx: CommandContext,
    attachment: discord.Attachment,
    parse: Callable[..., T],
    encoding: LegacyEncoding | None,
    build_retry_id: Callable[[str], str],
    max_bytes: int = MAX_FILE_BYTES,
) -> T | None:
    """Call `read_upload` with a `parse` that has the signature of `importing.read_library`."""

    async def load_parser() -> Callable[[bytes], T]:
        sources, rules = await load_name_sources(ctx), await get_guild_rulebook(ctx)
        return partial(parse, filename=attachment.filename, sources=sources, rules=rules, encoding=encoding)

    return await read_upload(ctx, attachment, load_parser, build_retry_id, max_bytes)


async def read_upload[T](
    ctx: CommandContext,
    attachment: discord.Attachment,
    load_parser: Callable[[], Awaitable[Callable[[bytes], T]]],
    build_retry_id: Callable[[str], str],
    max_bytes: int = MAX_FILE_BYTES,
) -> T | None:
    """Parse `attachment` in a child process. It is downloaded, and `load_parser` awaited, only when its job is next.

    If its encoding is ambiguous, ask the user and return None. `build_retry_id` maps an encoding to a custom_id.
    """
    check_file_size(attachment.size, max_bytes)
    data = b""

    async def load_job() -> Callable[[], T]:
        nonlocal data
        data = await download_attachment(attachment)
        return partial(await load_parser(), data)

    try:
        return await runner.load_and_run_job(ctx.guild_id, load_job)
    except UserError as error:
        if error.reason != AMBIGUOUS_ENCODING:
            raise
        # The question carries the file, so its buttons need no stored state and survive a restart.
        file = File(attachment.filename, data)
        await ctx.send_ephemeral(
            import_export.build_encoding_question(error.params, file, build_retry_id, ctx.localizer)
        )
        return None


def get_question_attachment(ctx: CommandContext) -> discord.Attachment:
    """Return the file of the encoding question whose button was pressed."""
    message = ctx.interaction.message
    if message is None or not message.attachments:
        raise UserError("file.lost")
    return message.attachments[0]
