"""Text maps (M1), as people type, paste and save them."""

import csv
import re
import textwrap
import unicodedata

from bot.formats.encodings import LegacyEncoding, parse_text
from bot.formats.uploads import check_file_size
from rules.core.errors import UserError
from rules.model.battle_map import Terrain
from rules.model.cells import MAX_MAP_SIZE

_FLOOR, _SOLID = Terrain.FLOOR.character, Terrain.SOLID.character
# What an input method or a word processor substitutes, and NFKC does not convert back.
_LOOKALIKES = str.maketrans(
    dict.fromkeys("・·。□", _FLOOR) | dict.fromkeys("■█♯", _SOLID) | {"〜": "~", "\u200b": None}
)
_CODE_BLOCK = re.compile(r"^[ \t]*```[a-z]*$(.*?)```", re.DOTALL | re.MULTILINE)
_SPACED_ROW = re.compile(r"\S( +\S)*")


def read_text_rows(data: bytes) -> tuple[str, ...]:
    """Return the rows of the text map in `data`, padded to one length. Their characters are not validated."""
    check_file_size(len(data))
    # Of the legacy encodings, only Shift_JIS has other forms of a map's characters.
    return parse_text(data, _parse_rows, LegacyEncoding.SHIFT_JIS)


def _parse_rows(text: str) -> tuple[str, ...]:
    text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    if match := _CODE_BLOCK.search(text):
        text = match[1]
    rows = _remove_separators([line for line in text.split("\n") if line.strip()])
    width = max(map(len, rows), default=0)
    if max(width, len(rows)) > MAX_MAP_SIZE:
        raise UserError("map.too_large", width=width, height=len(rows), limit=MAX_MAP_SIZE)
    return tuple(_fill_blanks(row, width) for row in rows)


def _remove_separators(lines: list[str]) -> list[str]:
    """Return `lines` with one character for each cell. A blank cell is a space."""
    for delimiter in "\t,;":
        if any(delimiter in line.strip() for line in lines):
            try:
                records = list(csv.reader(lines, delimiter=delimiter))
            except csv.Error:
                raise UserError("file.too_complex") from None
            return ["".join(cell.strip() or " " for cell in record) for record in records]
    lines = [line.rstrip() for line in textwrap.dedent("\n".join(lines)).splitlines()]
    if all(_SPACED_ROW.fullmatch(line) for line in lines):
        return [line.replace(" ", "") for line in lines]
    return lines


def _fill_blanks(row: str, width: int) -> str:
    """Return `row` extended to `width`. Blanks outside a row's outer wall are solid, and all others are floor."""
    content = row.strip(" ")
    left_fill, right_fill = (_SOLID if end == _SOLID else _FLOOR for end in (content[:1], content[-1:]))
    return (left_fill * row.index(content) + content.replace(" ", _FLOOR)).ljust(width, right_fill)
