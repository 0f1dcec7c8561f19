"""Light (S1) and the neutral side (S2)."""

from random import Random

import pytest
from msgspec import convert, to_builtins
from msgspec.structs import replace

from rules.ai.difficulty import scale_encounter
from rules.ai.forecast import run_forecast
from rules.ai.levels import Level
from rules.ai.planner import plan_turn
from rules.ai.playouts import PlayoutRunner
from rules.ai.search_cache import SearchCache
from rules.core import limits
from rules.core.enums import ENEMIES, NEUTRAL, PLAYERS, Light
from rules.dice.sources import RandomDice
from rules.engine.attack_candidates import list_targets
from rules.engine.dispatch import apply_action
from rules.mechanics import turns
from rules.mechanics.troops import build_encounter
from rules.model import actions
from rules.model.battle_map import BattleMap
from rules.model.catalogue import Encounter
from rules.model.cells import parse_cell
from rules.model.encounters import build_add_action
from rules.model.events import AttackDeclared, AttackRolled, FightDecided, LightSet, Modifier, SceneSet, TurnBegan
from rules.model.rulebook import Rulebook, build_rulebook, get_standard_rulebook
from tests.support.rules_game import MISS, RulesFixture, make_troop
from tests.support.sample_fights import make_sheet


def make_hostages(count=1, **fields):
    return make_troop("Hostage", count=count, **fields).replace_side(NEUTRAL)


def create_standoff(**options):
    return RulesFixture(
        make_hostages(acrobatics=9), make_sheet("Aki", "sword", brawl=5), make_troop("Thug", "knife"), **options
    )


def test_light_modifies_the_attack_of_a_latecomer_and_not_the_defence():
    game = create_standoff().apply_action(actions.SetScene(light=Light.DARK))
    assert game.last_events == [LightSet(Light.DARK, -3)]
    game.apply_action(actions.Join(make_sheet("Ben", brawl=2), approved=True))
    game.apply_action(actions.Attack("Ben", ("Thug",)), attack=MISS)
    (event,) = game.get_events(AttackRolled)
    assert event.check.modifiers == (Modifier("brawl", 2), Modifier("light.dark", -3))
    assert event.check.margin == -1


def test_setting_the_weather_keeps_the_light():
    game = create_standoff().apply_action(actions.SetScene(light=Light.DIM))
    game.apply_action(actions.SetScene(weather="rain"))
    assert game.state.light is Light.DIM
    assert [type(event) for event in game.last_events] == [SceneSet]


def test_house_rule_overrides_one_light_modifier():
    assert build_rulebook([{"light": {"dark": -5}}]).light == {"bright": 0, "dim": -1, "dark": -5}


def test_stored_rulebook_without_a_light_table_has_the_standard_one():
    tables = to_builtins(get_standard_rulebook())
    del tables["light"]
    assert convert(tables, Rulebook).light == {"bright": 0, "dim": -1, "dark": -3}


def test_shared_search_cache_follows_a_change_of_light():
    game = RulesFixture(make_sheet("Aki", "sword"), make_troop("Thug", "knife"))
    cache, hit_percents = SearchCache(game.fight.rules), []
    for light in (Light.BRIGHT, Light.DARK, Light.BRIGHT):
        fight = game.apply_action(actions.SetScene(light=light)).fight
        turn = plan_turn(fight, [game["Aki"].id], Level.EASY, 0, open_numbers=True, cache=cache)
        assert turn == plan_turn(fight, [game["Aki"].id], Level.EASY, 0, open_numbers=True)
        hit_percents.append(turn.plans[0].choice.alternatives[0].attack.hit_percent)
    assert hit_percents == [50, 20, 50]


def test_no_user_can_name_a_side_like_the_neutral_side():
    assert len(NEUTRAL) > limits.MAX_NAME_LENGTH


def test_side_that_is_only_named_neutral_takes_its_turn():
    game = RulesFixture(make_sheet("Aki"), make_troop("Swiss", side="Neutral")).apply_action(actions.Pass("Aki"))
    assert game.turn == (1, ["Swiss"])
    assert game["Swiss"].is_enemy_of(game["Aki"])


def test_neutral_side_takes_no_turn():
    game = create_standoff(begin=False).apply_action(actions.Begin())
    game.apply_action(actions.Pass("Aki"), actions.Pass("Thug"))
    assert [event.side for event in game.get_events(TurnBegan)] == [ENEMIES, PLAYERS]
    assert game.turn == (2, ["Aki"])


def test_turn_never_stops_at_the_neutral_side_when_every_other_fighter_is_out():
    game = create_standoff().set_fields("Thug", out=True).set_fields("Aki", out=True)
    game.apply_action(*[actions.EndTurn()] * 4)
    assert {event.side for event in game.get_events(TurnBegan)} == {PLAYERS, ENEMIES}


@pytest.mark.parametrize("action", [actions.Begin(first=NEUTRAL), actions.Begin(surprise=NEUTRAL)])
def test_neutral_side_cannot_go_first(action):
    assert create_standoff(begin=False).get_error_reason(action) == "neutral.no_turn"


def test_player_cannot_join_the_neutral_side():
    assert create_standoff().get_error_reason(actions.Join(make_sheet("Ben"), NEUTRAL)) == "neutral.cannot_join"


def test_neutral_has_one_action_a_round_in_any_turn():
    game = create_standoff().apply_action(actions.Other("Hostage", "runs"))
    assert game.turn == (1, ["Aki"])
    assert game.get_error_reason(actions.Other("Hostage", "runs")) == "already_acted"


@pytest.mark.parametrize("fields", [{"out": True}, {"side": NEUTRAL}])
def test_neutrals_do_not_keep_the_fight_going(fields):
    assert create_standoff().set_fields("Thug", **fields).get_events(FightDecided) == [FightDecided(PLAYERS)]


def test_fighter_that_leaves_the_neutral_side_is_awaited():
    assert create_standoff().set_fields("Hostage", side=PLAYERS).turn == (1, ["Hostage", "Aki"])


def test_neutrals_are_listed_after_enemies():
    game = create_standoff()
    assert [target.name for target in list_targets(game.fight, game["Aki"])] == ["Thug", "Hostage"]


def test_volley_spares_neutrals_unless_they_are_named():
    game = RulesFixture(make_hostages(), make_troop("Guard", side=PLAYERS, count=3), make_troop("Thug"))
    game.apply_action(actions.Volley(count=2), attack=[MISS, MISS])
    assert [event.target.name for event in game.get_events(AttackRolled)] == ["Thug", "Thug"]
    game.apply_action(actions.Volley(targets=("Hostage",)), attack=MISS)
    assert [event.target.name for event in game.get_events(AttackRolled)] == ["Hostage"]


def test_neutral_does_not_block_a_corridor_or_halt_a_move():
    game = create_standoff(begin=False).apply_action(actions.LoadMap(BattleMap("Hall", rows=("1" + "." * 10 + "2",))))
    for name, cell_name in (("Aki", "A1"), ("Thug", "L1"), ("Hostage", "C1")):
        game.apply_action(actions.PlaceFighters((name,), parse_cell(cell_name)))
    game.apply_action(actions.Begin(PLAYERS), actions.MoveTo("Aki", parse_cell("D1")))
    assert game["Aki"].cell.name == "D1"
    assert not game["Aki"].movement_used.is_halted


@pytest.mark.parametrize("level", Level)
@pytest.mark.parametrize("has_fog", [None, False, True], ids=["no map", "map", "fog"])
def test_computer_never_attacks_or_plays_a_neutral(level, has_fog):
    troops = make_hostages(3), make_troop("Guard", "pistol", 2, side=PLAYERS), make_troop("Thug", "knife", 2)
    game = RulesFixture(make_sheet("Aki", "sword"), *troops, begin=False)
    if has_fog is not None:
        game.apply_action(actions.LoadMap(BattleMap("Hall", rows=("1...3..2",) * 4), has_fog))
    fight, dice = game.apply_action(actions.Begin()).fight, RandomDice(Random(1))
    runner, target_names = PlayoutRunner(fight, 1, lambda _: level), set()
    while len(turns.get_fighting_sides(fight.fighters)) > 1:
        fight, events = apply_action(fight, runner.choose_action(fight), dice)
        target_names |= {event.target.name for event in events if isinstance(event, AttackRolled | AttackDeclared)}
    assert target_names
    assert not any(name.startswith("Hostage") for name in target_names)
    assert [fighter.last_acted_round for fighter in fight.fighters.values() if fighter.is_neutral] == [0, 0, 0]


def test_forecast_omits_the_neutral_side():
    forecast = run_forecast(create_standoff().fight, 0, playouts=5)
    assert forecast.wins.keys() == {PLAYERS, ENEMIES}
    assert sum(forecast.wins.values()) == 5


def test_saved_encounter_restores_its_light_and_neutrals():
    source = create_standoff().apply_action(actions.SetScene(light=Light.DIM))
    encounter = build_encounter(source.fight.fighters.values(), {}, source.state)
    game = RulesFixture(begin=False).apply_action(build_add_action(encounter, "en"))
    assert (game.state.light, game["Hostage"].side, game["Thug"].side) == (Light.DIM, NEUTRAL, ENEMIES)
    game.apply_action(build_add_action(replace(encounter, light=None), "en"))
    assert game.state.light is Light.DIM


def test_scaling_an_encounter_keeps_the_number_of_neutrals():
    encounter = Encounter(troops=(make_hostages(3), make_troop("Thug", count=2)))
    for npc_count in (1, 6):
        troops = scale_encounter(encounter, npc_count).troops
        assert {troop.sheet.name: troop.count for troop in troops} == {"Hostage": 3, "Thug": npc_count}
    assert build_add_action(Encounter(troops=(make_hostages(3),)), "en", 2).troops[0].count == 6
