"""The evaluation of vehicles in a chase: their condition, the quarry's lead, and the fighters' relative positions."""

from collections.abc import Iterator, Sequence
from typing import override

from rules.core.enums import Aim, Posture, WeaponClass
from rules.dice.sources import ExhaustiveDice
from rules.engine import attack_candidates
from rules.mechanics import attack_resolution, movement, turns
from rules.mechanics.context import RuleContext
from rules.mechanics.motion import control, escape
from rules.mechanics.vehicles import driving
from rules.model.actions import Attack, FighterAction, Leap, Ram
from rules.model.fight import Fight
from rules.model.fighter import Fighter, are_hostile
from rules.model.vehicle import Vehicle

# The scores are on the scale of `Evaluator.get_enemy_losses`.
# A moving vehicle that has an able driver and is under control: the side's own, and an enemy's.
_OWN_CONTROL_SCORE = 0.3
_ENEMY_CONTROL_SCORE = 0.1
# A vehicle's whole durability. An enemy's is worth more, or two equal drivers would never ram.
_OWN_DURABILITY_SCORE = 0.6
_ENEMY_DURABILITY_SCORE = 1.0
# A vehicle's whole cruising speed, and the factor for a quarry's.
_MOBILITY_SCORE = 0.2
_QUARRY_MOBILITY_FACTOR = 4
# A lead that equals the escape gap. For the quarry it must outweigh all the offence that its crew loses with distance.
_OWN_ESCAPE_SCORE = 5.0
_ENEMY_ESCAPE_SCORE = 1.5
# A quarry's top speed, which increases its lead in later rounds.
_QUARRY_SPEED_SCORE = 0.6
# A lead counts up to this multiple of the gap, since the enemy may yet reduce it in this round.
_MAX_PROGRESS = 2
_SECOND_SPEED_CHANGE_COST = 10.0
_STRANDING_COST = 1.0
_WRECK_SEAT_COST = 0.05
_MEDIAN_LOCATION_ROLL = 10


class ChaseDice(ExhaustiveDice):
    """Fixes each hit location at the median roll, since each occupant of a crash would multiply the outcomes."""

    def __init__(self) -> None:
        super().__init__(ignored_purposes=("footing", "side"))

    @override
    def roll_total(self, purpose: str, count: int = 1, sides: int = 100, breakpoints: Sequence[int] = ()) -> int:
        if purpose == "location":
            return _MEDIAN_LOCATION_ROLL
        return super().roll_total(purpose, count, sides, breakpoints)


def is_chase_roll(action: FighterAction) -> bool:
    return isinstance(action, Ram | Leap) or (isinstance(action, Attack) and action.aim is Aim.TYRE)


def generate_tyre_shots(fight: Fight, fighter: Fighter) -> Iterator[Attack]:
    """Yield the attacks on the tyres of each vehicle that an enemy drives, unless `fighter` is aboard it."""
    for vehicle in fight.state.vehicles.values():
        if vehicle.id != fighter.vehicle_id and is_driven_by_enemy(fight, fighter, vehicle.id):
            yield from attack_candidates.generate_tyre_shots(fighter, vehicle)


def is_driven_by_enemy(fight: Fight, fighter: Fighter, vehicle_id: int) -> bool:
    driver_id = fight.state.vehicles[vehicle_id].driver
    return driver_id is not None and fight.fighters[driver_id].is_enemy_of(fighter)


def advance_vehicles(context: RuleContext, actor: Fighter) -> RuleContext:
    """Move the vehicles as the end of the round will, because a change of speed has no effect before then.

    The evaluator holds the enemies' current positions, so the result is relative to the enemy nearest to `actor`.
    """
    if not context.state.vehicles:
        return context
    driving.check_lost_drivers(context)
    _accelerate_quarries(context, actor)
    turns.move_vehicles(context)
    before = context.before
    enemies = (fighter for fighter in before.fighters.values() if fighter.is_fighting and fighter.is_enemy_of(actor))
    nearest = min(enemies, key=lambda enemy: movement.get_distance(before.state, actor, enemy) or 0, default=None)
    if nearest is None or nearest.vehicle_id is None:
        return context
    start, end = (state.vehicles[nearest.vehicle_id].position for state in (before.state, context.state))
    if offset := (end or 0) - (start or 0):
        for vehicle in context.state.vehicles.values():
            if vehicle.position is not None:
                context.update_vehicle(vehicle, position=vehicle.position - offset)
        for fighter in context.iter_on_field():
            if fighter.position is not None:
                context.update_fighter(fighter, position=fighter.position - offset)
    return context


def _accelerate_quarries(context: RuleContext, actor: Fighter) -> None:
    """Assume that each enemy quarry whose driver has yet to act in this round will choose its maximum speed."""
    for vehicle in context.state.vehicles.values():
        driver = attack_resolution.get_able_driver(context, vehicle) if vehicle.escape_gap else None
        is_undecided = driver and driver.is_enemy_of(actor) and driver.last_acted_round < context.state.round
        if is_undecided and control.can_steer(context, vehicle):
            context.update_vehicle(vehicle, speed=vehicle.max_speed)


def evaluate_vehicles(context: RuleContext, side: str) -> float:
    """Return the value of the vehicles for `side`. Each belongs to the side that drove or occupied it beforehand."""
    before = context.before
    score = -sum(_get_seat_cost(context, fighter) for fighter in before.fighters.values() if fighter.side == side)
    for vehicle in context.state.vehicles.values():
        is_boarded = any(
            fighter.vehicle_id == vehicle.id and fighter.side == side and fighter.is_fighting
            for fighter in context.fighters.values()
        )
        driver_id = before.state.vehicles[vehicle.id].driver
        driver_side = None if driver_id is None else before.fighters[driver_id].side
        if driver_side is not None and are_hostile(side, driver_side):
            score += _get_loss(context, vehicle, _ENEMY_CONTROL_SCORE, _ENEMY_DURABILITY_SCORE)
            score -= _get_escape_score(context, vehicle, _ENEMY_ESCAPE_SCORE)
        elif is_boarded or driver_side == side:
            score -= _get_loss(
                context, vehicle, _OWN_CONTROL_SCORE * is_boarded, _OWN_DURABILITY_SCORE * bool(driver_side)
            )
            score += _get_escape_score(context, vehicle, _OWN_ESCAPE_SCORE)
            score -= _SECOND_SPEED_CHANGE_COST * _is_second_speed_change(before.state.vehicles[vehicle.id], vehicle)
    return score


def _is_second_speed_change(before: Vehicle, after: Vehicle) -> bool:
    """Return whether a driver revises this round's speed, which would announce two speeds in one turn."""
    return before.round_start_speed != before.speed != after.speed and not after.is_wrecked


def _get_seat_cost(context: RuleContext, before: Fighter) -> float:
    """Return the cost of getting out of a moving or fleeing vehicle, or of waiting in a wreck with no ranged weapon."""
    if before.vehicle_id is None or not before.is_fighting:
        return 0.0
    fighter, vehicle = context.fighters[before.id], context.before.state.vehicles[before.vehicle_id]
    if vehicle.is_wrecked:
        is_shooter = fighter.held_item is not None and fighter.held_item.weapon.kind is not WeaponClass.MELEE
        return _WRECK_SEAT_COST if fighter.vehicle_id == vehicle.id and not is_shooter else 0.0
    # A fall from a failed leap is prone, and is evaluated by its wound.
    has_alighted = fighter.vehicle_id is None and fighter.posture is not Posture.PRONE
    return _STRANDING_COST if has_alighted and (vehicle.speed or vehicle.escape_gap) else 0.0


def _get_loss(context: RuleContext, vehicle: Vehicle, control_score: float, durability_score: float) -> float:
    """Return the value that `vehicle` has lost. Being out of control and having no driver each lose half of control."""
    mobility_score = _MOBILITY_SCORE * (_QUARRY_MOBILITY_FACTOR if vehicle.escape_gap else 1)
    if vehicle.is_wrecked:
        return control_score + durability_score + mobility_score
    loss = durability_score * vehicle.damage / (vehicle.durability + 1) + mobility_score * (1 - 0.5**vehicle.flat_tyres)
    if vehicle.speed:
        has_no_driver = attack_resolution.get_able_driver(context, vehicle) is None
        loss += control_score * (vehicle.out_of_control + has_no_driver) / 2
    return loss


def _get_escape_score(context: RuleContext, vehicle: Vehicle, gap_score: float) -> float:
    """Return the value of the progress of `vehicle` toward its escape. `gap_score` is that of the whole gap."""
    lead = escape.measure_lead(context.state, context.fighters.values(), vehicle) if vehicle.escape_gap else None
    if lead is None:
        return 0.0
    speed_score = _QUARRY_SPEED_SCORE * vehicle.speed / max(1, 2 * vehicle.cruise)
    return gap_score * min(_MAX_PROGRESS, max(0, lead) / vehicle.escape_gap) + speed_score
