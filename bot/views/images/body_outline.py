"""The outline of each body part, facing the viewer. Source points are pixels from the centre line and the top."""

from functools import cache
from typing import NamedTuple

from bot.views.images.canvas import Point
from rules.core.enums import Part

CENTRE_X = 200


class Outline(NamedTuple):
    points: tuple[Point, ...]
    centre: tuple[int, int]


# Polygon vertices before smoothing. A central part lists one half, top to bottom; a paired part lists the left one.
_VERTICES: frozendict[str, tuple[Point, ...]] = frozendict(
    {
        "head": ((20, 22), (40, 42), (41, 80), (33, 106), (15, 123)),
        "brain": ((17, 28), (32, 41), (35, 59), (28, 60)),
        "eye": ((5, 78), (11, 70), (24, 70), (30, 78), (24, 86), (11, 86)),
        "torso": (
            *((8, 128), (15, 124), (16, 136), (30, 142), (54, 148), (57, 160), (52, 196)),
            *((42, 246), (44, 268), (52, 296), (48, 302), (24, 316), (6, 330)),
        ),
        "vitals": ((10, 168), (27, 174), (28, 206), (12, 232)),
        "arm": (
            *((62, 148), (78, 153), (90, 176), (96, 210), (103, 234), (114, 256), (123, 300)),
            *((122, 304), (103, 310), (100, 306), (83, 268), (76, 240), (63, 212), (57, 194), (61, 166)),
        ),
        "hand": (
            *((104, 314), (123, 308), (127, 311), (137, 333), (141, 360), (130, 371)),
            *((116, 362), (111, 342), (105, 354), (96, 348), (100, 328)),
        ),
        "leg": (
            *((5, 336), (26, 320), (51, 305), (55, 309), (60, 346), (54, 400), (52, 420), (58, 452)),
            *(
                (49, 500),
                (48, 514),
                (45, 516),
                (28, 516),
                (25, 514),
                (24, 496),
                (16, 454),
                (19, 420),
                (12, 392),
                (4, 346),
            ),
        ),
        "foot": (
            (24, 521),
            (30, 520),
            (45, 520),
            (50, 521),
            (54, 532),
            (77, 543),
            (77, 555),
            (50, 555),
            (20, 555),
            (21, 538),
        ),
    }
)
_CENTRES = frozendict(
    {
        "head": (0, 100),
        "brain": (0, 44),
        "eye": (17, 78),
        "torso": (0, 270),
        "vitals": (0, 198),
        "arm": (88, 232),
        "hand": (121, 340),
        "leg": (35, 412),
        "foot": (44, 538),
    }
)
PARTS = tuple(part for kind in _VERTICES for part in Part if part.kind == kind)
"""In drawing order: each part follows the part that it overlaps."""


@cache
def get_outline(part: Part) -> Outline:
    points = _VERTICES[part.kind]
    if not part.side:
        points = (*points, *((-x, y) for x, y in reversed(points)))
    for _ in range(3):
        points = _smooth_polygon(points)
    # The figure faces the viewer, so its right is on the left of the image.
    x_sign = -1 if part.side == "right" else 1
    x, y = _CENTRES[part.kind]
    return Outline(tuple((CENTRE_X + x_sign * x, y) for x, y in points), (CENTRE_X + x_sign * x, y))


def _smooth_polygon(points: tuple[Point, ...]) -> tuple[Point, ...]:
    """Apply one iteration of Chaikin's smoothing to the closed polygon `points`."""
    edges = zip(points, (*points[1:], points[0]), strict=True)
    return tuple(
        (x + (next_x - x) * ratio, y + (next_y - y) * ratio)
        for (x, y), (next_x, next_y) in edges
        for ratio in (0.25, 0.75)
    )
