"""Troops with vehicles and cover, and the players' starting position."""

import pytest
from msgspec.structs import replace

from rules.core.enums import Cover
from rules.mechanics.troops import build_encounter
from rules.model.actions import AddNpcs
from rules.model.catalogue import Troop
from rules.model.encounters import build_add_action
from rules.model.sheet import Sheet
from rules.model.vehicle import VehicleModel
from tests.support.rules_game import RulesFixture

BIKE = VehicleModel("bike", cruise=50, seats=2)
RIDERS = Troop(Sheet("Rider"), 3, position=40, vehicle=BIKE, speed=30)


def list_crews(game):
    fighters = game.fight.fighters
    return [
        (
            fighters[vehicle.driver].name,
            [fighter.name for fighter in fighters.values() if fighter.vehicle_id == vehicle.id],
        )
        for vehicle in game.state.vehicles.values()
    ]


def test_troops_share_vehicles_and_overflow_into_new_ones():
    gunner = replace(RIDERS, sheet=Sheet("Gunner"), count=1)
    game = RulesFixture(begin=False).apply_action(AddNpcs((RIDERS, gunner)))
    assert list_crews(game) == [("Rider 1", ["Rider 1", "Rider 2"]), ("Rider 3", ["Rider 3", "Gunner"])]
    assert [(vehicle.position, vehicle.speed) for vehicle in game.state.vehicles.values()] == [(40, 30)] * 2


@pytest.mark.parametrize("changes", [{"side": "Police"}, {"hidden": True}, {"position": 0}, {"speed": 0}])
def test_troops_with_different_placement_get_separate_vehicles(changes):
    rider = replace(RIDERS, count=1)
    game = RulesFixture(begin=False).apply_action(AddNpcs((rider, replace(rider, **changes))))
    assert [vehicle.hidden for vehicle in game.state.vehicles.values()] == [False, "hidden" in changes]


def test_exceeding_the_vehicle_limit_is_refused():
    assert RulesFixture(begin=False).get_error_reason(AddNpcs((replace(RIDERS, count=41),))) == "too_many.vehicles"


def test_player_position_applies_only_to_players_without_one():
    game = RulesFixture(Sheet("Aki"), Sheet("Ben"), begin=False).set_fields("Ben", position=7)
    game.apply_action(AddNpcs((Troop(Sheet("Orc")),), player_position=0))
    assert [fighter.position for fighter in game.fight.fighters.values()] == [0, 7, None]


def test_encounter_built_from_a_fight_recreates_its_crews_and_cover():
    archer = Troop(Sheet("Archer"), cover=Cover.PARTIAL, cover_durability=4)
    original = RulesFixture(RIDERS, archer, begin=False)
    encounter = build_encounter(original.fight.fighters.values(), original.state.vehicles)
    game = RulesFixture(begin=False).apply_action(build_add_action(encounter, "en"))
    assert [len(crew) for _, crew in list_crews(game)] == [2, 1]
    assert [(vehicle.position, vehicle.speed) for vehicle in game.state.vehicles.values()] == [(40, 30)] * 2
    assert (game["Archer"].cover, game["Archer"].cover_durability) == (Cover.PARTIAL, 4)


@pytest.mark.parametrize(("is_enabled", "expected"), [(True, [300, 300]), (False, [0, 0])])
def test_encounter_keeps_the_escape_gap_unless_manoeuvres_are_off(is_enabled, expected):
    original = RulesFixture(replace(RIDERS, escape_gap=300), begin=False)
    encounter = build_encounter(original.fight.fighters.values(), original.state.vehicles)
    game = RulesFixture(begin=False, manoeuvres=is_enabled).apply_action(build_add_action(encounter, "en"))
    assert [vehicle.escape_gap for vehicle in game.state.vehicles.values()] == expected
