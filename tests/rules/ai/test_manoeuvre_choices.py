"""The computer opponent's manoeuvres and area attacks in small scenarios."""

from random import Random

import pytest
from msgspec.structs import replace

from rules.ai.attack_options import LAST_TACTICAL_ROUND
from rules.ai.levels import Level
from rules.ai.planner import plan_turn
from rules.ai.playouts import PlayoutRunner, prepare_fight
from rules.ai.search_cache import SearchCache
from rules.core.enums import ENEMIES, Aim, Defence, EffectScope, ItemLocation, Light, Rank, Standing, Temperament
from rules.dice.sources import MaximumDice, RandomDice
from rules.engine.dispatch import apply_action
from rules.mechanics import turns
from rules.model import actions
from rules.model.actions import Attack, UseManoeuvre
from rules.model.battle_map import BattleMap
from rules.model.catalogue import Troop
from rules.model.cells import Cell
from rules.model.events import AreaPlaced, AttackRolled, TurnExplained
from rules.model.fighter import Effect
from rules.model.manoeuvres import (
    Affects,
    Area,
    BlowEffect,
    CombatManoeuvre,
    Cost,
    DefencelessEffect,
    ModifierEffect,
    Opposition,
    Smoke,
    Stance,
    StanceKind,
    StunEffect,
)
from rules.model.sheet import Armour, Wound
from tests.support.sample_fights import apply_actions, build_fight, get_builtin_sheet, make_sheet, update_fighter

OPEN_MAP = BattleMap("Open", rows=("." * 20,) * 9)
SWORDSMAN = make_sheet("Aki", "sword", brawl=4)
GUNMAN = make_sheet("Foe", "pistol", shoot=4)
GRENADIER = replace(GUNMAN, gear=make_sheet("Foe", "grenade").gear)
HOSTAGE = Troop(get_builtin_sheet("Civilian"), is_neutral=True)


def begin_fight(players, enemies, *, positions=(), cells=(), **switches):
    """Return a fight at the enemies' turn, and the ids. `positions` or `cells` has one element for each fighter."""
    fight, ids = build_fight(players, enemies, **switches)
    if cells:
        fight = apply_actions(fight, actions.LoadMap(OPEN_MAP))
    for index, fighter_id in enumerate(ids):
        location = {"cell": Cell(*cells[index])} if cells else {"position": positions[index] if positions else None}
        fight = update_fighter(fight, fighter_id, standing_order=Standing.BEST, **location)
    return apply_actions(fight, actions.Begin(first=ENEMIES)), ids


def plan_side(fight, level=Level.HARD, seed=0, **options):
    fighter_ids = [fighter.id for fighter in turns.list_awaited_fighters(fight.state, fight.fighters)]
    return plan_turn(fight, fighter_ids, level, seed, **options)


def get_first_action(fight, **options):
    return plan_side(fight, **options).plans[0].options[0]


def list_manoeuvre_names(turn):
    steps = (step for plan in turn.plans for step in (*plan.before, *plan.options[:1]))
    return [step.name for step in steps if isinstance(step, UseManoeuvre)]


def add_hold(fight, holder_id, captive_id):
    return update_fighter(update_fighter(fight, holder_id, captive_id=captive_id), captive_id, holder_id=holder_id)


def add_smoke(fight, area):
    return replace(fight, state=replace(fight.state, smoke=(Smoke(area, 4, ENEMIES),)))


@pytest.mark.parametrize(
    ("fields", "is_used"),
    [
        ({"range": 30, "effects": (BlowEffect(30),)}, True),
        ({"range": 30, "effects": (BlowEffect(1),)}, False),
        ({"range": 30, "opposition": Opposition.DEFENCE, "abilities": ("brawl",), "effects": (BlowEffect(30),)}, True),
        ({"affects": Affects.ENEMIES, "range": 30, "effects": (StunEffect(),)}, True),
        ({"affects": Affects.ENEMIES, "range": 30, "effects": (ModifierEffect(5, rounds=3),)}, False),
        ({"affects": Affects.SELF, "cost": Cost.FREE, "effects": (ModifierEffect(2, EffectScope.ATTACK),)}, True),
        ({"affects": Affects.SELF, "cost": Cost.FREE, "effects": (ModifierEffect(-2, EffectScope.ATTACK),)}, False),
    ],
)
def test_custom_manoeuvre_is_used_according_to_its_effects(fields, is_used):
    caster = make_sheet("Foe", "sword", brawl=4, manoeuvres=(CombatManoeuvre("Custom", **fields),))
    fight, _ = begin_fight([SWORDSMAN, replace(SWORDSMAN, name="Ben")], [caster, replace(SWORDSMAN, name="Ally")])
    assert ("Custom" in list_manoeuvre_names(plan_side(fight))) is is_used


def test_attack_follows_the_state_that_a_free_manoeuvre_leaves():
    feint = CombatManoeuvre("Feint", cost=Cost.FREE, range=30, effects=(DefencelessEffect(),))
    fight, _ = begin_fight(
        [make_sheet("Aki", "sword", acrobatics=9)],
        [make_sheet("Foe", "pistol", manoeuvres=(feint,))],
        positions=(0, 25),
    )
    turn = plan_side(fight)
    assert turn.plans[0].before[0].name == "Feint"
    _, events = apply_action(fight, turn, MaximumDice())
    (roll,) = (event for event in events if isinstance(event, AttackRolled))
    assert turn.plans[0].choice.alternatives[0].attack.hit_percent >= roll.check.chance
    assert roll.defence is Defence.NONE


def test_one_fighter_gives_a_group_bonus_and_acts_first():
    rally = CombatManoeuvre("Rally", affects=Affects.ALLIES, range=30, effects=(ModifierEffect(3, rounds=2),))
    officers = Troop(make_sheet("Officer", "sword", brawl=3, manoeuvres=(rally,)), 2)
    fight, _ = begin_fight([get_builtin_sheet("Guardian")] * 3, [Troop(SWORDSMAN, 3), officers])
    turn = plan_side(fight)
    assert list_manoeuvre_names(turn).count("Rally") == 1
    assert turn.plans[0].options[0].name == "Rally"


@pytest.mark.parametrize(
    "locations", [{}, {"positions": (0, 1, 2, 25)}, {"cells": ((1, 3), (1, 4), (2, 4), (14, 4))}], ids=str
)
def test_boss_walks_into_range_and_breathes_on_a_group(locations):
    fight, _ = begin_fight(
        [make_sheet(name, "sword", brawl=6) for name in "ABC"], [get_builtin_sheet("Fire drake")], **locations
    )
    _, events = apply_action(fight, plan_side(fight), RandomDice(Random(0)))
    assert [event.source.name for event in events if isinstance(event, AreaPlaced)] == ["Fire breath"]


@pytest.mark.parametrize("bystander", [HOSTAGE, Troop(get_builtin_sheet("Sniper"))], ids=["neutral", "ally"])
@pytest.mark.parametrize(("bystander_offset", "is_thrown"), [(0, False), (200, True)])
def test_grenade_is_not_thrown_near_a_neutral_or_an_ally(bystander, bystander_offset, is_thrown):
    player = make_sheet("Aki", "sword", brawl=4, armour=Armour(6, 6, 6))
    positions = (0, 15, *[bystander_offset] * 3)
    fight, _ = begin_fight([player], [GRENADIER, replace(bystander, count=3)], positions=positions)
    assert ("grenade" in list_manoeuvre_names(plan_side(fight))) is is_thrown


def test_grenade_on_a_map_lands_between_two_enemies():
    fight, _ = begin_fight([SWORDSMAN, replace(SWORDSMAN, name="Ben")], [GRENADIER], cells=((1, 3), (1, 5), (8, 4)))
    assert get_first_action(fight).cell == Cell(1, 4)


def test_smoke_is_thrown_against_shooters_only():
    thrower = replace(SWORDSMAN, name="Foe", gear=SWORDSMAN.gear + make_sheet("Foe", "smoke grenade").gear)
    for player, is_thrown in ((make_sheet("Aki", "rifle", shoot=4), True), (SWORDSMAN, False)):
        fight, _ = begin_fight([player], [thrower, Troop(SWORDSMAN, 3)], positions=(0, 50, 20, 20, 20))
        assert ("smoke grenade" in list_manoeuvre_names(plan_side(fight))) is is_thrown


def test_shared_cache_follows_smoke_holds_and_aims():
    fight, (aki, foe, hostage) = begin_fight([SWORDSMAN], [GUNMAN, HOSTAGE], positions=(0, 24, 0))
    fight = replace(fight, state=replace(fight.state, light=Light.DARK))
    aim = Stance(StanceKind.AIM, 3, aki, 3)
    variants = (
        fight,
        add_smoke(fight, Area(4, position=10)),
        add_hold(fight, aki, hostage),
        update_fighter(fight, foe, stances=(aim,)),
        update_fighter(fight, foe, stances=(replace(aim, target_id=hostage),)),
        update_fighter(fight, aki, effects=(Effect("Guard", 3, EffectScope.DEFENCE, 2),)),
    )
    cache = SearchCache(fight.rules)
    turns_by_variant = [plan_side(variant, cache=cache) for variant in variants]
    assert turns_by_variant == [plan_side(variant) for variant in variants]
    assert all(turn != turns_by_variant[0] for turn in turns_by_variant[1:4])


def test_shooter_on_a_map_moves_to_a_line_past_smoke():
    fight, _ = begin_fight([GUNMAN], [GUNMAN], cells=((1, 4), (12, 4)))
    fight = add_smoke(fight, Area(2, Cell(8, 4)))
    _, events = apply_action(fight, plan_side(fight), MaximumDice())
    assert [event.weapon.name for event in events if isinstance(event, AttackRolled)] == ["pistol"]
    assert next(event for event in events if isinstance(event, TurnExplained)).choices[0].chosen_index == 0


def test_does_not_shoot_at_a_human_shield_for_a_small_gain():
    players = [make_sheet(name, "pistol", shoot=4, acrobatics=9, armour=Armour(4, 4, 4)) for name in "ABCDEFGH"]
    fight, (aki, *_, hostage) = begin_fight(players, [GUNMAN, HOSTAGE], positions=(*[0] * 8, 25, 0), locations=False)
    for variant, is_attacked in ((fight, True), (add_hold(fight, aki, hostage), False)):
        options = plan_side(variant, target_ids=[aki]).plans[0].options
        assert any(isinstance(option, Attack) for option in options) is is_attacked


def test_takes_a_hostage_against_shooters():
    players = [make_sheet(name, "pistol", acrobatics=4) for name in "AB"]
    kidnapper = make_sheet("Foe", "pistol", brawl=6, shoot=4, acrobatics=4)
    fight, (*_, foe, hostage) = begin_fight(players, [kidnapper, HOSTAGE], positions=(0, 0, 25, 25), locations=False)
    assert get_first_action(fight) == UseManoeuvre(foe, "Grab", (hostage,))


@pytest.mark.parametrize("locations", [{}, {"cells": ((1, 1), (2, 1))}], ids=str)
def test_held_fighter_with_a_long_weapon_breaks_free(locations):
    fight, (aki, foe) = begin_fight([SWORDSMAN], [replace(SWORDSMAN, name="Foe")], **locations)
    assert get_first_action(add_hold(fight, aki, foe)) == UseManoeuvre(foe, "Break free")


def test_holder_releases_a_defeated_captive_to_use_both_hands():
    fight, (aki, _, foe) = begin_fight([SWORDSMAN, replace(SWORDSMAN, name="Ben")], [get_builtin_sheet("Knight")])
    (plan,) = plan_side(update_fighter(add_hold(fight, foe, aki), aki, unconscious=True)).plans
    assert (plan.before[0].name, plan.options[0].weapon) == ("Let go", "greatsword")


def test_medic_wakes_an_unconscious_ally():
    medic = replace(get_builtin_sheet("Civilian"), name="Medic")
    fight, (_, medic_id, ally) = begin_fight([SWORDSMAN], [medic, get_builtin_sheet("Bear")])
    assert get_first_action(update_fighter(fight, ally, unconscious=True)) == UseManoeuvre(
        medic_id, "First aid", (ally,)
    )


@pytest.mark.parametrize(("name", "expected_names"), [("Brawler", ["Improvise: bench"]), ("Wolf", [])])
def test_only_a_person_improvises(name, expected_names):
    fight, _ = begin_fight([SWORDSMAN], [get_builtin_sheet(name)])
    assert [step.name for step in plan_side(fight).plans[0].before] == expected_names


def test_does_not_improvise_a_weapon_that_it_will_not_use():
    fight, (_, foe) = begin_fight([make_sheet("Aki", armour=Armour(8, 8, 8))], [make_sheet("Foe", "rifle", shoot=6)])
    fighter = fight.fighters[foe]
    fight = update_fighter(fight, foe, gear=fighter.replace_item(fighter.gear[0], place=ItemLocation.DROPPED))
    (plan,) = plan_side(fight).plans
    assert (plan.before, plan.options[0]) == ((), actions.PickUp(foe, "rifle", foe))


def test_watches_an_enemy_that_will_charge_from_long_range():
    fight, (_, foe) = begin_fight(
        [get_builtin_sheet("Wolf")], [make_sheet("Foe", "shotgun", shoot=4)], positions=(0, 45)
    )
    assert get_first_action(fight) == UseManoeuvre(foe, "Watch")


def test_attacks_the_guard_of_a_protected_enemy_directly():
    fight, (aki, guard, _) = begin_fight([make_sheet("Aki", "rifle", shoot=8), get_builtin_sheet("Guardian")], [GUNMAN])
    assert get_first_action(fight).targets == (aki,)
    assert get_first_action(update_fighter(fight, guard, stances=(Stance(StanceKind.PROTECT, 2, aki),))).targets == (
        guard,
    )


def test_fighter_with_the_least_to_lose_provokes_a_watcher():
    fight, (aki, _, knight) = begin_fight([GUNMAN], [SWORDSMAN, replace(SWORDSMAN, armour=Armour(9, 9, 9))])
    assert plan_side(fight).plans[0].by != knight
    assert plan_side(update_fighter(fight, aki, stances=(Stance(StanceKind.WATCH, 2),))).plans[0].by == knight


def test_brute_attacks_all_out_where_a_coward_does_not():
    names, duellist = {}, get_builtin_sheet("Duellist")
    for temperament in (Temperament.BRUTE, Temperament.COWARD):
        fight, _ = begin_fight([duellist] * 2, [replace(duellist, temperament=temperament), duellist])
        names[temperament] = [getattr(get_first_action(fight), "name", None)]
    assert "All-out attack" in names[Temperament.BRUTE] and "All-out attack" not in names[Temperament.COWARD]


@pytest.mark.parametrize(("round_number", "is_kicking"), [(1, True), (LAST_TACTICAL_ROUND + 1, False)])
def test_harmless_knock_down_is_not_repeated_in_a_long_fight(round_number, is_kicking):
    player, enemy = make_sheet("Aki", "sword", armour=Armour(9, 9, 9)), make_sheet("Foe", brawl=9)
    fight, _ = begin_fight([player], [enemy], manoeuvres=False)
    options = plan_side(replace(fight, state=replace(fight.state, round=round_number))).plans[0].options
    assert any(isinstance(option, Attack) and option.aim in (Aim.VITALS, Aim.HEAD) for option in options) is is_kicking


def test_lower_levels_use_a_manoeuvre_less_often():
    fight, _ = begin_fight([make_sheet(name, "sword", brawl=6) for name in "ABC"], [get_builtin_sheet("Fire drake")])
    cache = SearchCache(fight.rules)
    easy_count, normal_count, hard_count = (
        sum("Fire breath" in list_manoeuvre_names(plan_side(fight, level, seed, cache=cache)) for seed in range(60))
        for level in Level
    )
    assert 0 < easy_count < normal_count < hard_count == 60


def test_plan_ignores_the_hidden_manoeuvres_and_grenades_of_an_enemy():
    plans = []
    for sheet in (
        GUNMAN,
        replace(GUNMAN, gear=GUNMAN.gear + GRENADIER.gear, manoeuvres=get_builtin_sheet("Fire drake").manoeuvres),
    ):
        fight, _ = begin_fight([], [Troop(GRENADIER), Troop(sheet, side="Rivals")])
        plans.append(plan_side(fight).plans)
    assert plans[0] == plans[1]


def test_no_manoeuvre_is_planned_if_the_house_rules_forbid_them():
    fight, _ = begin_fight([SWORDSMAN], map(get_builtin_sheet, ("Brawler", "Fire drake", "Commando")), manoeuvres=False)
    turn = plan_side(fight)
    assert (list_manoeuvre_names(turn), [plan.defence_plan for plan in turn.plans]) == ([], [None] * 3)


def test_manoeuvre_on_an_enemy_that_has_just_fallen_is_skipped():
    fight, (aki, ben, foe) = begin_fight([SWORDSMAN, replace(SWORDSMAN, name="Ben")], [SWORDSMAN])
    plan = actions.FighterPlan(foe, options=(UseManoeuvre(foe, "Shove", (aki,)), Attack(foe, (ben,))))
    fight = update_fighter(fight, aki, wounds=(Wound(Rank.DYING),))
    _, events = apply_action(fight, actions.PlayTurn((foe,), plans=(plan,)), MaximumDice())
    assert [event.target.id for event in events if isinstance(event, AttackRolled)] == [ben]


@pytest.mark.parametrize("level", Level)
@pytest.mark.parametrize("locations", [{"positions": (0, 40)}, {"cells": ((1, 4), (18, 4))}], ids=str)
def test_fight_between_fighters_with_only_smoke_and_grenades_ends(level, locations):
    sheet = replace(GRENADIER, gear=make_sheet("Foe", "smoke grenade").gear * 3 + GRENADIER.gear)
    fight, _ = begin_fight([sheet], [sheet], **locations)
    playout = PlayoutRunner(fight, 0, lambda _: level).run_playout(prepare_fight(fight), 30, lambda: True)
    assert len(turns.get_fighting_sides(playout.fight.fighters)) < 2
