"""Boards under the process-wide limits on edits and posts."""

import asyncio

import pytest

from bot.sessions import board_updater
from bot.transport.slot_schedule import SlotSchedule
from rules.model import actions
from rules.model.actions import Troop
from rules.model.sheet import Sheet
from tests.support.game import get_body_text


def test_slots_are_evenly_spaced_and_idle_time_is_not_saved():
    slots = SlotSchedule(rate=4)
    assert [slots.reserve_slot(now) for now in (10, 10, 10, 20, 20)] == [10, 10.25, 10.5, 20, 20.25]


def test_burst_needs_no_wait_and_a_refusal_reserves_nothing():
    slots = SlotSchedule(rate=2, burst_seconds=1)
    assert [slots.try_reserve_slot(10) for _ in range(5)] == [True, True, True, False, False]
    assert slots.reserve_slot(10) == 10.5


@pytest.fixture
async def running_fight(session_fixture, monkeypatch):
    """A fight in round 1, in which every new board is left to the updater."""
    await session_fixture.submit_request(actions.Join(Sheet(name="Aki")))
    await session_fixture.submit_request(actions.AddNpcs((Troop(Sheet(name="Bandit"), 2),)))
    await session_fixture.submit_request(actions.Begin(first="Enemies"))
    await session_fixture.wait_for_board()
    session_fixture.channel.posts.clear()
    monkeypatch.setattr(SlotSchedule, "try_reserve_slot", lambda *_: False)
    return session_fixture


def list_board_texts(session_fixture):
    return [get_body_text(post) for post in session_fixture.channel.posts if "gm_panel:" in str(post)]


async def test_turns_that_wait_for_a_post_slot_share_the_latest_board(running_fight, monkeypatch):
    slot_reached = asyncio.Event()
    monkeypatch.setattr(board_updater, "_sleep_until", lambda _: slot_reached.wait())
    for _ in range(4):
        await running_fight.submit_request(actions.EndTurn())
    assert list_board_texts(running_fight) == []
    slot_reached.set()
    await running_fight.wait_for_board()
    (board_text,) = list_board_texts(running_fight)
    assert "Round 3" in board_text


async def test_new_board_does_not_wait_for_an_edit_slot(running_fight, monkeypatch):
    edit_slots, reservations = running_fight.sessions._board_updater._edit_slots, []
    monkeypatch.setattr(edit_slots, "reserve_slot", lambda now: reservations.append(now) or now + 3600)
    await running_fight.submit_request(actions.AddNpcs((Troop(Sheet(name="Wolf"), 1),)))
    for board_count in (1, 2):
        await running_fight.submit_request(actions.EndTurn())
        async with asyncio.timeout(60):
            while len(list_board_texts(running_fight)) < board_count:
                await asyncio.sleep(0.001)
    assert len(reservations) == 1
