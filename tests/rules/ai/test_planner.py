"""The computer opponent's choices in small scenarios."""

import pickle
from random import Random

import pytest
from msgspec.structs import replace

from rules.ai import planner, side_planner
from rules.ai.levels import Level
from rules.ai.planner import plan_turn
from rules.ai.playouts import PlayoutRunner, prepare_fight
from rules.ai.search_cache import SearchCache
from rules.core.enums import (
    ENEMIES,
    Aim,
    Cover,
    FireMode,
    ItemLocation,
    Manoeuvre,
    Rank,
    Standing,
    Temperament,
    WeaponClass,
)
from rules.core.errors import UserError
from rules.dice.sources import RandomDice
from rules.engine.dispatch import apply_action, is_allowed
from rules.mechanics import turns
from rules.model import actions
from rules.model.catalogue import Troop, get_builtin_catalogue
from rules.model.sheet import Armour, Form, Sheet, Weapon, Wound
from tests.support.random_actions import sample_fighter_states
from tests.support.sample_fights import apply_actions, build_fight, get_builtin_sheet, make_sheet, update_fighter

CAR = get_builtin_catalogue().vehicles[0]
INVULNERABLE = Armour(99, 99, 99)
PARTY = [get_builtin_sheet(name) for name in ("Duellist", "Guardian", "Archer", "Gunslinger")]


def begin_fight(players, enemies, **switches):
    fight, ids = build_fight(players, enemies, **switches)
    return apply_actions(fight, actions.Begin(first=ENEMIES)), ids


def plan_side(fight, level=Level.HARD, seed=0, **options):
    fighter_ids = [fighter.id for fighter in turns.list_awaited_fighters(fight.state, fight.fighters)]
    return plan_turn(fight, fighter_ids, level, seed, **options)


def get_first_plan(fight, level=Level.HARD):
    return plan_side(fight, level).plans[0]


def get_target_ids(action):
    return action.target_ids if isinstance(action, actions.UseManoeuvre) else action.targets


def update_weapon(fight, fighter_id, **changes):
    fighter = fight.fighters[fighter_id]
    return update_fighter(fight, fighter_id, gear=fighter.replace_item(fighter.gear[0], **changes))


def play_to_the_end(fight, level=Level.HARD):
    return PlayoutRunner(fight, 0, lambda _: level).run_playout(prepare_fight(fight), 100, lambda: True)


@pytest.mark.parametrize("level", Level)
def test_plan_is_the_same_with_an_unseen_enemy_or_other_hidden_numbers(level):
    def plan_party(*enemies):
        fight, ids = build_fight(PARTY, enemies)
        return plan_turn(apply_actions(fight, actions.Begin(first="Players")), ids[:4], level, 7)

    guard, thug = get_builtin_sheet("Guard"), get_builtin_sheet("Thug")
    form = replace(guard.forms[0], brawl=15, acrobatics=9)
    carried = get_builtin_sheet("Sniper").gear
    champion = replace(guard, forms=(form,), armour=INVULNERABLE, out_at=Rank.DEAD, gear=guard.gear + carried)
    expected = plan_party(guard, thug)
    assert len(expected.plans) == 4
    assert plan_party(guard, thug, Troop(get_builtin_sheet("Ogre lord"), hidden=True)) == expected
    assert plan_party(champion, thug) == expected


def test_open_numbers_are_used():
    fight, (aki, _, soft) = build_fight(
        [make_sheet("Aki", "sword", brawl=5)],
        [make_sheet("Hard", armour=INVULNERABLE), make_sheet("Soft")],
    )
    fight = apply_actions(fight, actions.Begin(first="Players"))
    assert plan_turn(fight, [aki], Level.HARD, 0).plans[0].options[0].targets != (soft,)
    assert plan_turn(fight, [aki], Level.HARD, 0, open_numbers=True).plans[0].options[0].targets == (soft,)


def test_plan_depends_on_the_seed_and_not_on_the_cache():
    fight, _ = begin_fight(PARTY, [Troop(get_builtin_sheet("Guard"), 4)])
    cache = SearchCache(fight.rules)
    plans = [plan_side(fight, Level.EASY, seed, cache=cache) for seed in range(3)]
    assert plans == [plan_side(pickle.loads(pickle.dumps(fight)), Level.EASY, seed) for seed in range(3)]
    assert plans[0] != plans[1]
    assert pickle.loads(pickle.dumps(plans)) == plans


@pytest.mark.parametrize("seed", range(8))
def test_first_choice_is_legal_in_a_random_fight(seed):
    plan_count = 0
    for fight, fighter in sample_fighter_states(seed, interval=4):
        if fight.state.is_over or any(prompt.defender_id == fighter.id for prompt in fight.state.prompts):
            continue
        for plan in plan_turn(fight, [fighter.id], Level.HARD, seed, open_numbers=True).plans:
            plan_count += 1
            assert is_allowed(fight, (*plan.before, *plan.options)[0])
    assert plan_count


def test_200_different_fighters_stay_within_the_budget_and_all_act():
    npcs = get_builtin_catalogue().npcs
    troops = [
        Troop(replace(npcs[index % len(npcs)], vitality=5 + index), side=("Red", "Blue")[index % 2], position=index)
        for index in range(200)
    ]
    fight = apply_actions(build_fight([], troops)[0], actions.Begin(first="Red"))
    cache = SearchCache(fight.rules)
    action = plan_side(fight, open_numbers=True, cache=cache)
    # The fighter whose search crosses the budget finishes it.
    assert planner.TURN_BUDGET <= cache.work < 1.1 * planner.TURN_BUDGET
    assert 10 < len(action.plans) < 100
    assert apply_action(fight, action, RandomDice(Random(0)))[0].state.acting_side == "Blue"


def test_fire_is_focused_on_one_target_with_the_others_in_reserve():
    players = [make_sheet(name, "sword", brawl=4) for name in "ABC"]
    fight, ids = begin_fight(players, [Troop(get_builtin_sheet("Guard"), 3)])
    for player_id in ids[:3]:
        fight = update_fighter(fight, player_id, standing_order=Standing.BEST)
    for plan in plan_side(fight).plans:
        assert [option.targets for option in plan.options] == [(player_id,) for player_id in ids[:3]]


def test_attacks_on_prompted_players_are_spread_once_one_is_likely_to_fall():
    fight, ids = begin_fight([make_sheet(name, "sword") for name in "AB"], [Troop(get_builtin_sheet("Sniper"), 2)])
    assert {plan.options[0].targets for plan in plan_side(fight).plans} == {(ids[0],), (ids[1],)}


@pytest.mark.parametrize(
    ("armour", "zone"), [(Armour(0, 20, 20), "head"), (Armour(20, 0, 20), "body"), (Armour(20, 20, 0), "limbs")]
)
def test_aims_where_armour_is_thin(armour, zone):
    fight, _ = begin_fight([make_sheet("Aki", armour=armour)], [make_sheet("Foe", "sword", brawl=6)])
    assert (get_first_plan(fight).options[0].aim or Aim.TORSO).part.zone == zone


def test_disarms_an_enemy_that_it_cannot_wound():
    fight, _ = begin_fight(
        [make_sheet("Aki", "rifle", shoot=8, armour=Armour(9, 9, 9))], [make_sheet("Foe", "baton", brawl=4)]
    )
    assert get_first_plan(fight).options[0].aim is Aim.WEAPON


def test_transforms_into_a_stronger_form():
    fight, (_, foe) = begin_fight([get_builtin_sheet("Guardian")], [get_builtin_sheet("Wolfkin")])
    assert get_first_plan(fight).options[0] == actions.Transform(foe, "beast")


@pytest.mark.parametrize(("temperament", "cover"), [(Temperament.SOLDIER, Cover.FULL), (Temperament.BRUTE, None)])
def test_reloads_in_cover_unless_a_brute(temperament, cover):
    gunner = make_sheet("Foe", "revolver", shoot=5, temperament=temperament)
    fight, (_, foe) = begin_fight([get_builtin_sheet("Gunslinger")], [gunner])
    plan = get_first_plan(update_weapon(fight, foe, loaded=0))
    assert plan.options[0] == actions.Reload(foe)
    assert plan.after == ((actions.TakeCover(foe, cover),) if cover else ())


def test_picks_up_its_own_weapon_and_never_a_players():
    fight, (aki, foe) = begin_fight(
        [make_sheet("Aki", "greatsword", armour=Armour(4, 4, 4))],
        [make_sheet("Foe", "sword", brawl=3)],
        manoeuvres=False,
    )
    fight = update_weapon(update_weapon(fight, aki, place=ItemLocation.DROPPED), foe, place=ItemLocation.DROPPED)
    assert get_first_plan(fight).options[0] == actions.PickUp(foe, "sword", foe)


def test_walks_into_effective_range_and_shoots_in_one_turn():
    fight, (aki, foe) = begin_fight([make_sheet("Aki", "pistol")], [Troop(get_builtin_sheet("Gangster"), position=40)])
    plan = get_first_plan(update_fighter(fight, aki, position=0))
    assert plan.before == (actions.Move(foe, 20, aki),)
    assert (plan.options[0].weapon, plan.after) == ("pistol", (actions.TakeCover(foe, Cover.PARTIAL),))


def test_driver_accelerates_after_a_distant_enemy():
    fight, (aki, foe) = begin_fight([make_sheet("Aki", "rifle")], [get_builtin_sheet("Gangster")])
    fight = apply_actions(update_fighter(fight, aki, position=130), actions.AddVehicle(CAR, foe, position=0))
    assert get_first_plan(fight).before == (actions.SetSpeed(foe, 80),)


def test_driver_recovers_control():
    fight, (aki, foe) = begin_fight([make_sheet("Aki", "pistol")], [get_builtin_sheet("Wheelman")])
    fight = apply_actions(
        update_fighter(fight, aki, position=2000), actions.AddVehicle(CAR, foe, speed=160, position=0)
    )
    ((car_id, car),) = fight.state.vehicles.items()
    fight = replace(fight, state=replace(fight.state, vehicles={car_id: replace(car, out_of_control=True)}))
    assert get_first_plan(fight).options[0] == actions.Drive(foe, Manoeuvre.RECOVER)


@pytest.mark.parametrize(
    ("temperament", "player_count", "is_yielding"),
    [
        (Temperament.COWARD, 1, True),
        (Temperament.SOLDIER, 1, False),
        (Temperament.SOLDIER, 4, True),
        (Temperament.BRUTE, 4, False),
        (Temperament.BOSS, 4, False),
    ],
)
def test_flees_when_beaten_according_to_temperament(temperament, player_count, is_yielding):
    players = [make_sheet(f"P{index}", "sword", brawl=4) for index in range(player_count)]
    foe_sheet = make_sheet("Foe", "sword", brawl=4, temperament=temperament, wounds=(Wound(Rank.LIGHT),))
    fight, (aki, *_, foe) = begin_fight(players, [Troop(foe_sheet, position=0)])
    plan = get_first_plan(update_fighter(fight, aki, position=0))
    assert (plan.options == (actions.Yield(foe),)) is is_yielding
    assert (plan.choice.reason == "beaten") is (plan.before == (actions.Move(foe, -20, aki),)) is is_yielding


@pytest.mark.parametrize(("temperament", "target_index"), [(Temperament.BRUTE, 0), (Temperament.BOSS, 1)])
def test_brute_attacks_the_weak_and_boss_the_dangerous(temperament, target_index):
    players = [make_sheet("Weak"), make_sheet("Dangerous", "rifle", shoot=8, brawl=3, armour=Armour(2, 2, 2))]
    fight, ids = begin_fight(players, [make_sheet("Foe", "sword", brawl=4, temperament=temperament)])
    assert get_target_ids(get_first_plan(fight).options[0]) == (ids[target_index],)


@pytest.mark.parametrize("finishes_fallen", [False, True])
def test_finishes_off_the_fallen_only_if_its_sheet_says_so(finishes_fallen):
    foe = make_sheet("Foe", "sword", brawl=4, finishes_fallen=finishes_fallen)
    fight, (aki, *_) = begin_fight([make_sheet("Aki"), get_builtin_sheet("Guardian")], [foe])
    options = get_first_plan(update_fighter(fight, aki, wounds=(Wound(Rank.DYING),))).options
    target_ids = list(map(get_target_ids, options))
    assert ((aki,) in target_ids) is (target_ids[0] == (aki,)) is finishes_fallen


def test_named_targets_restrict_the_search():
    fight, ids = begin_fight(PARTY, [get_builtin_sheet("Guard")])
    assert set(map(get_target_ids, plan_side(fight, target_ids=[ids[1]]).plans[0].options)) == {(ids[1],)}


def test_answers_a_prompt_with_its_best_defence():
    fight, (aki, foe) = begin_fight([get_builtin_sheet("Guardian")], [get_builtin_sheet("Guard")])
    fight = apply_actions(fight, actions.Attack(foe, (aki,)))
    action = plan_turn(fight, [aki], Level.HARD, 0)
    assert action.defences == (actions.Defend(aki, Standing.BEST, prompt=fight.state.prompts[0].id),)
    assert apply_action(fight, action, RandomDice(Random(0)))[1][0].defence == "block"


@pytest.mark.parametrize("level", Level)
def test_two_cautious_sides_close_and_fight(level):
    sheet = make_sheet("Shy", "pistol", shoot=3, temperament=Temperament.COWARD)
    troops = [Troop(sheet, side=side, position=position, cover=Cover.FULL) for side, position in (("A", 0), ("B", 400))]
    result = play_to_the_end(build_fight([], troops)[0], level)
    assert result.last_round < side_planner.STALEMATE_ROUND
    assert any(fighter.wounds for fighter in result.fight.fighters.values())


@pytest.mark.parametrize(
    ("are_numbers_known", "last_round"), [(True, 1), (False, side_planner.BLIND_STALEMATE_ROUND + 1)]
)
def test_a_fight_between_the_invulnerable_ends(are_numbers_known, last_round):
    sheet = make_sheet("Tank", "sword", armour=INVULNERABLE, temperament=Temperament.BOSS)
    fight, _ = build_fight([], [Troop(sheet, side="A"), Troop(sheet, side="B")], locations=False)
    runner = PlayoutRunner(fight, 0, lambda _: Level.HARD, open_numbers=are_numbers_known)
    assert runner.run_playout(prepare_fight(fight), 100, lambda: True).last_round == last_round


def test_fighter_without_ammunition_draws_another_weapon():
    sheet = make_sheet("Foe", "pistol", brawl=3, shoot=5)
    sheet = replace(sheet, gear=sheet.gear + make_sheet("Foe", "sword").gear)
    fight, (_, foe) = begin_fight([make_sheet("Aki", armour=Armour(4, 4, 4))], [sheet], manoeuvres=False)
    fight = update_fighter(update_weapon(fight, foe, loaded=0), foe, spare={"9mm": 0})
    assert get_first_plan(fight).options[0] == actions.Draw(foe, "sword")
    assert len(turns.get_fighting_sides(play_to_the_end(fight).fight.fighters)) == 1


def test_natural_gun_that_cannot_fire_a_burst_is_refused():
    spit = Weapon("spit", kind=WeaponClass.GUN, power=9, natural=True, range=10, capacity=1, modes=(FireMode.BURST,))
    fight, (aki, foe) = begin_fight([make_sheet("Aki")], [Sheet("Foe", forms=(Form(natural=(spit,)),))])
    with pytest.raises(UserError, match=r"no_ammo\.too_few"):
        apply_actions(fight, actions.Attack(foe, (aki,), mode=FireMode.BURST))
    assert get_first_plan(fight).options[0].mode is FireMode.SINGLE


@pytest.mark.parametrize("level", Level)
@pytest.mark.parametrize(
    "troop",
    [
        Troop(get_builtin_sheet("Triggerman"), position=20, vehicle=CAR),
        Troop(get_builtin_sheet("Longbowman"), position=40),
        Troop(get_builtin_sheet("Commando"), position=30),
    ],
    ids=lambda troop: troop.sheet.name,
)
def test_shooter_approaches_and_attacks_a_target_in_full_cover(troop, level):
    fight, _ = build_fight([get_builtin_sheet("Duellist")], [troop], manoeuvres=False)
    aki, foe = fight.fighters
    fight = apply_actions(update_fighter(fight, aki, position=0, cover=Cover.FULL), actions.Begin(first=ENEMIES))
    fight = apply_actions(fight, plan_side(fight, level))
    assert (fight.fighters[foe].vehicle_id, fight.fighters[foe].position) == (None, 0)
    plan = get_first_plan(apply_actions(fight, actions.Pass(aki)), level)
    assert isinstance(plan.options[0], actions.Attack | actions.Draw)


def test_prefers_the_held_weapon_to_a_kick_with_a_similar_score():
    fight, _ = begin_fight([get_builtin_sheet("Duellist")], [get_builtin_sheet("Bandit")])
    plan = get_first_plan(fight, Level.NORMAL)
    assert next(option.weapon for option in plan.options if isinstance(option, actions.Attack)) == "knife"
