"""Parses durations as people type them, in English and Japanese."""

import math
import re
from fractions import Fraction

from rules.core.errors import UserError
from rules.core.names import normalize_characters

_OFF_WORDS = ("0", "off", "none", "no", "never", "なし", "無し", "オフ", "無制限")
_SECONDS_BY_UNIT = frozendict(
    (unit, seconds)
    for units, seconds in (
        ("s sec secs second seconds 秒 秒間", 1),
        ("m min mins minute minutes 分 分間", 60),
        ("h hr hrs hour hours 時間", 3600),
        ("d day days 日 日間", 86400),
        ("w wk week weeks 週 週間", 604800),
    )
    for unit in units.split()
)
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_NUMBERS_BY_WORD = frozendict(
    {word: str(number) for number, word in enumerate(_NUMBER_WORDS, 1)}
    | {"a": "1", "an": "1", "half a": "0.5", "half an": "0.5"}
)
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(sorted(_NUMBERS_BY_WORD, key=len, reverse=True))})\b")
_KANJI_DIGITS = "〇一二三四五六七八九"
_KANJI_NUMBER = re.compile(r"([一二三四五六七八九]?十)([一二三四五六七八九]?)|[一二三四五六七八九]")
_UNIT_PATTERN = "|".join(sorted(_SECONDS_BY_UNIT, key=len, reverse=True))
_TERM = re.compile(
    rf"\s*([0-9]{{1,7}}(?:\.[0-9]{{1,3}})?|半)\s*({_UNIT_PATTERN})(?![a-z])(半| and 1 half)?\s*(?:[,、と]|and\b)?"
)
_OMITTED_MINUTES = re.compile(r"(?<=[0-9]h)[0-9]{2}$")
_ECHO_LENGTH = 40


def parse_duration(text: str) -> int:
    """Return `text` in seconds, or 0 if it means "off". A number without a unit raises `UserError`."""
    normalized = " ".join(normalize_characters(text).casefold().split())
    if normalized in _OFF_WORDS:
        return 0
    normalized = _NUMBER_WORD.sub(lambda match: _NUMBERS_BY_WORD[match[0]], normalized)
    normalized = _OMITTED_MINUTES.sub(r"\g<0>m", _KANJI_NUMBER.sub(_convert_kanji_number, normalized))
    seconds, index = Fraction(0), 0
    while not index or index < len(normalized):
        if (term := _TERM.match(normalized, index)) is None:
            raise UserError("duration.unreadable", text=text[:_ECHO_LENGTH])
        count = Fraction(1, 2) if term[1] == "半" else Fraction(term[1])
        seconds += (count + Fraction(bool(term[3]), 2)) * _SECONDS_BY_UNIT[term[2]]
        index = term.end()
    return math.ceil(seconds)


def _convert_kanji_number(match: re.Match[str]) -> str:
    if not match[1]:
        return str(_KANJI_DIGITS.index(match[0]))
    return f"{_KANJI_DIGITS.index(match[1][:-1] or '一')}{_KANJI_DIGITS.index(match[2] or '〇')}"
