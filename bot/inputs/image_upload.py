"""Converts uploaded images in a child process, and stores the results."""

from collections.abc import Callable
from functools import partial

from discord.utils import utcnow

from bot.inputs.file_executor import Upload, download_attachment
from bot.interactions.context import CommandContext
from bot.jobs.processes import ProcessLimits, ProcessRunner
lazy from bot.formats.images import check_image_size

# Decoding a WebP image takes about 16 bytes per pixel.
LIMITS = ProcessLimits(timeout_seconds=20, memory_mib=768, max_processes=2, max_jobs_per_server=8)
runner = ProcessRunner(LIMITS, busy_reason="file.busy", failure_reason="image.resource_limit")


async def convert_upload[T](ctx: CommandContext, attachment: Upload, convert: Callable[[bytes], T]) -> T:
    """Return `convert(data)`, run in a child process. `attachment` is downloaded only when its job is next."""
    check_image_size(attachment.size)

    async def load_job() -> Callable[[], T]:
        return partial(convert, await download_attachment(attachment))

    return await runner.load_and_run_job(ctx.guild_id, load_job)


async def store_image(ctx: CommandContext, data: bytes) -> str:
    """Store the WebP file `data` as the user's, and return its hash."""
    return await ctx.store.images.add_image(ctx.guild_id, ctx.user_id, data, int(utcnow().timestamp()))
