"""Parses the options that create or change a sheet."""

import re
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from bot.inputs import entry_lookup
from bot.interactions.context import InteractionContext
from bot.locales import get_aliases
from rules.core import limits, names
from rules.core.errors import UserError
from rules.core.record import NamedRecord
from rules.mechanics import weapons
from rules.model.catalogue import ArmourSet, Shield
from rules.model.rulebook import Rulebook
from rules.model.sheet import Armour, Form, Sheet, Thresholds, Weapon

Notes = Annotated[str, Meta(max_length=limits.MAX_NOTES_LENGTH)]
suggest_gear = entry_lookup.make_entry_suggester("weapons", "shields", is_list=True)
suggest_armour = entry_lookup.make_entry_suggester("armour", is_list=True)


def is_none(text: str) -> bool:
    return names.normalize_name(text) in map(names.normalize_name, get_aliases("value.none"))


def parse_numbers(text: str) -> list[int] | None:
    """Return the integers in `text`, such as `2/4/3`, `2, 4, 3` or `2 4 3`, or None if it has any other item."""
    numbers = [
        names.parse_integer(part) for part in re.split(r"[\s,/、・]+", names.normalize_characters(text).strip(",/、・"))
    ]
    return None if None in numbers else [number for number in numbers if number is not None]


def parse_thresholds(text: str) -> Thresholds:
    numbers = parse_numbers(text)
    if numbers is None or len(numbers) != 6:
        raise UserError("bad_thresholds")
    thresholds = limits.convert_value({"thresholds": numbers}, Form).thresholds
    assert thresholds
    return thresholds


async def parse_armour(ctx: InteractionContext, text: str) -> Armour:
    """Parse one number for all zones, three numbers for head, body and limbs, or a list of armour names.

    For a list of names, each zone takes the highest value.
    """
    if is_none(text):
        return Armour()
    if (numbers := parse_numbers(text)) is not None:
        if len(numbers) not in (1, 3):
            raise UserError("bad_armour")
        return limits.validate_record(Armour(*(numbers * 3)[:3]))
    return combine_armour(await entry_lookup.resolve_entries(ctx, text, "armour"))


def combine_armour(entries: Sequence[NamedRecord]) -> Armour:
    """Return the highest value that the armour sets in `entries` have in each zone."""
    pieces = [entry.armour for entry in entries if isinstance(entry, ArmourSet)]
    return Armour(*(max((getattr(piece, zone) for piece in pieces), default=0) for zone in Armour.__struct_fields__))


async def add_gear(ctx: InteractionContext, rules: Rulebook, sheet: Sheet, text: str) -> Sheet:
    """Return `sheet` with the weapons and the shield that `text` lists added."""
    for entry in [] if is_none(text) else await entry_lookup.resolve_entries(ctx, text, "weapons", "shields"):
        if isinstance(entry, Shield):
            sheet = replace(sheet, shield=entry.bonus)
        elif isinstance(entry, Weapon):
            sheet = weapons.add_weapon(rules, sheet, entry)
    return sheet


async def apply_sheet_options(
    ctx: InteractionContext,
    rules: Rulebook,
    sheet: Sheet,
    *,
    weapon: str | None,
    armour: str | None,
    **form_fields: object,
) -> Sheet:
    """Return `sheet` with the options applied. `weapon` replaces its gear; `form_fields` change its first form."""
    changes = {field: value for field, value in form_fields.items() if value is not None}
    sheet = replace(sheet, forms=(replace(sheet.forms[0], **changes), *sheet.forms[1:]))
    if armour is not None:
        sheet = replace(sheet, armour=await parse_armour(ctx, armour))
    return sheet if weapon is None else await add_gear(ctx, rules, replace(sheet, gear=()), weapon)
