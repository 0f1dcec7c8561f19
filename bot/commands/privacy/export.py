"""`/privacy export`."""

from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import Any

from bot.commands.privacy.manage import user_queues
from bot.inputs.file_executor import run_in_thread
from bot.inputs.record_export import encode_lines, encode_steps, send_export
from bot.interactions.context import CommandContext
from bot.interactions.router import Router
from bot.store.codec import FORMAT_VERSION
from bot.store.fights.log_reader import LogReader, LogStep
from bot.store.fights.record import FightRecord
from bot.store.privacy import user_tables
from bot.store.privacy.fight_search import FightReference
from rules.visibility.redaction import redact_fighter

router = Router()


@router.command("privacy export", allow_dm=True)
async def export_data(ctx: CommandContext) -> None:
    async with user_queues.acquire(ctx.user_id):
        ctx.responder.defer_response()
        await send_export(ctx, _iter_export_lines(ctx), ctx.user_id, ctx.localizer("privacy.exported"))


async def _iter_export_lines(ctx: CommandContext) -> AsyncIterator[list[bytes]]:
    """Of each fight, yield only the user's own roles, steps and fighters: they may have lost access to its channel."""
    store, user_id = ctx.store, ctx.user_id
    yield encode_lines([{"record": "user", "format": FORMAT_VERSION, "id": str(user_id)}])
    async for page in user_tables.iter_record_pages(store.database, user_id):
        yield await run_in_thread(user_id, partial(encode_lines, page))
    for reference in await store.fight_search.find_fights(user_id):
        if (loaded := await store.journal.load_fight(reference.channel_id, reference.id)) is None:
            continue
        record, has_steps = loaded[0], False
        yield encode_lines([_build_fight_record(reference, record, user_id)])
        log_reader = LogReader(store.journal, record, user_id, partial(run_in_thread, user_id))
        await log_reader.scan_steps()
        async for lines in log_reader.map_steps(partial(_encode_own_steps, record.id, user_id)):
            has_steps |= bool(lines)
            yield lines
        # A GM can assign a fighter to a user who has never been able to see the channel.
        if has_steps:
            yield await run_in_thread(user_id, partial(encode_lines, _iter_fighter_records(record, user_id)))


def _build_fight_record(reference: FightReference, record: FightRecord, user_id: int) -> dict[str, Any]:
    return {
        "record": "fight",
        "id": str(record.id),
        "server": str(record.guild_id),
        "channel": str(record.channel_id),
        "started": reference.started_at,
        "gm": user_id in record.access.gm_ids,
        "banned": user_id in record.access.banned_user_ids,
    }


def _encode_own_steps(fight_id: int, user_id: int, steps: Iterator[LogStep]) -> list[bytes]:
    return encode_steps(fight_id, (step for step in steps if step.author == user_id))


def _iter_fighter_records(record: FightRecord, user_id: int) -> Iterator[dict[str, Any]]:
    viewer = record.access.get_viewer(user_id, open_numbers=False)
    for fighter in record.fight.fighters.values():
        if fighter.id in viewer.owned_ids:
            yield {"record": "fighter", "fight": str(record.id), "fighter": redact_fighter(fighter, viewer)}
