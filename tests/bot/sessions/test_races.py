"""Concurrent requests, cancelled callers and failed writes."""

import asyncio

import pytest

from bot.sessions.requests import Requester, RewindSteps, StartFight
from rules.core.enums import DamageType, Rank, Standing
from rules.core.errors import UserError
from rules.model import actions
from rules.model.catalogue import Troop
from rules.model.sheet import Form, Sheet
from tests.bot.sessions.conftest import CHANNEL_ID, GM_ID, GUILD_ID
from tests.support.game import get_body_text

PLAYER_ID = 10


async def gather_outcomes(*requests):
    """Run `requests` concurrently, and return their sorted outcomes: "done" or the reason of a `UserError`."""
    results = await asyncio.gather(*requests, return_exceptions=True)
    assert not [result for result in results if isinstance(result, Exception) and not isinstance(result, UserError)]
    return sorted(result.reason if isinstance(result, UserError) else "done" for result in results)


@pytest.fixture
async def fighter_ids(session_fixture):
    await session_fixture.submit_request(actions.Join(Sheet(name="Aki")), PLAYER_ID)
    await session_fixture.submit_request(actions.AddNpcs((Troop(Sheet(name="Bandit", forms=(Form(brawl=3),)), 2),)))
    await session_fixture.submit_request(actions.Begin(first="Enemies"))
    return list((await session_fixture.get_record()).fight.fighters)


async def test_prompt_resolves_once(session_fixture, fighter_ids, dice):
    aki_id, bandit_id, _ = fighter_ids
    (prompt,) = (await session_fixture.submit_request(actions.Attack(bandit_id, (aki_id,)))).after.fight.state.prompts
    dice.queue_rolls(attack=[1, 1])
    defence = actions.Defend(aki_id, Standing.DODGE, prompt=prompt.id)
    assert await gather_outcomes(
        session_fixture.submit_request(defence, PLAYER_ID),
        session_fixture.submit_request(defence, PLAYER_ID),
        session_fixture.submit_request(defence),
    ) == [
        "done",
        "stale.prompt",
        "stale.prompt",
    ]
    assert [wound.rank for wound in (await session_fixture.load_record()).fight.fighters[aki_id].wounds] == [Rank.LIGHT]


async def test_concurrent_damage_keeps_both_wounds(session_fixture, fighter_ids):
    damage_requests = (
        session_fixture.submit_request(actions.ApplyDamage((fighter_ids[0],), power, DamageType.BULLET))
        for power in (5, 10)
    )
    assert await gather_outcomes(*damage_requests) == ["done", "done"]
    assert [wound.rank for wound in (await session_fixture.load_record()).fight.fighters[fighter_ids[0]].wounds] == [
        Rank.LIGHT,
        Rank.MEDIUM,
    ]


async def test_duplicate_end_turn_ends_one_turn(session_fixture, fighter_ids):
    turn = (await session_fixture.get_record()).fight.state.turn
    assert await gather_outcomes(*(session_fixture.submit_request(actions.EndTurn(), turn=turn) for _ in range(2))) == [
        "done",
        "stale.turn",
    ]
    state = (await session_fixture.load_record()).fight.state
    assert (state.round, state.acting_side) == (1, "Players")


async def test_duplicate_start_and_join_are_rejected(session_fixture):
    starts = (
        session_fixture.sessions.submit_request(GUILD_ID, 77, Requester(user_id), StartFight("", "en"))
        for user_id in (1, 2)
    )
    assert await gather_outcomes(*starts) == ["done", "fight_open"]
    assert await gather_outcomes(
        *(session_fixture.submit_request(actions.Join(Sheet(name="Aki")), PLAYER_ID) for _ in range(2))
    ) == [
        "already_joined",
        "done",
    ]


async def test_manager_authorizes_requests(session_fixture, fighter_ids):
    aki_id, bandit_id, _ = fighter_ids
    requests = (
        actions.Attack(bandit_id, (aki_id,)),
        actions.EndTurn(),
        RewindSteps(),
        actions.Join(Sheet(name="Me"), approved=True),
    )
    assert await gather_outcomes(*(session_fixture.submit_request(request, PLAYER_ID) for request in requests)) == [
        "gm_only",
        "gm_only",
        "gm_only",
        "not_yours",
    ]


async def test_cancelling_the_caller_does_not_cancel_the_request(session_fixture, fighter_ids):
    caller_task = asyncio.create_task(session_fixture.submit_request(actions.EndTurn()))
    await asyncio.sleep(0)
    caller_task.cancel()
    await session_fixture.submit_request(actions.SetScene())
    assert (await session_fixture.load_record()) == await session_fixture.get_record()
    assert (await session_fixture.get_record()).fight.state.acting_side == "Players"


async def test_commit_that_succeeds_but_raises_is_reloaded(session_fixture, fighter_ids, monkeypatch, caplog):
    journal = session_fixture.sessions.store.journal
    append = journal.append_step

    async def append_then_raise(*arguments):
        await append(*arguments)
        raise OSError("failed after the commit")

    with monkeypatch.context() as patch:
        patch.setattr(journal, "append_step", append_then_raise)
        with pytest.raises(OSError, match="after the commit"):
            await session_fixture.submit_request(actions.ApplyDamage((fighter_ids[0],), 5))
    await asyncio.sleep(0)
    caplog.clear()
    assert (await session_fixture.get_record()).fight.fighters[fighter_ids[0]].worst_rank is Rank.LIGHT
    await session_fixture.wait_for_board()
    assert any("Light wound" in get_body_text(post) for post in session_fixture.channel.posts)


async def test_evicted_fight_is_reloaded_unchanged(session_fixture, fighter_ids):
    await session_fixture.wait_for_board()
    session, before = (
        await session_fixture.sessions.get_session(GUILD_ID, CHANNEL_ID),
        await session_fixture.get_record(),
    )
    session_fixture.sessions.settings.cached_fights = 2
    for channel_id in range(100, 110):
        await session_fixture.sessions.get_session(GUILD_ID, channel_id)
    assert await session_fixture.sessions.get_session(GUILD_ID, CHANNEL_ID) is not session
    assert await session_fixture.get_record() == before
    assert (await session_fixture.submit_request(RewindSteps(), GM_ID)).after.fight.state.round == 0
