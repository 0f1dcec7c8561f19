"""Target and weapon selection in a volley."""

from random import Random

import pytest
from msgspec.structs import replace

from rules.core.enums import FireMode, Part, Posture
from rules.dice.sources import RandomDice
from rules.engine import default_policy
from rules.engine.volley import TargetAllocator
from rules.mechanics.context import RuleContext
from rules.model import events
from rules.model.actions import AddVehicle, Attack, Begin, EditField, EndTurn, Move, TakePosture, UseManoeuvre, Volley
from rules.model.catalogue import Troop
from rules.model.manoeuvres import Area, Smoke
from rules.model.sheet import Injury
from rules.model.vehicle import VehicleModel
from tests.support.rules_game import MISS, RulesFixture, make_troop
from tests.support.sample_fights import apply_actions, build_fight, get_builtin_sheet, make_sheet, update_fighter

NAMES = ("Aki", "Ben", "Cho")


def create_game(enemy, names=NAMES, **fields):
    """Each keyword is a fighter field, with one value for each player in `names`."""
    game = RulesFixture(*map(make_sheet, names), enemy)
    for index, name in enumerate(names):
        game.set_fields(name, standing_order="dodge", **{field: values[index] for field, values in fields.items()})
    return game


def create_armed_troop(*weapons, position=None):
    gear = tuple(make_sheet("Orc", weapon).gear[0] for weapon in weapons)
    return Troop(replace(make_sheet("Orc"), gear=gear), position=position)


def run_volley(game, attack_count=1):
    """Skip the players' turn, run a volley in which every attack misses, and return the targets' names."""
    game.apply_action(EndTurn(), Volley(), attack=[MISS] * attack_count)
    return [event.target.name for event in game.get_events(events.AttackRolled)]


def test_a_lone_npc_rotates_between_equal_targets():
    game = create_game(make_troop("Orc"))
    assert [run_volley(game) for _ in range(6)] == [["Aki"], ["Ben"], ["Cho"]] * 2


def test_partial_volleys_in_one_round_choose_different_targets():
    game = create_game(make_troop("Orc", count=3)).apply_action(EndTurn(), *[Volley(count=1)] * 3, attack=[MISS] * 3)
    assert tuple(event.target.name for event in game.get_events(events.AttackRolled)) == NAMES


@pytest.mark.parametrize(
    ("weapon", "fields", "expected"),
    [
        ("sword", {"position": (500, 15, 5)}, "Cho"),
        ("pistol", {"position": (500, 90, 10)}, "Cho"),
        ("pistol", {"cover": ("full", "partial", "none")}, "Cho"),
        ("pistol", {"cover": ("full", "partial", "full")}, "Ben"),
    ],
)
def test_the_easiest_target_is_preferred(weapon, fields, expected):
    game = create_game(make_troop("Orc", weapon, position=0), **fields)
    assert [run_volley(game) for _ in range(3)] == [[expected]] * 3


def test_a_group_spreads_over_reachable_targets_only():
    game = create_game(make_troop("Orc", count=4, position=0), position=(500, 15, 5))
    assert run_volley(game, 4) == ["Cho", "Ben", "Cho", "Ben"]


def test_with_no_target_in_reach_an_npc_runs_toward_the_nearest():
    game = create_game(make_troop("Orc", position=0), position=(500, -200, 300))
    assert run_volley(game, 0) == [] and game["Orc"].position == -60


@pytest.mark.parametrize("durability", [None, 7])
def test_against_impenetrable_cover_an_npc_closes_to_melee(durability):
    enemy = create_armed_troop("pistol", "derringer", "knife", position=70)
    game = create_game(enemy, ["Aki"], position=[0], cover=["full"], cover_durability=[durability])
    assert [run_volley(game, attack_count) for attack_count in (0, 0, 1, 1)] == [[], [], ["Aki"], ["Aki"]]
    assert game["Orc"].held_item.weapon.name == "knife"


def test_an_npc_shoots_through_cover_that_its_weapon_penetrates():
    game = create_game(make_troop("Orc", "pistol"), ["Aki"], cover=["full"], cover_durability=[6])
    assert run_volley(game) == ["Aki"]
    assert game.get_events(events.AttackRolled)[0].overrides == (events.Modifier("through", 6),)


def test_a_passenger_draws_no_weapon_that_cannot_reach():
    game = create_game(create_armed_troop("sword", "knife", "pistol"), ["Aki"], position=[500])
    run_volley(game.apply_action(AddVehicle(VehicleModel("car"), crew=("Orc",), position=0)), 0)
    assert [event.action_key for event in game.get_events(events.ActionPerformed)] == ["pass"]


def test_default_policy_stands_up_and_approaches_its_target():
    troops = [Troop(get_builtin_sheet("Thug"), position=position) for position in (-90, 50)]
    fight, (aki, _, near) = build_fight([make_sheet("Aki", "sword")], troops)
    context = RuleContext(update_fighter(apply_actions(fight, Begin()), aki, position=0), RandomDice(Random(0)))
    assert default_policy.choose_action(context, context.fighters[aki], near) == Move(aki, 60, near)
    prone_fighter = context.update_fighter(context.fighters[aki], posture=Posture.PRONE)
    assert default_policy.choose_action(context, prone_fighter, near) == TakePosture(aki, Posture.STANDING)


@pytest.mark.parametrize(("loaded", "mode"), [(3, FireMode.BURST), (2, FireMode.SINGLE)])
def test_default_policy_fires_a_burst_if_enough_is_loaded(loaded, mode):
    fight, (aki, gunner) = build_fight([make_sheet("Aki")], [get_builtin_sheet("Mercenary")])
    context = RuleContext(apply_actions(fight, EditField((gunner,), "loaded", loaded)), RandomDice(Random(0)))
    assert default_policy.choose_action(context, context.fighters[gunner], aki).mode is mode


def choose_volley_action(fight, fighter_id):
    context = RuleContext(apply_actions(fight, Begin(first="Enemies")), RandomDice(Random(0)))
    return TargetAllocator(context, ()).choose_action(context.fighters[fighter_id])


def test_held_fighter_attacks_its_holder_or_else_breaks_free():
    fight, (_, ben, foe) = build_fight([make_sheet("Aki"), make_sheet("Ben")], [make_sheet("Foe", "sword")])
    fight = update_fighter(update_fighter(fight, ben, captive_id=foe), foe, holder_id=ben)
    assert choose_volley_action(fight, foe) == Attack(foe, (ben,), "punch")
    fight = update_fighter(fight, foe, disabled=tuple(map(Injury, (Part.LEFT_ARM, Part.RIGHT_ARM, Part.LEFT_LEG))))
    assert choose_volley_action(fight, foe) == UseManoeuvre(foe, "Break free")


@pytest.mark.parametrize(("position", "is_thrown"), [(15, True), (3, False)])
def test_grenade_is_thrown_only_if_it_reaches_no_ally(position, is_thrown):
    fight, (aki, foe) = build_fight([make_sheet("Aki")], [make_troop("Foe", "grenade", position=position)])
    expected_action = UseManoeuvre(foe, "grenade", (aki,)) if is_thrown else Attack(foe, (aki,), "punch")
    assert choose_volley_action(update_fighter(fight, aki, position=0), foe) == expected_action


def test_shooter_prefers_a_target_outside_smoke():
    fight, (aki, ben, foe) = build_fight([make_sheet("Aki"), make_sheet("Ben")], [make_sheet("Foe", "pistol")])
    fight = replace(fight, state=replace(fight.state, smoke=(Smoke(Area(4, entity_ids=(aki,)), 4, "Players"),)))
    assert choose_volley_action(fight, foe) == Attack(foe, (ben,), "pistol")
