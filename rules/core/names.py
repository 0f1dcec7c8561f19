"""Normalization, matching and numbering of user-entered names."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count

lazy from rapidfuzz import process

from rules.core import limits
from rules.core.errors import UserError

type NameEntry[T] = tuple[Sequence[str], T]
"""A value's names, starting with its display name, and the value."""

_MAX_SUGGESTIONS = 5
_DASHES = str.maketrans(dict.fromkeys("−ー‐‑‒–—―", "-"))
_HIRAGANA_TO_KATAKANA = {code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ") + 1)}
_SPACING = re.compile(r"[\s_\u200b-\u200d\ufe0f\u3164\u1160\u2800]+")
# Control and direction characters would break a line or reverse the text that follows a name.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]+")
_PUNCTUATION_VARIANTS = str.maketrans(
    {**dict.fromkeys("’‘ʼʻ`´′", "'"), **dict.fromkeys("“”„", '"'), **dict.fromkeys("、､", ",")}
)
# These letters have no Unicode decomposition.
_LETTER_VARIANTS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
_ACCENTS = re.compile(r"(?<=[a-zα-ω])[\u0300-\u036f]+")
_INTEGER = re.compile(r"[+-]?(?:[0-9]{1,12}|[0-9]{1,3}(?:,[0-9]{3}){1,3})")


def normalize_characters(text: str) -> str:
    """Return `text` stripped, with full-width forms and dash variants replaced by ASCII.

    Use the result for parsing only: it converts ＠ and ＊ to characters that Discord interprets.
    """
    return unicodedata.normalize("NFKC", text).translate(_DASHES).strip()


@lru_cache(maxsize=16384)
def normalize_name(text: str) -> str:
    """Return the key for exact matching. It is stored in the database, so its results must never change."""
    return _SPACING.sub("", normalize_characters(text).casefold().translate(_HIRAGANA_TO_KATAKANA))


@lru_cache(maxsize=16384)
def normalize_name_loosely(text: str) -> str:
    """Return `normalize_name(text)` without accents and typographic punctuation. Japanese voicing marks are kept."""
    decomposed = unicodedata.normalize("NFD", normalize_name(text.translate(_PUNCTUATION_VARIANTS)))
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed.translate(_LETTER_VARIANTS)))


def parse_integer(text: str) -> int | None:
    """Return the integer that `text` represents, or None if it is not an integer."""
    text = normalize_characters(text)
    return int(text.replace(",", "")) if _INTEGER.fullmatch(text) else None


def replace_unprintable(text: str) -> str:
    """Return `text` with each run of control characters, including line breaks, replaced by a space."""
    return _UNPRINTABLE.sub(" ", text)


def sanitize_text(text: str, limit: int = limits.MAX_NAME_LENGTH) -> str:
    """Return `text` on one line without control characters. Raise `UserError` if it is blank or exceeds `limit`."""
    text = replace_unprintable(text).strip()
    if len(text) > limit:
        raise UserError("text.too_long", length=len(text), limit=limit)
    if not normalize_name(text):
        raise UserError("text.blank")
    return text


def find_match[T](
    text: str, entries: Iterable[NameEntry[T]], kind: str, get_rank: Callable[[T], int] = lambda _: 0
) -> T:
    """Return the exact match, else the only loose match, else the only prefix match.

    Among loose or prefix matches, only those with the lowest `get_rank` count. If there is no single match,
    raise a `UserError` with suggestions. `kind` names the type of entry in its message.
    """
    key, loose_key = (
        normalize_name(text[: limits.MAX_TEXT_LENGTH]),
        normalize_name_loosely(text[: limits.MAX_TEXT_LENGTH]),
    )
    candidates = list(entries)
    for names, value in candidates:
        if key in map(normalize_name, names):
            return value
    matches = [entry for entry in candidates if loose_key in map(normalize_name_loosely, entry[0])]
    if key and not matches:
        matches = [
            entry
            for entry in candidates
            if any(normalize_name_loosely(name).startswith(loose_key) for name in entry[0])
        ]
        if key != loose_key:
            # An accent that the user did type narrows the prefix.
            matches = [
                entry for entry in matches if any(normalize_name(name).startswith(key) for name in entry[0])
            ] or matches
    lowest_rank = min((get_rank(value) for _, value in matches), default=0)
    if len(preferred := [value for _, value in matches if get_rank(value) == lowest_rank]) == 1:
        return preferred[0]
    suggestions = [names[0] for names, _ in matches or _find_similar_entries(loose_key, candidates)]
    reason = "ambiguous" if matches else "unknown" if suggestions else "unknown.nothing_like"
    raise UserError(
        reason, kind=kind, text=text[: 2 * limits.MAX_NAME_LENGTH], suggestions=suggestions[:_MAX_SUGGESTIONS]
    )


def rank_matches[T](text: str, entries: Iterable[NameEntry[T]]) -> list[T]:
    """Return the values of `entries` that match the incomplete `text`, best match first."""
    key, loose_key = (
        normalize_name(text[: limits.MAX_TEXT_LENGTH]),
        normalize_name_loosely(text[: limits.MAX_TEXT_LENGTH]),
    )
    if not key:
        return [value for _, value in entries]
    candidates = list(entries)

    def score_name(name: str) -> int:
        loose_name = normalize_name_loosely(name)
        return -2 if normalize_name(name) == key else -1 if loose_name == loose_key else loose_name.index(loose_key)

    matches = [
        (min(scores), value)
        for names, value in candidates
        if (scores := [score_name(name) for name in names if loose_key in normalize_name_loosely(name)])
    ]
    matches.sort(key=lambda match: match[0])
    return [value for _, value in matches] or [value for _, value in _find_similar_entries(loose_key, candidates)]


def _find_similar_entries[T](loose_key: str, entries: Sequence[NameEntry[T]]) -> list[NameEntry[T]]:
    """Return the entries with a name that fuzzily matches `loose_key`, most similar first."""
    names = {
        (index, name): normalize_name_loosely(name) for index, (aliases, _) in enumerate(entries) for name in aliases
    }
    matches = process.extract(loose_key, names, limit=_MAX_SUGGESTIONS, score_cutoff=65)
    return [entries[index] for index in dict.fromkeys(key[0] for _, _, key in matches)]


def generate_unique_names(base: str, taken_names: Iterable[str], *, is_numbered: bool) -> Iterator[str]:
    """Yield names that are not in `taken_names`: `base` followed by each unused number.

    The first name is `base` alone, unless `is_numbered` is true or `base` or `base 1` is taken.
    """
    used_keys = set(map(normalize_name, taken_names))
    is_base_taken = normalize_name(base) in used_keys
    if not (is_numbered or is_base_taken or normalize_name(f"{base} 1") in used_keys):
        yield base
    for number in count(2 if is_base_taken else 1):
        if normalize_name(name := f"{base} {number}") not in used_keys:
            yield name
