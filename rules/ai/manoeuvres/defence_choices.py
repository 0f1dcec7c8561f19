"""Chooses a fighter's defences by value: the answer to a prompt, and the plan of an NPC, which is never prompted."""

from collections.abc import Sequence
from contextlib import suppress
from math import sumprod

from rules.ai.manoeuvres.conditions import Timing
from rules.ai.manoeuvres.prospects import Blow, get_rounds
from rules.ai.manoeuvres.scoring import ManoeuvreScorer
from rules.ai.rates import Combatant, Geometry
from rules.core.enums import Defence, Posture, Standing, WeaponClass
from rules.core.errors import UserError
from rules.core.record import NamedRecord
from rules.mechanics import attack_resolution, attacks, checks, defences
from rules.mechanics.context import RuleContext
from rules.model.fight import Prompt, Strike
from rules.model.fighter import DefencePlan
from rules.model.manoeuvres import Blast

_MAX_SCORED_STRIKES = 3
_MIN_GAIN = 0.002
# The bounds of the rate at which the defender's wounds are traded for the attacker's.
_MIN_EXCHANGE_RATE, _MAX_EXCHANGE_RATE = 0.5, 1.5
# On average, half of the enemies act after the attack that is being defended.
_TIMING = Timing(rounds=1, pending_share=0.5)


class DefenceScorer:
    """Scores the defences of the actor of `scorer`."""

    def __init__(self, scorer: ManoeuvreScorer) -> None:
        self._scorer, self._defender, self._rules = scorer, scorer.actor, scorer.rates.outcomes.rules
        exchange_rate = min(max(scorer.conditions.exchange_rate, _MIN_EXCHANGE_RATE), _MAX_EXCHANGE_RATE)
        self._loss_weight = scorer.safety * exchange_rate

    def choose_answer(self, context: RuleContext, prompt: Prompt, members: dict[int, Combatant]) -> Standing:
        """Return the answer to `prompt` with the best score against its first strikes, each taken on its own."""
        best_answer, best_score = Standing.BEST, self._score_answer(context, prompt, members, Standing.BEST)
        for defence in attacks.list_allowed_defences(self._rules, context.fighters, prompt):
            if (score := self._score_answer(context, prompt, members, Standing(defence))) > best_score + _MIN_GAIN:
                best_answer, best_score = Standing(defence), score
        return best_answer

    def _score_answer(
        self, context: RuleContext, prompt: Prompt, members: dict[int, Combatant], answer: Standing
    ) -> float:
        """A dive or a counter applies to the first strike that allows it. After a dive, the defender is prone."""
        score, defender = 0.0, self._defender.fighter
        for strike in prompt.strikes[:_MAX_SCORED_STRIKES]:
            if strike.blast:
                score += self._score_blast(strike.weapon, strike.blast, answer)
                continue
            # This raises if the attacker is dead, so `members` has it.
            with suppress(UserError):
                plan = attack_resolution.plan_strike(context, strike)
                defence = defences.resolve_standing_order(defender, answer, plan.item.weapon.kind)
                score += self._score_strike(context, plan, defence, members[strike.attacker_id])
                if defence in defences.OPTIONAL_DEFENCES:
                    answer = Standing.BEST
                if defence is Defence.DIVE:
                    context = context.fork(context.dice)
                    context.update_fighter(defender, posture=Posture.PRONE)
        return score

    def _score_strike(
        self, context: RuleContext, plan: attack_resolution.StrikePlan, defence: Defence, attacker: Combatant
    ) -> float:
        scorer, defender, strike = self._scorer, self._defender, plan.strike
        scorer.rates.outcomes.work += 2
        _, _, against = attack_resolution.get_opposition(context, plan, defence)
        margin = checks.sum_modifiers(plan.attack_modifiers) - checks.sum_modifiers(against)
        hit_chance, score = checks.get_chance(self._rules, margin) / 100, 0.0
        if plan.has_blow:
            aim_modifier = sum(
                modifier.value for modifier in plan.attack_modifiers if modifier.reason.startswith("aim")
            )
            blow = Blow(scorer.rates.outcomes.intern_method(plan), margin - aim_modifier)
            if outcomes := scorer.prospects.get_blow_outcomes(blow, defender.state, strike.aim):
                losses = scorer.conditions.evaluator.get_ally_losses(defender)
                hit_chance = outcomes.hit_chance
                score -= self._loss_weight * sumprod(outcomes.chances, map(losses.__getitem__, outcomes.states))
        return (
            score
            + hit_chance * self._score_effects(context, plan, strike)
            + self._score_trade(defence, attacker, hit_chance)
        )

    def _score_effects(self, context: RuleContext, plan: attack_resolution.StrikePlan, strike: Strike) -> float:
        """Return the value of the effects, other than a blow, that the manoeuvre of `plan` has on the defender."""
        if (manoeuvre := plan.manoeuvre) is None:
            return 0.0
        scorer, effects = self._scorer, [effect for effect in manoeuvre.effects if effect is not manoeuvre.blow]
        timing = _TIMING._replace(rounds=get_rounds(manoeuvre) + 1)
        return sum(
            scorer.score_state(self._defender, change.state, timing)
            for change in scorer.prospects.iter_changes(
                context, manoeuvre, effects, strike.attacker_id, strike.target_id
            )
            if change.fighter_id == strike.target_id
        )

    def _score_trade(self, defence: Defence, attacker: Combatant, hit_chance: float) -> float:
        """Return the value of the consequence of `defence`: the fall of a dive, or the strike of a counter."""
        scorer, state = self._scorer, self._defender.state
        if defence is Defence.DIVE:
            prone = scorer.rates.outcomes.derive_state(state, posture=Posture.PRONE)
            return scorer.score_state(self._defender, prone, _TIMING)
        if defence is Defence.COUNTER and attacker.fighter.is_enemy_of(self._defender.fighter):
            outcomes = scorer.prospects.get_reaction(state, attacker.state, None)
            return (1 - hit_chance) * scorer.score_outcomes(attacker, outcomes)
        return 0.0

    def _score_blast(self, source: NamedRecord, blast: Blast, answer: Standing) -> float:
        scorer, defender = self._scorer, self._defender
        states = scorer.prospects.get_blast_states(source, Blast(blast.effects, blast.divisor), defender.state, answer)
        return sum(chance * scorer.score_state(defender, state, _TIMING) for state, chance in states)

    def plan_defences(self, enemies: Sequence[Combatant]) -> DefencePlan | None:
        """Return the optional defences that gain against `enemies`, each weighted by its rate. None means none does."""
        rates, defender = self._scorer.rates, self._defender
        melee_enemies, shooters = list[Combatant](), list[Combatant]()
        for enemy in enemies:
            reach = rates.get_reach(enemy.state.lasting, defender.state.lasting)
            (melee_enemies if reach.is_melee else shooters).append(enemy)
        plan = DefencePlan(
            self._choose_planned_defence(melee_enemies, WeaponClass.MELEE),
            self._choose_planned_defence(shooters, WeaponClass.GUN),
            self._choose_blast_defence(enemies),
        )
        return None if plan == DefencePlan() else plan

    def _choose_planned_defence(self, enemies: list[Combatant], weapon_class: WeaponClass) -> Defence | None:
        scorer, defender = self._scorer, self._defender
        rates, state, best_defence, best_gain = scorer.rates, defender.state, None, 0.0
        if not enemies:
            return None
        weight = self._loss_weight * scorer.conditions.incoming.get_weight(defender)
        for defence in defences.OPTIONAL_DEFENCES:
            if defences.get_disallowed_reason(state.fighter, defence, weapon_class):
                continue
            variant, gain = rates.outcomes.derive_state(state, standing_order=Standing(defence)), 0.0
            for enemy in enemies:
                attacker, geometry = enemy.state.lasting, Geometry(0, rates.get_geometry(enemy, defender).cover)
                rate = rates.get_rate(attacker, state, geometry)
                change = weight * (rate - rates.get_rate(attacker, variant, geometry))
                if defence is Defence.COUNTER or change > 0:
                    outcomes = (
                        scorer.prospects.get_reaction(attacker, variant, None)
                        if weapon_class is WeaponClass.MELEE
                        else None
                    )
                    change += self._score_trade(defence, enemy, outcomes.hit_chance if outcomes else 0.5)
                gain += (change - _MIN_GAIN) * (rate + _MIN_GAIN)
            if gain > best_gain:
                best_defence, best_gain = defence, gain
        return best_defence

    def _choose_blast_defence(self, enemies: Sequence[Combatant]) -> Defence | None:
        """Return `Defence.DIVE` if that gains against the first area attack that one of `enemies` is known to have."""
        get_repertoire = self._scorer.prospects.get_repertoire
        manoeuvres = (area for enemy in enemies for area in get_repertoire(enemy.state).areas if area.blow)
        if (manoeuvre := next(manoeuvres, None)) is None:
            return None
        gain = sum(
            sign * self._score_blast(manoeuvre.label, Blast(manoeuvre.effects, band.divisor), answer)
            for band in self._rules.ranges[:2]
            for sign, answer in ((1, Standing.DIVE), (-1, Standing.BEST))
        )
        return Defence.DIVE if gain > _MIN_GAIN else None
