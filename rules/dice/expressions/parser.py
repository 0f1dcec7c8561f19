"""A recursive-descent parser from the text of a dice expression to its syntax tree.

    command  = ["s"] [repeat ["s"]] (choice | ["c"] sum [comparator sum] ["@" limit] {modifier}) [comment]
    repeat   = ("x" | "rep" | "repeat") integer | integer "#"
    choice   = "choice" [integer] options
    sum      = product {("+" | "-") product}
    product  = unary {("*" | "x" | "%") unary | ("/" | "//") unary [rounding] {label}}
    unary    = ("+" | "-") unary | (pool | atom) {label}
    pool     = [atom] "d" [atom | "%" | "66" [order]] {modifier}
             | atom ("b" atom | ("r" | "u") atom ["[" limit "]"]) {modifier}
    limit    = [comparator] integer
    atom     = integer | "(" sum ")"

Whitespace is significant, since it separates the comment, so tokens are matched on demand and not in advance.
"""

import re
from typing import cast

from msgspec.structs import replace

from rules.core import limits
from rules.core.errors import UserError
from rules.dice.expressions.choices import parse_choice
from rules.dice.expressions.comments import contains_dice_syntax, parse_comment
from rules.dice.expressions.modifiers import parse_detached_modifiers, parse_modifiers
from rules.dice.expressions.scanner import Scanner, parse_integer
from rules.dice.expressions.success_counts import build_success_count
from rules.dice.expressions.syntax import (
    ArithmeticOperator,
    BinaryOperation,
    Command,
    Comparison,
    ComparisonOperator,
    DigitOrder,
    Group,
    Modifier,
    ModifierKind,
    Negation,
    Node,
    Number,
    Pool,
    PoolKind,
    Rounding,
    Selector,
    SuccessCount,
    Total,
)

MAX_DEPTH = 10
MAX_MODIFIERS = 10
MAX_REPEATS = 100
MAX_REPEATED_LENGTH = 2000
"""Bounds the repeat count times the expression's length, and so the work and output that use no dice."""

_COMPARATORS: frozendict[str, ComparisonOperator] = frozendict(
    {
        **dict.fromkeys((">=", "=>", "≧", "≥"), ">="),
        **dict.fromkeys(("<=", "=<", "≦", "≤"), "<="),
        **dict.fromkeys(("!=", "<>", "≠"), "!="),
        **dict.fromkeys(("==", "="), "="),
        ">": ">",
        "<": "<",
    }
)
_OPERATOR_ALIASES = frozendict({"x": "*", "//": "/"})
_ROUNDINGS = frozendict({"f": Rounding.DOWN, "u": Rounding.UP, "c": Rounding.UP, "r": Rounding.NEAREST})
_DIGIT_ORDERS = frozendict({"a": DigitOrder.ASCENDING, "s": DigitOrder.ASCENDING, "d": DigitOrder.DESCENDING})
_THRESHOLD_KINDS = frozenset((PoolKind.EXPLODING, PoolKind.COMPOUNDING))
_SECRECY_PREFIX = r"\s*s\s*(?=[0-9(+-]|[cdx]|rep)"
_REPEAT = r"\s*(?:(?:x|rep|repeat)([0-9]+)\s|([0-9]+)\s*#)"
_THRESHOLD = rf"({'|'.join(_COMPARATORS)})?([0-9]+)"
_WORD = r"[^\W0-9_]+"


def parse_command(text: str) -> Command:
    if len(text) > limits.MAX_TEXT_LENGTH:
        raise UserError("dice.too_long", length=len(text), limit=limits.MAX_TEXT_LENGTH)
    scanner = Scanner(text)
    if not scanner.text.strip():
        raise UserError("dice.empty")
    is_secret = bool(scanner.accept_token(_SECRECY_PREFIX))
    repeat_count = 1
    if match := scanner.accept_token(_REPEAT):
        repeat_count = int(match[1] or match[2])
        is_secret |= bool(scanner.accept_token(_SECRECY_PREFIX))
        if not 1 <= repeat_count <= MAX_REPEATS or scanner.peek_token(_REPEAT):
            raise UserError("dice.repeat_count", limit=MAX_REPEATS)
    body_start = scanner.index
    body = parse_choice(scanner) or _ExpressionParser(scanner).parse_body()
    if repeat_count * (scanner.index - body_start) > MAX_REPEATED_LENGTH:
        raise UserError("dice.repeat_length", count=repeat_count, limit=MAX_REPEATED_LENGTH // repeat_count)
    return Command(body, repeat_count, is_secret, parse_comment(scanner))


def _add_modifiers(node: Node, modifiers: tuple[Modifier, ...]) -> Node:
    """Return `node` with `modifiers` appended to those of each pool in it."""
    match node:
        case Number():
            return node
        case Negation() | Group():
            return replace(node, operand=_add_modifiers(node.operand, modifiers))
        case BinaryOperation():
            return replace(node, left=_add_modifiers(node.left, modifiers), right=_add_modifiers(node.right, modifiers))
        case Pool():
            combined = node.modifiers + modifiers
            if len(combined) > MAX_MODIFIERS:
                raise UserError("dice.too_many_modifiers", limit=MAX_MODIFIERS)
            target_count = sum(modifier.kind is ModifierKind.COUNT_SUCCESSES for modifier in combined)
            max_target_count = 1 if node.kind is PoolKind.SUMMED else 0
            if target_count > max_target_count:
                raise UserError("dice.two_targets")
            return replace(node, modifiers=combined)


class _ExpressionParser:
    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._pool_kinds: list[PoolKind] = []
        self._thresholds: list[tuple[ComparisonOperator | None, int]] = []
        self._has_bare_label = False

    def parse_body(self) -> Total | SuccessCount:
        scanner = self._scanner
        scanner.accept_token(r"\s*c(?=\s*[0-9(+-])")
        root, comparison = self._parse_sum(0), None
        root_pool_count = len(self._pool_kinds)
        if match := scanner.accept_token(rf"\s*({'|'.join(_COMPARATORS)})"):
            comparison = Comparison(_COMPARATORS[match[1]], self._parse_sum(0))
        if not _THRESHOLD_KINDS.isdisjoint(self._pool_kinds):
            self._parse_threshold(f"@{_THRESHOLD}")
        modifiers_start = scanner.index
        if modifiers := parse_detached_modifiers(scanner):
            if not root_pool_count == len(self._pool_kinds) == 1:
                raise UserError("dice.detached_modifier", text=scanner.get_excerpt(modifiers_start))
            root = _add_modifiers(root, modifiers)
        if set(self._pool_kinds) <= {PoolKind.SUMMED}:
            return Total(root, comparison)
        if set(self._pool_kinds[root_pool_count:]) - {PoolKind.SUMMED}:
            raise UserError("dice.mixed_pools")
        # As in BCDice, a threshold of `R` dice with no operator takes the comparison's.
        default_operator = comparison.operator if comparison and PoolKind.EXPLODING in self._pool_kinds else ">="
        thresholds = [Selector(operator or default_operator, operand) for operator, operand in self._thresholds]
        return build_success_count(root, comparison, thresholds)

    def _parse_threshold(self, pattern: str) -> None:
        if match := self._scanner.accept_token(pattern):
            self._thresholds.append((_COMPARATORS.get(match[1]), parse_integer(match[2])))

    def _parse_sum(self, depth: int) -> Node:
        node = self._parse_product(depth)
        while match := self._scanner.accept_token(r"\s*([+-])"):
            node = BinaryOperation(node, cast(ArithmeticOperator, match[1]), self._parse_product(depth))
        return node

    def _parse_product(self, depth: int) -> Node:
        scanner = self._scanner
        node = self._parse_unary(depth)
        while match := scanner.accept_token(r"\s*(//|[*/%]|x(?=\s*[0-9(]))"):
            operator = cast(ArithmeticOperator, _OPERATOR_ALIASES.get(match[1], match[1]))
            node = BinaryOperation(node, operator, self._parse_unary(depth))
            if operator != "/":
                continue
            if suffix := scanner.accept_token(r"[fucr](?![a-wyz])"):
                node = self._parse_label(replace(node, rounding=_ROUNDINGS[suffix[0]]))
            elif scanner.peek_token(r"\s+[fucr](?!\w)"):
                raise UserError("dice.syntax_in_comment", text=scanner.get_excerpt(scanner.index))
        return node

    def _parse_unary(self, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise UserError("dice.too_deep", limit=MAX_DEPTH)
        self._scanner.accept_token(r"\s*")
        if sign := self._scanner.accept_token("[+-]"):
            operand = self._parse_unary(depth + 1)
            return Negation(operand) if sign[0] == "-" else operand
        first_pool_index = len(self._pool_kinds)
        atom = self._parse_atom(depth)
        node = self._parse_pool(atom, depth, first_pool_index) or atom
        if node is None:
            raise self._scanner.build_syntax_error()
        return self._parse_label(node)

    def _parse_atom(self, depth: int) -> Node | None:
        if match := self._scanner.accept_token("[0-9]+"):
            return Number(parse_integer(match[0]))
        if not self._scanner.accept_token(r"\("):
            return None
        operand = self._parse_sum(depth + 1)
        if not self._scanner.accept_token(r"\s*\)"):
            raise self._scanner.build_syntax_error()
        return Group(operand)

    def _parse_pool(self, count: Node | None, depth: int, first_pool_index: int) -> Node | None:
        """`first_pool_index` is the number of pools parsed before `count`."""
        scanner = self._scanner
        if not (letter := scanner.accept_token("d" if count is None else "d|[bru](?=[0-9(])")):
            return None
        kind = PoolKind(letter[0])
        sides = Number(100) if scanner.accept_token("%") else self._parse_atom(depth) or Number(6)
        if any(inner_kind is not PoolKind.SUMMED for inner_kind in self._pool_kinds[first_pool_index:]):
            raise UserError("dice.mixed_pools")
        digit_order = None
        if kind is PoolKind.SUMMED and sides == Number(66):
            suffix = scanner.accept_token("[ans]|d(?![hl])")
            digit_order = _DIGIT_ORDERS.get(suffix[0] if suffix else "", DigitOrder.AS_ROLLED)
        if kind in _THRESHOLD_KINDS:
            self._parse_threshold(rf"\[{_THRESHOLD}\]")
        self._pool_kinds.append(kind)
        pool = Pool(count or Number(1), sides, digit_order=digit_order, kind=kind)
        return _add_modifiers(pool, parse_modifiers(scanner))

    def _parse_label(self, node: Node) -> Node:
        scanner = self._scanner
        labels = []
        while match := scanner.accept_token(r"\s*\[([^\[\]]*)\]"):
            # `2d6[>=5]` and `1d20 [+1d4]` are syntax of other dice rollers, not names.
            if re.fullmatch(r"[\s<>=+*/.-]*d?[0-9][\s0-9d<>=+*/.%-]*", match[1]):
                raise UserError("dice.syntax_in_comment", text=scanner.get_excerpt(match.start()))
            labels.append(scanner.get_original(*match.span(1)))
        # One word is a label if more dice are added after it, or if it ends an expression that is labelled so.
        follower = r"\s*\+\s*[0-9]*d[0-9%]" + (r"|\s*$" if self._has_bare_label else "")
        match = scanner.peek_token(rf"\s+({_WORD})(?={follower})")
        if match and not contains_dice_syntax(match[1]):
            self._has_bare_label = True
            scanner.index = match.end()
            labels.append(scanner.get_original(*match.span(1)))
        return replace(node, label=" ".join(filter(None, labels))) if labels else node
