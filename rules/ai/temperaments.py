"""The evaluation weights of each temperament."""

from typing import NamedTuple

from rules.core.enums import Temperament
from rules.model.fighter import Fighter


class Weights(NamedTuple):
    """`threat` is the exponent on an enemy's offence: at 0, only the ease of defeating it matters. `caution` is the
    exponent on a change in the fighter's own toughness. It yields once wounded if its win estimate is below
    `yield_below`.
    """

    threat: float
    caution: float
    yield_below: float

    @property
    def safety(self) -> float:
        """The weight of a temporary risk to the fighter or an ally. Even with no `caution`, it is not 0."""
        return (1 + self.caution) / 2


_WEIGHTS = frozendict(
    {
        Temperament.BRUTE: Weights(threat=0.0, caution=0.0, yield_below=0.0),
        Temperament.SOLDIER: Weights(threat=1.0, caution=1.0, yield_below=0.02),
        Temperament.COWARD: Weights(threat=1.0, caution=2.0, yield_below=0.2),
        Temperament.BOSS: Weights(threat=1.5, caution=1.0, yield_below=0.0),
    }
)


def get_weights(fighter: Fighter) -> Weights:
    """Return the weights of `fighter`. The default is a soldier's, but a player's fighter does not yield by default."""
    if fighter.temperament:
        return _WEIGHTS[fighter.temperament]
    weights = _WEIGHTS[Temperament.SOLDIER]
    return weights if fighter.npc else weights._replace(yield_below=0.0)
