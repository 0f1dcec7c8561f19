"""Parses the modifiers of a dice pool, such as `kh3`, `rr1` and `!`."""

import re
from typing import cast

from rules.core.errors import UserError
from rules.dice.expressions.scanner import Scanner, parse_integer
from rules.dice.expressions.syntax import Modifier, ModifierKind, Selector, SelectorOperator

_CONDITION = r"(?:[<>]=?|=)?[0-9]++"
_MODIFIER = "|".join(
    (
        r"max|min",
        r"[kd][hl][0-9]*+",
        r"(?:p|ro|ra)[hl][0-9]++",
        rf"(?:k|p|e|rr|ro|ra){_CONDITION}",
        r"(?:mi|ma|t)[0-9]++",
        # `!=` is a comparison. The other continuations mean different things in different dice rollers.
        r"!(?![!=<>0-9p])",
    )
)
# After whitespace, modifiers must be a whole word, or `2d6 khan` would keep the highest die.
# A lone `max`, `min` or `!` is ambiguous there: `1d6 min` may be minutes.
_DETACHED_MODIFIERS = rf"\s+(?!max|min|!)(?=(?:{_MODIFIER})++(?![a-wyz0-9]))"
_PARTS = re.compile(r"(?P<prefix>r[aor]|m[ai]|[a-z])(?P<operator>[hl<>=]*)(?P<operand>[0-9]*)")
_ALIASES = frozendict({"max": "kh1", "min": "kl1"})


def parse_modifiers(scanner: Scanner) -> tuple[Modifier, ...]:
    modifiers: list[Modifier] = []
    while True:
        scanner.accept_token(_DETACHED_MODIFIERS)
        if not (match := scanner.accept_token(_MODIFIER)):
            return tuple(modifiers)
        modifiers.append(_build_modifier(match[0]))


def parse_detached_modifiers(scanner: Scanner) -> tuple[Modifier, ...]:
    """Parse modifiers only if whitespace precedes them, as in `2d12+3 kh1`."""
    return parse_modifiers(scanner) if scanner.peek_token(_DETACHED_MODIFIERS) else ()


def _build_modifier(text: str) -> Modifier:
    if text == "!":
        return Modifier(ModifierKind.EXPLODE)
    parts = _PARTS.fullmatch(_ALIASES.get(text, text))
    assert parts
    kind = ModifierKind.DROP if parts["prefix"] == "d" else ModifierKind(parts["prefix"])
    default_operator = {ModifierKind.KEEP: "h", ModifierKind.COUNT_SUCCESSES: ">="}.get(kind, "=")
    operator = cast(SelectorOperator, parts["operator"] or default_operator)
    selector = Selector(operator, parse_integer(parts["operand"] or "1"))
    if kind is ModifierKind.KEEP and selector.operator in ("h", "l") and not selector.operand:
        raise UserError("dice.keep")
    return Modifier(kind, selector)
