"""Size and range limits, and validation of data against the limits in type annotations."""

import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from rules.core.errors import UserError

MAX_NAME_LENGTH = 32
MAX_TEXT_LENGTH = 200
MAX_NOTES_LENGTH = 1000
MAX_SPEECH_LENGTH = 1500
MAX_FIGHTERS = 200
MAX_FIGHTERS_EVER = 1000
MAX_SHEET_MIB = 1
MAX_SHEET_MIB_EVER = 4
MAX_SIDES = 10
MAX_VEHICLES = 20
MAX_WEAPONS = 12
MAX_FORMS = 8
MAX_FURTHER_ABILITIES = 30
MAX_EFFECTS = 10
MAX_MANOEUVRES = 8
MAX_MANOEUVRE_EFFECTS = 5
MAX_BLAST_RADIUS = 100
MAX_SMOKE_CLOUDS = 20
MAX_BULLETS = 1000
MAX_ABILITY = 99
MAX_NUMBER = 100_000

AbilityScore = Annotated[int, Meta(ge=0, le=MAX_ABILITY)]
NonNegativeInt = Annotated[int, Meta(ge=0, le=MAX_NUMBER)]
PositiveInt = Annotated[int, Meta(ge=1, le=MAX_NUMBER)]
SignedInt = Annotated[int, Meta(ge=-MAX_NUMBER, le=MAX_NUMBER)]
Description = Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]

_BOUND_PATTERN = re.compile(r"(?P<length>of length )?(?P<sign>[<>]=) (?P<limit>-?\d+)")
_PATH_PATTERN = re.compile(r" - at `(?:key` in `)?\$\.?(?P<path>[^`]*)`$")
_FIELD_PATTERN = re.compile(r"(?P<problem>unknown|missing required) field `(?P<field>[^`]*)`")


def convert_value[T](data: Any, target_type: type[T]) -> T:
    """Convert built-in `data` to `target_type`, or raise a `UserError` that names the invalid field."""
    try:
        return msgspec.convert(data, target_type)
    except msgspec.ValidationError as error:
        raise _translate_validation_error(str(error)) from None


def validate_record[T](record: T) -> T:
    """Return a copy of `record` validated against its annotations, which its constructor does not check."""
    return convert_value(msgspec.to_builtins(record), type(record))


def _translate_validation_error(message: str) -> UserError:
    """Return the `UserError` that corresponds to msgspec's error `message`."""
    field = match["path"] if (match := _PATH_PATTERN.search(message)) else ""
    if match := _FIELD_PATTERN.search(message):
        reason = "field.unknown" if match["problem"] == "unknown" else "field.missing"
        return UserError(reason, field=f"{field}.{match['field']}".lstrip("."))
    if match := _BOUND_PATTERN.search(message):
        variants = ("too_long", "too_short") if match["length"] else ("too_big", "too_small")
        return UserError(f"field.{variants[match['sign'] == '>=']}", field=field, limit=int(match["limit"]))
    return UserError("field.wrong", field=field)
