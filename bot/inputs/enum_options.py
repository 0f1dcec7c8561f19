"""Parses enum members from their names in any language."""

from enum import StrEnum
from functools import cache

from bot.locales import Localizer, build_enum_entries
from rules.core import names
from rules.core.enums import Aim


@cache
def _index_members(enum_type: type[StrEnum]) -> dict[str, StrEnum]:
    return {
        names.normalize_name(name): member
        for aliases, member in reversed(build_enum_entries(enum_type))
        for name in aliases
    }


def parse_enum[E: StrEnum](text: str, enum_type: type[E], kind: str, localizer: Localizer) -> E:
    """Return the member of `enum_type` that matches `text`. `kind` names the type in an error."""
    if member := _index_members(enum_type).get(names.normalize_name(text)):
        return enum_type(member)
    return names.find_match(text, build_enum_entries(enum_type, localizer.language), kind)


def parse_aim(text: str | None, localizer: Localizer) -> Aim | None:
    """Return the aim that `text` names, ignoring the trailing modifier of a pasted suggestion."""
    if text is None:
        return None
    name, _, last_word = text.strip().rpartition(" ")
    return parse_enum(name if name and names.parse_integer(last_word) is not None else text, Aim, "part", localizer)
