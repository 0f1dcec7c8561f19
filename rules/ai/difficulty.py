"""Rates encounters for a party, and scales their NPC counts to a difficulty.

The evaluation's estimate finds a promising count at little cost. Playouts then rate it, and its neighbours if needed.
"""

from bisect import bisect_left
from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from random import Random

from msgspec.structs import replace

from rules.ai.levels import Level
from rules.core import limits
from rules.core.enums import Presence
from rules.core.errors import UserError
from rules.core.record import Record
from rules.dice.sources import RandomDice
from rules.engine.dispatch import apply_action
from rules.mechanics import turns
from rules.model.catalogue import Encounter
from rules.model.encounters import build_add_action
from rules.model.fight import Fight
from rules.model.fighter import are_hostile
lazy from rules.ai.action_options import ActionScorer
lazy from rules.ai.forecast import get_margin_of_error
lazy from rules.ai.maps.line_model import project_onto_line
lazy from rules.ai.playouts import MAX_ROUNDS, PlayoutRunner, prepare_fight
lazy from rules.ai.rates import Combatant
lazy from rules.ai.search_cache import SearchCache

DEFAULT_BUDGET = 80_000
"""The work of one rating, which takes about a second."""
SUGGESTION_BUDGET = 2 * DEFAULT_BUDGET
"""The work of one search for encounters, which rates several NPC counts."""
MAX_HEAD_COUNT = 20
PARTY_LEVEL = Level.NORMAL
_MIN_PLAYOUTS = 10
_MAX_PLAYOUTS = 100
# The share of the budget for estimates, and the number of ratings for each suggestion that share the rest.
_ESTIMATE_SHARE = 0.3
_RATINGS_PER_SUGGESTION = 5
_MAX_ERROR = 0.15
# The party's odds of winning fall with about this power of the NPC count.
_COUNT_EXPONENT = 5


class EncounterDifficulty(StrEnum):
    """A range of the party's win chance: at least 80%, at least 45%, or less."""

    EASY = "easy"
    FAIR = "fair"
    DEADLY = "deadly"


_MIN_WIN_CHANCES = frozendict(zip(EncounterDifficulty, (0.8, 0.45, 0.0), strict=True))
_TARGET_WIN_CHANCES = frozendict(zip(EncounterDifficulty, (0.9, 0.62, 0.28), strict=True))


class Rating(Record, frozen=True):
    """The party won `win_count` of `playout_count` playouts against `encounter`, with the head counts given there.

    `estimate` is the evaluation's win chance. It is used only if there was no playout.
    """

    encounter: Encounter
    win_count: int
    playout_count: int
    estimate: float = 0.5

    @property
    def win_chance(self) -> float:
        return self.win_count / self.playout_count if self.playout_count else self.estimate

    @property
    def head_count(self) -> int:
        return self.encounter.npc_count

    @property
    def margin_of_error(self) -> float:
        return get_margin_of_error(self.win_count, self.playout_count)

    @property
    def difficulty(self) -> EncounterDifficulty:
        return next(difficulty for difficulty, chance in _MIN_WIN_CHANCES.items() if self.win_chance >= chance)


def scale_encounter(encounter: Encounter, head_count: int) -> Encounter:
    """Return `encounter` with `head_count` NPCs, in about the same proportions. Leaders are not multiplied."""
    return replace(encounter, troops=build_add_action(encounter, "en", head_count / max(1, encounter.npc_count)).troops)


def rate_encounter(
    fight: Fight,
    encounter: Encounter,
    level: Level,
    seed: int,
    budget: int = DEFAULT_BUDGET,
    cache: SearchCache | None = None,
) -> Rating:
    """Rate `encounter`, played at `level`, as an addition to `fight`. Raise `UserError` if `fight` has no party.

    The party is the side of the first player's fighter, played at `PARTY_LEVEL`. A `budget` below the default is
    exceeded if that is needed for a few playouts. A `cache` from earlier ratings saves work.
    """
    return _Rater(fight, level, seed, cache).rate_encounter(encounter, budget, max(budget, DEFAULT_BUDGET))


def suggest_encounters(
    fight: Fight,
    encounters: Sequence[Encounter],
    difficulty: EncounterDifficulty,
    level: Level,
    seed: int,
    count: int = 1,
    budget: int = SUGGESTION_BUDGET,
) -> list[Rating]:
    """Return up to `count` different `encounters`, each scaled toward `difficulty` as in `rate_encounter`, best first.

    `seed` varies the selection. Pass one encounter to scale it. A result's `difficulty` differs if no count matches.
    """
    rater, target = _Rater(fight, level, seed), _TARGET_WIN_CHANCES[difficulty]
    estimates: list[tuple[Encounter, Rating]] = []
    for encounter in Random(seed).sample(encounters, len(encounters)):
        if not all(troop.is_neutral for troop in encounter.troops):
            estimates.append((encounter, rater.find_npc_count(encounter, target)))
        close_count = sum(abs(estimate.win_chance - target) <= _MAX_ERROR for _, estimate in estimates)
        if close_count > count or (len(estimates) >= count and rater.work > budget * _ESTIMATE_SHARE):
            break
    # Close estimates tie, so that they keep their random order.
    estimates.sort(key=lambda pair: max(_MAX_ERROR, abs(pair[1].win_chance - target)))
    rating_budget = max(0, budget - rater.work) // (max(1, count) * _RATINGS_PER_SUGGESTION)
    ratings: list[Rating] = []
    for encounter, estimate in estimates:
        match_count = sum(rating.difficulty is difficulty for rating in ratings)
        if match_count >= count or (len(ratings) >= count and rater.work + rating_budget > budget):
            break
        ratings.append(_refine_rating(rater, encounter, estimate.head_count, difficulty, rating_budget, budget))
    return sorted(ratings, key=partial(_get_error, difficulty))[:count]


def _get_error(difficulty: EncounterDifficulty, rating: Rating) -> tuple[bool, float]:
    return rating.difficulty is not difficulty, abs(rating.win_chance - _TARGET_WIN_CHANCES[difficulty])


def _refine_rating(
    rater: _Rater,
    encounter: Encounter,
    npc_count: int,
    difficulty: EncounterDifficulty,
    rating_budget: int,
    max_work: int,
) -> Rating:
    """Return the best of a few ratings of `encounter`, from `npc_count` on, each correcting the count of the last."""
    target = _TARGET_WIN_CHANCES[difficulty]
    ratings: dict[int, Rating] = {}
    min_count, max_count = 1, rater.max_npc_count
    while len(ratings) < _RATINGS_PER_SUGGESTION:
        if ratings and rater.work + rating_budget > max_work:
            break
        rating = ratings[npc_count] = rater.rate_encounter(
            scale_encounter(encounter, npc_count), rating_budget, max_work
        )
        if rating.difficulty is difficulty and abs(rating.win_chance - target) <= _MAX_ERROR:
            break
        chance = min(max(rating.win_chance, 0.02), 0.98)
        odds_ratio = chance / (1 - chance) * (1 - target) / target
        change = npc_count * (odds_ratio ** (1 / _COUNT_EXPONENT) - 1)
        # A win chance near 0 or 1 overshoots, so the next count stays between those already rated.
        min_count, max_count = (npc_count + 1, max_count) if change > 0 else (min_count, npc_count - 1)
        if min_count > max_count:
            break
        npc_count = min(max(min_count, npc_count + round(change)), max_count)
    return min(ratings.values(), key=partial(_get_error, difficulty))


class _Rater:
    def __init__(self, fight: Fight, level: Level, seed: int, cache: SearchCache | None = None) -> None:
        fighters = fight.fighters.values()
        party_side = next((fighter.side for fighter in fighters if fighter.is_belligerent and not fighter.npc), None)
        if party_side is None:
            raise UserError("nobody_here")
        self._fight, self._party_side = fight, party_side
        self._runner = PlayoutRunner(
            fight, seed, lambda side: PARTY_LEVEL if side == party_side else level, cache=cache
        )
        free_count = limits.MAX_FIGHTERS - sum(fighter.presence is not Presence.GONE for fighter in fighters)
        self.max_npc_count = max(1, min(MAX_HEAD_COUNT, free_count))

    @property
    def work(self) -> int:
        return self._runner.work

    def _add_encounter(self, encounter: Encounter) -> Fight:
        return prepare_fight(apply_action(self._fight, build_add_action(encounter, "en"), RandomDice(Random(0)))[0])

    def _estimate_win_chance(self, fight: Fight) -> float:
        """Return the evaluation's estimate, with each fighter as it is after its best preparation, such as a form."""
        cache = self._runner.cache
        if fight.state.battle_map:
            fight = project_onto_line(fight, self._party_side)
        fighters = [fighter for fighter in fight.fighters.values() if fighter.is_fighting]
        members = [cache.rates.build_combatant(fighter, fight.state) for fighter in fighters]
        allies = [member for member in members if member.fighter.side == self._party_side]
        enemies = [member for member in members if are_hostile(member.fighter.side, self._party_side)]
        if not enemies:
            return 1.0
        prepared_sides = self._prepare_members(allies, enemies), self._prepare_members(enemies, allies)
        return cache.get_evaluator(*prepared_sides).estimate_win_chance()

    def _prepare_members(self, members: list[Combatant], opponents: list[Combatant]) -> list[Combatant]:
        cache = self._runner.cache
        scorer = ActionScorer(cache.rates, cache.self_actions, cache.get_evaluator(members, opponents), threat=1.0)
        options = (scorer.choose_self_action(member, 1.0, is_free=False) for member in members)
        return [option.actor if option else member for option, member in zip(options, members, strict=True)]

    def _estimate_rating(self, encounter: Encounter, npc_count: int) -> Rating:
        scaled = scale_encounter(encounter, npc_count)
        return Rating(scaled, 0, 0, self._estimate_win_chance(self._add_encounter(scaled)))

    def find_npc_count(self, encounter: Encounter, win_chance: float) -> Rating:
        """Return the estimated rating of `encounter` that is closest to `win_chance`."""
        estimate_rating, counts = partial(self._estimate_rating, encounter), range(1, self.max_npc_count + 1)
        index = bisect_left(counts, -win_chance, key=lambda count: -estimate_rating(count).win_chance)
        neighbours = map(estimate_rating, counts[max(0, index - 1) : index + 1])
        return min(neighbours, key=lambda rating: abs(rating.win_chance - win_chance))

    def rate_encounter(self, encounter: Encounter, budget: int, max_work: int) -> Rating:
        """Spend `budget`, or more to reach `_MIN_PLAYOUTS`, but stop once the total work reaches `max_work`."""
        fight, end_work = self._add_encounter(encounter), self.work + budget
        win_count = playout_count = 0
        while playout_count < (_MAX_PLAYOUTS if self.work < end_work else _MIN_PLAYOUTS) and (
            playout := self._runner.run_playout(fight, MAX_ROUNDS, lambda: self.work < max_work)
        ):
            playout_count += 1
            win_count += turns.get_winning_side(playout.fight.fighters) == self._party_side
        return Rating(encounter, win_count, playout_count, self._estimate_win_chance(fight))
