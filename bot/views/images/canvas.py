"""The drawing surface for images. Its opaque background looks the same in every Discord theme."""

from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from io import BytesIO
from math import ceil, floor

lazy from PIL import Image, ImageChops, ImageDraw, ImageFont

type Point = tuple[float, float]
type Box = tuple[int, int, int, int]

BACKGROUND = "#1c2029"
TRACK_FILL = "#2b313e"
LINE = "#4a5366"
MUTED = "#a3adc0"
FOREGROUND = "#f4f6fa"
AMBER = "#ffc552"
RED = "#d92d3a"
BLUE = "#6cb4ff"

# Pillow draws without anti-aliasing, so shapes are drawn this much larger and reduced.
_SUPERSAMPLING = 4
_STRIPE_PERIOD = 10


@cache
def load_font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(BytesIO(files("bot.views.images").joinpath("font", "labels.otf").read_bytes()), size)


@lru_cache(maxsize=128)
def _build_rounded_mask(width: int, height: int, radius: int) -> Image.Image:
    mask = Image.new("L", (width * _SUPERSAMPLING, height * _SUPERSAMPLING))
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, mask.width - 1, mask.height - 1), radius * _SUPERSAMPLING, fill=255)
    return mask.reduce(_SUPERSAMPLING)


@lru_cache(maxsize=128)
def _build_polygon_mask(points: tuple[Point, ...]) -> tuple[Image.Image, tuple[int, int]]:
    xs, ys = zip(*points, strict=True)
    left, top = floor(min(xs)), floor(min(ys))
    mask = Image.new("L", ((ceil(max(xs)) - left) * _SUPERSAMPLING, (ceil(max(ys)) - top) * _SUPERSAMPLING))
    ImageDraw.Draw(mask).polygon(
        [((x - left) * _SUPERSAMPLING, (y - top) * _SUPERSAMPLING) for x, y in points], fill=255
    )
    return mask.reduce(_SUPERSAMPLING), (left, top)


@lru_cache(maxsize=64)
def _build_stripe_mask(width: int, height: int) -> Image.Image:
    row = bytes((110, 255, 255, 110)).ljust(_STRIPE_PERIOD, b"\0") * (width // _STRIPE_PERIOD + 2)
    return Image.frombytes("L", (width, height), b"".join(row[y % _STRIPE_PERIOD :][:width] for y in range(height)))


class Canvas:
    """A fixed-width image. Discord shows it at about half size on a phone, so use font sizes of at least 22."""

    WIDTH = 720

    def __init__(self, height: int) -> None:
        self._image = Image.new("RGB", (self.WIDTH, height), BACKGROUND)

    def _fill_mask(self, mask: Image.Image, corner: tuple[int, int], colour: str, *, hatched: bool) -> None:
        self._image.paste(colour, corner, mask)
        if hatched:
            self._image.paste(BACKGROUND, corner, ImageChops.multiply(mask, _build_stripe_mask(*mask.size)))

    def draw_box(self, box: Box, colour: str, radius: int = 8, *, hatched: bool = False) -> None:
        left, top, right, bottom = box
        if right > left and bottom > top:
            self._fill_mask(
                _build_rounded_mask(right - left, bottom - top, radius), (left, top), colour, hatched=hatched
            )

    def draw_circle(self, x: int, y: int, radius: int, colour: str, *, hatched: bool = False) -> None:
        self.draw_box((x - radius, y - radius, x + radius, y + radius), colour, radius, hatched=hatched)

    def draw_polygon(self, points: Sequence[Point], colour: str, *, hatched: bool = False) -> None:
        self._fill_mask(*_build_polygon_mask(tuple(points)), colour, hatched=hatched)

    def draw_text(self, x: float, y: float, text: str, size: int, colour: str = FOREGROUND, align: str = "l") -> int:
        """Draw `text` centred vertically on `y`, and return its width. `align` is "l", "m" or "r", relative to `x`."""
        ImageDraw.Draw(self._image).text((x, y + size * 0.37), text, colour, load_font(size), f"{align}s")
        return ceil(load_font(size).getlength(text))

    def encode_png(self, reduction_factor: int = 1) -> bytes:
        buffer = BytesIO()
        self._image.reduce(reduction_factor).save(buffer, "PNG", compress_level=3)
        return buffer.getvalue()
