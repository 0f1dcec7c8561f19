"""The entries read from one file, and resolution of the entry names in its cells."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from msgspec import json
from msgspec.structs import replace

from bot.formats.coercion import matches_phrase
from bot.formats.columns import COLLECTIONS, EntryKind
from bot.formats.import_result import NameReport, annotate_field
from bot.formats.uploads import check_unpacked_size
from bot.formats.validation import normalize_entry, normalize_entry_map
from bot.locales import Localizer
from rules.core import limits
from rules.core.enums import WeaponClass
from rules.core.errors import UserError
from rules.core.name_lists import NameSplitter
from rules.core.names import find_match, normalize_name
from rules.core.record import NamedRecord
from rules.model.catalogue import Catalogue, Encounter, get_builtin_catalogue
from rules.model.manoeuvre_authoring import list_shipped_manoeuvres
from rules.model.rulebook import Rulebook, get_standard_rulebook
from rules.model.sheet import Sheet, Weapon
from rules.model.weapon_classes import find_unused_fields

SEPARATORS = ",、，､;；/／\n"
_QUALIFIED_NAME = re.compile(r"(.+?)\s*[\[［]([^\[\]［］]+)[\]］]")
_FILE, _OWN_LIBRARY, _CATALOGUE, _SHARED = range(4)


@dataclass(frozen=True)
class NameSources:
    """The library entries that an importing user may name. `shared` is keyed by owner.

    If `is_npc_restricted`, naming a catalogue or shared NPC is refused, because the import would reveal its values.
    """

    own: Catalogue = field(default_factory=Catalogue)
    shared: Mapping[int, Catalogue] = field(default_factory=dict)
    is_npc_restricted: bool = False


class _Candidate(NamedTuple):
    """An entry that a name may refer to. `rank` is its source's precedence, lowest first."""

    entry: NamedRecord
    rank: int
    owner_id: int | None = None


def get_entries(catalogue: Catalogue, kind: EntryKind) -> tuple[Any, ...]:
    entries: tuple[Any, ...] = getattr(catalogue, COLLECTIONS[kind][0])
    return entries + catalogue.ready_made if kind == "npc" else entries


@cache
def _get_catalogue_entries(kind: EntryKind) -> tuple[NamedRecord, ...]:
    catalogue = get_builtin_catalogue()
    weapons = catalogue.weapons + get_standard_rulebook().ordinary.natural
    return get_entries(replace(catalogue, weapons=weapons, manoeuvres=list_shipped_manoeuvres()), kind)


def _split_qualifier(text: str) -> tuple[str, bool]:
    """Return `text` without a trailing `[catalogue]`, and whether it had one."""
    match = _QUALIFIED_NAME.fullmatch(text[: limits.MAX_TEXT_LENGTH])
    return (match[1], True) if match and matches_phrase(match[2], "import.catalogue_qualifier") else (text, False)


class EntryIndex:
    """Resolves a name in the file, then the user's library, then the catalogue, then other users' shared entries.

    `sword [catalogue]` is resolved in the catalogue alone. Exports use it, so they mean the same to every user.
    """

    def __init__(self, sources: NameSources | None = None, rules: Rulebook | None = None) -> None:
        self.rules = rules or get_standard_rulebook()
        self._sources = sources or NameSources()
        self._file_entries: dict[EntryKind, dict[str, NamedRecord]] = {kind: {} for kind in COLLECTIONS}
        self._resolved: dict[EntryKind, dict[str, _Candidate]] = {kind: {} for kind in COLLECTIONS}
        self._splitters: dict[EntryKind, tuple[NameSplitter, NameSplitter]] = {}
        self._encoded_size = 0
        self.report = NameReport()

    def add_entry(self, kind: EntryKind, entry: NamedRecord) -> None:
        """Normalize and add an `entry` of the file. Raise `UserError` if it is invalid or its name is a duplicate."""
        # A short name can refer to a large sheet, so the expanded size of a small file must be limited too.
        self._encoded_size += len(json.encode(entry))
        check_unpacked_size(self._encoded_size)
        entry = normalize_entry_map(normalize_entry(entry, self.rules))
        with annotate_field("name"):
            if self._file_entries[kind].setdefault(normalize_name(entry.name), entry) is not entry:
                raise UserError("file.twice", name=entry.name)
        self._resolved[kind].clear()
        self._splitters.pop(kind, None)
        for weapon in _generate_weapons(entry):
            if weapon.kind is WeaponClass.MELEE and find_unused_fields(weapon):
                self.report.melee_with_range.add(weapon.name)

    def find_entry(self, kind: EntryKind, text: str) -> Any:
        if text not in self._resolved[kind]:
            self._resolved[kind][text] = self._resolve_name(kind, text)
        return self._resolved[kind][text].entry

    def _resolve_name(self, kind: EntryKind, text: str) -> _Candidate:
        name, is_qualified = _split_qualifier(text)
        candidates = [
            candidate
            for candidate in self._generate_candidates(kind)
            if candidate.rank == _CATALOGUE or not is_qualified
        ]
        entries = ((candidate.entry.aliases, candidate) for candidate in candidates)
        try:
            match = find_match(name, entries, kind, lambda candidate: candidate.rank)
        except UserError as error:
            if error.reason == "unknown.nothing_like":
                raise UserError("file.unknown_name", suggested_action=None, **error.params) from None
            raise
        if kind == "npc" and match.rank >= _CATALOGUE and self._sources.is_npc_restricted:
            raise UserError("file.npc_restricted", name=match.entry.label)
        if match.owner_id is not None:
            self.report.shared.add((match.owner_id, match.entry.name))
        catalogue_keys = (normalize_name(alias) for entry in _get_catalogue_entries(kind) for alias in entry.aliases)
        if match.rank == _OWN_LIBRARY and normalize_name(name) in catalogue_keys:
            self.report.overriding.add(match.entry.name)
        return match

    def split_names(self, kind: EntryKind, text: str, extract_name: Callable[[str], str]) -> list[str]:
        """Split `text` into the longest names that exist. `extract_name` removes the suffix that `kind` may have."""
        if kind not in self._splitters:
            candidates = list(self._generate_candidates(kind))
            self._splitters[kind] = (
                NameSplitter(
                    (name for entry in self._file_entries[kind].values() for name in entry.aliases),
                    SEPARATORS,
                    extract_name,
                ),
                NameSplitter(
                    (name for candidate in candidates for name in candidate.entry.aliases),
                    SEPARATORS,
                    lambda item: _split_qualifier(extract_name(item))[0],
                ),
            )
        file_splitter, full_splitter = self._splitters[kind]
        # The file's entries come first here too: a library's `Boar, Giant` must not capture the file's two names.
        items = file_splitter.split(text)
        names = map(extract_name, items)
        is_complete = all(file_splitter.is_known(name) or _split_qualifier(name)[1] for name in names)
        return items if is_complete else full_splitter.split(text)

    def format_reference(self, kind: EntryKind, entry: NamedRecord, localizer: Localizer) -> str:
        """Return the name that refers to `entry` in an export, or an empty string if it has none."""
        name = entry.get_name(localizer.language)
        if self._file_entries[kind].get(normalize_name(entry.name)) == entry:
            return name
        return f"{name} [{localizer('import.catalogue_qualifier')}]" if entry in _get_catalogue_entries(kind) else ""

    def _generate_candidates(self, kind: EntryKind) -> Iterator[_Candidate]:
        yield from (_Candidate(entry, _FILE) for entry in self._file_entries[kind].values())
        yield from (_Candidate(entry, _OWN_LIBRARY) for entry in get_entries(self._sources.own, kind))
        yield from (_Candidate(entry, _CATALOGUE) for entry in _get_catalogue_entries(kind))
        for owner_id, library in self._sources.shared.items():
            yield from (_Candidate(entry, _SHARED, owner_id) for entry in get_entries(library, kind))

    def build_catalogue(self) -> Catalogue:
        collections: dict[str, Any] = {
            COLLECTIONS[kind][0]: tuple(entries.values()) for kind, entries in self._file_entries.items()
        }
        if not any(collections.values()):
            raise UserError("file.no_entries")
        return Catalogue(**collections)


def _generate_weapons(entry: NamedRecord) -> Iterator[Weapon]:
    match entry:
        case Weapon():
            yield entry
        case Sheet():
            yield from (item.weapon for item in entry.gear)
            yield from (weapon for form in entry.forms for weapon in form.natural)
        case Encounter():
            yield from (weapon for troop in entry.troops for weapon in _generate_weapons(troop.sheet))
