"""Exact attack odds, computed by running the rules on every distinct dice outcome.

The attack roll, the hit location and the damage are enumerated separately and then multiplied, so the cost is their
sum rather than their product. Turn order, and whether the fight has begun, are ignored.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from rules.core.enums import RANKS, Aim, Defence, Rank
from rules.core.errors import UserError
from rules.core.record import EntityRef, Record
from rules.dice.sources import ExhaustiveDice
from rules.mechanics import attack_resolution, attacks, checks, damage, defences, shooting, weapons
from rules.mechanics.context import RuleContext
from rules.mechanics.motion import control
from rules.model.actions import Attack
from rules.model.events import BlowLanded
from rules.model.fight import Fight, Strike, get_entity_ref
from rules.model.fighter import Fighter
from rules.model.vehicle import Vehicle

_ZERO = Fraction(0)


class Odds(Record, frozen=True):
    """Probabilities for one attack on one target, over all attempts: `ranks` sums to `hit`.

    `ranks` has every rank, and is keyed by the worst resulting wound after merging (W2). A hit on a weapon or a vehicle
    counts as unhurt. `strays` is a hit on the torso instead of the aimed part (L3). `disables` is the loss of a working
    limb or eye, and `disarms` the loss of the held weapon, by a target that survives. A burst tyre counts as
    `disables`. `stops` is a defeated fighter or a wrecked vehicle.

    `harm` is the expected rank level, from 0 for a miss or unhurt to 6 for dead. Disarming counts as at least light
    (2), disabling as at least serious (4), and stopping as at least dying (5).
    """

    target: EntityRef
    aim: Aim | None
    defence: Defence
    bullets: int
    hit: Fraction
    strays: Fraction
    ranks: dict[Rank, Fraction]
    disables: Fraction
    disarms: Fraction
    stops: Fraction
    harm: Fraction


class AimChance(NamedTuple):
    """The probability of any hit, and of a hit that does not stray to the torso (L3)."""

    hit: Fraction
    on_target: Fraction


class _HitResult(NamedTuple):
    rank: Rank = Rank.UNHURT
    disables: bool = False
    disarms: bool = False
    stops: bool = False

    @property
    def harm(self) -> int:
        return max(
            self.rank.level,
            self.disarms * Rank.LIGHT.level,
            self.disables * Rank.SERIOUS.level,
            self.stops * Rank.DYING.level,
        )


class _AttackRoll(NamedTuple):
    hits: int
    stray: attack_resolution.StrayReason | None
    critical: bool


type _ResultChances = dict[_HitResult, Fraction]


def load_if_needed(fight: Fight, action: Attack) -> Fight | None:
    """Return `fight` with the weapon of `action` fully loaded, or None unless it lacks rounds that loading supplies."""
    attacker = fight.fighters[action.by]
    item = weapons.select_weapon(fight.rules, attacker, action.weapon)
    if not item.loaded < sum(shooting.allocate_bullets(fight.rules, item, action)) <= item.weapon.max_loaded:
        return None
    attacker = replace(attacker, gear=attacker.replace_item(item, loaded=item.weapon.max_loaded))
    return replace(fight, fighters={**fight.fighters, attacker.id: attacker})


class OddsCalculator:
    """Lazily computes the odds of `action`. The constructor raises the `UserError` that the attack would.

    The target uses `action.defence`, else its standing order, else its best defence.
    """

    def __init__(self, fight: Fight, action: Attack) -> None:
        # Falling prone is not reported, so the footing check need not be enumerated.
        self._dice = ExhaustiveDice(ignored_purposes=("footing",))
        self._context = context = RuleContext(fight, self._dice)
        self._forced_defence = action.defence
        self._plans = [
            attack_resolution.plan_strike(context, strike)
            for strike in attacks.declare_strikes(context, context.get_fighter(action.by), action)
        ]
        self._results_by_hit: dict[tuple[int, damage.Hit], _ResultChances] = {}
        self._odds_by_strike: dict[Strike, Odds] = {}
        for plan in self._plans:
            attack_resolution.get_opposition(context, plan, self._choose_defence(plan))

    @cached_property
    def hit_chances(self) -> tuple[Fraction, ...]:
        """The probability of hitting each target. Much cheaper than `targets`."""
        return tuple(_sum_chances(self._enumerate_hit_rolls(plan)[1].values()) for plan in self._plans)

    @cached_property
    def bystander_chances(self) -> dict[EntityRef, Fraction]:
        """The probability of hitting each captive of a target instead (X2), where it is above zero."""
        chances = {}
        for plan in self._plans:
            if plan.bystander:
                _, _, against = attack_resolution.get_opposition(self._context, plan, self._choose_defence(plan))
                hit_threshold = checks.build_check(self._context.rules, plan.attack_modifiers, against).chance
                threshold = attack_resolution.get_bystander_threshold(self._context, plan, against)
                if threshold > hit_threshold:
                    chances[plan.bystander.ref] = Fraction(threshold - hit_threshold, 100)
        return chances

    @cached_property
    def targets(self) -> tuple[Odds, ...]:
        """The odds against each target, with the action's own aim."""
        return tuple(map(self._get_odds, self._plans))

    @cached_property
    def aims(self) -> tuple[Odds, ...]:
        """The odds of each allowed aim at the first target, in descending order of `harm` and then `hit`."""
        odds = map(self._get_odds, self._plan_aims(Aim).values())
        return tuple(sorted(odds, key=lambda odds: (odds.harm, odds.hit), reverse=True))

    def get_aim_chances(self, aims: Iterable[Aim | None]) -> dict[Aim | None, AimChance]:
        """Return the chances of each allowed one of `aims` at the first target. Much cheaper than `aims`."""
        chances = {}
        for aim, plan in self._plan_aims(aims).items():
            _, rolls = self._enumerate_hit_rolls(plan)
            on_target = _sum_chances(chance for roll, chance in rolls.items() if not roll.stray)
            chances[aim] = AimChance(_sum_chances(rolls.values()), on_target)
        return chances

    def _plan_aims(self, aims: Iterable[Aim | None]) -> dict[Aim | None, attack_resolution.StrikePlan]:
        """Return the plan of the first strike with each of `aims` that the rules allow."""
        plans = {}
        for aim in aims:
            with suppress(UserError):
                plans[aim] = attack_resolution.plan_strike(self._context, replace(self._plans[0].strike, aim=aim))
        return plans

    def _choose_defence(self, plan: attack_resolution.StrikePlan) -> Defence:
        target = plan.target
        if self._forced_defence or not isinstance(target, Fighter):
            return self._forced_defence or Defence.DODGE
        return defences.resolve_standing_order(target, target.standing_order, plan.item.weapon.kind)

    def _enumerate_hit_rolls(self, plan: attack_resolution.StrikePlan) -> tuple[Defence, dict[_AttackRoll, Fraction]]:
        """Return the defence that is used, and the probability of each roll that hits."""
        _, defence, against = attack_resolution.get_opposition(self._context, plan, self._choose_defence(plan))

        def roll_attack() -> _AttackRoll:
            check, stray, critical = attack_resolution.roll_to_hit(self._context, plan, against)
            return _AttackRoll(check.successes, stray, critical)

        outcomes = self._dice.enumerate_outcomes(roll_attack)
        return defence, {roll: chance for roll, chance in outcomes.items() if roll.hits or roll.stray}

    def _get_odds(self, plan: attack_resolution.StrikePlan) -> Odds:
        if plan.strike not in self._odds_by_strike:
            self._odds_by_strike[plan.strike] = self._calculate_odds(plan)
        return self._odds_by_strike[plan.strike]

    def _calculate_odds(self, plan: attack_resolution.StrikePlan) -> Odds:
        defence, rolls = self._enumerate_hit_rolls(plan)
        results: _ResultChances = {}
        for roll, roll_chance in rolls.items():
            for result, chance in self._generate_results(plan, roll):
                results[result] = results.get(result, _ZERO) + roll_chance * chance
        ranks = {
            rank: _sum_chances(chance for result, chance in results.items() if result.rank is rank) for rank in RANKS
        }
        return Odds(
            get_entity_ref(plan.target),
            plan.aim,
            defence,
            plan.strike.bullets,
            hit=_sum_chances(rolls.values()),
            strays=_sum_chances(chance for roll, chance in rolls.items() if roll.stray),
            ranks=ranks,
            disables=_sum_chances(chance for result, chance in results.items() if result.disables),
            disarms=_sum_chances(chance for result, chance in results.items() if result.disarms),
            stops=_sum_chances(chance for result, chance in results.items() if result.stops),
            harm=_sum_chances(chance * result.harm for result, chance in results.items()),
        )

    def _generate_results(
        self, plan: attack_resolution.StrikePlan, roll: _AttackRoll
    ) -> Iterator[tuple[_HitResult, Fraction]]:
        """Yield each result of a hit on each body part, with its probability given `roll`."""
        context = self._context
        power = attack_resolution.calculate_power(context, plan, roll.hits)
        for part, part_chance in self._dice.enumerate_outcomes(
            lambda: attack_resolution.locate_hit(context, plan, roll.stray)[0]
        ).items():
            hit = attack_resolution.build_hit(context, plan, part, power, is_critical=roll.critical)
            if plan.aim is Aim.TYRE and control.can_puncture(context.rules, hit):
                yield _HitResult(disables=True), part_chance
                continue
            for result, chance in self._get_hit_results(plan.target, hit).items():
                yield result, part_chance * chance

    def _get_hit_results(self, target: Fighter | Vehicle, hit: damage.Hit) -> _ResultChances:
        if (target.id, hit) not in self._results_by_hit:
            self._results_by_hit[target.id, hit] = self._dice.enumerate_outcomes(
                lambda: self._simulate_hit(target, hit)
            )
        return self._results_by_hit[target.id, hit]

    def _simulate_hit(self, target: Fighter | Vehicle, hit: damage.Hit) -> _HitResult:
        """Apply `hit`, restore `target`, and return the result."""
        context = self._context
        context.events.clear()
        if isinstance(target, Vehicle):
            damage.damage_vehicle(context, target, hit)
            is_wrecked = context.get_vehicle(target.id).is_wrecked
            context.put_vehicle(target)
            return _HitResult(stops=is_wrecked)
        damage.apply_hit(context, target, hit)
        after = context.fighters[target.id]
        context.put_fighter(target)
        stops = not after.is_fighting and target.is_fighting
        if after.is_dead:
            return _HitResult(Rank.DEAD, stops=stops)
        worst_level = max(
            [event.merged_rank.level for event in context.events if isinstance(event, BlowLanded)], default=0
        )
        disarms = after.gear is not target.gear and after.held_item is None
        return _HitResult(RANKS[worst_level], len(after.disabled) > len(target.disabled), disarms, stops)


def _sum_chances(chances: Iterable[Fraction]) -> Fraction:
    """Sum without an initial zero, because each `Fraction` addition is measurably slow."""
    iterator = iter(chances)
    return sum(iterator, next(iterator, _ZERO))
