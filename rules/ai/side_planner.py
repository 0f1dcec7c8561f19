"""Plans the turns of one side's fighters, from that side's projection."""

from collections.abc import Sequence
from math import exp
from random import Random
from typing import Literal, NamedTuple

from msgspec.structs import replace

from rules.ai.action_options import ActionScorer
from rules.ai.approach import plan_approach
from rules.ai.attack_options import AttackOption
from rules.ai.levels import LEVEL_SETTINGS, Level
from rules.ai.rates import Combatant
from rules.ai.search_cache import SearchCache
from rules.ai.temperaments import Weights, get_weights
from rules.ai.turn_search import Option, Turn, TurnSearch
from rules.core.enums import Cover
from rules.core.record import NamedRecord
from rules.dice.sources import MaximumDice
from rules.engine.legal_actions import generate_legal_actions
from rules.mechanics import attacks, defences, movement
from rules.mechanics.context import RuleContext
from rules.model import actions
from rules.model.actions import FighterAction, FighterPlan
from rules.model.events import Choice
from rules.model.fight import Fight, Strike
from rules.model.fighter import Fighter, are_hostile
from rules.model.manoeuvres import StanceKind

MAX_TARGETS = 6
STALEMATE_ROUND = 20
"""After this round, a fighter that makes no progress yields."""
BLIND_STALEMATE_ROUND = 50
"""After this round, a fighter that cannot see its enemies' numbers yields, since its attacks may be futile."""
WAIT_PERIOD = 3
"""In each round that is a multiple of this, no fighter waits or only protects itself, so two sides always meet."""
_MIN_PROGRESS_RATE = 0.02
# The factor on the scores of attacks on the holder of an ally, which a wound may free.
_RESCUE_FACTOR = 1.3
# The work of planning and playing one fighter when every cache has what it needs.
_FIGHTER_WORK = 20
# A target that is less likely than this to survive the attacks planned so far is considered last.
_MIN_SURVIVAL_CHANCE = 0.3


class Draft(NamedTuple):
    """A fighter's `plan`, its scored `options`, and the `fight` that later fighters plan in.

    Its first option defeats `target_id` with `stop_chance`, and may close in on it.
    """

    plan: FighterPlan
    options: list[Option]
    fight: Fight
    target_id: int | None = None
    stop_chance: float = 0.0
    is_closing_in: bool = False

    @classmethod
    def from_options(cls, plan: FighterPlan, options: list[Option], fight: Fight) -> Draft:
        if isinstance(best := options[0], AttackOption):
            return cls(plan, options, fight, best.target.id, best.outcomes.stop_chance, best.is_melee)
        return cls(plan, options, fight)

    @property
    def first_action(self) -> FighterAction | None:
        return next(iter(self.plan.options), None)


type Checkpoint = tuple[Fight, Fight, dict[int, Combatant]]


class SidePlanner:
    """`fight` is the projection of `side`, which must have a fighting enemy. `target_ids` restricts the targets.

    `fight` follows the moves that are planned. Strength is evaluated in `_search_fight`, which does not.
    """

    def __init__(
        self,
        fight: Fight,
        side: str,
        cache: SearchCache,
        level: Level,
        rng: Random,
        *,
        target_ids: Sequence[int],
        has_assumed_numbers: bool,
    ) -> None:
        fight = replace(fight, state=replace(fight.state, prompts=())) if fight.state.prompts else fight
        self.fight, self.cache, self._rates, self._side = fight, cache, cache.rates, side
        self._protected_ids = set() if target_ids else _find_protected_ids(fight)
        self._search_fight = fight = self._build_search_fight()
        self._level, self.settings = level, LEVEL_SETTINGS[level]
        self.rng, self._has_assumed_numbers = rng, has_assumed_numbers
        self.members = {
            fighter.id: cache.rates.build_combatant(fighter, fight.state)
            for fighter in fight.fighters.values()
            if not fighter.is_dead
        }
        allies = [member for member in self.members.values() if member.fighter.side == side]
        enemies = [member for member in self.members.values() if are_hostile(member.fighter.side, side)]
        self._target_ids = [enemy.fighter.id for enemy in enemies]
        if target_ids:
            self._target_ids = [fighter_id for fighter_id in self.members if fighter_id in target_ids]
        self.evaluator = cache.get_evaluator(
            [ally for ally in allies if ally.state.is_fighting] or allies,
            [enemy for enemy in enemies if enemy.state.is_fighting],
        )
        self._win_chance = self.evaluator.estimate_win_chance()
        self._survival_chances = dict.fromkeys(self.members, 1.0)

    def _build_search_fight(self) -> Fight:
        return self.fight

    def create_checkpoint(self) -> Checkpoint:
        return self.fight, self._search_fight, self.members

    def restore_checkpoint(self, checkpoint: Checkpoint) -> None:
        self.fight, self._search_fight, self.members = checkpoint

    def apply_changes(self, context: RuleContext) -> None:
        """Continue in the fight of `context`, which results from free actions in `fight`."""
        self.fight = context.build_fight()
        search_fight = self._build_search_fight()
        changed = {key: search_fight.fighters[key] for key in context.changed_ids & self.members.keys()}
        self._rates.outcomes.work += len(self.members) // 4
        self._search_fight = replace(self._search_fight, fighters=self._search_fight.fighters | changed)
        self.members = self.members | {
            key: self._rates.build_combatant(fighter, search_fight.state) for key, fighter in changed.items()
        }

    def commit_draft(self, draft: Draft) -> FighterPlan:
        """Record the expected results of `draft` for the fighters that are planned later, and return its plan."""
        fight = draft.fight
        if fight.state.smoke != self.fight.state.smoke and not fight.state.battle_map:
            self._search_fight = replace(
                self._search_fight, state=replace(self._search_fight.state, smoke=fight.state.smoke)
            )
        if draft.target_id is not None:
            self._survival_chances[draft.target_id] *= 1 - draft.stop_chance
            fighter, position = fight.fighters[draft.plan.by], fight.fighters[draft.target_id].position
            if draft.is_closing_in and None not in (position, fighter.position) and position != fighter.position:
                fight = replace(fight, fighters=fight.fighters | {fighter.id: replace(fighter, position=position)})
        self.fight = fight
        return draft.plan

    def get_distance(self, first: Combatant, second: Combatant) -> int:
        fighters = self.fight.fighters
        return movement.get_distance(self.fight.state, fighters[first.fighter.id], fighters[second.fighter.id]) or 0

    def find_walk_into_range(self, fighter_id: int, target_id: int, metres: int) -> FighterAction | None:
        """Return a free move that brings `target_id` within `metres` of `fighter_id`, if one is needed and possible."""
        fight, fighter = self.fight, self.fight.fighters[fighter_id]
        gap = self.get_distance(self.members[fighter_id], self.members[target_id]) - metres
        walk_metres = movement.get_remaining_distance(fight.rules, fight.state, fighter)
        is_possible = 0 < gap <= movement.get_default_distance(fighter, walk_metres)
        return actions.Move(fighter_id, gap, target_id) if is_possible else None

    def draft_turn(self, fighter_id: int) -> Draft:
        """Return the best turn of `fighter_id` without a manoeuvre, given the drafts that were committed before it."""
        actor = self.members[fighter_id]
        fighter = actor.fighter
        weights, targets = get_weights(fighter), self.select_targets(fighter)
        fight = self._build_local_fight(fighter, [target.fighter.id for target in targets])
        search = TurnSearch(
            self.cache.attacks[self._level],
            ActionScorer(self._rates, self.cache.self_actions, self.evaluator, weights.threat),
            targets,
            {target.fighter.id: self._get_target_factor(target.fighter) for target in targets},
            weights.caution if self.settings.uses_free_actions else 0.0,
        )
        turn = search.search_turn(fight, actor)
        self._rates.outcomes.work += _FIGHTER_WORK
        choice = Choice(fighter.ref, "best", fighter.temperament, round(100 * self._win_chance))
        if reason := self._get_yield_reason(actor, weights, has_option=bool(turn.options)):
            retreat = _find_retreat(fight, fighter) if reason == "beaten" else ()
            plan = FighterPlan(fighter.id, retreat, (actions.Yield(fighter.id),), (), replace(choice, reason=reason))
            return Draft(plan, [], self.fight)
        if not turn.options:
            return Draft(self._plan_without_options(fight, search, turn, choice), [], self.fight)
        plan = FighterPlan(
            fighter.id,
            turn.before,
            tuple(option.action for option in turn.options),
            search.choose_final_actions(turn),
            replace(choice, alternatives=tuple(option.build_alternative() for option in turn.options)),
        )
        return Draft.from_options(plan, turn.options, self.fight)

    def _plan_without_options(self, fight: Fight, search: TurnSearch, turn: Turn, choice: Choice) -> FighterPlan:
        actor = self.members[choice.fighter.id]
        fighter = actor.fighter
        if not turn.before and (plan := self._plan_approach(fight, actor, search.targets)):
            return replace(plan, choice=choice)
        if self._has_assumed_numbers:
            # The assumed numbers may be wrong, so the default policy attacks anyway.
            return FighterPlan(fighter.id, turn.before, choice=choice)
        # Two sides that wait in full cover could never attack each other.
        needs_cover = fighter.cover is Cover.NONE and search.caution > 0 and not turn.before
        is_changing_cover = needs_cover or fighter.cover is Cover.FULL
        after = (actions.TakeCover(fighter.id, Cover.PARTIAL),) if is_changing_cover else ()
        return FighterPlan(fighter.id, turn.before, (actions.Pass(fighter.id),), after, replace(choice, reason="idle"))

    def _plan_approach(self, fight: Fight, actor: Combatant, targets: list[Combatant]) -> FighterPlan | None:
        """Return a plan to approach the nearest of `targets` that is in full cover, if there is one."""
        covered = [target for target in targets if self._rates.get_geometry(actor, target).cover is Cover.FULL]
        nearest = min(covered, key=lambda target: self._rates.get_geometry(actor, target).distance, default=None)
        return plan_approach(fight, actor.fighter, nearest.fighter) if nearest else None

    def _is_likely_defeated(self, target: Combatant) -> bool:
        return self._survival_chances[target.fighter.id] < _MIN_SURVIVAL_CHANCE

    def _list_targets(self, fighter: Fighter) -> list[Combatant]:
        return [
            target
            for target in map(self.members.__getitem__, self._target_ids)
            if target.fighter.id != fighter.id
            and target.fighter.id not in self._protected_ids
            and (target.state.is_fighting or fighter.finishes_fallen)
        ]

    def select_targets(self, fighter: Fighter) -> list[Combatant]:
        """Return at most `MAX_TARGETS`: the nearest, then those likely to survive this turn, then the most wounded."""
        targets = self._list_targets(fighter)
        if len(targets) > MAX_TARGETS:
            actor, reach = self.members[fighter.id], max(1, movement.get_speed(self._search_fight.rules, fighter))
            self._rates.outcomes.work += len(targets) // MAX_TARGETS
            targets.sort(
                key=lambda target: (
                    not target.state.is_fighting,
                    self._rates.get_geometry(actor, target).distance // reach,
                    self._is_likely_defeated(target),
                    -target.fighter.worst_rank.level,
                )
            )
        return targets[:MAX_TARGETS]

    def _build_local_fight(self, fighter: Fighter, target_ids: list[int]) -> Fight:
        """Return the projection with only `fighter`, its targets, its crew and the drivers, to bound the candidates."""
        fight = self._search_fight
        kept_ids = {fighter.id, *target_ids, *(vehicle.driver for vehicle in fight.state.vehicles.values())}
        fighters = {
            other.id: other
            for other in fight.fighters.values()
            if other.id in kept_ids or (other.vehicle_id is not None and other.vehicle_id == fighter.vehicle_id)
        }
        return replace(fight, fighters=fighters)

    def _get_target_factor(self, target: Fighter) -> float:
        """Return the factor on the scores of attacks on `target`, for the level's noise, a hold and overkill.

        Attacks on a target that is prompted are all declared before any is rolled, so a later one may be wasted.
        """
        factor = exp(self.rng.gauss(0.0, self.settings.noise)) if self.settings.noise else 1.0
        if (captive := self.fight.fighters.get(target.captive_id or 0)) and captive.side == self._side:
            factor *= _RESCUE_FACTOR
        return factor * self._survival_chances[target.id] if defences.needs_prompt(target) else factor

    def _get_yield_reason(
        self, actor: Combatant, weights: Weights, *, has_option: bool
    ) -> Literal["beaten", "stalemate"] | None:
        allies, enemies, round_number = self.evaluator.allies, self.evaluator.enemies, self._search_fight.state.round
        if actor.fighter.wounds and self._win_chance < weights.yield_below:
            return "beaten"
        if not (has_option or self._has_assumed_numbers or allies.can_harm_opponent()) and (
            weights.yield_below or not enemies.can_harm_opponent()
        ):
            return "stalemate"
        if round_number <= (BLIND_STALEMATE_ROUND if self.fight.state.smoke else STALEMATE_ROUND):
            return None
        rates = self._rates
        best_rate = max(
            rates.get_rate(actor.state, enemy.state, rates.get_geometry(actor, enemy)) for enemy, _ in enemies.sample
        )
        is_blind = round_number > BLIND_STALEMATE_ROUND and self._has_assumed_numbers
        return "stalemate" if is_blind or best_rate < _MIN_PROGRESS_RATE or not has_option else None


def _find_protected_ids(fight: Fight) -> set[int]:
    """X6. Return the fighters whose attacks an ally would take. Attacking that ally has the same result."""
    guards = [fighter for fighter in fight.fighters.values() if fighter.stances]
    target_ids = {stance.target_id for guard in guards if (stance := guard.get_stance(StanceKind.PROTECT))}
    strikes = [
        attacks.redirect_to_guard(RuleContext(fight, MaximumDice()), Strike(0, target_id, NamedRecord()))
        for target_id in target_ids
        if target_id is not None and target_id in fight.fighters
    ]
    protected_ids = {strike.protected_id for strike in strikes}
    return {
        strike.protected_id
        for strike in strikes
        if strike.protected_id
        and strike.target_id not in protected_ids
        and fight.fighters[strike.target_id].side == fight.fighters[strike.protected_id].side
    }


def _find_retreat(fight: Fight, fighter: Fighter) -> tuple[FighterAction, ...]:
    """Return a move away from an enemy, if `fighter` has one."""
    moves = generate_legal_actions(fight, fighter.id, actions.Move)
    return next(((move,) for move in moves if isinstance(move, actions.Move) and (move.metres or 0) < 0), ())
