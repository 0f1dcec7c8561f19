"""The simple baseline: the Volley of release 0.1.0, kept unchanged so that figures stay comparable.

That had no map, so on one a fighter first walks toward the enemies until it can attack.
"""

from benchmarks.baselines import map_steps
from rules.core.enums import FireMode, ItemLocation, Posture, WeaponClass
from rules.core.errors import UserError
from rules.dice.sources import Dice
from rules.engine.dispatch import apply_action
from rules.mechanics import attack_resolution, attacks, movement, turns, weapons
from rules.mechanics.context import RuleContext
from rules.model.actions import Attack, Draw, FighterAction, Move, Nock, Pass, PickUp, Reload, TakePosture
from rules.model.fight import Fight
from rules.model.fighter import Fighter


def play_turn(fight: Fight, dice: Dice) -> Fight:
    """Return `fight` after each awaited fighter has acted against the enemy that has been picked least."""
    pick_counts = dict.fromkeys(list_enemy_ids(fight, fight.state.acting_side), 0)
    for fighter in turns.list_awaited_fighters(fight.state, fight.fighters):
        target_ids = [target_id for target_id in pick_counts if fight.fighters[target_id].is_fighting]
        if not target_ids:
            break
        target_id = min(target_ids, key=pick_counts.__getitem__)
        pick_counts[target_id] += 1
        fight, target_id = approach_enemies(
            fight, dice, fighter.id, sorted(target_ids, key=lambda id_: id_ != target_id)
        )
        if turns.is_ready(fight.state, fight.fighters, fight.fighters[fighter.id]):
            fight, _ = apply_action(fight, choose_action(RuleContext(fight, dice), fighter.id, target_id), dice)
    return fight


def approach_enemies(fight: Fight, dice: Dice, fighter_id: int, enemy_ids: list[int]) -> tuple[Fight, int]:
    """On a map, move the fighter along the shortest path to the nearest enemy, until it can attack one or has run.

    Return the fight, and the first of `enemy_ids` that the fighter needs no further move for.
    """
    while fight.state.battle_map and turns.is_ready(fight.state, fight.fighters, fight.fighters[fighter_id]):
        context = RuleContext(fight, dice)
        for enemy_id in enemy_ids:
            if not isinstance(choose_action(context, fighter_id, enemy_id), Move):
                return fight, enemy_id
        fight, _ = apply_action(fight, map_steps.choose_step(fight, fighter_id, enemy_ids), dice)
    return fight, enemy_ids[0]


def list_enemy_ids(fight: Fight, side: str) -> list[int]:
    return [fighter.id for fighter in fight.fighters.values() if fighter.side != side and fighter.is_fighting]


def choose_action(context: RuleContext, fighter_id: int, target_id: int) -> FighterAction:
    """Return an unaimed attack with the first weapon that works, or the action that makes one possible."""
    fighter = context.fighters[fighter_id]
    items = weapons.list_weapons(context.rules, fighter)
    for item in sorted(items, key=lambda item: item.weapon.natural):
        weapon = item.weapon
        if item.place is ItemLocation.BROKEN or (
            item.place is ItemLocation.DROPPED and weapon.kind is WeaponClass.THROWN
        ):
            continue
        if weapon.kind is WeaponClass.MELEE and _is_able_to_rise(fighter):
            return TakePosture(fighter_id, Posture.STANDING)
        is_burst = FireMode.BURST in weapon.modes and item.loaded >= context.rules.shooting.burst_rounds
        attack = Attack(fighter_id, (target_id,), weapon.name, mode=FireMode.BURST if is_burst else FireMode.SINGLE)
        try:
            attack_resolution.plan_strike(context, attacks.declare_strikes(context, fighter, attack)[0])
        except UserError as error:
            suggestion = error.suggested_action
            if isinstance(suggestion, Move) and (metres := _get_run_distance(context, fighter)) > 0:
                return Move(fighter_id, movement.get_default_distance(fighter, metres), target_id)
            if isinstance(suggestion, Reload | Nock) or (
                isinstance(suggestion, Draw | PickUp)
                and (item.loaded or weapons.can_refill(fighter, item) or not weapon.max_loaded)
            ):
                return suggestion
        else:
            return attack
    return Pass(fighter_id)


def _is_able_to_rise(fighter: Fighter) -> bool:
    is_down = fighter.posture is not Posture.STANDING and fighter.vehicle_id is None
    return is_down and not fighter.count_disabled("leg", "foot")


def _get_run_distance(context: RuleContext, fighter: Fighter) -> int:
    used_metres = movement.get_movement_used(context.state, fighter).metres
    return movement.get_running_distance(context.rules, fighter) - used_metres
