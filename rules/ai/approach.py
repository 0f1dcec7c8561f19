"""Approaches a target in full cover, for a fighter whose one-turn search found no action with a positive score."""

from rules.dice.sources import ExhaustiveDice
from rules.engine.action_specs import run_handler
from rules.engine.dispatch import is_allowed
from rules.mechanics import movement
from rules.mechanics.context import RuleContext
from rules.model.actions import Disembark, FighterAction, FighterPlan, Move, Pass, SetSpeed
from rules.model.fight import Fight
from rules.model.fighter import Fighter


def plan_approach(fight: Fight, fighter: Fighter, target: Fighter) -> FighterPlan | None:
    """Return a plan that stops or exits the vehicle of `fighter` and moves toward `target`, or None if illegal."""
    before: tuple[FighterAction, ...] = ()
    pass_options = (Pass(fighter.id),)
    if fighter.vehicle_id is not None:
        is_moving = bool(fight.state.vehicles[fighter.vehicle_id].speed)
        action = SetSpeed(fighter.id, 0) if is_moving else Disembark(fighter.id)
        if not is_allowed(fight, action):
            return None
        before = (action,)
        context = RuleContext(fight, ExhaustiveDice())
        run_handler(context, action)
        fight, fighter = context.build_fight(), context.fighters[fighter.id]
    used_metres = movement.get_movement_used(fight.state, fighter).metres
    run_metres = movement.get_default_distance(
        fighter, movement.get_running_distance(fight.rules, fighter) - used_metres
    )
    metres = min(run_metres, movement.get_distance(fight.state, fighter, target) or 0)
    if metres <= 0 or not is_allowed(fight, move := Move(fighter.id, metres, target.id)):
        return FighterPlan(fighter.id, before, pass_options) if before else None
    if metres > movement.get_remaining_distance(fight.rules, fight.state, fighter):
        return FighterPlan(fighter.id, before, (move, *pass_options))
    return FighterPlan(fighter.id, (*before, move), pass_options)
