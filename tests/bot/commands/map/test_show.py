"""/map show and /map measure."""

import pytest

from rules.model.battle_map import Segment
from tests.support.characters import end_fight
from tests.support.game import list_alt_texts, read_files


async def test_show_is_private_and_shades_only_for_a_player(game, start_map_fight):
    await start_map_fight()
    player_response, gm_response = await game.aki("map show"), await game.gm("map show")
    assert not player_response.public
    assert "Aki `D2`" in player_response.private
    assert "where Aki can walk" in player_response.private
    assert "can walk" not in gm_response.private
    assert (await read_files(player_response))["map.webp"] != (await read_files(gm_response))["map.webp"]
    assert "Bandit 1 H2" in list_alt_texts(game)[-1]
    assert (player_response.labels, gm_response.labels) == (["Move", "Refresh"], ["Refresh"])


async def test_large_map_is_cropped_until_the_whole_is_requested(game):
    await game.start_skirmish()
    await game.gm("map load", size="60x60")
    assert "showing" in (await game.aki("map show")).private
    await game.restart_bot()
    response = await game.aki.click_button("Whole map")
    assert "showing" not in response.private
    assert "Zoom in" in response.labels


@pytest.mark.parametrize(
    ("origin", "target", "expected_texts"),
    [
        ("A1", "D1", ("6 m, clear line", "On foot: **6 m**", "A1 → D1")),
        ("Ａ１", "d 1", ("6 m, clear line",)),
        ("D4", "B4", ("4 m, partly hidden",)),
        ("aki", "Bandit 1", ("8 m, no line of fire", "A closed door bars the way", "within reach: **6 m**")),
        ("Ben · A4", "Aki · D2", ("7 m, clear line", "to come within reach: **4 m**")),
        ("C2", "Aki", ("2 m, clear line", "Already within reach")),
        ("A1", "A1", ("0 m, clear line",)),
        ("E1", "A1", ("8 m, no line of fire", "No way there")),
    ],
)
async def test_measure_reports_distance_path_and_line(game, start_map_fight, origin, target, expected_texts):
    await start_map_fight()
    response = await game.ben("map measure", from_=origin, to=target)
    assert not response.public
    assert [text for text in expected_texts if text not in response.private] == []


async def test_measure_does_not_disclose_a_lock(game, start_map_fight):
    await start_map_fight()
    expected = (await game.ben("map measure", from_="Aki", to="Bandit 1")).private
    await game.gm("map door", cell="E2", action="lock")
    assert (await game.ben("map measure", from_="Aki", to="Bandit 1")).private == expected


async def test_measure_prefers_a_fighter_named_like_a_cell(game, start_map_fight):
    await start_map_fight()
    await game.gm("gm add", name="C3")
    await game.gm("map place", fighter="C3", cell="J1")
    assert "C3 `J1`" in (await game.aki("map measure", from_="c3", to="A1")).private


async def test_measure_refuses_by_cause(game, start_map_fight):
    await start_map_fight()
    assert "Z9 is off the map, which runs from A1 to J5" in (await game.aki("map measure", from_="A1", to="Z9")).error
    assert "Nobody" in (await game.aki("map measure", from_="A1", to="Nobody")).error
    await game.gm("map clear")
    assert "no map" in (await game.aki("map measure", from_="A1", to="A2")).error
    assert "no map" in (await game.aki("map show")).error


async def test_measure_suggests_the_typed_cell_and_fighters(game, start_map_fight):
    await start_map_fight()
    assert (await game.aki.get_suggestions("map measure", "from", "c4"))[0] == "C4 · low obstacle"
    assert await game.aki.get_suggestions("map measure", "to", "band") == ["Bandit 1 · H2", "Bandit 2 · I2"]


async def collect_player_output(game):
    """Return the text, pictures and suggestions that Aki gets from every map command."""
    responses = [
        await game.aki("map show"),
        *[
            await game.aki("map measure", from_="Aki", to=target)
            for target in ("A1", "B5", "C1", "H2", "J1", "Bandit 1", "Lurker")
        ],
        *[await game.aki("map door", cell=cell) for cell in ("H1", "J3")],
        await game.aki("map door", cell="H1", action="unlock"),
    ]
    suggestions = [
        await game.aki.get_suggestions(command, option, query)
        for command, option in (
            ("map measure", "to"),
            ("map door", "cell"),
            ("map place", "cell"),
            ("map place", "fighter"),
        )
        for query in ("", "C1", "H2", "J3", "Lur")
    ]
    return [(response.public, response.private, await read_files(response)) for response in responses], suggestions


@pytest.mark.parametrize("has_fog", [False, True])
async def test_hidden_fighter_changes_no_output_for_a_player(game, start_map_fight, has_fog):
    await start_map_fight(has_fog=has_fog)
    expected_output = await collect_player_output(game)
    await game.gm("gm add", name="Lurker", hidden=True)
    assert not (await game.gm("map place", fighter="Lurker", cell="C1")).public
    assert await collect_player_output(game) == expected_output
    assert "Lurker `C1`" in (await game.gm("map show")).private


async def test_unexplored_content_changes_no_output_for_a_player(game, start_map_fight):
    await start_map_fight(has_fog=True)
    expected_output = await collect_player_output(game)
    responses = [
        await game.gm("map place", fighter="Bandit 1", cell="J1"),
        await game.gm("map paint", terrain="door", cells="J3"),
        await game.gm("map door", cell="J3", action="lock"),
        await game.gm("map door", cell="E2", action="lock"),
    ]
    assert [response.public for response in responses] == [""] * 4
    assert await collect_player_output(game) == expected_output
    assert "H2 has not been explored" in (await game.aki("map measure", from_="A1", to="H2")).error


async def test_segment_in_unexplored_cells_changes_no_output_for_a_player(game, start_map_fight):
    await start_map_fight(has_fog=True)
    expected_output = await collect_player_output(game)
    await end_fight(game.gm)
    await start_map_fight(has_fog=True, walls=(Segment(6, 3, 9, 3),))
    assert await collect_player_output(game) == expected_output
