"""Adds manoeuvres and defences to the plans of one side's fighters."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from math import exp
from typing import NamedTuple

from msgspec.structs import replace

from rules.ai.attack_options import LAST_TACTICAL_ROUND, AttackOption
from rules.ai.manoeuvres.defence_choices import DefenceScorer
from rules.ai.manoeuvres.scoring import ManoeuvreScorer
from rules.ai.manoeuvres.search import ManoeuvreOption, ManoeuvreSearch, Origin, Scope
from rules.ai.rates import Combatant
from rules.ai.side_planner import STALEMATE_ROUND, WAIT_PERIOD, Draft, SidePlanner
from rules.ai.temperaments import get_weights
from rules.core.enums import Standing
from rules.core.errors import UserError
from rules.dice.sources import MaximumDice
from rules.engine.action_specs import run_handler
from rules.mechanics.conditions import smoke
from rules.mechanics.context import RuleContext
from rules.mechanics.manoeuvre_actions import areas
from rules.model.actions import Defend, FighterAction, FighterPlan, Pass, TakeCover
from rules.model.events import Choice
from rules.model.fight import Prompt
from rules.model.fighter import Fighter
from rules.model.manoeuvres import Affects, CombatManoeuvre, Cost, Opposition, SmokeEffect, find_effect

_MIN_SCORE = 0.002
# A fighter with nothing else to do passes, rather than use a manoeuvre that gains less than this.
_MIN_IDLE_SCORE = 0.01
_MAX_FREE_MANOEUVRES = 2
_MAX_ALLIES = 2
_MAX_WATCHERS = 3
_MAX_RANKED_FIGHTERS = 12
# The work of one fighter's search when every cache has what it needs.
_SEARCH_WORK = 25
_MAX_DEFENCE_ENEMIES = 3
# A turn that only approaches is worth this fraction of the fighter's output.
_APPROACH_SHARE = 0.6
# The factor from a level's noise on targets to its noise on the score that a manoeuvre must exceed.
_NOISE_FACTOR = 0.15


class _Preparation(NamedTuple):
    """The free manoeuvres that precede a turn, and the name of the improvised weapon that they provide, if any."""

    steps: tuple[FighterAction, ...] = ()
    weapon_name: str | None = None


class ManoeuvrePlanner:
    """Plans the turns of `fighters` with `planner`, and replaces each action that a manoeuvre beats.

    `watcher_ids` are the enemies on watch. Once the cache's work reaches `max_work`, no manoeuvre is searched.
    """

    def __init__(
        self, planner: SidePlanner, fighters: Sequence[Fighter], watcher_ids: Sequence[int], max_work: int
    ) -> None:
        self._planner, self._cache, self._fighters = planner, planner.cache, fighters
        self._watcher_ids, self._max_work = watcher_ids[:_MAX_WATCHERS], max_work
        self._ready_ids = frozenset(fighter.id for fighter in fighters)
        self._is_enabled = planner.fight.rules.switches.manoeuvres
        self._planned_uses: set[tuple[str, tuple[int, ...]]] = set()

    def order_fighters(self) -> list[Fighter]:
        """Return the fighters in acting order. More than `_MAX_RANKED_FIGHTERS` keep their order.

        Those with manoeuvres of their own are first, so that no ally runs into an area or acts before a bonus. Against
        watchers, those that lose least by drawing a shot are next.
        """

        def get_priority(fighter: Fighter) -> tuple[bool, float]:
            cost = self._create_scorer(fighter.id).score_provocation(self._watchers) if self._watcher_ids else 0.0
            return not _has_own_manoeuvres(fighter), cost

        return (
            sorted(self._fighters, key=get_priority)
            if 1 < len(self._fighters) <= _MAX_RANKED_FIGHTERS
            else list(self._fighters)
        )

    @property
    def _watchers(self) -> list[Combatant]:
        members = map(self._planner.members.get, self._watcher_ids)
        return [member for member in members if member and member.state.is_fighting]

    def _create_scorer(self, fighter_id: int) -> ManoeuvreScorer:
        planner, cache, actor = self._planner, self._cache, self._planner.members[fighter_id]
        weights = get_weights(actor.fighter)
        return ManoeuvreScorer(
            cache.rates,
            cache.prospects,
            cache.get_condition_evaluator(planner.evaluator),
            actor,
            weights.threat,
            weights.safety,
            self._ready_ids,
            planner.evaluator.allies.size,
        )

    def choose_defence(self, prompt: Prompt) -> Defend:
        planner, answer = self._planner, Standing.BEST
        is_considered = self._is_enabled and planner.rng.random() < planner.settings.builtin_chance
        if is_considered and prompt.defender_id in planner.members:
            scorer = DefenceScorer(self._create_scorer(prompt.defender_id))
            answer = scorer.choose_answer(RuleContext(planner.fight, MaximumDice()), prompt, planner.members)
        return Defend(prompt.defender_id, answer, prompt=prompt.id)

    def plan_fighter(self, fighter: Fighter) -> FighterPlan:
        """Return the plan of `fighter`, given the plans of the fighters before it."""
        planner, targets = self._planner, list[Combatant]()
        self._ready_ids -= {fighter.id}
        sample = planner.rng.random() if self._is_enabled and self._cache.work < self._max_work else 1.0
        includes_builtins = sample < planner.settings.builtin_chance
        has_reason = fighter.holder_id is not None or _has_own_manoeuvres(fighter)
        if includes_builtins or (has_reason and sample < planner.settings.own_chance):
            self._cache.rates.outcomes.work += _SEARCH_WORK
            targets = [target for target in planner.select_targets(fighter) if target.state.is_fighting]
        if not targets:
            return self._commit_draft(planner.draft_turn(fighter.id))
        scope = Scope(targets, targets[:1], (), (), includes_builtins, None, self._planned_uses)
        checkpoint = planner.create_checkpoint()
        # Without a chain, an armed fighter's built-in free manoeuvres can only end its hold.
        can_prepare = planner.settings.chains_manoeuvres or fighter.manoeuvres or fighter.captive_id is not None
        preparation = self._prepare_turn(fighter.id, scope) if can_prepare or not fighter.held_item else _Preparation()
        draft = self._draft_turn(fighter.id, scope)
        if preparation.weapon_name and preparation.weapon_name != getattr(draft.first_action, "weapon", None):
            planner.restore_checkpoint(checkpoint)
            preparation, draft = _Preparation(), self._draft_turn(fighter.id, scope)
        plan = self._commit_draft(draft)
        if includes_builtins and fighter.npc and fighter.standing_order is Standing.BEST:
            scorer = DefenceScorer(self._create_scorer(fighter.id))
            plan = replace(plan, defence_plan=scorer.plan_defences(targets[:_MAX_DEFENCE_ENEMIES]))
        return replace(plan, before=(*preparation.steps, *plan.before)) if preparation.steps else plan

    def _commit_draft(self, draft: Draft) -> FighterPlan:
        """Return the plan of `draft`. If it has a target, it provokes the watchers, so later fighters ignore them."""
        if draft.target_id is not None:
            self._watcher_ids = ()
        return self._planner.commit_draft(draft)

    def _prepare_turn(self, fighter_id: int, scope: Scope) -> _Preparation:
        """Return the free manoeuvres that gain, and apply those that need no roll to the planner's fight."""
        planner, steps, used_names = self._planner, list[FighterAction](), set(scope.excluded)
        scope = scope._replace(excluded=used_names)
        for _ in range(_MAX_FREE_MANOEUVRES):
            scope = self._refresh_scope(scope)
            origin = Origin((), planner.fight)
            search = ManoeuvreSearch(
                self._create_scorer(fighter_id), planner.members, scope, lambda *_, origin=origin: iter((origin,))
            )
            option = search.choose_option(Cost.FREE, _MIN_SCORE)
            action = option and option.action
            if not (action or steps) and planner.settings.chains_manoeuvres:
                action = search.find_enabling_manoeuvre(_MIN_SCORE)
            if not action:
                break
            steps.append(action)
            used_names.add((action.name, action.target_ids))
            if option and option.manoeuvre.opposition is not Opposition.NONE:
                continue
            if context := self._simulate_steps((action,)):
                planner.apply_changes(context)
        item = planner.members[fighter_id].fighter.held_item if steps else None
        return _Preparation(tuple(steps), item.weapon.name if item and item.is_improvised else None)

    def _refresh_scope(self, scope: Scope) -> Scope:
        """Return `scope` with the current states of its targets, which a free manoeuvre may have changed."""
        targets = [self._planner.members[target.fighter.id] for target in scope.targets]
        return scope._replace(targets=targets, single_targets=targets[:1])

    def _simulate_steps(self, steps: Sequence[FighterAction]) -> RuleContext | None:
        """Return the planner's fight after `steps`, or None if one is illegal."""
        context = RuleContext(self._planner.fight, MaximumDice())
        with suppress(UserError):
            for step in steps:
                self._cache.rates.outcomes.work += 20 if context.state.battle_map else 2
                run_handler(context, step)
            return context
        return None

    def _draft_turn(self, fighter_id: int, scope: Scope) -> Draft:
        """Return the planner's draft or, if a manoeuvre scores more than its action, a draft with that manoeuvre."""
        planner, draft = self._planner, self._planner.draft_turn(fighter_id)
        reason, round_number = draft.plan.choice and draft.plan.choice.reason, planner.fight.state.round
        if reason == "beaten" or (reason == "stalemate" and round_number > STALEMATE_ROUND):
            return draft
        scorer, best = self._create_scorer(fighter_id), next(iter(draft.options), None)
        is_idle = isinstance(draft.first_action, Pass)
        if best:
            min_score = best.score
        elif is_idle or reason == "stalemate":
            min_score = _MIN_IDLE_SCORE
        else:
            min_score = _APPROACH_SHARE * scorer.conditions.outgoing.get_member_output(scorer.actor, scorer.actor.state)
        if noise := planner.settings.noise:
            min_score *= exp(planner.rng.gauss(0.0, _NOISE_FACTOR * noise))
        passive_bonus = None
        if is_idle or (best and round_number % WAIT_PERIOD):
            passive_bonus = scorer.score_provocation(self._watchers) if isinstance(best, AttackOption) else 0.0
        if not (is_idle or any(isinstance(option, AttackOption) for option in draft.options)):
            # As in `TurnSearch`, a fighter that must first get an attack disregards its safety.
            scorer = scorer._replace(safety=0.0)
        if round_number > LAST_TACTICAL_ROUND and isinstance(best, AttackOption):
            scope = scope._replace(includes_builtins=False)
        scope = self._focus_scope(self._refresh_scope(scope)._replace(passive_bonus=passive_bonus), scorer, draft)
        origins: list[Origin] = []
        search = ManoeuvreSearch(scorer, planner.members, scope, partial(self._iter_origins, draft, origins))
        option = search.choose_option(Cost.ACTION, max(_MIN_SCORE, min_score))
        return self._adopt_option(draft, option) if option else draft

    def _focus_scope(self, scope: Scope, scorer: ManoeuvreScorer, draft: Draft) -> Scope:
        """Return `scope` with the target of the best attack first, then the enemy with the greatest output."""
        planner, actor, targets = self._planner, scorer.actor, scope.targets
        attacks = [option for option in draft.options if isinstance(option, AttackOption)]
        attacks = [attack for attack in attacks if attack.target.id == attacks[0].target.id]
        get_output, get_geometry = scorer.conditions.incoming.get_member_output, scorer.rates.get_geometry
        first_id = attacks[0].target.id if attacks else targets[0].fighter.id
        single_targets = sorted(
            targets, key=lambda target: (target.fighter.id != first_id, -get_output(target, target.state.lasting))
        )[: planner.settings.manoeuvre_target_count if scorer.threat else 1]
        others = [member for member in planner.members.values() if member is not actor]
        self._cache.rates.outcomes.work += len(others) // 8
        neutrals = [member for member in others if member.fighter.is_neutral and member.state.is_fighting]
        if neutrals and actor.fighter.npc:
            single_targets.append(min(neutrals, key=partial(planner.get_distance, actor)))
        # Helping a hidden ally would reveal it.
        visible_members = (member for member in others if not (member.fighter.out or member.fighter.hidden))
        allies = sorted(
            (member for member in visible_members if member.fighter.side == actor.fighter.side),
            key=lambda ally: (
                ally.state.is_fighting,
                get_geometry(actor, ally).distance,
                -ally.fighter.worst_rank.level,
            ),
        )
        return scope._replace(single_targets=single_targets, allies=allies[:_MAX_ALLIES], attacks=attacks)

    def _iter_origins(
        self, draft: Draft, origins: list[Origin], manoeuvre: CombatManoeuvre, target: Combatant
    ) -> Iterator[Origin]:
        """Yield the fight after the free steps of `draft`, before them, and after a walk into range of `target`.

        `origins` caches the first two.
        """
        planner, plan = self._planner, draft.plan
        if not origins:
            if plan.before and (context := self._simulate_steps(plan.before)):
                origins.append(Origin(plan.before, context.build_fight()))
            origins.append(Origin((), planner.fight))
        yield from origins
        metres = manoeuvre.range or manoeuvre.blast
        if metres and manoeuvre.name in self._cache.prospects.get_repertoire(planner.members[plan.by].state).own_names:
            move = planner.find_walk_into_range(plan.by, target.fighter.id, metres)
            if move and (context := self._simulate_steps((move,))):
                yield Origin((move,), context.build_fight())

    def _adopt_option(self, draft: Draft, option: ManoeuvreOption) -> Draft:
        """Return `draft` with `option` as its first. Its other options remain, in case that one becomes illegal."""
        plan, manoeuvre, action = draft.plan, option.manoeuvre, option.action
        steps, fight = option.origin
        is_certain = manoeuvre.opposition is Opposition.NONE and manoeuvre.affects is Affects.ALLY
        if is_certain or manoeuvre.affects in (Affects.ALLIES, Affects.ENEMIES):
            self._planned_uses.add((manoeuvre.name, action.target_ids))
        if find_effect(manoeuvre.effects, SmokeEffect):
            context = RuleContext(fight, MaximumDice())
            area = areas.plan_area(context, fight.fighters[plan.by], manoeuvre, action).area
            smoke.add_smoke(context, area, 1, fight.fighters[plan.by].side)
            fight = context.build_fight()
        choice = plan.choice or Choice(fight.fighters[plan.by].ref, "best")
        is_closing_in = bool(action.target_ids) and not manoeuvre.range
        has_same_steps = steps == plan.before
        fallbacks = plan.options if draft.options or (has_same_steps and choice.reason != "stalemate") else ()
        choice = replace(
            choice,
            reason="best",
            alternatives=(option.build_alternative(), *choice.alternatives),
            moves=tuple(move for move in choice.moves if steps and has_same_steps and not move.is_after_action),
        )
        after = () if is_closing_in else tuple(step for step in plan.after if isinstance(step, TakeCover))
        plan = FighterPlan(plan.by, steps, (action, *fallbacks), after, choice)
        target_id = option.target.fighter.id if option.target else None
        return Draft(plan, [], fight, target_id, option.valuation.stop_chance, is_closing_in)


def _has_own_manoeuvres(fighter: Fighter) -> bool:
    """Return whether `fighter` has a manoeuvre on its sheet, or an area weapon."""
    return bool(fighter.manoeuvres) or any(
        weapon.blast for weapon in (*(item.weapon for item in fighter.gear), *fighter.form.natural)
    )
