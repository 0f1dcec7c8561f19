"""Gives each fighter on the field a cell (M1)."""

from collections.abc import Iterable, Sequence

from rules.core.enums import ENEMIES, NEUTRAL, PLAYERS, Cover
from rules.core.errors import UserError
from rules.map import layout
from rules.map.geometry import get_geometry
from rules.mechanics.context import RuleContext
from rules.mechanics.maps import queries, vision
from rules.model.cells import Cell
from rules.model.fighter import Fighter


def synchronize_map(context: RuleContext) -> None:
    """After an action, place the fighters that arrived, remove those that left, and update the fog."""
    if context.state.fog and context.state.fog.is_frozen:
        return
    changed = [fighter for fighter in map(context.fighters.get, sorted(context.changed_ids)) if fighter]
    for fighter in changed:
        if fighter.cell and not fighter.is_on_field:
            context.update_fighter(fighter, cell=None, unseen_by=(), is_unseen=False, last_seen=())
    place_at_start(context, [fighter for fighter in changed if fighter.cell is None and fighter.is_on_field])
    vision.update_vision(context)


def place_at_start(context: RuleContext, fighters: Sequence[Fighter]) -> None:
    """Place each of `fighters` in or around its side's start area."""
    if not fighters:
        return
    battle_map = queries.require_map(context.state)
    for side, area in _assign_start_areas(context.iter_on_field()).items():
        if team := [fighter for fighter in fighters if fighter.side == side]:
            place_around(context, team, layout.list_start_cells(battle_map, area))


def _assign_start_areas(fighters: Iterable[Fighter]) -> dict[str, int]:
    """Return 1 for the players and 2 for the enemies. Other sides take the lowest free numbers, as they joined.

    The neutral side is assigned last and never gets 1 or 2, whose sides may join later.
    """
    sides = dict.fromkeys(fighter.side for fighter in sorted(fighters, key=lambda fighter: fighter.hidden))
    areas = {side: area for side, area in ((PLAYERS, 1), (ENEMIES, 2)) if side in sides}
    for side in sorted(sides, key=lambda side: side == NEUTRAL):
        first_area = 3 if side == NEUTRAL else 1
        areas.setdefault(side, min(set(range(first_area, len(sides) + 3)) - set(areas.values())))
    return areas


def place_around(context: RuleContext, fighters: Sequence[Fighter], anchors: Sequence[Cell]) -> None:
    """Place `fighters` in the free cells nearest to `anchors`.

    A hidden fighter gives way to a visible one, whose cell would otherwise disclose it.
    """
    placed_ids = {fighter.id for fighter in fighters}
    others = [other for other in context.fighters.values() if other.id not in placed_ids and queries.is_able(other)]
    geometry = get_geometry(queries.require_map(context.state))
    taken_cells = {other.cell for other in others if not other.hidden}
    hidden_by_cell = {other.cell: other for other in others if other.hidden}
    free_cells = (cell for cell in layout.iter_cells_around(geometry, anchors) if cell not in taken_cells)
    queue = sorted(fighters, key=lambda fighter: fighter.hidden)
    for fighter in queue:
        cell = next((cell for cell in free_cells if not (fighter.hidden and cell in hidden_by_cell)), None)
        if cell is None:
            raise UserError("map.full")
        if displaced := hidden_by_cell.pop(cell, None):
            queue.append(displaced)
        context.update_fighter(fighter, cell=cell, position=None, cover=Cover.NONE, cover_durability=None)
