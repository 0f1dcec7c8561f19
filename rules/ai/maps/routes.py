"""Simulates a fighter's moves and door uses with the rules' handlers."""

import math
from functools import cached_property
from itertools import pairwise

lazy import numpy as np

from rules.ai.map_fields import CellField, Indexes, MapFields
from rules.ai.search_cache import SearchCache
from rules.core.errors import UserError
from rules.dice.sources import ExhaustiveDice
from rules.engine.action_specs import run_handler
from rules.map import doors
from rules.map.paths import PathField
from rules.mechanics import movement
from rules.mechanics.context import RuleContext
from rules.mechanics.maps import moves, queries
from rules.mechanics.maps.queries import Navigator
from rules.model.actions import FighterAction, FighterPlan, MoveTo, Pass, UseDoor
from rules.model.cells import Cell
from rules.model.events import Choice, MovePurpose, PlannedMove
from rules.model.fight import Fight

MAX_DOORS_PER_TURN = 3


class Mover:
    """The fighter `fighter_id` in `fight`, which results from its `steps` so far. `reasons` explains them.

    `run_index` is the index of the step that spent its action, if any. `walk_metres` and `run_metres` are its remaining
    movement, rounded so that they do not disclose an NPC's speed.
    """

    def __init__(self, fight: Fight, fighter_id: int, cache: SearchCache) -> None:
        self.fight, self.fighter, self._cache = fight, fight.fighters[fighter_id], cache
        self.fields: MapFields = cache.get_map_fields(queries.require_map(fight.state))
        self.navigator = Navigator(fight.state, fight.fighters, self.fighter)
        self.cell = self.navigator.start
        self.steps: tuple[FighterAction, ...] = ()
        self.reasons: tuple[PlannedMove, ...] = ()
        self.run_index: int | None = None
        used_metres = movement.get_movement_used(fight.state, self.fighter).metres
        limits = movement.get_move_limits(fight.rules, fight.state, fight.fighters, self.fighter)
        is_halted = moves.is_halted(fight.state, self.navigator, self.fighter)
        self.approach_metres = 0 if is_halted else limits[0]
        self.walk_metres, self.run_metres = (
            0 if is_halted else max(0, movement.get_default_distance(self.fighter, used_metres + metres) - used_metres)
            for metres in limits
        )
        self.walk_metres = min(self.walk_metres, limits[0])
        self.fields.outcomes.work += 3 + len(fight.fighters) // 8

    def find_paths(self, start: Cell, max_metres: int) -> PathField:
        self.fields.outcomes.work += self.fields.path_work // 2 + 8
        return self.fields.geometry.find_paths(start, self.navigator.enemies, max_metres)

    @cached_property
    def walk_paths(self) -> PathField:
        """The paths within `approach_metres`, which is how far a melee attack closes in."""
        return self.find_paths(self.cell, self.approach_metres)

    def list_free_indexes(self, paths: PathField, max_metres: int) -> Indexes:
        """Return the unoccupied cells within `max_metres` in `paths`, nearest first, starting with its origin."""
        is_free = np.ones(len(paths.metres), dtype=np.bool_)
        is_free[[self.fields.geometry.get_index(cell) for cell in self.navigator.occupants]] = False
        indexes = paths.find_indexes(max_metres)
        is_free[indexes[0]] = True
        return indexes[is_free[indexes]]

    def apply_step(self, action: FighterAction, reason: PlannedMove | None = None) -> Mover | None:
        """Return the mover after `action`, or None if that is illegal."""
        self.fields.outcomes.work += self.fields.path_work
        context = RuleContext(self.fight, ExhaustiveDice())
        try:
            run_handler(context, action)
        except UserError:
            return None
        mover = Mover(context.build_fight(), self.fighter.id, self._cache)
        mover.steps, mover.reasons = (*self.steps, action), (*self.reasons, reason) if reason else self.reasons
        is_run = mover.fighter.last_acted_round != self.fighter.last_acted_round
        mover.run_index = len(self.steps) if is_run else self.run_index
        return mover

    def move_to(self, cell: Cell, purpose: MovePurpose) -> Mover:
        """Return the mover in `cell`, or this one if it is there already or the move is illegal."""
        if cell == self.cell:
            return self
        return self.apply_step(MoveTo(self.fighter.id, cell), PlannedMove(purpose, cell)) or self

    def open_next_door(self, goal: CellField, max_metres: int) -> Mover | None:
        """Return the mover after it opens the first closed door on its path to `goal.origin`.

        Return None if there is no such door within `max_metres`.
        """
        geometry, battle_map = self.fields.geometry, self.fields.geometry.battle_map
        if geometry is self.fields.open_geometry or goal.paths.get_metres(self.cell) is None:
            return None
        steps = pairwise(reversed(goal.paths.get_path(self.cell)))
        if (step := next((step for step in steps if geometry.get_step_metres(*step) == math.inf), None)) is None:
            return None
        cell, blocked_cell = step
        closed_doors = [
            door
            for door in doors.iter_doors_in_reach(battle_map, cell)
            if not (doors.get_door_state(battle_map, door) or door in battle_map.locked_doors)
        ]
        if not closed_doors or self.find_paths(self.cell, max_metres).get_metres(cell) is None:
            return None
        door = min(closed_doors, key=lambda door: math.dist(door, blocked_cell))
        mover = self if cell == self.cell else self.apply_step(MoveTo(self.fighter.id, cell))
        return mover and mover.apply_step(UseDoor(self.fighter.id, door, is_open=True), PlannedMove("door", door))

    def build_plan(self, choice: Choice) -> FighterPlan:
        """Return the plan that takes `steps`, and passes unless one of them is a run."""
        steps, index, fighter_id = self.steps, self.run_index, self.fighter.id
        if index is None:
            return FighterPlan(fighter_id, steps, (Pass(fighter_id),), (), choice)
        return FighterPlan(fighter_id, steps[:index], steps[index : index + 1], steps[index + 1 :], choice)
