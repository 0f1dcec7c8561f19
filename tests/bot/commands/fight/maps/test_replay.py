"""The HTML replay has a frame of the map for each step."""

import hashlib
import json
import re
from base64 import b64encode
from html import unescape

from bot.interactions import file_chunks
from bot.views.images.replay_map import frames, player
from rules.core.enums import Light
from rules.model import actions
from rules.model.battle_map import Terrain
from rules.model.cells import Cell
from tests.support.game import read_files
from tests.support.map_game import YARD, start_map_skirmish, submit_gm_action

CELLS = {"Aki": "A5", "Ben": "H4", "Bandit 1": "A10", "Bandit 2": "P4"}


async def read_pages(user):
    return [data.decode() for data in (await read_files(await user("fight log"))).values()]


def list_states(page):
    """Return the state at each frame of `page`, as its script computes it."""
    state, *changes = (json.loads(unescape(text)) for text in re.findall("data-frame='(.*?)'", page))
    return [state := state | frame for frame in changes]


def get_cells(state):
    return {token[1]: Cell(*token[0]).name for key, token in state.items() if key.startswith("t") and token}


async def test_frames_follow_moves_shots_doors_and_undo_with_one_terrain_picture(game):
    await start_map_skirmish(game, YARD, CELLS)
    await game.aki("move", to="C5")
    await game.gm("gm undo")
    await game.ben.click_buttons("Move", "Open I4")
    game.dice.queue_rolls(attack=100)
    await game.ben("attack", target="Bandit 2")
    (page,) = await read_pages(game.aki)
    began, moved, undone, opened, shot = list_states(page)[-5:]
    assert (get_cells(began), get_cells(moved)["Aki"], get_cells(undone)) == (CELLS, "C5", CELLS)
    assert (moved["moves"], undone["moves"]) == ([[[0, 4], [2, 4]]], [])
    assert (undone["r3"][8], opened["r3"][8], shot["shots"]) == ("+", "/", [[[7, 3], [15, 3], False]])
    assert page.count("data:image/webp") == 1


async def test_frames_follow_the_light(game):
    await start_map_skirmish(game, YARD, CELLS)
    for light in (Light.DARK, Light.DIM, Light.BRIGHT):
        await submit_gm_action(game, actions.SetScene(light=light))
    (page,) = await read_pages(game.aki)
    assert [state.get("light") for state in list_states(page)[-4:]] == [None, "dark", "dim", None]


async def test_player_sees_only_what_their_side_saw_at_each_step(game):
    await start_map_skirmish(game, YARD, CELLS, has_fog=True)
    await game.gm("gm add", name="Lurker", hidden=True)
    await game.gm("move", to="P1", as_="Bandit 2")
    await game.ben.click_buttons("Move", "Open I4")
    (page,), (gm_page,) = await read_pages(game.aki), await read_pages(game.gm)
    began, opened = list_states(page)[-2:]
    assert "Bandit 2" not in get_cells(began) and (began["r3"][9:], opened["r3"][9:]) == ("?" * 7, "." * 7)
    assert "Lurker" not in page and get_cells(list_states(gm_page)[-1]).keys() == {*CELLS, "Lurker"}


async def test_page_allows_only_its_own_script_and_names_stay_text(game):
    await start_map_skirmish(game, YARD, CELLS)
    await game.gm("gm add", name="'><script>x</script>")
    (page,) = await read_pages(game.aki)
    (script,) = re.findall("<script[^>]*>(.*?)</script>", page, re.DOTALL)
    assert f"script-src 'sha256-{b64encode(hashlib.sha256(script.encode()).digest()).decode()}'\"" in unescape(page)
    assert "'><script>x</script>" in get_cells(list_states(page)[-1])


async def test_cleared_map_is_replayed_and_a_fight_without_one_has_no_script(game):
    await game.start_skirmish()
    assert "<script" not in (await read_pages(game.aki))[0]
    await game.gm("map load", preset="Tavern")
    await game.gm("map clear")
    loaded, cleared = list_states((await read_pages(game.aki))[0])
    assert (len(get_cells(loaded)), get_cells(cleared), cleared["map"]) == (4, {}, None)


async def test_pictures_are_limited_to_the_maps_in_longest_use(game, monkeypatch):
    monkeypatch.setattr(frames, "MAX_PICTURES", 2)
    await start_map_skirmish(game, YARD, CELLS)
    for column in range(5):
        await submit_gm_action(game, actions.PaintTerrain(Terrain.OBSTACLE, Cell(column, 7), Cell(column, 7)))
    await game.aki("do pass")
    (page,) = await read_pages(game.aki)
    assert re.findall(r'"(\d+)":"data:image', page) == ["1", "6"]


async def test_each_part_of_a_long_replay_starts_from_the_state_of_the_previous(game, monkeypatch):
    await start_map_skirmish(game, YARD, CELLS)
    await game.aki("move", to="C5")
    expected_states = list_states((await read_pages(game.aki))[0])
    monkeypatch.setattr(file_chunks, "MAX_CHUNK_BYTES", player.MAX_PLAYER_BYTES + 1200)
    pages = [page for page in await read_pages(game.aki) if "<script" in page]
    assert len(pages) > 1 and [*list_states(page) for page in pages] == expected_states
    assert all("data:image/webp" in page for page in pages)
