"""Area attacks and smoke (X7, X8). Single rolls are in cases/manoeuvres.toml."""

import pytest
from msgspec import convert
from msgspec.structs import replace

from rules.core.enums import Defence, Posture, Standing
from rules.mechanics import attacks
from rules.model import actions
from rules.model.actions import Attack, Defend, EndTurn, UseManoeuvre
from rules.model.battle_map import BattleMap
from rules.model.cells import parse_cell
from rules.model.events import AreaPlaced, BlastResolved, SmokeCleared
from rules.model.manoeuvres import CombatManoeuvre
from rules.visibility.redaction import Viewer, redact_events
from tests.support.maps import start_map_fight
from tests.support.rules_game import HIT, MISS, RulesFixture, make_troop
from tests.support.sample_fights import make_sheet

TORSO_ROLL = 10


def make_thrower(grenade="grenade"):
    sheet = make_sheet("Aki", grenade)
    return replace(sheet, gear=sheet.gear + make_sheet("", "pistol").gear)


def get_rolls(count, **rolls):
    return {"area": HIT, "blast_dodge": [MISS] * count, "location": [TORSO_ROLL] * count, **rolls}


def get_divisors(game):
    return {event.subject.name: event.divisor for event in game.get_events(BlastResolved)}


def start_line_fight(thrower, *positions):
    troops = (make_troop(f"At {position}", position=position) for position in positions)
    return RulesFixture(thrower, *troops).set_fields("Aki", position=0)


def test_grenade_needs_no_drawing_is_used_up_and_weakens_with_distance():
    game = start_line_fight(make_thrower(), 15, 18, 21, 27, 28)
    game.apply_action(Attack("Aki", ("At 15",), "grenade"), **get_rolls(4))
    assert get_divisors(game) == {"At 15": 1, "At 18": 1, "At 21": 2, "At 27": 4}
    assert [(item.weapon.name, item.place) for item in game["Aki"].gear] == [("pistol", "held")]


def test_miss_scatters_the_area():
    game = start_line_fight(make_thrower(), 15, 21)
    game.apply_action(UseManoeuvre("Aki", "grenade", ("At 15",)), **get_rolls(2, area=MISS, scatter=1))
    assert get_divisors(game) == {"At 15": 2, "At 21": 1}


def test_each_player_gets_one_prompt_even_if_the_thrower_dies():
    game = RulesFixture(make_sheet("Aki"), make_sheet("Ren"), make_troop("Orc", "grenade")).apply_action(EndTurn())
    game.apply_action(UseManoeuvre("Orc", "grenade", ("Aki", "Ren")), area=HIT)
    defences = [
        attacks.list_allowed_defences(game.fight.rules, game.fight.fighters, prompt) for prompt in game.state.prompts
    ]
    assert defences == [[Defence.DODGE, Defence.NONE, Defence.DIVE]] * 2
    assert game.get_error_reason(Defend("Aki", Standing.PARRY)) == "cannot_defend.blast"
    game.set_fields("Orc", wounds=["dead"])
    game.apply_action(Defend("Aki", Standing.DIVE), blast_dodge=50, location=TORSO_ROLL)
    assert (game.get_events(BlastResolved)[0].power, game["Aki"].posture) == (7, Posture.PRONE)
    assert len(game.state.prompts) == 1


def test_walls_stop_a_blast_a_throw_and_a_scatter():
    rows = ("..........#..",)
    game = start_map_fight(rows, make_thrower(), make_troop("Orc", count=2), Aki="A1", **{"Orc 1": "I1", "Orc 2": "L1"})
    assert game.get_error_reason(UseManoeuvre("Aki", "grenade", ("Orc 2",))) == "manoeuvre.no_line"
    game.apply_action(UseManoeuvre("Aki", "grenade", cell=parse_cell("I1")), **get_rolls(1, area=MISS, scatter=1))
    assert (game.get_events(AreaPlaced)[0].area.cell.name, get_divisors(game)) == ("J1", {"Orc 1": 1})


def test_blast_reaches_a_hidden_fighter_without_revealing_it():
    game = RulesFixture(make_thrower(), make_troop("Orc", position=20), make_troop("Lurker", position=20, hidden=True))
    game.set_fields("Lurker", standing_order="ask").apply_action(Attack("Aki", ("Orc",), "grenade"), **get_rolls(2))
    assert (game["Lurker"].hidden, bool(game["Lurker"].wounds), game.state.prompts) == (True, True, ())
    assert "Lurker" not in repr(redact_events(game.last_events, Viewer()))


def test_breath_spares_its_user_and_a_grenade_does_not():
    data = {"name": "Breath", "affects": "area", "range": 10, "blast": 3, "effects": [{"effect": "blow", "power": 9}]}
    game = start_line_fight(replace(make_thrower(), manoeuvres=(convert(data, CombatManoeuvre),)), 1)
    game.apply_action(UseManoeuvre("Aki", "Breath", ("At 1",)), EndTurn(), blast_dodge=MISS, location=TORSO_ROLL)
    assert get_divisors(game) == {"At 1": 1}
    game.apply_action(UseManoeuvre("Aki", "grenade", ("At 1",)), **get_rolls(1))
    assert game.state.prompts[0].defender_id == game["Aki"].id


def test_smoke_blocks_fire_through_it_for_three_rounds():
    game = start_line_fight(make_thrower("smoke grenade"), -9, 10, 30)
    game.apply_action(UseManoeuvre("Aki", "smoke grenade", ("At 10",)), EndTurn(), area=HIT)
    for _ in range(2):
        assert game.get_error_reason(Attack("Aki", ("At 30",))) == "no_line.smoke"
        game.apply_action(Attack("Aki", ("At -9",)), EndTurn(), attack=MISS)
    assert len(game.get_events(SmokeCleared)) == 1
    game.apply_action(Attack("Aki", ("At 30",)), attack=MISS)


@pytest.mark.parametrize(("cell", "is_blocked"), [("E1", True), ("E3", True), ("E4", False)])
def test_smoke_on_a_map_blocks_the_lines_within_its_radius(cell, is_blocked):
    game = start_map_fight(("." * 9,) * 4, make_thrower("smoke grenade"), make_troop("Orc"), Aki="A1", Orc="I1")
    game.apply_action(UseManoeuvre("Aki", "smoke grenade", cell=parse_cell(cell)), EndTurn(), area=HIT)
    if is_blocked:
        assert game.get_error_reason(Attack("Aki", ("Orc",))) == "no_line.smoke"
    else:
        assert game.apply_action(Attack("Aki", ("Orc",)), attack=HIT)["Orc"].wounds


def test_blast_damages_a_vehicle_whose_armour_protects_the_crew():
    game = start_line_fight(make_thrower(), 20)
    model = convert({"name": "Car", "durability": 30, "armour": 3}, actions.VehicleModel)
    game.apply_action(actions.AddVehicle(model, "At 20", position=20))
    game.apply_action(UseManoeuvre("Aki", "grenade", ("Car",)), **get_rolls(1))
    assert (game["Car"].damage, game["At 20"].worst_rank) == (11, "medium")


@pytest.mark.parametrize("action", [actions.ClearMap(), actions.LoadMap(BattleMap(rows=("1.2",)))])
def test_smoke_goes_with_its_map(action):
    game = start_map_fight(("." * 9,), make_thrower("smoke grenade"), make_troop("Orc"), Aki="A1", Orc="I1")
    assert game.apply_action(UseManoeuvre("Aki", "smoke grenade", ("Orc",)), area=HIT).state.smoke
    assert game.apply_action(action).state.smoke == ()
