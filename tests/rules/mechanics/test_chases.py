"""Escapes, and the chase actions' interaction with other rules (V7 to V11)."""

import pytest
from msgspec.structs import replace

from rules.core.enums import Aim, FireMode
from rules.mechanics import turns
from rules.model import events, rulebook
from rules.model.actions import (
    AddVehicle,
    Attack,
    Disembark,
    EditField,
    Embark,
    EndTurn,
    Heal,
    Leap,
    Ram,
    SetAway,
    SetEscapeGap,
    SetSpeed,
    UseManoeuvre,
    Yield,
)
from rules.model.vehicle import VehicleModel
from tests.support.rules_game import HIT, RulesFixture, make_troop
from tests.support.sample_fights import make_sheet

CAR = VehicleModel("van", cruise=80, seats=3, durability=30, armour=3)


def create_chase(lead=0, quarry_speed=80, **switches):
    game = RulesFixture(
        make_sheet("Aki"), make_sheet("Ben", "submachine gun"), make_troop("Orc"), make_troop("Imp"), **switches
    )
    return game.apply_action(
        AddVehicle(CAR, "Aki", ("Ben",), 80, 0),
        AddVehicle(replace(CAR, name="sedan"), "Orc", ("Imp",), quarry_speed, lead),
    )


def end_round(game):
    return game.apply_action(EndTurn(), EndTurn())


def test_quarry_escapes_when_a_round_ends_at_the_gap():
    game = end_round(create_chase(quarry_speed=100).apply_action(SetEscapeGap("sedan", 120)))
    assert game["sedan"].position - game["van"].position == 60
    end_round(game)
    assert [vehicle.name for vehicle in game.state.vehicles.values()] == ["van"]
    assert game["Orc"].out and game["Imp"].out and not game["Aki"].out
    assert game.get_events(events.FightDecided) == [events.FightDecided("Players", (game["Orc"].ref, game["Imp"].ref))]
    assert turns.get_winning_side(game.fight.fighters) is None


@pytest.mark.parametrize("action", [Heal(("Orc", "Imp")), EditField(("Orc", "Imp"), "out", False)])
def test_crew_that_the_gm_brings_back_can_be_defeated(action):
    game = end_round(create_chase(lead=500).apply_action(SetEscapeGap("sedan", 10)))
    game.apply_action(action, Yield("Orc"), Yield("Imp"))
    assert turns.get_winning_side(game.fight.fighters) == "Players"


def test_escape_ends_a_hold_aboard():
    game = create_chase(lead=500).apply_action(SetEscapeGap("sedan", 10), EndTurn())
    game.apply_action(UseManoeuvre("Orc", "Grab", ("Imp",)), EndTurn(), attack=HIT)
    assert (game["Orc"].has_escaped, game["Orc"].captive_id, game["Imp"].holder_id) == (True, None, None)


def test_enemy_aboard_prevents_the_escape():
    game = create_chase(quarry_speed=160).apply_action(SetEscapeGap("sedan", 10))
    end_round(game.apply_action(Leap("Ben", "sedan"), check=1))
    assert game["sedan"].position == 480 and not game["Orc"].out


def test_gap_of_zero_prevents_the_escape():
    game = create_chase(lead=500).apply_action(SetEscapeGap("sedan", 10), SetEscapeGap("sedan", 0))
    assert not end_round(game)["Orc"].out


def test_escape_of_the_last_active_fighters_ends_the_round():
    game = create_chase(lead=500).apply_action(SetEscapeGap("sedan", 10), SetAway(("Aki", "Ben")), EndTurn())
    assert game["Orc"].out and game.state.round == 2


def test_leaper_takes_a_free_wheel_and_ends_the_escape():
    game = create_chase().apply_action(SetEscapeGap("sedan", 10), EndTurn(), Yield("Orc"), EndTurn())
    game.apply_action(Leap("Ben", "sedan"), check=1)
    assert (game["sedan"].driver, game["sedan"].escape_gap) == (game["Ben"].id, 0)


def test_boarding_a_moving_enemy_needs_a_leap_only_with_an_escape_gap():
    game = create_chase().apply_action(SetEscapeGap("sedan", 10))
    assert game.get_error_reason(Embark("Ben", "sedan")) == "chase.must_leap"
    game = create_chase().apply_action(Embark("Ben", "sedan"))
    assert game["Ben"].vehicle_id == game["sedan"].id


def test_house_rule_removes_the_escape_gap():
    assert create_chase(manoeuvres=False).get_error_reason(SetEscapeGap("sedan", 10)) == "manoeuvres_off"


def test_full_auto_cannot_aim_at_a_tyre():
    action = Attack("Ben", ("sedan",), aim=Aim.TYRE, mode=FireMode.AUTO)
    assert create_chase().get_error_reason(action) == "cannot_aim.auto"


def test_healing_replaces_tyres():
    game = create_chase().apply_action(Attack("Ben", ("sedan",), aim=Aim.TYRE), attack=HIT, check=HIT)
    assert game["sedan"].cruising_speed == 40
    assert game.apply_action(Heal(("sedan",)))["sedan"].cruising_speed == 80


def test_house_rules_override_the_ram():
    game = create_chase(lead=20)
    game.fight = replace(game.fight, rules=rulebook.build_rulebook([{"chases": {"level": 20, "ram_armour": 5}}]))
    game.apply_action(Ram("Aki", "sedan"), check=[HIT, HIT])
    assert game["sedan"].damage == 5 * 3 + 8 - 3


@pytest.mark.parametrize("action", [Ram("Aki", "sedan"), Leap("Aki", "sedan"), SetSpeed("Aki", 0), Disembark("Aki")])
def test_held_fighter_cannot_drive_or_get_out(action):
    game = create_chase()
    game.fight.fighters[game["Aki"].id] = replace(game["Aki"], holder_id=game["Ben"].id)
    assert game.get_error_reason(action) == "held"
