"""Low obstacles, shooting through cover, and the arc of full auto (M5, M6)."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, groupby

from rules.core.enums import Cover
from rules.map import segments
from rules.map.geometry import MapGeometry
from rules.model.battle_map import BattleMap, Terrain
from rules.model.cells import Cell


def list_shelters(battle_map: BattleMap, cell: Cell, opponent: Cell) -> list[Cell]:
    """M5. Return the low obstacles that shelter a fighter in `cell` from one in `opponent`."""
    x, y = opponent.column - cell.column, opponent.row - cell.row
    sign_x, sign_y = (x > 0) - (x < 0), (y > 0) - (y < 0)
    # The line leaves the cell along its major axis, and touches the diagonal neighbour if its slope is at least 1/3.
    offsets = (
        (sign_x, 0, abs(x) >= abs(y)),
        (0, sign_y, abs(y) >= abs(x)),
        (sign_x, sign_y, 3 * min(abs(x), abs(y)) >= max(abs(x), abs(y))),
    )
    return [
        neighbour
        for column, row, is_touched in offsets
        if is_touched
        and battle_map.rows[cell.row + row][cell.column + column] == Terrain.OBSTACLE.character
        and (neighbour := Cell(cell.column + column, cell.row + row)) not in (cell, opponent)
    ]


def is_blocked_by_shelter(battle_map: BattleMap, origin: Cell, target: Cell, prone_cells: Sequence[Cell]) -> bool:
    """M5. Return whether the fighter at either end is in `prone_cells` and is sheltered from the other."""
    return any(list_shelters(battle_map, cell, target if cell == origin else origin) for cell in prone_cells)


def get_line_cover(geometry: MapGeometry, origin: Cell, target: Cell, prone_cells: Sequence[Cell] = ()) -> Cover:
    """M4, M5. Return the cover of `target` from `origin`. `prone_cells` holds those of the two with a prone fighter."""
    if prone_cells and is_blocked_by_shelter(geometry.battle_map, origin, target, prone_cells):
        return Cover.FULL
    cover = geometry.get_cover(origin, target)
    return Cover.PARTIAL if cover is Cover.NONE and list_shelters(geometry.battle_map, target, origin) else cover


def iter_touched_cells(origin: Cell, target: Cell) -> Iterator[list[Cell]]:
    """Yield the cells that the centre line touches after `origin`. Those that it meets at one corner come together."""
    width, height = abs(target.column - origin.column), abs(target.row - origin.row)
    step_x, step_y = 1 if target.column > origin.column else -1, 1 if target.row > origin.row else -1
    (column, row), x, y = origin, 0, 0
    while x < width or y < height:
        order = (2 * x + 1) * height - (2 * y + 1) * width
        if order == 0:
            yield [Cell(column + step_x, row), Cell(column, row + step_y)]
        if order <= 0:
            x, column = x + 1, column + step_x
        if order >= 0:
            y, row = y + 1, row + step_y
        yield [Cell(column, row)]


def measure_durability(geometry: MapGeometry, origin: Cell, target: Cell, *, is_origin_prone: bool = False) -> int:
    """M5. Return the armour of a shot through everything that the centre line crosses.

    Consecutive cells of one kind count once, as does a joint between walls. The attacker fires over its own shelter
    unless it is prone. If the line crosses nothing, the cover is the edge of a wall, and that is its durability.
    """
    battle_map, durabilities = geometry.battle_map, geometry.battle_map.durabilities
    durability_by_terrain = {
        Terrain.SOLID: durabilities.wall,
        Terrain.CLOSED_DOOR: durabilities.door,
        Terrain.OBSTACLE: durabilities.obstacle,
    }
    ignored_cells = {target, *(() if is_origin_prone else list_shelters(battle_map, origin, target))}
    ignored_cells -= set(list_shelters(battle_map, target, origin))

    def get_hardest_terrain(cells: list[Cell]) -> Terrain | None:
        terrains = [battle_map.get_terrain(cell) for cell in cells if cell not in ignored_cells]
        return next((terrain for terrain in durability_by_terrain if terrain in terrains), None)

    runs = groupby(map(get_hardest_terrain, iter_touched_cells(origin, target)))
    crossed = [durability_by_terrain[terrain] for terrain, _ in runs if terrain]
    # Where a door meets a wall, the wall counts.
    crossings = dict.fromkeys(_find_crossings(origin, target, geometry.closed_doors), durabilities.door)
    crossings |= dict.fromkeys(_find_crossings(origin, target, geometry.free_walls), durabilities.wall)
    return sum((*crossed, *crossings.values())) if crossed or crossings else durabilities.wall


def _find_crossings(origin: Cell, target: Cell, walls: segments.Floats) -> Iterator[Fraction | None]:
    """Yield the fraction of the centre line at which it touches each of `walls`, or None for a collinear one."""
    (x, y), (end_x, end_y) = segments.get_centre(origin), segments.get_centre(target)
    for x1, y1, x2, y2 in walls[:, segments.find_touching(x, y, end_x, end_y, walls)].T.tolist():
        denominator = int((end_x - x) * (y2 - y1) - (end_y - y) * (x2 - x1))
        yield Fraction(int((x1 - x) * (y2 - y1) - (y1 - y) * (x2 - x1)), denominator) if denominator else None


def is_within_arc(origin: Cell, targets: Sequence[Cell]) -> bool:
    """M6. Return whether every two of `targets` are at most 90° apart, as seen from `origin`."""
    offsets = [(cell.column - origin.column, cell.row - origin.row) for cell in targets]
    return all(x1 * x2 + y1 * y2 >= 0 for (x1, y1), (x2, y2) in combinations(offsets, 2))
