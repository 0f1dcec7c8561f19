"""An evaluated dice expression: every die and intermediate value, as serializable data."""

from rules.core.record import Record
from rules.dice.expressions.syntax import (
    ArithmeticOperator,
    ComparisonOperator,
    DigitOrder,
    Modifier,
    PoolKind,
    Rounding,
    Selector,
)


class Die(Record, frozen=True):
    """`value` is the sum of `faces` after `mi` and `ma`. Only a `U` die has several. A rerolled die is dropped."""

    faces: tuple[int, ...]
    value: int
    is_dropped: bool = False
    is_exploded: bool = False
    is_success: bool = False


class _NodeResult(Record, frozen=True, kw_only=True, tag=True):
    value: int
    label: str = ""


class NumberResult(_NodeResult, frozen=True):
    """An evaluated `Number`."""


class PoolResult(_NodeResult, frozen=True):
    """`value` is the number of successes if `counts_successes`, otherwise the sum of the dice not dropped."""

    count: NodeResult
    sides: NodeResult
    dice: tuple[Die, ...]
    modifiers: tuple[Modifier, ...] = ()
    digit_order: DigitOrder | None = None
    kind: PoolKind = PoolKind.SUMMED
    threshold: Selector | None = None
    counts_successes: bool = False


class NegationResult(_NodeResult, frozen=True):
    """An evaluated `Negation`."""

    operand: NodeResult


class GroupResult(_NodeResult, frozen=True):
    """An evaluated `Group`."""

    operand: NodeResult


class BinaryOperationResult(_NodeResult, frozen=True):
    """An evaluated `BinaryOperation`."""

    left: NodeResult
    operator: ArithmeticOperator
    right: NodeResult
    rounding: Rounding = Rounding.DOWN


type NodeResult = NumberResult | PoolResult | NegationResult | GroupResult | BinaryOperationResult


class ComparisonResult(Record, frozen=True):
    """A `Comparison` with its target evaluated."""

    operator: ComparisonOperator
    target: NodeResult


class TotalResult(Record, frozen=True, tag=True):
    """`is_success` is None if there is no `comparison`."""

    root: NodeResult
    comparison: ComparisonResult | None = None
    is_success: bool | None = None

    @property
    def total(self) -> int:
        return self.root.value


class SuccessCountResult(Record, frozen=True, tag=True):
    """An evaluated `SuccessCount`."""

    pools: tuple[PoolResult, ...]
    comparison: ComparisonResult | None = None
    bonus: int = 0

    @property
    def total(self) -> int:
        """The number of successes or, if there is no `comparison`, the sum of the dice and `bonus`."""
        return sum(pool.value for pool in self.pools) + (0 if self.comparison else self.bonus)

    @property
    def highest_value(self) -> int:
        values = (die.value for pool in self.pools for die in pool.dice if not die.is_dropped)
        return max(values, default=0) + self.bonus


class ChoiceResult(Record, frozen=True, tag=True):
    """An evaluated `Choice`. `chosen` is in the order drawn."""

    options: tuple[str, ...]
    chosen: tuple[str, ...]


type Outcome = TotalResult | SuccessCountResult | ChoiceResult


class RollResult(Record, frozen=True):
    """`outcomes` has one item for each repetition."""

    outcomes: tuple[Outcome, ...]
    is_secret: bool = False
    comment: str = ""
