"""Parses `choice[a,b]`, `choice(a,b)` and `choice a b`."""

import re

from rules.core.errors import UserError
from rules.dice.expressions.scanner import Scanner
from rules.dice.expressions.syntax import Choice


def parse_choice(scanner: Scanner) -> Choice | None:
    if not (keyword := scanner.accept_token(r"\s*choice([0-9]*)")):
        return None
    if match := scanner.accept_token(r"\s*(?:\[([^\]]*)\]|\(((?:[^()]|\([^()]*\))*)\))"):
        start, end = match.span(1 if match[1] is not None else 2)
        option_pattern = "[^,]+" if "," in match[0] else "[^、]+"
    elif match := scanner.accept_token(r"\s+[^\s\[(][^#]*"):
        start, end = match.span()
        option_pattern = "[^,]+" if "," in match[0] else r"[^\s、]+"
    else:
        raise UserError("dice.choice_options")
    spans = (option.span() for option in re.compile(option_pattern).finditer(scanner.text, start, end))
    options = tuple(filter(None, (scanner.get_original(*span) for span in spans)))
    if len(options) < 2:
        raise UserError("dice.choice_options")
    count = int(keyword[1] or 1)
    if not 1 <= count <= len(options):
        raise UserError("dice.choice_count", limit=len(options))
    return Choice(options, count)
