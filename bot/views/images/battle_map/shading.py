"""Applies light, fog and the highlight of reachable cells to a terrain chunk."""

from collections.abc import Container, Mapping

lazy from PIL import Image, ImageChops, ImageFilter

from bot.views.images.battle_map.image_cache import cache_image
from bot.views.images.battle_map.terrain import OUTSIDE, Chunk, apply_threshold, draw_chunk
from rules.core.enums import Light
from rules.model.battle_map import Terrain

FOG_COLOUR = "#0e1016"
_REACHABLE_COLOUR = "#7fe3ff"
# A conversion matrix that desaturates, darkens and tints blue.
_REMEMBERED_MATRIX = (0.2, 0.2, 0.04, 6, 0.11, 0.31, 0.04, 8, 0.11, 0.22, 0.15, 18)
# Conversion matrices that darken the terrain. Tokens and markers are drawn afterwards, at full brightness.
_LIGHT_MATRICES = frozendict(
    {
        Light.DIM: (0.82, 0, 0, 0, 0, 0.8, 0, 0, 0, 0, 0.86, 4),
        Light.DARK: (0.56, 0, 0, 0, 0, 0.6, 0, 2, 0, 0, 0.72, 14),
    }
)


def draw_shaded_chunk(
    chunk: Chunk,
    visible_cells: Container[tuple[int, int]] | None,
    reachable_cells: Container[tuple[int, int]] | None,
    images: Mapping[str, bytes],
    light: Light,
) -> Image.Image:
    """Return `chunk` with its unexplored cells hidden. If `visible_cells` is None, no cell is dimmed."""
    dimmed = reachable = b""
    if visible_cells is not None:
        characters = zip(chunk.generate_cells(), "".join(chunk.rows), strict=True)
        dimmed = bytes([character != OUTSIDE and cell not in visible_cells for cell, character in characters])
    if reachable_cells:
        reachable = bytes([cell in reachable_cells for cell in chunk.generate_cells()])
    if light in _LIGHT_MATRICES or 1 in dimmed or 1 in reachable or Terrain.UNEXPLORED.character in "".join(chunk.rows):
        return _shade_chunk(chunk, dimmed, reachable, light, images=images)
    return draw_chunk(chunk, images=images)


@cache_image
def _build_soft_mask(chunk_size: int, cell_pixels: int, flags: bytes) -> Image.Image:
    """Return a mask that is opaque in the flagged cells and fades out within their neighbours."""
    cells = Image.frombytes("L", (chunk_size, chunk_size), bytes(255 * flag for flag in flags))
    end = chunk_size - 1
    size, box = ((end - 1) * cell_pixels,) * 2, (1, 1, end, end)
    # Blurring 4 samples per cell is much faster than blurring every pixel.
    coarse = cells.resize((4 * chunk_size,) * 2, Image.Resampling.NEAREST).filter(ImageFilter.BoxBlur(0.7))
    faded = coarse.resize(size, Image.Resampling.BILINEAR, (4, 4, 4 * end, 4 * end))
    return ImageChops.lighter(faded, cells.resize(size, Image.Resampling.NEAREST, box))


@cache_image
def _shade_chunk(
    chunk: Chunk, dimmed: bytes, reachable: bytes, light: Light, *, images: Mapping[str, bytes]
) -> Image.Image:
    image, chunk_size = draw_chunk(chunk, images=images).copy(), len(chunk.rows)
    if matrix := _LIGHT_MATRICES.get(light):
        image = image.convert("RGB", matrix)
    if 1 in dimmed:
        mask = chunk.crop_margin(chunk.build_mask(dimmed))
        image.paste(image.convert("RGB", _REMEMBERED_MATRIX), mask=mask)
    if 1 in reachable:
        mask = chunk.build_mask(reachable)
        eroded = apply_threshold(mask.filter(ImageFilter.BoxBlur(chunk.cell_pixels / 16)), 250)
        opacity = ImageChops.subtract(mask, eroded.point([value * 3 // 4 for value in range(256)]))
        image.paste(_REACHABLE_COLOUR, mask=chunk.crop_margin(opacity))
    unexplored = bytes([character == Terrain.UNEXPLORED.character for character in "".join(chunk.rows)])
    if 1 in unexplored:
        image.paste(FOG_COLOUR, mask=_build_soft_mask(chunk_size, chunk.cell_pixels, unexplored))
    return image
