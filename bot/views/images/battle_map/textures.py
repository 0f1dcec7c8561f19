"""Procedural textures of floors and walls. Each tiles with a period of `PERIOD` cells."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise, product
from random import Random
from typing import NamedTuple

lazy from PIL import Image, ImageChops

from bot.views.images.battle_map.image_cache import cache_image
from bot.views.images.battle_map.pen import Pen, build_blob, shade_colour

PERIOD = 6


def _draw_courses(
    pen: Pen, colour: str, random: Random, *, course_height: float, lengths: tuple[float, ...], has_grain: bool = False
) -> None:
    """Draw rows of planks, bricks or slabs, whose lengths are chosen from `lengths`."""
    pen.fill_inset(0, shade_colour(colour, -0.32))
    for row_index in range(round(PERIOD / course_height)):
        top, bottom = row_index * course_height + 0.012, (row_index + 1) * course_height - 0.012
        joints = [random.randrange(4) * lengths[0] / 4]
        while joints[-1] < joints[0] + PERIOD - 1.5 * max(lengths):
            joints.append(joints[-1] + random.choice(lengths))
        for left, right in pairwise((*joints, joints[0] + PERIOD)):
            tone = shade_colour(colour, random.uniform(-0.11, 0.06))
            grain = [(random.uniform(left, right - 0.7), random.uniform(top + 0.04, bottom - 0.04)) for _ in range(4)]
            for shift in (0, -PERIOD):
                pen.draw_box(left + shift + 0.012, top, right + shift - 0.012, bottom, shade_colour(tone, 0.1), 0.02)
                pen.draw_box(left + shift + 0.03, top + 0.025, right + shift - 0.012, bottom, tone, 0.02)
                for x, y in grain if has_grain else ():
                    pen.draw_line(((x + shift, y), (x + shift + 0.6, y)), shade_colour(tone, -0.11), 0.014)


def _draw_tiles(pen: Pen, colour: str, random: Random, *, size: float, contrast: float = 0) -> None:
    pen.fill_inset(0, shade_colour(colour, -0.2))
    for column, row in product(range(round(PERIOD / size)), repeat=2):
        tone = shade_colour(colour, random.uniform(-0.04, 0.03) - contrast * ((column + row) % 2))
        x, y = column * size, row * size
        pen.draw_box(x + 0.015, y + 0.015, x + size - 0.015, y + size - 0.015, tone)


def _scatter_points(random: Random, count: int) -> list[tuple[float, float]]:
    return [(random.uniform(0.1, PERIOD - 0.1), random.uniform(0.1, PERIOD - 0.1)) for _ in range(count)]


def _draw_concrete(pen: Pen, colour: str, random: Random) -> None:
    _draw_tiles(pen, colour, random, size=3)
    for x, y in _scatter_points(random, 4):
        crack = [(x + step * 0.12, y + random.uniform(-0.07, 0.07) + step * 0.05) for step in range(6)]
        pen.draw_line(crack, shade_colour(colour, -0.16), 0.016)


def _draw_grass(pen: Pen, colour: str, random: Random) -> None:
    for x, y in _scatter_points(random, 190):
        tone = shade_colour(colour, random.choice((-0.17, -0.1, 0.1)))
        for lean in (-0.05, 0, 0.05):
            pen.draw_line(((x + lean / 2, y + 0.05), (x + lean * 1.3, y - random.uniform(0.02, 0.08))), tone, 0.02)
    for x, y in _scatter_points(random, 9):
        pen.draw_disc(x, y, 0.026, random.choice(("#e9e4c8", "#e3cb66")))


def _draw_pebbles(pen: Pen, colour: str, random: Random, *, count: int = 70, radius: float = 0.05) -> None:
    for x, y in _scatter_points(random, count):
        outline = build_blob(x, y, random.uniform(0.35, 1) * radius, random, 6)
        pen.draw_polygon([(x + 0.015, y + 0.02) for x, y in outline], shade_colour(colour, -0.25))
        pen.draw_polygon(outline, shade_colour(colour, random.uniform(-0.1, 0.16)))


def _draw_ripples(pen: Pen, colour: str, random: Random) -> None:
    for x, y in _scatter_points(random, 48):
        wave = [(min(x, PERIOD - 0.5) + step * 0.09, y + 0.025 * (-1) ** step) for step in range(random.randint(3, 5))]
        pen.draw_line(wave, shade_colour(colour, random.uniform(0.15, 0.35)), 0.026)


class Texture(NamedTuple):
    """`mottling` is the amplitude of its noise, out of 255. An organic texture has irregular edges."""

    colour: str
    draw_pattern: Callable[[Pen, str, Random], None]
    mottling: int = 8
    is_organic: bool = False


_draw_planks = partial(_draw_courses, course_height=0.25, lengths=(1.5, 2), has_grain=True)
TEXTURES = frozendict(
    plain=Texture("#c9c4b6", partial(_draw_tiles, size=1, contrast=0.03), 3),
    planks=Texture("#a37a4e", _draw_planks),
    decking=Texture("#9b8566", _draw_planks),
    concrete=Texture("#94979a", _draw_concrete, 12),
    asphalt=Texture("#54575e", partial(_draw_pebbles, count=260, radius=0.02), 7),
    pavement=Texture("#a5a39d", partial(_draw_tiles, size=0.5)),
    tiles=Texture("#c8c6bb", partial(_draw_tiles, size=0.5, contrast=0.1), 4),
    carpet=Texture("#7f8f98", partial(_draw_tiles, size=1, contrast=0.04), 4),
    flagstones=Texture("#a39d8f", partial(_draw_courses, course_height=0.5, lengths=(0.5, 0.75, 1)), 12),
    grass=Texture("#6c9150", _draw_grass, 14, True),
    dirt=Texture("#ab9068", _draw_pebbles, 12, True),
    cave_floor=Texture("#8c8173", _draw_pebbles, 16, True),
    water=Texture("#4587a6", _draw_ripples, 12, True),
    mud=Texture("#6b5439", _draw_ripples, 14, True),
    masonry=Texture("#4d4a4c", partial(_draw_courses, course_height=1 / 3, lengths=(0.5, 0.7))),
    brickwork=Texture("#6a4038", partial(_draw_courses, course_height=0.2, lengths=(0.4,))),
    blockwork=Texture("#3d4450", partial(_draw_tiles, size=1), 5),
    bedrock=Texture("#38343a", partial(_draw_pebbles, count=130, radius=0.2), 10, True),
)


@cache_image
def draw_noise(cell_pixels: int, frequency: int, amplitude: int) -> Image.Image:
    """Return tiling noise in the range 128 ± `amplitude`, with `frequency` samples per period."""
    samples = Image.frombytes("L", (frequency, frequency), Random(frequency).randbytes(frequency**2))
    repeated = Image.new("L", (3 * frequency, 3 * frequency))
    for x, y in product(range(0, 3 * frequency, frequency), repeat=2):
        repeated.paste(samples, (x, y))
    size, box = PERIOD * cell_pixels, (frequency, frequency, 2 * frequency, 2 * frequency)
    noise = repeated.resize((size, size), Image.Resampling.BICUBIC, box)
    return noise.point([round(128 + (value - 128) * amplitude / 128) for value in range(256)])


@cache_image
def draw_texture(name: str, cell_pixels: int) -> Image.Image:
    texture = TEXTURES[name]
    pen = Pen(PERIOD, PERIOD, cell_pixels)
    pen.fill_inset(0, texture.colour)
    texture.draw_pattern(pen, texture.colour, Random(name))
    image = pen.to_image().convert("RGB")
    for frequency, amplitude in ((5, texture.mottling * 2 // 3), (23, texture.mottling // 3)):
        image = ImageChops.add(image, draw_noise(cell_pixels, frequency, amplitude).convert("RGB"), offset=-128)
    return image


def repeat_tile(tile: Image.Image, origin: tuple[int, int], size: tuple[int, int]) -> Image.Image:
    """Return the area of `size` pixels at `origin` of the plane that `tile` fills."""
    image = Image.new(tile.mode, size)
    for x in range(-(origin[0] % tile.width), size[0], tile.width):
        for y in range(-(origin[1] % tile.height), size[1], tile.height):
            image.paste(tile, (x, y))
    return image
