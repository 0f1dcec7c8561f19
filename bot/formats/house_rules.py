"""House-rule files: TOML overrides of the standard rule tables."""

import re
import tomllib
from typing import Any

import tomli_w
from msgspec import to_builtins

from bot.formats.coercion import coerce_value
from bot.formats.encodings import LegacyEncoding, parse_text
from bot.formats.import_result import annotate_field
from bot.formats.uploads import check_file_size, check_row_count
from bot.formats.validation import normalize_natural_weapons
from rules.core.errors import UserError
from rules.model.rule_ranges import check_ranges
from rules.model.rulebook import Rulebook, build_rulebook, read_data_file

# tomllib's memory grows with the square of a dotted key's length.
_MAX_DOTS = 2000


def read_standard_tables() -> bytes:
    return read_data_file("tables.toml").encode()


def write_tables(rules: Rulebook) -> bytes:
    tables = to_builtins(rules)
    # TOML has no null, and a switch that is left out is off.
    tables["switches"] = {name: value for name, value in tables["switches"].items() if value is not None}
    return tomli_w.dumps(tables).encode()


def read_house_rules(data: bytes, encoding: LegacyEncoding | None = None) -> dict[str, Any]:
    """Return the validated overrides in `data`, as JSON-serializable input for `build_rulebook`."""
    check_file_size(len(data))
    return parse_text(data, _parse_overrides, encoding)


def _parse_overrides(text: str) -> dict[str, Any]:
    overrides: dict[str, Any] = coerce_value(_parse_toml(text), Rulebook)
    check_ranges(overrides)
    rules = build_rulebook([overrides])
    if "natural" in overrides.get("ordinary", ()):
        with annotate_field("ordinary.natural"):
            overrides["ordinary"]["natural"] = list(
                to_builtins(normalize_natural_weapons(rules.ordinary.natural, rules))
            )
    return overrides


def _parse_toml(text: str) -> dict[str, Any]:
    line_count = text.rstrip().count("\n") + 1
    check_row_count(line_count)
    if text.count(".") > _MAX_DOTS:
        raise UserError("file.too_complex")
    try:
        # TOML rejects ideographic spaces (from Japanese input) and no-break spaces (from web pages).
        return tomllib.loads(re.sub("[\u3000\xa0]", " ", text))
    except tomllib.TOMLDecodeError as error:
        raise UserError("file.bad_toml", line=min(error.lineno, line_count)) from None
    except RecursionError, ValueError:  # `ValueError` is raised for an integer with thousands of digits.
        raise UserError("file.too_complex") from None
