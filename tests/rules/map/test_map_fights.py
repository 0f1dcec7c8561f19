"""Placement, moves, doors, attacks and the default policy on a map."""

from random import Random

import pytest
from msgspec.structs import replace

from rules.core.enums import Cover, FireMode, Posture, Standing
from rules.dice.sources import RandomDice
from rules.engine.destinations import MAX_DESTINATIONS, list_destinations
from rules.engine.dispatch import apply_action, is_allowed
from rules.mechanics import turns
from rules.mechanics.troops import build_encounter
from rules.model import actions
from rules.model.battle_map import BattleMap, Terrain
from rules.model.cells import parse_cell as cell
from rules.model.encounters import build_add_action
from rules.model.events import AttackRolled, BlowLanded, Moved
from rules.model.vehicle import VehicleModel
from tests.support.maps import start_map_fight
from tests.support.rules_game import HIT, MISS, RulesFixture, make_troop
from tests.support.sample_fights import make_sheet

AKI, GUNNER = make_sheet("Aki", "sword"), make_sheet("Aki", "pistol")
BANDIT = make_troop("Bandit", "sword")
TWO_ROOMS = ("1..#..2", "...+...", "...#...")
CORRIDOR = ("1" + "." * 38 + "2",)


def get_cells(game):
    return {fighter.name: fighter.cell and fighter.cell.name for fighter in game.fight.fighters.values()}


def get_modifiers(game):
    return {modifier.reason: modifier.value for modifier in game.get_events(AttackRolled)[0].check.modifiers}


def test_fighters_start_in_their_sides_area_and_lose_their_cell_on_leaving():
    game = start_map_fight(TWO_ROOMS, AKI, BANDIT)
    game.apply_action(actions.Join(make_sheet("Ren"), approved=True), actions.AddNpcs((make_troop("Wolf"),)))
    assert get_cells(game) == {"Aki": "A1", "Bandit": "G1", "Ren": "B1", "Wolf": "G2"}
    assert get_cells(game.apply_action(actions.Leave("Ren")))["Ren"] is None
    assert set(get_cells(game.apply_action(actions.ClearMap())).values()) == {None}


def test_unmarked_start_areas_are_in_the_largest_region():
    game = start_map_fight((".#.....#.",), AKI, BANDIT)
    assert get_cells(game) == {"Aki": "C1", "Bandit": "G1"}


def test_painting_a_wall_moves_the_fighter_out_of_it():
    game = start_map_fight(TWO_ROOMS, AKI, BANDIT)
    game.apply_action(actions.PaintTerrain(Terrain.SOLID, cell("A3"), cell("A1")))
    assert (game.state.battle_map.rows[1], game["Aki"].cell.name) == ("#..+...", "B1")


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (actions.MoveTo("Aki", cell("H1")), "map.outside"),
        (actions.MoveTo("Aki", cell("D1")), "map.solid"),
        (actions.MoveTo("Aki", cell("A1")), "map.already_there"),
        (actions.MoveTo("Aki", cell("G1")), "map.occupied"),
        (actions.MoveTo("Aki", cell("E2")), "map.no_path"),
        (actions.MoveTo("Bandit", cell("F1")), "not_your_turn"),
        (actions.Move("Aki", 3), "map.needs_destination"),
        (actions.Attack("Aki", ("Bandit",)), "map.no_approach"),
        (actions.UseDoor("Aki"), "map.no_door_in_reach"),
        (actions.TakeCover("Aki", Cover.FULL), "map.decides_cover"),
        (actions.EditField(("Aki",), "position", 3), "map.decides_position"),
        (actions.AddVehicle(VehicleModel("Car")), "map.no_vehicles"),
        (actions.PlaceFighters(("Aki",), cell("G1")), "map.occupied"),
        (actions.SetDoor(cell("A1")), "map.no_door"),
        (actions.SetFog(False), "map.fog_off"),
        (actions.LoadMap(BattleMap(rows=(".#",))), "map.full"),
    ],
)
def test_refusal_names_its_cause(action, reason):
    assert start_map_fight(TWO_ROOMS, AKI, BANDIT).get_error_reason(action) == reason


def test_move_beyond_walking_distance_is_a_run():
    game = start_map_fight(CORRIDOR, AKI, BANDIT).apply_action(actions.MoveTo("Aki", cell("K1")))
    assert (game.turn, game.state.last_move.path) == ((1, ["Aki"]), (cell("A1"), cell("K1")))
    error = game.get_error(actions.MoveTo("Aki", cell("AF1")))
    assert (error.reason, error.params["distance"], error.params["most"]) == ("map.too_far", 42, 40)
    game.apply_action(actions.MoveTo("Aki", cell("L1")))
    assert (game.get_events(Moved)[0].ran, game.turn) == (True, (1, ["Bandit"]))


def test_move_toward_a_fighter_stops_in_reach_and_negative_metres_retreat():
    game = start_map_fight(CORRIDOR, AKI, BANDIT, Aki="D1", Bandit="H1")
    assert game.apply_action(actions.Move("Aki", -4, "Bandit"))["Aki"].cell.name == "B1"
    assert game.apply_action(actions.Move("Aki", toward="Bandit"))["Aki"].cell.name == "G1"


def test_short_moves_do_not_pass_a_guard():
    game = start_map_fight(("..#..", ".....", "..#.."), AKI, BANDIT, Aki="A2", Bandit="D1")
    game.apply_action(actions.MoveTo("Aki", cell("D2")))
    assert game.get_error_reason(actions.MoveTo("Aki", cell("E3"))) == "map.halted"
    game.apply_action(actions.EndTurn(), actions.EndTurn(), actions.MoveTo("Aki", cell("E3")))
    assert game["Aki"].cell.name == "E3"


def test_door_is_free_to_use_unless_locked_or_occupied():
    game = start_map_fight(TWO_ROOMS, AKI, BANDIT, Aki="C2").apply_action(actions.SetDoor(cell("D2"), is_locked=True))
    assert game.get_error_reason(actions.UseDoor("Aki")) == "map.locked"
    game.apply_action(actions.SetDoor(cell("D2"), is_locked=False), actions.UseDoor("Aki"))
    game.apply_action(actions.MoveTo("Aki", cell("D2")))
    assert (game.turn, game.get_error_reason(actions.UseDoor("Aki"))) == ((1, ["Aki"]), "map.in_doorway")


def test_melee_closes_in_before_the_defence_is_chosen():
    game = start_map_fight(CORRIDOR, AKI, BANDIT, Bandit="F1").apply_action(actions.EndTurn())
    game.apply_action(actions.Attack("Bandit", ("Aki",)))
    assert (game["Bandit"].cell.name, game.get_events(Moved)[0].metres) == ("B1", 8)
    game.apply_action(actions.Defend("Aki", Standing.DODGE), attack=[MISS])
    assert (len(game.get_events(AttackRolled)), game.get_events(Moved)) == (1, [])


def test_shot_takes_distance_and_cover_from_the_map_unless_typed():
    rows = ("1" + "." * 37 + "=2",)
    game = start_map_fight(rows, GUNNER, BANDIT).apply_action(actions.Attack("Aki", ("Bandit",)), attack=[MISS])
    (event,) = game.get_events(AttackRolled)
    assert (event.distance, event.map_cover, event.shot_cells) == (78, Cover.PARTIAL, (cell("A1"), cell("AN1")))
    assert {"range", "cover"} <= get_modifiers(game).keys()
    assert (game.state.last_shot.target, game.state.last_shot.is_hit) == (cell("AN1"), False)
    typed_attack = actions.Attack("Aki", ("Bandit",), distance=5, cover=Cover.NONE)
    game = start_map_fight(rows, GUNNER, BANDIT).apply_action(typed_attack, attack=[MISS])
    assert get_modifiers(game).keys() == {"shoot"}


def test_shot_through_a_door_meets_its_durability():
    game = start_map_fight(TWO_ROOMS, GUNNER, BANDIT, Aki="A2", Bandit="G2")
    assert game.get_error_reason(actions.Attack("Aki", ("Bandit",))) == "no_line.map"
    game.apply_action(actions.Attack("Aki", ("Bandit",), pierce=True), attack=[HIT])
    assert game.get_events(BlowLanded)[0].calculation.cover == 3


def test_attacker_that_lies_down_again_is_only_partly_hidden():
    game = start_map_fight(("1=...2",), GUNNER, make_troop("Bandit", "pistol"))
    game.apply_action(actions.Attack("Aki", ("Bandit",)), actions.TakePosture("Aki", Posture.PRONE), attack=[MISS])
    assert is_allowed(game.fight, actions.Attack(game["Bandit"].id, (game["Aki"].id,)))
    game.apply_action(actions.EndTurn(), actions.EndTurn())
    assert game.get_error_reason(actions.Attack("Bandit", ("Aki",))) == "no_line.map"


def test_full_auto_needs_its_targets_within_the_arc():
    entrants = (make_sheet("Aki", "submachine gun"), BANDIT, make_troop("Wolf"))
    game = start_map_fight((".....",) * 3, *entrants, Aki="C3", Bandit="A1", Wolf="E2")
    attack = actions.Attack("Aki", ("Bandit", "Wolf"), mode=FireMode.AUTO)
    assert game.get_error_reason(attack) == "bad_mode.arc"
    game.apply_action(actions.PlaceFighters(("Wolf",), cell("E1")), attack, attack=[MISS, MISS])
    assert len(game.get_events(AttackRolled)) == 2


@pytest.mark.parametrize("weapon", ["sword", "pistol"])
def test_volley_opens_a_door_and_attacks_in_one_step(weapon):
    game = start_map_fight(TWO_ROOMS, AKI, make_troop("Bandit", weapon)).set_fields("Aki", standing_order="best")
    game.apply_action(actions.EndTurn(), actions.Volley(), attack=[MISS])
    assert (game.state.battle_map.rows[1], game.turn) == (".../...", (2, ["Aki"]))


@pytest.mark.parametrize("has_fog", [False, True])
def test_default_policy_finishes_a_fight_across_rooms(has_fog):
    rows = ("1.#....#..", "..+.=..#..", "..#..=.+..", "..#....#.2")
    troops = [make_troop(weapon, weapon, 2, side=side) for weapon, side in (("sword", "Red"), ("pistol", "Blue"))]
    fight = RulesFixture(*troops, begin=False).apply_action(actions.Begin()).fight
    dice = RandomDice(Random(0))
    fight, _ = apply_action(fight, actions.LoadMap(BattleMap(rows=rows), has_fog), dice)
    while len(turns.get_fighting_sides(fight.fighters)) > 1:
        fight, _ = apply_action(fight, actions.PlayTurn(), dice)
        assert fight.state.round < 40


def test_encounter_keeps_its_map_and_cells():
    original = start_map_fight(TWO_ROOMS, AKI, replace(BANDIT, count=2), has_fog=True, Aki="B3", **{"Bandit 2": "E3"})
    encounter = build_encounter(original.fight.fighters.values(), {}, original.state)
    assert [(troop.count, troop.hidden) for troop in encounter.troops] == [(2, False)]
    restored = RulesFixture(AKI, begin=False).apply_action(build_add_action(encounter, "en"))
    assert (get_cells(restored), restored.state.battle_map) == (get_cells(original), original.state.battle_map)
    assert restored["Bandit 2"].hidden
    joined_later = RulesFixture(begin=False).apply_action(build_add_action(encounter, "en"), actions.Join(AKI))
    assert get_cells(joined_later) == get_cells(original)


def test_destinations_cover_each_purpose_and_are_legal():
    rows = ("..........", "...=......", ".......=..", "####+#####", "..........")
    game = start_map_fight(rows, GUNNER, BANDIT, Aki="B3", Bandit="I3")
    destinations = list_destinations(game.fight, game["Aki"])
    by_purpose = {destination.purpose: destination for destination in reversed(destinations)}
    assert {purpose: destination.cell.name for purpose, destination in by_purpose.items()} == {
        "cover": "C2",
        "melee": "H2",
        "shot": "H1",
        "away": "A1",
        "door": "E3",
    }
    assert by_purpose["cover"][-3:] == (cell("D2"), 1, 1)
    assert len(destinations) <= MAX_DESTINATIONS
    for destination in destinations:
        _, events = apply_action(game.fight, actions.MoveTo(game["Aki"].id, destination.cell), RandomDice(Random(0)))
        assert (events[0].metres, events[0].ran) == (destination.metres, destination.is_run)
