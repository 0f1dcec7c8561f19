"""`/setup export` and `/setup erase`."""

from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import Any

from discord.utils import utcnow
from msgspec import to_builtins
from msgspec.structs import replace

from bot.commands.setup.settings import require_manager
from bot.inputs.channel_visibility import find_viewable_channels
from bot.inputs.file_executor import run_in_thread
from bot.inputs.npc_access import is_npc_access_restricted
from bot.inputs.record_export import encode_lines, encode_steps, send_export
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.store import guild_export
from bot.store.codec import FORMAT_VERSION
from bot.store.fights.journal import FightSummary
from bot.store.fights.log_reader import LogReader
from bot.store.fights.record import FightRecord
from bot.store.privacy.erasure_queue import ErasureRequest
from bot.views.common.message import ButtonStyle, Message, build_button, build_custom_id, build_rows
from rules.core.errors import UserError
from rules.visibility.fight_view import FightView

router = Router()

_CONFIRM_TIMEOUT_SECONDS = 300
type Records = Iterator[dict[str, Any]]


@router.command("setup export")
async def export_guild(ctx: CommandContext) -> None:
    guild_id = require_manager(ctx)
    ctx.responder.defer_response()
    all_fights = await ctx.store.journal.list_guild_fights(guild_id, only_open=False)
    viewable_channels = await find_viewable_channels(ctx, (fight.channel_id for fight in all_fights))
    fights = [fight for fight in all_fights if fight.channel_id in viewable_channels]
    text = ctx.localizer("setup.exported")
    if omitted_count := len(all_fights) - len(fights):
        text += f"\n{ctx.localizer('setup.omitted_fights', count=omitted_count)}"
    await send_export(ctx, _iter_export_lines(ctx, guild_id, fights), guild_id, text)


async def _iter_export_lines(
    ctx: CommandContext, guild_id: int, fights: list[FightSummary]
) -> AsyncIterator[list[bytes]]:
    store = ctx.store
    guild_settings = await store.guild_settings.load_settings(guild_id)
    settings = to_builtins(guild_settings) | (
        {"gm_role": str(guild_settings.gm_role)} if guild_settings.gm_role else {}
    )
    yield encode_lines([{"record": "server", "format": FORMAT_VERSION, "id": str(guild_id), "settings": settings}])
    include_shared_npcs = not await is_npc_access_restricted(ctx)
    async for page in guild_export.iter_record_pages(
        store.database, guild_id, ctx.user_id, include_shared_npcs=include_shared_npcs
    ):
        yield await run_in_thread(guild_id, partial(encode_lines, page))
    for summary in reversed(fights):
        if loaded := await store.journal.load_fight(summary.channel_id, summary.id):
            record = loaded[0]
            fight_view = FightView(
                record.fight, record.access.get_viewer(ctx.user_id, open_numbers=guild_settings.open_numbers)
            )
            yield await run_in_thread(
                guild_id, partial(encode_lines, _iter_fight_records(record, summary.started_at, fight_view))
            )
            log_reader = LogReader(store.journal, record, ctx.user_id, partial(run_in_thread, guild_id))
            await log_reader.scan_steps()
            async for lines in log_reader.map_steps(partial(encode_steps, record.id)):
                yield lines


def _iter_fight_records(record: FightRecord, started_at: int, fight_view: FightView) -> Records:
    yield {
        "record": "fight",
        "id": str(record.id),
        "channel": str(record.channel_id),
        "started": started_at,
        "title": fight_view.state.title,
        "round": fight_view.round,
        "over": fight_view.is_over,
        "gms": [str(gm_id) for gm_id in record.access.gm_ids],
        "banned": [str(user_id) for user_id in record.access.banned_user_ids],
        "rules": fight_view.rules,
    }
    for fighter in fight_view.fighters:
        owner_id = record.access.owners.get(fighter.id)
        is_known = fight_view.viewer.knows_numbers(fighter)
        # Redaction replaces hidden numbers with defaults, so the record says when it has done so.
        fields = {"owner": owner_id and str(owner_id), "numbers_hidden": not is_known, "fighter": fighter}
        yield {"record": "fighter", "fight": str(record.id), **fields}
    for vehicle in fight_view.vehicles.values():
        yield {"record": "vehicle", "fight": str(record.id), "vehicle": vehicle}
    if battle_map := fight_view.state.battle_map:
        if fight_view.state.fog and not fight_view.viewer.is_gm:
            # A projection masks unexplored cells, but keeps the segments that lie in them.
            battle_map = replace(battle_map, walls=(), doors=())
        yield {"record": "map", "fight": str(record.id), "fog": fight_view.state.fog is not None, "map": battle_map}


@router.command("setup erase")
async def prompt_erase(ctx: CommandContext) -> None:
    guild_id, localizer = require_manager(ctx), ctx.localizer
    confirm_button = build_button(
        localizer("setup.erase"), build_custom_id("erase", guild_id, int(utcnow().timestamp())), ButtonStyle.DANGER, "🗑️"
    )
    await ctx.send_ephemeral(
        Message(
            localizer("setup.sure_to_erase"),
            build_rows(build_button(localizer("setup.keep"), build_custom_id("spare")), confirm_button),
        )
    )


@router.component("spare")
async def cancel_erase(ctx: CommandContext) -> None:
    require_manager(ctx)
    await ctx.responder.show_panel(Message(ctx.localizer("setup.kept")))


@router.component("erase")
async def confirm_erase(ctx: CommandContext, guild_id: int, prompted_at: int) -> None:
    if require_manager(ctx) != guild_id or utcnow().timestamp() > prompted_at + _CONFIRM_TIMEOUT_SECONDS:
        raise UserError("stale.erase")
    is_complete = await ctx.erasure_worker.erase_data([ErasureRequest(guild_id)])
    await ctx.responder.show_panel(Message(ctx.localizer("setup.erased" if is_complete else "privacy.pending")))
