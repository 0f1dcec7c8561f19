"""Options and actions whose meaning a map changes."""

import threading

import pytest

from rules.map.geometry import MapGeometry
from rules.model import actions
from rules.model.battle_map import BattleMap
from tests.support.map_game import YARD, start_map_skirmish, submit_gm_action

CELLS = {"Aki": "A5", "Ben": "A1", "Bandit 1": "H3", "Bandit 2": "P3"}


@pytest.fixture
def search_threads(monkeypatch):
    """Return a list that receives the thread of each call of `MapGeometry.find_paths`."""
    threads, find_paths = [], MapGeometry.find_paths

    def record_thread(*arguments, **options):
        threads.append(threading.current_thread())
        return find_paths(*arguments, **options)

    monkeypatch.setattr(MapGeometry, "find_paths", record_thread)
    return threads


@pytest.mark.parametrize(("option", "value"), [("distance", 3), ("cover", "none"), ("through", 0)])
async def test_only_a_gm_overrides_the_map(game, option, value):
    await start_map_skirmish(game, YARD, CELLS)
    assert f"Leave out `{option}`" in (await game.ben("attack", target="Bandit 1", **{option: value})).error
    assert "Ben → Bandit 1" in (await game.gm("attack", target="Bandit 1", as_="Ben", **{option: value})).public


async def test_weapon_of_another_fighter_is_picked_up_only_in_reach(game):
    await start_map_skirmish(game, YARD, CELLS)
    await game.ben("do drop")
    assert "lies by Ben, at A1" in (await game.aki("do pickup", weapon="pistol")).error
    await game.aki.click_button("Move closer")
    assert "pistol" in (await game.aki("do pickup", weapon="pistol")).public


async def test_first_path_of_a_map_is_searched_outside_the_event_loop(game, search_threads):
    await game.start_skirmish()
    await submit_gm_action(game, actions.LoadMap(BattleMap("Searched once", rows=YARD)))
    assert "to C5" in (await game.aki("move", to="C5")).public
    assert search_threads and threading.main_thread() not in search_threads


async def test_melee_with_a_typed_distance_does_not_move_the_attacker(game):
    await start_map_skirmish(game, YARD, CELLS)
    response = await game.gm("attack", target="Bandit 1", as_="Aki", distance=3)
    assert "Aki → Bandit 1" in response.public
    assert "moves" not in response.public
    aki = await game.get_fighter("Aki")
    assert (aki.cell.name, aki.movement_used.metres) == ("A5", 0)


async def test_queued_move_is_checked_outside_the_event_loop_and_runs_after_a_restart(game, search_threads):
    await start_map_skirmish(game, YARD, CELLS)
    await game.gm("gm next")
    await game.gm("do pass", as_="Bandit 1")
    search_threads.clear()
    assert "Queue it" in (await game.aki("move", to="ｃ５")).error
    assert "**Move** (C5)" in (await game.aki.click_button("Queue")).private
    assert search_threads and threading.main_thread() not in search_threads
    await game.restart_bot()
    await game.gm("do pass", as_="Bandit 2")
    assert (await game.get_fighter("Aki")).cell.name == "C5"


async def test_position_of_new_npcs_is_refused_on_a_map(game):
    await start_map_skirmish(game, YARD, CELLS)
    assert "Place the fighter in a cell" in (await game.gm("gm add", name="Wolf", position=30)).error
