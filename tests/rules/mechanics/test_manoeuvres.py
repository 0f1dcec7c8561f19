"""Holds, stances, limits and custom manoeuvres (X1 to X6, X9). Single rolls are in cases/manoeuvres.toml."""

import pytest
from msgspec import convert
from msgspec.structs import replace

from rules.core.enums import NEUTRAL, Cover, Defence, ItemLocation, Posture, Rank, Standing
from rules.core.errors import UserError
from rules.mechanics import attacks, healing
from rules.model import actions
from rules.model.actions import Attack, Defend, EndTurn, Move, UseManoeuvre
from rules.model.catalogue import get_builtin_catalogue
from rules.model.cells import parse_cell
from rules.model.events import AttackRolled, BlowLanded, ConditionChanged, ManoeuvreUsed
from rules.model.manoeuvres import CombatManoeuvre, StanceKind, validate_manoeuvre
from rules.model.sheet import Form, Sheet
from tests.support.maps import start_map_fight
from tests.support.rules_game import HIT, MISS, RulesFixture, make_troop
from tests.support.sample_fights import get_builtin_sheet, make_sheet

AKI, REN, GUNNER = make_sheet("Aki"), make_sheet("Ren", "pistol"), make_sheet("Aki", "pistol")
ORC = make_troop("Orc", "sword")


def use(by, name, *targets, **options):
    return UseManoeuvre(by, name, targets, **options)


def get_modifiers(modifiers):
    return {modifier.label or modifier.reason: modifier.value for modifier in modifiers if modifier.value}


def get_check(game):
    return game.get_events(AttackRolled)[0].check


def start_hold(*others, holder=AKI):
    return RulesFixture(holder, *others, ORC).apply_action(use("Aki", "Grab", "Orc"), attack=HIT)


def test_every_builtin_manoeuvre_is_valid():
    catalogue = get_builtin_catalogue()
    for manoeuvre in (*catalogue.manoeuvres, *(*sheet.manoeuvres for sheet in catalogue.npcs)):
        assert validate_manoeuvre(manoeuvre) == manoeuvre


def test_held_fighter_cannot_move_and_fights_at_a_penalty_without_its_sword():
    game = start_hold()
    assert game.get_error_reason(Move("Orc", 3)) == "held"
    assert game.get_error_reason(Attack("Orc", ("Aki",), "sword")) == "held.weapon"
    game.apply_action(Attack("Orc", ("Aki",), defence=Defence.DODGE), attack=MISS)
    assert (game.get_events(AttackRolled)[0].weapon.name, get_modifiers(get_check(game).modifiers)) == (
        "punch",
        {"held": -3},
    )
    game.apply_action(Attack("Aki", ("Orc",)), attack=MISS)
    assert get_modifiers(get_check(game).opposing_modifiers) == {"held": -3}


def test_hold_takes_a_hand():
    game = start_hold(holder=make_sheet("Aki", "greatsword")).apply_action(EndTurn())
    assert game.get_error_reason(Attack("Aki", ("Orc",), "greatsword")) == "held.hand"


@pytest.mark.parametrize(
    ("action", "rolls", "is_held"),
    [
        (use("Orc", "Break free"), {"manoeuvre": 50}, False),
        (use("Orc", "Break free"), {"manoeuvre": 51}, True),
        (use("Aki", "Let go"), {}, False),
        (Move("Aki", 3), {}, False),
        (actions.TakePosture("Aki", Posture.PRONE), {}, False),
        (actions.ApplyDamage(("Aki",), 6), {}, True),
        (actions.ApplyDamage(("Aki",), 7), {}, False),
        (actions.EditField(("Aki",), "stunned", True), {}, False),
        (actions.EditField(("Aki",), "hidden", True), {}, False),
        (actions.RemoveEntities(("Aki",)), {}, False),
        (actions.Yield("Orc"), {}, True),
    ],
)
def test_end_of_a_hold(action, rolls, is_held):
    game = start_hold().apply_action(action, **rolls)
    expected = (game["Aki"].id, game["Orc"].id) if is_held else (None, None)
    assert (game["Orc"].holder_id, game["Aki"].captive_id) == expected


@pytest.mark.parametrize(("roll", "wounded"), [(70, "Orc"), (71, "Hostage"), (80, "Hostage"), (81, None)])
def test_shot_that_fails_by_one_hits_the_hostage(roll, wounded):
    game = RulesFixture(GUNNER, ORC, make_troop("Hostage", side=NEUTRAL)).apply_action(EndTurn())
    game.apply_action(use("Orc", "Grab", "Hostage"), attack=HIT).apply_action(Attack("Aki", ("Orc",)), attack=roll)
    assert get_modifiers(get_check(game).modifiers) == {"cover": -3}
    assert [event.subject.name for event in game.get_events(BlowLanded)] == ([wounded] if wounded else [])


def test_grab_prompts_a_player_and_applies_after_the_defence():
    game = RulesFixture(AKI, ORC).apply_action(EndTurn(), use("Orc", "Grab", "Aki"))
    assert game["Aki"].holder_id is None
    assert game.apply_action(Defend("Aki", Standing.PARRY), attack=HIT)["Aki"].holder_id == game["Orc"].id


@pytest.mark.parametrize(("row", "cell", "posture"), [(".....", "C1", "standing"), ("..#..", "B1", "prone")])
def test_shove_on_a_map_pushes_unless_a_wall_is_behind(row, cell, posture):
    game = start_map_fight((row,), AKI, ORC, Aki="A1", Orc="B1").apply_action(use("Aki", "Shove", "Orc"), attack=HIT)
    assert (game["Orc"].cell, game["Orc"].posture) == (parse_cell(cell), posture)


def test_improvised_weapon_is_free_breaks_on_a_hit_and_stays_behind():
    game = RulesFixture(AKI, ORC).apply_action(use("Aki", "Improvise: chair"))
    assert (game.turn, healing.merge_into_character(AKI, game["Aki"]).gear) == ((1, ["Aki"]), ())
    assert game.get_error_reason(use("Aki", "Improvise: bench")) == "manoeuvre.hands_full"
    game.apply_action(Attack("Aki", ("Orc",)), EndTurn(), attack=HIT)
    assert (game.get_events(BlowLanded)[0].power, game["Aki"].gear[0].place) == (6, ItemLocation.BROKEN)
    assert game.get_error_reason(use("Aki", "Improvise: chair")) == "manoeuvre.used_up"


def test_holster_is_free_once_a_round():
    game = RulesFixture(GUNNER, REN, ORC).apply_action(use("Aki", "Holster"), actions.Draw("Aki"))
    assert game.get_error_reason(use("Aki", "Holster")) == "manoeuvre.once_per_round"


def test_animal_cannot_improvise():
    game = RulesFixture(get_builtin_sheet("Wolf"), ORC)
    assert game.get_error_reason(use("Wolf", "Improvise: chair")) == "manoeuvre.unknown"


def test_surrender_needs_a_wounded_or_outnumbered_npc_and_is_demanded_once():
    game = RulesFixture(AKI, ORC)
    assert game.get_error_reason(use("Aki", "Demand surrender", "Orc")) == "manoeuvre.not_shaken"
    game = RulesFixture(AKI, REN, ORC).apply_action(use("Aki", "Demand surrender", "Orc"), manoeuvre=MISS)
    assert game.get_error_reason(use("Ren", "Demand surrender", "Orc")) == "manoeuvre.once_per_target"
    assert game.get_error_reason(use("Ren", "Demand surrender", "Aki")) == "manoeuvre.cannot_surrender"


@pytest.mark.parametrize(("out_at", "condition"), [(None, "surrendered"), (Rank.DEAD, "defiant")])
def test_npc_that_fights_to_the_death_never_surrenders(out_at, condition):
    game = RulesFixture(AKI, REN, make_troop("Orc", out_at=out_at))
    game.apply_action(use("Aki", "Demand surrender", "Orc"), manoeuvre=HIT)
    assert (game.get_events(ConditionChanged)[0].condition, game["Orc"].out) == (condition, out_at is None)


@pytest.mark.parametrize("ability", ["Medicine", "ｍｅｄｉｃｉｎｅ", "医療"])
def test_first_aid_uses_medicine_under_any_spelling_and_closes_in(ability):
    game = RulesFixture(Sheet("Aki", forms=(Form(further={ability: 3}),)), REN, ORC)
    game.set_fields("Aki", position=0).set_fields("Ren", position=15, wounds=["dying"])
    game.apply_action(use("Aki", "First aid", "Ren"), manoeuvre=80)
    assert (game["Aki"].position, game["Ren"].worst_rank) == (15, Rank.SERIOUS)


def test_guard_lasts_until_the_next_turn():
    game = RulesFixture(AKI, ORC).apply_action(use("Aki", "Guard"))
    game.apply_action(Attack("Orc", ("Aki",), defence=Defence.DODGE), attack=MISS)
    assert (get_modifiers(get_check(game).opposing_modifiers), game["Aki"].effects) == ({"Guard": 3}, ())


def test_guard_takes_the_attacks_on_its_ally_while_in_reach():
    game = RulesFixture(AKI, REN, make_troop("Orc", "pistol", 2))
    game.set_fields("Aki", position=0).set_fields("Ren", position=1)
    game.apply_action(use("Aki", "Guard an ally", "Ren"), EndTurn())
    game.apply_action(Attack("Orc 1", ("Ren",)), Defend("Aki", Standing.DODGE), attack=HIT)
    event = game.get_events(AttackRolled)[0]
    assert (event.target.name, event.protected.name, game["Ren"].wounds) == ("Aki", "Ren", ())
    game.set_fields("Ren", position=9).apply_action(Attack("Orc 2", ("Ren",)))
    assert game.state.prompts[0].defender_id == game["Ren"].id


@pytest.mark.parametrize(
    ("interlude", "expected"),
    [
        ((), {"took_aim": 3}),
        ((Move("Aki", 1),), {}),
        ((actions.ApplyDamage(("Aki",), 1),), {"wounds": -1}),
        ((EndTurn(), EndTurn()), {}),
    ],
)
def test_aim_helps_next_round_unless_disturbed(interlude, expected):
    game = RulesFixture(GUNNER, ORC).apply_action(use("Aki", "Take aim", "Orc"), EndTurn(), *interlude)
    game.apply_action(Attack("Aki", ("Orc",)), attack=MISS)
    assert (get_modifiers(get_check(game).modifiers), game["Aki"].stances) == (expected, ())


def test_hidden_fighter_aims_unseen():
    game = RulesFixture(AKI, ORC, make_troop("Sniper", "rifle", hidden=True))
    assert game.apply_action(use("Sniper", "Take aim", "Aki"))["Sniper"].hidden


def test_all_out_attacker_is_not_prompted_and_has_no_defence_until_its_next_turn():
    game = RulesFixture(make_sheet("Aki", acrobatics=9), ORC)
    game.apply_action(use("Aki", "All-out attack", "Orc"), Attack("Orc", ("Aki",)), attack=[MISS, MISS])
    assert game.get_events(AttackRolled)[1].defence is Defence.NONE
    assert len(game.apply_action(EndTurn(), Attack("Orc", ("Aki",))).state.prompts) == 1


def test_counter_strikes_back_once_a_round_and_is_not_countered():
    game = RulesFixture(make_sheet("Aki", "club"), make_troop("Orc", count=2)).apply_action(EndTurn())
    game.set_fields("Orc 1", standing_order="counter").apply_action(Attack("Orc 1", ("Aki",)))
    game.apply_action(Defend("Aki", Standing.COUNTER), attack=[MISS, MISS])
    strikes = [(event.weapon.name, event.defence, event.reaction) for event in game.get_events(AttackRolled)]
    assert strikes == [("punch", Defence.COUNTER, None), ("club", Defence.DODGE, "counter")]
    game.apply_action(Attack("Orc 2", ("Aki",)))
    assert game.get_error_reason(Defend("Aki", Standing.COUNTER)) == "cannot_defend.counter"
    game.apply_action(Defend("Aki", Standing.BEST), attack=MISS)
    assert (game.turn, game["Aki"].get_stance(StanceKind.COUNTERED)) == ((2, ["Aki"]), None)


@pytest.mark.parametrize(("is_enabled", "optional"), [(True, [Defence.DIVE, Defence.COUNTER]), (False, [])])
def test_prompt_offers_dive_and_counter_but_the_best_defence_is_neither(is_enabled, optional):
    game = RulesFixture(AKI, ORC, manoeuvres=is_enabled).apply_action(EndTurn(), Attack("Orc", ("Aki",)))
    allowed = attacks.list_allowed_defences(game.fight.rules, game.fight.fighters, game.state.prompts[0])
    assert allowed == [Defence.DODGE, Defence.PARRY, Defence.NONE, *optional]
    game.apply_action(Defend("Aki", Standing.BEST), attack=MISS)
    assert game.get_events(AttackRolled)[0].defence is Defence.DODGE


def start_watch(*troops):
    return RulesFixture(make_sheet("Aki", "rifle"), *troops).apply_action(use("Aki", "Watch"))


def test_watch_shoots_the_first_attacker_before_its_attack():
    game = start_watch(make_troop("Orc", count=2)).apply_action(Attack("Orc 1", ("Aki",)), attack=HIT)
    assert [event.condition for event in game.get_events(ConditionChanged)] == ["out", "interrupted"]
    assert game.state.prompts == ()
    assert len(game.apply_action(Attack("Orc 2", ("Aki",))).state.prompts) == 1


def test_action_goes_on_after_a_missed_shot():
    game = start_watch(make_troop("Orc", position=30)).apply_action(Move("Orc", 5), attack=MISS)
    assert (game["Orc"].position, game["Aki"].gear[0].loaded, game["Aki"].stances) == (35, 4, ())


def test_watch_waits_for_an_enemy_to_leave_full_cover_and_exposes_the_watcher():
    game = start_watch(replace(make_troop("Orc", "pistol"), cover=Cover.FULL))
    assert game.get_error_reason(actions.TakeCover("Aki", Cover.FULL)) == "exposed"
    game.apply_action(actions.TakePosture("Orc", Posture.SITTING))
    game.apply_action(Attack("Orc", ("Aki",)), attack=MISS)
    assert get_modifiers(get_check(game).modifiers) == {"cover": -3}


def test_illegal_action_draws_no_shot():
    assert start_watch(ORC).get_error_reason(Move("Orc", 999)) == "too_far"


@pytest.mark.parametrize(("roll", "cell"), [(HIT, "C3"), (MISS, "E3")])
def test_watch_on_a_map_shoots_where_the_path_comes_into_view(roll, cell):
    rows = ("##.##", "##.##", ".....")
    game = start_map_fight(rows, make_sheet("Aki", "rifle"), ORC, Aki="C1", Orc="A3")
    game.apply_action(use("Aki", "Watch"), actions.MoveTo("Orc", parse_cell("E3")), attack=roll)
    assert (game.get_events(AttackRolled)[0].shot_cells[1].name, game["Orc"].cell.name) == ("C3", cell)


def test_custom_manoeuvre_affects_every_enemy_in_range_and_has_limited_uses():
    effect = {"effect": "modifier", "modifier": -2, "scope": "attack", "rounds": 2}
    data = {"name": "Howl", "affects": "enemies", "range": 10, "uses": 1, "effects": [effect]}
    game = RulesFixture(AKI, REN, make_troop("Wolf", position=0, manoeuvres=(convert(data, CombatManoeuvre),)))
    game.set_fields("Aki", position=10).set_fields("Ren", position=11).apply_action(EndTurn(), use("Wolf", "Howl"))
    assert (len(game.get_events(ManoeuvreUsed)), len(game["Aki"].effects), game["Ren"].effects) == (1, 1, ())
    assert game.apply_action(EndTurn()).get_error_reason(use("Wolf", "Howl")) == "manoeuvre.used_up"
    assert game["Aki"].effects
    assert not game.apply_action(EndTurn(), EndTurn())["Aki"].effects


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"effects": []}, "no_effect"),
        ({"opposition": "ability"}, "no_ability"),
        ({"affects": "area"}, "blast"),
        ({"blast": 3}, "blast"),
        ({"affects": "enemies", "opposition": "defence", "abilities": ["brawl"]}, "opposition"),
        ({"effects": [{"effect": "blow", "power": 1}] * 2}, "several_blows"),
        ({"effects": [{"effect": "blow"}]}, "no_power"),
        ({"effects": [{"effect": "smoke"}]}, "effect"),
        ({"self_effects": [{"effect": "hold"}]}, "effect"),
    ],
)
def test_contradictory_definition_is_refused(fields, reason):
    with pytest.raises(UserError) as raised:
        validate_manoeuvre(convert({"name": "Odd", "effects": [{"effect": "stun"}], **fields}, CombatManoeuvre))
    assert raised.value.reason == f"manoeuvre.invalid.{reason}"
