"""The result of /roll: the total, then every die."""

from bot.locales import Localizer
from bot.views.common import outcome_style
from bot.views.common.text import append_remarks, escape_markdown, format_number, format_signed, get_utf16_length
from rules.dice.expressions import results
from rules.dice.expressions.syntax import Modifier, ModifierKind, PoolKind, Rounding

_SYMBOLS = frozendict({"-": "−", "*": "×", "/": "÷", ">=": "≥", "<=": "≤", "!=": "≠"})
_BREAK = "\0"
"""Marks where a line may wrap: outside all markup and before an operand. Users' text has no control characters."""
_LINE_WIDTH = 400
"""A long result is split between messages at the end of a line, so that no markup is cut."""


def render_roll(result: results.RollResult, localizer: Localizer) -> str:
    comment = _escape_text(result.comment)
    rendered = [_render_outcome(outcome, localizer) for outcome in result.outcomes]
    if len(rendered) > 1:
        heading = _join_fields(localizer("roll.repeats", count=len(rendered)), comment)
        lines = [f"{index}. {_join_fields(*fields)}" for index, fields in enumerate(rendered, start=1)]
    else:
        ((summary, details),) = rendered
        heading = _join_fields(summary or details, comment)
        lines = [details] if summary else []
    return "\n".join(map(_wrap_line, [f"🎲 {heading}", *lines]))


def get_roll_colour(result: results.RollResult) -> int:
    """Return the colour of success or failure for one total that was compared with a target, else the neutral one."""
    match result.outcomes:
        case [results.TotalResult() as outcome] if outcome.comparison:
            return outcome_style.get_success_colour(is_success=bool(outcome.is_success))
    return outcome_style.NEUTRAL_COLOUR


def _escape_text(text: str) -> str:
    return escape_markdown(" ".join(text.split()))


def _join_fields(*fields: str) -> str:
    return " · ".join(filter(None, fields))


def _wrap_line(line: str) -> str:
    lines: list[list[str]] = [[]]
    line_width = 0
    for segment in line.split(_BREAK):
        segment_width = get_utf16_length(segment)
        if line_width and line_width + segment_width > _LINE_WIDTH:
            lines.append([])
            line_width = 0
        lines[-1].append(segment)
        line_width += segment_width
    return "\n".join("".join(segments).rstrip() for segments in lines)


def _render_outcome(outcome: results.Outcome, localizer: Localizer) -> tuple[str, str]:
    """Return the summary, which is empty for dice that are only listed, and the details."""
    match outcome:
        case results.ChoiceResult():
            chosen = localizer.join_list(f"**{_escape_text(option)}**" for option in outcome.chosen)
            return chosen, localizer("roll.options", options=localizer.join_list(map(_escape_text, outcome.options)))
        case results.SuccessCountResult():
            summary = _summarize_pools(outcome, localizer)
            details = f" + {_BREAK}".join(_render_node(pool, localizer) for pool in outcome.pools)
            if outcome.bonus:
                details += f" {format_signed(outcome.bonus)}"
        case results.TotalResult(root=root):
            is_count = isinstance(root, results.PoolResult) and root.counts_successes
            summary = (
                localizer.pluralize("roll.successes", outcome.total)
                if is_count
                else f"**{format_number(outcome.total)}**"
            )
            if outcome.comparison:
                summary = _join_fields(summary, localizer("card.success" if outcome.is_success else "card.failure"))
            details = _render_node(root, localizer)
    if outcome.comparison:
        details += _render_operand(outcome.comparison.operator, outcome.comparison.target, localizer)
    return summary, details


def _summarize_pools(outcome: results.SuccessCountResult, localizer: Localizer) -> str:
    if outcome.comparison:
        return localizer.pluralize("roll.successes", outcome.total)
    if outcome.pools[0].kind is PoolKind.COMPOUNDING:
        return localizer(
            "roll.highest_and_total", highest=format_number(outcome.highest_value), total=format_number(outcome.total)
        )
    return ""


def _render_operand(operator: str, operand: results.NodeResult, localizer: Localizer) -> str:
    return f" {_SYMBOLS.get(operator, operator)} {_BREAK}{_render_node(operand, localizer)}"


def _render_node(node: results.NodeResult, localizer: Localizer) -> str:
    remarks = [_escape_text(node.label)] if node.label else []
    match node:
        case results.NumberResult():
            text = format_number(node.value)
        case results.NegationResult():
            text = f"−{_render_node(node.operand, localizer)}"
        case results.GroupResult():
            text = f"({_render_node(node.operand, localizer)})"
        case results.BinaryOperationResult():
            text = _render_node(node.left, localizer) + _render_operand(node.operator, node.right, localizer)
            if node.rounding is not Rounding.DOWN:
                remarks.insert(0, localizer.translate_enum(node.rounding))
        case results.PoolResult():
            text = _render_pool(node, localizer)
    return append_remarks(text, remarks, localizer)


def _render_pool(pool: results.PoolResult, localizer: Localizer) -> str:
    count, sides = _render_node(pool.count, localizer), _render_node(pool.sides, localizer)
    modifiers = "".join(map(_render_modifier, pool.modifiers))
    dice = f", {_BREAK}".join(map(_render_die, pool.dice))
    threshold = f"[{pool.threshold.operator}{pool.threshold.operand}]" if pool.threshold else ""
    return f"{count}{pool.kind}{sides}{pool.digit_order or ''}{threshold}{modifiers} [{dice}]"


def _render_modifier(modifier: Modifier) -> str:
    kind, selector = modifier.kind, modifier.selector
    if selector is None:
        return "!"
    prefix = "d" if kind is ModifierKind.DROP and selector.operator in ("h", "l") else kind
    is_implied = kind is ModifierKind.COUNT_SUCCESSES or (selector.operator == "=" and kind is not ModifierKind.KEEP)
    return f"{prefix}{'' if is_implied else selector.operator}{selector.operand}"


def _render_die(die: results.Die) -> str:
    faces = "" if die.faces == (die.value,) else f"+{_BREAK}".join(map(str, die.faces)) + "→"
    markup = "~~" if die.is_dropped else "**" if die.is_success else ""
    return f"{faces}{markup}{die.value}{'!' if die.is_exploded else ''}{markup}"
