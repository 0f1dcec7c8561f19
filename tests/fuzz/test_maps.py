"""Text maps and Universal VTT: any file is refused, or can be loaded, drawn and played on."""

import base64
import json

import pytest
from msgspec.structs import replace

from bot.formats.maps.importing import read_map
from bot.locales import get_localizer
from bot.views.images.battle_map.description import render_alt_text
from bot.views.images.battle_map.picture import render_map
from bot.views.images.battle_map.scene import build_scene
from rules.model.actions import LoadMap
from rules.model.rulebook import get_standard_rulebook
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer
from tests.fuzz.fuzzer import SEEDS, encode_text, mutate_document, mutate_text, run_fuzzer
from tests.fuzz.play import create_duel, play_fight
from tests.support.pictures import create_picture
from tests.support.sample_fights import apply_actions

TEXT_TOKENS = (*".#+/=~129?\n", "```", "■", "・", "\n\n", '""', "\n,\n")


def generate_size(rng):
    """Return a width and height in cells. Most are small, and some are degenerate or at the limit."""
    size = [rng.choice((1, 2, 3, 5, 8, 12)), rng.choice((1, 2, 4, 6, 9, 9, 12, rng.choice((100, 101))))]
    return rng.sample(size, 2)


def generate_text_map(rng):
    width, height = generate_size(rng)
    weights = (rng.choice((0, 5, 40, 40)), *rng.choices((0, 0, 1, 8), k=8), 0.1)
    separator = rng.choice(("", "", "", " ", "\t", ",", ";"))
    rows = (separator.join(rng.choices(".#+/=~12 9", weights, k=width)) for _ in range(height))
    text = rng.choice(("{}", "{}", "{}\n", "Map:\n```text\n{}\n```")).format(rng.choice(("\n", "\r\n")).join(rows))
    return encode_text(rng, mutate_text(rng, text, TEXT_TOKENS) if rng.random() < 0.6 else text)


def generate_vtt_document(rng):
    width, height = (size + rng.choice((0, 0, 0, 0.04, 0.5, -0.94)) for size in generate_size(rng))
    origin = rng.choice((0, 0, -3.5, 999_000))

    def generate_coordinate(size):
        grid_coordinate = rng.randint(-1, int(size) + 1) + rng.choice((0, 0, 0.5, 0.0004, -0.0006))
        return origin + rng.choice((grid_coordinate, grid_coordinate, rng.uniform(-2, size + 2)))

    def generate_polyline(point_count):
        points = [{"x": generate_coordinate(width), "y": generate_coordinate(height)} for _ in range(point_count)]
        return rng.choices(points, k=point_count) if rng.random() < 0.2 else points

    picture = create_picture(size=rng.choice(((1, 1), (3, 400), (40, 40))), mode=rng.choice(("RGB", "RGBA", "P")))
    return {
        "resolution": {"map_origin": {"x": origin, "y": origin}, "map_size": {"x": width, "y": height}},
        "line_of_sight": [generate_polyline(rng.choice((0, 1, 2, 2, 5))) for _ in range(rng.randint(0, 4))],
        "objects_line_of_sight": [generate_polyline(rng.choice((2, 4))) for _ in range(rng.randint(0, 2))],
        "portals": [{"bounds": generate_polyline(2), "closed": rng.random() < 0.7} for _ in range(rng.randint(0, 4))],
        "image": rng.choice((None, base64.b64encode(picture).decode())),
    }


def generate_vtt_file(rng, generate_document=generate_vtt_document):
    document = generate_document(rng)
    text = json.dumps(mutate_document(rng, document) if rng.random() < 0.6 else document, ensure_ascii=False)
    return encode_text(rng, mutate_text(rng, text, ("null", "\\ud800", "[" * 2000)) if rng.random() < 0.15 else text)


def parse(data):
    return read_map(data, "map.txt")


def use_result(imported, rng):
    images = {"hash": imported.background.data} if imported.background else {}
    battle_map = replace(imported.battle_map, background="hash" if images else "")
    fight = apply_actions(create_duel(get_standard_rulebook(), rng), LoadMap(battle_map, has_fog=rng.random() < 0.5))
    scene = build_scene(FightView(fight, Viewer(is_gm=rng.random() < 0.5)))
    assert render_map(scene, images).startswith(b"RIFF") and render_alt_text(scene, get_localizer("en"))
    play_fight(fight, rng, action_count=10)


@pytest.mark.parametrize("generate_input", [generate_text_map, generate_vtt_file])
@pytest.mark.parametrize("seed", SEEDS)
def test_map_file_is_refused_or_playable(seed, generate_input):
    run_fuzzer(seed, 30, generate_input, parse, use_result)
