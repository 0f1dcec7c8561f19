"""Text maps, pictures and Universal VTT files."""

import base64
import json
import math
from functools import partial
from io import BytesIO
from random import Random

import pytest
from PIL import Image

from bot.formats.images import MAX_IMAGE_BYTES
from bot.formats.maps.importing import parse_map_size, read_map
from bot.formats.maps.universal_vtt import MAX_POINTS
from bot.inputs.image_upload import LIMITS
from bot.jobs.processes import ProcessRunner
from bot.locales import LANGUAGES, get_localizer
from rules.core.errors import UserError
from rules.mapgen.presets import get_builtin_maps
from rules.model.battle_map import Door, Segment, validate_map

ROWS = ("#####", "#1=~#", "+..2/", "#####")
TEXT = "\n".join(ROWS) + "\n"
FULL_WIDTH_TEXT = TEXT.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F)})


def get_error(data, filename="map.txt", size=None):
    with pytest.raises(UserError) as raised:
        read_map(data, filename, size)
    for language in LANGUAGES:
        assert get_localizer(language)(f"refusal.{raised.value.reason}", **raised.value.params)
    return raised.value


def build_image(size, image_format="PNG"):
    buffer = BytesIO()
    Image.new("RGB", size, "red").save(buffer, image_format)
    return buffer.getvalue()


def build_points(*pairs):
    return [{"x": x, "y": y} for x, y in pairs]


def build_vtt(size=(8, 6), origin=(0, 0), **fields):
    map_size, map_origin = build_points(size, origin)
    resolution = {"map_origin": map_origin, "map_size": map_size, "pixels_per_grid": 10}
    return json.dumps({"format": 0.3, "resolution": resolution, **fields}).encode()


def encode_base64(data):
    return base64.b64encode(data).decode()


TEXT_VARIANTS = {
    "plain": TEXT.encode(),
    "no final newline": TEXT.strip().encode(),
    "CRLF and BOM": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": TEXT.replace("\n", "\r").encode(),
    "UTF-16": TEXT.encode("utf-16"),
    "full width": FULL_WIDTH_TEXT.encode(),
    "Shift_JIS": FULL_WIDTH_TEXT.encode("cp932"),
    "Shift_JIS that is also Windows-1252": TEXT.replace("1", "１").encode("cp932"),
    "input method": FULL_WIDTH_TEXT.replace("．", "・").replace("～", "〜").replace("＃", "■").encode(),
    "code block": f"```text\n{TEXT}```".encode(),
    "code block in a message": f"The inn:\n```\n{TEXT}```\nHave fun".encode(),
    "indented with blank lines": "".join(f"\n    {row}  \n" for row in ROWS).encode(),
    "spaced": "\n".join(map(" ".join, ROWS)).encode(),
    "tabs with blank cells": "\n".join(map("\t".join, ROWS)).replace(".", "").encode(),
    "quoted CSV": "\n".join(",".join(f'"{cell}"' for cell in row) for row in ROWS).encode(),
    "spaces for floor": TEXT.replace(".", " ").encode(),
}


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
def test_text_variant_reads_as_the_clean_file(variant):
    battle_map, background = read_map(TEXT_VARIANTS[variant], "Old_inn.txt")
    assert (battle_map.rows, battle_map.name, background) == (ROWS, "Old inn", None)


def test_ragged_rows_are_solid_beyond_a_wall_and_floor_elsewhere():
    assert read_map(b" ###\n#1..2\n#.\n###", "a.txt").battle_map.rows == ("#####", "#1..2", "#....", "#####")


def test_autocorrected_ellipsis_is_three_cells():
    assert read_map("1…2\n#####".encode(), "a.txt").battle_map.rows == ("1...2", "#####")


@pytest.mark.parametrize("name", get_builtin_maps())
def test_rows_of_a_builtin_map_are_a_valid_text_map(name):
    battle_map = get_builtin_maps()[name]
    assert read_map("\n".join(battle_map.rows).encode(), "a.txt").battle_map.rows == battle_map.rows


def test_unknown_character_is_refused_with_its_cell():
    error = get_error(b"1...\n..?2")
    assert (error.reason, error.params) == ("map.bad_character", {"text": "?", "cell": "C2"})


@pytest.mark.parametrize("text", ["30x20", "30 X 20", "３０×２０", "30*20", "30, 20"])
def test_size_variants(text):
    assert parse_map_size(text) == (30, 20)


@pytest.mark.parametrize(
    ("text", "reason"), [("30", "map_file.bad_size"), ("-3x4", "map_file.bad_size"), ("1920x1080", "map.too_large")]
)
def test_bad_size_is_refused(text, reason):
    with pytest.raises(UserError, match=reason):
        parse_map_size(text)


@pytest.mark.parametrize("image_format", ["PNG", "JPEG", "WEBP"])
def test_picture_is_scaled_down_and_given_start_areas(image_format):
    battle_map, background = read_map(build_image((1000, 600), image_format), "wrong.txt", (10, 6))
    assert (battle_map.width, battle_map.height, background.width, background.height) == (10, 6, 720, 432)
    assert ["".join(battle_map.rows).count(digit) for digit in "12"] == [10, 10]


def test_picture_takes_its_size_from_its_name_but_not_a_size_in_pixels():
    battle_map = read_map(build_image((100, 60)), "Inn_1000x600_10x6.png").battle_map
    assert (battle_map.width, battle_map.height) == (10, 6)
    assert get_error(build_image((100, 60)), "Inn_1000x600.png").reason == "map_file.needs_size"


def test_swapped_size_is_refused_with_the_expected_height():
    error = get_error(build_image((100, 50)), size=(10, 20))
    assert (error.reason, error.params["expected"]) == ("map_file.wrong_shape", 5)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("image_format", ["PNG", "WEBP"])
def test_vtt_is_moved_to_its_origin_and_clipped(image_format, encoding):
    data = build_vtt(
        origin=(2, 12),
        line_of_sight=[
            build_points((0, 13), (3, 13), (5, 13), (5, 13), (5, 30)),
            build_points((5, 13), (0, 13)),
            build_points((50, 14), (51, 14)),
            build_points((2, 12), (10, 12)),
            build_points((4, 14)),
            [],
        ],
        objects_line_of_sight=[build_points((7, 14), (7.5, 14.001), (8, 14))],
        portals=[
            {"bounds": build_points((8, 16), (9, 16)), "closed": False, "rotation": 0},
            {"bounds": build_points((6, 17), (6, 16)), "closed": True},
            {"bounds": build_points((54, 17), (54, 16)), "closed": True},
        ],
        lights=[{"range": 5}],
        image=encode_base64(build_image((80, 60), image_format)),
    )
    battle_map, background = read_map(data.decode().encode(encoding), "tower.dd2vtt")
    assert battle_map.walls == ((0, 1, 3, 1), (3, 1, 3, 6), (0, 0, 8, 0), (5, 2, 6, 2))
    assert battle_map.doors == (Door(Segment(6, 4, 7, 4), is_open=True), Door(Segment(4, 4, 4, 5)))
    assert (battle_map.width, battle_map.height, background.width, background.height) == (8, 6, 80, 60)


def test_vtt_needs_only_its_resolution():
    battle_map, background = read_map(build_vtt(format=0.2, portals=None, image=""), "a.uvtt")
    assert (battle_map.width, battle_map.walls, background) == (8, (), None)


def test_fractional_vtt_size_pads_the_picture_instead_of_stretching_it():
    image = "data:image/png;base64," + encode_base64(build_image((75, 60)))
    battle_map, background = read_map(build_vtt((7.5, 6), image=image), "a.df2vtt")
    assert (battle_map.width, background.width, background.height) == (8, 80, 60)


def test_finely_traced_curve_is_simplified_to_fit_the_wall_limit():
    angles = [math.tau * index / 6000 for index in range(6001)]
    circle = build_points(*((20 + 15 * math.cos(angle), 20 + 15 * math.sin(angle)) for angle in angles))
    walls = read_map(build_vtt((40, 40), line_of_sight=[circle]), "a.uvtt").battle_map.walls
    assert len(walls) < 200
    assert sum(math.dist(wall[:2], wall[2:]) for wall in walls) == pytest.approx(math.tau * 15, abs=0.1)


def build_short_walls(count):
    return [build_points((index % 99, index // 99), (index % 99 + 0.2, index // 99)) for index in range(count)]


BROKEN_FILES = {
    "file.empty": lambda: b" \n",
    "map.empty": lambda: b"```\n```",
    "file.too_big": lambda: b"." * 2**21,
    "image.too_big": lambda: b"{" + b" " * MAX_IMAGE_BYTES,
    "map.too_large": lambda: build_vtt((101, 5)),
    "map.too_small": lambda: build_vtt((-4, 5)),
    "map.no_start_areas": lambda: b"###\n###",
    "map_file.format": lambda: b"PK\x03\x04\0\0",
    "map_file.foreign_json": lambda: b'{"format": 1, "characters": []}',
    "map_file.truncated": lambda: build_vtt(image="A" * 500)[:-200],
    "map_file.bad_json": lambda: b"// A comment\n" + build_vtt(),
    "map_file.bad_value": lambda: build_vtt(line_of_sight=[build_points((1e300, 0), (0, 0))]),
    "file.too_complex": lambda: b'{"lights":' + b"[" * 500_000,
    "map_file.too_many_points": lambda: build_vtt(line_of_sight=[build_points((0, 0)) * (MAX_POINTS + 1)]),
    "map.too_many_walls": lambda: build_vtt((100, 100), line_of_sight=build_short_walls(5001)),
    "map.too_many_doors": lambda: build_vtt((100, 9), portals=[{"bounds": ends} for ends in build_short_walls(201)]),
    "image.damaged": lambda: build_vtt(image=encode_base64(build_image((800, 600))[:300])),
    "image.format": lambda: build_vtt(image="bm90IGFuIGltYWdl"),
}


@pytest.mark.parametrize("reason", BROKEN_FILES)
def test_broken_file_is_refused_by_its_cause(reason):
    assert get_error(BROKEN_FILES[reason]()).reason == reason


@pytest.mark.parametrize("seed", range(4))
def test_mutated_file_is_a_valid_map_or_a_refusal(seed):
    random = Random(seed)
    vtt = build_vtt(
        line_of_sight=[build_points((1, 1), (7.5, 1), (7.5, 9))],
        portals=[{"bounds": build_points((2, 2), (3, 2)), "closed": True}],
        image=encode_base64(build_image((16, 12))),
    )
    insertions = [b"", b"null", b"[]", b"-", b"e9", b"e-99", b'"', b",", b"\t", b"\n", b"\xff", b"```", b"0", b"\x0c"]
    accepted_count, reasons = 0, set()
    for _ in range(250):
        data = bytearray(random.choice((vtt, vtt, build_image((16, 12)), random.choice([*TEXT_VARIANTS.values()]))))
        for _ in range(random.randint(1, 3)):
            index = random.randrange(len(data) + 1)
            data[index : index + random.choice((0, 1, 1, 9))] = random.choice((*insertions, random.randbytes(1)))
        try:
            battle_map = read_map(bytes(data), "fuzz_8x6").battle_map
        except UserError as error:
            reasons.add(f"refusal.{error.reason}")
        else:
            assert validate_map(battle_map) == battle_map
            accepted_count += 1
    assert accepted_count > 10
    assert reasons <= get_localizer("en").phrases.keys()


async def test_vtt_is_read_within_the_limits_of_a_child_process():
    runner = ProcessRunner(LIMITS, busy_reason="file.busy", failure_reason="image.resource_limit")
    data = build_vtt(line_of_sight=[build_points((1, 1), (4, 1))], image=encode_base64(build_image((80, 60))))
    assert await runner.run_job(1, partial(read_map, data, "a.uvtt")) == read_map(data, "a.uvtt")
