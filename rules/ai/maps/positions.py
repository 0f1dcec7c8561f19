"""The value of ending a turn in each cell: the fighter's next attack, less the enemies' attacks on it."""

from collections.abc import Sequence
from typing import NamedTuple

lazy import numpy as np

from rules.ai.map_fields import CellField, CoverLevels, Indexes, MapFields
from rules.ai.rates import Combatant, Reach
from rules.map.segments import Floats

# The factors on a ranged rate for each cover level. Full cover is not 0, because the attacker can move first.
_INCOMING_COVER_FACTORS = (1.0, 0.6, 0.5)
_OUTGOING_COVER_FACTORS = (1.0, 0.95, 0.9)
_BEYOND_RANGE_FACTOR = 0.75
# The factor on a rate if the attacker cannot attack in its next turn. It falls further with the remaining distance.
_DELAY_FACTOR = 0.5
_OFFENCE_WEIGHT = 0.5


class Opponent(NamedTuple):
    """An enemy with the `field` of its cell. `outgoing` is the actor's reach against it, and `incoming` the reverse.

    `weight` is its share of its side's strength, or 0 if it is no longer fighting.
    """

    combatant: Combatant
    field: CellField
    outgoing: Reach
    incoming: Reach
    weight: float


class PositionValues(NamedTuple):
    """The terms of each cell's value, on the scale of attack scores. `melee_threat` is a part of `threat`."""

    offence: Floats
    threat: Floats
    melee_threat: Floats

    @property
    def total(self) -> Floats:
        return self.offence - self.threat


def evaluate_positions(
    fields: MapFields, indexes: Indexes, opponents: Sequence[Opponent], threat_weight: float
) -> PositionValues:
    """Return the values of the cells at `indexes`. `threat_weight` converts an incoming rate to a score."""
    fields.outcomes.work += len(opponents) * (8 + len(indexes) // 150)
    cell_size = fields.geometry.battle_map.cell_size
    offence, threat, melee_threat = np.zeros((3, len(indexes)))
    melee_count = sum(opponent.incoming.is_melee for opponent in opponents)
    crowding = np.where(fields.is_chokepoint[indexes], 1 / melee_count, 1.0) if melee_count > 1 else 1.0
    for _, field, outgoing, incoming, weight in opponents:
        path_metres = field.path_metres[indexes] - cell_size
        if weight and outgoing.rate:
            factors = _get_factors(outgoing, field, indexes, path_metres, is_incoming=False)
            np.maximum(offence, _OFFENCE_WEIGHT * weight * outgoing.rate * factors, out=offence)
        if threat_weight and incoming.rate:
            scores = (
                threat_weight * incoming.rate * _get_factors(incoming, field, indexes, path_metres, is_incoming=True)
            )
            if incoming.is_melee:
                scores *= crowding
                melee_threat += scores
            threat += scores
    return PositionValues(offence, threat, melee_threat)


def _get_factors(reach: Reach, field: CellField, indexes: Indexes, path_metres: Floats, *, is_incoming: bool) -> Floats:
    """Return the fraction of `reach.rate` that applies between `field.origin` and each of `indexes`."""
    if reach.is_melee:
        return _get_delay_factors(path_metres - reach.speed, reach.speed)
    covers: CoverLevels = field.covers[0 if is_incoming else 1][indexes]
    excess_metres = field.distances[indexes] - reach.range
    factors = np.array(_INCOMING_COVER_FACTORS if is_incoming else _OUTGOING_COVER_FACTORS)[covers]
    factors[excess_metres > 0] *= _BEYOND_RANGE_FACTOR
    # A blocked line is assumed to open about halfway along the path.
    gaps = np.where(covers == 2, np.maximum(excess_metres, path_metres / 2), excess_metres)
    result: Floats = factors * _get_delay_factors(gaps - reach.speed, reach.speed)
    return result


def _get_delay_factors(gaps: Floats, speed: int) -> Floats:
    """`gaps` are the metres that remain to be covered after one walk at `speed`."""
    return np.where(gaps > 0, _DELAY_FACTOR / (1 + np.maximum(gaps, 0) / (3 * speed)), 1.0)
