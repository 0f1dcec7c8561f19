"""Scores area attacks and smoke, including scatter and the allies and neutrals that they reach (X7, X8)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, product
from typing import NamedTuple

from msgspec.structs import replace

from rules.ai.manoeuvres.conditions import Output
from rules.ai.manoeuvres.prospects import get_rounds
from rules.ai.manoeuvres.scoring import ManoeuvreScorer
from rules.ai.rates import Combatant
from rules.core.errors import UserError
from rules.dice.sources import ExhaustiveDice
from rules.engine.manoeuvre_candidates import MAX_NAMED_TARGETS
from rules.mechanics.conditions import smoke
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvre_actions import areas
from rules.model.actions import UseManoeuvre
from rules.model.cells import Cell
from rules.model.fight import FightState, get_position
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Area, Blast, CombatManoeuvre, Smoke, SmokeEffect, find_effect

_MAX_CENTRES = 4
_MAX_SHOOTERS = 6
# Past this many pairs of a fighter and a range band, an enemy in the area is worth 0, and anyone else has a fixed cost.
_MAX_SCORED_BLASTS = 10
_UNSCORED_COST = 0.1
# The share of a blocked shooter's output that it loses. It keeps the rest by moving or by changing its target.
_SMOKE_BLOCKING_SHARE = 0.5


class AreaChoice(NamedTuple):
    """The expected `score` of `action`, and the enemy nearest to its centre, unless that is the user."""

    score: float
    action: UseManoeuvre
    target: Combatant | None


class AreaSearch:
    """The search for the best use of `manoeuvre` by the actor of `scorer`. `members` has every living fighter."""

    def __init__(self, scorer: ManoeuvreScorer, members: Mapping[int, Combatant], manoeuvre: CombatManoeuvre) -> None:
        self._scorer, self._members, self._manoeuvre = scorer, members, manoeuvre
        self._has_smoke = find_effect(manoeuvre.effects, SmokeEffect) is not None
        self._effects = tuple(effect for effect in manoeuvre.effects if not isinstance(effect, SmokeEffect))
        self._timing = scorer.get_timing(get_rounds(manoeuvre))
        self._blast_scores: dict[tuple[int, int], float] = {}

    def choose_action(self, context: RuleContext, target_ids: Sequence[int]) -> AreaChoice | None:
        """Return the legal use against `target_ids` that is best if it does not scatter, unless none has a gain."""
        scorer, results = self._scorer, []
        if not (self._effects or any(self._is_shooter(self._members[key], scorer.actor) for key in target_ids)):
            return None
        user = context.fighters[scorer.actor.fighter.id]
        for action in self._generate_actions(context, user, [context.fighters[key] for key in target_ids]):
            scorer.rates.outcomes.work += 2
            with suppress(UserError):
                plan = areas.plan_area(context, user, self._manoeuvre, action)
                results.append((self._score_area(context, plan, plan.area), plan, action))
        score, best_plan, best_action = max(results, key=lambda result: result[0], default=(0.0, None, None))
        if not (best_plan and best_action and score > 0):
            return None
        if best_plan.check:
            dice = ExhaustiveDice()
            trial = context.fork(dice)
            landings = dice.enumerate_outcomes(lambda: areas.scatter_area(trial, best_plan.area))
            miss_score = sum(
                float(chance) * self._score_area(context, best_plan, area, is_scattered=True)
                for area, chance in landings.items()
            )
            score = miss_score + (score - miss_score) * best_plan.check.chance / 100
        changes = scorer.prospects.iter_changes(
            context, self._manoeuvre, self._manoeuvre.self_effects, user.id, user.id
        )
        score += sum(
            scorer.score_state(self._members[change.fighter_id], change.state, self._timing) for change in changes
        )
        target_id = next(iter(best_action.target_ids), None)
        if cell := best_action.cell:
            target_id = min(target_ids, key=lambda key: math.dist(cell, context.fighters[key].cell or cell))
        return AreaChoice(score, best_action, None if target_id is None else self._members[target_id])

    def _generate_actions(self, context: RuleContext, user: Fighter, targets: list[Fighter]) -> Iterator[UseManoeuvre]:
        """Yield a use on each of `targets` and, on a map, on the cells between two. Without positions, name several."""
        manoeuvre, state = self._manoeuvre, context.state
        targets = targets[:_MAX_CENTRES]
        if battle_map := state.battle_map:
            cells = [target.cell for target in targets if target.cell] if manoeuvre.range else []
            midpoints = [
                Cell((first.column + second.column) // 2, (first.row + second.row) // 2)
                for first, second in combinations(cells, 2)
                if max(abs(first.column - second.column), abs(first.row - second.row)) * battle_map.cell_size
                <= 4 * manoeuvre.blast
            ]
            for cell in dict.fromkeys((*cells, *midpoints)) if manoeuvre.range else (None,):
                yield UseManoeuvre(user.id, manoeuvre.name, cell=cell)
            return
        unplaced_ids = tuple(target.id for target in targets if get_position(state, target) is None)
        if unplaced_ids or not manoeuvre.range:
            yield UseManoeuvre(user.id, manoeuvre.name, unplaced_ids[:MAX_NAMED_TARGETS])
        ids_by_position = {get_position(state, target): target.id for target in reversed(targets)}
        for position, target_id in ids_by_position.items():
            if position is not None and manoeuvre.range:
                yield UseManoeuvre(user.id, manoeuvre.name, (target_id,))

    def _score_area(
        self, context: RuleContext, plan: areas.AreaPlan, area: Area, *, is_scattered: bool = False
    ) -> float:
        self._scorer.rates.outcomes.work += 2 + len(context.fighters) // 4
        score = sum(
            self._score_blast(self._members[target.id], divisor)
            for target, divisor in areas.iter_targets(context, plan, area, is_scattered=is_scattered)
            if target.id in self._members
        )
        if self._has_smoke:
            score += self._score_smoke(context, replace(area, entity_ids=()) if is_scattered else area)
        return score

    def _score_blast(self, member: Combatant, divisor: int) -> float:
        if (score := self._blast_scores.get(key := (member.fighter.id, divisor))) is None:
            scorer, state = self._scorer, member.state
            if len(self._blast_scores) >= _MAX_SCORED_BLASTS:
                return 0.0 if member.fighter.is_enemy_of(scorer.actor.fighter) else -_UNSCORED_COST / divisor
            states = scorer.prospects.get_blast_states(
                self._manoeuvre.label, Blast(self._effects, divisor), state, state.fighter.standing_order
            )
            score = self._blast_scores[key] = sum(
                chance * scorer.score_state(member, result, self._timing) for result, chance in states
            )
        return score

    def _score_smoke(self, context: RuleContext, area: Area) -> float:
        """Return the value of the shots that smoke in `area` blocks, and that no present smoke does."""
        conditions, (rounds, pending_share) = self._scorer.conditions, self._timing
        actor, state = self._scorer.actor.fighter, replace(context.state, smoke=(Smoke(area, 0, ""),))
        fighting = [member for member in self._members.values() if member.state.is_fighting]
        allies = [member for member in fighting if member.fighter.side == actor.side][:_MAX_SHOOTERS]
        enemies = [member for member in fighting if member.fighter.is_enemy_of(actor)][:_MAX_SHOOTERS]
        gain = self._measure_blocked_output(context, state, conditions.incoming, enemies, allies) * rounds
        loss = self._measure_blocked_output(context, state, conditions.outgoing, allies, enemies)
        return _SMOKE_BLOCKING_SHARE * (conditions.exchange_rate * gain - loss * (rounds - 1 + pending_share))

    def _is_shooter(self, attacker: Combatant, target: Combatant) -> bool:
        return not self._scorer.rates.get_reach(attacker.state.lasting, target.state.lasting).is_melee

    def _measure_blocked_output(
        self,
        context: RuleContext,
        state: FightState,
        output: Output,
        attackers: list[Combatant],
        targets: list[Combatant],
    ) -> float:
        """Return the `output` of `attackers` on `targets` whose line of fire the smoke of `state` would block."""
        blocked_output = 0.0
        for attacker, target in product(attackers, targets):
            line = context.fighters[attacker.fighter.id], context.fighters[target.fighter.id]
            if (
                self._is_shooter(attacker, target)
                and smoke.is_line_blocked(state, *line)
                and not smoke.is_line_blocked(context.state, *line)
            ):
                blocked_output += output.get_member_output(attacker, attacker.state.lasting) / len(targets)
        return blocked_output
