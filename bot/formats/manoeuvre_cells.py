"""The text of a manoeuvre's list fields: its effects and its abilities."""

from collections.abc import Iterable
from typing import Any

from bot.formats.effect_text import format_effect, parse_effect
from bot.formats.entry_index import EntryIndex
from bot.formats.list_cells import CellContext, ListCodec
from bot.formats.validation import normalize_ability_name
from bot.locales import Localizer
from rules.core.record import NamedRecord
from rules.model.manoeuvres import ManoeuvreEffect

_ABILITY_COLUMNS = ("check_abilities", "opposing_abilities")
LIST_COLUMNS = ("effects", "self_effects", *_ABILITY_COLUMNS)

_EFFECTS = ListCodec(
    ManoeuvreEffect, lambda text, _: parse_effect(text), lambda effect, _, localizer: format_effect(effect, localizer)
)
# An item is a record because the JSON form of a name that contains a separator must be an object.
_ABILITIES = ListCodec(
    NamedRecord,
    lambda text, _: NamedRecord(normalize_ability_name(text)),
    lambda ability, _, localizer: localizer.phrases.get(f"ability.{ability.name}", ability.name),
)
_CONTEXT = CellContext(EntryIndex())


def parse_list_field(column: str, text: str) -> tuple[Any, ...]:
    """Return the items that `text` lists. `column` is one of `LIST_COLUMNS`."""
    if column in _ABILITY_COLUMNS:
        return tuple(ability.name for ability in _ABILITIES.parse_cell(text, _CONTEXT))
    return _EFFECTS.parse_cell(text, _CONTEXT)


def format_list_field(column: str, values: Iterable[Any], localizer: Localizer) -> str:
    """Return the text that `parse_list_field` reads as `values`."""
    if column in _ABILITY_COLUMNS:
        return _ABILITIES.format_cell(map(NamedRecord, values), _CONTEXT, localizer)
    return _EFFECTS.format_cell(values, _CONTEXT, localizer)
