"""What a fighter knows of the map, and the lines and paths that follow from it. Nothing here changes a fight."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from rules.core.enums import Cover, Posture, Rank
from rules.core.errors import UserError
from rules.map import layout, lines, memory
from rules.map.geometry import MapGeometry, get_geometry
from rules.map.paths import PathField
from rules.model.battle_map import BattleMap
from rules.model.cells import Cell
from rules.model.fight import FightState
from rules.model.fighter import Fighter
from rules.model.vehicle import Vehicle


class Route(NamedTuple):
    """Every cell of a move, from the fighter's own, and its cost."""

    path: list[Cell]
    metres: int


def require_map(state: FightState, *cells: Cell) -> BattleMap:
    """Return the fight's map. Raise `UserError` if there is none, or if one of `cells` is outside it."""
    if (battle_map := state.battle_map) is None:
        raise UserError("map.none")
    for cell in cells:
        if not battle_map.contains_cell(cell):
            raise UserError("map.outside", cell=cell.name, last=Cell(battle_map.width - 1, battle_map.height - 1).name)
    return battle_map


def require_cell(entity: Fighter | Vehicle, observer: Fighter) -> Cell:
    """M7. Return the cell of `entity`, or raise `UserError` if the side of `observer` cannot see it."""
    if not isinstance(entity, Fighter) or entity.cell is None or observer.side in entity.unseen_by:
        raise UserError("map.unseen", who=entity.label)
    return entity.cell


def get_known_map(state: FightState, side: str) -> BattleMap:
    """M7. Return the map as `side` remembers it."""
    battle_map, side_memory = require_map(state), state.fog.memories.get(side) if state.fog else None
    return battle_map if side_memory is None else memory.recall_map(battle_map, side_memory)


def is_able(fighter: Fighter) -> bool:
    """M1, M3. Return whether `fighter` occupies its cell and stops enemies. A hidden or stunned one does."""
    return not (fighter.out or fighter.unconscious) and fighter.worst_rank.level < Rank.DYING.level


def is_known(fighter: Fighter, observer: Fighter) -> bool:
    """M7. Return whether `observer` knows where `fighter` is."""
    return not fighter.hidden and observer.side not in fighter.unseen_by


def get_cover(state: FightState, attacker: Fighter, target: Fighter | Vehicle) -> Cover | None:
    """M4, M5. Return the cover of `target` from `attacker`, or None unless both are on a map.

    Lying behind an obstacle does not block the line to a target that has exposed itself by attacking (G2).
    """
    if state.battle_map is None or attacker.cell is None or not isinstance(target, Fighter) or target.cell is None:
        return None
    prone_cells = [attacker.cell] if attacker.posture is Posture.PRONE else []
    prone_cells += [target.cell] if target.posture is Posture.PRONE and not target.exposed else []
    return lines.get_line_cover(get_geometry(state.battle_map), attacker.cell, target.cell, prone_cells)


def measure_durability(state: FightState, attacker: Fighter, target: Fighter | Vehicle) -> int:
    """M5. Return the armour of a shot through the cover of `target`."""
    origin, cell = require_cell(attacker, attacker), require_cell(target, attacker)
    is_prone = attacker.posture is Posture.PRONE
    return lines.measure_durability(get_geometry(require_map(state)), origin, cell, is_origin_prone=is_prone)


class Navigator:
    """Plans the moves of `fighter` from what its side knows, so that no path or refusal depends on an unseen fighter.

    `occupants` maps cells to the other able fighters that it knows of, and `enemies` lists the hostile ones.
    """

    def __init__(self, state: FightState, fighters: Mapping[int, Fighter], fighter: Fighter) -> None:
        self.geometry: MapGeometry = get_geometry(get_known_map(state, fighter.side))
        self.start = require_cell(fighter, fighter)
        self.occupants = {
            other.cell: other
            for other in fighters.values()
            if other.cell and other.id != fighter.id and is_known(other, fighter) and is_able(other)
        }
        self.enemies = {cell: other for cell, other in self.occupants.items() if other.is_enemy_of(fighter)}

    def find_paths(self, max_metres: float = math.inf) -> PathField:
        return self.geometry.find_paths(self.start, self.enemies, max_metres)

    def list_reachable_cells(self, max_metres: float) -> list[Cell]:
        """Return the cells in which a move of at most `max_metres` may end, nearest first, without the start."""
        return [cell for cell in self.find_paths(max_metres).list_cells(max_metres)[1:] if cell not in self.occupants]

    def find_route(self, *goals: Cell) -> Route | None:
        """Return the shortest route to any of `goals` that is unoccupied, or None if there is none."""
        if not (free_goals := [cell for cell in goals if cell not in self.occupants]):
            return None
        # Most routes are nearly straight, and a search that is bounded accordingly is several times faster.
        estimate = (1.25 * math.dist(self.start, free_goals[0]) + 2) * self.geometry.battle_map.cell_size
        for max_metres in (math.ceil(estimate), math.inf):
            field = self.find_paths(max_metres)
            goal = min(free_goals, key=field.get_exact_metres)
            if (metres := field.get_metres(goal)) is not None:
                return Route(field.get_path(goal), metres)
        return None

    def find_route_into_reach(self, cell: Cell) -> Route | None:
        """Return the shortest route to a cell in reach of `cell`, or None if there is none."""
        if self.geometry.is_in_reach(self.start, cell):
            return Route([self.start], 0)
        return self.find_route(*self.geometry.list_cells_in_reach(cell))

    def find_route_toward(self, cell: Cell) -> Route:
        """Return the route into reach of `cell` or, if doors or fighters bar it, the route that ends nearest to it."""
        if route := self.find_route_into_reach(cell):
            return route
        remaining = get_geometry(layout.open_all_doors(self.geometry.battle_map)).find_paths(cell)
        cells = (self.start, *self.list_reachable_cells(math.inf))
        goal = min(cells, key=lambda other: (remaining.get_exact_metres(other), math.dist(other, cell)))
        return self._build_route(self.find_paths(), goal)

    def find_route_away(self, threats: list[Cell], max_metres: int) -> Route:
        """Return the route of at most `max_metres` that ends farthest from the nearest of `threats`."""
        cells = (self.start, *self.list_reachable_cells(max_metres))
        goal = max(cells, key=lambda cell: min(math.dist(cell, threat) for threat in threats))
        return self._build_route(self.find_paths(max_metres), goal)

    def shorten_route(self, route: Route, max_metres: int) -> Route:
        """Return the longest start of `route` that costs at most `max_metres` and ends in an unoccupied cell."""
        costs = self.geometry.measure_path(route.path)
        end = max(
            index
            for index, cell in enumerate(route.path)
            if not index or (costs[index] <= max_metres and cell not in self.occupants)
        )
        return Route(route.path[: end + 1], costs[end])

    @staticmethod
    def _build_route(field: PathField, goal: Cell) -> Route:
        return Route(field.get_path(goal), field.get_metres(goal) or 0)
