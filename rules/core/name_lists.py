"""Splitting and joining lists of names, where a name may itself contain a separator."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from rules.core.errors import UserError
from rules.core.names import normalize_name_loosely

COMMAS = ",、，､"
MAX_SEPARATORS = 1000
_JOINERS = (", ", ",, ", ",,, ")


class _Parse(NamedTuple):
    """A parse of a suffix of the list. A lower cost, `(unknown_count, item_count)`, is better."""

    cost: tuple[int, int]
    items: tuple[str, ...]


class NameSplitter:
    """A list parser for one set of `known_names`.

    `separators` are the characters that end an item. `extract_name` removes an item's suffix, such as the count in
    `Boar, Giant x2`. A doubled comma separates two names that would otherwise be read as one.
    """

    def __init__(
        self, known_names: Iterable[str], separators: str = COMMAS, extract_name: Callable[[str], str] = str
    ) -> None:
        self._separator = re.compile(f"[{re.escape(separators)}]")
        self._extract_name = extract_name
        self._keys = set(map(normalize_name_loosely, known_names))
        self._compound_keys = [key for key in self._keys if self._separator.search(key)]
        self._key_prefixes = {
            key[: match.start()] for key in self._compound_keys for match in self._separator.finditer(key)
        }

    def is_known(self, name: str) -> bool:
        return normalize_name_loosely(name) in self._keys

    def is_list(self, text: str) -> bool:
        """Return whether every item of `text` is a known name. An ambiguous list counts."""
        try:
            return all(map(self.is_known, self.split(text)))
        except UserError:
            return True

    def split(self, text: str) -> list[str]:
        """Return the non-blank items of `text`, stripped, taking the longest known names.

        An unknown item, such as a prefix, ends at the next separator. Two equally good parses raise a `UserError`.
        """
        if self._separator.subn("", text, count=MAX_SEPARATORS + 1)[1] > MAX_SEPARATORS:
            raise UserError("name_list.too_long", limit=MAX_SEPARATORS)
        ends = [*(match.start() for match in self._separator.finditer(text)), len(text)]
        # Dynamic programming from the right: for each token index, up to two distinct parses of the lowest cost.
        best = {len(ends): [_Parse((0, 0), ())]}
        for index in reversed(range(len(ends))):
            parses = {
                _Parse((rest.cost[0] + is_unknown, rest.cost[1] + 1), (item, *rest.items) if item else rest.items)
                for item, is_unknown, next_index in self._generate_items(text, ends, index)
                for rest in best[next_index]
            }
            lowest_cost = min(parse.cost for parse in parses)
            best[index] = sorted(parse for parse in parses if parse.cost == lowest_cost)[:2]
        first, *others = best[0]
        if others:
            raise UserError("name_list.ambiguous", first=" + ".join(first.items), second=" + ".join(others[0].items))
        return list(first.items)

    def _generate_items(self, text: str, ends: Sequence[int], index: int) -> Iterator[tuple[str, bool, int]]:
        """Yield each item that can start at token `index`, whether it is unknown, and the index of the next token."""
        start = ends[index - 1] + 1 if index else 0
        for last_index in range(index, len(ends)):
            item = text[start : ends[last_index]].strip()
            is_unknown = bool(item) and not (self.is_known(item) or self.is_known(self._extract_name(item)))
            if last_index == index or not is_unknown:
                yield item, is_unknown, last_index + 1
            if normalize_name_loosely(item) not in self._key_prefixes:
                return

    def join(self, items: Sequence[str]) -> str | None:
        """Return a text that `split` parses as exactly `items`, or None if there is none."""
        for joiner in _JOINERS:
            with suppress(UserError):
                if self.split(text := joiner.join(items)) == list(items):
                    return text
        return None

    def split_partial(self, text: str) -> Iterator[tuple[list[str], str]]:
        """Yield each parse of incomplete `text` as its finished items and the unfinished one, longest first."""
        starts = [0, *(match.end() for match in self._separator.finditer(text))]
        for start in starts:
            prefix = normalize_name_loosely(text[start:])
            if start == starts[-1] or any(key.startswith(prefix) for key in self._compound_keys):
                with suppress(UserError):
                    yield self.split(text[: max(start - 1, 0)]), text[start:]
