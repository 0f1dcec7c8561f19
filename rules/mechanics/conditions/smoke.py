"""Smoke, which blocks lines of fire (X8)."""

import math

from rules.core import limits
from rules.mechanics.context import RuleContext
from rules.model.cells import Cell
from rules.model.events import SmokeCleared
from rules.model.fight import FightState, get_position
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Area, Smoke
from rules.model.vehicle import Vehicle


def add_smoke(context: RuleContext, area: Area, rounds: int, side: str) -> None:
    """Fill `area` with smoke until the turn of `side`, `rounds` rounds later. Past the limit, the oldest clears."""
    clouds = (*context.state.smoke, Smoke(area, context.state.round + rounds, side))
    context.update_state(smoke=clouds[-limits.MAX_SMOKE_CLOUDS :])


def expire_smoke(context: RuleContext) -> None:
    state = context.state
    clouds = tuple(cloud for cloud in state.smoke if not state.has_reached(cloud.until, cloud.side))
    if clouds != state.smoke:
        context.update_state(smoke=clouds)
        context.emit_event(SmokeCleared())


def is_line_blocked(state: FightState, attacker: Fighter, target: Fighter | Vehicle) -> bool:
    """Return whether smoke covers `attacker`, `target` or any point between them."""
    return any(_is_in_area(state, cloud.area, attacker, target) for cloud in state.smoke)


def _is_in_area(state: FightState, area: Area, attacker: Fighter, target: Fighter | Vehicle) -> bool:
    if state.battle_map:
        if not (area.cell and attacker.cell and isinstance(target, Fighter) and target.cell):
            return False
        return _measure_from_line(area.cell, attacker.cell, target.cell) * state.battle_map.cell_size <= area.radius
    if attacker.id in area.entity_ids or target.id in area.entity_ids:
        return True
    positions = [position for entity in (attacker, target) if (position := get_position(state, entity)) is not None]
    if area.position is None or not positions:
        return False
    return min(positions) - area.radius <= area.position <= max(positions) + area.radius


def _measure_from_line(cell: Cell, start: Cell, end: Cell) -> float:
    """Return the distance, in cells, from `cell` to the nearest point of the segment from `start` to `end`."""
    x, y = end.column - start.column, end.row - start.row
    projection = ((cell.column - start.column) * x + (cell.row - start.row) * y) / (x * x + y * y or 1)
    fraction = max(0, min(1, projection))
    return math.dist(cell, (start.column + fraction * x, start.row + fraction * y))
