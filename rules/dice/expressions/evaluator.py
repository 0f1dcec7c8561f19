"""Evaluates a syntax tree with a source of dice."""

import operator
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from rules.core import limits
from rules.core.errors import UserError
from rules.dice.expressions import results, syntax
from rules.dice.expressions.pools import COMPARATORS, PoolRoller, mark_successes
from rules.dice.expressions.syntax import DigitOrder, ModifierKind, Rounding
from rules.dice.sources import Dice

MAX_DICE = 1000
"""For a whole command, including explosions, rerolls and repeats. A D66 is two dice, and a choice is one."""
MAX_RESULT = 10**12

_OPERATORS: frozendict[str, Callable[[int, int], int]] = frozendict(
    {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "%": operator.mod,
    }
)


def evaluate_command(command: syntax.Command, dice: Dice) -> results.RollResult:
    evaluator = _Evaluator(dice)
    outcomes = tuple(evaluator.evaluate_body(command.body) for _ in range(command.repeat_count))
    return results.RollResult(outcomes, command.is_secret, command.comment)


def _divide_integers(dividend: int, divisor: int, rounding: Rounding) -> int:
    match rounding:
        case Rounding.DOWN:
            return dividend // divisor
        case Rounding.UP:
            return -(-dividend // divisor)
        case Rounding.NEAREST:
            # A half rounds away from zero, unlike with `round`.
            magnitude = (2 * abs(dividend) + abs(divisor)) // (2 * abs(divisor))
            return magnitude if dividend * divisor > 0 else -magnitude


def _count_successes(pool: results.PoolResult, dice: tuple[results.Die, ...]) -> results.PoolResult:
    return replace(pool, dice=dice, value=sum(die.is_success for die in dice), counts_successes=True)


class _Evaluator:
    def __init__(self, dice: Dice) -> None:
        self._dice = dice
        self._roll_count = 0

    def evaluate_body(self, body: syntax.Total | syntax.SuccessCount | syntax.Choice) -> results.Outcome:
        match body:
            case syntax.Total():
                root = self._evaluate_node(body.root)
                if not (comparison := self._evaluate_comparison(body.comparison)):
                    return results.TotalResult(root)
                is_success = COMPARATORS[comparison.operator](root.value, comparison.target.value)
                return results.TotalResult(root, comparison, is_success)
            case syntax.SuccessCount():
                pools = tuple(map(self._evaluate_pool, body.pools))
                if comparison := self._evaluate_comparison(body.comparison):
                    selector = syntax.Selector(comparison.operator, comparison.target.value - body.bonus)
                    pools = tuple(_count_successes(pool, mark_successes(pool.dice, selector)) for pool in pools)
                return results.SuccessCountResult(pools, comparison, body.bonus)
            case syntax.Choice():
                remaining = list(body.options)
                chosen = tuple(remaining.pop(self._roll_face(len(remaining)) - 1) for _ in range(body.count))
                return results.ChoiceResult(body.options, chosen)

    def _evaluate_comparison(self, comparison: syntax.Comparison | None) -> results.ComparisonResult | None:
        if comparison is None:
            return None
        return results.ComparisonResult(comparison.operator, self._evaluate_node(comparison.target))

    def _evaluate_node(self, node: syntax.Node) -> results.NodeResult:
        match node:
            case syntax.Number():
                return results.NumberResult(value=node.value, label=node.label)
            case syntax.Negation():
                operand = self._evaluate_node(node.operand)
                return results.NegationResult(operand, value=-operand.value)
            case syntax.Group():
                operand = self._evaluate_node(node.operand)
                return results.GroupResult(operand, value=operand.value, label=node.label)
            case syntax.BinaryOperation():
                return self._evaluate_operation(node)
            case syntax.Pool():
                return self._evaluate_pool(node)

    def _evaluate_operation(self, node: syntax.BinaryOperation) -> results.BinaryOperationResult:
        left, right = self._evaluate_node(node.left), self._evaluate_node(node.right)
        if node.operator in "/%" and not right.value:
            raise UserError("dice.by_zero")
        if node.operator == "/":
            value = _divide_integers(left.value, right.value, node.rounding)
        else:
            value = _OPERATORS[node.operator](left.value, right.value)
        if abs(value) > MAX_RESULT:
            raise UserError("dice.big_result", limit=MAX_RESULT)
        return results.BinaryOperationResult(left, node.operator, right, node.rounding, value=value, label=node.label)

    def _evaluate_pool(self, pool: syntax.Pool) -> results.PoolResult:
        count, sides = self._evaluate_node(pool.count), self._evaluate_node(pool.sides)
        if count.value < 1 or sides.value < 1:
            raise UserError("dice.none")
        if sides.value > limits.MAX_NUMBER:
            raise UserError("dice.big_number", limit=limits.MAX_NUMBER)
        if pool.digit_order is None:
            roll_face = partial(self._roll_face, sides.value)
        else:
            roll_face = partial(self._roll_d66, pool.digit_order)
        dice = PoolRoller(pool, roll_face, sides.value).roll_dice(count.value)
        total = sum(die.value for die in dice if not die.is_dropped)
        result = results.PoolResult(
            count,
            sides,
            dice,
            pool.modifiers,
            pool.digit_order,
            pool.kind,
            pool.threshold,
            value=total,
            label=pool.label,
        )
        has_target = any(modifier.kind is ModifierKind.COUNT_SUCCESSES for modifier in pool.modifiers)
        return _count_successes(result, dice) if has_target else result

    def _roll_face(self, sides: int) -> int:
        self._roll_count += 1
        if self._roll_count > MAX_DICE:
            raise UserError("dice.too_many", limit=MAX_DICE)
        return self._dice.roll_total("roll", count=1, sides=sides)

    def _roll_d66(self, digit_order: DigitOrder) -> int:
        digits = [self._roll_face(6), self._roll_face(6)]
        if digit_order is not DigitOrder.AS_ROLLED:
            digits.sort(reverse=digit_order is DigitOrder.DESCENDING)
        return 10 * digits[0] + digits[1]
