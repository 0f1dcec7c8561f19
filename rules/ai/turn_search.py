"""Searches one fighter's turn: free actions, then the action, then one more free action."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from rules.ai.action_options import ActionOption, ActionScorer
from rules.ai.attack_options import OPTIONS_PER_TARGET, AttackCache, AttackOption
from rules.ai.rates import Combatant
from rules.model.actions import FighterAction, Move
from rules.model.fight import Fight
from rules.model.fighter import Fighter
from rules.model.manoeuvres import StanceKind

_MAX_PREPARATIONS = 2
_MIN_FREE_SCORE = 0.002

type Option = AttackOption | ActionOption


class Turn(NamedTuple):
    """The free actions `before`, the `actor` after them, and the ways to spend its action, best first."""

    score: float
    before: tuple[FighterAction, ...]
    actor: Combatant
    options: list[Option]
    has_attack: bool


def is_anchored(fighter: Fighter) -> bool:
    """Return whether a move would end a hold or an aim of `fighter`."""
    return fighter.captive_id is not None or fighter.get_stance(StanceKind.AIM) is not None


def rank_options(attacks: list[list[AttackOption]], other_options: Iterable[ActionOption | None]) -> list[Option]:
    """Return the best of `attacks` on each target, in order. Each of `other_options` is first if it scores higher."""
    options: list[Option] = [target_options[0] for target_options in attacks]
    score = max((option.score for option in options), default=0.0)
    for option in filter(None, other_options):
        options.insert(0 if option.score > score else len(options), option)
        score = max(score, option.score)
    if attacks:
        options += attacks[0][1 : 1 + max(0, OPTIONS_PER_TARGET - len(options))]
    return options


class TurnSearch(NamedTuple):
    """`factors` multiplies the scores of attacks on each of `targets`, by id, when they are ranked."""

    attack_cache: AttackCache
    action_scorer: ActionScorer
    targets: list[Combatant]
    factors: Mapping[int, float]
    caution: float

    def search_turn(self, fight: Fight, actor: Combatant, before: tuple[FighterAction, ...] = ()) -> Turn:
        """Return the best turn of `actor`, which has taken the free actions `before` to reach `fight`."""
        scorer = self.action_scorer
        attacks = self.attack_cache.score_attacks(fight, actor, self.targets, scorer.evaluator, scorer.threat)
        attacks.sort(key=lambda options: -options[0].score * self.factors[options[0].target.id])
        # A fighter with no attack disregards its safety. Otherwise two cautious sides would never close.
        caution = self.caution if attacks else 0.0
        may_move = not (any(isinstance(action, Move) for action in before) or (attacks and is_anchored(actor.fighter)))
        is_in_melee = bool(attacks) and attacks[0][0].is_melee
        may_run = may_move and (not attacks or (is_in_melee and len(attacks) < len(self.targets)))
        field_options = scorer.score_field_actions(
            fight, actor, caution, may_walk=may_move and not is_in_melee, may_run=may_run
        )
        self_option = scorer.choose_self_action(actor, caution, is_free=False)
        field_option = next((option for option in field_options if not option.is_free), None)
        options = rank_options(attacks, (self_option, field_option))
        score = max((option.score for option in options), default=0.0)
        turn = Turn(score, before, actor, options, bool(attacks))
        used_types = {type(action) for action in before}
        free_options = (option for option in field_options if option.is_free and type(option.action) not in used_types)
        if len(before) < _MAX_PREPARATIONS and (preparation := next(free_options, None)):
            later_turn = self.search_turn(preparation.fight or fight, preparation.actor, (*before, preparation.action))
            total = preparation.score + later_turn.score
            if (later_turn.has_attack, total) > (turn.has_attack, score + _MIN_FREE_SCORE):
                return later_turn._replace(score=total)
        return turn

    def choose_final_actions(self, turn: Turn) -> tuple[FighterAction, ...]:
        """Return the best free action to take on the spot after the action, unless the fighter ran or was in melee."""
        best, actor = turn.options[0], turn.actor
        if not self.caution or (best.is_melee if isinstance(best, AttackOption) else isinstance(best.action, Move)):
            return ()
        if isinstance(best, AttackOption):
            actor = self.action_scorer.rates.build_combatant(
                replace(actor.fighter, exposed=True), actor.scene, actor.state
            )
        else:
            actor = best.actor
        option = self.action_scorer.choose_self_action(actor, self.caution, is_free=True)
        return (option.action,) if option and option.score > _MIN_FREE_SCORE else ()
