"""Scores a fighter's legal attacks by their exact outcomes."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from math import sumprod
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from rules.ai.evaluation import Evaluator
from rules.ai.levels import LevelSettings
from rules.ai.outcomes import AimOutcomes, FighterState
from rules.ai.rates import Combatant, RateCache, count_wound_points, get_rank_points
from rules.core.enums import FireMode, Posture, Rank, WeaponClass
from rules.core.errors import UserError
from rules.dice.sources import ExhaustiveDice
from rules.engine import attack_candidates
from rules.mechanics import attack_resolution, attacks, checks, defences, movement, weapons
from rules.mechanics.attack_resolution import StrikePlan
from rules.mechanics.conditions import smoke
from rules.mechanics.context import RuleContext
from rules.model.actions import Attack
from rules.model.events import Alternative, AttackEstimate
from rules.model.fight import Fight, Strike
from rules.model.fighter import Fighter
from rules.model.manoeuvres import StanceKind

OPTIONS_PER_TARGET = 3
LAST_TACTICAL_ROUND = 10
"""After this round, a knock-down is worth 0 and any attack beats a built-in manoeuvre, so neither repeats for ever."""
BYSTANDER_COST = 0.03
"""X2. The expected cost of a shot at a holder: one in ten hits its captive, which is an ally or a neutral."""
# A weapon is evaluated only if its rate is above this fraction of the best legal weapon's.
_MIN_RELATIVE_RATE = 0.8
# Full auto loses this fraction of its score if it empties the gun, and proportionally less otherwise.
_AMMUNITION_COST = 0.15
# The score of killing a fallen enemy, for a fighter that finishes off the fallen.
_FINISHING_SCORE = 0.4


class _AttackTable(NamedTuple):
    """The outcomes of each aim of a legal `strike`, whose ids are arbitrary. `factor` multiplies its scores."""

    strike: Strike
    is_melee: bool
    factor: float
    rows: tuple[AimOutcomes, ...]


class AttackOption(NamedTuple):
    score: float
    attacker: Fighter
    target: Fighter
    table: _AttackTable
    outcomes: AimOutcomes

    @property
    def is_melee(self) -> bool:
        return self.table.is_melee

    @property
    def action(self) -> Attack:
        strike, aim, targets = self.table.strike, self.outcomes.aim, (self.target.id,)
        bullets = strike.bullets if strike.mode is FireMode.AUTO else None
        return Attack(self.attacker.id, targets, strike.weapon.name, aim, strike.mode, bullets, pierce=strike.pierce)

    def build_alternative(self) -> Alternative:
        strike, outcomes = self.table.strike, self.outcomes
        percents = round(100 * outcomes.hit_chance), round(100 * outcomes.stop_chance)
        estimate = AttackEstimate(self.target.ref, strike.weapon, *percents, outcomes.aim, strike.mode, strike.bullets)
        return Alternative(round(100 * self.score, 1), estimate)


class AttackCache:
    """The legal attacks at one level that are worth scoring, and their outcomes, for each pair of fighters."""

    def __init__(self, rates: RateCache, settings: LevelSettings) -> None:
        self._rates, self._outcomes, self._aims = rates, rates.outcomes, settings.aims
        self._unarmed_factor = settings.unarmed_factor
        self._tables: dict[Hashable, list[_AttackTable]] = {}

    def score_attacks(
        self, fight: Fight, attacker: Combatant, targets: list[Combatant], evaluator: Evaluator, threat: float
    ) -> list[list[AttackOption]]:
        """Return, for each of `targets` that can be affected, the best few attacks in descending order of score."""
        return [
            options
            for target in targets
            if (
                options := self.score_target(
                    fight, attacker, target, self.get_value_function(target, evaluator, threat)
                )
            )
        ]

    @staticmethod
    def get_value_function(target: Combatant, evaluator: Evaluator, threat: float) -> Callable[[FighterState], float]:
        """Return the function that scores each state that an attack can leave `target` in."""
        if target.state.is_fighting:
            return evaluator.get_enemy_losses(target, threat).__getitem__
        return partial(_get_finishing_value, target.state)

    def score_target(
        self, fight: Fight, attacker: Combatant, target: Combatant, get_value: Callable[[FighterState], float]
    ) -> list[AttackOption]:
        """Return the best few attacks on `target` in descending order of score."""
        fighter, defender = attacker.fighter, target.fighter
        held_item, aim = fighter.held_item, fighter.get_stance(StanceKind.AIM)
        # Interned states round ammunition, and omit the movement used, smoke, and whom a hold or an aim concerns.
        key = (
            attacker.state,
            held_item.loaded if held_item and held_item.weapon.modes else None,
            movement.get_movement_used(fight.state, fighter).metres,
            target.state,
            self._rates.get_geometry(attacker, target),
            defender.cover_durability,
            None if defender.vehicle_id is None else fight.state.vehicles[defender.vehicle_id].armour,
            (defender.id == fighter.holder_id, defender.id == fighter.captive_id, aim and aim.target_id == defender.id),
            smoke.is_line_blocked(fight.state, fighter, defender) if fight.state.smoke else False,
        )
        if (tables := self._tables.get(key)) is None:
            tables = self._tables[key] = self._build_tables(RuleContext(fight, ExhaustiveDice()), attacker, target)
        self._outcomes.work += len(tables)
        if fight.state.round > LAST_TACTICAL_ROUND:
            get_value = partial(self._get_value_in_posture, get_value, defender.posture)
        shot_cost = 0.0 if defender.captive_id in (None, fighter.id) else BYSTANDER_COST
        rows = [
            (score * table.factor, table, row)
            for table in tables
            for row in table.rows
            if (score := sumprod(row.chances, map(get_value, row.states)) - (0.0 if table.is_melee else shot_cost)) > 0
        ]
        rows.sort(key=itemgetter(0), reverse=True)
        return [AttackOption(score, fighter, defender, table, row) for score, table, row in rows[:OPTIONS_PER_TARGET]]

    def _get_value_in_posture(
        self, get_value: Callable[[FighterState], float], posture: Posture, state: FighterState
    ) -> float:
        return get_value(self._outcomes.derive_state(state, posture=posture))

    def _build_tables(self, context: RuleContext, attacker: Combatant, target: Combatant) -> list[_AttackTable]:
        """Return the attacks with the best weapon that can affect `target`, and with any that is nearly as good."""
        geometry = self._rates.get_geometry(attacker, target)
        weapon_rates = self._rates.get_weapon_rates(attacker.state, target.state, geometry)
        factors = self._get_unarmed_factors(context, attacker.fighter)
        weapon_rates = {name: rate * factors.get(name, 1.0) for name, rate in weapon_rates.items()}
        tables: list[_AttackTable] = []
        min_rate = -1.0
        for name in sorted(weapon_rates, key=weapon_rates.__getitem__, reverse=True):
            if weapon_rates[name] <= min_rate:
                break
            for plan in self._generate_plans(context, attacker.fighter, name, target.fighter):
                if (table := self._build_table(context, plan, target)).rows:
                    tables.append(table._replace(factor=table.factor * factors.get(name, 1.0)))
                    min_rate = max(min_rate, _MIN_RELATIVE_RATE * weapon_rates[name])
        return tables

    def _get_unarmed_factors(self, context: RuleContext, attacker: Fighter) -> dict[str, float]:
        """Return the score factor of each natural weapon by name, or no entries unless a melee weapon is held."""
        if (item := attacker.held_item) is None or item.weapon.kind is not WeaponClass.MELEE:
            return {}
        return {weapon.name: self._unarmed_factor for weapon in context.rules.get_natural_weapons(attacker.form)}

    def _generate_plans(
        self, context: RuleContext, attacker: Fighter, weapon_name: str, target: Fighter
    ) -> Iterator[StrikePlan]:
        """Yield the plan of each legal unaimed attack on `target` with the weapon `weapon_name`."""
        try:
            item = weapons.select_weapon(context.rules, attacker, weapon_name)
        except UserError:
            return
        can_pierce = attack_candidates.can_shoot_through_cover(attacker, item, target)
        for mode, bullets in attack_candidates.list_fire_options(context.rules, item):
            for pierce in (False, True) if can_pierce else (False,):
                self._outcomes.work += 2
                action = Attack(attacker.id, (target.id,), weapon_name, None, mode, bullets, pierce=pierce)
                try:
                    (strike,) = attacks.declare_strikes(context, attacker, action)
                    # The tables are cached by the state of `target`, so they must ignore a guard of it.
                    yield attack_resolution.plan_strike(
                        context, replace(strike, target_id=target.id, protected_id=None)
                    )
                except UserError:
                    continue

    def _build_table(self, context: RuleContext, plan: StrikePlan, target: Combatant) -> _AttackTable:
        defender, strike, kind = target.fighter, plan.strike, plan.item.weapon.kind
        defence = defences.resolve_standing_order(target.state.fighter, defender.standing_order, kind)
        _, _, against = attack_resolution.get_opposition(context, plan, defence)
        margin = checks.sum_modifiers(plan.attack_modifiers) - checks.sum_modifiers(against)
        rows = self._outcomes.get_outcomes(self._outcomes.intern_method(plan), target.state.lasting, margin, self._aims)
        factor = 1 - _AMMUNITION_COST * strike.bullets / plan.item.loaded if strike.mode is FireMode.AUTO else 1.0
        return _AttackTable(strike, kind is WeaponClass.MELEE, factor, rows)


def _get_finishing_value(before: FighterState, after: FighterState) -> float:
    """Return the share of `_FINISHING_SCORE` for the progress toward death from `before` to `after`."""
    points = count_wound_points(before)
    return _FINISHING_SCORE * (count_wound_points(after) - points) / max(1, get_rank_points(Rank.DEAD) - points)
