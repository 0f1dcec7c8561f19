"""Cells that contain lists. Each item is in a short form, such as `pistol (7)`, or JSON if that would lose data."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from typing import Any

from msgspec import json, to_builtins

from bot.formats.coercion import JSON_DECODER, matches_phrase, parse_value, parse_whole_number, translate_json_errors
from bot.formats.columns import EntryKind
from bot.formats.entry_index import SEPARATORS, EntryIndex
from bot.formats.import_result import make_excerpt
from bot.locales import Localizer
from rules.core import limits
from rules.core.enums import FireMode, Part, Rank, RecoveryStatus
from rules.core.errors import UserError
from rules.core.limits import NonNegativeInt
from rules.mechanics import weapons, wounds
from rules.model.catalogue import Troop
from rules.model.cells import Cell, parse_cell
from rules.model.manoeuvres import CombatManoeuvre
from rules.model.sheet import Form, Injury, Item, Sheet, Weapon, Wound

_ITEM = re.compile(rf"[^{SEPARATORS}\s][^{SEPARATORS}]*")
_PARENTHESIZED_SUFFIX = re.compile(r"(.+?)\s*[(（]([^()（）]+)[)）]")
_COUNT_SUFFIX = re.compile(r"(.+?)(?:\s*[×*＊]|\s+[xX]|(?<![ -~])[xXｘ])\s*(\d+)")
_PAIR = re.compile(r"(.+?)(?:\s*[:：=＝×]\s*|\s+|(?<=[^\d.+−-]))([+−-]?\d+発?)")


def split_items(cell: str, split_text: Callable[[str], list[str]] = _ITEM.findall) -> list[Any]:
    """Return the items of `cell`. `split_text` splits each run of text between JSON items."""
    items = list(islice(_iter_items(cell, split_text), limits.MAX_FIGHTERS + 1))
    if len(items) > limits.MAX_FIGHTERS:
        raise UserError("field.too_long", limit=limits.MAX_FIGHTERS)
    return items


def split_named_items(cell: str, kind: EntryKind, entry_index: EntryIndex) -> list[Any]:
    """Return the items of a `cell` that lists entries of `kind`, whose names may contain separators."""
    return split_items(cell, lambda text: entry_index.split_names(kind, text, _NAME_EXTRACTORS.get(kind, str)))


def _iter_items(cell: str, split_text: Callable[[str], list[str]]) -> Iterator[Any]:
    start = len(cell) if matches_phrase(cell, "value.none") else 0
    while start < len(cell):
        end = next((match.start() for match in _ITEM.finditer(cell, start) if match[0][0] == "{"), len(cell))
        if text := cell[start:end].strip(f"{SEPARATORS} "):
            yield from map(_strip_item, split_text(text))
        if end == len(cell):
            return
        with translate_json_errors():
            item, start = JSON_DECODER.raw_decode(cell, end)
        yield item


def _strip_item(text: str) -> str:
    """Return `text` stripped, or raise `UserError` if it is too long: truncation could drop a suffix such as `×3`."""
    if len(text := text.strip()) > limits.MAX_TEXT_LENGTH:
        raise UserError("field.too_long", limit=limits.MAX_TEXT_LENGTH)
    return text


def _split_suffix(pattern: re.Pattern[str], text: str) -> tuple[str, str]:
    """Return the two groups of `pattern` in `text`, or `text` and an empty suffix if it does not match."""
    match = pattern.fullmatch(text)
    return (match[1], match[2]) if match else (text, "")


_NAME_EXTRACTORS: frozendict[EntryKind, Callable[[str], str]] = frozendict(
    {
        "weapon": lambda text: _split_rounds(text[: limits.MAX_TEXT_LENGTH])[0],
        "npc": lambda text: _split_suffix(_COUNT_SUFFIX, text[: limits.MAX_TEXT_LENGTH])[0],
    }
)


def _split_rounds(text: str) -> tuple[str, str]:
    """Split `pistol (7)` into the name and the rounds. Any other parenthesis is part of the name."""
    name, rounds = _split_suffix(_PARENTHESIZED_SUFFIX, text)
    return (text, "") if parse_whole_number(rounds) is None else (name, rounds)


@dataclass(frozen=True)
class CellContext:
    """The context for parsing and formatting items. `strength` is that of the sheet that carries the weapons."""

    entry_index: EntryIndex
    strength: int | None = None


@dataclass(frozen=True)
class ListCodec:
    """Parses and formats a cell that lists values of `item_type`.

    `parse_item` and `format_item` convert one item's short form. `kind` is the entry kind that its names refer to.
    """

    item_type: Any
    parse_item: Callable[[str, CellContext], Any]
    format_item: Callable[[Any, CellContext, Localizer], str]
    kind: EntryKind | None = None

    def parse_cell(self, cell: str, context: CellContext) -> tuple[Any, ...]:
        return tuple(
            self.parse_item(item, context) if isinstance(item, str) else parse_value(item, self.item_type)
            for item in (split_named_items(cell, self.kind, context.entry_index) if self.kind else split_items(cell))
        )

    def format_cell(self, values: Iterable[Any], context: CellContext, localizer: Localizer) -> str:
        values = tuple(values)
        cell = localizer.join_list(self._format_losslessly(value, context, localizer) for value in values)
        with suppress(UserError):
            if not self.kind or self.parse_cell(cell, context) == values:
                return cell
        # Adjacent names would be read as one longer name.
        return localizer.join_list(map(_encode_item, values))

    def _format_losslessly(self, value: Any, context: CellContext, localizer: Localizer) -> str:
        """Return the short form of `value` if it parses back to `value`, otherwise its JSON."""
        short_form = self.format_item(value, context, localizer)
        with suppress(UserError):
            if split_items(short_form) == [short_form] and self.parse_item(short_form, context) == value:
                return short_form
        return _encode_item(value)


def _encode_item(value: Any) -> str:
    return json.encode(to_builtins(value)).decode()


def _format_weapon(weapon: Weapon, context: CellContext, localizer: Localizer) -> str:
    return context.entry_index.format_reference("weapon", weapon, localizer)


def _parse_gear_item(text: str, context: CellContext) -> Item:
    name, rounds = _split_rounds(text)
    weapon = context.entry_index.find_entry("weapon", name)
    weapons.check_usable(context.entry_index.rules, Sheet(strength=context.strength), weapon)
    return Item(weapon, loaded=parse_value(rounds, NonNegativeInt) if rounds else weapon.max_loaded)


def _format_gear_item(item: Item, context: CellContext, localizer: Localizer) -> str:
    name = _format_weapon(item.weapon, context, localizer)
    return f"{name} ({item.loaded})" if name and item.loaded != item.weapon.max_loaded else name


def _parse_wound(text: str, context: CellContext) -> Wound:
    name, days = _split_suffix(_PARENTHESIZED_SUFFIX, text)
    rank = parse_value(name, Rank)
    if days:
        return Wound(rank, parse_value(days, NonNegativeInt))
    return wounds.create_wound(context.entry_index.rules, rank)


def _format_wound(wound: Wound, _: CellContext, localizer: Localizer) -> str:
    rank = localizer.translate_enum(wound.rank)
    return f"{rank} ({wound.days})" if wound.days else rank


def _parse_injury(text: str, _: CellContext) -> Injury:
    name, status = _split_suffix(_PARENTHESIZED_SUFFIX, text)
    part = parse_value(name, Part)
    if parse_whole_number(status) is not None:
        return Injury(part, RecoveryStatus.DAYS, parse_value(status, NonNegativeInt))
    return Injury(part, parse_value(status, RecoveryStatus)) if status else Injury(part)


def _format_injury(injury: Injury, _: CellContext, localizer: Localizer) -> str:
    part = localizer.translate_enum(injury.part)
    if injury.mending is RecoveryStatus.UNROLLED:
        return part
    return f"{part} ({injury.days or localizer.translate_enum(injury.mending)})"


def parse_count(text: str) -> tuple[str, int]:
    """Split `Bandit ×3` into the name and the count, which defaults to 1."""
    name, count = _split_suffix(_COUNT_SUFFIX, text)
    return name, parse_value(count or "1", limits.PositiveInt)


def _parse_troop(text: str, context: CellContext) -> Troop:
    name, count = parse_count(text)
    return Troop(context.entry_index.find_entry("npc", name), count)


def _format_troop(troop: Troop, context: CellContext, localizer: Localizer) -> str:
    name = context.entry_index.format_reference("npc", troop.sheet, localizer)
    return name and f"{name} ×{troop.count}"


def parse_pair(text: str) -> dict[str, int]:
    """Parse `stealth: 3` into a dictionary with one item."""
    name, number = _split_suffix(_PAIR, text)
    if not number:
        raise UserError("file.bad_pair", text=make_excerpt(text))
    return {name: parse_value(number, int)}


def _format_pair(pair: dict[str, int], *_: object) -> str:
    return "".join(f"{name}: {number}" for name, number in pair.items())


def _reject_short_form(text: str, _: CellContext) -> Form:
    raise UserError("file.bad_form", text=make_excerpt(text))


def _create_enum_codec(enum_type: type[StrEnum]) -> ListCodec:
    return ListCodec(
        enum_type,
        lambda text, _: parse_value(text, enum_type),
        lambda member, _, localizer: localizer.translate_enum(member),
    )


GEAR = ListCodec(Item, _parse_gear_item, _format_gear_item, "weapon")
NATURAL = ListCodec(
    Weapon, lambda text, context: context.entry_index.find_entry("weapon", text), _format_weapon, "weapon"
)
WOUNDS = ListCodec(Wound, _parse_wound, _format_wound)
INJURIES = ListCodec(Injury, _parse_injury, _format_injury)
TROOPS = ListCodec(Troop, _parse_troop, _format_troop, "npc")
MANOEUVRES = ListCodec(
    CombatManoeuvre,
    lambda text, context: context.entry_index.find_entry("manoeuvre", text),
    lambda manoeuvre, context, localizer: context.entry_index.format_reference("manoeuvre", manoeuvre, localizer),
    "manoeuvre",
)
PAIRS = ListCodec(dict[str, int], lambda text, _: parse_pair(text), _format_pair)
CELLS = ListCodec(Cell, lambda text, _: parse_cell(text), lambda cell, *_: cell.name)
MODES = _create_enum_codec(FireMode)
PARTS = _create_enum_codec(Part)
FORMS = ListCodec(Form, _reject_short_form, lambda *_: "")
