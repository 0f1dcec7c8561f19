"""/map load and /map clear."""

import re

import pytest

from tests.support.game import read_files
from tests.support.maps import create_vtt_file, load_stored_map
from tests.support.pictures import create_picture, get_dominant_channel


@pytest.fixture(autouse=True)
async def start_fight(game):
    await game.start_skirmish(begin=False)


@pytest.mark.parametrize("preset", ["Warehouse", "ｗａｒｅ", "倉庫"])
async def test_builtin_map_is_loaded_and_cleared(game, preset):
    assert "The map is set: **Warehouse**" in (await game.gm("map load", preset=preset, cell_size=1.5)).public
    assert (await load_stored_map(game)).cell_size == 1.5
    assert (await game.get_fighter("Aki")).cell
    assert "put away" in (await game.gm("map clear")).public
    assert (await game.get_fighter("Aki")).cell is None
    await game.restart_bot()
    await game.gm("gm undo")
    assert (await load_stored_map(game)).name == "Warehouse"
    assert (await game.get_fighter("Aki")).cell


async def test_shown_seed_generates_the_same_map(game):
    response = await game.gm("map load", preset="Random cave", size="２０×１２")
    preset, size = re.search(r"preset:(.+) size:(\w+)", response.private).groups()
    assert f"**{preset}**" in response.public
    expected_map = await load_stored_map(game)
    assert (expected_map.width, expected_map.height) == (20, 12)
    seed = preset.split()[-1]
    for text in (preset, f"cave #{seed}", f"ランダムな洞窟　{seed}"):
        await game.gm("map load", preset="Random cave 0", size=size)
        assert (await load_stored_map(game)).rows != expected_map.rows
        await game.gm("map load", preset=text, size=size)
        assert await load_stored_map(game) == expected_map
    assert await game.gm.get_suggestions("map load", "preset", "cave 42") == ["Random cave 42"]


async def test_fog_keeps_the_seed_and_options_private_and_persists_across_loads(game):
    for options in ({"fog": True}, {}):
        response = await game.gm("map load", preset="dungeon 4711", **options)
        assert response.result.response.message.flags.ephemeral
        assert "4711" not in response.public + game.get_board_text() + (await game.aki("map show")).private
        assert (await game.load_record()).fight.state.fog
    await game.gm("map load", preset="Tavern", fog=False)
    assert (await game.load_record()).fight.state.fog is None


async def test_blank_grid_replaces_a_map_only_if_it_has_a_size(game):
    await game.gm("map load")
    assert (await load_stored_map(game)).name == "Blank grid"
    assert "Give `preset` or `file`" in (await game.gm("map load", fog=True)).error
    await game.gm("map load", size="30 x 20")
    assert (await load_stored_map(game)).width == 30


async def test_each_file_format_is_loaded(game):
    await game.gm("map load", file=("inn.txt", b"#####\r\n#1.2#\r\n#1.2#\r\n#####\r\n"))
    assert (await load_stored_map(game)).rows[1] == "#1.2#"
    await game.gm("map load", file=("inn.png", create_picture("blue")), size="10x10")
    assert get_dominant_channel((await read_files(await game.gm("map show")))["map.webp"], (60, 380)) == "blue"
    await game.gm("map load", file=("inn.dd2vtt", create_vtt_file()))
    battle_map = await load_stored_map(game)
    assert (battle_map.name, len(battle_map.walls), len(battle_map.doors)) == ("inn", 1, 1)


@pytest.mark.parametrize(
    ("options", "expected_error"),
    [
        ({"file": ("inn.dd2vtt", create_vtt_file()[:200])}, "cut short"),
        ({"file": ("inn.png", create_picture()[:200]), "size": "8x8"}, "damaged"),
        ({"file": ("inn.png", create_picture())}, "needs `size`"),
        ({"file": ("inn.txt", b"." * 101)}, "101 × 1 cells"),
        ({"file": ("inn.txt", b"1..2\n....\n"), "size": "8x8"}, "has its own size"),
        ({"file": ("inn.txt", b"1..2"), "preset": "Tavern"}, "not both"),
        ({"preset": "Cave", "size": "8x8"}, "has its own size"),
        ({"preset": "Tavren"}, "Tavern"),
        ({"size": "101x5"}, "the most is 100 × 100"),
        ({"size": "big"}, "is not a size"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_refusal_names_its_cause_and_keeps_the_map(game, options, expected_error):
    await game.gm("map load", preset="Office")
    expected_fight = (await game.load_record()).fight
    assert expected_error in (await game.gm("map load", **options)).error
    assert (await game.load_record()).fight == expected_fight
