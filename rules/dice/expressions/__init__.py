"""Dice expressions for /roll, such as `3d6+2`, `4d6kh3` or `x3 2D>=7 to climb`. docs/dice.md lists the syntax."""

from rules.dice.expressions.evaluator import evaluate_command
from rules.dice.expressions.parser import parse_command
from rules.dice.expressions.results import RollResult
from rules.dice.sources import Dice


def roll_expression(text: str, dice: Dice) -> RollResult:
    """Parse `text` and evaluate it with `dice`. Raise `UserError` if it is invalid or exceeds a limit."""
    return evaluate_command(parse_command(text), dice)
