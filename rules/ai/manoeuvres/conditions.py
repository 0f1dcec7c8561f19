"""The value of temporary conditions, such as a hold or a guard, which the evaluation of strength omits.

A side's output is the share of the opposing strength that it removes in one round. A condition is worth the change
that it makes to both outputs while it lasts. The enemies' output is converted at the ratio of the two, so a round in
which neither side attacks is worth 0, and no side gains by stalling.
"""

from typing import NamedTuple

from rules.ai.evaluation import Evaluator, Side
from rules.ai.outcomes import FighterState
from rules.ai.rates import Combatant, Placement, RateCache
from rules.core.enums import Posture

# An attack's score exceeds rate × share by about this factor, because a wound also lowers abilities.
_SCORE_FACTOR = 1.3
# The exponent of the norm over an attacker's targets. The higher it is, the more the best target dominates.
_TARGET_EXPONENT = 4
_MAX_EXCHANGE_RATE = 4.0


class Timing(NamedTuple):
    """A condition lasts for `rounds` enemy turns. `pending_share` of the allies have yet to act in this turn."""

    rounds: float
    pending_share: float


class _Attacker(NamedTuple):
    """`head_count` fighters like `member`. `output` is that of one, and `power_sum` its norm before the root."""

    member: Combatant
    head_count: float
    output: float
    power_sum: float


class Output:
    """The output of `side` against its opponent."""

    def __init__(self, rates: RateCache, side: Side) -> None:
        self._rates, self._opponent = rates, side.opponent
        self.targets = [
            (member, fraction * side.opponent.size, _SCORE_FACTOR * side.opponent.get_member_share(member))
            for member, fraction in side.opponent.sample
        ]
        self.attackers = []
        for member, fraction in side.sample:
            outputs = self._list_outputs(member, member.state.lasting)
            power_sum = sum(
                count * output**_TARGET_EXPONENT for (_, count, _), output in zip(self.targets, outputs, strict=True)
            )
            self.attackers.append(_Attacker(member, fraction * side.size, max(outputs), power_sum))
        self.total = sum(attacker.head_count * attacker.output for attacker in self.attackers)
        self._outputs: dict[tuple[FighterState, Placement], float] = {}
        self._exposures: dict[tuple[FighterState, Placement, FighterState, FighterState], float] = {}

    def _list_outputs(self, member: Combatant, state: FighterState) -> list[float]:
        get_rate, get_geometry = self._rates.get_rate, self._rates.get_geometry
        return [
            weight * get_rate(state, target.state.lasting, get_geometry(member, target))
            for target, _, weight in self.targets
        ]

    def get_weight(self, target: Combatant) -> float:
        """Return the factor that converts a rate against `target` to a score."""
        return _SCORE_FACTOR * self._opponent.get_member_share(target)

    def get_member_output(self, member: Combatant, state: FighterState) -> float:
        """Return the output of `member` in `state`, against its best target."""
        if (output := self._outputs.get(key := (state, member.placement))) is None:
            can_act = state.is_fighting and not state.fighter.stunned
            output = self._outputs[key] = max(self._list_outputs(member, state)) if can_act else 0.0
        return output

    def get_exposure(self, target: Combatant, state: FighterState, substitute: Combatant | None = None) -> float:
        """Return the increase of `total` if `target` is in `state`. With `substitute`, that takes its attacks."""
        key = (target.state, target.placement, state, (substitute or target).state)
        if (increase := self._exposures.get(key)) is None:
            rates, increase = self._rates, 0.0
            old_weight, new_weight = self.get_weight(target), self.get_weight(substitute or target)
            for member, head_count, output, power_sum in self.attackers:
                attacker, geometry = member.state.lasting, rates.get_geometry(member, target)
                old_output = old_weight * rates.get_rate(attacker, target.state.lasting, geometry)
                new_output = new_weight * rates.get_rate(attacker, state, geometry)
                new_sum = max(0.0, power_sum - old_output**_TARGET_EXPONENT) + new_output**_TARGET_EXPONENT
                scale = output / power_sum ** (1 / _TARGET_EXPONENT) if power_sum else 1.0
                increase += head_count * (scale * new_sum ** (1 / _TARGET_EXPONENT) - output)
            self._exposures[key] = increase
        return increase


class ConditionEvaluator:
    """Evaluates changes that may be temporary, in the position of `evaluator` and on its scale."""

    def __init__(self, rates: RateCache, evaluator: Evaluator) -> None:
        self._outcomes, self.evaluator = rates.outcomes, evaluator
        self.outgoing, self.incoming = Output(rates, evaluator.allies), Output(rates, evaluator.enemies)
        self.exchange_rate = min(_MAX_EXCHANGE_RATE, self.outgoing.total / max(self.incoming.total, 1e-9))
        self._outcomes.work += len(self.outgoing.attackers) + len(self.incoming.attackers)

    def score_enemy_change(self, enemy: Combatant, state: FighterState, timing: Timing, threat: float) -> float:
        """Return the value of `enemy` changing to `state`. `threat` is the weight of that name in a temperament."""
        losses = self.evaluator.get_enemy_losses(enemy, threat)
        if not state.is_fighting:
            return losses[state]
        output_change, exposure_change = self._measure_conditions(self.incoming, self.outgoing, enemy, state)
        score = exposure_change * (timing.rounds - 1 + timing.pending_share)
        score -= self.exchange_rate * output_change * timing.rounds
        if (standing := self._find_standing_state(enemy, state)) is None:
            return score + losses[state]
        recovery_cost = self.exchange_rate * self.incoming.get_member_output(enemy, standing)
        recovery_cost += timing.pending_share * self._measure_exposure(self.outgoing, enemy, standing, state.lasting)
        return score + min(losses[state], losses[standing] + recovery_cost)

    def score_ally_change(
        self, ally: Combatant, state: FighterState, timing: Timing, safety: float, *, is_ready: bool
    ) -> float:
        """Return the value of `ally` changing to `state`. `is_ready` is whether it has yet to act in this turn.

        `safety` multiplies a temporary increase of its exposure. It multiplies a decrease only if it is below 1.
        """
        losses = self.evaluator.get_ally_losses(ally)
        if not state.is_fighting:
            return -losses[state]
        output_change, exposure_change = self._measure_conditions(self.outgoing, self.incoming, ally, state)
        score = output_change * (timing.rounds - 1 + is_ready)
        score -= (safety if exposure_change > 0 else min(1.0, safety)) * (
            self.exchange_rate * exposure_change * timing.rounds
        )
        if (standing := self._find_standing_state(ally, state)) is None:
            return score - losses[state]
        exposure_change = self._measure_exposure(self.incoming, ally, standing, state.lasting)
        recovery_cost = self.outgoing.get_member_output(ally, standing)
        recovery_cost += self.exchange_rate * timing.pending_share * exposure_change
        return score - min(losses[state], losses[standing] + recovery_cost)

    def _measure_conditions(
        self, own: Output, opposing: Output, member: Combatant, state: FighterState
    ) -> tuple[float, float]:
        """Return the changes that the conditions of `state` make to the output of `member` and to its exposure."""
        output_change = exposure_change = 0.0
        for sign, current in ((1, state), (-1, member.state)):
            if current is not (lasting := current.lasting) and current.is_fighting:
                output_change += sign * (
                    own.get_member_output(member, current) - own.get_member_output(member, lasting)
                )
                exposure_change += sign * self._measure_exposure(opposing, member, lasting, current)
        return output_change, exposure_change

    @staticmethod
    def _measure_exposure(opposing: Output, member: Combatant, before: FighterState, after: FighterState) -> float:
        baseline = 0.0 if before is member.state.lasting else opposing.get_exposure(member, before)
        return opposing.get_exposure(member, after) - baseline

    def _find_standing_state(self, member: Combatant, state: FighterState) -> FighterState | None:
        """Return the lasting `state` after standing up, or None unless `member` has just fallen and can do so."""
        fighter = state.fighter
        has_fallen = fighter.posture is Posture.PRONE and member.state.fighter.posture is Posture.STANDING
        if not has_fallen or fighter.count_disabled("leg", "foot"):
            return None
        return self._outcomes.derive_state(state.lasting, posture=Posture.STANDING)
