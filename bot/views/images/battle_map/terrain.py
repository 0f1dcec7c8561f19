"""Draws a map's terrain in square chunks.

A chunk is cached by its content and that of the cells around it, so a change to the map redraws only nearby chunks.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from io import BytesIO
from itertools import pairwise, product
from typing import NamedTuple

lazy import shapely
lazy from PIL import Image, ImageChops, ImageFilter

from bot.views.images.battle_map import textures
from bot.views.images.battle_map.image_cache import cache_image
from bot.views.images.battle_map.pen import INK, WHITE, Pen, paste_centred
from bot.views.images.battle_map.props import PROPS, VARIANT_COUNT, draw_prop
from bot.views.images.battle_map.viewport import Viewport
from rules.mapgen.features import get_feature_box, get_feature_terrains, is_feature_intact
from rules.model.battle_map import BattleMap, Door, Feature, Segment, Terrain

CHUNK_PIXELS = 288
OUTSIDE = " "
_MAX_SPRITE_CELLS = 32
_KNOWN_RUN = re.compile(f"[^{OUTSIDE}{Terrain.UNEXPLORED.character}]+")
# Each stroke is a colour, a width in cells and an opacity.
_WALL_STROKES = ((INK, 0.2, 1), ("#6c7280", 0.12, 1))
_THIN_WALL_STROKES = ((INK, 0.09, 0.6), ("#e6e2d6", 0.03, 0.7))
_DOOR_STROKES = ((INK, 0.2, 1), ("#e8a040", 0.13, 1))
_GRID_OPACITY = 76


class Theme(NamedTuple):
    """The textures of floors and walls, and the props for terrain that no feature describes."""

    floor: str
    wall: str
    obstacle: str
    difficult: str


THEMES = frozendict(
    plain=Theme("plain", "blockwork", "crates", "rubble"),
    tavern=Theme("planks", "masonry", "barrels", "chairs"),
    warehouse=Theme("concrete", "blockwork", "crates", "rubble"),
    street=Theme("asphalt", "brickwork", "drums", "rubble"),
    forest=Theme("grass", "masonry", "rocks", "brush"),
    dungeon=Theme("flagstones", "masonry", "crates", "rubble"),
    cave=Theme("cave_floor", "bedrock", "rocks", "rubble"),
    office=Theme("carpet", "blockwork", "desk", "chairs"),
)


def get_theme(battle_map: BattleMap) -> Theme:
    return THEMES.get(battle_map.theme, THEMES["plain"])


class Chunk(NamedTuple):
    """The content of a chunk with a margin of one cell. `left` and `top` are the margin's cell coordinates."""

    left: int
    top: int
    cell_pixels: int
    theme: Theme
    rows: tuple[str, ...]
    features: tuple[Feature, ...]
    walls: tuple[Segment, ...]
    doors: tuple[Door, ...]
    background: str
    map_size: tuple[int, int]

    def generate_cells(self) -> Iterator[tuple[int, int]]:
        """Yield the map coordinates of each cell, in reading order."""
        size = len(self.rows)
        return ((self.left + x, self.top + y) for y in range(size) for x in range(size))

    def crop_margin(self, image: Image.Image) -> Image.Image:
        start, end = self.cell_pixels, self.cell_pixels + CHUNK_PIXELS
        return image.crop((start, start, end, end))

    def build_mask(self, values: Iterable[object]) -> Image.Image:
        """Return a mask of the cells whose item in `values`, in reading order, is true."""
        size = len(self.rows)
        mask = Image.frombytes("L", (size, size), bytes(255 if value else 0 for value in values))
        return mask.resize((size * self.cell_pixels,) * 2, Image.Resampling.NEAREST)


@lru_cache(maxsize=16)
def split_viewport(battle_map: BattleMap, viewport: Viewport, background: str) -> tuple[Chunk, ...]:
    """Return the chunks that cover `viewport`."""
    size = CHUNK_PIXELS // viewport.cell_pixels
    min_x, max_x = viewport.left // size, (viewport.right - 1) // size
    min_y, max_y = viewport.top // size, (viewport.bottom - 1) // size
    left, top, right, bottom = min_x * size - 1, min_y * size - 1, (max_x + 1) * size + 1, (max_y + 1) * size + 1

    def get_chunk_range(first: float, last: float) -> range:
        return range(int((min(first, last) - 0.9) // size), int((max(first, last) + 0.9) // size) + 1)

    def group_by_chunk[T](items: Iterable[T], boxes: Iterable[tuple[float, ...]]) -> dict[tuple[int, int], list[T]]:
        groups = defaultdict(list)
        for item, (x1, y1, x2, y2) in zip(items, boxes, strict=True):
            if (x1 < left > x2) or (x1 > right < x2) or (y1 < top > y2) or (y1 > bottom < y2):
                continue
            for key in product(get_chunk_range(x1, x2), get_chunk_range(y1, y2)):
                groups[key].append(item)
        return groups

    def slice_row(row: int, left: int) -> str:
        text = battle_map.rows[row] if 0 <= row < battle_map.height else ""
        return (OUTSIDE + text)[left + 1 : left + size + 3].ljust(size + 2, OUTSIDE)

    features = group_by_chunk(battle_map.features, map(get_feature_box, battle_map.features))
    max_feature_count = (size + 2) ** 2
    walls = group_by_chunk(battle_map.walls, battle_map.walls)
    doors = group_by_chunk(battle_map.doors, (door.segment for door in battle_map.doors))
    return tuple(
        Chunk(
            x * size - 1,
            y * size - 1,
            viewport.cell_pixels,
            get_theme(battle_map),
            tuple(slice_row(row, x * size - 1) for row in range(y * size - 1, (y + 1) * size + 1)),
            tuple(feature for feature in features[x, y][:max_feature_count] if is_feature_intact(battle_map, feature)),
            tuple(walls[x, y]),
            tuple(doors[x, y]),
            background,
            (battle_map.width, battle_map.height),
        )
        for y in range(min_y, max_y + 1)
        for x in range(min_x, max_x + 1)
    )


@cache_image
def _decode_background(image_hash: str, *, images: Mapping[str, bytes]) -> Image.Image:
    source = Image.open(BytesIO(images[image_hash])).convert("RGBA")
    image = Image.new("RGB", source.size, INK)
    image.paste(source, mask=source)
    return image


@cache_image
def draw_chunk(chunk: Chunk, *, images: Mapping[str, bytes]) -> Image.Image:
    """Return the terrain of `chunk`, without its margin and without fog."""
    painter = _ChunkPainter(chunk)
    if chunk.background:
        painter.draw_background(_decode_background(chunk.background, images=images))
    painter.draw_ground()
    painter.draw_grid()
    painter.draw_features(is_flat=True)
    painter.draw_solid_cells()
    painter.draw_plain_cells()
    painter.draw_features(is_flat=False)
    if chunk.walls or chunk.doors:
        painter.draw_segments()
    return chunk.crop_margin(painter.image)


def apply_threshold(mask: Image.Image, threshold: int, slope: int = 255) -> Image.Image:
    return mask.point([max(0, min(255, 128 + (value - threshold) * slope)) for value in range(256)])


class _ChunkPainter:
    def __init__(self, chunk: Chunk) -> None:
        self._chunk = chunk
        self._scale = chunk.cell_pixels
        self._size = (len(chunk.rows) * self._scale,) * 2
        self._characters = dict(zip(chunk.generate_cells(), "".join(chunk.rows), strict=True))
        self._known_cells = {
            cell
            for cell, character in self._characters.items()
            if character not in (Terrain.UNEXPLORED.character, OUTSIDE)
        }
        self._plain_cells = self._known_cells - {
            *self._list_known_cells(feature) for feature in chunk.features if feature.kind in get_feature_terrains()
        }
        self.image = self._repeat_tile(textures.draw_texture(chunk.theme.floor, self._scale))

    def _list_known_cells(self, feature: Feature) -> list[tuple[int, int]]:
        left, top, right, bottom = get_feature_box(feature)
        chunk, size = self._chunk, len(self._chunk.rows)
        columns = range(max(left, chunk.left), min(right, chunk.left + size))
        rows = range(max(top, chunk.top), min(bottom, chunk.top + size))
        return [cell for cell in product(columns, rows) if cell in self._known_cells]

    def _repeat_tile(self, tile: Image.Image) -> Image.Image:
        return textures.repeat_tile(tile, (self._chunk.left * self._scale, self._chunk.top * self._scale), self._size)

    def _to_pixels(self, x: float, y: float) -> tuple[int, int]:
        return round((x - self._chunk.left) * self._scale), round((y - self._chunk.top) * self._scale)

    def _build_texture_mask(self, cells: set[tuple[int, int]], texture_name: str) -> Image.Image:
        """Return the mask of `cells`, which continues past the map's edge, and is irregular if the texture is."""
        width, height = self._chunk.map_size
        mask = self._chunk.build_mask(
            (max(0, min(x, width - 1)), max(0, min(y, height - 1))) in cells for x, y in self._characters
        )
        if not textures.TEXTURES[texture_name].is_organic:
            return mask
        noise = self._repeat_tile(textures.draw_noise(self._scale, 15, 38))
        mask = ImageChops.add(mask.filter(ImageFilter.GaussianBlur(self._scale * 0.24)), noise, offset=-128)
        return apply_threshold(mask, 108, self._scale // 2)

    def _fill_texture(self, mask: Image.Image, texture_name: str) -> None:
        self.image.paste(self._repeat_tile(textures.draw_texture(texture_name, self._scale)), mask=mask)

    def _tint_area(self, mask: Image.Image, colour: str, opacity: float, offset: int = 0) -> None:
        self.image.paste(colour, (offset, offset), mask.point([round(value * opacity) for value in range(256)]))

    def draw_background(self, background: Image.Image) -> None:
        # Each cell is resampled alone, so that no pixel of an unexplored cell bleeds into its neighbours.
        width, height = self._chunk.map_size
        scale_x, scale_y = background.width / width, background.height / height
        for x, y in self._known_cells:
            left, top = int(x * scale_x), int(y * scale_y)
            right, bottom = max(left + 1, int((x + 1) * scale_x)), max(top + 1, int((y + 1) * scale_y))
            tile = background.crop((left, top, right, bottom)).resize((self._scale,) * 2, Image.Resampling.BICUBIC)
            self.image.paste(tile, self._to_pixels(x, y))

    def draw_ground(self) -> None:
        cells_by_kind: dict[str, set[tuple[int, int]]] = defaultdict(set)
        for feature in self._chunk.features:
            cells_by_kind[feature.kind].update(self._list_known_cells(feature))
        for name, cells in cells_by_kind.items():
            if cells and (texture := textures.TEXTURES.get(name)):
                mask = self._build_texture_mask(cells, name)
                edge = mask.filter(ImageFilter.BoxBlur(self._scale * (0.09 if texture.is_organic else 0.04)))
                self._tint_area(apply_threshold(edge, 64, 2), "#241c10", 0.3)
                self._fill_texture(mask, name)

    def draw_grid(self) -> None:
        length = self._size[0]
        row_mask, column_mask = (Image.new("L", size, _GRID_OPACITY) for size in ((length, 1), (1, length)))
        for offset in range(0, length, self._scale):
            self.image.paste("#000000", (0, offset), row_mask)
            self.image.paste("#000000", (offset, 0), column_mask)

    def draw_solid_cells(self) -> None:
        cells = {cell for cell in self._plain_cells if self._characters[cell] == Terrain.SOLID.character}
        if not cells:
            return
        scale, mask = self._scale, self._build_texture_mask(cells, self._chunk.theme.wall)
        self._tint_area(mask.filter(ImageFilter.GaussianBlur(scale * 0.15)), "#05060c", 0.75, round(scale * 0.09))
        self._fill_texture(mask, self._chunk.theme.wall)
        for ratio, colour, opacity in ((0.12, "#ffffff", 0.2), (0.035, INK, 1)):
            eroded = apply_threshold(mask.filter(ImageFilter.BoxBlur(scale * ratio)), 225, 4)
            self._tint_area(ImageChops.subtract(mask, eroded), colour, opacity)

    def _draw_prop(self, kind: str, x: int, y: int, width: int = 1, height: int = 1, *, is_vertical: bool) -> None:
        variant = (x * 7 + y * 13 + x * y // 3) % VARIANT_COUNT
        sprite = draw_prop(kind, max(width, height), min(width, height), is_vertical, variant, self._scale)
        paste_centred(self.image, sprite, self._to_pixels(x + width / 2, y + height / 2))

    def draw_plain_cells(self) -> None:
        """Draw the doors, and the obstacles and difficult ground that no feature describes."""
        theme = self._chunk.theme
        kinds: dict[str, str] = {
            Terrain.OBSTACLE.character: theme.obstacle,
            Terrain.DIFFICULT.character: theme.difficult,
            Terrain.CLOSED_DOOR.character: "closed_door",
            Terrain.OPEN_DOOR.character: "open_door",
        }
        for (x, y), character in self._characters.items():
            if character in kinds and (x, y) in self._plain_cells:
                is_door = character in (Terrain.CLOSED_DOOR.character, Terrain.OPEN_DOOR.character)
                self._draw_prop(kinds[character], x, y, is_vertical=is_door and self._is_in_vertical_wall(x, y))

    def _is_in_vertical_wall(self, x: int, y: int) -> bool:
        def count_jambs(*cells: tuple[int, int]) -> int:
            return sum(self._characters.get(cell, OUTSIDE) in "#+/" for cell in cells)

        return count_jambs((x, y - 1), (x, y + 1)) > count_jambs((x - 1, y), (x + 1, y))

    def draw_features(self, *, is_flat: bool) -> None:
        """Draw one layer of props. One that overlaps an earlier one is skipped, which bounds the work on any map."""
        covered_cells: set[tuple[int, int]] = set()
        for feature in self._chunk.features:
            prop = PROPS.get(feature.kind)
            if not prop or is_flat != (prop.shadow_length == 0):
                continue
            cells, width, height = self._list_known_cells(feature), feature.width, feature.height
            if not cells or not covered_cells.isdisjoint(cells):
                continue
            covered_cells.update(cells)
            if prop.is_repeated or width * height > _MAX_SPRITE_CELLS:
                for x, y in cells:
                    self._draw_prop(feature.kind, x, y, is_vertical=False)
            else:
                self._draw_prop(feature.kind, feature.x, feature.y, width, height, is_vertical=height > width)

    def draw_segments(self) -> None:
        """Draw the walls and doors that are line segments. Over a background, which shows them too, walls are thin."""
        chunk = self._chunk
        wall_strokes = _THIN_WALL_STROKES if chunk.background else _WALL_STROKES
        leaves = [*_list_door_leaves(door) for door in chunk.doors]
        for segments, strokes in (
            (self._clip_segments(chunk.walls), wall_strokes),
            (self._clip_segments(leaves), _DOOR_STROKES),
        ):
            for colour, width, opacity in strokes if segments else ():
                pen = Pen(len(chunk.rows), len(chunk.rows), self._scale, is_mask=True)
                for x1, y1, x2, y2 in segments:
                    pen.draw_line(((x1 - chunk.left, y1 - chunk.top), (x2 - chunk.left, y2 - chunk.top)), WHITE, width)
                self._tint_area(pen.to_image(), colour, opacity)

    def _clip_segments(self, segments: Sequence[Segment]) -> Sequence[Segment]:
        """Return the parts of `segments` in explored cells, so that no other part's stroke reaches into one."""
        if not segments or Terrain.UNEXPLORED.character not in self._characters.values():
            return segments
        runs = [
            (self._chunk.left + run.start(), y, self._chunk.left + run.end(), y + 1)
            for y, row in enumerate(self._chunk.rows, self._chunk.top)
            for run in _KNOWN_RUN.finditer(row)
        ]
        area = shapely.union_all([shapely.box(*run) for run in runs])
        lines = shapely.linestrings([(segment[:2], segment[2:]) for segment in segments])
        parts = shapely.get_parts(shapely.intersection(lines, area))
        points, indexes = shapely.get_coordinates(parts, return_index=True)
        pairs = zip(pairwise(points.tolist()), pairwise(indexes.tolist()), strict=True)
        return [Segment(*start, *end) for (start, end), (index, next_index) in pairs if index == next_index]


def _list_door_leaves(door: Door) -> list[Segment]:
    """Return the whole segment of a closed `door`, or a short piece at each end of an open one."""
    if not door.is_open:
        return [door.segment]
    x1, y1, x2, y2 = door.segment
    ratio = 0.08 / max(math.hypot(x2 - x1, y2 - y1), 0.4)
    dx, dy = (x2 - x1) * ratio, (y2 - y1) * ratio
    return [Segment(x1, y1, x1 + dx, y1 + dy), Segment(x2 - dx, y2 - dy, x2, y2)]
