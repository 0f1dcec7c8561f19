"""Panels and volleys measure the map outside the event loop."""

import threading

import pytest

from bot.commands.fight import action_panel
from rules.map.geometry import MapGeometry
from tests.support.map_game import YARD, start_map_skirmish


@pytest.fixture
def measuring_threads(monkeypatch):
    """Return the set of threads that search a path or measure cover from now on."""
    threads = set()

    def wrap_method(method):
        def record_thread(*args, **kwargs):
            threads.add(threading.current_thread())
            return method(*args, **kwargs)

        return record_thread

    for name in ("find_paths", "get_cover"):
        monkeypatch.setattr(MapGeometry, name, wrap_method(getattr(MapGeometry, name)))
    return threads


@pytest.mark.parametrize("label", ["Attack", "Manoeuvre"])
async def test_panel_does_not_measure_the_map_on_the_event_loop(game, measuring_threads, label):
    await start_map_skirmish(game, YARD, {"Aki": "F8", "Ben": "A1", "Bandit 1": "P10"})
    await game.ben("do drop")
    measuring_threads.clear()
    await game.aki.click_button(label)
    assert measuring_threads and threading.main_thread() not in measuring_threads


async def test_volley_does_not_measure_the_map_on_the_event_loop(game, measuring_threads):
    await start_map_skirmish(game, YARD, {"Aki": "F8", "Ben": "A1", "Bandit 1": "P10"})
    await game.gm("gm next")
    measuring_threads.clear()
    await game.gm("gm volley")
    assert measuring_threads and threading.main_thread() not in measuring_threads


async def test_action_panel_simulates_its_options_outside_the_event_loop(game, monkeypatch):
    await start_map_skirmish(game, YARD, {"Aki": "F8"})
    threads, simulate_action = set(), action_panel.simulate_action

    def record_thread(*args):
        threads.add(threading.current_thread())
        return simulate_action(*args)

    monkeypatch.setattr(action_panel, "simulate_action", record_thread)
    await game.aki.click_button("Other action")
    assert threads and threading.main_thread() not in threads
