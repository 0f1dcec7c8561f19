"""Detects a map file's format and reads it. The input is untrusted, so call `read_map` only in a child process."""

import codecs
import re
from pathlib import PurePath
from typing import NamedTuple

from msgspec.structs import replace

from bot.formats.encodings import LegacyEncoding, parse_text
from bot.formats.images import EncodedImage, check_image_size, decode_image, encode_image, has_image_signature
from bot.formats.maps.text_format import read_text_rows
from bot.formats.maps.universal_vtt import read_universal_vtt
from rules.core import limits
from rules.core.errors import UserError
from rules.core.names import normalize_characters
from rules.mapgen.generator import check_map_size
from rules.mapgen.start_areas import add_start_areas
from rules.model.battle_map import BattleMap, Terrain, validate_map
from rules.model.cells import MAX_MAP_SIZE

MAX_BACKGROUND_PIXELS = 2048
MAX_PIXELS_PER_CELL = 72
MAX_STRETCH_RATIO = 1.25
_SIZE_PATTERN = re.compile(r"(?<![0-9])([0-9]{1,4}) ?[x×*, ] ?([0-9]{1,4})(?![0-9])", re.IGNORECASE)
_FILENAME_SIZE_PATTERN = re.compile(r"(?<![0-9])([0-9]{1,3})[ _]?[x×][ _]?([0-9]{1,3})(?![0-9])", re.IGNORECASE)
_JSON_START = re.compile(rb"[\s\0\xbb\xbf\xef\xfe\xff]*(```[a-z]*\s*)?[{\[]")
_SNIFF_BYTES = 1024


class ImportedMap(NamedTuple):
    """The caller stores `background`, if any, and puts its hash in `battle_map.background`."""

    battle_map: BattleMap
    background: EncodedImage | None = None


def parse_map_size(text: str) -> tuple[int, int]:
    """Return the width and height in cells that `text` states, such as `30x20`."""
    match = _SIZE_PATTERN.fullmatch(normalize_characters(text))
    if match is None:
        raise UserError("map_file.bad_size", text=text[: limits.MAX_NAME_LENGTH])
    width, height = int(match[1]), int(match[2])
    check_map_size(width, height)
    return width, height


def read_map(data: bytes, filename: str, size: tuple[int, int] | None = None) -> ImportedMap:
    """Return the validated map in `data`, with at least two start areas. `size` applies only to a picture."""
    check_image_size(len(data))
    if has_image_signature(data):
        imported = _read_picture(data, size or _find_size_in_filename(filename))
    elif _JSON_START.match(data) or b'"resolution"' in data[:_SNIFF_BYTES]:
        imported = _read_vtt(data)
    elif b"\0" in data[:_SNIFF_BYTES] and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UserError("map_file.format")
    else:
        imported = ImportedMap(BattleMap(rows=read_text_rows(data)))
    name = " ".join(PurePath(filename).stem.replace("_", " ").split())[: limits.MAX_NAME_LENGTH]
    return imported._replace(battle_map=add_start_areas(validate_map(replace(imported.battle_map, name=name))))


def _find_size_in_filename(filename: str) -> tuple[int, int]:
    """Return the size in a name such as `Tavern_30x20.jpg`, which is how map makers publish it."""
    for match in _FILENAME_SIZE_PATTERN.finditer(normalize_characters(filename)):
        if max(int(match[1]), int(match[2])) <= MAX_MAP_SIZE:
            return parse_map_size(f"{match[1]}x{match[2]}")
    raise UserError("map_file.needs_size")


def _build_floor(width: int, height: int) -> tuple[str, ...]:
    return (Terrain.FLOOR.character * width,) * height


def _get_max_side(size: tuple[int, int]) -> int:
    return min(MAX_BACKGROUND_PIXELS, MAX_PIXELS_PER_CELL * max(size))


def _read_picture(data: bytes, size: tuple[int, int]) -> ImportedMap:
    width, height = size
    image = decode_image(data, _get_max_side(size))
    fitting_height = width * image.height / image.width
    if not 1 / MAX_STRETCH_RATIO <= height / fitting_height <= MAX_STRETCH_RATIO:
        raise UserError("map_file.wrong_shape", width=width, height=height, expected=max(1, round(fitting_height)))
    return ImportedMap(BattleMap(rows=_build_floor(width, height)), encode_image(image))


def _read_vtt(data: bytes) -> ImportedMap:
    vtt_map = parse_text(data, read_universal_vtt, LegacyEncoding.WESTERN)
    battle_map = validate_map(BattleMap(rows=_build_floor(*vtt_map.size), walls=vtt_map.walls, doors=vtt_map.doors))
    if not vtt_map.image:
        return ImportedMap(battle_map)
    image = decode_image(vtt_map.image, _get_max_side(vtt_map.size))
    (width, height), (covered_width, covered_height) = vtt_map.size, vtt_map.image_size
    # A size that is not whole cells was rounded up, so the picture is padded to keep it aligned with the walls.
    box = 0, 0, round(image.width * width / covered_width), round(image.height * height / covered_height)
    return ImportedMap(battle_map, encode_image(image.crop(box)))
