"""Cells worth moving to, by purpose. The move panel, the default policy and searches share them."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import islice, repeat
from typing import Literal, NamedTuple

from rules.core.enums import Cover, Posture, WeaponClass
from rules.map import doors, lines
from rules.mechanics import movement, shooting, weapons
from rules.mechanics.maps import moves
from rules.mechanics.maps.queries import Navigator
from rules.model.battle_map import Terrain
from rules.model.cells import Cell
from rules.model.fight import Fight, FightState
from rules.model.fighter import Fighter
from rules.model.rulebook import Rulebook

type Purpose = Literal["cover", "melee", "shot", "away", "door", "explore"]

MAX_DESTINATIONS = 20
_MAX_ENEMIES = 6
_MAX_PER_PURPOSE = 3
_MAX_CHECKED_CELLS = 8
# Two destinations of one purpose are at least this many cells apart, so that they are distinct choices.
_MIN_SPACING = 3


class Destination(NamedTuple):
    """A cell that a fighter can move to now. `is_run` is whether the move spends its action.

    `target_id` is the enemy of a `melee` or `shot` destination. `landmark` is the door of a `door` destination, or the
    obstacle of a `cover` one, if any. A `cover` destination has cover from `covered_count` of the `enemy_count`
    nearest enemies.
    """

    purpose: Purpose
    cell: Cell
    metres: int
    is_run: bool
    target_id: int | None = None
    landmark: Cell | None = None
    covered_count: int = 0
    enemy_count: int = 0


def list_destinations(fight: Fight, fighter: Fighter) -> list[Destination]:
    """Return at most `MAX_DESTINATIONS`, grouped by purpose, from what the side of `fighter` knows.

    The result is the same on `fight` and on that side's projection. It does not consider whose turn it is.
    """
    if fight.state.battle_map is None or fighter.cell is None:
        return []
    finder = DestinationFinder(fight.rules, fight.state, fight.fighters, fighter)
    destinations = (
        *islice(finder.iter_cover(), _MAX_PER_PURPOSE),
        *filter(None, map(finder.find_melee_cell, finder.enemies)),
        *islice(filter(None, map(finder.find_shot, finder.enemies if finder.max_range else ())), _MAX_PER_PURPOSE),
        *finder.iter_retreats(),
        *islice(finder.iter_doors(), _MAX_PER_PURPOSE),
        *islice(finder.iter_frontier(), _MAX_PER_PURPOSE),
    )
    return list(destinations[:MAX_DESTINATIONS])


class DestinationFinder:
    """Searches the cells that `fighter` can reach in this round. `enemies` holds the nearest known ones, by cell."""

    def __init__(self, rules: Rulebook, state: FightState, fighters: Mapping[int, Fighter], fighter: Fighter) -> None:
        self._fighter = fighter
        self._navigator = navigator = Navigator(state, fighters, fighter)
        self._geometry = navigator.geometry
        self._free_metres, max_metres = movement.get_move_limits(rules, state, fighters, fighter)
        self._max_metres = 0 if moves.is_halted(state, navigator, fighter) else max_metres
        self._free_metres = min(self._free_metres, self._max_metres)
        self._field = navigator.find_paths(self._max_metres)
        self._cells = [cell for cell in self._field.list_cells(self._max_metres)[1:] if cell not in navigator.occupants]
        self._free_cells = self._cells[: bisect_right(self._cells, self._free_metres, key=self._get_metres)]
        self.enemies = sorted(navigator.enemies, key=lambda cell: math.dist(cell, navigator.start))[:_MAX_ENEMIES]
        ranged_weapons = (
            item.weapon for item in weapons.list_weapons(rules, fighter) if item.weapon.kind is not WeaponClass.MELEE
        )
        self.max_range = max((shooting.get_maximum_range(rules, weapon) for weapon in ranged_weapons), default=0)

    def _get_metres(self, cell: Cell) -> int:
        return self._field.get_metres(cell) or 0

    def _build_destination(self, purpose: Purpose, cell: Cell) -> Destination:
        metres = self._get_metres(cell)
        return Destination(purpose, cell, metres, metres > self._free_metres)

    def iter_cover(self) -> Iterator[Destination]:
        """Yield cells with cover from the most enemies. Those within walking distance are preferred."""
        for cells in (self._free_cells, self._cells[len(self._free_cells) :]) if self.enemies else ():
            if destinations := self._rank_cover([cell for cell in cells if self._geometry.has_cover_nearby(cell)]):
                yield from destinations
                return

    def _rank_cover(self, cells: list[Cell]) -> list[Destination]:
        battle_map = self._geometry.battle_map
        open_cells = {enemy: self._geometry.select_in_line(enemy, cells) for enemy in self.enemies}

        def estimate_count(cell: Cell) -> float:
            # A low obstacle is slightly better than a wall, because the fighter can shoot back over it.
            return sum(
                1 if cell not in open_cells[enemy] else 1.1 * bool(lines.list_shelters(battle_map, cell, enemy))
                for enemy in self.enemies
            )

        destinations = []
        ranked = sorted(cells, key=estimate_count, reverse=True)
        for cell in islice(_iter_spaced(ranked), _MAX_PER_PURPOSE):
            covers = [lines.get_line_cover(self._geometry, enemy, cell) for enemy in self.enemies]
            if covered_count := len(covers) - covers.count(Cover.NONE):
                shelter = next((*lines.list_shelters(battle_map, cell, enemy) for enemy in self.enemies), None)
                destination = self._build_destination("cover", cell)
                destinations.append(
                    destination._replace(landmark=shelter, covered_count=covered_count, enemy_count=len(covers))
                )
        return destinations

    def find_melee_cell(self, enemy: Cell) -> Destination | None:
        """Return the nearest cell in reach of the enemy in `enemy`, unless the fighter is in reach already."""
        neighbours = self._geometry.list_cells_in_reach(enemy)
        if self._navigator.start in neighbours:
            return None
        cell = next((cell for cell in self._cells if cell in neighbours), None)
        return cell and self._build_destination("melee", cell)._replace(target_id=self._navigator.enemies[enemy].id)

    def find_shot(self, enemy: Cell) -> Destination | None:
        """Return a near cell within walking distance with a clear line to `enemy`, unless the line is clear already."""
        geometry, target = self._geometry, self._navigator.enemies[enemy]

        def is_clear(cell: Cell) -> bool:
            prone_cells = [cell] if self._fighter.posture is Posture.PRONE else []
            return lines.get_line_cover(geometry, cell, enemy, prone_cells) is Cover.NONE

        if is_clear(self._navigator.start):
            return None
        open_cells = geometry.select_in_line(enemy, self._free_cells)
        candidates = (
            cell
            for cell in self._free_cells
            if cell in open_cells
            and geometry.get_distance(cell, enemy) <= self.max_range
            and not lines.list_shelters(geometry.battle_map, enemy, cell)
        )
        cell = next(filter(is_clear, islice(candidates, _MAX_CHECKED_CELLS)), None)
        return cell and self._build_destination("shot", cell)._replace(target_id=target.id)

    def iter_retreats(self) -> Iterator[Destination]:
        """Yield the cell farthest from the enemies within walking distance, then the one within running distance."""

        def get_clearance(cell: Cell) -> float:
            return min(map(math.dist, repeat(cell), self.enemies))

        best = self._navigator.start
        for cells in (self._free_cells, self._cells) if self.enemies else ():
            if (cell := max((best, *cells), key=get_clearance)) != best:
                yield self._build_destination("away", best := cell)

    def iter_doors(self) -> Iterator[Destination]:
        """Yield, nearest first, each open doorway, and a cell from which to open each closed door."""
        battle_map, reachable = self._geometry.battle_map, set(self._cells)
        in_reach = set(doors.iter_doors_in_reach(battle_map, self._navigator.start))
        destinations = []
        for door in doors.list_doors(battle_map):
            cells = doors.list_door_cells(battle_map, door)
            if not doors.get_door_state(battle_map, door):
                if door in in_reach:
                    continue
                if battle_map.get_terrain(door) is Terrain.CLOSED_DOOR:
                    cells = [Cell(door.column + x, door.row + y) for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))]
            if cells := [cell for cell in cells if cell in reachable]:
                cell = min(cells, key=self._field.get_exact_metres)
                destinations.append(self._build_destination("door", cell)._replace(landmark=door))
        return iter(sorted(destinations, key=lambda destination: destination.metres))

    def iter_frontier(self) -> Iterator[Destination]:
        """M7. Yield cells that border unexplored ones, nearest first."""
        geometry = self._geometry
        is_frontier = geometry.select_terrain(Terrain.UNEXPLORED)[geometry.neighbours].any(axis=1).tolist()
        for cell in _iter_spaced([cell for cell in self._cells if is_frontier[geometry.get_index(cell)]]):
            yield self._build_destination("explore", cell)


def _iter_spaced(cells: list[Cell]) -> Iterator[Cell]:
    """Yield each of `cells` that is not near one yielded before."""
    yielded: list[Cell] = []
    for cell in cells:
        if all(math.dist(cell, other) >= _MIN_SPACING for other in yielded):
            yielded.append(cell)
            yield cell
