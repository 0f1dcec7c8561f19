"""Selects the ladder's first encounter, rated for a player who accepts every default of the attack panel."""

from collections.abc import Sequence
from math import sqrt
from random import Random
from typing import override

from rules.ai.difficulty import Rating, scale_encounter
from rules.ai.levels import Level
from rules.ai.playouts import MAX_ROUNDS, PlayoutRunner, prepare_fight
from rules.core.enums import PLAYERS
from rules.core.errors import UserError
from rules.core.record import Action
from rules.dice.sources import ExhaustiveDice, RandomDice
from rules.engine import attack_candidates
from rules.engine.dispatch import apply_actions, is_allowed
from rules.mechanics import attack_resolution, attacks, turns
from rules.mechanics.context import RuleContext
from rules.model.actions import Attack, Begin, FighterAction, Join, Pass
from rules.model.catalogue import Encounter
from rules.model.encounters import build_add_action
from rules.model.fight import Fight
from rules.model.fighter import Fighter
from rules.model.rulebook import Rulebook
from rules.model.sheet import Sheet

TARGET_WIN_CHANCES = frozendict({Level.EASY: 0.85, Level.NORMAL: 0.70})
MAX_NPC_COUNT = 4
_BATCH_SIZE = 8
_MAX_PLAYOUTS = 96
_TOLERANCE = 0.06
# The search starts no further encounter after this much work.
_BUDGET = 110_000
# Each round by which the mean length exceeds `_MAX_MEAN_ROUNDS` counts as this much error in the win chance.
_ERROR_PER_ROUND = 0.03
_MAX_MEAN_ROUNDS = 7
# If no encounter is within `_TOLERANCE`, an easy one is preferred to one that is more than this below the target.
_MAX_SHORTFALL = 0.1
_SHORTFALL_WEIGHT = 5


def choose_default_action(fight: Fight, fighter: Fighter) -> FighterAction:
    """Return an unaimed attack on the first target or, if that is illegal, the action that its error suggests."""
    items = attack_candidates.list_usable_weapons(fight.rules, fighter)
    target_id = attack_candidates.list_targets(fight, fighter)[0].id
    attack = Attack(fighter.id, (target_id,), items[0].weapon.name if items else None)
    context = RuleContext(fight, ExhaustiveDice())
    try:
        attack_resolution.plan_strike(context, attacks.declare_strikes(context, fighter, attack)[0])
    except UserError as error:
        action = error.suggested_action
        return action if isinstance(action, FighterAction) and is_allowed(fight, action) else Pass(fighter.id)
    return attack


class DefaultPlayerRunner(PlayoutRunner):
    """Runs playouts in which the player's fighter acts by `choose_default_action`."""

    @override
    def choose_action(self, fight: Fight) -> Action:
        awaited = () if fight.state.prompts else turns.list_awaited_fighters(fight.state, fight.fighters)
        player = next((fighter for fighter in awaited if not fighter.npc), None)
        return choose_default_action(fight, player) if player else super().choose_action(fight)


def build_arena_fight(rules: Rulebook, sheet: Sheet, encounter: Encounter) -> Fight:
    """Return the fight of `sheet` against `encounter`, at the player's first turn."""
    actions = [Join(sheet, PLAYERS, approved=True), build_add_action(encounter, "en"), Begin(PLAYERS)]
    return prepare_fight(apply_actions(Fight(rules), actions, RandomDice(Random(0)))[0])


def select_first_encounter(
    rules: Rulebook, sheet: Sheet, encounters: Sequence[Encounter], level: Level, seed: int
) -> Rating:
    """Return one of `encounters`, with at most `MAX_NPC_COUNT` NPCs and about the target win chance of `level`.

    Short fights are preferred. An encounter whose first target is out of reach is used only if all of them are.
    """
    target = TARGET_WIN_CHANCES[level]
    runner = DefaultPlayerRunner(Fight(rules), seed, lambda _: level)
    reachable = [encounter for encounter in encounters if _can_attack_first(rules, sheet, encounter)] or encounters
    results: list[tuple[float, Rating]] = []
    for encounter in Random(seed).sample(reachable, len(reachable)):
        for npc_count in range(1, MAX_NPC_COUNT + 1):
            scaled = scale_encounter(encounter, npc_count)
            error, rating = _rate_encounter(runner, build_arena_fight(rules, sheet, scaled), scaled, target)
            if error <= _TOLERANCE:
                return rating
            shortfall = max(0.0, target - _MAX_SHORTFALL - rating.win_chance)
            results.append((error + _SHORTFALL_WEIGHT * shortfall, rating))
            if rating.win_chance < target:
                break
        if runner.work >= _BUDGET:
            break
    return min(reversed(results), key=lambda result: result[0])[1]


def _can_attack_first(rules: Rulebook, sheet: Sheet, encounter: Encounter) -> bool:
    fight = build_arena_fight(rules, sheet, encounter)
    player = next(fighter for fighter in fight.fighters.values() if not fighter.npc)
    return isinstance(choose_default_action(fight, player), Attack)


def _rate_encounter(runner: PlayoutRunner, fight: Fight, encounter: Encounter, target: float) -> tuple[float, Rating]:
    """Return the error relative to `target` and the rating. Stop once the error exceeds the sampling error."""
    win_count = round_count = 0
    for playout_count in range(1, _MAX_PLAYOUTS + 1):
        playout = runner.run_playout(fight, MAX_ROUNDS, lambda: True)
        assert playout
        win_count += turns.get_fighting_sides(playout.fight.fighters) == {PLAYERS}
        round_count += playout.last_round
        excess_rounds = max(0, round_count / playout_count - _MAX_MEAN_ROUNDS)
        error = abs(win_count / playout_count - target) + _ERROR_PER_ROUND * excess_rounds
        if playout_count % _BATCH_SIZE == 0 and error > _TOLERANCE + sqrt(target * (1 - target) / playout_count):
            break
    return error, Rating(encounter, win_count, playout_count)
