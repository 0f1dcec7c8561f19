"""Antialiased vector drawing on a transparent sprite, and colour helpers."""

import math
from collections.abc import Iterable, Sequence
from random import Random

lazy from PIL import Image, ImageColor, ImageDraw, ImageFilter

from bot.views.images.canvas import Point

INK = "#14161c"
WHITE = "#ffffff"
_SUPERSAMPLING = 4


def shade_colour(colour: str, amount: float) -> str:
    """Return `colour` mixed with white if `amount` is positive, or with black if negative. `amount` is in [-1, 1]."""
    target = 255 if amount > 0 else 0
    channels = ImageColor.getrgb(colour)
    return "#" + bytes(round(value + (target - value) * abs(amount)) for value in channels).hex()


def build_blob(x: float, y: float, radius: float, random: Random, vertex_count: int = 9) -> list[Point]:
    """Return an irregular polygon around (`x`, `y`) that lies within `radius`."""
    phase = random.random()
    polar = [(math.tau * (index + phase) / vertex_count, random.uniform(0.8, 1)) for index in range(vertex_count)]
    return [(x + radius * ratio * math.cos(angle), y + radius * ratio * math.sin(angle)) for angle, ratio in polar]


def add_shadow(sprite: Image.Image, offset: float, blur_radius: float, opacity: float = 0.6) -> Image.Image:
    """Return `sprite` over its drop shadow, which falls `offset` pixels to the right and down."""
    alpha = Image.new("L", sprite.size)
    alpha.paste(round(255 * opacity), (round(offset), round(offset)), sprite.getchannel("A"))
    shadow = Image.new("RGBA", sprite.size)
    shadow.putalpha(alpha.filter(ImageFilter.GaussianBlur(blur_radius)))
    shadow.alpha_composite(sprite)
    return shadow


def paste_centred(image: Image.Image, sprite: Image.Image, centre: Point) -> None:
    """Blend `sprite` onto the opaque `image`."""
    image.paste(sprite, (round(centre[0] - sprite.width / 2), round(centre[1] - sprite.height / 2)), sprite)


class Pen:
    """Draws in units of `scale` pixels on an area of `width` × `height` units, surrounded by `padding` units.

    A shape replaces the pixels beneath it, so a translucent colour does not blend with earlier shapes.
    With `is_mask`, the image has a single channel, which is several times faster.
    """

    def __init__(self, width: float, height: float, scale: float, padding: float = 0, *, is_mask: bool = False) -> None:
        self.width, self.height = width, height
        self._scale = scale * _SUPERSAMPLING
        self._offset = round(padding * scale) * _SUPERSAMPLING
        size_x, size_y = (round(length * scale) * _SUPERSAMPLING + 2 * self._offset for length in (width, height))
        self._image = Image.new("L" if is_mask else "RGBA", (size_x, size_y))
        self._draw = ImageDraw.Draw(self._image)

    def _to_pixels(self, points: Iterable[Point]) -> list[Point]:
        return [(x * self._scale + self._offset, y * self._scale + self._offset) for x, y in points]

    def draw_box(self, left: float, top: float, right: float, bottom: float, colour: str, radius: float = 0) -> None:
        corners = [(round(x), round(y)) for x, y in self._to_pixels(((left, top), (right, bottom)))]
        self._draw.rounded_rectangle(corners, round(radius * self._scale), colour)

    def fill_inset(self, inset: float, colour: str, radius: float = 0) -> None:
        """Fill the drawing area, less `inset` on each side."""
        self.draw_box(inset, inset, self.width - inset, self.height - inset, colour, radius)

    def draw_disc(self, x: float, y: float, radius: float, colour: str) -> None:
        self._draw.ellipse(self._to_pixels(((x - radius, y - radius), (x + radius, y + radius))), colour)

    def draw_polygon(self, points: Iterable[Point], colour: str) -> None:
        self._draw.polygon(self._to_pixels(points), colour)

    def draw_line(self, points: Sequence[Point], colour: str, width: float) -> None:
        """Draw a polyline with round caps and joins."""
        self._draw.line(self._to_pixels(points), colour, max(1, round(width * self._scale)))
        for x, y in points:
            self.draw_disc(x, y, width / 2, colour)

    def to_image(self) -> Image.Image:
        return self._image.reduce(_SUPERSAMPLING)
