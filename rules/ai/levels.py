"""The levels of the computer opponent, and the search settings of each."""

from enum import StrEnum
from typing import NamedTuple

from rules.core.enums import Aim


class Level(StrEnum):
    """The playing strength of the computer opponent. The values are stored."""

    EASY = "easy"
    NORMAL = "normal"
    HARD = "hard"


class LevelSettings(NamedTuple):
    """`aims` are the aims to evaluate, where None is unaimed. `noise` is the standard deviation of the logarithm of a
    random factor on each target's score. `uses_free_actions` is whether it takes cover or retreats. `unarmed_factor`
    multiplies the score of a natural weapon's attack while the fighter holds a melee weapon.

    In each turn, a fighter considers the built-in manoeuvres and the optional defences with `builtin_chance`, and its
    own manoeuvres and area weapons with `own_chance`, which is not lower. It considers them on `manoeuvre_target_count`
    enemies. `chains_manoeuvres` is whether it uses a free one to enable another. The last two fields apply on a map.
    """

    aims: tuple[Aim | None, ...]
    noise: float
    uses_free_actions: bool
    unarmed_factor: float
    builtin_chance: float
    own_chance: float
    manoeuvre_target_count: int = 1
    chains_manoeuvres: bool = False
    moves_after_attack: bool = False
    shoots_through_cover: bool = False


_NORMAL_AIMS = (None, Aim.TORSO, Aim.VITALS, Aim.HEAD, Aim.LEFT_ARM, Aim.RIGHT_ARM, Aim.LEFT_LEG, Aim.WEAPON)
# The right leg, foot and eye have the same modifiers and effects as the left.
_HARD_AIMS = (
    None,
    *(aim for aim in Aim if not (aim.part and aim.part.side == "right" and aim.part.kind in ("leg", "foot", "eye"))),
)

LEVEL_SETTINGS = frozendict(
    {
        Level.EASY: LevelSettings(
            aims=(None,), noise=5.0, uses_free_actions=False, unarmed_factor=0.6, builtin_chance=0.1, own_chance=0.35
        ),
        Level.NORMAL: LevelSettings(
            aims=_NORMAL_AIMS, noise=1.5, uses_free_actions=True, unarmed_factor=0.6, builtin_chance=0.2, own_chance=0.5
        ),
        Level.HARD: LevelSettings(
            aims=_HARD_AIMS,
            noise=0.0,
            uses_free_actions=True,
            unarmed_factor=0.9,
            builtin_chance=1.0,
            own_chance=1.0,
            manoeuvre_target_count=2,
            chains_manoeuvres=True,
            moves_after_attack=True,
            shoots_through_cover=True,
        ),
    }
)
