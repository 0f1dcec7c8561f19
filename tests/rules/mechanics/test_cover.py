"""Cover after attacking and moving (G2)."""

import pytest
from msgspec.structs import replace

from rules.ai.forecast import run_forecast
from rules.core.enums import Cover
from rules.model import events
from rules.model.actions import AddVehicle, Attack, Disembark, Embark, EndTurn, Move, Pass, TakeCover
from rules.model.vehicle import VehicleModel
from tests.support.rules_game import MISS, RulesFixture, make_troop
from tests.support.sample_fights import make_sheet

SHOT, RETURN_FIRE = Attack("Aki", ("Sniper",)), Attack("Sniper", ("Aki",))


def create_game(**options):
    game = RulesFixture(make_sheet("Aki", "pistol"), make_sheet("Ben"), make_troop("Sniper", "rifle", **options))
    return game.set_fields("Aki", standing_order="dodge").apply_action(TakeCover("Aki", Cover.FULL, 50))


def test_an_attacker_has_partial_cover_until_its_next_turn():
    game = create_game().apply_action(SHOT, attack=MISS)
    assert game.get_error_reason(TakeCover("Aki", Cover.FULL)) == "exposed"
    game.apply_action(Pass("Ben"))
    assert game.get_error_reason(TakeCover("Aki", Cover.FULL)) == "exposed"
    game.apply_action(RETURN_FIRE, attack=MISS)
    assert events.Modifier("cover", -3) in game.get_events(events.AttackRolled)[0].check.modifiers
    assert game.turn == (2, ["Aki", "Ben"]) and game["Aki"].effective_cover is Cover.FULL
    assert game.apply_action(EndTurn()).get_error_reason(RETURN_FIRE) == "no_line"


@pytest.mark.parametrize("cover", [Cover.NONE, Cover.PARTIAL])
def test_leaving_full_cover_before_attacking_does_not_avoid_exposure(cover):
    game = create_game().apply_action(TakeCover("Aki", cover), SHOT, attack=MISS)
    assert game.get_error_reason(TakeCover("Aki", Cover.FULL)) == "exposed"
    assert game.apply_action(EndTurn(), EndTurn())["Aki"].effective_cover is cover
    assert game.apply_action(TakeCover("Aki", Cover.FULL))["Aki"].effective_cover is Cover.FULL


def test_an_ambusher_stays_exposed_through_the_turn_whose_action_it_spent():
    game = create_game(hidden=True).set_fields("Sniper", cover="full").set_fields("Ben", standing_order="dodge")
    game.apply_action(Attack("Sniper", ("Ben",)), EndTurn(), attack=MISS)
    assert game.turn == (2, ["Aki", "Ben"]) and game["Sniper"].effective_cover is Cover.PARTIAL
    assert game.apply_action(EndTurn())["Sniper"].effective_cover is Cover.FULL


def test_the_gm_can_set_full_cover_on_an_exposed_fighter():
    game = create_game().apply_action(SHOT, attack=MISS).set_fields("Aki", cover="full")
    assert game.get_events(events.FieldEdited)[0].old == "partial" and game["Aki"].effective_cover is Cover.FULL


@pytest.mark.parametrize(
    ("action", "rolls"),
    [(Move("Aki", 1), {}), (replace(SHOT, weapon="punch", distance=3), {"attack": MISS}), (Embark("Aki", "car"), {})],
)
def test_moving_removes_cover(action, rolls):
    game = create_game().apply_action(AddVehicle(VehicleModel("car"))).apply_action(action, **rolls)
    assert (game["Aki"].cover, game["Aki"].cover_durability) == (Cover.NONE, None)
    assert (game.last_events[1].action_key, game.last_events[1].variant) == ("cover", "none")


def test_disembarking_removes_cover():
    game = create_game().apply_action(
        AddVehicle(VehicleModel("car"), "Aki"), TakeCover("Aki", Cover.FULL), Disembark("Aki")
    )
    assert game["Aki"].cover is Cover.NONE


def test_full_cover_does_not_beat_three_snipers():
    game = RulesFixture(make_sheet("Aki", "pistol"), make_troop("Sniper", "rifle", 3, shoot=8, position=60)).set_fields(
        "Aki", position=0
    )
    assert (
        run_forecast(game.apply_action(TakeCover("Aki", Cover.FULL)).fight, seed=1, playouts=200).wins["Enemies"] > 180
    )
