"""Ability checks, and the modifiers that come from a fighter's state (C)."""

from collections.abc import Sequence
from typing import NamedTuple

from rules.core.enums import ABILITIES, ModifierColumn, Posture
from rules.core.errors import UserError
from rules.dice.sources import Dice
from rules.mechanics import wounds
from rules.model.events import CheckResult, Modifier
from rules.model.fight import FightState
from rules.model.fighter import Fighter
from rules.model.rulebook import Rulebook

COMMON_ABILITIES = (*ABILITIES, "vitality")
"""The abilities that every sheet has."""


class Check(NamedTuple):
    """A check before its roll. `margin` is the sum of `own` minus the sum of `against`, and determines `chance`."""

    own: tuple[Modifier, ...]
    against: tuple[Modifier, ...]
    margin: int
    chance: int

    def roll_result(
        self, dice: Dice, purpose: str, *, thresholds: tuple[int, ...] = (), extra_cuts: tuple[int, ...] = ()
    ) -> CheckResult:
        """C1. Roll a d100, and score one success for each of `thresholds` that the roll does not exceed.

        `thresholds` defaults to `chance` alone. `extra_cuts` lists any other values that the caller compares the roll
        with, so that exhaustive dice enumerate those outcomes too.
        """
        thresholds = thresholds or (self.chance,)
        roll = dice.roll_total(purpose, count=1, sides=100, breakpoints=thresholds + extra_cuts)
        success_count = sum(roll <= threshold for threshold in thresholds)
        return CheckResult(self.own, self.against, self.margin, self.chance, (roll,), success_count)


def build_check(rules: Rulebook, own: Sequence[Modifier], against: Sequence[Modifier]) -> Check:
    margin = sum_modifiers(own) - sum_modifiers(against)
    return Check(tuple(own), tuple(against), margin, get_chance(rules, margin))


def get_chance(rules: Rulebook, margin: int) -> int:
    """C1. Return the percentage chance of success at `margin`, clamped to the rulebook's bounds."""
    chance_table = rules.chance
    return max(chance_table.least, min(chance_table.most, chance_table.even + chance_table.step * margin))


def sum_modifiers(modifiers: Sequence[Modifier]) -> int:
    total = 0
    for modifier in modifiers:
        total += modifier.value
    return total


def get_ability(rules: Rulebook, fighter: Fighter, name: str) -> Modifier:
    if name in ABILITIES:
        return Modifier(name, getattr(fighter.form, name))
    if name == "vitality":
        return Modifier(name, rules.get_vitality(fighter))
    if name not in fighter.form.further:
        raise UserError("no_ability", who=fighter.ref, ability=name)
    return Modifier("further", fighter.form.further[name], name)


def get_modifiers(rules: Rulebook, state: FightState, fighter: Fighter, column: ModifierColumn) -> list[Modifier]:
    """C3. Return the modifiers in `column` from the wounds, conditions and effects of `fighter`."""
    modifiers = []
    if fighter.wounds and (penalty := wounds.get_wound_penalty(rules, fighter)):
        modifiers.append(Modifier("wounds", penalty))
    for condition in _list_conditions(state, fighter):
        modifiers += make_nonzero_modifier(condition, rules.states[condition][column])
    if fighter.holder_id is not None and column not in (ModifierColumn.CHECK, ModifierColumn.DRIVING):
        modifiers += make_nonzero_modifier("held", rules.manoeuvres.held)
    if fighter.effects:
        modifiers += (
            Modifier("effect", effect.modifier, effect.name, effect.ja)
            for effect in fighter.effects
            if effect.applies_to(column)
        )
    return modifiers


def _list_conditions(state: FightState, fighter: Fighter) -> list[str]:
    """Return the keys of `Rulebook.states` that apply to `fighter`."""
    conditions = []
    if fighter.vehicle_id is not None and state.vehicles[fighter.vehicle_id].is_speeding:
        conditions.append("speeding")
    if fighter.disabled and (disabled_eye_count := fighter.count_disabled("eye")):
        conditions.append("one_eye" if disabled_eye_count == 1 else "blind")
    if fighter.posture is not Posture.STANDING:
        conditions.append(fighter.posture.value)
    if fighter.stunned or fighter.unconscious:
        conditions.append("stunned")
    return conditions


def make_nonzero_modifier(reason: str, value: int) -> list[Modifier]:
    """Return a list of one modifier, or an empty list if `value` is 0."""
    return [Modifier(reason, value)] if value else []


def roll_check(
    rules: Rulebook, dice: Dice, purpose: str, own: Sequence[Modifier], against: Sequence[Modifier]
) -> CheckResult:
    """C1. Roll a check of `own` versus `against`, which succeeds if the d100 does not exceed the chance."""
    return build_check(rules, own, against).roll_result(dice, purpose)
