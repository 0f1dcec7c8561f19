"""Searches one fighter's manoeuvres for one that scores more than the rest of its turn's options.

Cached prospects give estimates. Only a manoeuvre whose estimate is high enough is validated and scored in the fight.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from math import inf
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from rules.ai.attack_options import AttackOption
from rules.ai.manoeuvres.areas import AreaSearch
from rules.ai.manoeuvres.prospects import TARGET_ID, USER_ID, Prospect
from rules.ai.manoeuvres.scoring import ManoeuvreScorer, Valuation
from rules.ai.rates import Combatant
from rules.core.enums import Aim
from rules.core.errors import UserError
from rules.dice.sources import MaximumDice
from rules.mechanics import movement
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvre_actions import usage
from rules.model.actions import FighterAction, UseManoeuvre
from rules.model.events import Alternative, ManoeuvreUsed
from rules.model.fight import Fight
from rules.model.manoeuvres import Affects, CombatManoeuvre, Cost, HoldEffect, find_effect

# A use of a limited manoeuvre or of a grenade keeps this fraction of its score, since a better use may come later.
_LIMITED_USE_FACTOR = 0.85
_MAX_VALIDATIONS = 5


class Origin(NamedTuple):
    """The `fight` in which the actor uses a manoeuvre, after its free `steps`."""

    steps: tuple[FighterAction, ...]
    fight: Fight


class ManoeuvreOption(NamedTuple):
    """A legal `action` from `origin`. `target` is the fighter that it is aimed at or near, if that is not the user."""

    valuation: Valuation
    action: UseManoeuvre
    manoeuvre: CombatManoeuvre
    origin: Origin
    target: Combatant | None

    def build_alternative(self) -> Alternative:
        user, target = self.origin.fight.fighters[self.action.by], self.target and self.target.fighter.ref
        return Alternative(
            round(100 * self.valuation.score, 1), None, ManoeuvreUsed(user.ref, self.manoeuvre.label, target)
        )


class Scope(NamedTuple):
    """What one search considers. `targets` are in order of priority, and `attacks` are the best on the first of them.

    Unless `includes_builtins`, a fighter that is not in a hold uses only its own manoeuvres. `passive_bonus` is added
    to the score of a passive one, which None forbids. `excluded` holds the name and the targets of each use to omit.
    """

    targets: Sequence[Combatant]
    single_targets: Sequence[Combatant]
    allies: Sequence[Combatant]
    attacks: Sequence[AttackOption]
    includes_builtins: bool
    passive_bonus: float | None
    excluded: Collection[tuple[str, tuple[int, ...]]]


class _Candidate(NamedTuple):
    estimate: float
    manoeuvre: CombatManoeuvre
    target: Combatant


class ManoeuvreSearch(NamedTuple):
    """`members` has every living fighter. `iter_origins` yields the origins for a manoeuvre on a target."""

    scorer: ManoeuvreScorer
    members: Mapping[int, Combatant]
    scope: Scope
    iter_origins: Callable[[CombatManoeuvre, Combatant], Iterator[Origin]]

    def choose_option(self, cost: Cost, min_score: float) -> ManoeuvreOption | None:
        """Return the best legal manoeuvre with `cost`, if its score exceeds `min_score`."""
        best_option = None
        candidates = sorted(self._iter_candidates(cost), key=attrgetter("estimate"), reverse=True)
        validation_count = 0
        for estimate, manoeuvre, target in candidates:
            validation_count += estimate < inf
            if estimate <= min_score or validation_count > _MAX_VALIDATIONS:
                break
            for origin in self.iter_origins(manoeuvre, target):
                if (option := self._build_option(manoeuvre, target, origin)) is None:
                    continue
                if option.valuation.score > min_score:
                    best_option, min_score = option, option.valuation.score
                break
        return best_option

    def find_enabling_manoeuvre(self, min_score: float) -> UseManoeuvre | None:
        """Return a free manoeuvre on the actor after which a second one brings the total score above `min_score`."""
        scorer, actor, target = self.scorer, self.scorer.actor, self.scope.targets[0]
        list_prospects = scorer.prospects.list_prospects
        timing = scorer.get_timing(1, is_free=True)
        if not self._is_within_walk(target):
            return None
        for first in list_prospects(actor.state, actor.state, Affects.SELF, Cost.FREE, None):
            if not (first.changes and self._is_available(first.manoeuvre, actor)):
                continue
            state = first.changes[-1].state
            seconds = list_prospects(state, state, Affects.SELF, Cost.FREE, None)
            for second in seconds:
                if not (second.changes and self._is_available(second.manoeuvre, actor)):
                    continue
                result = second.changes[-1].state
                if (
                    self._is_stronger_after(second)
                    and scorer.score_state(actor, result, timing, is_free=True) > min_score
                ):
                    return UseManoeuvre(actor.fighter.id, first.manoeuvre.name)
        return None

    def _is_stronger_after(self, prospect: Prospect) -> bool:
        """Return whether `prospect` raises the actor's rate against the first target. This is a cheap filter."""
        actor, rates, target = self.scorer.actor, self.scorer.rates, self.scope.targets[0]
        get_rate = partial(rates.get_rate, target=target.state.lasting, geometry=rates.get_geometry(actor, target))
        return any(get_rate(change.state) > get_rate(actor.state) for change in prospect.changes)

    def _is_within_walk(self, target: Combatant) -> bool:
        actor, rates = self.scorer.actor, self.scorer.rates
        return rates.get_geometry(actor, target).distance <= movement.get_speed(rates.outcomes.rules, actor.fighter)

    def _is_available(self, manoeuvre: CombatManoeuvre, target: Combatant) -> bool:
        """Return whether the limits of `manoeuvre` and the plans so far allow it on `target`."""
        if manoeuvre.uses and not usage.get_remaining_uses(self.scorer.actor.fighter, manoeuvre):
            return False
        if manoeuvre.once_per_target and manoeuvre.name in target.fighter.targeted_by:
            return False
        excluded = self.scope.excluded
        return not excluded or (manoeuvre.name, self._get_target_ids(manoeuvre, target)) not in excluded

    @staticmethod
    def _get_target_ids(manoeuvre: CombatManoeuvre, target: Combatant) -> tuple[int, ...]:
        return (target.fighter.id,) if manoeuvre.affects in (Affects.ENEMY, Affects.ALLY) else ()

    def _iter_candidates(self, cost: Cost) -> Iterator[_Candidate]:
        """Yield each manoeuvre to consider. One that has no cached prospect has an infinite estimate."""
        scorer, scope, actor = self.scorer, self.scope, self.scorer.actor
        repertoire, fighter = scorer.prospects.get_repertoire(actor.state), actor.fighter
        for manoeuvre in (*repertoire.areas, *repertoire.others):
            lacks_hold = (manoeuvre.affects is Affects.HOLDER and fighter.holder_id is None) or (
                manoeuvre.affects is Affects.CAPTIVE and fighter.captive_id is None
            )
            if manoeuvre.cost is cost and not lacks_hold and self._is_available(manoeuvre, actor):
                yield _Candidate(inf, manoeuvre, scope.targets[0])
        if not (scope.includes_builtins or fighter.manoeuvres):
            return
        recipients = ((Affects.SELF, (actor,)), (Affects.ENEMY, scope.single_targets), (Affects.ALLY, scope.allies))
        for affects, targets in recipients:
            for target in targets if (affects, cost) in repertoire.probed_kinds else ():
                weapon_name, aims = self._get_means(target)
                members, is_near = {USER_ID: actor, TARGET_ID: target}, target is actor or self._is_within_walk(target)
                for prospect in scorer.prospects.list_prospects(actor.state, target.state, affects, cost, weapon_name):
                    manoeuvre = prospect.manoeuvre
                    is_known = manoeuvre.name in repertoire.own_names or (
                        scope.includes_builtins and (cost is Cost.ACTION or self._is_stronger_after(prospect))
                    )
                    if target.fighter.is_neutral and not find_effect(manoeuvre.effects, HoldEffect):
                        continue
                    if is_known and (is_near or manoeuvre.range) and self._is_available(manoeuvre, target):
                        scorer.rates.outcomes.work += 1
                        valuation = scorer.score_prospect(prospect, members, target, aims, is_free=cost is Cost.FREE)
                        yield _Candidate(self._adjust_valuation(manoeuvre, valuation).score, manoeuvre, target)

    def _get_means(self, target: Combatant) -> tuple[str | None, Sequence[Aim | None]]:
        """Return the weapon and the aims of the best attacks on `target`, for a manoeuvre that has a blow."""
        attacks = self.scope.attacks
        if not attacks or attacks[0].target.id != target.fighter.id:
            return None, (None,)
        return attacks[0].table.strike.weapon.name, [attack.outcomes.aim for attack in attacks]

    def _adjust_valuation(self, manoeuvre: CombatManoeuvre, valuation: Valuation) -> Valuation:
        score, bonus = valuation.score, self.scope.passive_bonus
        if manoeuvre.uses or manoeuvre.affects is Affects.AREA:
            score *= _LIMITED_USE_FACTOR
        if valuation.is_passive and manoeuvre.cost is Cost.ACTION:
            score = 0.0 if bonus is None or score <= 0 else score + bonus
        return valuation._replace(score=score)

    def _build_option(self, manoeuvre: CombatManoeuvre, target: Combatant, origin: Origin) -> ManoeuvreOption | None:
        """Return `manoeuvre` on `target` from `origin`, or None if that is illegal or, for an area, has no gain."""
        scorer, actor = self.scorer, self.scorer.actor
        context = RuleContext(origin.fight, MaximumDice())
        if manoeuvre.affects is Affects.AREA:
            enemy_ids = [target.fighter.id for target in self.scope.targets]
            result = AreaSearch(scorer, self.members, manoeuvre).choose_action(context, enemy_ids)
            if result is None:
                return None
            score, action, nearest = result
            valuation = self._adjust_valuation(manoeuvre, Valuation(score, is_passive=False))
            return ManoeuvreOption(valuation, action, manoeuvre, origin, nearest)
        weapon_name, aims = self._get_means(target)
        target_ids = self._get_target_ids(manoeuvre, target)
        action = UseManoeuvre(
            actor.fighter.id, manoeuvre.name, target_ids, weapon=weapon_name if manoeuvre.uses_weapon else None
        )
        with suppress(UserError):
            prospect = scorer.prospects.build_prospect(context, action)
            valuation = scorer.score_prospect(prospect, self.members, target, aims, is_free=manoeuvre.cost is Cost.FREE)
            return ManoeuvreOption(
                self._adjust_valuation(manoeuvre, valuation),
                replace(action, aim=valuation.aim),
                manoeuvre,
                origin,
                target if target_ids else None,
            )
        return None
