"""Reduces a fight on a map to one on a line (T7), so that cached evaluations do not depend on cells."""

import math

from msgspec.structs import replace

from rules.model.fight import Fight
from rules.model.fighter import MovementUsed

_DISTANCE_STEP = 25
_MAX_DISTANCE = 200
_EXHAUSTED_METRES = 10_000


def project_onto_line(fight: Fight, side: str) -> Fight:
    """Return `fight` with no map, and with only the fighters that have a cell. None has movement left.

    The fighters of `side` are at position 0. Each other is at its distance from the nearest of them, rounded down to a
    multiple of `_DISTANCE_STEP`.
    """
    state = fight.state
    assert state.battle_map
    ally_cells = [fighter.cell for fighter in fight.fighters.values() if fighter.side == side and fighter.cell]
    movement_used, fighters = MovementUsed(state.round, _EXHAUSTED_METRES), {}
    for fighter in fight.fighters.values():
        if cell := fighter.cell:
            cell_count = 0 if fighter.side == side else min((math.dist(cell, ally) for ally in ally_cells), default=0)
            position = min(
                _MAX_DISTANCE, int(cell_count * state.battle_map.cell_size / _DISTANCE_STEP) * _DISTANCE_STEP
            )
            fighters[fighter.id] = replace(
                fighter, cell=None, position=position, movement_used=movement_used, exposed=False
            )
    return replace(
        fight, state=replace(state, battle_map=None, fog=None, smoke=(), previous_turn=None), fighters=fighters
    )
