"""Vehicles: boarding, speed, driving checks, chases and crashes (V)."""

import pytest

from rules.core.enums import Aim, Defence, Manoeuvre, Posture, Surface, Weather
from rules.model import events
from rules.model.actions import (
    AddVehicle,
    ApplyCrashDamage,
    ApplyDamage,
    Attack,
    Disembark,
    Drive,
    Embark,
    EndTurn,
    Load,
    Move,
    Overtake,
    RemoveEntities,
    SetScene,
    SetSpeed,
)
from rules.model.vehicle import VehicleModel
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer, redact_events
from tests.support.rules_game import HIT, MISS, RulesFixture, make_troop
from tests.support.sample_fights import make_sheet

CAR = VehicleModel("car", cruise=60, load=10, seats=2, turning=1, durability=20, armour=3)


def create_chase(speed=60):
    game = RulesFixture(
        make_sheet("Aki", acrobatics=3), make_sheet("Ben", "pistol"), make_sheet("Cho"), make_troop("Orc", acrobatics=6)
    )
    return game.apply_action(AddVehicle(CAR, "Aki", ("Ben",), speed, 0), AddVehicle(CAR, "Orc", (), speed, 20))


def get_chance(game, event_type):
    return game.get_events(event_type)[0].check.chance


def test_seats_and_load_are_limited_and_boarding_is_an_action():
    game = create_chase(0)
    assert game.get_error_reason(Embark("Cho", "car")) == "no_seat"
    assert game.apply_action(Load("Ben", 10)).get_error_reason(Load("Ben", 1)) == "bad_load"
    assert game.get_error_reason(Move("Ben", 1)) == "aboard"
    assert game.get_error_reason(Embark("Cho", "car 2", drive=True)) == "wheel_taken"
    assert game.apply_action(Disembark("Ben"), Embark("Cho", "car")).turn == (1, ["Aki", "Ben"])
    assert game["Ben"].position == 0


def test_speed_changes_are_free_and_limited_by_the_rounds_starting_speed():
    game = create_chase(0).apply_action(Overtake("Aki"), SetSpeed("Aki", 60))
    assert game.get_error(SetSpeed("Aki", 61)).params == {"slowest": 0, "fastest": 60}
    assert game.get_error_reason(SetSpeed("Ben", 10)) == "not_driver"
    game.apply_action(EndTurn(), EndTurn(), SetSpeed("Aki", 90), EndTurn(), EndTurn())
    assert game["car"].position == 90 + 225


def test_a_failed_check_allows_only_braking_until_recovery():
    game = create_chase().apply_action(SetScene(weather=Weather.RAIN), Drive("Aki", Manoeuvre.TURN), check=MISS)
    assert get_chance(game, events.CheckRolled) == 80
    assert game.get_error(SetSpeed("Aki", 61)).suggested_action.manoeuvre is Manoeuvre.RECOVER
    game.apply_action(SetSpeed("Aki", 30), EndTurn(), EndTurn())
    assert game.get_error_reason(Drive("Aki")) == "out_of_control"
    assert not game.apply_action(Drive("Aki", Manoeuvre.RECOVER), check=HIT)["car"].out_of_control
    assert game.apply_action(SetScene(Surface.DIRT)).get_error_reason(SetSpeed("Aki", 40)) == "impassable"


def test_the_winner_of_a_chase_gains_a_fifth_and_the_loser_keeps_control():
    game = create_chase().apply_action(Drive("Aki", rival="car 2"), check=MISS)
    assert get_chance(game, events.CheckRolled) == 20
    assert (game["car"].position, game["car 2"].position, game["car"].out_of_control) == (0, 20 + 36, False)


def test_a_moving_vehicle_without_an_able_driver_loses_control():
    assert create_chase().set_fields("Aki", stunned=True)["car"].out_of_control
    assert create_chase().apply_action(RemoveEntities(("Aki",)))["car"].out_of_control
    assert not create_chase(0).apply_action(Disembark("Aki"))["car"].out_of_control


def test_the_driver_dodges_for_a_moving_vehicle_only():
    assert get_chance(create_chase().apply_action(Attack("Ben", ("car 2",)), attack=MISS), events.AttackRolled) == 40
    parked = create_chase(0).apply_action(Attack("Ben", ("car 2",)), attack=HIT)
    assert parked.get_events(events.AttackRolled)[0].defence is Defence.NONE and parked["car 2"].damage == 4


def test_occupants_have_partial_cover_with_the_vehicles_armour():
    assert get_chance(create_chase().apply_action(Attack("Ben", ("Orc",)), attack=MISS), events.AttackRolled) == 10
    game = create_chase().apply_action(Attack("Ben", ("Orc",), pierce=True), attack=HIT)
    assert get_chance(game, events.AttackRolled) == 40 and game.get_events(events.BlowLanded)[0].calculation.damage == 4


def test_crash_damage_can_be_applied_only_once():
    game = create_chase().apply_action(ApplyDamage(("car", "car"), 24), ApplyCrashDamage("car"), location=[10, 10])
    assert game["car"].damage == 21 and [event.power for event in game.get_events(events.BlowLanded)] == [12, 12]
    assert game.get_error_reason(ApplyCrashDamage("car")) == "stale.crash"
    assert game.get_error_reason(SetSpeed("Aki", 10)) == "wrecked"


def test_a_vehicle_with_only_hidden_occupants_is_hidden():
    game = RulesFixture(make_sheet("Aki"), make_troop("Lurker", "pistol", 2, hidden=True))
    game.apply_action(AddVehicle(CAR, "Lurker 1", ("Lurker 2",), 30))
    assert not redact_events(game.last_events, Viewer()) and not FightView(game.fight, Viewer()).vehicles
    passenger_view = FightView(game.fight, Viewer(owned_ids=frozenset({game["Lurker 2"].id})))
    assert [vehicle.driver for vehicle in passenger_view.vehicles.values()] == [None]
    game.apply_action(Attack("Lurker 2", ("Aki",)))
    assert len(FightView(game.fight, Viewer()).fighters) == 3 and not game["car"].hidden


def get_positions(game):
    return [vehicle.position for vehicle in game.state.vehicles.values()]


def test_a_pursuer_that_wins_a_check_stops_level_and_stays_the_pursuer():
    game = create_chase().apply_action(Drive("Aki", rival="car 2"), check=HIT)
    assert get_positions(game) == [20, 20] and game.get_events(events.Moved)[0].metres == 20
    assert get_positions(game.apply_action(EndTurn(), Drive("Orc", rival="car"), check=MISS)) == [200, 200]
    assert get_positions(game.apply_action(Drive("Aki", rival="car 2"), check=MISS)) == [200, 236]


def test_a_faster_pursuer_stays_level_until_its_driver_overtakes():
    game = create_chase().apply_action(SetSpeed("Aki", 90), EndTurn(), EndTurn())
    assert get_positions(game) == [200, 200]
    assert get_positions(game.apply_action(Overtake("Aki"), Overtake("Aki", enabled=False), EndTurn(), EndTurn())) == [
        380,
        380,
    ]
    assert game.get_error_reason(Overtake("Ben")) == "not_driver"
    assert (
        get_positions(game.apply_action(Overtake("Aki"), EndTurn(), EndTurn())) == [650, 560]
        and not game["car"].overtaking
    )


def create_chase_without_positions():
    game = RulesFixture(make_sheet("Aki"), make_troop("Orc"))
    return game.apply_action(AddVehicle(CAR, "Aki", (), 100), AddVehicle(CAR, "Orc", (), 40))


@pytest.mark.parametrize(("roll", "expected"), [(HIT, [120, 120]), (MISS, [144, 144])])
def test_the_initiator_of_a_level_chase_is_the_pursuer(roll, expected):
    game = create_chase_without_positions().apply_action(Drive("Aki", rival="car 2"), EndTurn(), check=roll)
    assert get_positions(game) == expected
    assert (game["car"].quarry, game["car 2"].quarry) == (game["car 2"].id, None)


def test_the_initiator_of_a_level_chase_takes_the_lead_by_overtaking():
    game = create_chase_without_positions()
    game.apply_action(Overtake("Aki"), Drive("Aki", rival="car 2"), EndTurn(), check=HIT)
    assert get_positions(game) == [360, 120]


def test_a_quarry_that_initiates_a_level_check_remains_the_quarry():
    game = create_chase_without_positions()
    game.apply_action(Drive("Aki", rival="car 2"), Drive("Orc", rival="car"), check=[HIT, HIT])
    assert get_positions(game) == [144, 144]
    assert (game["car"].quarry, game["car 2"].quarry) == (game["car 2"].id, None)


def test_an_overtaken_vehicle_becomes_the_pursuer():
    game = create_chase().apply_action(Overtake("Aki"), Drive("Aki", rival="car 2"), check=HIT)
    assert get_positions(game) == [36, 20]
    assert get_positions(game.apply_action(EndTurn(), Drive("Orc", rival="car"), check=HIT)) == [216, 216]


def test_a_chain_of_pursuers_is_limited_by_its_leader():
    game = create_chase().apply_action(AddVehicle(CAR, "Cho", (), 10, 40), EndTurn(), EndTurn())
    assert get_positions(game) == [70, 70, 70]


def test_a_pursuer_stops_level_with_a_quarry_that_was_wrecked():
    game = create_chase().apply_action(EndTurn(), EndTurn(), ApplyDamage(("car 2",), 30), EndTurn(), EndTurn())
    assert get_positions(game) == [200, 200]


@pytest.mark.parametrize("driver", [None, "Ben", "Lurker"])
def test_an_empty_allied_or_hidden_vehicle_is_not_a_quarry(driver):
    game = RulesFixture(make_sheet("Aki"), make_sheet("Ben"), make_troop("Lurker", hidden=True))
    game.apply_action(AddVehicle(CAR, "Aki", (), 60, 0), AddVehicle(CAR, driver, (), 0, 20), EndTurn())
    assert get_positions(game) == [180, 20]


def test_an_occupant_falls_only_after_leaving_the_vehicle():
    game = create_chase(0).apply_action(
        ApplyDamage(("Aki",), 10, part=Aim.LEFT_LEG), ApplyDamage(("Ben",), 1, part=Aim.HEAD)
    )
    assert not game.get_events(events.CheckRolled) and [
        event.condition for event in game.get_events(events.ConditionChanged)
    ] == ["disabled"]
    game.apply_action(Embark("Aki", "car", drive=False)).set_fields("Orc", unconscious=True)
    assert {game[name].posture for name in ("Aki", "Ben", "Orc")} == {Posture.STANDING}
    game.apply_action(Disembark("Aki"), Disembark("Ben"), RemoveEntities(("car 2",)))
    assert [game[name].posture for name in ("Aki", "Ben", "Orc")] == [Posture.PRONE, Posture.STANDING, Posture.PRONE]


def test_hidden_passengers_do_not_count_against_the_seats():
    game = RulesFixture(
        make_sheet("Aki"), make_sheet("Ben"), make_troop("Orc"), make_troop("Lurker", count=2, hidden=True)
    )
    assert game.get_error_reason(AddVehicle(CAR, "Orc", ("Lurker 1", "Lurker 2"))) == "no_seat"
    game.apply_action(AddVehicle(CAR, "Orc", ("Lurker 1",)), Embark("Aki", "car"))
    assert game["Aki"].vehicle_id == game["Lurker 1"].vehicle_id == game["car"].id and game["Lurker 1"].hidden
    assert game.get_error_reason(Embark("Ben", "car")) == "no_seat"


def test_a_hidden_driver_is_not_named_to_a_hidden_player_aboard():
    game = RulesFixture(make_sheet("Aki"), make_sheet("Ben"), make_troop("Lurker", hidden=True)).set_fields(
        "Aki", hidden=True
    )
    game.apply_action(AddVehicle(CAR, "Lurker", ("Aki",)), Embark("Aki", "car", drive=True))
    assert game["car"].driver == game["Aki"].id and game["Lurker"].hidden
