"""A refusal checks its suggested move outside the event loop."""

import threading

from rules.map.geometry import MapGeometry
from tests.support.map_game import YARD, start_map_skirmish


async def test_pickup_out_of_reach_searches_no_path_on_the_event_loop(game, monkeypatch):
    await start_map_skirmish(game, YARD, {"Aki": "F8", "Ben": "A1"})
    await game.ben("do drop")
    threads, find_paths = set(), MapGeometry.find_paths

    def record_thread(*args, **kwargs):
        threads.add(threading.current_thread())
        return find_paths(*args, **kwargs)

    monkeypatch.setattr(MapGeometry, "find_paths", record_thread)
    response = await game.aki("do pickup", weapon="pistol")
    assert "lies by Ben, at A1" in response.error and response.labels
    assert threads and threading.main_thread() not in threads
