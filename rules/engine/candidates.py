"""Candidate generators for actions other than attacks. The handlers decide which candidates are legal.

Posted menus identify an option by a hash of its action's `repr`, so an existing candidate must keep its field values.
"""

from collections.abc import Callable, Iterator

from rules.core.enums import Cover, Defence, ItemLocation, Manoeuvre, Posture, Standing, WeaponClass
from rules.engine import destinations
from rules.engine.attack_candidates import list_distinct_weapons, list_targets
from rules.map import doors
from rules.mechanics import attacks, defences, movement, weapons
from rules.model import actions
from rules.model.fight import Fight
from rules.model.fighter import Fighter


def generate_defences(fight: Fight, fighter: Fighter) -> Iterator[actions.Defend]:
    """Yield the allowed answers to each prompt that awaits `fighter` or, if there is none, its standing orders."""
    prompts = [prompt for prompt in fight.state.prompts if prompt.defender_id == fighter.id]
    for prompt in prompts:
        for defence in attacks.list_allowed_defences(fight.rules, fight.fighters, prompt):
            yield actions.Defend(fighter.id, Standing(defence), prompt=prompt.id)
    # Setting a standing order would also answer a pending prompt.
    if prompts or fighter.is_dead:
        return
    enabled = defences.list_enabled_defences(fight.rules)
    disallowed = {
        Standing(defence)
        for defence in Defence
        if defence not in enabled or defences.get_disallowed_reason(fighter, defence, WeaponClass.MELEE)
    }
    for standing_order in Standing:
        if standing_order not in disallowed or standing_order is fighter.standing_order:
            yield actions.Defend(fighter.id, standing_order, always=True)


def generate_draws(fight: Fight, fighter: Fighter) -> Iterator[actions.Draw]:
    for item in list_distinct_weapons(fight.rules, fighter):
        if item.place is ItemLocation.CARRIED and not weapons.is_grenade(fight.rules, item.weapon):
            yield actions.Draw(fighter.id, item.weapon.name)


def generate_drops(fight: Fight, fighter: Fighter) -> Iterator[actions.Drop]:
    if item := fighter.held_item:
        yield actions.Drop(fighter.id, item.weapon.name)


def generate_pickups(fight: Fight, fighter: Fighter) -> Iterator[actions.PickUp]:
    """Yield a pickup for each weapon that `fighter` dropped, then for those of the fighters that are not hidden."""
    others = (
        other for other in fight.fighters.values() if other.id != fighter.id and other.is_on_field and not other.hidden
    )
    for owner in (fighter, *others):
        for name in dict.fromkeys(item.weapon.name for item in owner.gear if item.place is ItemLocation.DROPPED):
            yield actions.PickUp(fighter.id, name, owner.id)


def generate_transforms(fight: Fight, fighter: Fighter) -> Iterator[actions.Transform]:
    for name in dict.fromkeys(form.name for form in fighter.forms):
        yield actions.Transform(fighter.id, name)


def generate_cover_changes(fight: Fight, fighter: Fighter) -> Iterator[actions.TakeCover]:
    for cover in () if fight.state.battle_map else Cover:
        if cover is not fighter.cover:
            yield actions.TakeCover(fighter.id, cover)


def generate_posture_changes(fight: Fight, fighter: Fighter) -> Iterator[actions.TakePosture]:
    if fighter.posture is not Posture.STANDING:
        yield actions.TakePosture(fighter.id, Posture.PROPPED if fighter.count_disabled("foot") else Posture.STANDING)
    yield actions.TakePosture(fighter.id, Posture.SITTING)
    yield actions.TakePosture(fighter.id, Posture.PRONE)


def generate_other_action(fight: Fight, fighter: Fighter) -> Iterator[actions.Other]:
    """Yield one action with placeholder text."""
    yield actions.Other(fighter.id, "…")


def generate_moves(fight: Fight, fighter: Fighter) -> Iterator[actions.Move]:
    """Yield a walk and a run toward each entity that has a position, and a walk away from each such enemy."""
    if fighter.position is None:
        return
    walk_metres = movement.get_remaining_distance(fight.rules, fight.state, fighter)
    used_metres = movement.get_movement_used(fight.state, fighter).metres
    run_metres = movement.get_running_distance(fight.rules, fighter) - used_metres
    walk_metres, run_metres = (movement.get_default_distance(fighter, metres) for metres in (walk_metres, run_metres))
    for target in list_targets(fight, fighter):
        if (distance := movement.get_distance(fight.state, fighter, target)) is None:
            continue
        if walk_metres:
            yield actions.Move(fighter.id, walk_metres, target.id)
        if min(distance, run_metres) > walk_metres:
            yield actions.Move(fighter.id, run_metres, target.id)
        if walk_metres and isinstance(target, Fighter) and target.is_enemy_of(fighter):
            yield actions.Move(fighter.id, -walk_metres, target.id)


def generate_map_moves(fight: Fight, fighter: Fighter) -> Iterator[actions.MoveTo]:
    for cell in dict.fromkeys(destination.cell for destination in destinations.list_destinations(fight, fighter)):
        yield actions.MoveTo(fighter.id, cell)


def generate_door_uses(fight: Fight, fighter: Fighter) -> Iterator[actions.UseDoor]:
    if (battle_map := fight.state.battle_map) and fighter.cell:
        for door in doors.iter_doors_in_reach(battle_map, fighter.cell):
            yield actions.UseDoor(fighter.id, door, is_open=not doors.get_door_state(battle_map, door))


def generate_boardings(fight: Fight, fighter: Fighter) -> Iterator[actions.Embark]:
    for vehicle_id in fight.state.vehicles:
        yield actions.Embark(fighter.id, vehicle_id, drive=True)
        yield actions.Embark(fighter.id, vehicle_id, drive=False)


def generate_speed_changes(fight: Fight, fighter: Fighter) -> Iterator[actions.SetSpeed]:
    """Yield the minimum, half cruising, cruising and maximum speeds, except for the current one."""
    if fighter.vehicle_id in fight.state.vehicles:
        vehicle = fight.state.vehicles[fighter.vehicle_id]
        speeds = {vehicle.min_speed, vehicle.cruising_speed // 2, vehicle.cruising_speed, vehicle.max_speed} - {
            vehicle.speed
        }
        yield from (actions.SetSpeed(fighter.id, speed) for speed in sorted(speeds))


def generate_driving_checks(fight: Fight, fighter: Fighter) -> Iterator[actions.Drive]:
    """Yield a check for each manoeuvre, and a chase against each vehicle."""
    if fighter.vehicle_id in fight.state.vehicles:
        yield from (actions.Drive(fighter.id, manoeuvre) for manoeuvre in Manoeuvre)
        yield from (actions.Drive(fighter.id, rival=vehicle_id) for vehicle_id in fight.state.vehicles)


def generate_overtake_toggle(fight: Fight, fighter: Fighter) -> Iterator[actions.Overtake]:
    vehicles = fight.state.vehicles
    if fighter.vehicle_id in vehicles:
        if vehicles[fighter.vehicle_id].overtaking:
            yield actions.Overtake(fighter.id, enabled=False)
        elif len(vehicles) > 1:
            yield actions.Overtake(fighter.id)


def generate_vehicle_actions[A](action_type: Callable[[int, int], A], fight: Fight, fighter: Fighter) -> Iterator[A]:
    """Yield an action of `action_type` on each vehicle other than the one that `fighter` is aboard."""
    for vehicle_id in fight.state.vehicles:
        if vehicle_id != fighter.vehicle_id:
            yield action_type(fighter.id, vehicle_id)
