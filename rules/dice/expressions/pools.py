"""Rolls the dice of one pool and applies its modifiers."""

import operator
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from msgspec.structs import replace

from rules.dice.expressions.results import Die
from rules.dice.expressions.syntax import ModifierKind, Pool, PoolKind, Selector

COMPARATORS: frozendict[str, Callable[[int, int], bool]] = frozendict(
    {
        ">=": operator.ge,
        "<=": operator.le,
        "!=": operator.ne,
        ">": operator.gt,
        "<": operator.lt,
        "=": operator.eq,
    }
)


def mark_successes(dice: Iterable[Die], selector: Selector) -> tuple[Die, ...]:
    return tuple(replace(die, is_success=_matches_any(die, (selector,))) for die in dice)


def _matches_any(die: Die, selectors: Iterable[Selector]) -> bool:
    """Return whether `die` is kept and satisfies one of `selectors`, which must all be comparisons."""
    return not die.is_dropped and any(
        COMPARATORS[selector.operator](die.value, selector.operand) for selector in selectors
    )


class PoolRoller:
    """`roll_face` must raise at the dice limit: nothing else ends an unbounded explosion or reroll."""

    def __init__(self, pool: Pool, roll_face: Callable[[], int], max_face: int) -> None:
        self._pool = pool
        self._roll_face = roll_face
        self._max_face = max_face
        self._dice: list[Die] = []

    def roll_dice(self, count: int) -> tuple[Die, ...]:
        """Roll `count` dice and apply the modifiers in order. Adjacent modifiers of one kind act as their union."""
        self._dice = [self._roll_die() for _ in range(count)]
        if self._pool.kind is PoolKind.EXPLODING and self._pool.threshold:
            self._explode_repeatedly((self._pool.threshold,))
        success_selector = None
        for kind, group in groupby(self._pool.modifiers, key=lambda modifier: modifier.kind):
            selectors = [modifier.selector or Selector("=", self._max_face) for modifier in group]
            match kind:
                case ModifierKind.KEEP | ModifierKind.DROP:
                    self._drop_dice(selectors, drops_selected=kind is ModifierKind.DROP)
                case ModifierKind.EXPLODE:
                    self._explode_repeatedly(selectors)
                case ModifierKind.EXPLODE_ONCE:
                    for index in self._select_indexes(selectors)[:1]:
                        self._explode_die(index)
                case ModifierKind.REROLL | ModifierKind.REROLL_ONCE:
                    self._reroll_dice(selectors, repeats=kind is ModifierKind.REROLL)
                case ModifierKind.MINIMUM:
                    self._clamp_values(max, selectors)
                case ModifierKind.MAXIMUM:
                    self._clamp_values(min, selectors)
                case ModifierKind.COUNT_SUCCESSES:
                    (success_selector,) = selectors
        return mark_successes(self._dice, success_selector) if success_selector else tuple(self._dice)

    def _roll_die(self) -> Die:
        faces = [self._roll_face()]
        if self._pool.kind is PoolKind.COMPOUNDING and (threshold := self._pool.threshold):
            while COMPARATORS[threshold.operator](faces[-1], threshold.operand):
                faces.append(self._roll_face())
        return Die(tuple(faces), sum(faces))

    def _select_indexes(self, selectors: Iterable[Selector]) -> list[int]:
        """Return the indexes of the kept dice that any of `selectors` selects. A tie selects the earlier die."""
        values = {index: die.value for index, die in enumerate(self._dice) if not die.is_dropped}
        selected: list[int] = []
        for selector in selectors:
            if compare := COMPARATORS.get(selector.operator):
                selected += (index for index, value in values.items() if compare(value, selector.operand))
            else:
                selected += sorted(values, key=values.__getitem__, reverse=selector.operator == "h")[: selector.operand]
        return selected

    def _drop_dice(self, selectors: Sequence[Selector], *, drops_selected: bool) -> None:
        selected = set(self._select_indexes(selectors))
        for index, die in enumerate(self._dice):
            if (index in selected) == drops_selected:
                self._dice[index] = replace(die, is_dropped=True)

    def _explode_die(self, index: int) -> None:
        self._dice[index] = replace(self._dice[index], is_exploded=True)
        self._dice.append(self._roll_die())

    def _explode_repeatedly(self, selectors: Sequence[Selector]) -> None:
        # The iteration also visits the dice that it appends.
        for index, die in enumerate(self._dice):
            if _matches_any(die, selectors):
                self._explode_die(index)

    def _reroll_dice(self, selectors: Sequence[Selector], *, repeats: bool) -> None:
        selected = set(self._select_indexes(selectors))
        previous_dice, self._dice = self._dice, []
        for index, die in enumerate(previous_dice):
            self._dice.append(die)
            needs_reroll = index in selected
            while needs_reroll:
                self._dice[-1] = replace(self._dice[-1], is_dropped=True)
                self._dice.append(self._roll_die())
                needs_reroll = repeats and _matches_any(self._dice[-1], selectors)

    def _clamp_values(self, clamp: Callable[[Iterable[int]], int], selectors: Sequence[Selector]) -> None:
        bound = clamp(selector.operand for selector in selectors)
        self._dice = [die if die.is_dropped else replace(die, value=clamp((die.value, bound))) for die in self._dice]
