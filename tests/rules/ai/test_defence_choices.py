"""The computer opponent's answers to prompts, and the defence plans of its NPCs."""

import pytest
from msgspec.structs import replace

from rules.ai.levels import Level
from rules.ai.planner import plan_turn
from rules.analysis.odds import OddsCalculator
from rules.core.enums import ENEMIES, PLAYERS, Defence, Standing
from rules.dice.sources import MaximumDice
from rules.engine.dispatch import apply_action
from rules.model.actions import Attack, Begin, EndTurn, UseManoeuvre
from rules.model.events import AttackRolled
from rules.model.fighter import DefencePlan
from rules.model.sheet import Armour
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer
from tests.support.sample_fights import apply_actions, build_fight, get_builtin_sheet, make_sheet, update_fighter

MASTER = make_sheet("Master", "sword", brawl=10)
NOVICE = make_sheet("Novice", "knife", brawl=1, armour=Armour(2, 2, 2))
SHOOTER = make_sheet("Shooter", "pistol", shoot=5, acrobatics=3)


@pytest.mark.parametrize(
    ("defender", "attacker", "expected_answer"),
    [
        (MASTER, NOVICE, Standing.COUNTER),
        (make_sheet("Aki", "knife", brawl=4), make_sheet("Foe", "greatsword", brawl=4), Standing.BEST),
        (MASTER, make_sheet("Foe", "rifle", shoot=9), Standing.BEST),
    ],
)
def test_prompt_is_answered_by_value(defender, attacker, expected_answer):
    fight, (aki, foe) = build_fight([defender], [attacker])
    fight = apply_actions(fight, Begin(first=ENEMIES), Attack(foe, (aki,)))
    assert plan_turn(fight, [aki], Level.HARD, 0, open_numbers=True).defences[0].how is expected_answer


def test_shooter_dives_from_a_blast():
    fight, (aki, foe) = build_fight([SHOOTER], [get_builtin_sheet("Commando")])
    fight = apply_actions(fight, Begin(first=ENEMIES), UseManoeuvre(foe, "grenade", (aki,)))
    assert plan_turn(fight, [aki], Level.HARD, 0, open_numbers=True).defences[0].how is Standing.DIVE


def play_npc_turn(**fields):
    """Return the fight after the turn of an NPC with `fields` that misses, and the ids of the player and the NPC."""
    fight, (aki, foe) = build_fight([NOVICE], [MASTER])
    fight = update_fighter(update_fighter(fight, aki, standing_order=Standing.BEST), foe, **fields)
    fight = apply_actions(fight, Begin(first=ENEMIES))
    return apply_action(fight, plan_turn(fight, [foe], Level.HARD, 0), MaximumDice())[0], aki, foe


def test_npc_counters_without_a_prompt_and_the_odds_agree():
    fight, aki, foe = play_npc_turn()
    attack = Attack(aki, (foe,))
    assert OddsCalculator(fight, attack).targets[0].defence is Defence.COUNTER
    _, events = apply_action(fight, attack, MaximumDice())
    rolls = [(event.defence, event.reaction) for event in events if isinstance(event, AttackRolled)]
    assert rolls == [(Defence.COUNTER, None), (Defence.PARRY, "counter")]


def test_defence_plan_is_hidden_with_the_numbers_and_ends_at_the_next_turn():
    fight, aki, foe = play_npc_turn()
    viewer = Viewer(owned_ids=frozenset((aki,)))
    assert FightView(fight, viewer).get_fighter(foe).defence_plan is None
    assert FightView(fight, Viewer(is_gm=True)).get_fighter(foe).defence_plan == DefencePlan(melee=Defence.COUNTER)
    assert apply_actions(fight, EndTurn()).fighters[foe].defence_plan is None


@pytest.mark.parametrize("standing_order", [Standing.DODGE, Standing.ASK])
def test_standing_order_that_a_gm_set_gets_no_plan(standing_order):
    fight, _, foe = play_npc_turn(standing_order=standing_order)
    assert (fight.fighters[foe].standing_order, fight.fighters[foe].defence_plan) == (standing_order, None)


def test_players_best_defence_gets_no_plan():
    fight, (aki, _) = build_fight([MASTER], [NOVICE])
    fight = apply_actions(update_fighter(fight, aki, standing_order=Standing.BEST), Begin(first=PLAYERS))
    assert plan_turn(fight, [aki], Level.HARD, 0, open_numbers=True).plans[0].defence_plan is None


@pytest.mark.parametrize(("grenade_count", "expected_defence"), [(0, None), (1, Defence.DIVE)])
def test_npc_plans_to_dive_from_a_known_grenade(grenade_count, expected_defence):
    player = get_builtin_sheet("Gunslinger")
    player = replace(player, gear=player.gear[:1] + make_sheet("Aki", "grenade").gear * grenade_count)
    fight, (_, foe) = build_fight([player], [SHOOTER])
    (plan,) = plan_turn(apply_actions(fight, Begin(first=ENEMIES)), [foe], Level.HARD, 0).plans
    assert (plan.defence_plan or DefencePlan()).blast is expected_defence
