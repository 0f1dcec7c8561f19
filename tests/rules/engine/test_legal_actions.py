"""Enumeration of legal actions, on full fights and on viewers' projections."""

from itertools import islice
from random import Random

import pytest

from rules.core.enums import Aim, FireMode, Standing
from rules.dice.sources import RandomDice
from rules.engine import legal_actions
from rules.engine.dispatch import apply_action
from rules.engine.legal_actions import generate_candidates, generate_legal_actions
from rules.model.actions import Attack, Defend, EndFight, EndTurn, Leave, Nock, Pass, Reload, Yield
from rules.visibility.fight_view import FightView
from rules.visibility.redaction import Viewer
from tests.support.random_actions import find_leaks, sample_fighter_states
from tests.support.rules_game import RulesFixture, make_troop
from tests.support.sample_fights import make_sheet


def list_legal(game, name, *action_types):
    return list(generate_legal_actions(game.fight, game[name].id, *action_types))


@pytest.mark.parametrize("seed", range(6))
def test_apply_action_accepts_every_listed_action(seed):
    dice, action_count = RandomDice(Random(seed)), 0
    for fight, fighter in sample_fighter_states(seed, interval=25):
        projection = FightView(fight, Viewer(owned_ids=frozenset({fighter.id}))).fight
        listed = list(generate_legal_actions(fight, fighter.id))
        projected = list(generate_legal_actions(projection, fighter.id))
        assert len(set(listed)) == len(listed)
        for action in dict.fromkeys((*listed, *projected)):
            assert apply_action(fight, action, dice)[1]
        if not (fighter.npc or fighter.hidden):
            assert not find_leaks(projected, fight)
        action_count += len(listed)
    assert action_count


def test_attacks_cover_every_target_weapon_fire_mode_and_aim():
    game = RulesFixture(make_sheet("Aki", "submachine gun"), make_troop("Orc", "sword", count=2))
    attacks = list_legal(game, "Aki", Attack)
    assert {attack.weapon for attack in attacks} == {"submachine gun", "punch", "kick"}
    for name in ("Orc 1", "Orc 2"):
        shots = [
            attack for attack in attacks if (attack.weapon, attack.targets) == ("submachine gun", (game[name].id,))
        ]
        assert {(shot.mode, shot.aim) for shot in shots} == {
            *((mode, aim) for mode in (FireMode.SINGLE, FireMode.BURST) for aim in {None, *Aim} - {Aim.TYRE}),
            *((FireMode.AUTO, aim) for aim in (None, Aim.TORSO, Aim.RANDOM)),
        }
        assert {shot.bullets for shot in shots} == {None, 3, 5, 10, 20, 30}


def test_full_cover_leaves_only_shots_through_it():
    game = RulesFixture(make_sheet("Aki", "pistol"), make_troop("Orc"))
    game.set_fields("Orc", cover="full", cover_durability=2)
    assert {attack.pierce for attack in list_legal(game, "Aki", Attack) if attack.weapon == "pistol"} == {True}


def test_an_empty_gun_can_be_reloaded_but_not_fired():
    game = RulesFixture(make_sheet("Aki", "pistol"), make_troop("Orc"))
    assert list_legal(game, "Aki", Reload, Nock) == []
    game.set_fields("Aki", loaded=0)
    assert list_legal(game, "Aki", Reload, Nock) == [Reload(game["Aki"].id)]
    assert {attack.weapon for attack in list_legal(game, "Aki", Attack)} == {"punch", "kick"}


@pytest.mark.parametrize(
    ("weapon", "expected"),
    [
        ("sword", {Standing.DODGE, Standing.PARRY, Standing.NONE, Standing.DIVE, Standing.COUNTER}),
        ("pistol", {Standing.DODGE, Standing.NONE, Standing.DIVE}),
    ],
)
def test_a_prompted_fighter_can_only_defend_or_withdraw(weapon, expected):
    game = RulesFixture(make_sheet("Aki"), make_troop("Orc", weapon, count=2))
    game.apply_action(EndTurn(), Attack("Orc 1", ("Aki",)))
    fighter_id, (prompt,) = game["Aki"].id, game.state.prompts
    defences = {Defend(fighter_id, defence, prompt=prompt.id) for defence in expected}
    assert set(list_legal(game, "Aki")) - {Leave(fighter_id)} == {*defences, Yield(fighter_id)}


def test_a_projection_lists_no_hidden_target():
    game = RulesFixture(make_sheet("Aki"), make_troop("Orc"), make_troop("Lurker", hidden=True))
    projection = FightView(game.fight, Viewer(owned_ids=frozenset({game["Aki"].id}))).fight
    assert {attack.targets for attack in generate_legal_actions(projection, game["Aki"].id, Attack)} == {
        (game["Orc"].id,)
    }
    assert list(generate_candidates(projection, game["Lurker"].id)) == []


def test_no_action_is_spent_out_of_turn_or_after_the_fight():
    game = RulesFixture(make_sheet("Aki"), make_troop("Orc"))
    assert list_legal(game, "Aki", Pass) == [Pass(game["Aki"].id)]
    assert list_legal(game, "Orc", Attack, Pass) == []
    assert list_legal(game.apply_action(EndFight()), "Aki") == []


def test_legality_is_checked_lazily(monkeypatch):
    game, checked = RulesFixture(make_sheet("Aki"), make_troop("Orc")), []
    monkeypatch.setattr(legal_actions, "is_allowed", lambda _, action: checked.append(action) is None)
    assert list(islice(generate_legal_actions(game.fight, game["Aki"].id), 2)) == checked
