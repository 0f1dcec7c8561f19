"""Selects the encounter and the NPC count for a stage of the arena's ladder."""

from collections.abc import Sequence
from random import Random

from rules.ai.difficulty import Rating, rate_encounter, scale_encounter
from rules.ai.first_stage import TARGET_WIN_CHANCES, select_first_encounter
from rules.ai.levels import Level
from rules.ai.search_cache import SearchCache
from rules.dice.sources import RandomDice
from rules.engine.dispatch import apply_action
from rules.mapgen.match_maps import get_arena_map_name, place_encounter
from rules.model.actions import Join
from rules.model.catalogue import Encounter
from rules.model.fight import Fight
from rules.model.rulebook import Rulebook
from rules.model.sheet import Sheet

_FIRST_WIN_CHANCES = frozendict({Level.EASY: 0.92, Level.NORMAL: 0.78, Level.HARD: 0.62})
_WIN_CHANCE_FACTOR_PER_STAGE = 0.87
_SCREENING_TOLERANCE = 0.25
_TOLERANCE = 0.08
_CONFIRMATION_BUDGET = 7_000
_NPC_COUNTS = (1, 2, 3, 4, 6, 8)
_MAX_COST = 24
"""The search starts no further encounter at this cost. A screening costs its NPC count."""
_CONFIRMATION_COST = 3


def get_target_win_chance(level: Level, stage: int) -> float:
    return _FIRST_WIN_CHANCES[level] * _WIN_CHANCE_FACTOR_PER_STAGE ** (stage - 1)


def select_encounter(
    rules: Rulebook,
    sheet: Sheet,
    encounters: Sequence[Encounter],
    level: Level,
    stage: int,
    seed: int,
    map_choice: str | None = None,
) -> Rating:
    """Return one of `encounters`, scaled so that `sheet` alone wins with about the target chance of `stage`.

    A few playouts screen each NPC count in ascending order, and more playouts confirm the promising ones. They are
    played on the map that results from `map_choice`, as defined in `match_maps`.
    """
    encounters = [place_encounter(encounter, get_arena_map_name(encounter, map_choice)) for encounter in encounters]
    if stage == 1 and level in TARGET_WIN_CHANCES:
        return select_first_encounter(rules, sheet, encounters, level, seed)
    rng, target = Random(seed), get_target_win_chance(level, stage)
    fight, _ = apply_action(Fight(rules), Join(sheet), RandomDice(rng))
    ratings: list[Rating] = []
    cost, cache = 0, SearchCache(rules)
    for encounter in rng.sample(encounters, len(encounters)):
        for npc_count in _NPC_COUNTS:
            scaled = scale_encounter(encounter, npc_count)
            rating = rate_encounter(fight, scaled, level, rng.getrandbits(32), 0, cache)
            cost += npc_count
            if abs(rating.win_chance - target) <= _SCREENING_TOLERANCE:
                rating = rate_encounter(fight, scaled, level, rng.getrandbits(32), _CONFIRMATION_BUDGET, cache)
                cost += _CONFIRMATION_COST
                if abs(rating.win_chance - target) <= _TOLERANCE:
                    return rating
            ratings.append(rating)
            if rating.win_chance < target:
                break
        if cost >= _MAX_COST:
            break
    # If every count is too easy, the ratings tie, and the last has the most NPCs.
    return min(reversed(ratings), key=lambda rating: abs(rating.win_chance - target))
