"""Validates an expression of `B`, `R` or `U` dice, whose dice are compared individually."""

from msgspec.structs import replace

from rules.core.errors import UserError
from rules.dice.expressions.syntax import (
    BinaryOperation,
    Comparison,
    Node,
    Number,
    Pool,
    PoolKind,
    Selector,
    SuccessCount,
)


def build_success_count(root: Node, comparison: Comparison | None, thresholds: list[Selector]) -> SuccessCount:
    """`thresholds` holds each `[5]` and `@5` of the expression. One threshold applies to all of its pools."""
    bonus = 0
    while isinstance(root, BinaryOperation) and root.operator in "+-" and isinstance(root.right, Number):
        bonus += root.right.value if root.operator == "+" else -root.right.value
        root = root.left
    pools = _collect_pools(root)
    kind = pools[0].kind
    if any(pool.kind is not kind for pool in pools) or (bonus and kind is not PoolKind.COMPOUNDING):
        raise UserError("dice.mixed_pools")
    if kind is PoolKind.SEPARATE:
        return SuccessCount(pools, comparison)
    if not thresholds and kind is PoolKind.EXPLODING and comparison and isinstance(comparison.target, Number):
        thresholds = [Selector(comparison.operator, comparison.target.value)]
    if len(set(thresholds)) != 1:
        raise UserError("dice.threshold")
    return SuccessCount(tuple(replace(pool, threshold=thresholds[0]) for pool in pools), comparison, bonus)


def _collect_pools(node: Node) -> tuple[Pool, ...]:
    """Return the operands of `2B6+1B8`. Any other arithmetic on such pools is undefined."""
    match node:
        case Pool() if node.kind is not PoolKind.SUMMED:
            return (node,)
        case BinaryOperation(operator="+"):
            return _collect_pools(node.left) + _collect_pools(node.right)
        case _:
            raise UserError("dice.mixed_pools")
