"""Encodes stored records as JSON Lines, and sends them as files."""

from collections.abc import AsyncIterator, Iterable
from functools import partial
from typing import Any

from msgspec import json

from bot.inputs.file_executor import run_in_thread
from bot.interactions.context import CommandContext
from bot.interactions.file_chunks import split_chunks
from bot.store.fights.log_reader import LogStep
from bot.views.common.message import File, Message


def encode_lines(records: Iterable[dict[str, Any]]) -> list[bytes]:
    return [json.encode(record) + b"\n" for record in records]


def encode_steps(fight_id: int, steps: Iterable[LogStep]) -> list[bytes]:
    return encode_lines(
        {
            "record": "step",
            "fight": str(fight_id),
            "at": step.at,
            "author": str(step.author),
            "events": step.events,
            "taken_back": step.is_undone,
        }
        for step in steps
    )


async def send_export(ctx: CommandContext, batches: AsyncIterator[list[bytes]], subject_id: int, text: str) -> None:
    """Send the lines of `batches` ephemerally, with `text`, in files named after the guild or user `subject_id`."""
    async for chunk in split_chunks(batches, len):
        part_line = "" if chunk.is_only_chunk else f"\n{ctx.localizer('replay.more', part=chunk.number)}"
        data = await run_in_thread(subject_id, partial(b"".join, chunk.items))
        file = File(chunk.get_file_name(f"jubyo-{subject_id}", "jsonl"), data)
        await ctx.send_ephemeral(Message(text + part_line, files=[file]))
