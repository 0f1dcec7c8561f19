"""The attacker that each blow of a step is credited to."""

from rules.analysis.best_blows import generate_blows
from rules.core.enums import Standing
from rules.model import actions, manoeuvres
from tests.support.rules_game import HIT, MISS, RulesFixture, make_troop
from tests.support.sample_fights import make_sheet


def list_credits(game):
    return [(blow.attacker_id, blow.target.name, blow.weapon.name) for blow in generate_blows(game.last_events)]


def test_blast_is_credited_to_its_thrower():
    game = RulesFixture(make_sheet("Aki", "grenade"), make_troop("Thug", count=2))
    throw = actions.UseManoeuvre("Aki", "grenade", ("Thug 1", "Thug 2"))
    game.apply_action(throw, area=HIT, blast_dodge=[MISS] * 2, location=[10] * 2)
    assert list_credits(game) == [(game["Aki"].id, name, "grenade") for name in ("Thug 1", "Thug 2")]


def test_blast_that_waited_for_a_defence_is_credited_to_its_thrower():
    game = RulesFixture(make_sheet("Aki"), make_troop("Thug", "grenade"))
    game.apply_action(actions.Pass("Aki"), actions.UseManoeuvre("Thug", "grenade", ("Aki",)), area=HIT)
    game.apply_action(actions.Defend("Aki", Standing.NONE), location=10)
    assert list_credits(game) == [(game["Thug"].id, "Aki", "grenade")]


def test_manoeuvre_is_credited_with_the_blow_on_its_target_but_not_on_its_user():
    blows = (manoeuvres.BlowEffect(5),)
    curse = manoeuvres.CombatManoeuvre("curse", range=10, effects=blows, self_effects=blows)
    game = RulesFixture(make_sheet("Aki", manoeuvres=(curse,)), make_troop("Thug"))
    game.apply_action(actions.UseManoeuvre("Aki", "curse", ("Thug",)))
    assert game["Aki"].wounds
    assert list_credits(game) == [(game["Aki"].id, "Thug", "curse")]
