"""The built-in map of an arena fight or a duel, and the cells in which its fighters start.

A *map choice* is the English name of a built-in map, "" for no map, or None for the default.
"""

import tomllib
from functools import cache
from itertools import combinations

from msgspec import convert
from msgspec.structs import replace

from rules.core.enums import Cover
from rules.core.record import Record
from rules.map import lines
from rules.map.geometry import get_geometry
from rules.mapgen.presets import get_builtin_maps
from rules.model.battle_map import BattleMap, Terrain
from rules.model.catalogue import Encounter
from rules.model.cells import Cell
from rules.model.rulebook import read_data_file

_MIN_TROOP_METRES = 10
_MAX_PLACED_NPCS = 8
# Any fighter can walk this far, so the first to move in a duel can attack at once, as without a map.
_MAX_DUEL_METRES = 20


class _MatchMaps(Record, frozen=True):
    duel: str
    arena: dict[str, str]


@cache
def _load_match_maps() -> _MatchMaps:
    return convert(tomllib.loads(read_data_file("match_maps.toml")), _MatchMaps)


def get_duel_map_name(map_choice: str | None) -> str:
    return _load_match_maps().duel if map_choice is None else map_choice


def has_vehicles(encounter: Encounter) -> bool:
    return any(troop.vehicle for troop in encounter.troops)


def get_arena_map_name(encounter: Encounter, map_choice: str | None) -> str:
    """Return the name of the map of the built-in `encounter`, or "" if it has none."""
    if has_vehicles(encounter):
        return ""
    return _load_match_maps().arena[encounter.name] if map_choice is None else map_choice


def place_encounter(encounter: Encounter, map_name: str) -> Encounter:
    """Return `encounter` on the map `map_name`, or unchanged if that is "".

    The players start in area 1. Each troop starts on the path to area 2, at about its distance in `encounter`.
    """
    if not map_name:
        return encounter
    battle_map = get_builtin_maps()[map_name]
    path = _find_main_path(battle_map)
    costs = get_geometry(battle_map).measure_path(path)
    troops = []
    for troop in encounter.troops:
        metres = max(_MIN_TROOP_METRES, abs((troop.position or 0) - (encounter.player_position or 0)))
        cell = [cell for cell, cost in zip(path, costs, strict=True) if cost <= metres][-1]
        troops.append(replace(troop, cells=(cell,) * _MAX_PLACED_NPCS))
    return replace(encounter, troops=tuple(troops), battle_map=battle_map, player_cells=(path[0],))


def find_duel_cells(battle_map: BattleMap) -> tuple[Cell, Cell]:
    """Return two floor cells on the path between the start areas, with a clear line in both directions.

    They are as far apart as `_MAX_DUEL_METRES` of path allows, and then as central as possible.
    """
    geometry, path = get_geometry(battle_map), _find_main_path(battle_map)
    costs = dict(zip(path, geometry.measure_path(path), strict=True))
    pairs = sorted(
        combinations([cell for cell in path if battle_map.get_terrain(cell) is Terrain.FLOOR], 2),
        key=lambda pair: (-geometry.get_distance(*pair), abs(costs[pair[0]] + costs[pair[1]] - costs[path[-1]])),
    )
    return next(
        (first, second)
        for first, second in pairs
        if costs[second] - costs[first] <= _MAX_DUEL_METRES
        and lines.get_line_cover(geometry, first, second) is lines.get_line_cover(geometry, second, first) is Cover.NONE
    )


def _find_main_path(battle_map: BattleMap) -> list[Cell]:
    """Return the shortest path between the middle cells of the two start areas, which must not need a closed door."""
    start, end = (cells[len(cells) // 3] for cells in (list(battle_map.find_cells(area)) for area in "12"))
    return get_geometry(battle_map).find_paths(start).get_path(end)
