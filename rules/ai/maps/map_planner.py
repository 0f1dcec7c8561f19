"""Plans the turns of one side's fighters on a map, against the enemies that the side sees."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from random import Random
from typing import NamedTuple, override

from msgspec.structs import replace
lazy import numpy as np

from rules.ai.action_options import ActionScorer
from rules.ai.attack_options import AttackOption
from rules.ai.levels import Level
from rules.ai.map_fields import UNREACHABLE_METRES
from rules.ai.maps.attack_positions import AttackPosition, AttackPositionSearch, Scoring
from rules.ai.maps.line_model import project_onto_line
from rules.ai.maps.positions import Opponent
from rules.ai.maps.routes import MAX_DOORS_PER_TURN, Mover
from rules.ai.rates import Combatant
from rules.ai.search_cache import SearchCache
from rules.ai.side_planner import BLIND_STALEMATE_ROUND, MAX_TARGETS, WAIT_PERIOD, Draft, SidePlanner
from rules.ai.temperaments import Weights, get_weights
from rules.ai.turn_search import Option, rank_options
from rules.core.enums import Posture
from rules.mechanics.maps import queries
from rules.model.actions import FighterAction, FighterPlan, MoveTo, TakePosture, Yield
from rules.model.cells import Cell
from rules.model.events import Choice, PlannedMove
from rules.model.fight import Fight
from rules.model.fighter import Fighter

_FIGHTER_WORK = 30
# An attack with less than this fraction of the score of an unobstructed one is worth less than approaching.
_MIN_RELATIVE_SCORE = 0.2
# For a fighter with a ranged weapon, a detour makes an enemy at most this many metres more distant.
_MAX_RANGED_DETOUR = 20


class _SearchResult(NamedTuple):
    """The ways to spend an action, best first, after the steps of `mover`. The attacks among them belong to `position`.

    `goal` is the nearest enemy that the fighter can harm. `should_approach` is whether no option is worth staying for.
    """

    mover: Mover
    search: AttackPositionSearch
    position: AttackPosition | None
    options: list[Option]
    goal: Opponent | None
    should_approach: bool


class MapPlanner(SidePlanner):
    """`fight` is the projection of `side`, in which a fighting enemy must have a cell.

    Strength is evaluated on a line. `fight` has the cells and doors that result from the plans so far.
    """

    def __init__(
        self,
        fight: Fight,
        side: str,
        cache: SearchCache,
        level: Level,
        rng: Random,
        *,
        target_ids: Sequence[int],
        has_assumed_numbers: bool,
    ) -> None:
        super().__init__(fight, side, cache, level, rng, target_ids=target_ids, has_assumed_numbers=has_assumed_numbers)
        self._ally_count = sum(fighter.side == side and fighter.is_fighting for fighter in fight.fighters.values()) or 1

    @override
    def _build_search_fight(self) -> Fight:
        return project_onto_line(self.fight, self._side)

    @override
    def select_targets(self, fighter: Fighter) -> list[Combatant]:
        actor = self.members[fighter.id]
        targets = self._select_nearest_targets(Mover(self.fight, fighter.id, self.cache), actor)
        return sorted(targets, key=partial(self.get_distance, actor))

    @override
    def find_walk_into_range(self, fighter_id: int, target_id: int, metres: int) -> FighterAction | None:
        mover = Mover(self.fight, fighter_id, self.cache)
        field = mover.fields.get_cell_field(self._get_cell(self.members[target_id]))
        indexes = mover.list_free_indexes(mover.walk_paths, mover.walk_metres)[1:]
        indexes = indexes[(field.distances[indexes] <= metres) & (field.covers[1][indexes] == 0)]
        return MoveTo(fighter_id, mover.fields.geometry.get_cell(int(indexes[0]))) if indexes.size else None

    @override
    def draft_turn(self, fighter_id: int) -> Draft:
        self._rates.outcomes.work += _FIGHTER_WORK
        actor = self.members[fighter_id]
        fighter, weights = actor.fighter, get_weights(actor.fighter)
        result = self._search_turn(self._sit_up(Mover(self.fight, fighter.id, self.cache)), actor, weights)
        mover, search, _, options, goal, should_approach = result
        choice = Choice(fighter.ref, "best", fighter.temperament, round(100 * self._win_chance))
        path_metres = _get_path_metres(mover, goal) if goal else UNREACHABLE_METRES
        can_approach = path_metres < UNREACHABLE_METRES and self._search_fight.state.round <= BLIND_STALEMATE_ROUND
        if reason := self._get_yield_reason(actor, weights, has_option=bool(options) or can_approach):
            return Draft(self._plan_yield(fighter, replace(choice, reason=reason)), [], self.fight)
        if cell := self._choose_chokepoint(result):
            held = mover.move_to(cell, "chokepoint")
            return self._finish_move(held, choice, (PlannedMove("chokepoint", cell),))
        if goal and should_approach and (not options or mover.walk_metres < path_metres < UNREACHABLE_METRES):
            advanced = mover.move_to(search.choose_advance_cell(goal), "advance")
            if advanced is not mover or not (options or self._has_assumed_numbers):
                return self._finish_move(advanced, choice, advanced.reasons)
        if options:
            return self._plan_action(result, choice)
        if self._has_assumed_numbers and not mover.steps:
            # The assumed numbers may be wrong, so the default policy attacks anyway.
            return Draft(FighterPlan(fighter.id, choice=choice), [], self.fight)
        cell = search.choose_end_cell()
        mover = mover.move_to(cell, search.get_purpose(mover.cell, cell))
        return self._finish_move(mover, choice, mover.reasons)

    def _search_turn(self, mover: Mover, actor: Combatant, weights: Weights) -> _SearchResult:
        """Search from the cell of `mover`. While there is no good option, open the next door and search again."""
        targets = self._select_nearest_targets(mover, actor)
        factors = {target.fighter.id: self._get_target_factor(target.fighter) for target in targets}
        line_fight = self._build_local_fight(actor.fighter, list(factors))
        caution = weights.caution if self.settings.uses_free_actions else 0.0
        scorer = ActionScorer(self._rates, self.cache.self_actions, self.evaluator, weights.threat)
        field_options = scorer.score_field_actions(line_fight, actor, caution, may_walk=False, may_run=False)
        other_options = (
            scorer.choose_self_action(actor, caution, is_free=False),
            next((option for option in field_options if not option.is_free), None),
        )
        # Enemies divide their attacks among the allies, so each ally has less to gain from its own safety.
        threat_weight = caution * self.evaluator.allies.get_member_share(actor) / self._ally_count**0.5
        scoring = Scoring(
            self._rates, self.cache.attacks[self._level], self.evaluator, weights.threat, threat_weight, factors
        )
        for door_count in count():
            opponents = self._build_opponents(mover, actor, targets, weights)
            search = AttackPositionSearch(mover, line_fight, actor, opponents, self.settings, scoring)
            has_action = mover.run_index is None
            position = search.choose_position() if has_action else None
            options = rank_options(position.attacks if position else [], other_options) if has_action else []
            goal = _find_nearest_goal(mover, opponents)
            should_approach = not options or _is_weak_shot(options[0], search)
            if not (goal and should_approach and door_count < MAX_DOORS_PER_TURN):
                break
            if not (opened := mover.open_next_door(goal.field, mover.walk_metres if options else mover.run_metres)):
                break
            mover = opened
        return _SearchResult(mover, search, position, options, goal, should_approach)

    def _sit_up(self, mover: Mover) -> Mover:
        """M5. Return `mover` sitting, which is free, if it is prone beside an obstacle that would block its lines."""
        fighter, fields = mover.fighter, mover.fields
        if fighter.posture is Posture.PRONE and fields.has_adjacent_obstacle[fields.geometry.get_index(mover.cell)]:
            return mover.apply_step(TakePosture(fighter.id, Posture.SITTING)) or mover
        return mover

    def _get_cell(self, member: Combatant) -> Cell:
        fighter = self.fight.fighters[member.fighter.id]
        return queries.require_cell(fighter, fighter)

    def _select_nearest_targets(self, mover: Mover, actor: Combatant) -> list[Combatant]:
        """Return at most `MAX_TARGETS`, the nearest by path. Those that are likely to be defeated already are last."""
        targets = self._list_targets(actor.fighter)
        if len(targets) > MAX_TARGETS:
            self._rates.outcomes.work += len(targets) // 3
            field = mover.fields.get_cell_field(mover.cell)
            metres = field.path_metres
            if not self._rates.get_reach(actor.state, targets[0].state).is_melee:
                metres = np.minimum(metres, field.distances + _MAX_RANGED_DETOUR)

            def get_priority(target: Combatant) -> tuple[bool, float, bool, float]:
                distance = metres.item(mover.fields.geometry.get_index(self._get_cell(target)))
                walk_count = distance // max(1, mover.walk_metres)
                return not target.state.is_fighting, walk_count, self._is_likely_defeated(target), distance

            targets.sort(key=get_priority)
        return targets[:MAX_TARGETS]

    def _build_opponents(
        self, mover: Mover, actor: Combatant, targets: list[Combatant], weights: Weights
    ) -> list[Opponent]:
        get_reach, enemies = self._rates.get_reach, self.evaluator.enemies
        return [
            Opponent(
                target,
                mover.fields.get_cell_field(self._get_cell(target)),
                get_reach(actor.state, target.state),
                get_reach(target.state, actor.state),
                enemies.get_member_share(target, weights.threat) if target.state.is_fighting else 0.0,
            )
            for target in targets
        ]

    def _choose_chokepoint(self, result: _SearchResult) -> Cell | None:
        """Return a chokepoint to wait in, unless the fighter can act where it is or this round allows no waiting."""
        mover, search, position, options, *_ = result
        if (
            mover.steps
            or not self._search_fight.state.round % WAIT_PERIOD
            or (position and position.end_cell == mover.cell)
        ):
            return None
        return None if options and not isinstance(options[0], AttackOption) else search.choose_chokepoint(position)

    def _finish_move(self, mover: Mover, choice: Choice, reasons: tuple[PlannedMove, ...]) -> Draft:
        plan = mover.build_plan(replace(choice, reason="best" if reasons else "idle", moves=reasons))
        return Draft(plan, [], mover.fight)

    def _plan_yield(self, fighter: Fighter, choice: Choice) -> FighterPlan:
        mover = Mover(self.fight, fighter.id, self.cache)
        if choice.reason == "beaten" and mover.navigator.enemies:
            route = mover.navigator.find_route_away(list(mover.navigator.enemies), mover.walk_metres)
            mover = mover.move_to(route.path[-1], "flee")
        return FighterPlan(fighter.id, mover.steps, (Yield(fighter.id),), (), replace(choice, moves=mover.reasons))

    def _plan_action(self, result: _SearchResult, choice: Choice) -> Draft:
        """Return the plan for `result.options`, with the moves before and after the first of them."""
        mover, search, position, options, *_ = result
        best, fighter_id = options[0], mover.fighter.id
        after: tuple[FighterAction, ...] = ()
        reasons = []
        if position and isinstance(best, AttackOption):
            cell, end_cell = position.cell, position.end_cell
            if cell != mover.cell:
                reasons.append(PlannedMove(search.get_attack_purpose(position), cell))
            if end_cell != cell and not best.is_melee:
                after = (MoveTo(fighter_id, end_cell),)
                reasons.append(PlannedMove(search.get_purpose(cell, end_cell), end_cell, is_after_action=True))
        elif (cell := (end_cell := search.choose_end_cell())) != mover.cell:
            reasons.append(PlannedMove(search.get_purpose(mover.cell, cell), cell))
        fighters = mover.fight.fighters | {fighter_id: replace(mover.fighter, cell=end_cell)}
        plan = FighterPlan(
            fighter_id,
            mover.steps if cell == mover.cell else (*mover.steps, MoveTo(fighter_id, cell)),
            tuple(option.action for option in options),
            after,
            replace(
                choice,
                alternatives=tuple(option.build_alternative() for option in options),
                moves=(*mover.reasons, *reasons),
            ),
        )
        return Draft.from_options(plan, options, replace(mover.fight, fighters=fighters))


def _is_weak_shot(option: Option, search: AttackPositionSearch) -> bool:
    if not isinstance(option, AttackOption) or option.is_melee:
        return False
    return option.score < _MIN_RELATIVE_SCORE * search.get_ideal_score()


def _get_path_metres(mover: Mover, opponent: Opponent) -> float:
    return opponent.field.path_metres.item(mover.fields.geometry.get_index(mover.cell))


def _find_nearest_goal(mover: Mover, opponents: list[Opponent]) -> Opponent | None:
    """Return the nearest by path of the fighting `opponents` that the fighter can harm."""
    goals = [opponent for opponent in opponents if opponent.weight and opponent.outgoing.rate]
    return min(goals, key=lambda opponent: _get_path_metres(mover, opponent), default=None)
