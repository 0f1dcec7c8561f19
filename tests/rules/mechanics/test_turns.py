"""Turn order, action costs and fight membership."""

import pytest

from rules.core import limits
from rules.core.enums import Defence, ModifierColumn, Presence, Rank
from rules.mechanics import turns
from rules.model import events
from rules.model.actions import (
    AddNpcs,
    AnswerJoinRequest,
    ApplyDamage,
    Attack,
    Begin,
    Drop,
    EndFight,
    EndTurn,
    Join,
    Leave,
    MakeCheck,
    Other,
    Pass,
    RemoveEntities,
    RevealEntities,
    SetAway,
    SetEffect,
    Volley,
    Yield,
)
from rules.visibility.redaction import Viewer, redact_events
from tests.support.rules_game import HIT, MISS, RulesFixture, make_troop
from tests.support.sample_fights import make_sheet

AKI, BEN, ORC = make_sheet("Aki", "sword"), make_sheet("Ben"), make_troop("Orc")


@pytest.mark.parametrize(
    ("begin", "sides"),
    [
        (Begin(), ("Enemies", "Players", "Wolves")),
        (Begin(first="Wolves"), ("Wolves", "Enemies", "Players")),
        (Begin(first="Wolves", surprise="players"), ("Players", "Wolves", "Enemies")),
    ],
)
def test_sides_are_sorted_by_surprise_gm_choice_acrobatics_and_join_order(begin, sides):
    lurker = make_troop("Lurker", side="Wolves", hidden=True, acrobatics=9)
    game = RulesFixture(AKI, make_troop("Orc", acrobatics=1), make_troop("Wolf", side="Wolves"), lurker, begin=False)
    assert game.get_error_reason(Begin(first="Nobody")).startswith("unknown")
    assert game.apply_action(begin).state.sides == sides


def test_fighters_of_a_side_act_in_any_order_before_the_turn_advances():
    game = RulesFixture(AKI, BEN, ORC)
    assert game.get_error_reason(Pass("Orc")) == "not_your_turn"
    assert game.apply_action(Pass("Ben")).turn == (1, ["Aki"])
    assert game.get_error_reason(Other("Ben", "waves")) == "already_acted"
    assert game.apply_action(Drop("Aki"), MakeCheck("Aki", "brawl"), check=50).turn == (1, ["Aki"])
    assert game.apply_action(MakeCheck("Aki", "brawl", action=True), check=50).turn == (1, ["Orc"])
    assert game.apply_action(Pass("Orc")).turn == (2, ["Aki", "Ben"])
    assert game.get_events(events.RoundBegan) == [events.RoundBegan(2)]


def test_end_turn_skips_awaited_fighters_and_is_rejected_after_the_fight():
    game = RulesFixture(AKI, ORC)
    assert game.apply_action(EndTurn()).get_events(events.TurnEndedEarly) == [events.TurnEndedEarly((game["Aki"].ref,))]
    assert game.apply_action(EndFight()).get_error_reason(EndTurn()) == "stale.fight"


@pytest.mark.parametrize(("has_acted", "expected_round"), [(False, 2), (True, 3)])
def test_a_stun_costs_exactly_one_action(has_acted, expected_round):
    game = RulesFixture(AKI, BEN, ORC).apply_action(*[Pass("Aki")] * has_acted).set_fields("Aki", stunned=True)
    while "Aki" not in game.turn[1]:
        game.apply_action(EndTurn())
    assert game.turn == (expected_round, ["Aki", "Ben"])


def list_ready_names(game):
    fighters = game.fight.fighters
    return [fighter.name for fighter in fighters.values() if turns.is_ready(game.state, fighters, fighter)]


def test_readiness_requires_an_unspent_action_no_incapacity_and_the_turn():
    game = RulesFixture(AKI, BEN, make_sheet("Cho"), ORC, make_troop("Lurker", hidden=True), begin=False)
    assert list_ready_names(game) == []
    assert list_ready_names(game.apply_action(Begin(first="Players"))) == ["Aki", "Ben", "Cho", "Lurker"]
    game.apply_action(Pass("Aki")).set_fields("Ben", stunned=True)
    assert list_ready_names(game) == ["Cho", "Lurker"]


def test_a_side_that_is_all_stunned_loses_its_turn():
    game = RulesFixture(AKI, ORC).set_fields("Orc", stunned=True).apply_action(Pass("Aki"))
    assert game.turn == (2, ["Aki"]) and not game["Orc"].stunned


def test_a_dying_fighter_is_not_awaited_but_may_act():
    game = RulesFixture(AKI, BEN, ORC).set_fields("Aki", wounds=["dying"])
    assert game.turn == (1, ["Ben"])
    assert game.apply_action(Other("Aki", "groans")).get_error_reason(Pass("Aki")) == "already_acted"


def test_an_away_fighter_is_skipped_until_it_acts():
    game = RulesFixture(AKI, BEN, ORC).apply_action(SetAway(("Aki",)), Pass("Ben"))
    assert game.apply_action(Attack("Orc", ("Aki",)), attack=MISS).turn == (2, ["Ben"])
    assert game.apply_action(Pass("Aki"), EndTurn(), EndTurn()).turn == (3, ["Aki", "Ben"])


def test_turns_advance_only_manually_when_all_fighters_are_away():
    game = RulesFixture(AKI, ORC).apply_action(SetAway(("Aki", "Orc")))
    assert game.turn == (1, [])
    assert game.apply_action(EndTurn(), EndTurn()).turn == (2, [])


def test_an_npc_goes_out_on_a_serious_wound_and_a_player_does_not():
    game = RulesFixture(AKI, ORC).apply_action(ApplyDamage(("Aki", "Orc"), 13))
    assert (game["Aki"].out, game["Orc"].out) == (False, True)
    assert game.get_events(events.FightDecided) == [events.FightDecided("Players")]
    assert game.apply_action(Yield("Aki")).get_error_reason(Pass("Aki")) == "cannot_act.out"


def test_removing_the_last_awaited_fighter_advances_one_turn():
    game = RulesFixture(AKI, BEN, ORC).apply_action(Pass("Ben"), RemoveEntities(("Aki", "Aki")))
    assert game.turn == (1, ["Orc"]) and len(game.get_events(events.TurnBegan)) == 1


def test_a_late_join_requires_approval_and_does_not_block_the_turn():
    game = RulesFixture(AKI, ORC).apply_action(Join(BEN))
    assert game.turn == (1, ["Aki"]) and game.get_error_reason(Pass("Ben")) == "gone"
    assert game.apply_action(AnswerJoinRequest("Ben")).turn == (1, ["Aki", "Ben"])
    assert game.get_error_reason(AnswerJoinRequest("Ben")) == "stale.request"


def test_a_rejoining_fighter_keeps_its_wounds_and_spent_action():
    game = RulesFixture(AKI, BEN, ORC).apply_action(
        ApplyDamage(("Aki",), 5), Pass("Aki"), Leave("Aki"), Join(AKI, returning="Aki")
    )
    assert game.apply_action(AnswerJoinRequest("Aki", welcome=False))["Aki"].presence is Presence.GONE
    game.apply_action(Join(AKI, returning="Aki"), AnswerJoinRequest("Aki"))
    assert game["Aki"].worst_rank is Rank.LIGHT and game.get_error_reason(Pass("Aki")) == "already_acted"


def test_empty_sides_do_not_count_toward_the_side_limit():
    game = RulesFixture(AKI, ORC)
    for index in range(2 * limits.MAX_SIDES):
        game.apply_action(Join(BEN, f"side {index}"), AnswerJoinRequest("Ben", welcome=False))
    troops = tuple(make_troop("Elf", side=f"clan {index}") for index in range(limits.MAX_SIDES - 2))
    assert game.apply_action(AddNpcs(troops)).get_error_reason(Join(BEN, "one more")) == "too_many.sides"


def test_joining_is_rejected_at_the_fighter_limit():
    assert (
        RulesFixture(make_troop("Orc", count=limits.MAX_FIGHTERS), begin=False).get_error_reason(Join(AKI))
        == "too_many.fighters"
    )


def list_present_names(game):
    return [fighter.name for fighter in game.fight.fighters.values() if fighter.presence is Presence.PRESENT]


def test_a_name_is_never_changed_or_used_again():
    game = RulesFixture(AKI, ORC, make_troop("orc")).apply_action(RemoveEntities(("orc 2",)), AddNpcs((ORC,)))
    assert list_present_names(game) == ["Aki", "Orc", "Orc 3"]
    game.set_fields("Orc 3", hidden=True).apply_action(AddNpcs((ORC,)), RevealEntities(("Orc 3",)))
    assert list_present_names(game) == ["Aki", "Orc", "Orc 3", "Orc 4"]


def test_a_hidden_fighter_affects_neither_numbering_nor_turn_order():
    game = RulesFixture(AKI, make_troop("Orc", hidden=True, count=2), make_troop("Orc", count=2))
    assert list_present_names(game) == ["Aki", "Orc 1", "Orc 2"]
    assert game.apply_action(Pass("Aki"), Pass("Orc 1"), Pass("Orc 2")).turn == (2, ["Aki"])
    game.apply_action(Attack("Orc 4", ("Aki",), defence=Defence.NONE), attack=MISS)
    assert redact_events(game.last_events, Viewer())[1].subject.name == "Orc 3"
    assert game.apply_action(Pass("Aki")).turn == (2, ["Orc 1", "Orc 2"])


def test_a_hidden_side_is_never_announced():
    game = RulesFixture(AKI, make_troop("Ninja", side="Clan", hidden=True), begin=False).apply_action(
        Begin(surprise="Clan"), Pass("Aki")
    )
    assert "Clan" not in repr(redact_events(game.last_events, Viewer()))
    assert game.turn == (2, ["Aki"])


def test_a_volley_is_spread_evenly_with_one_prompt_for_each_defender():
    game = RulesFixture(AKI, BEN, make_troop("Orc", count=5), make_troop("Lurker", hidden=True)).apply_action(
        EndTurn(), Volley(count=4)
    )
    assert [len(prompt.strikes) for prompt in game.state.prompts] == [2, 2]
    assert game.turn == (1, ["Orc 5"])
    assert game.apply_action(Volley(targets=("Ben",))).get_error_reason(Volley()) == "only_ambushers"
    assert game.apply_action(EndTurn(), attack=[HIT, *[MISS] * 4]).turn == (2, ["Aki", "Ben"])
    assert game["Lurker"].hidden


def test_an_effect_lasts_until_the_same_turn_of_a_later_round():
    game = RulesFixture(AKI, ORC).apply_action(
        EndTurn(), SetEffect(("Aki",), "Bless", 2, rounds=1), SetEffect(("Aki",), "Smoke", -1)
    )
    game.apply_action(
        SetEffect(("Aki",), "Glare", -3, column=ModifierColumn.RANGED), EndTurn(), MakeCheck("Aki", "brawl"), check=50
    )
    assert game.get_events(events.CheckRolled)[0].check.chance == 60
    assert [effect.name for effect in game.apply_action(EndTurn())["Aki"].effects] == ["Smoke", "Glare"]
    assert game.apply_action(SetEffect(("Aki",), "smoke")).get_error_reason(SetEffect(("Aki",), "Smoke")) == "no_effect"
