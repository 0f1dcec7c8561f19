"""Marks on top of the terrain: the last move and shot, holds, destinations, and pointers to tokens outside the crop."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

lazy from PIL import Image

from bot.views.images.battle_map.image_cache import cache_image
from bot.views.images.battle_map.labels import draw_text
from bot.views.images.battle_map.pen import INK, WHITE, Pen, add_shadow, paste_centred
from bot.views.images.battle_map.tokens import HIGHLIGHT
from bot.views.images.canvas import Point

_HIT_COLOUR = "#ff4a3d"
_ANGLE_STEP_DEGREES = 3


def _get_angle(start: Point, end: Point) -> int:
    """Return the direction from `start` to `end` in degrees, rounded so that its sprites are reused."""
    degrees = math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))
    return round(degrees / _ANGLE_STEP_DEGREES) * _ANGLE_STEP_DEGREES


def _interpolate_points(start: Point, end: Point, ratio: float) -> Point:
    return start[0] + (end[0] - start[0]) * ratio, start[1] + (end[1] - start[1]) * ratio


def _generate_stops(start: Point, end: Point, spacing: float) -> Iterator[Point]:
    count = max(1, round(math.dist(start, end) / spacing))
    return (_interpolate_points(start, end, index / count) for index in range(count))


def _rotate_points(points: Sequence[Point], degrees: int, centre: float) -> list[Point]:
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return [(centre + x * cosine - y * sine, centre + x * sine + y * cosine) for x, y in points]


@cache_image
def _draw_dot(radius: float, colour: str, cell_pixels: int) -> Image.Image:
    centre = radius + 0.06
    pen = Pen(2 * centre, 2 * centre, cell_pixels)
    pen.draw_disc(centre, centre, radius + 0.045, INK)
    pen.draw_disc(centre, centre, radius + 0.015, WHITE)
    pen.draw_disc(centre, centre, radius - 0.025, colour)
    return pen.to_image()


@cache_image
def _draw_dash(degrees: int, colour: str, cell_pixels: int) -> Image.Image:
    pen, points = Pen(0.6, 0.6, cell_pixels), _rotate_points(((-0.16, 0), (0.16, 0)), degrees, 0.3)
    pen.draw_line(points, INK, 0.16)
    pen.draw_line(points, colour, 0.1)
    return pen.to_image()


@cache_image
def _draw_arrowhead(degrees: int, colour: str, cell_pixels: int) -> Image.Image:
    pen = Pen(0.8, 0.8, cell_pixels)
    points = _rotate_points(((0.25, 0), (-0.22, -0.21), (-0.12, 0), (-0.22, 0.21), (0.25, 0)), degrees, 0.4)
    pen.draw_line(points, INK, 0.09)
    pen.draw_polygon(points, colour)
    return pen.to_image()


@cache_image
def draw_destination(label: str, cell_pixels: int) -> Image.Image:
    pen = Pen(1, 1, cell_pixels, 0.25)
    pen.draw_box(-0.04, 0.16, 1.04, 0.84, HIGHLIGHT, 0.16)
    pen.draw_box(0.01, 0.21, 0.99, 0.79, INK, 0.12)
    sprite = pen.to_image()
    text = draw_text(label, round(cell_pixels * 0.46), HIGHLIGHT, round(cell_pixels * 0.92))
    sprite.alpha_composite(text, ((sprite.width - text.width) // 2, (sprite.height - text.height) // 2))
    return add_shadow(sprite, cell_pixels * 0.05, cell_pixels * 0.05)


def draw_trail(image: Image.Image, path: Sequence[Point], colour: str, cell_pixels: int) -> None:
    """Draw a move along `path`, in pixels, as dots that start with a larger one."""
    dot = _draw_dot(0.085, colour, cell_pixels)
    for start, end in pairwise(path):
        for point in _generate_stops(start, end, cell_pixels / 2):
            paste_centred(image, dot, point)
    paste_centred(image, _draw_dot(0.19, colour, cell_pixels), path[0])


def draw_shot(image: Image.Image, origin: Point, target: Point, cell_pixels: int, *, is_hit: bool) -> None:
    """Draw an arrow between the edges of two tokens. A miss has fewer dashes, and is white instead of red."""
    distance, degrees = max(math.dist(origin, target), cell_pixels), _get_angle(origin, target)
    colour, clearance = _HIT_COLOUR if is_hit else WHITE, 0.72 * cell_pixels / distance
    start, end = (_interpolate_points(origin, target, ratio) for ratio in (clearance, 1 - clearance))
    if clearance < 0.4:
        dash = _draw_dash(degrees, colour, cell_pixels)
        for point in _generate_stops(start, end, cell_pixels * (0.42 if is_hit else 0.8)):
            paste_centred(image, dash, point)
    tip = _interpolate_points(origin, target, max(0.5, 1 - clearance))
    paste_centred(image, _draw_arrowhead(degrees, colour, cell_pixels), tip)


@cache_image
def _draw_link(degrees: int, cell_pixels: int) -> Image.Image:
    """Return two interlocked rings, on a line at `degrees`."""
    pen, angles = Pen(1, 1, cell_pixels), [math.tau * index / 20 for index in range(21)]
    for colour, width in ((INK, 0.15), (WHITE, 0.07)):
        for offset in (-0.12, 0.12):
            ring = [(offset + 0.17 * math.cos(angle), 0.13 * math.sin(angle)) for angle in angles]
            pen.draw_line(_rotate_points(ring, degrees, 0.5), colour, width)
    return pen.to_image()


def draw_hold(image: Image.Image, holder: Point, captive: Point, cell_pixels: int) -> None:
    """Draw a chain link between two tokens. If they share a row, it is below their labels."""
    x, y = _interpolate_points(holder, captive, 0.5)
    offset = 0.36 * cell_pixels if holder[1] == captive[1] else 0
    paste_centred(image, _draw_link(_get_angle(holder, captive), cell_pixels), (x, y + offset))


def draw_pointer(image: Image.Image, position: Point, target: Point, colour: str, cell_pixels: int) -> None:
    """Draw an arrowhead at `position` that points towards `target`."""
    degrees = round(_get_angle(position, target) / 45) * 45
    paste_centred(image, _draw_arrowhead(degrees, colour, cell_pixels), position)
