"""What a fighter can do on a map, for a user who chooses: its moves, and the move that makes an attack possible.

These functions accept a viewer's projection.
"""

from itertools import islice
from random import Random
from typing import NamedTuple

from rules.core.enums import Cover, Posture, WeaponClass
from rules.core.errors import UserError
from rules.dice.sources import RandomDice
from rules.engine import candidates, dispatch, map_policy
from rules.engine.action_queue import project_next_turn
from rules.engine.destinations import Destination, list_destinations
from rules.map import lines
from rules.mechanics import movement, shooting, turns, weapons
from rules.mechanics.context import RuleContext
from rules.mechanics.maps import moves, queries
from rules.model.actions import Attack, FighterAction, MoveTo, UseDoor
from rules.model.cells import Cell
from rules.model.fight import Fight
from rules.model.fighter import Fighter

_APPROACH_REASONS = ("out_of_range", "out_of_range.melee", "no_line.map", "map.no_approach")
"""The reasons of the attack errors that a move may resolve."""
_MAX_CHECKED_CELLS = 24
_RANGED_PURPOSES = ("cover", "shot", "explore", "door", "away", "melee")
_MELEE_PURPOSES = ("melee", "cover", "explore", "door", "away", "shot")
"""The order of the destinations, by the class of the held weapon."""


class MoveOptions(NamedTuple):
    """The moves of a fighter now or, if `is_queued`, in its next turn.

    `walk_metres` are free, and up to `run_metres` spend the action. `reachable_cells` are those of a walk or, if no
    walk remains, of a run. `error` is the reason why the fighter cannot move now, if it cannot.
    """

    walk_metres: int = 0
    run_metres: int = 0
    reachable_cells: tuple[Cell, ...] = ()
    destinations: tuple[Destination, ...] = ()
    door_uses: tuple[UseDoor, ...] = ()
    is_queued: bool = False
    error: UserError | None = None


def list_move_options(fight: Fight, fighter: Fighter) -> MoveOptions:
    """Return the options of `fighter`. This may take tens of milliseconds."""
    queries.require_map(fight.state)
    error = _find_move_error(fight, fighter)
    door_uses = tuple(use for use in candidates.generate_door_uses(fight, fighter) if dispatch.is_allowed(fight, use))
    planned_fight = project_next_turn(fight, fighter.id) if error else fight
    if error and (planned_fight is fight or _find_move_error(planned_fight, fighter)):
        return MoveOptions(door_uses=door_uses, error=error)
    state, fighters = planned_fight.state, planned_fight.fighters
    walk_metres, run_metres = movement.get_move_limits(fight.rules, state, fighters, fighter)
    is_ranged = fighter.held_item is not None and fighter.held_item.weapon.kind is not WeaponClass.MELEE
    purposes = _RANGED_PURPOSES if is_ranged else _MELEE_PURPOSES
    navigator = queries.Navigator(state, fighters, fighter)
    return MoveOptions(
        walk_metres,
        run_metres,
        tuple(navigator.list_reachable_cells(walk_metres) or navigator.list_reachable_cells(run_metres)),
        tuple(sorted(list_destinations(planned_fight, fighter), key=lambda item: purposes.index(item.purpose))),
        door_uses,
        planned_fight is not fight,
        error,
    )


def _create_context(fight: Fight) -> RuleContext:
    """Return a working copy of `fight` for queries that roll no dice."""
    return RuleContext(fight, RandomDice(Random(0)))


def _find_move_error(fight: Fight, fighter: Fighter) -> UserError | None:
    try:
        turns.require_free_action(_create_context(fight), fighter.id)
        navigator = queries.Navigator(fight.state, fight.fighters, fighter)
    except UserError as error:
        return error
    if moves.is_halted(fight.state, navigator, fighter):
        return UserError("map.halted", who=fighter.ref)
    _, max_metres = movement.get_move_limits(fight.rules, fight.state, fight.fighters, fighter)
    if max_metres < navigator.geometry.battle_map.cell_size:
        return UserError("too_far.no_move", who=fighter.ref)
    return None


def suggest_approach(fight: Fight, attack: Attack, error: UserError) -> UserError:
    """Return `error`, which refused `attack`, with the suggested action that the map of `fight` calls for.

    With a suggested move, the parameters `target_id` and `is_run` describe it.
    """
    if error.reason not in _APPROACH_REASONS or fight.state.battle_map is None:
        return error
    action, params = _find_approach(fight, attack), error.params | {"target_id": attack.targets[0]}
    try:
        attacker = action and dispatch.simulate_action(fight, action).fighters[attack.by]
    except UserError:
        action = attacker = None
    params["is_run"] = bool(attacker and attacker.last_acted_round > fight.fighters[attacker.id].last_acted_round)
    return UserError(error.reason, suggested_action=action, **params)


def _find_approach(fight: Fight, attack: Attack) -> FighterAction | None:
    """Return a move, door use or change of posture that makes `attack` possible, or else brings it nearer."""
    attacker, target = fight.fighters.get(attack.by), fight.fighters.get(attack.targets[0])
    if not (target and target.cell and attacker and attacker.cell):
        return None
    weapon = weapons.select_weapon(fight.rules, attacker, attack.weapon).weapon
    action: FighterAction | None = None
    if weapon.kind is not WeaponClass.MELEE and attacker.posture is not Posture.PRONE:
        cell = _find_firing_cell(fight, attacker, target, shooting.get_maximum_range(fight.rules, weapon))
        action = cell and MoveTo(attacker.id, cell)
    return action or map_policy.choose_approach(_create_context(fight), attacker, target, weapon)


def _find_firing_cell(fight: Fight, attacker: Fighter, target: Fighter, max_range: int) -> Cell | None:
    """Return the nearest cell within walking distance that has `target` in range, with a clear line if any has."""
    navigator, target_cell = queries.Navigator(fight.state, fight.fighters, attacker), target.cell
    assert target_cell
    geometry = navigator.geometry
    walk_metres, _ = movement.get_move_limits(fight.rules, fight.state, fight.fighters, attacker)
    cells = navigator.list_reachable_cells(walk_metres)
    cells = [cell for cell in cells if geometry.get_distance(cell, target_cell) <= max_range]
    open_cells = geometry.select_in_line(target_cell, cells)
    prone_cells = [target_cell] if target.posture is Posture.PRONE and not target.exposed else []
    covers = {
        cell: lines.get_line_cover(geometry, cell, target_cell, prone_cells)
        for cell in islice(filter(open_cells.__contains__, cells), _MAX_CHECKED_CELLS)
    }
    return next((cell for best in (Cover.NONE, Cover.PARTIAL) for cell in covers if covers[cell] is best), None)
