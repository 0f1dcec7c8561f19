"""Composes the picture of a map from cached chunks and sprites. Call these functions in a worker thread."""

from collections.abc import Mapping
from io import BytesIO

lazy from PIL import Image

from bot.views.images.battle_map import areas, markers
from bot.views.images.battle_map.image_cache import cache_image
from bot.views.images.battle_map.labels import draw_text
from bot.views.images.battle_map.pen import WHITE, paste_centred
from bot.views.images.battle_map.scene import MapScene, build_tokens, get_viewport, list_holds
from bot.views.images.battle_map.shading import draw_shaded_chunk
from bot.views.images.battle_map.terrain import split_viewport
from bot.views.images.battle_map.tokens import Placement, draw_tokens
from bot.views.images.battle_map.viewport import Viewport
from bot.views.images.canvas import BACKGROUND, FOREGROUND, Point
from rules.model.battle_map import BattleMap
from rules.model.cells import Cell, format_column

FILENAME = "map.webp"
_MIN_LEGIBLE_PIXELS = 48
NO_IMAGES: Mapping[str, bytes] = frozendict()


def encode_picture(image: Image.Image) -> bytes:
    """Return `image` as lossy WebP, encoded at the fastest setting."""
    buffer = BytesIO()
    image.save(buffer, "WEBP", quality=82, method=0)
    return buffer.getvalue()


def render_map(scene: MapScene, images: Mapping[str, bytes] = NO_IMAGES) -> bytes:
    """Return the WebP picture of `scene`. `images` holds those of `scene.image_hashes` that still exist."""
    return encode_picture(draw_map(scene, images))


def render_terrain(battle_map: BattleMap, images: Mapping[str, bytes] = NO_IMAGES) -> bytes:
    """Return a WebP picture of exactly the cells of `battle_map`, without rulers or tokens."""
    viewport = Viewport(0, 0, battle_map.width, battle_map.height)
    return encode_picture(_draw_terrain(MapScene(battle_map), viewport, 0, images))


def draw_map(scene: MapScene, images: Mapping[str, bytes] = NO_IMAGES) -> Image.Image:
    viewport = get_viewport(scene)
    scale = viewport.cell_pixels
    # The rulers are proportional to the picture, which a phone scales to one width.
    margin = max(22, round(max(viewport.right - viewport.left, viewport.bottom - viewport.top) * scale / 26))
    image = _draw_terrain(scene, viewport, margin, images)
    tokens = build_tokens(scene.fighters, scene.ready_ids)

    def get_centre(cell: Cell) -> Point:
        return margin + (cell[0] - viewport.left + 0.5) * scale, margin + (cell[1] - viewport.top + 0.5) * scale

    pixels_per_metre = scale / scene.battle_map.cell_size
    for area in scene.smoke:
        assert area.cell
        areas.draw_smoke(image, get_centre(area.cell), max(scale // 2, round(area.radius * pixels_per_metre)))
    if (shot := scene.last_shot) and shot.blast:
        areas.draw_blast(image, get_centre(shot.target), round(shot.blast * pixels_per_metre), scale)
    if move := scene.last_move:
        colour = next((style.side.colour for fighter, style in tokens if fighter.id == move.fighter_id), WHITE)
        markers.draw_trail(image, [get_centre(cell) for cell in move.path], colour, scale)
    # On a large view, a token is larger than its cell unless that would cover a neighbour's label.
    enlarged_size = round(scale * 1.2) if scale < _MIN_LEGIBLE_PIXELS else scale
    styles = [(fighter.cell, style) for fighter, style in tokens if fighter.cell]
    occupied_cells, placements, pointers = {cell for cell, _ in styles}, [], {}
    for cell, style in styles:
        (x, y), (column, row) = get_centre(cell), cell
        if viewport.contains_cell(cell):
            neighbours = (column - 1, row), (column + 1, row), (column, row - 1), (column, row + 1)
            placements.append(
                Placement(style, (x, y), enlarged_size if occupied_cells.isdisjoint(neighbours) else scale)
            )
        elif not style.is_fallen:
            low, max_x, max_y = margin * 3 // 2, image.width - margin // 2, image.height - margin // 2
            pointers[max(low, min(x, max_x)), max(low, min(y, max_y))] = (x, y), style.side.colour
    for position, (target, colour) in pointers.items():
        markers.draw_pointer(image, position, target, colour, 2 * margin)
    draw_tokens(image, placements, images)
    for holder_cell, captive_cell in list_holds(scene.fighters):
        markers.draw_hold(image, get_centre(holder_cell), get_centre(captive_cell), scale)
    if shot and shot.origin != shot.target:
        markers.draw_shot(image, get_centre(shot.origin), get_centre(shot.target), scale, is_hit=shot.is_hit)
    for cell in scene.destinations:
        paste_centred(image, markers.draw_destination(cell.name, enlarged_size), get_centre(cell))
    image.paste(_draw_ruler(viewport.top, viewport.bottom, scale, margin, False), (0, 0))
    image.paste(_draw_ruler(viewport.left, viewport.right, scale, margin, True), (0, 0))
    return image


def _draw_terrain(scene: MapScene, viewport: Viewport, margin: int, images: Mapping[str, bytes]) -> Image.Image:
    scale, background = viewport.cell_pixels, scene.battle_map.background
    size = margin + (viewport.right - viewport.left) * scale, margin + (viewport.bottom - viewport.top) * scale
    image = Image.new("RGB", size, None)
    for chunk in split_viewport(scene.battle_map, viewport, background if background in images else ""):
        corner = margin + (chunk.left + 1 - viewport.left) * scale, margin + (chunk.top + 1 - viewport.top) * scale
        image.paste(draw_shaded_chunk(chunk, scene.visible_cells, scene.reachable_cells, images, scene.light), corner)
    return image


@cache_image
def _draw_ruler(start: int, end: int, cell_pixels: int, margin: int, is_horizontal: bool) -> Image.Image:
    """Return the names of the columns or rows from `start` to `end`, omitting some if they would overlap."""
    length = margin + (end - start) * cell_pixels
    ruler = Image.new("RGB", (length, margin) if is_horizontal else (margin, length), BACKGROUND)
    font_size = min(round(margin * 0.72), round(cell_pixels * 1.2))
    step = 1 if cell_pixels >= font_size * 1.05 else 2
    for index in range(start, end, step):
        offset = margin + (index - start + 0.5) * cell_pixels
        if is_horizontal:
            label = draw_text(format_column(index), font_size, FOREGROUND, round(step * cell_pixels * 0.86))
            paste_centred(ruler, label, (offset, margin / 2))
        else:
            paste_centred(ruler, draw_text(str(index + 1), font_size, FOREGROUND, margin - 2), (margin / 2, offset))
    return ruler
