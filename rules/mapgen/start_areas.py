"""Chooses start areas for a map that has fewer than two."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from rules.core.errors import UserError
from rules.map.geometry import MapGeometry
from rules.mapgen.generator import MAX_START_GAP_CELLS, START_CELL_COUNT
from rules.model.battle_map import START_AREAS, BattleMap, Terrain
from rules.model.cells import Cell

_MAX_REGION_COUNT = 50
_MAX_RADIUS_RATIO = 0.4
_MIN_ENCLOSED_SHARE = 0.15


def add_start_areas(battle_map: BattleMap) -> BattleMap:
    """Return `battle_map` with at least two start areas. A new one has a path to the other once doors are open."""
    digits = [digit for digit in START_AREAS if any(digit in row for row in battle_map.rows)]
    if len(digits) >= 2:
        return battle_map
    # These geometries are used once, so they bypass the cache.
    opened = MapGeometry(_open_doors(battle_map))
    floor_cells = [cell for cell in battle_map.find_cells(Terrain.FLOOR.character) if opened.is_enterable(cell)]
    if digits:
        anchor = next(battle_map.find_cells(digits[0]))
        free_cells = _list_connected_cells(opened, anchor, floor_cells)
        candidates = _limit_distance(free_cells, anchor, MAX_START_GAP_CELLS)
    else:
        free_cells = _choose_region(opened, floor_cells)
        centre = _find_central_cell(free_cells)
        # The edge of a picture is often scenery.
        radius = min(MAX_START_GAP_CELLS / 2, _MAX_RADIUS_RATIO * max(opened.width, opened.height))
        candidates = _limit_distance(free_cells, centre, max(1, radius))
        anchor = _list_connected_cells(opened, centre, candidates)[-1]
    new_digits = [digit for digit in START_AREAS if digit not in digits][: 2 - len(digits)]
    if len(free_cells) < len(new_digits):
        raise UserError("map.no_start_areas")
    opposite = _list_connected_cells(opened, anchor, candidates or free_cells)[-1]
    rows = [list(row) for row in battle_map.rows]
    cell_count = min(START_CELL_COUNT, len(free_cells) // len(new_digits))
    for digit, origin in zip(reversed(new_digits), (opposite, anchor), strict=False):
        area = _list_connected_cells(opened, origin, free_cells)[:cell_count]
        free_cells = [cell for cell in free_cells if cell not in area]
        for column, row in area:
            rows[row][column] = digit
    return replace(battle_map, rows=tuple(map("".join, rows)))


def _open_doors(battle_map: BattleMap) -> BattleMap:
    closed, opened = Terrain.CLOSED_DOOR.character, Terrain.OPEN_DOOR.character
    return replace(
        battle_map,
        rows=tuple(row.replace(closed, opened) for row in battle_map.rows),
        doors=tuple(replace(door, is_open=True) for door in battle_map.doors),
    )


def _list_connected_cells(geometry: MapGeometry, origin: Cell, cells: Sequence[Cell]) -> list[Cell]:
    """Return those of `cells` that have a path from `origin`, nearest first."""
    get_metres = geometry.find_paths(origin).get_exact_metres
    return sorted((cell for cell in cells if get_metres(cell) < math.inf), key=get_metres)


def _limit_distance(cells: Sequence[Cell], origin: Cell, max_distance: float) -> list[Cell]:
    return [cell for cell in cells if math.dist(cell, origin) <= max_distance]


def _find_central_cell(cells: Sequence[Cell]) -> Cell:
    centroid = [sum(coordinates) / len(cells) for coordinates in zip(*cells, strict=True)]
    return min(cells, key=lambda cell: math.dist(cell, centroid))


def _choose_region(geometry: MapGeometry, floor_cells: Sequence[Cell]) -> list[Cell]:
    """Return the largest connected region, preferring an enclosed one: a dungeon's export has a void around it."""
    regions: list[list[Cell]] = []
    remaining = list(floor_cells)
    while remaining and len(regions) < _MAX_REGION_COUNT:
        region = _list_connected_cells(geometry, remaining[len(remaining) // 2], remaining)
        regions.append(region)
        remaining = sorted(set(remaining).difference(region))

    def get_priority(region: Sequence[Cell]) -> tuple[bool, int]:
        last_column, last_row = geometry.width - 1, geometry.height - 1
        is_enclosed = not any(column in (0, last_column) or row in (0, last_row) for column, row in region)
        min_cell_count = max(2 * START_CELL_COUNT, _MIN_ENCLOSED_SHARE * len(floor_cells))
        return is_enclosed and len(region) >= min_cell_count, len(region)

    if not regions:
        raise UserError("map.no_start_areas")
    return max(regions, key=get_priority)
