"""Reads the visible worksheets of an xlsx file as grids of text."""

import io
import re
from collections.abc import Iterator
from datetime import date, time, timedelta
from itertools import chain, islice
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries

from bot.formats.grids import HEADER_SEARCH_ROWS, Grid, Line, iter_nonempty_lines
from bot.formats.import_result import annotate_cell, make_excerpt
from bot.formats.uploads import check_row_count, check_unpacked_size
from bot.formats.workbook_formatting import strip_formatting
from rules.core.errors import UserError

# Parsed XML uses far more memory than its text, so elements, non-cell elements and attributes are counted first.
_MARKUP_LIMITS = (
    (re.compile(rb"<[^/]"), 300_000),
    (re.compile(rb"<(?!/|(?:\w{1,9}:)?(?:c|v|f|t|is|si|row|rPh|phoneticPr)[ />])"), 30_000),
    (re.compile(rb"="), 600_000),
)
_WORKSHEET_TAG = re.compile(rb"<(?:\w{1,9}:)?sheet\s")
_MAX_WORKSHEETS = 30
_MAX_VISITED_CELLS = 2_000_000
_MERGED_RANGE = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_FORMULA_TAG = re.compile(rb"<(?:\w{1,9}:)?f[ >/]")


def read_workbook(data: bytes) -> list[Grid]:
    try:
        return _WorkbookReader(_unpack_archive(data)).read_grids()
    except UserError, MemoryError:
        raise
    except Exception:  # For a corrupt file, openpyxl propagates arbitrary zip, XML and descriptor errors.
        raise UserError("file.bad_workbook") from None


def _unpack_archive(data: bytes) -> dict[str, bytes]:
    """Return the archive's parts by name. All decompression happens here, under the size limits."""
    with ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if not any(part.filename.startswith("xl/") for part in members):
            raise UserError("file.not_workbook")
        check_unpacked_size(sum(part.file_size for part in members))
        if any(part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for part in members):
            raise UserError("file.bad_workbook")
        # An explicit size bounds decompression even if the part's declared size is too small.
        parts = {part.filename: archive.open(part).read(part.file_size + 1) for part in members}
    for pattern, max_count in _MARKUP_LIMITS:
        if next(islice(chain.from_iterable(map(pattern.finditer, parts.values())), max_count, None), None):
            raise UserError("file.too_complex")
    if sum(len(_WORKSHEET_TAG.findall(part)) for part in parts.values()) > _MAX_WORKSHEETS:
        raise UserError("file.too_many_worksheets", limit=_MAX_WORKSHEETS)
    return parts


class _WorkbookReader:
    def __init__(self, parts: dict[str, bytes]) -> None:
        self._parts = parts
        self._cell_count = 0
        self._character_count = 0
        with ZipFile(buffer := io.BytesIO(), "w") as archive:
            for name, part in parts.items():
                archive.writestr(name, strip_formatting(name, part))
        self._data = buffer.getvalue()

    def _load_worksheets(self, *, data_only: bool) -> list[tuple[Any, bytes]]:
        """Return each visible worksheet and its original XML, since a streamed worksheet omits merged cells."""
        reader = ExcelReader(io.BytesIO(self._data), read_only=True, data_only=data_only, keep_links=False)
        reader.read()
        paths = {sheet.name: relationship.target for sheet, relationship in reader.parser.find_sheets()}
        visible: list[Any] = [sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]
        for sheet in visible:
            sheet.reset_dimensions()  # Some programs write incorrect dimensions.
        return [(sheet, self._parts[paths[sheet.title]]) for sheet in visible]

    def read_grids(self) -> list[Grid]:
        sheets = self._load_worksheets(data_only=True)
        formula_sheets: list[tuple[Any, bytes]] = []
        grids: list[Grid] = []
        for index, (sheet, markup) in enumerate(sheets):
            title = sheet.title if len(sheets) > 1 else ""
            lines = list(iter_nonempty_lines(self._iter_text_rows(sheet, title)))
            if _FORMULA_TAG.search(markup):
                formula_sheets = formula_sheets or self._load_worksheets(data_only=False)
                self._check_calculated(sheet, formula_sheets[index][0], title)
            for cell_range in _MERGED_RANGE.findall(markup):
                self._fill_merged_cells(lines, cell_range.decode())
            grids.append(Grid(lines, title))
            check_row_count(sum(max(0, len(grid.lines) - HEADER_SEARCH_ROWS) for grid in grids))
        return grids

    def _count_cells(self, count: int) -> None:
        """Add `count` to the number of visited cells, including empty ones, and enforce its limit."""
        self._cell_count += count
        if self._cell_count > _MAX_VISITED_CELLS:
            raise UserError("file.too_complex")

    def _count_characters(self, count: int) -> None:
        """Any number of cells can share one stored string, so its length counts once for each."""
        self._character_count += count
        check_unpacked_size(self._character_count)

    def _iter_text_rows(self, sheet: Any, title: str) -> Iterator[list[str]]:
        for row in sheet.iter_rows():
            self._count_cells(len(row) + 1)
            self._count_characters(sum(len(cell.value) for cell in row if isinstance(cell.value, str)))
            yield ["" if cell.value is None else _get_cell_text(cell, title) for cell in row]

    def _check_calculated(self, result_sheet: Any, formula_sheet: Any, title: str) -> None:
        """Raise `UserError` for a formula without a cached result, which would otherwise be read as an empty cell."""
        for result_row, formula_row in zip(result_sheet.iter_rows(), formula_sheet.iter_rows(), strict=True):
            for result, cell in zip(result_row, formula_row, strict=True):
                if cell.data_type == "f" and result.value is None and result.data_type != "str":
                    with annotate_cell(cell.row, _format_column_reference(cell, title)):
                        raise UserError("file.uncalculated")

    def _fill_merged_cells(self, lines: list[Line], cell_range: str) -> None:
        """Copy a merged cell's text to each row of `cell_range`, and also to each column if it is a number."""
        left, top, right, bottom = (bound or 0 for bound in range_boundaries(cell_range))
        self._count_cells(len(lines) // 10)
        merged_rows = [cells for number, cells in lines if top <= number <= bottom]
        if merged_rows and (text := "".join(merged_rows[0][left - 1 : left])):
            width = right - left + 1 if text.isdigit() else 1
            self._count_cells(len(merged_rows) * (left + width))
            self._count_characters(len(merged_rows) * width * len(text))
            for cells in merged_rows:
                cells.extend([""] * (left - 1 - len(cells)))
                cells[left - 1 : left - 1 + width] = [text] * width


def _format_column_reference(cell: Any, title: str) -> str:
    return f"{title}!{cell.column_letter}".removeprefix("!")


def _get_cell_text(cell: Any, title: str) -> str:
    match cell.value:
        case str() as error if cell.data_type == "e":
            with annotate_cell(cell.row, _format_column_reference(cell, title)):
                raise UserError("file.cell_error", text=make_excerpt(error))
        case float() as number:
            return f"{number:.15g}"
        case date() | time() | timedelta() as time_value:
            return str(time_value).removesuffix(" 00:00:00")
    return str(cell.value).replace("_x000D_", "").replace("\r\n", "\n")
