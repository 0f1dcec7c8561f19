"""Rating encounters, and scaling them to a difficulty."""

import pytest

from rules.ai.difficulty import EncounterDifficulty, rate_encounter, scale_encounter, suggest_encounters
from rules.ai.levels import Level
from rules.core.errors import UserError
from rules.model.actions import Join
from rules.model.catalogue import Encounter, Troop
from rules.model.fight import Fight
from rules.model.rulebook import build_rulebook
from tests.support.sample_fights import apply_actions, get_builtin_sheet

EMPTY_FIGHT = Fight(build_rulebook([]))
PARTY_FIGHT = apply_actions(EMPTY_FIGHT, Join(get_builtin_sheet("Duellist")))
BANDITS = Encounter("Bandits", troops=(Troop(get_builtin_sheet("Bandit"), 2),))


def test_each_difficulty_gets_a_count_that_a_separate_rating_confirms():
    ratings = [
        suggest_encounters(PARTY_FIGHT, [BANDITS], difficulty, Level.NORMAL, 1)[0] for difficulty in EncounterDifficulty
    ]
    assert [rating.difficulty for rating in ratings] == list(EncounterDifficulty)
    assert ratings[0].head_count < ratings[1].head_count < ratings[2].head_count
    for rating in ratings:
        confirmation = rate_encounter(PARTY_FIGHT, rating.encounter, Level.NORMAL, 2, budget=30_000)
        margin = rating.margin_of_error + confirmation.margin_of_error
        assert confirmation.win_chance == pytest.approx(rating.win_chance, abs=margin)


def test_encounter_too_large_for_the_budget_is_rated_by_the_estimate():
    party = apply_actions(EMPTY_FIGHT, *[Join(get_builtin_sheet("Guardian"))] * 20)
    (rating,) = suggest_encounters(party, [BANDITS], EncounterDifficulty.DEADLY, Level.HARD, 1, budget=1000)
    assert (rating.playout_count, rating.win_chance, rating.head_count) == (0, rating.estimate, 20)


def test_scaling_does_not_multiply_a_leader():
    troops = (Troop(get_builtin_sheet("Ogre lord"), is_leader=True), *BANDITS.troops)
    assert [troop.count for troop in scale_encounter(Encounter(troops=troops), 9).troops] == [1, 8]


def test_fight_without_a_party_is_refused():
    with pytest.raises(UserError, match="nobody_here"):
        rate_encounter(EMPTY_FIGHT, BANDITS, Level.NORMAL, 1)
