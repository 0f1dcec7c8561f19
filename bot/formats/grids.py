"""Reads entries from a grid of text: locates the header row, and skips comments, separators and totals."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

lazy from openpyxl.utils import get_column_letter

from bot.formats.coercion import matches_phrase
from bot.formats.columns import COLLECTIONS, COLUMNS_BY_KIND, KINDS, EntryKind, find_column, infer_kind
from bot.formats.entry_index import EntryIndex
from bot.formats.import_result import ImportResult, SourceFormat, annotate_cell, make_excerpt
from bot.formats.rows import Row, read_row
from bot.formats.uploads import MAX_COLUMNS, check_row_count
from rules.core.errors import UserError
from rules.model.catalogue import Catalogue

type Line = tuple[int, list[str]]
"""A row's 1-based number and its cells."""

HEADER_SEARCH_ROWS = 30
_TOTAL = r"(?:(?:grand |sub)?totals?|sum|average|合計|小計|総計|平均)[:：]?$"
_COMMENT = r"#|※|//"
# Text that a spreadsheet would evaluate or convert to a number or date, or that an import would skip.
_NEEDS_ESCAPE = rf"'*(?:[=+\-@＝＋－＠]|[\d.][\d.,/:e%-]*$|(?:true|false)$|{_TOTAL}|{_COMMENT})"


def escape_cell(text: str) -> str:
    """Prefix `text` with an apostrophe if it would not otherwise be read back as literal text."""
    return f"'{text}" if re.match(_NEEDS_ESCAPE, text, re.IGNORECASE) else text


def _unescape_cell(text: str) -> str:
    return text[1:] if re.match(f"'{_NEEDS_ESCAPE}", text, re.IGNORECASE) else text


@dataclass(frozen=True)
class Grid:
    """The non-empty rows of a table. `title` is the worksheet's name if the workbook has several."""

    lines: list[Line]
    title: str = ""


def iter_nonempty_lines(rows: Iterable[Sequence[str]]) -> Iterator[Line]:
    """Yield each non-empty row with its cells stripped, enforcing the row and column limits."""
    row_count = 0
    for row_number, row in enumerate(rows, 1):
        if any(cells := [cell.strip() for cell in row]):
            if any(cells[MAX_COLUMNS:]):
                raise UserError("file.too_many_columns", limit=MAX_COLUMNS)
            row_count += 1
            check_row_count(row_count - HEADER_SEARCH_ROWS)
            yield row_number, cells[:MAX_COLUMNS]


def score_header(cells: Sequence[str]) -> int:
    """Return the number of known columns in `cells`, or 0 if the `name` column is not among them."""
    columns = {find_column(cell) for cell in cells[:MAX_COLUMNS]} - {None}
    return len(columns) if "name" in columns else 0


def read_grids(grids: Sequence[Grid], source_format: SourceFormat, entry_index: EntryIndex) -> ImportResult[Catalogue]:
    ignored: list[str] = []
    skipped: list[str] = []
    entries: list[tuple[EntryKind, Row]] = []
    grids_with_header = [
        grid for grid in grids if any(score_header(cells) for _, cells in grid.lines[:HEADER_SEARCH_ROWS])
    ]
    if not grids_with_header:
        raise UserError("file.no_header")
    for grid in grids:
        if grid in grids_with_header:
            entries.extend(_iter_entry_rows(grid, source_format, ignored, skipped))
        elif grid.lines:
            skipped.append(make_excerpt(grid.title))
    check_row_count(len(entries))
    for kind, row in sorted(entries, key=lambda entry: list(COLLECTIONS).index(entry[0])):
        read_row(row, kind, entry_index)
        ignored.extend(row.headers[column] for column in row.cells if column not in ("kind", *COLUMNS_BY_KIND[kind]))
    return ImportResult(entry_index.build_catalogue(), source_format, tuple(dict.fromkeys(ignored)), tuple(skipped))


def _iter_entry_rows(
    grid: Grid, source_format: SourceFormat, ignored: list[str], skipped: list[str]
) -> Iterator[tuple[EntryKind, Row]]:
    """Yield the kind and row of each entry. Append unread columns to `ignored` and non-data rows to `skipped`."""
    header_number, header_cells = max(grid.lines[:HEADER_SEARCH_ROWS], key=lambda line: score_header(line[1]))
    columns = list(map(find_column, header_cells))
    worksheet_prefix = f"{grid.title}!" if grid.title else ""
    headers: dict[str, str] = {}
    for column, header in zip(columns, header_cells, strict=True):
        if column in headers:
            with annotate_cell(header_number, worksheet_prefix + header):
                raise UserError("file.column_twice", other=headers[column])
        if column:
            headers[column] = make_excerpt(worksheet_prefix + header)
    default_kind = infer_kind(headers)
    for row_number, cells in grid.lines:
        if row_number <= header_number or list(filter(None, cells)) == list(filter(None, header_cells)):
            continue
        if _is_non_data_row(cells, columns):
            skipped.append(make_excerpt(" ".join(cells)))
            continue
        cells_by_column = {}
        for index, cell in enumerate(cells):
            if not cell:
                continue
            if index < len(columns) and (column := columns[index]):
                cells_by_column[column] = _unescape_cell(cell)
            elif index < len(columns) or source_format != "csv":
                header = header_cells[index] if index < len(header_cells) else ""
                ignored.append(make_excerpt(worksheet_prefix + (header or _format_column_index(index))))
            else:
                with annotate_cell(row_number, _format_column_index(index)):
                    raise UserError("file.stray_cell", text=make_excerpt(cell))
        if cells_by_column:
            row = Row(row_number, cells_by_column, headers)
            kind = _parse_kind(row) or default_kind
            if kind == "manoeuvre" and "description" in row.cells and "summary" not in row.cells:
                # The header `description` otherwise means an encounter's opening line.
                row.cells["summary"] = row.cells.pop("description")
            yield kind, row


def _format_column_index(index: int) -> str:
    return get_column_letter(index + 1)


def _is_non_data_row(cells: list[str], columns: list[str | None]) -> bool:
    """Return whether `cells` is a comment, a horizontal rule or a total."""
    first, *others = filter(None, cells)
    name = "".join(cells[columns.index("name") :][:1])
    if re.match(_TOTAL, name or first, re.IGNORECASE):
        return True
    return bool(re.fullmatch(r"[-=:]{3,}", "".join(cells)) or (re.match(_COMMENT, first) and not others))


def _parse_kind(row: Row) -> EntryKind | None:
    with row.read_cell("kind") as text:
        kind = next((kind for kind in KINDS if matches_phrase(text, f"entry.{kind}")), None)
        if text and not kind:
            raise UserError("file.bad_kind", text=make_excerpt(text))
    return "npc" if kind == "character" else kind
