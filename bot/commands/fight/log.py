"""/fight log: a replay file, redacted for the user who requests it."""

import asyncio
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from bot.inputs import fight_lookup
from bot.inputs.file_executor import run_in_thread
from bot.interactions.context import CommandContext, InteractionContext
from bot.interactions.file_chunks import FileChunk, split_chunks
from bot.interactions.router import Router, Suggestions
from bot.sessions.maps.pictures import load_images
from bot.store.fights.log_reader import LogReader, LogStep
from bot.transport import http_errors
from bot.views.common.message import MAX_OPTIONS, File, Message, build_button, build_custom_id, build_rows
from bot.views.common.text import escape_markdown
from bot.views.events.replay import LogFormat, LogFragment, ReplayRenderer, format_timestamp
from bot.views.images.replay_map.player import MAX_PLAYER_BYTES, MapPlayer, render_marker
from rules.core.errors import UserError

router = Router()

_MAX_SEARCHED_FIGHTS = 500
_MAX_FETCHED_MEMBERS = 10
_MAX_PORTRAITS = 100
_MAX_PORTRAIT_BYTES = 600_000
"""The total for one file. In base64, it fits between `MAX_CHUNK_BYTES` and Discord's upload limit."""


async def _suggest_fights(ctx: InteractionContext, query: str) -> Suggestions:
    summaries = await ctx.store.journal.list_channel_fights(
        ctx.channel_id, _MAX_SEARCHED_FIGHTS if query else MAX_OPTIONS
    )
    return fight_lookup.suggest_fights(ctx, query, summaries)


@router.command("fight log", fight=_suggest_fights)
async def export_log(ctx: CommandContext, fight: str | None = None, format: LogFormat = LogFormat.HTML) -> None:
    summaries = await ctx.store.journal.list_channel_fights(
        ctx.channel_id, 1 if fight is None else _MAX_SEARCHED_FIGHTS
    )
    if not summaries:
        raise UserError("no_log")
    summary = summaries[0] if fight is None else fight_lookup.resolve_fight(ctx, fight, summaries)
    await send_log(ctx, summary.id, format)


@router.component("log")
async def handle_log_button(ctx: CommandContext, fight_id: int) -> None:
    await send_log(ctx, fight_id, LogFormat.HTML)


@router.component("log_as")
async def send_log(ctx: CommandContext, fight_id: int, log_format: LogFormat) -> None:
    fight_context, localizer = await ctx.get_fight_context_by_id(fight_id), ctx.localizer
    ctx.responder.defer_response()
    log_reader = LogReader(ctx.store.journal, fight_context.record, ctx.user_id, partial(run_in_thread, ctx.queue_id))
    await log_reader.scan_steps()
    map_player = MapPlayer(localizer)
    if has_map := log_reader.has_map and log_format is LogFormat.HTML:
        await log_reader.rewind_fight(ctx.store.database)
    renderer = ReplayRenderer(
        fight_context.render_context, log_format, await _fetch_display_names(ctx, log_reader.mentioned_user_ids)
    )

    def render_steps(steps: Iterator[LogStep]) -> list[LogFragment]:
        fragments = []
        for step in steps:
            if step.fight_view and (frame := map_player.encoder.encode_step(step.fight_view, step.events)) is not None:
                fragments.append(LogFragment(render_marker(frame), frame=frame))
            fragments += renderer.render_step(step.at, step.events, is_undone=step.is_undone)
        return fragments

    def render_file(chunk: FileChunk[LogFragment], portraits: dict[str, bytes], backgrounds: dict[str, bytes]) -> bytes:
        frames = [fragment.frame for fragment in chunk.items if fragment.frame is not None]
        player = map_player.render_player(frames, backgrounds)
        return renderer.render_file(chunk.items, chunk.number, portraits, player, is_last=chunk.is_last)

    format_buttons = [
        build_button(localizer.translate_enum(other_format), build_custom_id("log_as", fight_id, other_format.value))
        for other_format in LogFormat
        if other_format is not log_format
    ]
    async for chunk in split_chunks(
        log_reader.map_steps(render_steps), lambda fragment: len(fragment.data), MAX_PLAYER_BYTES if has_map else 0
    ):
        portraits = await _load_portraits(ctx, chunk.items)
        backgrounds = await load_images(ctx.store.images, ctx.scope_id, map_player.encoder.image_hashes)
        data = await run_in_thread(ctx.queue_id, partial(render_file, chunk, portraits, backgrounds))
        lines = [localizer(f"replay.here.{log_format}", title=escape_markdown(renderer.title))]
        lines += [] if chunk.is_only_chunk else [localizer("replay.more", part=chunk.number)]
        lines += [f"-# {localizer('replay.gm_warning')}"] if fight_context.fight_view.viewer.is_gm else []
        file = File(chunk.get_file_name(f"fight-{format_timestamp(renderer.started_at)[:10]}", log_format), data)
        await ctx.send_ephemeral(
            Message("\n".join(lines), build_rows(*format_buttons) if chunk.is_last else (), files=[file])
        )


async def _load_portraits(ctx: CommandContext, fragments: Iterable[LogFragment]) -> dict[str, bytes]:
    """Return the portraits of `fragments` by hash, in order of first use, as far as the limits allow."""
    portraits, byte_count = {}, 0
    hashes = dict.fromkeys(fragment.portrait for fragment in fragments if fragment.portrait)
    for portrait in islice(hashes, _MAX_PORTRAITS):
        data = await ctx.store.images.load_image(ctx.scope_id, portrait)
        if data and byte_count + len(data) <= _MAX_PORTRAIT_BYTES:
            portraits[portrait] = data
            byte_count += len(data)
    return portraits


async def _fetch_display_names(ctx: CommandContext, user_ids: Iterable[int]) -> dict[int, str]:
    """Map user ids to display names; the log shows others by id. Fetching single members needs no privileged intent."""

    async def fetch_name(user_id: int) -> tuple[int, str]:
        guild = ctx.interaction.guild
        try:
            return user_id, (await guild.fetch_member(user_id)).display_name if guild else ""
        except http_errors.HTTP_ERRORS:
            return user_id, ""

    other_ids = islice((user_id for user_id in user_ids if user_id != ctx.user_id), _MAX_FETCHED_MEMBERS)
    return {ctx.user_id: ctx.interaction.user.display_name} | dict(await asyncio.gather(*map(fetch_name, other_ids)))
