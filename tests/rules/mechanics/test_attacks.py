"""Prompts, ammunition, cover, movement and forms."""

import pytest
from msgspec.structs import replace

from rules.core import limits
from rules.core.enums import Aim, Cover, Defence, FireMode, Posture, Rank, Standing, WeaponClass
from rules.model import events
from rules.model.actions import (
    ApplyDamage,
    Attack,
    Defend,
    Draw,
    Drop,
    EditField,
    EndFight,
    EndTurn,
    Leave,
    Move,
    Nock,
    Pass,
    PickUp,
    Reload,
    TakeCover,
    TakePosture,
    Transform,
    Volley,
    Yield,
)
from rules.model.sheet import Form, Item, Sheet, Weapon
from tests.support.rules_game import HIT, MISS, RulesFixture, make_troop
from tests.support.sample_fights import get_builtin_sheet, make_sheet

AKI, BEN, ORC = make_sheet("Aki", "sword", brawl=5, acrobatics=4), make_sheet("Ben"), make_troop("Orc")
GUNNER = make_sheet("Aki", "submachine gun", spare={"9mm": 34})


def create_game_with_prompt():
    return RulesFixture(AKI, BEN, make_troop("Orc", "club", 2)).apply_action(EndTurn(), Attack("Orc 1", ("Aki",)))


def test_a_prompt_blocks_the_turn_and_accepts_only_one_answer():
    game = create_game_with_prompt().apply_action(Pass("Orc 2"))
    answer = Defend("Aki", Standing.PARRY, prompt=game.state.prompts[0].id)
    assert game.turn == (1, []) and game.get_error_reason(Defend("Aki", Standing.BLOCK)) == "cannot_defend.no_shield"
    assert game.apply_action(answer, attack=MISS).turn == (2, ["Aki", "Ben"])
    assert game.get_error_reason(answer) == "stale.prompt"


def test_a_prompt_blocks_only_its_defender_from_acting():
    game = RulesFixture(AKI, BEN, make_troop("Orc", hidden=True)).apply_action(Attack("Orc", ("Aki",)))
    assert game.get_error_reason(Pass("Aki")) == "defend_first"
    assert game.apply_action(Pass("Ben")).turn == (1, ["Aki"])


def test_a_prompt_is_resolved_against_the_current_state():
    game = (
        create_game_with_prompt()
        .set_fields("Aki", posture="prone")
        .apply_action(Defend("Aki", Standing.DODGE), attack=MISS)
    )
    assert game.get_events(events.AttackRolled)[0].check.chance == 40


def test_a_new_standing_order_resolves_all_pending_prompts():
    game = create_game_with_prompt().apply_action(
        Attack("Orc 2", ("Aki",)), Defend("Aki", Standing.BEST, always=True), attack=[MISS, MISS]
    )
    assert [event.defence for event in game.get_events(events.AttackRolled)] == [Defence.PARRY] * 2


@pytest.mark.parametrize(
    ("follow_up_actions", "reason"),
    [
        ((Drop("Orc 1"), Defend("Aki", Standing.BEST)), "not_in_hand"),
        ((Yield("Orc 1"), Defend("Aki", Standing.BEST), EditField(("Orc 1",), "out", False)), "cannot_act"),
        ((Leave("Aki"),), "gone"),
        ((ApplyDamage(("Aki",), 99),), "gone"),
    ],
)
def test_an_invalidated_attack_refunds_its_action(follow_up_actions, reason):
    game = create_game_with_prompt().apply_action(*follow_up_actions)
    assert [(event.reason, event.refunded) for event in game.get_events(events.AttackCancelled)] == [(reason, True)]
    assert game.turn == (1, ["Orc 1", "Orc 2"]) and not game.state.prompts


def test_ending_the_fight_cancels_pending_attacks():
    assert [
        event.reason for event in create_game_with_prompt().apply_action(EndFight()).get_events(events.AttackCancelled)
    ] == ["ended"]


def test_remaining_volley_attacks_are_refunded_when_the_target_dies():
    game = RulesFixture(BEN, AKI, make_troop("Orc", "maul", 2)).set_fields("Ben", wounds=["medium", "serious", "dying"])
    game.apply_action(EndTurn(), Volley(targets=("Ben",)), Defend("Ben", Standing.NONE), attack=HIT)
    assert game["Ben"].is_dead and game.turn == (1, ["Orc 2"])


def test_full_auto_is_split_evenly_and_each_target_takes_one_blow():
    game = RulesFixture(GUNNER, make_troop("Orc", count=3))
    auto_attack = Attack("Aki", ("Orc 1", "Orc 2", "Orc 3"), mode=FireMode.AUTO)
    assert game.get_error_reason(replace(auto_attack, bullets=2)) == "bad_mode.too_few"
    assert game.get_error_reason(replace(auto_attack, mode=FireMode.BURST)) == "bad_mode.not_auto"
    game.apply_action(replace(auto_attack, bullets=10), attack=[HIT, MISS, HIT])
    assert [event.bullets for event in game.get_events(events.AttackRolled)] == [4, 3, 3]
    assert [event.power for event in game.get_events(events.BlowLanded)] == [10, 5]
    assert game["Aki"].held_item.loaded == 20


@pytest.mark.parametrize(("mode", "hit_count"), [(FireMode.AUTO, 7), (FireMode.BURST, 1)])
def test_a_stored_rulebook_cannot_exceed_the_bullet_limit(mode, hit_count):
    minigun = replace(GUNNER.gear[0].weapon, capacity=5000)
    game = RulesFixture(Sheet("Aki", gear=(Item(minigun),)), ORC)
    shooting = replace(game.fight.rules.shooting, auto_bullets=1500, burst_rounds=1500)
    game.fight = replace(game.fight, rules=replace(game.fight.rules, shooting=shooting))
    game.apply_action(Attack("Aki", ("Orc",), mode=mode), attack=1)
    assert game["Aki"].held_item.loaded == 5000 - limits.MAX_BULLETS
    assert game.get_events(events.AttackRolled)[0].check.successes == hit_count


def test_full_auto_is_rejected_if_any_target_is_out_of_range():
    game = RulesFixture(GUNNER, ORC, make_troop("Elf", position=500)).set_fields("Aki", position=0)
    assert game.get_error_reason(Attack("Aki", ("Orc", "Elf"), mode=FireMode.AUTO)) == "out_of_range"


def test_auto_max_counts_the_bullets_at_each_target():
    game = RulesFixture(GUNNER, make_troop("Orc", count=2), auto_max=3)
    assert game.get_error_reason(Attack("Aki", ("Orc 1",), mode=FireMode.AUTO, bullets=4)) == "bad_mode.too_many"
    game.apply_action(Attack("Aki", ("Orc 1", "Orc 2"), mode=FireMode.AUTO, bullets=6), attack=[MISS] * 2)
    assert game["Aki"].held_item.loaded == 24


def test_partly_resolved_full_auto_is_not_refunded():
    game = RulesFixture(AKI, BEN, make_troop("Orc", "submachine gun")).apply_action(
        EndTurn(), Attack("Orc", ("Aki", "Ben"), mode=FireMode.AUTO)
    )
    game.apply_action(Defend("Aki", Standing.DODGE), Leave("Ben"), attack=MISS)
    assert not game.get_events(events.AttackCancelled)[0].refunded
    assert game["Orc"].held_item.loaded == 27 and game.turn == (2, ["Aki"])


def test_a_reload_is_limited_by_spare_rounds():
    game = RulesFixture(GUNNER).set_fields("Aki", loaded=0)
    assert game.get_error(Attack("Aki", ("Aki",))).suggested_action == Reload(game["Aki"].id)
    game.apply_action(Reload("Aki"))
    assert (game["Aki"].held_item.loaded, game["Aki"].spare) == (4, {"9mm": 0})
    assert game.get_error_reason(Reload("Aki")) == "cannot_reload.no_spare"


def test_a_bow_shoots_every_other_round():
    shot = Attack("Aki", ("Orc",))
    game = RulesFixture(make_sheet("Aki", "bow"), ORC).apply_action(shot, EndTurn(), attack=MISS)
    assert game.get_error(shot).suggested_action == Nock(game["Aki"].id)
    assert game.apply_action(Nock("Aki"), EndTurn(), shot, attack=MISS).turn == (3, ["Orc"])


def test_a_thrown_weapon_can_be_picked_up_by_another_fighter():
    game = RulesFixture(make_sheet("Aki", "javelin"), ORC).apply_action(
        Attack("Aki", ("Orc",)), PickUp("Orc", owner="Aki"), attack=MISS
    )
    assert game["Orc"].held_item.weapon.name == "javelin" and not game["Aki"].gear


def test_a_carried_weapon_takes_an_action_to_draw():
    game = RulesFixture(get_builtin_sheet("Duellist"), ORC)
    assert game.get_error(Attack("Duellist", ("Orc",), "knife")).suggested_action == Draw(game["Duellist"].id, "knife")
    assert game.apply_action(Draw("Duellist", "knife")).turn == (1, ["Orc"])
    assert game.get_error_reason(Drop("Orc", "punch")) == "cannot_drop"


@pytest.mark.parametrize("kind", [WeaponClass.THROWN, WeaponClass.BOW, WeaponClass.GUN])
def test_a_natural_ranged_weapon_consumes_no_ammunition(kind):
    dragon = Sheet("Aki", forms=(Form(natural=(Weapon("breath", kind=kind, capacity=1),)),))
    game = RulesFixture(dragon, ORC).apply_action(*[Attack("Aki", ("Orc",)), EndTurn()] * 2, attack=[MISS, MISS])
    assert [event.weapon.name for event in game.get_events(events.AttackRolled)] == ["breath"] * 2


def test_cover_defaults_to_the_target_state_and_overrides_are_recorded():
    game = RulesFixture(make_sheet("Aki", "rifle"), ORC).apply_action(
        EndTurn(), TakeCover("Orc", Cover.FULL, 9), EndTurn()
    )
    assert game.get_error_reason(Attack("Aki", ("Orc",))) == "no_line"
    game.apply_action(Attack("Aki", ("Orc",), pierce=True), EndTurn(), attack=HIT)
    assert game.get_events(events.BlowLanded)[0].calculation.damage == 4
    assert game.get_events(events.AttackRolled)[0].overrides == (events.Modifier("through", 9),)
    game.apply_action(Attack("Aki", ("Orc",), cover=Cover.NONE, modifier=1), attack=MISS)
    assert [modifier.reason for modifier in game.get_events(events.AttackRolled)[0].overrides] == [
        "modifier",
        "cover.none",
    ]


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (Attack("Aki", ("Orc",), distance=-1), "field.too_small"),
        (Attack("Aki", ("Orc",), bullets=10**9), "field.too_big"),
        (TakeCover("Aki", Cover.FULL, -1), "field.too_small"),
        (ApplyDamage((), 1), "nobody_named"),
    ],
)
def test_an_action_with_an_out_of_bounds_field_is_rejected(action, reason):
    assert RulesFixture(AKI, ORC).get_error_reason(action) == reason


def test_running_triples_movement_and_spends_the_action():
    game = RulesFixture(AKI, BEN, ORC).apply_action(Move("Aki", 24))
    assert game.turn == (1, ["Aki", "Ben"])
    assert game.get_error(Move("Aki", 49)).params["most"] == 48
    assert game.apply_action(Move("Aki", 1), Move("Aki", 47)).turn == (1, ["Ben"])
    assert game.apply_action(Pass("Ben")).get_error_reason(Move("Ben", 21)) == "too_far"


def test_unused_movement_lasts_until_the_next_sides_first_action():
    game = RulesFixture(AKI, make_troop("Orc", count=2)).apply_action(Pass("Aki"), Move("Orc 1", 5), Move("Aki", 20))
    assert game.get_error_reason(Move("Aki", 5)) == "too_far"
    assert game.apply_action(Pass("Orc 1")).get_error_reason(Move("Aki", 1)) == "not_your_turn"
    game.apply_action(Pass("Orc 2"), Move("Orc 1", 15))
    assert game.state.round == 2 and game.get_error_reason(Move("Orc 1", 1)) == "too_far"
    assert game.apply_action(Pass("Aki"), Move("Orc 1", 20)).turn == (2, ["Orc 1", "Orc 2"])


def test_refunding_the_action_of_a_run_ends_the_run():
    game = (
        RulesFixture(AKI, BEN, ORC)
        .apply_action(Move("Ben", 21))
        .set_fields("Ben", acted=False)
        .apply_action(Pass("Ben"))
    )
    assert game.get_error_reason(Move("Ben", 39)) == "too_far"


def test_a_hidden_fighter_runs_in_the_current_round_after_its_sides_turn():
    game = RulesFixture(AKI, ORC, make_troop("Lurker", hidden=True)).apply_action(
        EndTurn(), EndTurn(), Move("Lurker", 60)
    )
    assert game["Lurker"].last_acted_round == 2


def test_melee_approach_is_limited_by_speed():
    game = (
        RulesFixture(AKI, BEN, make_troop("Orc", position=-30))
        .set_fields("Aki", position=0)
        .set_fields("Ben", position=-25)
    )
    assert game.get_error(Attack("Aki", ("Orc",))).params["most"] == 24
    game.set_fields("Aki", position=-6).apply_action(
        Attack("Aki", ("Orc",)), Attack("Ben", ("Orc",), distance=15), attack=[MISS] * 2
    )
    assert game["Aki"].position == game["Ben"].position == -30


def test_positions_determine_range_and_a_move_stops_at_its_target():
    game = RulesFixture(make_sheet("Aki", "pistol"), make_troop("Orc", position=50)).set_fields("Aki", position=0)
    game.apply_action(Attack("Aki", ("Orc",)), Move("Orc", 60, "Aki"), attack=HIT)
    assert game.get_events(events.BlowLanded)[0].power == 3 and game["Orc"].position == 0


def test_going_prone_is_free_and_standing_requires_an_action_and_legs():
    game = (
        RulesFixture(AKI, BEN, ORC)
        .apply_action(TakePosture("Aki", Posture.PRONE))
        .set_fields("Ben", disabled=["left_foot"])
    )
    assert game.apply_action(TakePosture("Aki", Posture.STANDING)).turn == (1, ["Ben"])
    assert game.get_error(TakePosture("Ben", Posture.STANDING)).suggested_action.posture is Posture.PROPPED
    game.set_fields("Ben", disabled=["left_leg"])
    assert game.get_error_reason(TakePosture("Ben", Posture.PROPPED)) == "cannot_stand.leg"


def test_changing_form_changes_stats_and_preserves_wounds():
    game = RulesFixture(get_builtin_sheet("Wolfkin"), ORC).apply_action(
        ApplyDamage(("Wolfkin",), 6, part=Aim.LEFT_HAND), Transform("Wolfkin"), EndTurn()
    )
    assert game["Wolfkin"].worst_rank is Rank.LIGHT and game["Wolfkin"].usable_hands == ("right",)
    (attack_event,) = game.apply_action(Attack("Wolfkin", ("Orc",)), attack=HIT).get_events(events.AttackRolled)
    assert (attack_event.weapon.name, attack_event.power.total) == ("claws", 5)
