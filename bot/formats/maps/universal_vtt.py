"""Universal VTT: JSON with walls and doors in units of cells, and a base64 picture."""

import base64
import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct
lazy import numpy as np
lazy import shapely
lazy from numpy.typing import NDArray

from bot.formats.import_result import make_excerpt
from rules.core.errors import UserError
from rules.map.segments import Floats
from rules.mapgen.generator import check_map_size
from rules.model.battle_map import MAX_WALLS, Door, Segment

MAX_POINTS = 50_000
# In cells. The outlines of objects have a point every few pixels.
_OBJECT_TOLERANCE = 0.02
_WALL_TOLERANCES = (0, 0.02, 0.08)
# Simplification takes quadratic time in the worst case, so a long polyline is split into pieces.
_PIECE_POINT_COUNT = 256
_SIZE_TOLERANCE = 0.05

_Number = Annotated[float, Meta(ge=-1e6, le=1e6)]


class _Point(Struct, frozen=True, gc=False):
    x: _Number
    y: _Number


class _Resolution(Struct):
    map_size: _Point
    map_origin: _Point = _Point(0, 0)


class _Portal(Struct, gc=False):
    bounds: tuple[_Point, _Point]
    closed: bool = True


class _Document(Struct):
    """The fields that formats 0.2 to 1.0 share. Lights and all other fields are ignored."""

    resolution: _Resolution | None = None
    line_of_sight: list[tuple[_Point, ...]] | None = None
    objects_line_of_sight: list[tuple[_Point, ...]] | None = None
    portals: list[_Portal] | None = None
    image: str | None = None


class VttMap(NamedTuple):
    """`size` is in whole cells, and `image_size` is the part of it that `image` covers. `image` may be empty."""

    size: tuple[int, int]
    image_size: tuple[float, float]
    walls: tuple[Segment, ...]
    doors: tuple[Door, ...]
    image: bytes


def read_universal_vtt(text: str) -> VttMap:
    document = _decode_document(text)
    if document.resolution is None:
        raise UserError("map_file.foreign_json")
    origin, extent = document.resolution.map_origin, document.resolution.map_size
    size = math.ceil(extent.x - _SIZE_TOLERANCE), math.ceil(extent.y - _SIZE_TOLERANCE)
    check_map_size(*size)
    wall_lines, object_lines = document.line_of_sight or [], document.objects_line_of_sight or []
    portals = document.portals or []
    polylines = (*wall_lines, *object_lines, *(portal.bounds for portal in portals))
    if max(len(polylines), sum(map(len, polylines))) > MAX_POINTS:
        raise UserError("map_file.too_many_points", limit=MAX_POINTS)
    wall_pieces, object_pieces = _split_lines(wall_lines, origin), _split_lines(object_lines, origin)
    for tolerance in _WALL_TOLERANCES:
        segments = _clip_segments(_simplify_lines(wall_pieces, tolerance), size)
        segments += _clip_segments(_simplify_lines(object_pieces, tolerance or _OBJECT_TOLERANCE), size)
        walls = tuple(dict.fromkeys(filter(None, segments)))
        if len(walls) <= MAX_WALLS:
            break
    door_ends = _to_array([*portal.bounds for portal in portals], origin)
    door_segments = _clip_segments(door_ends.reshape(-1, 2, 2), size)
    doors = {
        segment: Door(segment, is_open=not portal.closed)
        for segment, portal in zip(door_segments, portals, strict=True)
        if segment
    }
    return VttMap(size, (extent.x, extent.y), walls, tuple(doors.values()), _decode_base64(document.image or ""))


def _decode_document(text: str) -> _Document:
    try:
        return msgspec.json.decode(text, type=_Document, strict=False)
    except msgspec.ValidationError as error:
        # msgspec's message ends with the path of the value, unless that is the root.
        path = str(error).partition(" - at `$.")[2].removesuffix("`")
        if not path:
            raise UserError("map_file.foreign_json") from None
        raise UserError("map_file.bad_value", text=make_excerpt(path)) from None
    except msgspec.DecodeError as error:
        raise UserError("map_file.truncated" if "truncated" in str(error) else "map_file.bad_json") from None
    except RecursionError:
        raise UserError("file.too_complex") from None


def _decode_base64(text: str) -> bytes:
    """Return the bytes of `text`, which may be a data URL."""
    try:
        return base64.b64decode(text.rpartition(",")[2] + "==")
    except ValueError:
        raise UserError("image.damaged") from None


def _to_array(points: Sequence[_Point], origin: _Point) -> Floats:
    return np.array([(point.x - origin.x, point.y - origin.y) for point in points], dtype=np.float64).reshape(-1, 2)


def _split_lines(lines: Sequence[Sequence[_Point]], origin: _Point) -> NDArray[np.object_]:
    """Return the polylines `lines`, relative to `origin`, as short line strings."""
    pieces = [
        line[start : start + _PIECE_POINT_COUNT + 1]
        for line in lines
        for start in range(0, len(line) - 1, _PIECE_POINT_COUNT)
    ]
    indexes = np.repeat(np.arange(len(pieces)), [len(piece) for piece in pieces])
    return np.asarray(shapely.linestrings(_to_array([*piece for piece in pieces], origin), indices=indexes))


def _simplify_lines(lines: NDArray[np.object_], tolerance: float) -> Floats:
    """Return the two ends of each segment of `lines`, simplified by up to `tolerance` cells."""
    simplified = shapely.simplify(lines, tolerance, preserve_topology=False)
    points, indexes = shapely.get_coordinates(simplified, return_index=True)
    segments: Floats = np.stack((points[:-1], points[1:]), axis=1)[indexes[:-1] == indexes[1:]]
    return segments


def _clip_segments(segments: Floats, size: tuple[int, int]) -> list[Segment | None]:
    """Return the part of each of `segments` that is on the map, or None if it has no length there."""
    is_protruding = ((segments < 0) | (segments > size)).any(axis=(1, 2))
    clipped_lines = shapely.intersection(shapely.linestrings(segments[is_protruding]), shapely.box(0, 0, *size))
    ends = shapely.get_point(np.asarray(clipped_lines)[:, None], (0, -1))
    segments = segments.copy()
    # Where the intersection is not a line, the coordinates are NaN.
    segments[is_protruding] = np.nan_to_num(np.stack((shapely.get_x(ends), shapely.get_y(ends)), axis=2))
    return [
        None if start == end else Segment(*min(start, end), *max(start, end))
        for start, end in segments.round(3).tolist()
    ]
