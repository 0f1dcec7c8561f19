"""M7. Plans the turns of a side that sees none of its targets."""

import math

lazy import numpy as np

from rules.ai.map_fields import CellField
from rules.ai.maps.routes import MAX_DOORS_PER_TURN, Mover
from rules.ai.search_cache import SearchCache
from rules.ai.side_planner import BLIND_STALEMATE_ROUND
from rules.core.enums import PLAYERS
from rules.map.segments import Flags
from rules.mechanics.maps import queries, vision
from rules.model.actions import FighterPlan, Yield
from rules.model.battle_map import Terrain
from rules.model.cells import Cell
from rules.model.events import Choice
from rules.model.fight import Fight
from rules.model.fighter import Fighter, are_hostile

# The ratio of a typical path across a map to the map's diagonal.
_DETOUR_FACTOR = 1.5
_MAX_OBSERVERS = 8


class PatrolPlanner:
    """`fight` is the projection of `side`. The rules keep no record of where it has searched, so a fighter's goal is a
    function of its id and of the round, and stays the same for as many rounds as crossing the map takes.
    """

    def __init__(self, fight: Fight, side: str, cache: SearchCache) -> None:
        self._fight, self._side, self._cache = fight, side, cache
        battle_map = queries.require_map(fight.state)
        fields = cache.get_map_fields(battle_map)
        observers = [fighter for fighter in fight.fighters.values() if fighter.side == side][:_MAX_OBSERVERS]
        fields.outcomes.work += len(observers) * 10 * fields.path_work
        self._is_unseen = ~fields.geometry.unpack_cell_set(vision.find_visible_set(battle_map, observers))
        self._has_enemy = any(
            are_hostile(fighter.side, side) and fighter.is_fighting for fighter in fight.fighters.values()
        )

    def plan_fighter(self, fighter: Fighter) -> FighterPlan:
        choice = Choice(fighter.ref, "search", fighter.temperament)
        if self._has_enemy and self._fight.state.round > BLIND_STALEMATE_ROUND:
            return FighterPlan(fighter.id, (), (Yield(fighter.id),), (), Choice(fighter.ref, "stalemate"))
        mover = Mover(self._fight, fighter.id, self._cache)
        if goal := self._choose_goal(mover):
            field = mover.fields.get_cell_field(goal)
            # The walk is a separate step, so that the fighter can still attack an enemy that it then sees.
            mover = _follow_path(_follow_path(mover, field, may_run=False), field, may_run=True)
        self._fight = mover.fight
        moves = (*(move for move in mover.reasons if move.purpose == "door"), *mover.reasons[-1:])
        return mover.build_plan(
            Choice(fighter.ref, choice.reason, fighter.temperament, moves=tuple(dict.fromkeys(moves)))
        )

    def _choose_goal(self, mover: Mover) -> Cell | None:
        """Return the origin of an enemy's recent shot, or else an unexplored area, or else a cell out of sight."""
        geometry, state = mover.fields.geometry, self._fight.state
        battle_map, metres = geometry.battle_map, mover.fields.get_cell_field(mover.cell).paths.metres
        is_reachable = metres < math.inf
        is_candidate: Flags = is_reachable & self._is_unseen
        shot = state.last_shot
        shooter = self._fight.fighters.get(shot.attacker_id) if shot else None
        is_recent = shooter and are_hostile(shooter.side, self._side) and shooter.is_fighting and shooter.exposed
        if shot and is_recent and is_candidate[geometry.get_index(shot.origin)]:
            return shot.origin
        diagonal = math.hypot(geometry.width, geometry.height) * battle_map.cell_size
        epoch = (state.round - 1) // math.ceil(_DETOUR_FACTOR * diagonal / max(1, mover.run_metres))
        enemy_starts = battle_map.find_cells("2" if self._side == PLAYERS else "1") if epoch == 0 else ()
        if start := next((cell for cell in enemy_starts if is_candidate[geometry.get_index(cell)]), None):
            return start
        ranks = np.random.default_rng((mover.fighter.id, epoch)).random(len(metres))
        is_frontier = (
            is_reachable & (metres > 0) & geometry.select_terrain(Terrain.UNEXPLORED)[geometry.neighbours].any(1)
        )
        # A frontier cell may lead nowhere, as beside a locked door, so near ones are only more likely.
        if is_frontier.any() and (epoch % 2 == 0 or not self._has_enemy):
            is_candidate, ranks = is_frontier, ranks * np.where(is_frontier, metres, 0)
        elif not (self._has_enemy and is_candidate.any()):
            return None
        return geometry.get_cell(int(np.where(is_candidate, ranks, math.inf).argmin()))


def _follow_path(mover: Mover, goal: CellField, *, may_run: bool) -> Mover:
    """Return `mover` as near to `goal.origin` as it can get, after opening the doors on its path."""
    for _ in range(MAX_DOORS_PER_TURN):
        if not (opened := mover.open_next_door(goal, mover.run_metres if may_run else mover.walk_metres)):
            break
        mover = opened
    max_metres = mover.run_metres if may_run else mover.walk_metres
    indexes = mover.list_free_indexes(mover.find_paths(mover.cell, max_metres), max_metres)
    return mover.move_to(mover.fields.geometry.get_cell(int(indexes[goal.path_metres[indexes].argmin()])), "search")
