"""Token sprites. Colour is never the only cue: each side also has a shape, and each state a mark."""

import math
from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import NamedTuple

lazy from PIL import Image, ImageOps

from bot.views.images.battle_map.image_cache import cache_image
from bot.views.images.battle_map.labels import draw_text
from bot.views.images.battle_map.pen import INK, WHITE, Pen, add_shadow, paste_centred, shade_colour
from bot.views.images.canvas import Point
from rules.core.enums import Rank

HIGHLIGHT = "#ffee4d"
_WOUND_COLOUR = "#d0021b"
_FALLEN_COLOUR = "#6a6d75"
_PADDING = 0.35
_VERTEX_COUNT = 120


class SideStyle(NamedTuple):
    """`symbol` represents `shape` in text."""

    colour: str
    text_colour: str
    shape: str
    symbol: str


# Based on the Okabe-Ito palette. Two sides that share a shape differ in lightness.
SIDE_STYLES = (
    SideStyle("#1468c4", WHITE, "circle", "●"),
    SideStyle("#ffa51f", INK, "diamond", "◇"),
    SideStyle("#00805e", WHITE, "square", "■"),
    SideStyle("#f0a6d0", INK, "triangle", "△"),
    SideStyle("#5b3a9e", WHITE, "shield", "▼"),
    SideStyle("#f0e442", INK, "square", "□"),
    SideStyle("#30333b", WHITE, "diamond", "◆"),
    SideStyle("#a5dcf7", INK, "circle", "○"),
    SideStyle("#8a4513", WHITE, "triangle", "▲"),
    SideStyle("#d3e8c2", INK, "shield", "▽"),
)
NEUTRAL_STYLE = SideStyle("#e9e6df", INK, "hexagon", "⬡")


class TokenStyle(NamedTuple):
    """Everything that determines a token's sprite. `portrait` is an image's hash, or empty."""

    label: str
    side: SideStyle
    portrait: str = ""
    rank: Rank = Rank.UNHURT
    is_prone: bool = False
    is_fallen: bool = False
    is_ready: bool = False
    is_hidden: bool = False
    is_watching: bool = False

    @property
    def aspect(self) -> float:
        """The ratio of the token's height to its width."""
        return 0.72 if self.is_prone and not self.is_fallen else 1


class Placement(NamedTuple):
    """A token's `centre` and `size`, in pixels."""

    style: TokenStyle
    centre: Point
    size: int


def _get_radius_ratio(shape: str, angle: float) -> float:
    """Return the radius of `shape` at `angle`, clockwise from the top, relative to a circle of similar area."""
    sine, cosine = abs(math.sin(angle)), abs(math.cos(angle))
    match shape:
        case "diamond":
            return 1.2 / math.pow(sine**1.22 + cosine**1.22, 1 / 1.22)
        case "square":
            return 0.92 / math.pow(sine**8 + cosine**8, 1 / 8)
        case "triangle" | "shield":
            sector = (angle + (math.pi if shape == "shield" else 0)) % (math.tau / 3) - math.tau / 6
            return min(1.22, 0.86 / math.cos(sector * 0.85))
        case "hexagon":
            return 0.95 / math.cos(angle % (math.tau / 6) - math.tau / 12)
        case _:
            return 1


def build_outline(shape: str, radius: float, aspect: float = 1) -> list[Point]:
    """Return `shape` around the centre of a unit cell, clockwise from the top. `aspect` scales its height."""
    angles = [math.tau * index / _VERTEX_COUNT for index in range(_VERTEX_COUNT)]
    polar = [(angle, radius * _get_radius_ratio(shape, angle)) for angle in angles]
    return [(0.5 + length * math.sin(angle), 0.5 - aspect * length * math.cos(angle)) for angle, length in polar]


def _overlay_sprite(sprite: Image.Image, overlay: Image.Image, offset: Point = (0, 0)) -> None:
    x, y = (sprite.width - overlay.width) / 2 + offset[0], (sprite.height - overlay.height) / 2 + offset[1]
    sprite.alpha_composite(overlay, (round(x), round(y)))


@cache_image
def _draw_halo(shape: str, aspect: float, cell_pixels: int) -> Image.Image:
    """Return the highlight of a fighter that has yet to act. It is separate so that it never covers another token."""
    pen = Pen(1, 1, cell_pixels, _PADDING)
    pen.draw_polygon(build_outline(shape, 0.655, aspect), INK + "b0")
    pen.draw_polygon(build_outline(shape, 0.62, aspect), HIGHLIGHT)
    return pen.to_image()


def _draw_body(style: TokenStyle, cell_pixels: int, aspect: float) -> Image.Image:
    pen, shape = Pen(1, 1, cell_pixels, _PADDING), style.side.shape
    pen.draw_polygon(build_outline(shape, 0.5, aspect), INK)
    ring = build_outline(shape, 0.47, aspect)
    pen.draw_polygon(ring, shade_colour(style.side.colour, -0.15) if style.is_fallen else WHITE)
    if style.rank.level and not style.is_fallen:
        vertex_count = _VERTEX_COUNT * style.rank.level // Rank.DYING.level
        pen.draw_polygon([(0.5, 0.5), *ring[:vertex_count]], _WOUND_COLOUR)
        pen.draw_polygon(build_outline(shape, 0.375, aspect), INK)
    radius = 0.355 if style.rank.level and not style.is_fallen else 0.405
    pen.draw_polygon(build_outline(shape, radius, aspect), _FALLEN_COLOUR if style.is_fallen else style.side.colour)
    return pen.to_image()


def _draw_portrait(style: TokenStyle, cell_pixels: int, aspect: float, data: bytes) -> Image.Image:
    pen = Pen(1, 1, cell_pixels)
    pen.draw_polygon(build_outline(style.side.shape, 0.3 if style.rank.level else 0.34, aspect), WHITE)
    mask, size = pen.to_image(), round(cell_pixels * 0.8)
    portrait = ImageOps.fit(Image.open(BytesIO(data)).convert("RGBA"), (size, size), centering=(0.5, 0.25))
    face = Image.new("RGBA", mask.size, style.side.colour)
    _overlay_sprite(face, portrait.convert("LA").convert("RGBA") if style.is_fallen else portrait)
    face.putalpha(mask.getchannel("A"))
    return face


def _draw_marks(style: TokenStyle, cell_pixels: int) -> Image.Image:
    """Return the mark of a state: a cross if dead, a slash if otherwise fallen, a bar if prone, an eye on watch."""
    pen = Pen(1, 1, cell_pixels, _PADDING)
    if style.is_fallen:
        strokes = [((0.14, 0.86), (0.86, 0.14)), ((0.14, 0.14), (0.86, 0.86))][: 2 if style.rank is Rank.DEAD else 1]
        for stroke in strokes:
            pen.draw_line(stroke, _WOUND_COLOUR if style.rank.level >= Rank.DYING.level else INK, 0.11)
    elif style.is_prone:
        for colour, width in ((INK, 0.17), (WHITE, 0.09)):
            pen.draw_line(((0.1, 0.94), (0.9, 0.94)), colour, width)
    if style.is_watching:
        _draw_eye(pen, 0.86, 0.06)
    return pen.to_image()


def _draw_eye(pen: Pen, x: float, y: float) -> None:
    angles = [math.tau * index / 24 for index in range(24)]
    for colour, width, height in ((INK, 0.38, 0.25), (WHITE, 0.3, 0.19)):
        offsets = [(math.cos(angle), math.sin(angle) * abs(math.sin(angle))) for angle in angles]
        pen.draw_polygon([(x + width * dx, y + height * dy) for dx, dy in offsets], colour)
    pen.draw_disc(x, y, 0.12, _WOUND_COLOUR)
    pen.draw_disc(x, y, 0.06, INK)


def _draw_label(sprite: Image.Image, prefix: str, number: str, size: int, colour: str) -> None:
    """Draw a `prefix` small and raised before its `number`, so that B2 is not mistaken for the name of a cell."""
    if not (prefix and number):
        _overlay_sprite(sprite, draw_text(prefix + number, round(size * 0.5), colour, round(size * 0.7)))
        return
    prefix_sprite = draw_text(prefix, round(size * 0.33), colour, round(size * 0.38))
    number_sprite = draw_text(number, round(size * 0.56), colour, round(size * 0.46))
    _overlay_sprite(sprite, prefix_sprite, (1 - number_sprite.width / 2, -size * 0.07))
    _overlay_sprite(sprite, number_sprite, (prefix_sprite.width / 2 - 1, 0))


def draw_tokens(image: Image.Image, placements: Sequence[Placement], images: Mapping[str, bytes]) -> None:
    """Draw tokens on `image`, the fallen lowest. A token shows its label if `images` lacks its portrait."""
    for style, centre, size in placements:
        if style.is_ready:
            paste_centred(image, _draw_halo(style.side.shape, style.aspect, size), centre)
    for style, centre, size in sorted(placements, key=lambda placement: not placement.style.is_fallen):
        portrait = style.portrait if style.portrait in images else ""
        paste_centred(image, _draw_token(style._replace(portrait=portrait), size, images=images), centre)


@cache_image
def _draw_token(style: TokenStyle, cell_pixels: int, *, images: Mapping[str, bytes]) -> Image.Image:
    aspect = style.aspect
    size = round(cell_pixels * 0.8) if style.is_fallen else cell_pixels
    sprite = _draw_body(style, size, aspect)
    if style.portrait:
        _overlay_sprite(sprite, _draw_portrait(style, size, aspect, images[style.portrait]))
    sprite.alpha_composite(_draw_marks(style, size))
    prefix = style.label.rstrip("0123456789")
    number = style.label.removeprefix(prefix)
    if not style.portrait:
        _draw_label(sprite, prefix, number, size, WHITE if style.is_fallen else style.side.text_colour)
    elif number:
        badge = draw_text(number, round(size * 0.42), WHITE, round(size * 0.6), max(1, size // 16))
        _overlay_sprite(sprite, badge, (size * 0.28, size * 0.28))
    if style.is_hidden:
        sprite.putalpha(sprite.getchannel("A").point([value * 3 // 5 for value in range(256)]))
        return sprite
    return sprite if style.is_fallen or style.is_ready else add_shadow(sprite, size * 0.05, size * 0.05)
