"""Runs each TOML case through the rules engine. `JUBYO_CASES` overrides the directory of case files."""

import os
import tomllib
from pathlib import Path

import pytest
from msgspec import convert
from msgspec.structs import replace

from rules.core.enums import Aim, Cover, ItemLocation, Part, Rank, RecoveryStatus, Standing
from rules.core.errors import UserError
from rules.dice.expressions import results, roll_expression
from rules.engine.dispatch import apply_action
from rules.map import lines
from rules.map.geometry import get_geometry
from rules.mechanics import movement, wounds
from rules.model import actions, rulebook
from rules.model.battle_map import BattleMap, validate_map
from rules.model.cells import parse_cell
from rules.model.events import (
    AreaPlaced,
    AttackRolled,
    BlowLanded,
    CheckRolled,
    DamageApplied,
    ManoeuvreUsed,
    RecoveryRolled,
)
from rules.model.fight import Fight, FightState
from rules.model.fighter import Fighter
from rules.model.sheet import Form, Injury, Item, Weapon
from rules.model.vehicle import Vehicle
from tests.support.dice import ScriptedDice

CASE_DIRECTORY = Path(os.environ.get("JUBYO_CASES") or Path(__file__).with_name("cases"))
CASES = [
    pytest.param(case, id=f"{file.stem}: {case['name']}")
    for file in sorted(CASE_DIRECTORY.glob("*.toml"))
    for case in tomllib.loads(file.read_text(encoding="utf-8"))["case"]
]
assert CASES, f"no cases in {CASE_DIRECTORY}"
# The bystander never acts, so the turn does not advance during a case.
ACTOR_ID, OTHER_ID, BYSTANDER_ID, VEHICLE_ID = 1, 2, 3, 4
RIVAL_ID = 7
SPEEDING_VEHICLE_IDS = {ACTOR_ID: 5, OTHER_ID: 6}
FORM_KEYS = ("brawl", "shoot", "acrobatics", "damage_bonus", "thresholds")
FIGHTER_KEYS = ("vitality", "strength", "armour", "left_handed", "posture", "stunned", "unconscious", "shield")
EMPTY = frozendict()
DICE_PURPOSES = {"check", "attack", "footing", "location", "critical", "recovery", "days", "side", "roll"}
DICE_PURPOSES |= {"manoeuvre", "area", "blast_dodge"}


def pop_keys(data, *keys):
    return {key: data.pop(key) for key in keys if key in data}


def build_fighter(rules, fighter_id, data, weapon=None):
    data = dict(data)
    holding = data.pop("holding", None)
    gear = [weapon] if weapon else [] if holding is None else [Item(convert(holding, Weapon), ItemLocation.HELD)]
    result = Fighter(
        id=fighter_id,
        name=str(fighter_id),
        side="Enemies" if fighter_id == OTHER_ID else "Players",
        forms=(convert(pop_keys(data, *FORM_KEYS), Form),),
        gear=tuple(gear),
        wounds=wounds.sort_wounds(wounds.create_wound(rules, Rank(rank)) for rank in data.pop("wounds", ())),
        disabled=tuple(Injury(Part(part)) for part in data.pop("disabled", ())),
        vehicle_id=SPEEDING_VEHICLE_IDS[fighter_id] if data.pop("speeding", False) else None,
        **{key: getattr(convert({key: value}, Fighter), key) for key, value in pop_keys(data, *FIGHTER_KEYS).items()},
    )
    assert not data, f"unknown keys {data}"
    return result


def build_held_item(data):
    data = dict(data)
    loaded = data.pop("loaded", 0) + data.pop("nocked", False)
    return Item(convert({**data, "name": "weapon", "capacity": loaded}, Weapon), ItemLocation.HELD, loaded)


def build_vehicle(data, **state):
    return convert({**data, **state, "id": VEHICLE_ID}, Vehicle)


def build_fight(rules, *entities, **state_fields):
    fighters = [Fighter(id=BYSTANDER_ID), *(entity for entity in entities if isinstance(entity, Fighter))]
    vehicles = [Vehicle(id=vehicle_id, speed=1) for vehicle_id in SPEEDING_VEHICLE_IDS.values()]
    vehicles += [entity for entity in entities if isinstance(entity, Vehicle)]
    state = convert({"round": 1, "sides": ["Players", "Enemies"], "acting": "Players", **state_fields}, FightState)
    state = replace(state, vehicles={vehicle.id: vehicle for vehicle in vehicles})
    return Fight(rules, state, {fighter.id: fighter for fighter in fighters}, step=1)


def get_single_event(event_type, events):
    (event,) = (event for event in events if isinstance(event, event_type))
    return event


def describe_check(events):
    check = get_single_event(CheckRolled, events).check
    return {"chance": check.chance, "success": bool(check.successes)}


def describe_target(target, events, part):
    actual = {
        "part": part,
        "damage": [event.calculation.damage for event in events if isinstance(event, BlowLanded)],
        "wounds": [wound.rank for wound in target.wounds],
        "disabled": sorted(injury.part for injury in target.disabled),
        "posture": target.posture,
        "stunned": target.stunned,
        "unconscious": target.unconscious,
    }
    if target.gear:
        actual["held"] = "kept" if target.held_item else target.gear[0].place
    return actual


def run_check_case(rules, dice, check, fighter=EMPTY, opponent=None):
    fighters = [build_fighter(rules, ACTOR_ID, fighter), build_fighter(rules, OTHER_ID, opponent or {})]
    is_opposed = opponent is not None or "against" in check
    action = convert({**check, "by": ACTOR_ID, "opponent": OTHER_ID if is_opposed else None}, actions.MakeCheck)
    return describe_check(apply_action(build_fight(rules, *fighters), action, dice)[1])


def run_move_case(rules, dice, fighter=EMPTY):
    mover = build_fighter(rules, ACTOR_ID, fighter)
    return {
        "with_action": movement.get_speed(rules, mover),
        "without_action": movement.get_running_distance(rules, mover),
    }


def run_attack_case(rules, dice, weapon=EMPTY, attacker=EMPTY, target=EMPTY, attack=EMPTY, scene=EMPTY):
    before = build_fight(
        rules,
        build_fighter(rules, ACTOR_ID, attacker, build_held_item(weapon)),
        build_fighter(rules, OTHER_ID, target),
        **scene,
    )
    # `speeding` must not give cover, so the action overrides the cover and the target's vehicle has no armour.
    action = convert(
        {"defence": "dodge", "cover": "none", **attack, "by": ACTOR_ID, "targets": [OTHER_ID]}, actions.Attack
    )
    after, events = apply_action(before, action, dice)
    attack_event, loaded = get_single_event(AttackRolled, events), after.fighters[ACTOR_ID].gear[0].loaded
    actual = describe_target(after.fighters[OTHER_ID], events, attack_event.part)
    return {
        **actual,
        "chance": attack_event.check.chance,
        "hit": attack_event.hit,
        "loaded": loaded,
        "nocked": bool(loaded),
    }


def run_manoeuvre_case(rules, dice, manoeuvre, weapon=None, user=EMPTY, target=EMPTY):
    actor = build_fighter(rules, ACTOR_ID, user, weapon and build_held_item(weapon))
    other = replace(build_fighter(rules, OTHER_ID, target), standing_order=Standing.DODGE, npc=True, out_at=Rank.DYING)
    action = actions.UseManoeuvre(ACTOR_ID, manoeuvre, (OTHER_ID,))
    after, events = apply_action(build_fight(rules, actor, other), action, dice)
    check = get_single_event(AttackRolled | ManoeuvreUsed | AreaPlaced, events).check
    other = after.fighters[OTHER_ID]
    actual = describe_target(other, events, None)
    return {**actual, "chance": check and check.chance, "is_held": other.holder_id == ACTOR_ID}


def run_blow_case(rules, dice, blow, target=EMPTY):
    action = convert({"power": 0, **blow, "targets": [OTHER_ID]}, actions.ApplyDamage)
    after, events = apply_action(build_fight(rules, build_fighter(rules, OTHER_ID, target)), action, dice)
    return describe_target(after.fighters[OTHER_ID], events, get_single_event(DamageApplied, events).part)


def run_recovery_case(rules, dice, fighter=EMPTY):
    _, events = apply_action(build_fight(rules, build_fighter(rules, ACTOR_ID, fighter)), actions.EndFight(), dice)
    recovery_events = (event for event in events if isinstance(event, RecoveryRolled))
    return {
        "parts": {
            event.part: event.days if event.mending is RecoveryStatus.DAYS else event.mending
            for event in recovery_events
        }
    }


def run_drive_case(rules, dice, vehicle=EMPTY, drive=EMPTY, fighter=EMPTY):
    drive = dict(drive)
    conditions, speed = pop_keys(drive, "surface", "weather"), drive.pop("speed", 0)
    if fighter.get("speeding"):
        speed = max(speed, vehicle.get("cruise", 0) + 1)
    car = build_vehicle(vehicle, speed=speed, driver=ACTOR_ID, out_of_control=drive.get("manoeuvre") == "recover")
    driver = replace(build_fighter(rules, ACTOR_ID, fighter), vehicle_id=VEHICLE_ID)
    return describe_check(
        apply_action(
            build_fight(rules, driver, car, **conditions), convert({**drive, "by": ACTOR_ID}, actions.Drive), dice
        )[1]
    )


def run_chase_case(rules, dice, action, vehicle=EMPTY, rival=EMPTY, fighter=EMPTY, opponent=EMPTY, weapon=EMPTY):
    car = {"cruise": 80, "seats": 2, "durability": 30, "armour": 3, "speed": 80, "position": 0}
    vehicles = [
        replace(build_vehicle(car | dict(data), was=data.get("speed", 80), driver=driver_id), id=vehicle_id)
        for data, driver_id, vehicle_id in ((vehicle, ACTOR_ID, VEHICLE_ID), (rival, OTHER_ID, RIVAL_ID))
    ]
    gun = build_held_item({"class": "gun", "range": 20, "loaded": 1, **weapon})
    drivers = (
        replace(build_fighter(rules, ACTOR_ID, fighter, gun), vehicle_id=VEHICLE_ID),
        replace(build_fighter(rules, OTHER_ID, opponent), vehicle_id=RIVAL_ID),
    )
    actions_by_kind = {
        "pace": actions.KeepPace(ACTOR_ID, RIVAL_ID),
        "ram": actions.Ram(ACTOR_ID, RIVAL_ID),
        "tyre": actions.Attack(ACTOR_ID, (RIVAL_ID,), aim=Aim.TYRE),
        "leap": actions.Leap(ACTOR_ID, RIVAL_ID),
    }
    try:
        after, events = apply_action(build_fight(rules, *drivers, *vehicles), actions_by_kind[action["kind"]], dice)
    except UserError as error:
        return {"refusal": error.reason}
    vehicles = [after.state.vehicles[VEHICLE_ID], after.state.vehicles[RIVAL_ID]]
    return {
        "chance": next((event.check.chance for event in events if isinstance(event, AttackRolled | CheckRolled)), None),
        "speeds": [vehicle.speed for vehicle in vehicles],
        "cruising_speeds": [vehicle.cruising_speed for vehicle in vehicles],
        "damage": [vehicle.damage for vehicle in vehicles],
        "out_of_control": [vehicle.out_of_control for vehicle in vehicles],
        "wounds": [[wound.rank for wound in after.fighters[driver.id].wounds] for driver in drivers],
        "aboard": {VEHICLE_ID: "own", RIVAL_ID: "rival", None: "none"}[after.fighters[ACTOR_ID].vehicle_id],
    }


def run_speed_case(rules, dice, vehicle=EMPTY, speed=0):
    car = build_vehicle(vehicle, was=speed)
    return {"fastest": car.max_speed, "slowest": car.min_speed}


def run_vehicle_blows_case(rules, dice, vehicle=EMPTY, powers=()):
    fight = build_fight(rules, build_vehicle(vehicle))
    for power in powers:
        fight, _ = apply_action(fight, actions.ApplyDamage((VEHICLE_ID,), power), dice)
    return {"damage": fight.state.vehicles[VEHICLE_ID].damage, "destroyed": fight.state.vehicles[VEHICLE_ID].is_wrecked}


def run_map_case(rules, dice, cell_size=2, walls=(), enemies=(), prone=(), **inputs):
    fields = {"rows": inputs.pop("map"), "cell_size": cell_size, "walls": walls}
    geometry = get_geometry(validate_map(convert(fields, BattleMap)))
    start, end = parse_cell(inputs.pop("from")), parse_cell(inputs.pop("to"))
    assert not inputs
    cover = lines.get_line_cover(geometry, start, end, [parse_cell(name) for name in prone])
    path_metres = geometry.find_paths(start, map(parse_cell, enemies)).get_metres(end)
    return {
        "distance": geometry.get_distance(start, end),
        "reach": geometry.is_in_reach(start, end),
        "line": {Cover.NONE: "clear", Cover.PARTIAL: "partial", Cover.FULL: "blocked"}[cover],
        "path": "none" if path_metres is None else path_metres,
    }


def run_roll_case(rules, dice, expression):
    (outcome,) = roll_expression(expression, dice).outcomes
    success = outcome.is_success if isinstance(outcome, results.TotalResult) else None
    return {"total": outcome.total, "success": success}


@pytest.mark.parametrize("case", CASES)
def test_case(case):
    inputs = dict(case)
    pop_keys(inputs, "name", "rule")
    kind, expected, rolls = inputs.pop("kind"), inputs.pop("expect"), inputs.pop("dice", {})
    assert expected and set(rolls) <= DICE_PURPOSES
    rules, dice = rulebook.build_rulebook([{"switches": inputs.pop("options", {})}]), ScriptedDice(**rolls)
    try:
        actual = globals()[f"run_{kind}_case"](rules, dice, **inputs)
    except UserError as error:
        actual = {"refused": error.category}
    assert {key: actual.get(key, f"not among {actual}") for key in expected} == expected
    assert not dice.unused_rolls
