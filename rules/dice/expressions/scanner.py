"""Matches tokens against the normalized text of an expression, and returns users' text from the original."""

import re
import unicodedata
from itertools import pairwise
from string import ascii_letters, digits

from rules.core import limits, names
from rules.core.errors import UserError

_SYMBOLS = frozendict({"×": "*", "÷": "/"})
_LONG_VOWEL_MARKS = "ーｰ"
_EXCERPT_LENGTH = 20


def _normalize_character(previous: str, character: str) -> str:
    """Return exactly one character, so that an index is valid in both the normalized and the original text."""
    # After kana, ー is part of a word and not a minus sign.
    if character in _LONG_VOWEL_MARKS and unicodedata.category(previous) in ("Lo", "Lm"):
        return character
    normalized = names.normalize_characters(character) or " "
    # A superscript or circled digit would otherwise join the number before it.
    if len(normalized) > 1 or unicodedata.category(character) == "No":
        return character
    return normalized.lower() if normalized.isascii() else _SYMBOLS.get(normalized, normalized)


def parse_integer(text: str) -> int:
    if int(text) > limits.MAX_NUMBER:
        raise UserError("dice.big_number", limit=limits.MAX_NUMBER)
    return int(text)


class Scanner:
    """A cursor at `index` in `text`, which is the input in lower case with full-width forms replaced."""

    def __init__(self, original: str) -> None:
        self._original = original
        self.text = "".join(_normalize_character(*pair) for pair in pairwise(f" {original}"))
        self.index = 0

    def peek_token(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self.text, self.index)

    def accept_token(self, pattern: str) -> re.Match[str] | None:
        """Advance past `pattern` if it matches at `index`. Whitespace is skipped only where `pattern` says so."""
        if match := self.peek_token(pattern):
            self.index = match.end()
        return match

    def get_original(self, start: int, end: int | None = None) -> str:
        """Return a slice of the input as typed, on one line, or an empty string if none of it is visible."""
        try:
            return names.sanitize_text(self._original[start:end], limits.MAX_TEXT_LENGTH)
        except UserError:
            return ""

    def get_excerpt(self, index: int) -> str:
        """Return the input from `index` for an error message, extended left so that it splits no word or number."""
        if self.text[index : index + 1].isalnum():
            index = len(self.text[:index].rstrip(ascii_letters + digits))
        return self.get_original(index)[:_EXCERPT_LENGTH]

    def build_syntax_error(self) -> UserError:
        excerpt = self.get_excerpt(self.index)
        return UserError("dice.unreadable", text=excerpt) if excerpt else UserError("dice.unfinished")
