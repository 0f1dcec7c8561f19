"""Changes to a map's terrain."""

from collections.abc import Iterable

from msgspec.structs import replace

from rules.model.battle_map import BattleMap, Terrain
from rules.model.cells import Cell


def set_terrain(battle_map: BattleMap, terrain: Terrain, first: Cell, last: Cell) -> BattleMap:
    """Return `battle_map` with `terrain` from the top left cell `first` to the bottom right cell `last`."""
    fill = terrain.character * (last.column - first.column + 1)
    rows = tuple(
        text[: first.column] + fill + text[last.column + 1 :] if first.row <= row <= last.row else text
        for row, text in enumerate(battle_map.rows)
    )
    return replace(battle_map, rows=rows)


def set_start_area(battle_map: BattleMap, area: int, cells: Iterable[Cell]) -> BattleMap:
    """Return `battle_map` with the floor cells among `cells` as its start `area`, or unchanged if there is none."""
    floor_cells = [
        cell for cell in cells if battle_map.contains_cell(cell) and battle_map.get_terrain(cell) is Terrain.FLOOR
    ]
    if not floor_cells:
        return battle_map
    rows = [list(text.replace(str(area), Terrain.FLOOR.character)) for text in battle_map.rows]
    for cell in floor_cells:
        rows[cell.row][cell.column] = str(area)
    return replace(battle_map, rows=tuple(map("".join, rows)))
