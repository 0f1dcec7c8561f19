"""A queued action against concurrent requests."""

import asyncio

import pytest
from msgspec.structs import replace

from bot.store.play_by_post import QueueEntry
from rules.core.errors import UserError
from rules.engine.action_queue import build_queued_action
from rules.model.actions import Begin, EndTurn, Join, Other
from rules.model.sheet import Sheet
from tests.bot.sessions.conftest import CHANNEL_ID, GUILD_ID

PLAYER_ID = 10


@pytest.mark.parametrize("delay_count", range(0, 40, 4))
async def test_cancellation_and_execution_exclude_each_other(session_fixture, delay_count):
    sessions = session_fixture.sessions
    await session_fixture.submit_request(Join(Sheet(name="Aki"), "A"), PLAYER_ID)
    await session_fixture.submit_request(Join(Sheet(name="Ben"), "B"), PLAYER_ID + 1)
    record = (await session_fixture.submit_request(Begin("B"))).after
    session = await sessions.get_session(GUILD_ID, CHANNEL_ID)
    fighter_id = record.find_owned_fighter(PLAYER_ID).id
    queued = replace(build_queued_action(record.fight, Other(fighter_id, "Waves")), status="queued")
    await sessions.post.queue.edit_entries(session, record.id, lambda _: [QueueEntry(1, record.id, PLAYER_ID, queued)])

    async def cancel_entry():
        for _ in range(delay_count):
            await asyncio.sleep(0.0005)
        try:
            return bool(await sessions.post.queue.edit_entries(session, record.id, lambda _: []))
        except UserError as error:
            reasons.append(error.reason)
            return False

    reasons = []
    _, is_cancelled = await asyncio.gather(session_fixture.submit_request(EndTurn()), cancel_entry())
    await sessions.post.wait_for_updates(session)
    assert set(reasons) <= {"queue.running"}
    assert (await session_fixture.load_record()).fight.fighters[fighter_id].last_acted_round == int(not is_cancelled)
    assert await sessions.store.play_by_post.load_entries(record.id) == []
