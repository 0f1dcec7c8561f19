"""The jobs that forecast, rate and plan in a child process. They import only the rules, so they start quickly."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from time import monotonic

from msgspec import json

from rules.ai.levels import Level
from rules.engine.dispatch import is_allowed
from rules.engine.map_caches import warm_caches
from rules.model.actions import PlayTurn
from rules.model.catalogue import Encounter
from rules.model.encounters import build_add_action
from rules.model.fight import Fight
from rules.model.rulebook import Rulebook
lazy from rules.ai.difficulty import EncounterDifficulty, Rating, suggest_encounters
lazy from rules.ai.forecast import Forecast, run_forecast
lazy from rules.ai.planner import plan_turn
lazy from rules.ai.search_cache import SearchCache

_MAX_CACHED_WORK = 100_000
_MAX_CACHED_RULEBOOKS = 4


def run_playouts(fight: Fight, level: Level, seed: int, timeout_seconds: float, *, open_numbers: bool) -> Forecast:
    """Return the forecast from the playouts of `fight` that finish within `timeout_seconds`."""
    # Importing the map's libraries would otherwise use part of the timeout.
    warm_caches(fight)
    deadline = monotonic() + timeout_seconds
    return run_forecast(fight, seed, level, should_continue=lambda: monotonic() < deadline, open_numbers=open_numbers)


def rate_encounters(
    fight: Fight,
    encounters: Sequence[Encounter],
    difficulty: EncounterDifficulty,
    level: Level,
    seed: int,
    count: int,
    timeout_seconds: float,
) -> dict[int, Rating]:
    """Scale and rate `encounters` in order, until `count` have `difficulty` or `timeout_seconds` have passed.

    Return the ratings that have `difficulty`, by index. If none has, return the first `count` of the others.
    An encounter that cannot be added is skipped, such as one with vehicles if `fight` has a map.
    """
    deadline = monotonic() + timeout_seconds
    matches: dict[int, Rating] = {}
    others: dict[int, Rating] = {}
    for index, encounter in enumerate(encounters):
        if encounter.troops and is_allowed(fight, build_add_action(encounter, "en", 1 / encounter.npc_count)):
            (rating,) = suggest_encounters(fight, [encounter], difficulty, level, seed + index)
            (matches if rating.difficulty is difficulty else others)[index] = rating
            if len(matches) == count or monotonic() > deadline:
                break
    return matches or dict(islice(others.items(), count))


def search_turn(
    fight: Fight, fighter_ids: Sequence[int], level: Level, seed: int, target_ids: Sequence[int], *, open_numbers: bool
) -> PlayTurn:
    """Return the plan for a turn, reusing the outcomes that this process has cached for earlier turns."""
    encoded_rules = json.encode(fight.rules)
    if _get_search_cache(encoded_rules).work > _MAX_CACHED_WORK:
        _get_search_cache.cache_clear()
    cache = _get_search_cache(encoded_rules)
    return plan_turn(fight, fighter_ids, level, seed, target_ids, open_numbers=open_numbers, cache=cache)


@lru_cache(maxsize=_MAX_CACHED_RULEBOOKS)
def _get_search_cache(encoded_rules: bytes) -> SearchCache:
    """The key is the JSON of the rulebook, which is not hashable."""
    return SearchCache(json.decode(encoded_rules, type=Rulebook))
