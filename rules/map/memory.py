"""A map as one side remembers it (M7)."""

from functools import lru_cache

from msgspec.structs import replace
lazy import numpy as np

from rules.map import doors
from rules.map.geometry import get_geometry
from rules.map.wall_index import MAX_CACHED_MAPS
from rules.model.battle_map import BattleMap, SideMemory, Terrain
from rules.model.cells import Cell


def get_explored_set(memory: SideMemory) -> int:
    return int.from_bytes(memory.explored, "little")


def build_memory(explored_set: int, stale_doors: frozenset[Cell] = frozenset()) -> SideMemory:
    return SideMemory(explored_set.to_bytes((explored_set.bit_length() + 7) // 8, "little"), stale_doors)


def update_memory(battle_map: BattleMap, memory: SideMemory, visible_set: int) -> SideMemory:
    """Return `memory` with the cells of `visible_set`, the walls beside them, and the state of the doors among them."""
    geometry = get_geometry(battle_map)
    seen_set = geometry.add_adjacent_walls(visible_set)
    stale_doors = frozenset(
        door
        for door in memory.stale_doors
        if not any(seen_set >> geometry.get_index(cell) & 1 for cell in doors.list_door_cells(battle_map, door))
    )
    return build_memory(get_explored_set(memory) | seen_set, stale_doors)


@lru_cache(maxsize=MAX_CACHED_MAPS)
def recall_map(battle_map: BattleMap, memory: SideMemory) -> BattleMap:
    """Return `battle_map` with its doors as last seen, and with `Terrain.UNEXPLORED` in each cell never seen.

    The wall segments are kept whole, so that the result shares the original's `WallIndex`.
    """
    width, is_explored = battle_map.width, get_geometry(battle_map).unpack_cell_set(get_explored_set(memory))
    remembered = doors.toggle_doors(battle_map, memory.stale_doors)
    characters = np.frombuffer("".join(remembered.rows).encode(), dtype=np.uint8)
    text = np.where(is_explored, characters, ord(Terrain.UNEXPLORED.character)).astype(np.uint8).tobytes().decode()
    grid = is_explored.reshape(-1, width)
    return replace(
        remembered,
        rows=tuple(text[start : start + width] for start in range(0, len(text), width)),
        # A lock is discovered by trying the door.
        locked_doors=frozenset(),
        features=tuple(
            feature
            for feature in battle_map.features
            if grid[feature.y : feature.y + feature.height, feature.x : feature.x + feature.width].any()
        ),
    )
