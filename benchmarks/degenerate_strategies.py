"""Scripted strategies that overuse one manoeuvre or defence, in mirror matches against the hard opponent.

Each plays as the hard opponent does, except that it uses its manoeuvre whenever that is legal.
"""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from benchmarks.mirror_matches import Player, create_computer_player, is_won, iter_final_fights
from rules.ai.levels import Level
from rules.ai.planner import plan_turn
from rules.ai.search_cache import SearchCache
from rules.core.enums import Cover, Defence
from rules.dice.sources import Dice
from rules.engine.dispatch import apply_action
from rules.mechanics import turns
from rules.model.actions import Attack, FighterAction, FighterPlan, TakeCover, UseManoeuvre
from rules.model.fight import Fight
from rules.model.fighter import DefencePlan
from rules.model.rulebook import build_rulebook

_IMPROVISED_WEAPONS = ("bench", "chair", "bottle")

type Strategy = Callable[[Fight, FighterPlan], FighterPlan]
"""Returns the changed plan of one fighter. An illegal step or option is skipped."""


class StrategyResult(NamedTuple):
    """The matches that a strategy won, and those that were undecided at the round limit."""

    win_count: int
    undecided_count: int


def _iter_enemy_ids(fight: Fight, plan: FighterPlan) -> Iterator[int]:
    """Yield the targets of the attacks of `plan`, and then every fighting enemy."""
    yield from (option.targets[0] for option in plan.options if isinstance(option, Attack))
    fighter = fight.fighters[plan.by]
    yield from (other.id for other in fight.fighters.values() if other.is_enemy_of(fighter) and other.is_fighting)


def _prefer_options(plan: FighterPlan, *options: FighterAction) -> FighterPlan:
    return replace(plan, options=(*options, *plan.options), choice=None)


def _use_on_enemies(name: str, fight: Fight, plan: FighterPlan) -> FighterPlan:
    return _prefer_options(plan, *(UseManoeuvre(plan.by, name, (key,)) for key in _iter_enemy_ids(fight, plan)))


def _use_on_self(name: str, fight: Fight, plan: FighterPlan) -> FighterPlan:
    return _prefer_options(plan, UseManoeuvre(plan.by, name))


def _replace_attacks(name: str, fight: Fight, plan: FighterPlan) -> FighterPlan:
    attacks = (option for option in plan.options if isinstance(option, Attack))
    return _prefer_options(
        plan, *(UseManoeuvre(plan.by, name, attack.targets, weapon=attack.weapon, aim=attack.aim) for attack in attacks)
    )


def _stall_in_cover(fight: Fight, plan: FighterPlan) -> FighterPlan:
    return FighterPlan(plan.by, (TakeCover(plan.by, Cover.FULL),), (UseManoeuvre(plan.by, "Guard"),))


def _improvise_weapons(fight: Fight, plan: FighterPlan) -> FighterPlan:
    names = [f"Improvise: {weapon}" for weapon in _IMPROVISED_WEAPONS]
    fighter = fight.fighters[plan.by]
    is_exhausted = {usage.name for usage in fighter.manoeuvre_usage} >= set(names)
    is_armed = fighter.held_item is not None and not (fighter.held_item.is_improvised or is_exhausted)
    steps = (UseManoeuvre(plan.by, name) for name in (*["Holster"] * is_armed, *names))
    target_ids = list(_iter_enemy_ids(fight, plan))
    attacks = (Attack(plan.by, (key,), weapon) for weapon in _IMPROVISED_WEAPONS for key in target_ids)
    return _prefer_options(replace(plan, before=(*plan.before, *steps)), *attacks)


def _set_defence(defence: Defence, fight: Fight, plan: FighterPlan) -> FighterPlan:
    return replace(plan, defence_plan=DefencePlan(defence, defence, defence))


STRATEGIES: frozendict[str, Strategy] = frozendict(
    {
        "always Grab": partial(_use_on_enemies, "Grab"),
        "always Shove": partial(_use_on_enemies, "Shove"),
        "always Demand surrender": partial(_use_on_enemies, "Demand surrender"),
        "always Subdue": partial(_replace_attacks, "Subdue"),
        "always All-out attack": partial(_replace_attacks, "All-out attack"),
        "always Improvise": _improvise_weapons,
        "always Watch": partial(_use_on_self, "Watch"),
        "always Guard": partial(_use_on_self, "Guard"),
        "Guard in full cover": _stall_in_cover,
        "always Counter": partial(_set_defence, Defence.COUNTER),
        "always Dive": partial(_set_defence, Defence.DIVE),
    }
)


def _create_player(strategy: Strategy, seed: int) -> Player:
    rng, cache = Random(seed), SearchCache(build_rulebook([]))

    def play_turn(fight: Fight, dice: Dice) -> Fight:
        fighter_ids = [fighter.id for fighter in turns.list_awaited_fighters(fight.state, fight.fighters)]
        action = plan_turn(fight, fighter_ids, Level.HARD, rng.getrandbits(63), open_numbers=True, cache=cache)
        plans = (
            plan if plan.choice and plan.choice.reason in ("beaten", "stalemate") else strategy(fight, plan)
            for plan in action.plans
        )
        return apply_action(fight, replace(action, plans=tuple(plans)), dice)[0]

    return play_turn


def play_strategy(name: str, seed: int, match_count: int, *, has_maps: bool = False) -> StrategyResult:
    """Play the strategy called `name` against the hard opponent in an even `match_count` of mirror matches."""
    players = _create_player(STRATEGIES[name], seed), create_computer_player(Level.HARD, seed)
    fights = list(iter_final_fights(*players, seed, match_count, has_maps=has_maps))
    undecided_count = sum(len(turns.get_fighting_sides(fight.fighters)) > 1 for fight in fights)
    return StrategyResult(sum(map(is_won, fights)), undecided_count)
