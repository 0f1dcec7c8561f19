"""Scores a fighter's legal actions other than attacks, by running their handlers and evaluating the results.

A new action type needs no code here: its candidates are searched as soon as it has an `ActionSpec`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from rules.ai import chases
from rules.ai.evaluation import Evaluator
from rules.ai.outcomes import FighterState
from rules.ai.rates import Combatant, RateCache
from rules.core.enums import Cover
from rules.core.errors import UserError
from rules.dice.sources import ExhaustiveDice
from rules.engine.action_specs import ACTION_SPECS, run_handler
from rules.engine.legal_actions import generate_candidates
from rules.mechanics import movement
from rules.mechanics.context import RuleContext
from rules.model import actions
from rules.model.events import ActionPerformed, Alternative, Event
from rules.model.fight import Fight
from rules.model.fighter import are_hostile

# These depend on and change only the actor, so their results are cached by its state.
_SELF_TYPES = (
    actions.Reload,
    actions.Nock,
    actions.Draw,
    actions.Transform,
    actions.TakeCover,
    actions.TakePosture,
)
# Attacks, defences, manoeuvres and moves on a map have their own evaluation, and morale decides on yielding. The rest
# never score above 0.
_UNSEARCHED_TYPES = (
    actions.Attack,
    actions.Defend,
    actions.UseManoeuvre,
    actions.Yield,
    actions.Leave,
    actions.Pass,
    actions.Other,
    actions.Drop,
    actions.MoveTo,
    actions.UseDoor,
)
_FIELD_TYPES = tuple(
    spec.action_type
    for spec in ACTION_SPECS
    if issubclass(spec.action_type, actions.FighterAction) and spec.action_type not in _SELF_TYPES + _UNSEARCHED_TYPES
)
_MIN_SCORE = 1e-9


class ActionOption(NamedTuple):
    """An action other than an attack. `actor` is the fighter after it, and `event` its first event if it has no roll.

    `fight` is the fight after it, or None if only the actor changed.
    """

    score: float
    action: actions.FighterAction
    is_free: bool
    actor: Combatant
    event: Event | None
    fight: Fight | None = None

    def build_alternative(self) -> Alternative:
        return Alternative(round(100 * self.score, 1), example=self.event)


class _SelfResult(NamedTuple):
    action: actions.FighterAction
    is_free: bool
    state: FighterState
    cover: Cover
    event: Event


class SelfActionCache:
    """The legal actions that change only the actor, and their results, for each state of an actor."""

    def __init__(self, rates: RateCache) -> None:
        self._outcomes = rates.outcomes
        self._results: dict[tuple[FighterState, Cover, bool], list[_SelfResult]] = {}

    def list_results(self, actor: Combatant) -> list[_SelfResult]:
        state, cover, exposed = key = actor.state, actor.fighter.cover, actor.fighter.exposed
        if (results := self._results.get(key)) is None:
            results = self._results[key] = []
            fight = Fight(self._outcomes.rules, state.scene, {0: replace(state.fighter, cover=cover, exposed=exposed)})
            for action in generate_candidates(fight, 0, *_SELF_TYPES):
                self._outcomes.work += 1
                context = RuleContext(fight, ExhaustiveDice())
                try:
                    run_handler(context, action)
                except UserError:
                    continue
                after = context.fighters[0]
                new_state = self._outcomes.intern_fighter(after, state.scene)
                results.append(
                    _SelfResult(action, not after.last_acted_round, new_state, after.cover, context.events[0])
                )
        return results


class ActionScorer:
    """`threat` is the weight of that name in the actor's temperament."""

    def __init__(self, rates: RateCache, self_actions: SelfActionCache, evaluator: Evaluator, threat: float) -> None:
        self.rates, self._self_actions, self.evaluator, self.threat = rates, self_actions, evaluator, threat
        self._dice = ExhaustiveDice(ignored_purposes=("footing",))
        self._chase_dice = chases.ChaseDice()

    def choose_self_action(self, actor: Combatant, caution: float, *, is_free: bool) -> ActionOption | None:
        """Return the best action that changes only `actor` and is free, or is not, if one has a positive score."""
        best_option, best_score, fighter = None, _MIN_SCORE, actor.fighter
        for action, is_action_free, state, cover, event in self._self_actions.list_results(actor):
            if is_action_free is not is_free:
                continue
            if cover is fighter.cover:
                after = Combatant(state, actor.placement, fighter, actor.scene)
            else:
                after = self.rates.build_combatant(replace(fighter, cover=cover), actor.scene, state)
            if (score := self.evaluator.get_ally_gain(actor, after, caution)) > best_score:
                example = replace(event, subject=fighter.ref) if isinstance(event, ActionPerformed) else None
                best_option = ActionOption(score, replace(action, by=fighter.id), is_free, after, example)
                best_score = score
        return best_option

    def score_field_actions(
        self, fight: Fight, actor: Combatant, caution: float, *, may_walk: bool, may_run: bool
    ) -> list[ActionOption]:
        """Return the other legal actions that have a positive score, in descending order."""
        options, baseline = [], None
        for action in self._generate_candidates(fight, actor, may_walk=may_walk, may_run=may_run):
            baseline = baseline or chases.advance_vehicles(RuleContext(fight, self._dice), actor.fighter)
            try:
                option = self._score_action(fight, baseline, actor, action, caution)
            except UserError:
                continue
            if option.score > _MIN_SCORE:
                options.append(option)
        return sorted(options, key=lambda option: -option.score)

    def _generate_candidates(
        self, fight: Fight, actor: Combatant, *, may_walk: bool, may_run: bool
    ) -> Iterator[actions.FighterAction]:
        """Yield the candidates, with one move to each destination.

        Boarding an enemy's vehicle is omitted. So is taking another's weapon, which a saved character would lose.
        """
        fighter, state = actor.fighter, fight.state
        skipped_types = (
            *(() if may_walk or may_run else (actions.Move,)),
            *(() if fighter.vehicle_id is not None else (actions.Disembark,)),
        )
        action_types = [action_type for action_type in _FIELD_TYPES if action_type not in skipped_types]
        destinations = set()
        yield from chases.generate_tyre_shots(fight, fighter)
        for action in generate_candidates(fight, fighter.id, *action_types):
            match action:
                case actions.Move(metres=int(metres), toward=int(entity_id)):
                    entity = state.vehicles.get(entity_id) or fight.fighters[entity_id]
                    offset = movement.get_offset(state, fighter, entity) or 0
                    displacement = min(metres, abs(offset)) * (-1 if offset < 0 else 1)
                    is_run = metres > movement.get_remaining_distance(fight.rules, state, fighter)
                    if not displacement or displacement in destinations or not (may_run if is_run else may_walk):
                        continue
                    destinations.add(displacement)
                case actions.Ram() | actions.Leap() | actions.KeepPace() if not chases.is_driven_by_enemy(
                    fight, fighter, action.vehicle
                ):
                    continue
                case actions.PickUp() if action.owner != fighter.id:
                    continue
                case actions.Embark() if any(
                    other.vehicle_id == action.vehicle and other.is_enemy_of(fighter) and other.is_fighting
                    for other in fight.fighters.values()
                ):
                    continue
            yield action

    def _score_action(
        self, fight: Fight, baseline: RuleContext, actor: Combatant, action: actions.FighterAction, caution: float
    ) -> ActionOption:
        results: list[tuple[Fight, Event | None]] = []
        dice = self._chase_dice if chases.is_chase_roll(action) else self._dice

        def apply_action() -> float:
            self.rates.outcomes.work += 2
            context = RuleContext(fight, dice)
            run_handler(context, action)
            results.append((context.build_fight(), next(iter(context.events), None)))
            context = chases.advance_vehicles(context, actor.fighter)
            return self._score_change(baseline, context, actor.fighter.side, caution)

        score = sum(score * float(chance) for score, chance in dice.enumerate_outcomes(apply_action).items())
        result, event = results[-1]
        fighter = result.fighters[action.by]
        after = self.rates.build_combatant(fighter, result.state) if score > _MIN_SCORE else actor
        return ActionOption(
            score,
            action,
            fighter.last_acted_round == actor.fighter.last_acted_round,
            after,
            None if results[1:] and not chases.is_chase_roll(action) else event,
            result,
        )

    def _score_change(self, before: RuleContext, after: RuleContext, side: str, caution: float) -> float:
        """Return the value for `side` of the differences between `before` and `after`."""
        build_combatant, score = self.rates.build_combatant, 0.0
        for fighter in before.fighters.values():
            if fighter.id in after.changed_ids or (fighter.vehicle_id is not None and fighter.side == side):
                old = build_combatant(fighter, before.state)
                new = build_combatant(after.fighters[fighter.id], after.state)
                if not old.state.is_fighting:
                    continue
                if fighter.side == side:
                    score += self.evaluator.get_ally_gain(old, new, caution)
                elif are_hostile(fighter.side, side):
                    score += self.evaluator.get_enemy_losses(old, self.threat)[new.state]
                else:
                    # S2. Harm to a neutral costs as much as the same harm to an ally, and nothing is gained from one.
                    score += min(0.0, self.evaluator.get_ally_gain(old, new, 0.0))
        if before.state.vehicles:
            score += chases.evaluate_vehicles(after, side) - chases.evaluate_vehicles(before, side)
        return score
