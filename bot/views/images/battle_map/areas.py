"""Circular marks on a map: clouds of smoke, and the last blast."""

import math
from random import Random

lazy from PIL import Image, ImageDraw, ImageFilter

from bot.views.images.battle_map.image_cache import cache_image
from bot.views.images.battle_map.pen import INK, Pen, paste_centred
from bot.views.images.canvas import Point

_BLAST_COLOUR = "#ff8a1f"
_SMOKE_SIZE = 96
"""The side of the noise that is scaled to a cloud, in pixels."""
_MAX_SPRITE_RADIUS = 400
"""In pixels. A larger cloud is drawn as a plain disc, so that no sprite is much larger than a picture."""
_SMOKE_FILL = (226, 229, 235, 170)


@cache_image
def _draw_cloud(radius: int) -> Image.Image:
    """Return a translucent cloud whose edge is about `radius` pixels from its centre."""
    random, centre = Random(0), _SMOKE_SIZE / 2
    grey = _SMOKE_FILL[0]
    shade, alpha = Image.new("L", (_SMOKE_SIZE,) * 2, grey - 40), Image.new("L", (_SMOKE_SIZE,) * 2)
    shade_draw, alpha_draw = ImageDraw.Draw(shade), ImageDraw.Draw(alpha)
    for distance, puff_count in ((0.72, 14), (0.4, 8), (0, 1)):
        for index in range(puff_count):
            angle, size = math.tau * (index + random.random() / 2) / puff_count, centre * random.uniform(0.2, 0.25)
            x, y = centre + centre * distance * math.cos(angle), centre + centre * distance * math.sin(angle)
            shade_draw.circle((x + 1, y + 2), size + 1, grey - 55)
            shade_draw.circle((x, y), size, grey + random.randint(-12, 20))
            alpha_draw.circle((x, y), size, _SMOKE_FILL[3])
    alpha_draw.circle((centre, centre), centre * 0.72, _SMOKE_FILL[3])
    cloud = Image.merge("LA", [channel.filter(ImageFilter.GaussianBlur(1.2)) for channel in (shade, alpha)])
    return cloud.resize((round(radius * 2.15),) * 2, Image.Resampling.BILINEAR).convert("RGBA")


def draw_smoke(image: Image.Image, centre: Point, radius: int) -> None:
    if radius <= _MAX_SPRITE_RADIUS:
        paste_centred(image, _draw_cloud(radius), centre)
    else:
        ImageDraw.Draw(image, "RGBA").circle(centre, radius, _SMOKE_FILL)


@cache_image
def _draw_burst(cell_pixels: int) -> Image.Image:
    pen = Pen(1, 1, cell_pixels, 0.3)
    for colour, scale in ((INK, 0.78), (_BLAST_COLOUR, 0.68), ("#ffee4d", 0.36)):
        polar = [(math.tau * index / 20, scale * (0.55 if index % 2 else 1)) for index in range(20)]
        pen.draw_polygon(
            [(0.5 + size * math.cos(angle), 0.5 + size * math.sin(angle)) for angle, size in polar], colour
        )
    return pen.to_image()


def draw_blast(image: Image.Image, centre: Point, radius: int, cell_pixels: int) -> None:
    """Draw a burst at `centre`, within a tinted circle of `radius` pixels."""
    draw = ImageDraw.Draw(image, "RGBA")
    draw.circle(centre, radius, _BLAST_COLOUR + "38", _BLAST_COLOUR, max(2, cell_pixels // 14))
    paste_centred(image, _draw_burst(cell_pixels), centre)
