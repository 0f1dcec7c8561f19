"""Evaluation of fighter states by their share of their side's strength.

A fighter's offence is its rate against the opposing side, relative to its allies'. Its toughness is the number of
average attacks that defeat it. A side's strength is the offence that it delivers before it is defeated, if its members
fall in the order that minimizes this: by descending offence per toughness. That order is what focuses fire.
Only lasting states count here; `rules.ai.manoeuvres.conditions` evaluates temporary conditions.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import pow as power
from typing import NamedTuple

from rules.ai.outcomes import FighterState
from rules.ai.rates import Combatant, Geometry, Placement, RateCache

MAX_SAMPLE_SIZE = 5
# These keep the toughness of an invulnerable fighter finite, and a harmless enemy worth defeating.
_MIN_RATE = 0.03
_MIN_OFFENCE = 0.05
_WIN_EXPONENT = 1.6

type _Key = tuple[FighterState, Placement]


class _Power(NamedTuple):
    offence: float
    toughness: float


class Side:
    """The strength of `members`. Only a weighted sample of them is evaluated, so the cost is bounded."""

    def __init__(self, rates: RateCache, members: Sequence[Combatant]) -> None:
        self._rates = rates
        self.size = len(members)
        members_by_key = {member[:2]: member for member in members}
        if len(members_by_key) > MAX_SAMPLE_SIZE:
            members = [members[index * self.size // MAX_SAMPLE_SIZE] for index in range(MAX_SAMPLE_SIZE)]
        counts = Counter(member[:2] for member in members)
        self.sample = [(members_by_key[key], count / len(members)) for key, count in counts.items()]
        self.opponent = self
        self._incoming: dict[Placement, list[tuple[FighterState, Geometry, float]]] = {}
        self._outgoing: dict[Placement, list[tuple[FighterState, Geometry, float]]] = {}
        self._powers: dict[_Key, _Power] = {}
        self._shares: dict[tuple[FighterState, Placement, float], float] = {}
        self._terms: dict[float, tuple[list[tuple[float, float, float]], float]] = {}

    def _get_toughness(self, member: Combatant, state: FighterState) -> float:
        rates = self._rates
        if (attackers := self._incoming.get(member.placement)) is None:
            attackers = self._incoming[member.placement] = [
                (other.state.lasting, rates.get_geometry(other, member), share) for other, share in self.opponent.sample
            ]
        rate = _MIN_RATE
        for attacker, geometry, share in attackers:
            rate += share * rates.get_rate(attacker, state, geometry)
        return 1 / rate

    def get_power(self, member: Combatant, state: FighterState) -> _Power:
        """Return the offence and toughness of `state`, in the placement of `member`."""
        state = state.lasting
        if (result := self._powers.get(key := (state, member.placement))) is None:
            rates, opponent = self._rates, self.opponent
            if (targets := self._outgoing.get(member.placement)) is None:
                targets = self._outgoing[member.placement] = [
                    (other.state.lasting, rates.get_geometry(member, other), share * toughness)
                    for (other, share), toughness in zip(opponent.sample, opponent.toughnesses, strict=True)
                ]
            offence = _MIN_OFFENCE
            for target, geometry, weight in targets:
                offence += weight * rates.get_rate(state, target, geometry)
            result = self._powers[key] = _Power(offence, self._get_toughness(member, state))
        return result

    @cached_property
    def toughnesses(self) -> list[float]:
        return [self._get_toughness(member, member.state.lasting) for member, _ in self.sample]

    def get_terms(self, threat: float) -> tuple[list[tuple[float, float, float]], float]:
        """Return each sampled member's offence to the power `threat`, toughness and head count; and the strength."""
        if (result := self._terms.get(threat)) is None:
            terms = []
            for member, share in self.sample:
                offence, toughness = self.get_power(member, member.state)
                terms.append((power(offence, threat), toughness, share * self.size))
            strength = sum(
                count * (offence * toughness + _sum_pair_terms(terms, offence, toughness)) / 2
                for offence, toughness, count in terms
            )
            result = self._terms[threat] = terms, strength
        return result

    def get_share(self, current: _Power, changed: _Power, threat: float) -> float:
        """Return the fraction of the strength that a member with `current` would contribute with `changed`."""
        terms, strength = self.get_terms(threat)
        offence, toughness = power(changed.offence, threat), changed.toughness
        own_term = min(offence * current.toughness, power(current.offence, threat) * toughness)
        return (offence * toughness + max(0.0, _sum_pair_terms(terms, offence, toughness) - own_term)) / strength

    def get_member_share(self, member: Combatant, threat: float = 1.0) -> float:
        """Return the fraction of the strength that would be lost with `member`."""
        if (share := self._shares.get(key := (member.state, member.placement, threat))) is None:
            current = self.get_power(member, member.state)
            share = self._shares[key] = self.get_share(current, current, threat)
        return share

    def can_harm_opponent(self) -> bool:
        return any(self.get_power(member, member.state).offence > _MIN_OFFENCE for member, _ in self.sample)


def _sum_pair_terms(terms: list[tuple[float, float, float]], offence: float, toughness: float) -> float:
    """Return the offence that one member and each of `terms` deliver while the other is being defeated first."""
    total = 0.0
    for other_offence, other_toughness, count in terms:
        first, second = offence * other_toughness, other_offence * toughness
        total += count * (min(second, first))
    return total


class _Losses(dict[FighterState, float]):
    """The fraction of its strength that `side` loses if `member` changes to each state, computed on first access."""

    def __init__(self, side: Side, member: Combatant, threat: float) -> None:
        self._side, self._member, self._threat = side, member, threat
        self._power = side.get_power(member, member.state) if member.state.is_fighting else _Power(0.0, 0.0)
        self._share = side.get_share(self._power, self._power, threat)

    def __missing__(self, state: FighterState) -> float:
        loss, side = self._share, self._side
        if state.is_fighting:
            loss -= side.get_share(self._power, side.get_power(self._member, state), self._threat)
        self[state] = loss
        return loss


class Evaluator:
    """Evaluates changes to one position, for the side of `allies`. Neither `allies` nor `enemies` may be empty."""

    def __init__(self, rates: RateCache, allies: Sequence[Combatant], enemies: Sequence[Combatant]) -> None:
        self.allies, self.enemies = Side(rates, allies), Side(rates, enemies)
        self.allies.opponent, self.enemies.opponent = self.enemies, self.allies
        self._losses: dict[tuple[FighterState, Placement, float], _Losses] = {}
        self._ally_losses: dict[_Key, _Losses] = {}

    def estimate_win_chance(self) -> float:
        odds = power(self.allies.get_terms(1.0)[1] / self.enemies.get_terms(1.0)[1], _WIN_EXPONENT)
        return odds / (1 + odds)

    def get_enemy_losses(self, enemy: Combatant, threat: float) -> dict[FighterState, float]:
        """Return a mapping from any state of `enemy` to the fraction of their strength that the enemies would lose."""
        if (losses := self._losses.get(key := (enemy.state, enemy.placement, threat))) is None:
            losses = self._losses[key] = _Losses(self.enemies, enemy, threat)
        return losses

    def get_ally_losses(self, ally: Combatant) -> dict[FighterState, float]:
        """As `get_enemy_losses`, for the allies. Reviving a defeated `ally` is a negative loss."""
        if (losses := self._ally_losses.get(key := (ally.state, ally.placement))) is None:
            losses = self._ally_losses[key] = _Losses(self.allies, ally, 1.0)
        return losses

    def get_ally_gain(self, before: Combatant, after: Combatant, caution: float) -> float:
        """Return the value of a change to an ally, on the scale of `get_enemy_losses`."""
        side = self.allies
        current, changed = side.get_power(before, before.state), side.get_power(after, after.state)
        if changed == current and after.state.is_fighting:
            return 0.0
        gain = -side.get_share(current, current, 1.0)
        if after.state.is_fighting:
            ratio = changed.toughness / current.toughness
            if changed.offence < current.offence and ratio > 1:
                # Safety that costs offence would only prolong the fight, as when a car keeps out of everyone's range.
                caution = 0.0
            elif changed.offence > current.offence and ratio < 1:
                # The safety of distance is temporary, since the enemy can close it.
                caution /= 2
            toughness = current.toughness * power(ratio, caution)
            gain += side.get_share(current, _Power(changed.offence, toughness), 1.0)
        # Multiplying the allies' strength by 1 + gain changes the ratio as much as this loss to the enemies does.
        return gain / (1 + gain) if gain > 0 else gain
