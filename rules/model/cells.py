"""Cells of a battle map, and their names (M1)."""

import re
from string import ascii_uppercase
from typing import Annotated, NamedTuple

from msgspec import Meta

from rules.core import limits, names
from rules.core.errors import UserError

MAX_MAP_SIZE = 100

_CELL_PATTERN = re.compile(r"([A-Z]{1,2}) ?([0-9]{1,3})")
_RANGE_SEPARATOR = re.compile(r"[:~〜-]")


class Cell(NamedTuple):
    """A zero-based cell address. `A1` is `Cell(0, 0)`, at the top left."""

    column: Annotated[int, Meta(ge=0, lt=MAX_MAP_SIZE)]
    row: Annotated[int, Meta(ge=0, lt=MAX_MAP_SIZE)]

    @property
    def name(self) -> str:
        return f"{format_column(self.column)}{self.row + 1}"


def format_column(column: int) -> str:
    """Return the letters of the zero-based `column`: A to Z, then AA."""
    prefix, letter = divmod(column, len(ascii_uppercase))
    return (ascii_uppercase[prefix - 1] if prefix else "") + ascii_uppercase[letter]


_COLUMNS_BY_NAME = frozendict((format_column(column), column) for column in range(MAX_MAP_SIZE))


def match_cell(text: str) -> Cell | None:
    """Return the cell that `text` names in either case and width, or None if it names no cell of the largest map."""
    if len(text := text.strip()) > limits.MAX_NAME_LENGTH:
        return None
    match = _CELL_PATTERN.fullmatch(names.normalize_characters(text).upper())
    if match is None or match[1] not in _COLUMNS_BY_NAME or not 1 <= int(match[2]) <= MAX_MAP_SIZE:
        return None
    return Cell(_COLUMNS_BY_NAME[match[1]], int(match[2]) - 1)


def parse_cell(text: str) -> Cell:
    """As `match_cell`, but raise `UserError` if `text` is not a cell name."""
    if (cell := match_cell(text)) is None:
        raise UserError("map.bad_cell", text=text[: limits.MAX_NAME_LENGTH])
    return cell


def parse_cell_range(text: str) -> tuple[Cell, Cell]:
    """Return the top left and bottom right cells of `C3:F3`, or of the single cell `C3`."""
    corners = _RANGE_SEPARATOR.split(names.normalize_characters(text), maxsplit=1)
    return sort_corners(parse_cell(corners[0]), parse_cell(corners[-1]))


def sort_corners(first: Cell, last: Cell) -> tuple[Cell, Cell]:
    """Return the top left and bottom right cells of the rectangle with the opposite corners `first` and `last`."""
    (left, right), (top, bottom) = sorted((first.column, last.column)), sorted((first.row, last.row))
    return Cell(left, top), Cell(right, bottom)


def format_cell_range(first: Cell, last: Cell) -> str:
    return first.name if first == last else f"{first.name}:{last.name}"
