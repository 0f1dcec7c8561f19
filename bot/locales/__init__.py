"""Message catalogs for each language.

A language is a directory of TOML files. A phrase's key is its table and its name (`part.left_arm`), and `{braces}` mark
its placeholders. `[alias]` tables hold comma-separated alternatives that users may type for a phrase.
"""

import re
import tomllib
from collections.abc import Iterable
from enum import StrEnum
from functools import cache, lru_cache
from importlib.resources import files

from rules.core.enums import Aim
from rules.core.names import NameEntry

LANGUAGES = ("en", "ja")


class Localizer:
    """The phrases of one language. Call it with a key and placeholder values to get the formatted phrase."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.phrases: dict[str, str] = {}
        for file in files(__name__).joinpath(language).iterdir():
            for table, phrases in tomllib.loads(file.read_text(encoding="utf-8")).items():
                for name, phrase in phrases.items():
                    if self.phrases.setdefault(f"{table}.{name}", phrase) is not phrase:
                        raise ValueError(f"{table}.{name} is defined twice in {language}")

    def __call__(self, key: str, /, **params: object) -> str:
        return self.phrases[key].format_map(params) if params else self.phrases[key]

    def __contains__(self, key: str) -> bool:
        return key in self.phrases

    def translate_enum(self, member: StrEnum) -> str:
        return self.phrases[get_enum_key(member)]

    def pluralize(self, key: str, count: int, /, **params: object) -> str:
        """Format the phrase `key` for `count`, using `key.one` if `count` is 1 and the language defines it."""
        singular_key = f"{key}.one"
        return self(singular_key if count == 1 and singular_key in self.phrases else key, count=count, **params)

    def join_list(self, items: Iterable[str]) -> str:
        return self.phrases["joiner.list"].join(items)


@cache
def get_localizer(language: str) -> Localizer:
    return Localizer(language)


def get_language(locale: str) -> str:
    """Return the supported language for a Discord `locale`."""
    return "ja" if locale.startswith("ja") else "en"


@cache
def _get_table_name(enum_type: type[StrEnum]) -> str:
    """Return the locale table of `enum_type`: its class name in snake case."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", enum_type.__name__).lower()


@lru_cache(maxsize=None, typed=True)
def get_enum_key(member: StrEnum) -> str:
    """Return the phrase key of `member`, such as `damage_type.cutting`. An aim at a part uses that part's key."""
    if isinstance(member, Aim) and member.part and not member.slit:
        member = member.part
    return f"{_get_table_name(type(member))}.{member}"


@cache
def get_aliases(key: str, language: str = "en") -> tuple[str, ...]:
    """Return every accepted input for the phrase `key` in any language, starting with the phrase in `language`."""
    localizers = [get_localizer(code) for code in sorted(LANGUAGES, key=lambda code: code != language)]
    phrases = [localizer(key) for localizer in localizers]
    aliases = [*localizer.phrases.get(f"alias.{key}", "").split(",") for localizer in localizers]
    return tuple(dict.fromkeys((*phrases, key.rpartition(".")[2], *filter(None, aliases))))


def build_enum_entries[E: StrEnum](members: Iterable[E], language: str = "en") -> list[NameEntry[E]]:
    """Return each of `members` with its aliases, for `rules.core.names` to match user input against."""
    return [(get_aliases(get_enum_key(member), language), member) for member in members]
