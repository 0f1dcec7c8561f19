"""Autocomplete for names and lists of names. A suggestion's label is its value, then any details after ` · `."""

from collections.abc import Callable, Iterable, Sequence

from bot.views.common.message import MAX_OPTIONS
from rules.core import names
from rules.core.name_lists import COMMAS, NameSplitter
from rules.core.names import NameEntry

MAX_VALUE_LENGTH = 100


def strip_label[T](text: str, entries: Iterable[NameEntry[T]]) -> str:
    """Return the name in a suggestion's label, which Discord sends instead of the value once a command is edited."""
    if " · " not in text:
        return text
    known_keys = {names.normalize_name(name) for aliases, _ in entries for name in aliases}
    parts = text.split(" · ")
    prefixes = (" · ".join(parts[:end]) for end in range(len(parts), 0, -1))
    return next((prefix for prefix in prefixes if names.normalize_name(prefix) in known_keys), text)


def create_splitter[T](
    entries: Sequence[NameEntry[T]], separators: str = COMMAS, extract_name: Callable[[str], str] = str
) -> NameSplitter:
    """Return a parser for lists of the names of `entries`, in which an item may be a whole label."""
    known_names = (name for aliases, _ in entries for name in aliases)
    return NameSplitter(known_names, separators, lambda item: strip_label(extract_name(item), entries))


def remove_shadowed_names[T](entries: Iterable[NameEntry[T]]) -> list[NameEntry[T]]:
    """Return `entries` without the names that an earlier entry has. An entry with no name left is dropped."""
    seen_keys: set[str] = set()
    result: list[NameEntry[T]] = []
    for aliases, value in entries:
        if unique_aliases := [name for name in aliases if names.normalize_name(name) not in seen_keys]:
            seen_keys.update(map(names.normalize_name, unique_aliases))
            result.append((unique_aliases, value))
    return result


def complete_name[T](query: str, entries: Sequence[NameEntry[T]], splitter: NameSplitter | None = None) -> dict[str, T]:
    """Return option values that complete `query`, best first, each with the entry that it ends in.

    With a `splitter`, `query` is a list, and every value parses back to the items from which it was built.
    """
    candidates = [(aliases, (aliases[0], value)) for aliases, value in entries]
    completions: dict[str, T] = {}
    for complete_items, partial_item in splitter.split_partial(query) if splitter else [([], query)]:
        items = [strip_label(item, entries).strip() for item in complete_items]
        for name, value in names.rank_matches(strip_label(partial_item, entries), candidates):
            if len(", ".join((*items, name))) > MAX_VALUE_LENGTH:
                continue
            if text := splitter.join([*items, name]) if splitter else name:
                completions.setdefault(text, value)
            if len(completions) == MAX_OPTIONS:
                return completions
    return completions
