"""The greedy baseline: each fighter takes the target, weapon, fire mode and aim with the best immediate odds.

The odds are the exact ones of `/odds`, on the true numbers, after the results of the side's earlier attacks. A fighter
reloads, rearms and stands up when the simple baseline would, since never doing so would only weaken it.
"""

from fractions import Fraction

from msgspec import msgpack
from msgspec.structs import replace

from benchmarks.baselines import simple_baseline
from rules.analysis.odds import OddsCalculator
from rules.core.enums import ItemLocation
from rules.core.errors import UserError
from rules.dice.sources import Dice, ExhaustiveDice
from rules.engine import attack_candidates
from rules.engine.dispatch import apply_action
from rules.mechanics import attack_resolution, attacks, turns
from rules.mechanics.context import RuleContext
from rules.model.actions import Attack, FighterAction
from rules.model.fight import Fight
from rules.model.fighter import Fighter, MovementUsed


class GreedyPlayer:
    """Caches the best attack for each pair of fighters, so it must only play fights under one rulebook, on foot."""

    def __init__(self) -> None:
        self.best_attacks: dict[bytes, tuple[Fraction, Attack] | None] = {}

    def play_turn(self, fight: Fight, dice: Dice) -> Fight:
        for fighter in turns.list_awaited_fighters(fight.state, fight.fighters):
            if not (enemy_ids := simple_baseline.list_enemy_ids(fight, fighter.side)):
                break
            fight, first_id = simple_baseline.approach_enemies(fight, dice, fighter.id, enemy_ids)
            if turns.is_ready(fight.state, fight.fighters, fight.fighters[fighter.id]):
                enemy_ids.sort(key=lambda enemy_id: enemy_id != first_id)
                fight, _ = apply_action(fight, self._choose_action(fight, dice, fighter.id, enemy_ids), dice)
        return fight

    def _choose_action(self, fight: Fight, dice: Dice, fighter_id: int, enemy_ids: list[int]) -> FighterAction:
        best_action = simple_baseline.choose_action(RuleContext(fight, dice), fighter_id, enemy_ids[0])
        if not isinstance(best_action, Attack):
            return best_action
        attacker, best_harm = fight.fighters[fighter_id], Fraction(0)
        for enemy_id in enemy_ids:
            target = fight.fighters[enemy_id]
            situation = _list_map_effects(fight, attacker, target) if fight.state.battle_map else None
            key = msgpack.encode((_remove_identity(attacker), _remove_identity(target), situation))
            if key not in self.best_attacks:
                self.best_attacks[key] = _find_best_attack(fight, attacker, target)
            if (result := self.best_attacks[key]) and result[0] > best_harm:
                best_harm, best_action = result[0], replace(result[1], by=fighter_id, targets=(enemy_id,))
        return best_action


def _remove_identity(fighter: Fighter) -> Fighter:
    return replace(
        fighter,
        id=0,
        name="",
        side="",
        last_acted_round=0,
        last_attack=None,
        hurt=(),
        cover=fighter.effective_cover,
        exposed=False,
        cell=None,
        movement_used=MovementUsed(),
    )


def _list_map_effects(fight: Fight, attacker: Fighter, target: Fighter) -> list[object]:
    """Return the modifiers and the power divisor of an attack with each weapon, or None for an illegal one."""
    context, effects = RuleContext(fight, ExhaustiveDice()), list[object]()
    for item in attack_candidates.list_usable_weapons(fight.rules, attacker):
        try:
            (strike,) = attacks.declare_strikes(context, attacker, Attack(attacker.id, (target.id,), item.weapon.name))
            plan = attack_resolution.plan_strike(context, strike)
            effects.append((plan.attack_modifiers, plan.power_divisor))
        except UserError:
            effects.append(None)
    return effects


def _find_best_attack(fight: Fight, attacker: Fighter, target: Fighter) -> tuple[Fraction, Attack] | None:
    """Return the highest `Odds.harm` of any attack on `target`, and that attack."""
    results = []
    for item in attack_candidates.list_usable_weapons(fight.rules, attacker):
        if item.place is not ItemLocation.HELD:
            continue
        for mode, bullets in attack_candidates.list_fire_options(fight.rules, item):
            attack = Attack(attacker.id, (target.id,), item.weapon.name, None, mode, bullets)
            try:
                odds = OddsCalculator(fight, attack).aims[0]
            except UserError:
                continue
            results.append((odds.harm, replace(attack, aim=odds.aim)))
    return max(results, key=lambda result: result[0], default=None)
