from collections import Counter
from fractions import Fraction
from math import sqrt
from random import Random

import pytest
from msgspec.structs import replace

from rules.analysis.odds import OddsCalculator
from rules.core.enums import PLAYERS, Aim, Defence, FireMode, Rank, Standing
from rules.core.errors import UserError
from rules.dice.sources import ExhaustiveDice, RandomDice
from rules.engine.dispatch import apply_action
from rules.model.actions import AddVehicle, ApplyDamage, Attack, Begin, EditField
from rules.model.catalogue import get_builtin_catalogue
from rules.model.events import AttackRolled, BlowLanded, ConditionChanged
from rules.model.sheet import Armour
from tests.support.sample_fights import apply_actions, build_fight, make_sheet, update_fighter

GUARD = make_sheet("Guard", "sword", brawl=4, acrobatics=2, shield=2, armour=Armour(head=2, body=2, limbs=1))
AUTO = {"mode": FireMode.AUTO, "bullets": 7}
ATTACKS = [
    ("sword", {}),
    ("sword", {"aim": Aim.RANDOM, "defence": Defence.PARRY}),
    ("club", {"aim": Aim.HEAD, "defence": Defence.NONE}),
    ("club", {"aim": Aim.BRAIN, "defence": Defence.BLOCK}),
    ("spear", {"aim": Aim.LEFT_EYE_SLIT, "defence": Defence.DODGE}),
    ("greatsword", {"aim": Aim.RIGHT_ARM}),
    ("axe", {"aim": Aim.WEAPON}),
    (None, {"aim": Aim.RANDOM}),
    ("javelin", {"aim": Aim.VITALS, "distance": 30}),
    ("bow", {"aim": Aim.RANDOM, "through": 2}),
    ("shotgun", {"aim": Aim.RANDOM}),
    ("submachine gun", {"aim": Aim.LEFT_FOOT, "mode": FireMode.BURST}),
    ("submachine gun", AUTO),
    ("submachine gun", {**AUTO, "aim": Aim.RANDOM, "distance": 190}),
]


def build_duel(weapon, *, wounded=False, **options):
    fight, (aki, guard) = build_fight([make_sheet("Aki", weapon, brawl=7, shoot=3)], [GUARD])
    fight = apply_actions(fight, Begin(PLAYERS), *[ApplyDamage((guard,), 6)] * wounded)
    return fight, Attack(aki, (guard,), **options)


def get_attack_outcomes(fight, action, dice):
    """Apply `action`, and return the outcomes for its first target, derived from the events."""
    result, events = apply_action(fight, action, dice)
    target = result.fighters[action.targets[0]]
    attack_roll = next(event for event in events if isinstance(event, AttackRolled))
    wounds = [event.merged_rank for event in events if isinstance(event, BlowLanded) and event.subject.id == target.id]
    conditions = {event.condition for event in events if isinstance(event, ConditionChanged) and not target.is_dead}
    outcomes = {
        Rank.DEAD if target.is_dead else max(wounds, key=lambda rank: rank.level, default=Rank.UNHURT): attack_roll.hit,
        "hit": attack_roll.hit,
        "strays": attack_roll.stray,
        "disables": conditions & {"disabled", "blinded"},
        "disarms": conditions & {"dropped", "broke"},
        "stops": not target.is_fighting,
    }
    return frozenset(outcome for outcome, did_occur in outcomes.items() if did_occur)


def get_probabilities(odds):
    return odds.ranks | {name: getattr(odds, name) for name in ("hit", "strays", "disables", "disarms", "stops")}


@pytest.mark.parametrize(("weapon", "options"), ATTACKS)
def test_odds_agree_with_seeded_play(weapon, options):
    fight, action = build_duel(weapon, **options)
    dice, trial_count = RandomDice(Random(7)), 1500
    counts = Counter(outcome for _ in range(trial_count) for outcome in get_attack_outcomes(fight, action, dice))
    for outcome, chance in get_probabilities(OddsCalculator(fight, action).targets[0]).items():
        assert abs(counts[outcome] - trial_count * chance) <= 4.5 * sqrt(trial_count * chance * (1 - chance)), outcome


@pytest.mark.parametrize("wounded", [False, True])
@pytest.mark.parametrize(("weapon", "options"), ATTACKS)
def test_every_aim_sums_to_one_and_equals_whole_attacks_enumerated(weapon, options, wounded):
    fight, action = build_duel(weapon, wounded=wounded, **options)
    for odds in OddsCalculator(fight, action).aims:
        dice, aimed = ExhaustiveDice(), replace(action, aim=odds.aim)
        outcomes = dice.enumerate_outcomes(lambda: get_attack_outcomes(fight, aimed, dice))  # noqa: B023
        assert (sum(outcomes.values()), sum(odds.ranks.values())) == (1, odds.hit)
        assert get_probabilities(odds) == {
            outcome: sum(chance for outcome_set, chance in outcomes.items() if outcome in outcome_set)
            for outcome in get_probabilities(odds)
        }


def test_odds_match_a_manual_calculation():
    # Brawl 7 − 3 against block 6 is 30%, and 10% more strays. (8 − 2) × 1.5 = 9 is medium on either part.
    odds = OddsCalculator(*build_duel("sword", aim=Aim.VITALS)).targets[0]
    assert (odds.defence, odds.hit, odds.strays) == (Defence.BLOCK, Fraction(2, 5), Fraction(1, 10))
    assert (odds.ranks[Rank.MEDIUM], odds.harm) == (Fraction(2, 5), Fraction(6, 5))


def test_aims_are_the_legal_ones_best_first():
    fight, action = build_duel("sword")
    aims = OddsCalculator(fight, action).aims
    assert {odds.aim for odds in aims} == set(Aim) - {Aim.TYRE}
    assert [odds.harm for odds in aims] == sorted((odds.harm for odds in aims), reverse=True)
    assert Aim.WEAPON not in {
        odds.aim for odds in OddsCalculator(update_fighter(fight, action.targets[0], gear=()), action).aims
    }
    assert {odds.aim for odds in OddsCalculator(*build_duel("submachine gun", **AUTO)).aims} == {Aim.TORSO, Aim.RANDOM}
    fight, (aki, guard) = build_fight([make_sheet("Aki")], [GUARD], locations=False)
    assert OddsCalculator(fight, Attack(aki, (guard,))).aims == ()


def test_turns_are_ignored_and_standing_orders_followed():
    fight, (aki, guard) = build_fight([make_sheet("Aki", brawl=5, acrobatics=1)], [GUARD])
    action = Attack(guard, (aki,))
    assert (
        OddsCalculator(fight, action).hit_chances[0]
        == OddsCalculator(apply_actions(fight, Begin(PLAYERS)), action).hit_chances[0]
        == Fraction(2, 5)
    )
    assert OddsCalculator(update_fighter(fight, aki, standing_order=Standing.DODGE), action).hit_chances[0] == Fraction(
        4, 5
    )


def test_full_auto_is_shared_between_targets():
    fight, (aki, *target_ids) = build_fight([make_sheet("Aki", "submachine gun")], [GUARD, make_sheet("Thug")])
    calculator = OddsCalculator(fight, Attack(aki, tuple(target_ids), mode=FireMode.AUTO))
    assert [odds.bullets for odds in calculator.targets] == [3, 2]
    assert calculator.hit_chances == (Fraction(1, 2), Fraction(7, 10))
    assert calculator.hit_chances == tuple(odds.hit for odds in calculator.targets)


def test_a_vehicle_is_wrecked_by_enough_bullets():
    fight, (aki, _) = build_fight([make_sheet("Aki", "submachine gun")], [GUARD])
    fight = apply_actions(
        fight, AddVehicle(next(model for model in get_builtin_catalogue().vehicles if model.name == "scooter"))
    )
    (scooter,) = fight.state.vehicles
    action = Attack(aki, (scooter,), mode=FireMode.AUTO, bullets=9)
    assert OddsCalculator(fight, action).targets[0].stops == Fraction(1, 2)
    damaged_odds = OddsCalculator(apply_actions(fight, EditField((scooter,), "damage", 7)), action).targets[0]
    assert damaged_odds.stops == damaged_odds.hit


@pytest.mark.parametrize(
    ("options", "reason"), [({"defence": Defence.PARRY}, "cannot_defend.gun"), ({"distance": 101}, "out_of_range")]
)
def test_illegal_attack_raises_its_error(options, reason):
    with pytest.raises(UserError, match=reason):
        OddsCalculator(*build_duel("pistol", **options))
