"""Sprites of furniture, vehicles and plants, seen from above. Each is drawn with its long side horizontal."""

import math
from collections.abc import Callable
from functools import partial
from random import Random
from typing import NamedTuple

lazy from PIL import Image

from bot.views.images.battle_map.image_cache import cache_image
from bot.views.images.battle_map.pen import INK, Pen, add_shadow, build_blob, shade_colour

VARIANT_COUNT = 11
_WOOD, _DARK_WOOD, _STONE, _STEEL, _GLASS = "#c79a5b", "#6b4226", "#b9b6ad", "#7d8794", "#233140"
_PAINTS = ("#a8433c", "#d9d9d2", "#3f6a8f", "#c9a83e", "#4c7a62", "#70757f")


def _draw_slab(pen: Pen, inset: float, colour: str, radius: float = 0.05) -> None:
    """Draw an outlined, bevelled rectangle."""
    pen.fill_inset(inset, shade_colour(colour, -0.65), radius)
    pen.fill_inset(inset + 0.03, shade_colour(colour, 0.2), radius)
    pen.fill_inset(inset + 0.06, colour, radius)


def _draw_cylinder(pen: Pen, x: float, y: float, radius: float, colour: str) -> None:
    pen.draw_disc(x, y, radius, shade_colour(colour, -0.65))
    pen.draw_disc(x, y, radius - 0.025, colour)


def _list_stops(start: float, end: float, spacing: float) -> list[float]:
    """Return the centres of the equal intervals, each about `spacing` long, that fill `start` to `end`."""
    count = max(1, round((end - start) / spacing))
    return [start + (end - start) * (index + 0.5) / count for index in range(count)]


def _draw_ribs(pen: Pen, inset: float, spacing: float, colour: str, width: float = 0.02) -> None:
    for x in _list_stops(inset, pen.width - inset, spacing):
        pen.draw_line(((x, inset), (x, pen.height - inset)), colour, width)


def _draw_crate(pen: Pen, random: Random) -> None:
    colour, inset = shade_colour(_WOOD, random.uniform(-0.15, 0.08)), random.uniform(0.04, 0.09)
    _draw_slab(pen, inset, colour, 0.03)
    near, far = inset + 0.13, 0.87 - inset
    pen.fill_inset(near, shade_colour(colour, -0.25))
    _draw_ribs(pen, near, 0.15, shade_colour(colour, -0.45))
    brace = random.choice((((near, near), (far, far)), ((near, far), (far, near))))
    pen.draw_line(brace, shade_colour(colour, -0.5), 0.15)
    pen.draw_line(brace, colour, 0.11)


def _draw_barrel(pen: Pen, random: Random) -> None:
    _draw_cylinder(pen, 0.5, 0.5, 0.42, "#8a5a30")
    pen.draw_disc(0.5, 0.5, 0.35, "#3b3d44")
    pen.draw_disc(0.5, 0.5, 0.3, shade_colour(_WOOD, random.uniform(-0.2, 0)))
    for offset in (-0.18, -0.06, 0.06, 0.18):
        half_chord = math.sqrt(0.29**2 - offset**2)
        pen.draw_line(((0.5 + offset, 0.5 - half_chord), (0.5 + offset, 0.5 + half_chord)), _DARK_WOOD, 0.018)


def _draw_drums(pen: Pen, random: Random) -> None:
    for x, y in ((0.28, 0.29), (0.73, 0.33), (0.47, 0.72)):
        colour = random.choice(("#47708c", "#4c7a62", "#8d4a3c"))
        _draw_cylinder(pen, x, y, 0.24, shade_colour(colour, 0.25))
        pen.draw_disc(x, y, 0.17, colour)
        pen.draw_disc(x + 0.07, y - 0.06, 0.035, INK)


def _draw_tableware(pen: Pen, random: Random) -> None:
    for x in _list_stops(0.2, pen.width - 0.2, 0.42):
        y = pen.height / 2 + random.uniform(-0.13, 0.13)
        radius, rim, filling = random.choice(((0.125, "#eee8d8", "#c9b48c"), (0.08, "#c8ccd0", "#e0a93a")))
        _draw_cylinder(pen, x, y, radius, rim)
        pen.draw_disc(x, y, radius / 2, filling)


def _draw_table(pen: Pen, random: Random) -> None:
    if pen.width == 1:
        _draw_cylinder(pen, 0.5, 0.5, 0.45, shade_colour(_DARK_WOOD, 0.18))
        pen.draw_disc(0.5, 0.5, 0.38, _DARK_WOOD)
    else:
        for y in (0.02, pen.height - 0.14):
            pen.draw_box(0.2, y, pen.width - 0.2, y + 0.12, shade_colour(_DARK_WOOD, -0.25), 0.03)
        _draw_slab(pen, 0.15, _DARK_WOOD)
    _draw_tableware(pen, random)


def _draw_bar(pen: Pen, random: Random) -> None:
    _draw_slab(pen, 0.08, "#5a2c1e", 0.14)
    pen.fill_inset(0.2, "#743a26", 0.06)
    _draw_tableware(pen, random)


def _draw_chairs(pen: Pen, random: Random) -> None:
    for x, y in ((0.28, random.uniform(0.26, 0.42)), (0.72, random.uniform(0.58, 0.74))):
        angle = random.uniform(0, math.tau)
        seat = [
            (x + 0.23 * math.cos(angle + turn * math.pi / 2), y + 0.23 * math.sin(angle + turn * math.pi / 2))
            for turn in range(5)
        ]
        pen.draw_line(seat, "#35200f", 0.05)
        pen.draw_polygon(seat, "#94603a")
        pen.draw_line(seat[:2], "#4a2b16", 0.11)


def _draw_desk(pen: Pen, random: Random) -> None:
    _draw_slab(pen, 0.08, "#d8c7a4")
    for x in _list_stops(0, pen.width, 1):
        pen.draw_box(x - 0.24, 0.22, x + 0.2, 0.32, _GLASS, 0.02)
        pen.draw_box(x - 0.2, 0.46, x + 0.1, 0.6, _STEEL, 0.02)
        paper_top = random.uniform(0.42, 0.56)
        pen.draw_box(x + 0.16, paper_top, x + 0.32, paper_top + 0.22, "#fbfbf6")


def _draw_sofa(pen: Pen, random: Random) -> None:
    _draw_slab(pen, 0.08, "#4d5a52", 0.14)
    for x in _list_stops(0.22, pen.width - 0.22, 0.52):
        pen.draw_box(x - 0.24, 0.32, x + 0.24, pen.height - 0.14, "#6f8376", 0.07)


def _draw_car(pen: Pen, random: Random) -> None:
    draw_car_body(pen, random.choice(_PAINTS))


def draw_motorcycle(pen: Pen, colour: str) -> None:
    pen.draw_line(((0.25, 0.5), (1.75, 0.5)), INK, 0.16)
    pen.draw_box(0.42, 0.31, 1.48, 0.69, INK, 0.18)
    pen.draw_box(0.45, 0.34, 1.45, 0.66, colour, 0.15)
    pen.draw_box(0.55, 0.4, 1.02, 0.6, _GLASS, 0.09)
    pen.draw_line(((1.28, 0.17), (1.42, 0.5), (1.28, 0.83)), "#d5d8da", 0.07)


def draw_car_body(pen: Pen, colour: str) -> None:
    length, height = pen.width, pen.height
    for x in (0.22 * length, 0.78 * length):
        pen.draw_box(x - 0.15, 0.05, x + 0.15, height - 0.05, INK, 0.04)
    _draw_slab(pen, 0.08, colour, 0.22)
    pen.draw_box(0.19 * length, 0.18, 0.71 * length, height - 0.18, _GLASS, 0.16)
    pen.draw_box(0.29 * length, 0.23, 0.57 * length, height - 0.23, shade_colour(colour, 0.12), 0.06)
    for y in (0.22, height - 0.36):
        pen.draw_box(length - 0.2, y, length - 0.12, y + 0.14, "#fff3c0", 0.03)
        pen.draw_box(0.11, y, 0.17, y + 0.14, "#d8352e", 0.02)


def _draw_container(pen: Pen, random: Random) -> None:
    colour = shade_colour(random.choice(_PAINTS[2:5]), -0.25)
    _draw_slab(pen, 0.01, colour, 0.02)
    _draw_ribs(pen, 0.13, 0.17, shade_colour(colour, -0.3), 0.06)


def _draw_truck(pen: Pen, random: Random) -> None:
    cab_left = pen.width - 0.8
    pen.draw_box(cab_left, 0.06, pen.width - 0.02, pen.height - 0.06, INK, 0.18)
    pen.draw_box(cab_left, 0.09, pen.width - 0.05, pen.height - 0.09, random.choice(_PAINTS), 0.16)
    pen.draw_box(pen.width - 0.36, 0.17, pen.width - 0.17, pen.height - 0.17, _GLASS, 0.06)
    pen.draw_box(0.02, 0.01, cab_left + 0.05, pen.height - 0.01, INK, 0.04)
    pen.draw_box(0.05, 0.04, cab_left + 0.02, pen.height - 0.04, "#d5d8da", 0.03)
    for x in _list_stops(0.1, cab_left, 0.35):
        pen.draw_line(((x, 0.1), (x, pen.height - 0.1)), "#aab0b6", 0.025)


def _draw_shelves(pen: Pen, random: Random) -> None:
    _draw_slab(pen, 0.01, "#323b4a", 0.02)
    for x in _list_stops(0.08, pen.width - 0.08, 0.46):
        for y in _list_stops(0.1, pen.height - 0.1, 0.4):
            half, colour = random.uniform(0.13, 0.19), random.choice(("#a9835a", "#94714b", "#8e979f"))
            pen.draw_box(x - half, y - 0.16, x + half, y + 0.16, colour, 0.015)
            pen.draw_line(((x, y - 0.14), (x, y + 0.14)), shade_colour(colour, 0.25), 0.04)


def _draw_dumpster(pen: Pen, random: Random) -> None:
    _draw_slab(pen, 0.09, "#3f7556")
    _draw_ribs(pen, 0.24, 0.18, "#2b523c", 0.05)


def _draw_barrier(pen: Pen, random: Random) -> None:
    """Draw a low wall of stone blocks."""
    pen.draw_box(0, 0.22, pen.width, pen.height - 0.22, shade_colour(_STONE, -0.65), 0.05)
    for x in _list_stops(0.015, pen.width - 0.015, 0.5):
        tone = shade_colour(_STONE, random.uniform(-0.12, 0.15))
        pen.draw_box(x - 0.225, 0.25, x + 0.225, pen.height - 0.25, tone, 0.04)


def _draw_cart(pen: Pen, random: Random) -> None:
    for x in (0.27 * pen.width, 0.73 * pen.width):
        pen.draw_box(x - 0.22, 0.02, x + 0.22, pen.height - 0.02, "#2e241c", 0.04)
    _draw_slab(pen, 0.12, "#8a5f38", 0.02)
    pen.fill_inset(0.22, shade_colour(_DARK_WOOD, -0.15))
    for x in _list_stops(0.22, pen.width - 0.22, 0.36):
        sack = build_blob(x, pen.height / 2 + random.uniform(-0.06, 0.06), 0.21, random)
        pen.draw_polygon(sack, shade_colour("#dccb9c", random.uniform(-0.2, 0)))


def _draw_log(pen: Pen, random: Random) -> None:
    for y in _list_stops(0, pen.height, 1):
        pen.draw_box(0.04, y - 0.27, pen.width - 0.04, y + 0.27, "#2e2015", 0.14)
        pen.draw_box(0.07, y - 0.24, pen.width - 0.07, y + 0.24, "#6f4d2e", 0.12)
        for x in _list_stops(0.15, pen.width - 0.5, 0.14):
            bark_y = y + random.uniform(-0.17, 0.17)
            pen.draw_line(((x, bark_y), (x + 0.3, bark_y)), random.choice(("#4d341e", "#8a6540")), 0.03)
        pen.draw_box(pen.width - 0.25, y - 0.23, pen.width - 0.07, y + 0.23, "#dbb87e", 0.09)


def _draw_stone(pen: Pen, x: float, y: float, radius: float, colour: str, random: Random) -> None:
    outline = build_blob(x, y, radius, random, 8)
    pen.draw_line([*outline, outline[0]], shade_colour(colour, -0.6), min(0.05, radius / 4))
    pen.draw_polygon(outline, shade_colour(colour, -0.2))
    pen.draw_polygon(build_blob(x - radius / 10, y - radius / 9, radius * 0.66, random, 6), colour)


def _draw_rocks(pen: Pen, random: Random) -> None:
    _draw_stone(pen, 0.46, 0.45, 0.43, _STONE, random)
    _draw_stone(pen, random.choice((0.25, 0.76)), 0.76, 0.2, _STONE, random)


def _draw_boulder(pen: Pen, random: Random) -> None:
    _draw_stone(pen, 0.5, 0.5, 0.6, "#66666c", random)


def _draw_rubble(pen: Pen, random: Random) -> None:
    for x in (0.2, 0.5, 0.8):
        for y in (0.2, 0.5, 0.8):
            centre_x, centre_y = x + random.uniform(-0.1, 0.1), y + random.uniform(-0.1, 0.1)
            _draw_stone(pen, centre_x, centre_y, random.uniform(0.05, 0.125), "#a8a296", random)


def _draw_foliage(pen: Pen, random: Random, *, colour: str, radius: float) -> None:
    for layer_index, (ratio, amount) in enumerate(((1, -0.5), (0.93, -0.12), (0.68, 0.02), (0.38, 0.14))):
        centre, tone = 0.5 - layer_index * radius * 0.05, shade_colour(colour, amount)
        pen.draw_disc(centre, centre, radius * ratio * 0.7, tone)
        for x, y in build_blob(centre, centre, radius * ratio * 0.74, random, 10):
            pen.draw_disc(x, y, radius * ratio * 0.3, tone)


def _draw_brush(pen: Pen, random: Random) -> None:
    for x, y in ((0.25, 0.27), (0.74, 0.3), (0.5, 0.55), (0.24, 0.77), (0.77, 0.76)):
        colour, phase = shade_colour("#3f6b2f", random.uniform(-0.15, 0.12)), random.random()
        for index in range(7):
            angle, length = math.tau * (index + phase) / 7, random.uniform(0.12, 0.21)
            pen.draw_line(((x, y), (x + length * math.cos(angle), y + length * math.sin(angle))), colour, 0.055)
        pen.draw_disc(x, y, 0.04, "#9dbb62")


def _draw_planter(pen: Pen, random: Random) -> None:
    _draw_slab(pen, 0.08, _STONE)
    pen.fill_inset(0.18, "#4a3826")
    _draw_foliage(pen, random, colour="#4f8f45", radius=0.34)


def _draw_pillar(pen: Pen, random: Random) -> None:
    _draw_slab(pen, 0.01, "#57555a", 0.03)
    _draw_cylinder(pen, 0.5, 0.5, 0.39, "#84828a")
    pen.draw_disc(0.5, 0.5, 0.27, "#6d6b72")


def _draw_tomb(pen: Pen, random: Random) -> None:
    _draw_slab(pen, 0.08, "#cfcabb")
    pen.fill_inset(0.22, "#948f82", 0.04)
    pen.fill_inset(0.25, "#c2bdae", 0.03)
    x, y = pen.width / 2, pen.height / 2
    pen.draw_polygon(((x - pen.width / 4, y), (x, y - 0.15), (x + pen.width / 4, y), (x, y + 0.15)), "#948f82")


def _draw_fountain(pen: Pen, random: Random) -> None:
    x, y, radius = pen.width / 2, pen.height / 2, pen.height / 2 - 0.03
    _draw_cylinder(pen, x, y, radius, _STONE)
    for ratio, colour in ((0.76, "#4587a6"), (0.48, "#6aa6c0"), (0.22, _STONE)):
        _draw_cylinder(pen, x, y, radius * ratio, colour)


def _draw_flames(pen: Pen, random: Random) -> None:
    for radius, colour in ((0.28, "#c63d17"), (0.2, "#f58b23"), (0.11, "#ffe27a")):
        pen.draw_polygon(build_blob(pen.width / 2, pen.height / 2, radius, random, 7), colour)


def _draw_campfire(pen: Pen, random: Random) -> None:
    pen.draw_disc(0.5, 0.5, 0.36, "#2a211c")
    for x, y in build_blob(0.5, 0.5, 0.39, random, 10):
        _draw_stone(pen, x, y, 0.11, _STONE, random)
    _draw_flames(pen, random)


def _draw_hearth(pen: Pen, random: Random) -> None:
    _draw_slab(pen, 0.01, "#77716c", 0.03)
    pen.fill_inset(0.17, "#2a1a14", 0.1)
    _draw_flames(pen, random)


def _draw_tent(pen: Pen, random: Random) -> None:
    right, bottom, ridge = pen.width - 0.06, pen.height - 0.06, pen.height / 2
    pen.fill_inset(0.03, "#3d3222", 0.03)
    pen.fill_inset(0.06, "#b9a577")
    pen.draw_polygon(((0.06, 0.06), (right, 0.06), (right - 0.35, ridge), (0.41, ridge)), "#ddcda0")
    pen.draw_polygon(((0.06, bottom), (right, bottom), (right - 0.35, ridge), (0.41, ridge)), "#96835a")


def _draw_rug(pen: Pen, random: Random) -> None:
    for inset, colour in ((0.12, "#6e3030"), (0.22, "#b99a5c"), (0.27, "#7f3b37"), (0.42, "#6e3030")):
        pen.fill_inset(inset, colour)
    for x in _list_stops(0.5, pen.width - 0.5, 0.7):
        y = pen.height / 2
        pen.draw_polygon(((x - 0.22, y), (x, y - 0.22), (x + 0.22, y), (x, y + 0.22)), "#9c6c48")


def _draw_lane(pen: Pen, random: Random) -> None:
    for x in _list_stops(0, pen.width, 1):
        pen.draw_box(x - 0.28, pen.height / 2 - 0.04, x + 0.28, pen.height / 2 + 0.04, "#d8c878d0")


def _draw_crossing(pen: Pen, random: Random) -> None:
    for x in _list_stops(0, pen.width, 0.5):
        pen.draw_box(x - 0.13, 0.06, x + 0.13, pen.height - 0.06, "#e4e4dea0")


def _draw_door(pen: Pen, random: Random, *, is_open: bool) -> None:
    if is_open:
        pen.draw_box(0.05, 0.36, 0.95, 0.64, "#00000030")
        pen.draw_line(((0.14, 0.5), (0.3, 1.02)), INK, 0.19)
        pen.draw_line(((0.14, 0.5), (0.3, 1.02)), "#d9953f", 0.12)
    else:
        pen.draw_box(0, 0.3, 1, 0.7, INK)
        pen.draw_box(0, 0.34, 1, 0.66, "#d9953f")
        for x in (0.3, 0.7):
            pen.draw_box(x - 0.035, 0.34, x + 0.035, 0.66, "#4a3a2c")
    for x in (-0.04, 0.88):
        pen.draw_box(x, 0.24, x + 0.16, 0.76, "#26242a", 0.03)


class Prop(NamedTuple):
    """`shadow_length` is in cells. A repeated prop is drawn once per cell, and any other spans its rectangle."""

    draw: Callable[[Pen, Random], None]
    shadow_length: float = 0.06
    is_repeated: bool = False


PROPS = frozendict(
    altar=Prop(_draw_tomb),
    bar=Prop(_draw_bar),
    barrels=Prop(_draw_barrel, is_repeated=True),
    boulder=Prop(_draw_boulder, 0.12, True),
    brush=Prop(_draw_brush, 0.015, True),
    campfire=Prop(_draw_campfire, 0.03, True),
    car=Prop(_draw_car),
    cart=Prop(_draw_cart),
    chairs=Prop(_draw_chairs, 0.03, True),
    closed_door=Prop(partial(_draw_door, is_open=False)),
    container=Prop(_draw_container, 0.14),
    crates=Prop(_draw_crate, is_repeated=True),
    crossing=Prop(_draw_crossing, 0),
    desk=Prop(_draw_desk),
    drums=Prop(_draw_drums, is_repeated=True),
    dumpster=Prop(_draw_dumpster),
    fountain=Prop(_draw_fountain),
    hearth=Prop(_draw_hearth),
    lane=Prop(_draw_lane, 0),
    log=Prop(_draw_log),
    low_wall=Prop(_draw_barrier),
    open_door=Prop(partial(_draw_door, is_open=True), 0.03),
    pillar=Prop(_draw_pillar, 0.14, True),
    planter=Prop(_draw_planter, is_repeated=True),
    rocks=Prop(_draw_rocks, is_repeated=True),
    rubble=Prop(_draw_rubble, 0.02, True),
    rug=Prop(_draw_rug, 0),
    shelves=Prop(_draw_shelves, 0.14),
    sofa=Prop(_draw_sofa),
    table=Prop(_draw_table),
    tent=Prop(_draw_tent, 0.12),
    tomb=Prop(_draw_tomb),
    tree=Prop(partial(_draw_foliage, colour="#2f6238", radius=0.68), 0.15, True),
    truck=Prop(_draw_truck, 0.14),
)


@cache_image
def draw_prop(kind: str, length: int, depth: int, is_vertical: bool, variant: int, cell_pixels: int) -> Image.Image:
    """Return the sprite of `kind` with its shadow, to be centred on its rectangle of `length` × `depth` cells."""
    prop, pen = PROPS[kind], Pen(length, depth, cell_pixels, padding=0.5)
    prop.draw(pen, Random(f"{kind}{variant}"))
    sprite = pen.to_image()
    if is_vertical:
        sprite = sprite.transpose(Image.Transpose.TRANSPOSE)
    offset = prop.shadow_length * cell_pixels
    return add_shadow(sprite, offset, offset * 0.7) if offset else sprite
