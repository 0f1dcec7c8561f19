"""Manoeuvres, Watch and areas in combination with prompts, holds, hiding and fog (X)."""

import pytest
from msgspec import convert

from rules.core.enums import NEUTRAL, Cover, Defence, FireMode, Rank, Standing
from rules.model import actions
from rules.model.actions import Attack, Defend, EndTurn, Move, MoveTo, UseManoeuvre
from rules.model.cells import parse_cell
from rules.model.events import AttackCancelled, AttackRolled, BlastResolved, BlowLanded, ConditionChanged
from rules.model.manoeuvres import CombatManoeuvre, validate_manoeuvre
from rules.model.vehicle import VehicleModel
from rules.visibility.redaction import Viewer, redact_events
from tests.support.maps import start_map_fight
from tests.support.rules_game import HIT, MISS, RulesFixture, make_troop
from tests.support.sample_fights import make_sheet

AKI, REN, RIFLEMAN, ORC = make_sheet("Aki"), make_sheet("Ren"), make_sheet("Aki", "rifle"), make_troop("Orc")
TORSO_ROLL = 10


def make_slam(**fields):
    data = {"name": "Slam", "opposition": "defence", "abilities": ["brawl"], "effects": [{"effect": "blow"}], **fields}
    return (validate_manoeuvre(convert(data, CombatManoeuvre)),)


def list_conditions(events):
    return [
        (event.condition, event.item and event.item.name) for event in events if isinstance(event, ConditionChanged)
    ]


def test_cancelled_free_manoeuvre_does_not_refund_the_action():
    game = RulesFixture(AKI, REN, make_troop("Orc", count=2, manoeuvres=make_slam(cost="free")))
    game.apply_action(EndTurn(), actions.Pass("Orc 1"), UseManoeuvre("Orc 1", "Slam", ("Aki",)), actions.Leave("Aki"))
    assert [event.refunded for event in game.get_events(AttackCancelled)] == [False]
    assert game.turn == (1, ["Orc 2"])


@pytest.mark.parametrize("fields", [{}, {"opposition": "none", "effects": [{"effect": "stun"}]}])
def test_free_manoeuvre_stopped_by_an_ambusher_does_not_refund_the_action(fields):
    user, ambusher = make_sheet("Aki", manoeuvres=make_slam(cost="free", **fields)), make_troop("Imp", hidden=True)
    game = start_map_fight((".......",), user, REN, ORC, ambusher, Orc="G1", Imp="E1", Ren="A1", Aki="B1")
    game.apply_action(actions.Pass("Aki"), UseManoeuvre("Aki", "Slam", ("Orc",)))
    assert (game["Aki"].cell.name, game.turn) == ("D1", (1, ["Ren"]))


def test_cancelled_strike_refunds_its_use_and_applies_no_self_effect():
    slam = make_slam(uses=1, once_per_target=True, self_effects=[{"effect": "defenceless"}])
    game = RulesFixture(AKI, REN, make_troop("Orc", manoeuvres=slam))
    game.apply_action(EndTurn(), UseManoeuvre("Orc", "Slam", ("Aki",)), actions.Leave("Aki"))
    assert (game["Orc"].stances, game["Aki"].targeted_by) == ((), ())
    assert len(game.apply_action(UseManoeuvre("Orc", "Slam", ("Ren",))).state.prompts) == 1


@pytest.mark.parametrize(("effect", "condition"), [("stun", "stunned"), ("disarm", "dropped"), ("posture", "fell")])
def test_self_effect_neither_prevents_nor_modifies_the_strike(effect, condition):
    game = RulesFixture(make_sheet("Aki", "club", manoeuvres=make_slam(self_effects=[{"effect": effect}])), REN, ORC)
    game.apply_action(UseManoeuvre("Aki", "Slam", ("Orc",)), attack=MISS)
    assert game.get_events(AttackRolled)[0].check.chance == 50
    assert [event.condition for event in game.get_events(ConditionChanged)] == [condition]


def test_all_out_attacker_has_no_defence_against_a_counter():
    game = RulesFixture(AKI, ORC).apply_action(EndTurn(), UseManoeuvre("Orc", "All-out attack", ("Aki",)))
    game.apply_action(Defend("Aki", Standing.COUNTER), attack=[MISS, MISS])
    assert game.get_events(AttackRolled)[1].defence is Defence.NONE


def test_attacker_killed_by_its_self_effect_is_not_countered():
    slam = make_slam(self_effects=[{"effect": "blow", "power": 99}])
    game = RulesFixture(AKI, make_troop("Orc", manoeuvres=slam))
    game.apply_action(EndTurn(), UseManoeuvre("Orc", "Slam", ("Aki",)), Defend("Aki", Standing.COUNTER), attack=MISS)
    assert (game["Orc"].is_dead, len(game.get_events(AttackRolled))) == (True, 1)


def test_grenade_cannot_be_thrown_as_a_recoverable_weapon():
    game = RulesFixture(make_sheet("Aki", "grenade", manoeuvres=make_slam(range=20)), ORC)
    game.apply_action(actions.Draw("Aki", "grenade"), EndTurn())
    assert game.get_error_reason(UseManoeuvre("Aki", "Slam", ("Orc",), weapon="grenade")) == "manoeuvre.area_weapon"


@pytest.mark.parametrize("option", [{"distance": 99}, {"cover": Cover.PARTIAL}, {"through": 0}, {"pierce": True}])
def test_area_attack_refuses_an_option_that_it_would_ignore(option):
    game = RulesFixture(make_sheet("Aki", "grenade"), ORC)
    assert game.get_error_reason(Attack("Aki", ("Orc",), "grenade", **option)) == "manoeuvre.area_weapon"


def test_blast_on_a_vehicle_without_a_position_reaches_its_crew():
    game = RulesFixture(make_sheet("Aki", "grenade"), ORC)
    game.apply_action(actions.AddVehicle(VehicleModel("van", cruise=80, seats=2, durability=99), "Orc"))
    game.apply_action(UseManoeuvre("Aki", "grenade", ("van",)), area=HIT, blast_dodge=MISS, location=TORSO_ROLL)
    assert [event.subject.name for event in game.get_events(BlastResolved)] == ["Orc"]


def test_unseen_fighter_cannot_be_named_beside_the_cell_of_an_area():
    game = start_map_fight(("....#.",), make_sheet("Aki", "grenade"), ORC, has_fog=True, Aki="A1", Orc="F1")
    assert game.get_error_reason(UseManoeuvre("Aki", "grenade", ("Orc",), parse_cell("D1"))) == "map.unseen"


def test_blast_does_not_prompt_an_unseen_fighter():
    rows = ("......", "#####.", "#####.", "#####.")
    game = start_map_fight(rows, make_sheet("Aki", "stun grenade"), REN, ORC, Aki="A1", Ren="B1", Orc="F3")
    game.set_fields("Orc", standing_order="ask").apply_action(actions.SetFog(True))
    game.apply_action(UseManoeuvre("Aki", "stun grenade", cell=parse_cell("F1")), area=HIT, blast_dodge=MISS)
    assert (game.state.prompts, game["Orc"].stunned) == ((), True)
    assert list_conditions(redact_events(game.last_events, Viewer())) == []


def test_push_out_of_the_sight_of_players_discloses_no_cell():
    entrants = (AKI, ORC, make_troop("Hostage", side=NEUTRAL))
    game = start_map_fight((".#....",), *entrants, has_fog=True, Orc="D1", Hostage="E1", Aki="A1")
    game.apply_action(EndTurn(), UseManoeuvre("Orc", "Shove", ("Hostage",)), attack=HIT)
    assert list_conditions(game.last_events) == [("pushed", "F1")]
    assert list_conditions(redact_events(game.last_events, Viewer())) == []


def test_stop_out_of_the_sight_of_players_discloses_no_cell():
    rows = ("#.##.##", "####.##", "##.....")
    entrants = (AKI, make_troop("Orc", "rifle"), make_troop("Imp", side="Imps"))
    game = start_map_fight(rows, *entrants, has_fog=True, Imp="C3", Orc="E1", Aki="B1")
    game.apply_action(EndTurn(), UseManoeuvre("Orc", "Watch"), MoveTo("Imp", parse_cell("G3")), attack=HIT)
    assert (game["Imp"].cell.name, list_conditions(game.last_events)[-1]) == ("E3", ("interrupted", None))


def test_ambusher_that_a_watcher_misses_still_attacks_out_of_turn():
    game = RulesFixture(RIFLEMAN, REN, ORC, make_troop("Imp", hidden=True))
    game.apply_action(UseManoeuvre("Aki", "Watch"), Attack("Imp", ("Aki",)), attack=MISS)
    assert (len(game.state.prompts), game["Imp"].last_acted_round, game.turn) == (1, 1, (1, ["Ren"]))


def test_dying_fighter_that_a_watcher_misses_still_attacks():
    game = RulesFixture(RIFLEMAN, ORC, make_troop("Imp")).set_fields("Orc", wounds=[Rank.DYING])
    game.apply_action(UseManoeuvre("Aki", "Watch"), Attack("Orc", ("Aki",)), attack=MISS)
    assert len(game.state.prompts) == 1


def test_holder_that_moves_under_watch_is_not_covered_by_its_captive():
    game = RulesFixture(RIFLEMAN, make_troop("Orc", position=9), make_troop("Hostage", side=NEUTRAL, position=9))
    game.apply_action(EndTurn(), UseManoeuvre("Orc", "Grab", ("Hostage",)), attack=HIT)
    game.apply_action(UseManoeuvre("Aki", "Watch"), Move("Orc", 5), attack=80)
    assert [event.subject.name for event in game.get_events(BlowLanded)] == ["Orc"]


def test_captive_killed_by_one_shot_is_no_cover_from_the_next():
    game = RulesFixture(AKI, make_troop("Orc", "rifle", 2), make_troop("Imp"))
    game.set_fields("Imp", thresholds=[0, 0, 0, 0, 0, 0]).apply_action(
        UseManoeuvre("Aki", "Grab", ("Imp",)), attack=HIT
    )
    game.apply_action(actions.Volley(("Orc 1", "Orc 2"), ("Aki",)), Defend("Aki", Standing.DODGE), attack=[75, MISS])
    assert [event.check.chance for event in game.get_events(AttackRolled)] == [70, 90]


@pytest.mark.parametrize("watcher_count", [2, 20])
def test_only_watchers_with_a_line_of_fire_shoot(watcher_count):
    rows = ("....#....",) * 6
    troops = (make_troop("Orc", "rifle", watcher_count - 1), make_troop("Imp", "rifle"))
    game = start_map_fight(rows, AKI, *troops, Aki="A1")
    names = [fighter.name for fighter in game.fight.fighters.values() if fighter.npc]
    game.apply_action(actions.PlaceFighters(tuple(names[:-1]), parse_cell("I3")))
    game.apply_action(actions.PlaceFighters(("Imp",), parse_cell("A6")), EndTurn())
    game.apply_action(*(UseManoeuvre(name, "Watch") for name in names), MoveTo("Aki", parse_cell("D1")), attack=MISS)
    assert [event.subject.name for event in game.get_events(AttackRolled)] == ["Imp"]


def test_gm_cannot_set_a_standing_order_that_the_house_rules_remove():
    game = RulesFixture(AKI, ORC, manoeuvres=False)
    assert game.get_error_reason(actions.EditField(("Orc",), "standing_order", "dive")) == "manoeuvres_off"


def test_aim_applies_to_the_second_target_of_full_auto():
    game = RulesFixture(make_sheet("Aki", "submachine gun"), ORC, make_troop("Imp"))
    game.apply_action(UseManoeuvre("Aki", "Take aim", ("Imp",)), EndTurn())
    game.apply_action(Attack("Aki", ("Orc", "Imp"), mode=FireMode.AUTO), attack=[MISS, MISS])
    assert ([event.check.margin for event in game.get_events(AttackRolled)], game["Aki"].stances) == ([2, 5], ())
