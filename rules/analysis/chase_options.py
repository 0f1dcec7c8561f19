"""The driving and chase actions that are useful to a fighter now, with their odds. It accepts a projection."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from rules.analysis.friendly_fire import is_friendly_target
from rules.analysis.odds import OddsCalculator
from rules.core.enums import Manoeuvre
from rules.core.errors import UserError
from rules.engine import attack_candidates
from rules.engine.action_queue import project_next_turn
from rules.engine.dispatch import simulate_action
from rules.mechanics import movement
from rules.mechanics.vehicles import chases, driving
from rules.model import actions
from rules.model.actions import FighterAction
from rules.model.events import CheckRolled
from rules.model.fight import Fight
from rules.model.fighter import Fighter
from rules.model.vehicle import Vehicle

MAX_RIVALS = 2


class RamDamage(NamedTuple):
    """The damage to the target and to the rammer for one result of the check, and whether it wrecks them."""

    dealt: int
    taken: int
    wrecks_target: bool
    wrecks_own: bool


class ChaseOption(NamedTuple):
    """A legal `action` on `target`, if any. `chance` is that of its check, or of bursting a tyre.

    `speed` is the speed that keeping pace results in, or that a failed leap falls at. `metres` is the gain for
    winning a chase check. `ram_damages` is for winning a ram, then for losing it.
    """

    action: FighterAction
    is_free: bool
    is_queued: bool
    target: Vehicle | None
    chance: Fraction | None = None
    speed: int = 0
    metres: int = 0
    ram_damages: tuple[RamDamage, ...] = ()


def list_chase_options(fight: Fight, fighter: Fighter) -> list[ChaseOption]:
    """Return the legal options. Out of turn, those that cost the action are for the fighter's next turn."""
    options = (evaluate_action(fight, action) for action in generate_chase_actions(fight, fighter))
    return [option for option in options if option]


def generate_chase_actions(fight: Fight, fighter: Fighter) -> Iterator[FighterAction]:
    """Yield the candidates, legal or not, against those of `list_nearest_vehicles` that are not an ally's."""
    state, by = fight.state, fighter.id
    vehicle = None if fighter.vehicle_id is None else state.vehicles[fighter.vehicle_id]
    others = list_nearest_vehicles(fight, fighter)
    rivals = [other for other in others if _is_rival(fight, fighter, other)]
    if vehicle and vehicle.driver == by:
        yield actions.Drive(by, Manoeuvre.RECOVER)
        yield from (actions.Ram(by, rival.id) for rival in rivals)
        yield from (actions.Drive(by, rival=rival.id) for rival in rivals if _can_gain(vehicle, rival))
        yield from _generate_speed_changes(fight, vehicle, by, rivals)
    elif vehicle and (vehicle.driver is None or fight.fighters[vehicle.driver].incapacity):
        yield actions.Embark(by, vehicle.id, drive=True)
    elif vehicle is None:
        yield from (actions.Embark(by, other.id, drive=other.driver is None) for other in others)
    for rival in rivals:
        yield from attack_candidates.generate_tyre_shots(fighter, rival)
        yield actions.Leap(by, rival.id)
    if vehicle and not vehicle.speed:
        yield actions.Disembark(by)


def list_nearest_vehicles(fight: Fight, fighter: Fighter) -> list[Vehicle]:
    """Return at most `MAX_RIVALS` other intact vehicles: the nearest, and for an occupant those of enemies first."""
    state = fight.state

    def get_sort_key(vehicle: Vehicle) -> tuple[bool, int]:
        is_hostile = vehicle.driver is not None and fight.fighters[vehicle.driver].is_enemy_of(fighter)
        return fighter.vehicle_id is not None and not is_hostile, movement.get_distance(state, fighter, vehicle) or 0

    others = (other for other in state.vehicles.values() if other.id != fighter.vehicle_id and not other.is_wrecked)
    return sorted(others, key=get_sort_key)[:MAX_RIVALS]


def _can_gain(vehicle: Vehicle, rival: Vehicle) -> bool:
    """V6. Return whether winning a chase check would move `vehicle`, which otherwise stays level with its quarry."""
    is_level = vehicle.quarry == rival.id and vehicle.position == rival.position
    return vehicle.round_distance > 0 and (vehicle.overtaking or not is_level)


def _is_rival(fight: Fight, fighter: Fighter, vehicle: Vehicle) -> bool:
    if vehicle.driver is None:
        return not is_friendly_target(fight, fighter, vehicle)
    return fight.fighters[vehicle.driver].is_enemy_of(fighter)


def _generate_speed_changes(fight: Fight, vehicle: Vehicle, by: int, rivals: list[Vehicle]) -> Iterator[FighterAction]:
    speeds = {vehicle.min_speed, vehicle.cruising_speed, vehicle.max_speed} - {vehicle.speed}
    for rival in rivals[:1]:
        if fight.rules.switches.manoeuvres and rival.speed and vehicle.min_speed <= rival.speed <= vehicle.max_speed:
            speeds.discard(rival.speed)
            yield actions.KeepPace(by, rival.id)
    yield from (actions.SetSpeed(by, speed) for speed in sorted(speeds))
    if vehicle.overtaking or (vehicle.quarry in fight.state.vehicles and vehicle.speed):
        yield actions.Overtake(by, enabled=not vehicle.overtaking)


def evaluate_action(fight: Fight, action: FighterAction) -> ChaseOption | None:
    """Return the option of `action` now or else on the fighter's next turn, or None if it is illegal on both."""
    next_turn = project_next_turn(fight, action.by)
    for state in (fight,) if next_turn is fight else (fight, next_turn):
        with suppress(UserError):
            return _build_option(state, action, is_queued=state is not fight)
    return None


def _build_option(fight: Fight, action: FighterAction, *, is_queued: bool) -> ChaseOption:
    context, fighter, vehicles = simulate_action(fight, action), fight.fighters[action.by], fight.state.vehicles
    is_free = context.fighters[action.by].last_acted_round == fighter.last_acted_round
    check = next((event.check for event in context.events if isinstance(event, CheckRolled)), None)
    option = ChaseOption(action, is_free, is_queued, None, Fraction(check.chance or 0, 100) if check else None)
    match action:
        case actions.Attack(targets=[target_id]):
            (odds,) = OddsCalculator(fight, action).targets
            if not odds.disables:
                raise UserError("no_target")
            return option._replace(target=vehicles[target_id], chance=odds.disables)
        case actions.Leap():
            target = vehicles[action.vehicle]
            return option._replace(target=target, speed=chases.get_fall_speed(fight.state, fighter, target))
        case actions.KeepPace() if fighter.vehicle_id is not None:
            return option._replace(target=vehicles[action.vehicle], speed=context.get_vehicle(fighter.vehicle_id).speed)
        case actions.Ram() if fighter.vehicle_id is not None:
            vehicle, target = vehicles[fighter.vehicle_id], vehicles[action.vehicle]
            damages = tuple(_get_ram_damage(fight, vehicle, target, has_won=has_won) for has_won in (True, False))
            return option._replace(target=target, ram_damages=damages)
        case actions.Drive(rival=int(rival_id)) if fighter.vehicle_id is not None:
            return option._replace(
                target=vehicles[rival_id], metres=driving.get_chase_gain(vehicles[fighter.vehicle_id])
            )
    return option


def _get_ram_damage(fight: Fight, vehicle: Vehicle, target: Vehicle, *, has_won: bool) -> RamDamage:
    dealt = max(0, chases.get_ram_power(fight.rules, vehicle, has_won=has_won) - target.armour)
    taken = max(0, chases.get_ram_power(fight.rules, target, has_won=not has_won) - vehicle.armour)
    return RamDamage(
        dealt, taken, target.damage + dealt > target.durability, vehicle.damage + taken > vehicle.durability
    )
