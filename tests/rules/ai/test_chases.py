"""The computer opponent's choices in a chase."""

import pytest
from msgspec.structs import replace

from rules.ai.levels import Level
from rules.ai.planner import plan_turn
from rules.ai.playouts import MAX_ROUNDS, PlayoutRunner, prepare_fight
from rules.core.enums import Aim
from rules.mechanics import turns
from rules.model import actions
from rules.model.encounters import build_add_action, get_builtin_encounter
from rules.model.vehicle import VehicleModel
from tests.support.rules_game import RulesFixture, make_troop
from tests.support.sample_fights import make_sheet

CAR = VehicleModel("van", cruise=80, seats=5, durability=30, armour=3)
FAST_CAR = replace(CAR, name="coupe", cruise=160)


def create_chase(driver, passenger, *, lead=0, speed=80, quarry_speed=80, gap=0, **switches):
    """The players' van pursues an armoured Orc's coupe."""
    game = RulesFixture(driver, passenger, make_troop("Orc", brawl=4), **switches)
    game.apply_action(
        actions.AddVehicle(CAR, driver.name, (passenger.name,), speed, 0),
        actions.AddVehicle(FAST_CAR, "Orc", (), quarry_speed, lead),
    )
    game.set_fields("Orc", armour={"head": 30, "body": 30, "limbs": 30})
    return game.apply_action(actions.SetEscapeGap("coupe", gap)) if gap else game


def plan_fighter(game, name):
    (plan,) = plan_turn(game.fight, [game[name].id], Level.HARD, seed=1, open_numbers=True).plans
    return plan


def test_better_driver_rams_unless_manoeuvres_are_off():
    game = create_chase(make_sheet("Aki", acrobatics=6), make_sheet("Ben"))
    assert isinstance(plan_fighter(game, "Aki").options[0], actions.Ram)
    game = create_chase(make_sheet("Aki", acrobatics=6), make_sheet("Ben"), manoeuvres=False)
    assert not any(isinstance(option, actions.Ram) for option in plan_fighter(game, "Aki").options)


def test_passenger_shoots_a_tyre_of_the_quarry():
    game = create_chase(make_sheet("Aki"), make_sheet("Ben", "pistol", shoot=4), lead=10, quarry_speed=200, gap=300)
    assert plan_fighter(game, "Ben").options[0].aim is Aim.TYRE


def test_acrobat_leaps_aboard_a_quarry_that_would_pull_away():
    game = create_chase(make_sheet("Aki"), make_sheet("Ben", "sword", acrobatics=9), quarry_speed=160, gap=300)
    assert isinstance(plan_fighter(game, "Ben").options[0], actions.Leap)


def test_pursuer_keeps_pace():
    game = create_chase(make_sheet("Aki", "sword", brawl=4), make_sheet("Ben"), lead=10, speed=120, quarry_speed=70)
    game.set_fields("Orc", armour={})
    plan = plan_fighter(game, "Aki")
    assert plan.before[0] == actions.KeepPace(game["Aki"].id, game["coupe"].id)


def test_quarry_accelerates_toward_its_escape():
    game = create_chase(make_sheet("Aki"), make_sheet("Ben"), lead=100, gap=300).apply_action(actions.EndTurn())
    assert actions.SetSpeed(game["Orc"].id, game["coupe"].max_speed) in plan_fighter(game, "Orc").before


def test_fighter_without_a_gun_leaves_a_wreck():
    game = create_chase(make_sheet("Aki"), make_sheet("Ben", "sword"), lead=200, speed=0, quarry_speed=0)
    game.set_fields("Orc", armour={}).apply_action(actions.ApplyDamage(("van",), 100))
    assert actions.Disembark(game["Ben"].id) in plan_fighter(game, "Ben").before


@pytest.mark.parametrize("gap", [0, 300])
@pytest.mark.parametrize("weapon", ["pistol", "sword"])
def test_getaway_car_is_decided_in_self_play(weapon, gap):
    game = RulesFixture(*(make_sheet(name, weapon, brawl=4, shoot=4, acrobatics=4) for name in "AB"), begin=False)
    game.apply_action(build_add_action(get_builtin_encounter("Getaway car"), "en"))
    game.apply_action(actions.AddVehicle(CAR, "A", ("B",), 0, 0), actions.SetEscapeGap("car", gap))
    fight = prepare_fight(game.fight)
    runner = PlayoutRunner(fight, 1, lambda _: Level.HARD, open_numbers=True)
    for _ in range(3):
        playout = runner.run_playout(fight, MAX_ROUNDS, lambda: True)
        assert len(turns.get_fighting_sides(playout.fight.fighters)) < 2
