"""`/privacy show` and `/privacy erase`."""

from typing import NamedTuple

from discord.utils import utcnow

from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.jobs.queues import GuildQueues
from bot.store.privacy import user_tables
from bot.store.privacy.erasure_queue import ErasureRequest
from bot.views.common.message import ButtonStyle, Message, build_button, build_custom_id, build_rows
from rules.core.errors import UserError

router = Router()
user_queues = GuildQueues(1, "privacy.busy")
"""Keyed by user id. Each `/privacy` command searches every fight, so a user runs one at a time."""

_CONFIRM_TIMEOUT_SECONDS = 300


class _Inventory(NamedTuple):
    counts_by_record_type: dict[str, int]
    guild_ids: set[int]


async def _load_inventory(ctx: CommandContext) -> _Inventory:
    async with user_queues.acquire(ctx.user_id):
        guild_ids = {
            table.record_type: await user_tables.list_row_guild_ids(ctx.store.database, table, ctx.user_id)
            for table in user_tables.USER_TABLES
        }
        guild_ids["fight"] = [fight.guild_id for fight in await ctx.store.fight_search.find_fights(ctx.user_id)]
    return _Inventory({key: len(ids) for key, ids in guild_ids.items()}, {*ids for ids in guild_ids.values()})


@router.command("privacy show", allow_dm=True)
async def show_data(ctx: CommandContext) -> None:
    inventory, localizer = await _load_inventory(ctx), ctx.localizer
    retention_days = ctx.sessions.settings.guild_retention_days
    lines = (
        localizer("privacy.heading", count=len(inventory.guild_ids - {user_tables.DM_GUILD_ID})),
        *(
            f"- {localizer(f'privacy.count.{record_type}', count=count)}"
            for record_type, count in inventory.counts_by_record_type.items()
        ),
        localizer("privacy.commands"),
        localizer.pluralize("privacy.retention", retention_days) if retention_days else localizer("privacy.no_expiry"),
    )
    await ctx.send_ephemeral("\n".join(lines))


@router.command("privacy erase", allow_dm=True)
async def prompt_erase(ctx: CommandContext) -> None:
    localizer, confirm_id = ctx.localizer, build_custom_id("privacy_erase", ctx.user_id, int(utcnow().timestamp()))
    rows = build_rows(
        build_button(localizer("setup.keep"), build_custom_id("privacy_keep")),
        build_button(localizer("privacy.erase"), confirm_id, ButtonStyle.DANGER, "🗑️"),
    )
    await ctx.send_ephemeral(Message(localizer("privacy.confirm"), rows))


@router.component("privacy_keep")
async def cancel_erase(ctx: CommandContext) -> None:
    await ctx.responder.show_panel(Message(ctx.localizer("setup.kept")))


@router.component("privacy_erase")
async def confirm_erase(ctx: CommandContext, user_id: int, prompted_at: int) -> None:
    if user_id != ctx.user_id or utcnow().timestamp() > prompted_at + _CONFIRM_TIMEOUT_SECONDS:
        raise UserError("stale.privacy_erase")
    requests = [ErasureRequest(guild_id, user_id) for guild_id in (await _load_inventory(ctx)).guild_ids]
    is_complete = await ctx.erasure_worker.erase_data(requests)
    await ctx.responder.show_panel(Message(ctx.localizer("privacy.erased" if is_complete else "privacy.pending")))
