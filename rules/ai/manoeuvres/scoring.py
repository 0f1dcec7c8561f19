"""Scores the results of a manoeuvre for one fighter's side."""

from collections.abc import Iterable, Mapping, Sequence
from math import sumprod
from typing import NamedTuple

from rules.ai.attack_options import BYSTANDER_COST
from rules.ai.manoeuvres.conditions import ConditionEvaluator, Timing
from rules.ai.manoeuvres.prospects import Change, Prospect, ProspectCache
from rules.ai.outcomes import AimOutcomes, FighterState
from rules.ai.rates import Combatant, Geometry, RateCache, count_wound_points
from rules.core.enums import Aim, Cover
from rules.model.manoeuvres import Stance, StanceKind

# The chance that an enemy provokes a watcher, and that an aim survives until the shot.
_WATCH_CHANCE = 0.75
_AIM_CHANCE = 0.7
# The chance that an enemy leaves full cover while it is watched.
_EMERGENCE_CHANCE = 0.4
# The cost of defeating a neutral or of harming a fallen fighter, and the wound points that cost as much.
_NEUTRAL_COST = 0.3
_FALLEN_COST = 0.08
_DEFEAT_POINTS = 4
# The expected duration of a hold on a neutral, which does not resist.
_HOSTAGE_ROUNDS = 3.5


class Valuation(NamedTuple):
    """The `score` of a prospect with `aim`. It `is_passive` unless it affects an enemy or revives an ally."""

    score: float
    is_passive: bool
    aim: Aim | None = None
    stop_chance: float = 0.0


class ManoeuvreScorer(NamedTuple):
    """Scores changes for `actor`. `ready_ids` are its allies that act after it, out of `ally_count` with itself.

    `threat` is the weight of that name in its temperament, and `safety` weighs an ally's temporary exposure.
    """

    rates: RateCache
    prospects: ProspectCache
    conditions: ConditionEvaluator
    actor: Combatant
    threat: float
    safety: float
    ready_ids: frozenset[int]
    ally_count: int

    def get_timing(self, rounds: float, *, is_free: bool = False) -> Timing:
        return Timing(rounds, (len(self.ready_ids) + is_free) / self.ally_count)

    def score_state(self, member: Combatant, state: FighterState, timing: Timing, *, is_free: bool = False) -> float:
        """Return the value of `member` changing to `state`. `is_free` is whether the actor keeps its action."""
        fighter, actor = member.fighter, self.actor.fighter
        if state is member.state:
            return 0.0
        if fighter.side == actor.side and (member.state.is_fighting or state.is_fighting):
            is_ready = is_free if fighter.id == actor.id else fighter.id in self.ready_ids
            return self.conditions.score_ally_change(member, state, timing, self.safety, is_ready=is_ready)
        if fighter.is_enemy_of(actor) and (member.state.is_fighting or state.is_fighting):
            return self.conditions.score_enemy_change(member, state, timing, self.threat)
        if fighter.is_enemy_of(actor) and actor.finishes_fallen:
            return 0.0
        harm = max(0, count_wound_points(state) - count_wound_points(member.state)) / _DEFEAT_POINTS
        return -min(1.0, harm) * (_NEUTRAL_COST if member.state.is_fighting else _FALLEN_COST)

    def score_outcomes(self, enemy: Combatant, outcomes: AimOutcomes | None) -> float:
        """Return the value of a strike on `enemy` that has `outcomes`."""
        losses = self.conditions.evaluator.get_enemy_losses(enemy, self.threat)
        return sumprod(outcomes.chances, map(losses.__getitem__, outcomes.states)) if outcomes else 0.0

    def score_prospect(
        self,
        prospect: Prospect,
        members: Mapping[int, Combatant],
        target: Combatant,
        aims: Iterable[Aim | None],
        *,
        is_free: bool,
    ) -> Valuation:
        """Return the value of `prospect`, with the best of `aims` for a blow on `target`. `members` resolves ids."""
        best = Valuation(0.0, is_passive=True)
        if blow := prospect.blow:
            for aim in aims if prospect.manoeuvre.uses_weapon else (None,):
                outcomes = self.prospects.get_blow_outcomes(blow, target.state, aim)
                if outcomes and (score := self.score_outcomes(target, outcomes)) > best.score:
                    best = Valuation(score, False, aim, outcomes.stop_chance)
        score, is_passive, timing = best.score, best.is_passive, self.get_timing(prospect.rounds, is_free=is_free)
        if target.fighter.is_neutral:
            timing = timing._replace(rounds=_HOSTAGE_ROUNDS)
        for change in prospect.changes:
            member = members[change.fighter_id]
            value = self._score_change(change, member, members, target, timing, is_free=is_free)
            if best.stop_chance:
                # A defeated target neither suffers the other effects nor exploits those on the user.
                value *= 1 - best.stop_chance * (1.0 if member is target else self._get_output_share(target))
            score += change.chance * value
            is_passive &= member.state.is_fighting and not member.fighter.is_enemy_of(self.actor.fighter)
        return Valuation(score, is_passive, best.aim, best.stop_chance)

    def _get_output_share(self, enemy: Combatant) -> float:
        incoming = self.conditions.incoming
        return min(1.0, incoming.get_member_output(enemy, enemy.state.lasting) / (incoming.total or 1))

    def _score_change(
        self,
        change: Change,
        member: Combatant,
        members: Mapping[int, Combatant],
        target: Combatant,
        timing: Timing,
        *,
        is_free: bool,
    ) -> float:
        state = change.state
        score = self.score_state(member, state, timing, is_free=is_free)
        if state.fighter.get_stance(StanceKind.AIM) and not is_free:
            score += self._score_aim(member, state, target)
        for stance in change.stances:
            score += self._score_stance(member, stance, members)
        return score

    def _score_aim(self, member: Combatant, state: FighterState, target: Combatant) -> float:
        """Return the gain of the next turn's shot at `target`, if `member` changes to `state`."""
        if not target.fighter.is_enemy_of(member.fighter):
            return 0.0
        geometry, get_rate = self.rates.get_geometry(member, target), self.rates.get_rate
        gain = get_rate(state, target.state.lasting, geometry) - get_rate(member.state, target.state.lasting, geometry)
        return _AIM_CHANCE * self.conditions.outgoing.get_weight(target) * gain

    def _score_stance(self, member: Combatant, stance: Stance, members: Mapping[int, Combatant]) -> float:
        if member.fighter.side != self.actor.fighter.side:
            return 0.0
        if stance.kind is StanceKind.WATCH:
            return _WATCH_CHANCE * self._score_watch(member)
        protected = members[stance.target_id or 0]
        if protected.fighter.side != member.fighter.side or not protected.state.is_fighting:
            return 0.0
        exposure_change = self.conditions.incoming.get_exposure(protected, member.state, member)
        return -min(1.0, self.safety) * self.conditions.exchange_rate * exposure_change

    def _score_watch(self, watcher: Combatant) -> float:
        """Return the mean value of a shot at each enemy, from where that enemy would attack."""
        score = 0.0
        for enemy, fraction in self.conditions.evaluator.enemies.sample:
            distance, cover = self.rates.get_geometry(watcher, enemy)
            reach = self.rates.get_reach(enemy.state.lasting, watcher.state.lasting)
            if reach.is_melee and enemy.fighter.vehicle_id is None:
                shot = Geometry(max(0, distance - 2 * reach.speed), Cover.NONE)
            else:
                shot = Geometry(distance, Cover.NONE if cover is Cover.NONE else Cover.PARTIAL)
            value = self.score_outcomes(enemy, self.prospects.get_reaction(watcher.state, enemy.state, shot))
            if enemy.state.fighter.captive_id is not None:
                value -= BYSTANDER_COST
            score += fraction * value * (_EMERGENCE_CHANCE if cover is Cover.FULL else 1)
        return score

    def score_provocation(self, watchers: Sequence[Combatant]) -> float:
        """Return the actor's share of the cost of the shots of `watchers`, which any ready ally may provoke instead."""
        losses, cost = self.conditions.evaluator.get_ally_losses(self.actor), 0.0
        for watcher in watchers:
            distance, cover = self.rates.get_geometry(watcher, self.actor)
            shot = Geometry(distance, Cover.NONE if cover is Cover.NONE else Cover.PARTIAL)
            if outcomes := self.prospects.get_reaction(watcher.state, self.actor.state, shot):
                cost += sumprod(outcomes.chances, map(losses.__getitem__, outcomes.states))
        return min(1.0, self.safety) * self.conditions.exchange_rate * cost / (1 + len(self.ready_ids))
