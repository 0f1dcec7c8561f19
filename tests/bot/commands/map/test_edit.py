"""/map place, /map paint, /map fog and /map door."""

import pytest

from rules.model.cells import parse_cell
from tests.support.maps import load_stored_map


async def test_group_is_placed_around_a_cell(game, start_map_fight):
    await start_map_fight()
    assert "Placed at G4" in (await game.gm("map place", fighter="Bandit", cell="Ｇ４")).public
    cells = [(await game.get_fighter(name)).cell for name in ("Bandit 1", "Bandit 2")]
    assert cells[0] == parse_cell("G4")
    assert max(abs(cells[1].column - 6), abs(cells[1].row - 3)) == 1


@pytest.mark.parametrize(
    ("cell", "expected_error"),
    [("E1", "Nobody can stand at E1"), ("A4", "Ben is at A4"), ("K1", "off the map"), ("7C", "is not a cell")],
)
async def test_place_refuses_by_cause(game, start_map_fight, cell, expected_error):
    await start_map_fight()
    assert expected_error in (await game.gm("map place", fighter="Aki", cell=cell)).error


@pytest.mark.parametrize(
    ("terrain", "cells", "expected_row"),
    [
        ("wall", "A1:C1", "###.#....."),
        ("solid", "c1-a1", "###.#....."),
        ("＃", "Ａ１：Ｃ１", "###.#....."),
        ("壁", "A1〜C1", "###.#....."),
        ("=", "B1 : C1", ".==.#....."),
        ("Low Obstacle", "B1:C1 · 2 × 1 cells", ".==.#....."),
        ("diff", "A1", "~...#....."),
        ("ドア", "E1", "....+....."),
        (".", "E1", ".........."),
    ],
)
async def test_paint_reads_typed_terrain_and_cells(game, start_map_fight, terrain, cells, expected_row):
    await start_map_fight()
    await game.gm("map paint", terrain=terrain, cells=cells)
    assert (await load_stored_map(game)).rows[0] == expected_row


async def test_paint_refuses_by_cause_and_can_be_undone(game, start_map_fight):
    await start_map_fight()
    original = await load_stored_map(game)
    assert "unexplored" in (await game.gm("map paint", terrain="unexplored", cells="A1")).error
    assert "Z9 is off the map" in (await game.gm("map paint", terrain="wall", cells="A1:Z9")).error
    await game.gm("map paint", terrain="wall", cells="A1:C1")
    await game.restart_bot()
    assert (await load_stored_map(game)).rows[0] == "###.#....."
    await game.gm("gm undo")
    assert await load_stored_map(game) == original


async def test_gm_gets_suggestions_for_cells_and_terrain(game, start_map_fight):
    await start_map_fight()
    assert await game.gm.get_suggestions("map paint", "cells") == ["A1:J5 · 10 × 5 cells"]
    assert await game.gm.get_suggestions("map paint", "cells", "f3-c2") == ["C2:F3 · 4 × 2 cells"]
    assert "unexplored" not in await game.gm.get_suggestions("map paint", "terrain")
    assert await game.gm.get_suggestions("map place", "cell", "d2") == ["D2 · Aki"]
    assert await game.gm.get_suggestions("map place", "cell", "ben") == ["A4 · Ben"]


async def test_fog_toggles_unless_a_value_is_given(game, start_map_fight):
    await start_map_fight()
    assert "Fog is on" in (await game.gm("map fog")).public
    assert "already on" in (await game.gm("map fog", enabled=True)).error
    assert "Fog is off" in (await game.gm("map fog")).public


async def test_player_uses_only_a_door_in_reach(game, start_map_fight):
    await start_map_fight()
    assert await game.aki.get_suggestions("map door", "cell") == ["E2 · closed door"]
    assert await game.ben.get_suggestions("map door", "cell") == []
    assert "within reach of Ben" in (await game.ben("map door", cell="E2")).error
    assert "**Aki** opens the door at E2" in (await game.aki("map door")).public
    assert "already open" in (await game.aki("map door", action="open")).error
    assert "**Aki** closes the door at E2" in (await game.aki("map door", cell="ｅ２")).public


async def test_only_a_gm_locks_a_door(game, start_map_fight):
    await start_map_fight()
    assert "Only a GM" in (await game.aki("map door", cell="E2", action="lock")).error
    assert "door's `cell`" in (await game.gm("map door", action="lock")).error
    await game.gm("map door", cell="E2", action="lock")
    assert await game.gm.get_suggestions("map door", "cell") == ["E2 · locked door"]
    assert "is locked" in (await game.aki("map door")).error
    await game.gm("map door", cell="E2", action="unlock")
    assert "The door at E2 opens" in (await game.gm("map door", cell="E2")).public
    assert "within reach of Ben" in (await game.gm("map door", cell="E2", as_="Ben")).error


GM_COMMANDS = {
    "map load": {"preset": "Tavern"},
    "map place": {"fighter": "Aki", "cell": "A1"},
    "map paint": {"terrain": "wall", "cells": "A1"},
    "map fog": {},
    "map clear": {},
    "map save": {},
    "map door": {"cell": "E2", "action": "lock"},
}


async def test_player_has_no_gm_powers(game, start_map_fight):
    await start_map_fight()
    for command, options in GM_COMMANDS.items():
        assert "Only a GM" in (await game.aki(command, **options)).error


async def test_nobody_has_gm_powers_in_a_duel(game):
    await game.admin("duel", opponent=game.aki)
    await game.aki.click_button("Accept")
    for command, options in GM_COMMANDS.items():
        assert "no GM" in (await game.admin(command, **options)).error
