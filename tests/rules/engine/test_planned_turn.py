"""Applying a plan with `PlayTurn`, including stale plans."""

import pytest

from rules.core.enums import Aim, Cover, Standing
from rules.model import events
from rules.model.actions import ApplyDamage, Attack, Defend, EndTurn, FighterPlan, PlayTurn, Reload, TakeCover
from rules.visibility.redaction import Viewer, redact_events
from tests.support.rules_game import HIT, MISS, RulesFixture, make_troop
from tests.support.sample_fights import make_sheet


def create_game(weapon="sword", **sheet_fields):
    game = RulesFixture(make_sheet("Aki"), make_sheet("Ben"), make_troop("Foe", weapon, 2, **sheet_fields))
    return game.apply_action(EndTurn())


def plan_attacks(game, name, *target_names, **plan_fields):
    fighter = game[name]
    options = tuple(Attack(fighter.id, (game[target].id,)) for target in target_names)
    return FighterPlan(fighter.id, options=options, choice=events.Choice(fighter.ref, "best"), **plan_fields)


def list_declared_targets(game):
    return [event.target.name for event in game.get_events(events.AttackDeclared)]


def test_plan_is_one_step_with_one_prompt_for_each_player():
    game = create_game()
    step, cover = game.fight.step, TakeCover(game["Foe 2"].id, Cover.PARTIAL)
    plans = (plan_attacks(game, "Foe 1", "Ben"), plan_attacks(game, "Foe 2", "Ben", after=(cover,)))
    game.apply_action(PlayTurn(plans=plans, level="hard"))
    assert (game.fight.step, game["Foe 2"].cover) == (step + 1, Cover.PARTIAL)
    assert [(prompt.defender_id, len(prompt.strikes)) for prompt in game.state.prompts] == [(game["Ben"].id, 2)]


def test_only_a_gm_sees_the_explanation():
    game = create_game()
    game.apply_action(PlayTurn(plans=(plan_attacks(game, "Foe 1", "Ben"),), level="hard"))
    (explanation,) = game.get_events(events.TurnExplained)
    assert [(choice.reason, choice.chosen_index) for choice in explanation.choices] == [("best", 0), ("fallback", None)]
    assert redact_events([explanation], Viewer(is_gm=True)) == (explanation,)
    assert redact_events([explanation], Viewer(owned_ids=frozenset(game.fight.fighters), open_numbers=True)) == ()


def test_fallen_target_is_skipped_for_the_next_option_or_the_default_policy():
    game = create_game()
    plans = (plan_attacks(game, "Foe 1", "Aki", "Ben"), plan_attacks(game, "Foe 2", "Aki"))
    game.apply_action(ApplyDamage(("Aki",), 25)).apply_action(PlayTurn(plans=plans, level="hard"))
    assert list_declared_targets(game) == ["Ben", "Ben"]
    assert [choice.chosen_index for choice in game.get_events(events.TurnExplained)[0].choices] == [1, None]


def test_illegal_option_leaves_no_trace():
    game = create_game()
    foe, ben = game["Foe 1"].id, game["Ben"].id
    options = (
        Reload(foe),
        Attack(foe, (ben,), aim=Aim.WEAPON),
        Attack(foe, (ben,), modifier=10**9),
        Attack(foe, (999,)),
    )
    game.apply_action(PlayTurn(("Foe 1",), plans=(FighterPlan(foe, options=options),)))
    assert [type(event) for event in game.last_events] == [events.AttackDeclared]


def test_without_a_plan_the_default_policy_plays_and_passes_if_no_enemy_is_left():
    assert list_declared_targets(create_game().apply_action(PlayTurn())) == ["Aki", "Ben"]
    game = create_game().apply_action(ApplyDamage(("Aki", "Ben"), 25)).apply_action(PlayTurn())
    assert [event.action_key for event in game.get_events(events.ActionPerformed)] == ["pass", "pass"]


def test_fighter_that_has_acted_is_refused():
    game = create_game().apply_action(PlayTurn(("Foe 1",)))
    assert game.get_error_reason(PlayTurn(("Foe 1",))) == "already_acted"


@pytest.mark.parametrize("finishes_fallen", [False, True])
def test_strikes_on_a_player_who_has_just_fallen_are_withheld(finishes_fallen):
    game = create_game("maul", finishes_fallen=finishes_fallen).apply_action(
        ApplyDamage(("Aki",), 10), ApplyDamage(("Aki",), 15)
    )
    game.apply_action(PlayTurn(plans=(plan_attacks(game, "Foe 1", "Aki"), plan_attacks(game, "Foe 2", "Aki"))))
    game.apply_action(Defend("Aki", Standing.DODGE), attack=[HIT, MISS][: 1 + finishes_fallen])
    expected = [] if finishes_fallen else [("target_down", False)]
    assert [(event.reason, event.refunded) for event in game.get_events(events.AttackCancelled)] == expected
    assert game.turn == (2, ["Ben"])
