"""The syntax tree of a dice expression, before any die is rolled."""

from enum import StrEnum
from typing import Literal

from rules.core.record import Record

type ArithmeticOperator = Literal["+", "-", "*", "/", "%"]
type ComparisonOperator = Literal[">=", "<=", "!=", ">", "<", "="]
type SelectorOperator = ComparisonOperator | Literal["h", "l"]


class Rounding(StrEnum):
    """How a quotient is rounded to an integer."""

    DOWN = "down"
    UP = "up"
    NEAREST = "nearest"


class DigitOrder(StrEnum):
    """The order in which the two dice of a D66 become digits. Each value is its canonical suffix."""

    AS_ROLLED = ""
    ASCENDING = "a"
    DESCENDING = "d"


class PoolKind(StrEnum):
    """Each value is the letter between the count and the sides. Only `SUMMED` pools are operands of arithmetic."""

    SUMMED = "d"
    SEPARATE = "b"
    EXPLODING = "r"
    COMPOUNDING = "u"


class ModifierKind(StrEnum):
    """Each value is the canonical prefix of the modifier."""

    KEEP = "k"
    DROP = "p"
    EXPLODE = "e"
    EXPLODE_ONCE = "ra"
    REROLL = "rr"
    REROLL_ONCE = "ro"
    MINIMUM = "mi"
    MAXIMUM = "ma"
    COUNT_SUCCESSES = "t"


class Selector(Record, frozen=True):
    """Selects the `operand` highest (`h`) or lowest (`l`) dice, or the dice whose value compares so with `operand`."""

    operator: SelectorOperator
    operand: int


class Modifier(Record, frozen=True):
    """`selector` is None only for `!`, which explodes on the die's maximum value."""

    kind: ModifierKind
    selector: Selector | None = None


class _Node(Record, frozen=True, kw_only=True):
    label: str = ""


class Number(_Node, frozen=True):
    """An integer literal."""

    value: int


class Pool(_Node, frozen=True):
    """Dice of one size. `digit_order` is set only for a D66; `threshold` only for `R` and `U` dice."""

    count: Node
    sides: Node
    modifiers: tuple[Modifier, ...] = ()
    digit_order: DigitOrder | None = None
    kind: PoolKind = PoolKind.SUMMED
    threshold: Selector | None = None


class Negation(_Node, frozen=True):
    """A unary minus."""

    operand: Node


class Group(_Node, frozen=True):
    """A parenthesized expression."""

    operand: Node


class BinaryOperation(_Node, frozen=True):
    """An arithmetic operation. `rounding` applies only to division."""

    left: Node
    operator: ArithmeticOperator
    right: Node
    rounding: Rounding = Rounding.DOWN


type Node = Number | Pool | Negation | Group | BinaryOperation


class Comparison(Record, frozen=True):
    """A test against a target number, such as `>=7`."""

    operator: ComparisonOperator
    target: Node


class Total(Record, frozen=True):
    """An arithmetic expression. `comparison` tests its value."""

    root: Node
    comparison: Comparison | None = None


class SuccessCount(Record, frozen=True):
    """`2B6+1B8>=4`. `comparison` tests each die plus `bonus`, which is non-zero only for `U` dice."""

    pools: tuple[Pool, ...]
    comparison: Comparison | None = None
    bonus: int = 0


class Choice(Record, frozen=True):
    """Draws `count` of `options` without replacement."""

    options: tuple[str, ...]
    count: int = 1


class Command(Record, frozen=True):
    """A complete input: `body` is evaluated `repeat_count` times."""

    body: Total | SuccessCount | Choice
    repeat_count: int = 1
    is_secret: bool = False
    comment: str = ""
