"""Lenient parsing of user-written numbers, enum values, booleans and JSON into the types of record fields."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from enum import StrEnum
from functools import cache
from typing import Any

from msgspec import inspect

from bot.formats.import_result import annotate_field, make_excerpt
from bot.locales import get_aliases, get_enum_key, get_localizer
from rules.core.errors import UserError
from rules.core.limits import convert_value
from rules.core.names import normalize_characters, normalize_name, parse_integer

IMAGE_FIELDS = frozenset({"portrait", "background"})
"""The fields that hold an image's hash. They are never read from a file, where one could name another user's image."""
_MAX_NUMBER_LENGTH = 100
_UNIT_SUFFIX = re.compile(r"\s*(?:m|km/h|days?|日|発|人)$")
# Exactly three zeros are excluded, because `1.000` may mean one thousand.
_ZERO_FRACTION = re.compile(r"(?<=\d)[.,](?:0{1,2}|0{4,})$")
_DECIMAL = re.compile(r"[+-]?[0-9]{1,12}(?:\.[0-9]{1,12})?(?P<exponent>[eE][+-]?[0-9]{1,2})?")


def parse_whole_number(text: str) -> int | None:
    """Return the integer in `text`, or None. A unit suffix, a zero fraction and an exponent are accepted."""
    if len(text := text.strip()) > _MAX_NUMBER_LENGTH:
        return None
    text = _ZERO_FRACTION.sub("", _UNIT_SUFFIX.sub("", normalize_characters(text)))
    if (match := _DECIMAL.fullmatch(text)) and match["exponent"] and (number := Decimal(text)) == int(number):
        return int(number)
    return parse_integer(text)


@cache
def _get_normalized_aliases(key: str) -> frozenset[str]:
    return frozenset(map(normalize_name, get_aliases(key)))


def matches_phrase(text: str, key: str) -> bool:
    """Return whether `text` equals the phrase `key`, or one of its aliases, in any language."""
    return normalize_name(text[:100]) in _get_normalized_aliases(key)


def _parse_enum_value(text: str, enum_type: type[StrEnum]) -> str:
    # Enums used only in rule tables have no phrases.
    if get_enum_key(next(iter(enum_type))) not in get_localizer("en"):
        return next(
            (member.value for member in enum_type if normalize_name(member) == normalize_name(text[:100])), text
        )
    for member in enum_type:
        if (
            text == member
            or matches_phrase(text, get_enum_key(member))
            or matches_phrase(text.replace("-", ""), get_enum_key(member))
        ):
            return member.value
    raise UserError("file.bad_term", text=make_excerpt(text), choices=list(enum_type))


def _parse_boolean(text: str) -> bool:
    if matches_phrase(text, "value.yes") or text in "〇◯✓✔":
        return True
    if matches_phrase(text, "value.no") or matches_phrase(text, "value.none"):
        return False
    raise UserError("file.bad_flag", text=make_excerpt(text))


_get_type_info = cache(inspect.type_info)


def parse_value(data: Any, target_type: Any) -> Any:
    """Coerce `data` and convert it to `target_type`, validating its limits."""
    return convert_value(coerce_value(data, target_type), target_type)


def coerce_value(data: Any, target_type: Any) -> Any:
    """Return `data` with each value in the canonical form for `target_type`. Limits are not validated."""
    return _coerce_to_type(data, _get_type_info(target_type))


def _coerce_to_type(data: Any, type_info: inspect.Type | None) -> Any:
    match type_info, data:
        case inspect.UnionType(types=(inspect.StrType() as first, *_)), _:
            return _coerce_to_type(data, first)
        case inspect.UnionType(types=(first, *_), includes_none=True), _:
            is_blank = isinstance(data, str) and (not data or matches_phrase(data, "value.none"))
            return None if is_blank else _coerce_to_type(data, first)
        case inspect.UnionType(types=(inspect.StructType(tag_field=str(tag_field)), *_) as options), dict():
            tagged = (option for option in options if getattr(option, "tag", None) == data.get(tag_field))
            return _coerce_to_type(data, next(tagged, None))
        case inspect.UnionType(types=options), str():
            return _coerce_to_type(data, options[0] if parse_whole_number(data) is not None else options[-1])
        case inspect.UnionType(types=(first, *_)), _:
            return _coerce_to_type(data, first)
        case inspect.IntType(), str():
            if (number := parse_whole_number(data)) is None:
                raise UserError("file.bad_number", text=make_excerpt(data))
            return number
        case inspect.IntType(), float() if data.is_integer():
            return int(data)
        case inspect.FloatType(), str() if _DECIMAL.fullmatch(normalize_characters(data)):
            return float(normalize_characters(data))
        case inspect.BoolType(), str() | int() if data != "":
            return _parse_boolean(str(data))
        case inspect.StrType(), int() if not isinstance(data, bool):
            return str(data)
        case inspect.StrType(), str():
            return data.encode(errors="replace").decode().strip()
        case inspect.LiteralType(values=choices), str():
            return next(
                (choice for choice in choices if normalize_name(str(choice)) == normalize_name(data[:100])), data
            )
        case inspect.EnumType(cls=enum_type), str() if issubclass(enum_type, StrEnum):
            return _parse_enum_value(data, enum_type)
        case inspect.VarTupleType(item_type=item_type) | inspect.TupleType(item_types=(item_type, *_)), list():
            return [_coerce_field(f"[{index}]", item, item_type) for index, item in enumerate(data)]
        case inspect.DictType(value_type=item_type), dict():
            return {key: _coerce_field(key, item, item_type) for key, item in data.items()}
        case inspect.StructType(fields=fields), dict():
            types = {field.encode_name: field.type for field in fields}
            return {
                key: _coerce_field(key, item, types.get(key))
                for key, item in data.items()
                if item is not None and key not in IMAGE_FIELDS
            }
    return data


def _coerce_field(field: str, data: Any, type_info: inspect.Type | None) -> Any:
    with annotate_field(field):
        return _coerce_to_type(data, type_info)


def _build_unique_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = {key.encode(errors="replace").decode(): value for key, value in pairs}
    if len(result) < len(pairs):
        raise UserError("file.twice", name=make_excerpt(Counter(key for key, _ in pairs).most_common(1)[0][0]))
    return result


JSON_DECODER = json.JSONDecoder(object_pairs_hook=_build_unique_dict, strict=False)


@contextmanager
def translate_json_errors() -> Iterator[None]:
    """Convert JSON decoding errors raised in the block to `UserError`."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise UserError("file.bad_json", line=error.lineno, position=error.colno) from None
    except RecursionError, ValueError:  # `ValueError` is raised for an integer with thousands of digits.
        raise UserError("file.too_complex") from None
