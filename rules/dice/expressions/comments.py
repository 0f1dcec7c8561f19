"""Parses the text after an expression. Ignoring dice syntax there would give a wrong total, so it is refused."""

import re

from rules.core.errors import UserError
from rules.dice.expressions.scanner import Scanner

_WORD_START = r"(?<![a-z0-9])"
_NUMBER = r"[0-9]++(?![a-z])"
_ADVANTAGE = re.compile(
    rf"""
    {_WORD_START} (?: adv | dis | disadv ) (?![a-z0-9-])
    | (?<!\w) (?: 有利 | 不利 | (?:ディス)?アドバンテージ ) (?= で?(?!\w) )
    | {_WORD_START} (?:dis)?advantage (?![a-z0-9-])
    """,
    re.VERBOSE,
)
# Phrases in which "advantage" is an ordinary noun, or is negated.
_ADVANTAGE_IDIOM = re.compile(
    rf"""
    {_WORD_START} (?:
        (?: the | my | your | his | her | its | our | their | no | without | creat(?:e|es|ing) (?:\s+an)? )
        \s+ (?:dis)?advantage
      | (?: tak(?:e|es|ing) | took ) \s+ (?:full\s+)? advantage \s+ of
    )
    """,
    re.VERBOSE,
)
_OPERATOR_WORD = r"(?: plus | minus | times | (?:multiplied|divided) \s+ by )"
# Syntax anywhere in a comment.
_EMBEDDED_SYNTAX = re.compile(
    rf"""
    {_WORD_START} (?:
        s? (?: [0-9]*d[0-9%] | [0-9]+df?(?![a-z]) | [0-9]+[bru][0-9] )  # Dice.
      | (?: k[hl]? | [dp][hl] | r[aor] | m[ai] | x ) [<>=]* [0-9]        # A modifier or a repeat count.
      | k[hl] (?![a-z])
      | choice [0-9]* [\[(]
    )
    | (?: [+*%^<>=≧≥≦≤≠] | (?<![0-9])/ | {_WORD_START}- ) \s* \(? (?: {_NUMBER} | [0-9]*d[0-9%] )
    | {_WORD_START} {_OPERATOR_WORD} \s* \(? {_NUMBER}
    """,
    re.VERBOSE,
)
# Syntax at the start of a comment only: further on, `B2` and `max` are more probably words.
_LEADING_SYNTAX = re.compile(
    rf"""
      [!<>=≧≥≦≤≠)]
    | [^\w【「『]+ [0-9]++ (?!\w)                                         # An unknown operator and its operand.
    | (?: [0-9]+ | d ) (?: $ | [\s\#+*/%<>=(),.-] )                      # A second operand.
    | (?: [bcefprt] | c[efs] | i[er] | km | max | min | rep(?:eat)? | xo ) [<>=]* [0-9]
    | (?: [kpt] | [dp][hl] | r[ao]? | m[ai] ) \s* [<>=]* \s* [0-9]        # A modifier and a detached operand.
    | (?: max | min | e | ie | rr ) (?![a-z0-9'’.-])
    | (?: keep | drop | reroll | explode ) \s* (?: [0-9] | high | low | $ )
    | {_OPERATOR_WORD} \s+ (?: one | two | three | four | five | six | seven | eight | nine | ten ) (?![a-z-])
    | (?: プラス | マイナス | たす | 足す | ひく | 引く | かける | 掛ける | わる | 割る ) \s* [0-9]
    """,
    re.VERBOSE,
)


def _find_advantage(text: str) -> re.Match[str] | None:
    """Return the first word of `text` that requests advantage or disadvantage."""
    return _ADVANTAGE.search(_ADVANTAGE_IDIOM.sub(" ", text))


def contains_dice_syntax(text: str) -> bool:
    """Return whether normalized `text` would be refused as a comment."""
    return bool(_LEADING_SYNTAX.match(text) or _EMBEDDED_SYNTAX.search(text) or _find_advantage(text))


def parse_comment(scanner: Scanner) -> str:
    """Return the rest of the input. A comment follows `#` or a space, or starts with a non-ASCII character."""
    if scanner.accept_token(r"\s*#"):
        return scanner.get_original(scanner.index)
    first_character = scanner.text[scanner.index : scanner.index + 1].strip()
    if first_character and (first_character.isascii() or first_character.isnumeric()):
        raise scanner.build_syntax_error()
    scanner.accept_token(r"\s*")
    unmarked_text = scanner.text[scanner.index :].partition("#")[0]
    if match := _find_advantage(unmarked_text):
        raise UserError("dice.advantage", text=match[0])
    if match := _LEADING_SYNTAX.match(unmarked_text) or _EMBEDDED_SYNTAX.search(unmarked_text):
        raise UserError("dice.syntax_in_comment", text=scanner.get_excerpt(scanner.index + match.start()))
    return scanner.get_original(scanner.index)
