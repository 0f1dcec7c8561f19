"""CSV: reads any common delimiter, and writes UTF-8 with a byte order mark for Excel."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from bot.formats.grids import HEADER_SEARCH_ROWS, Grid, escape_cell, iter_nonempty_lines, score_header
from bot.formats.uploads import MAX_FILE_BYTES
from rules.core.errors import UserError

_DELIMITERS = ",;\t|"

# An encounter's troops are one cell, which may exceed the csv module's default field size limit.
csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))


def read_csv(text: str) -> Grid:
    """Parse `text` with the delimiter that yields the best header row."""

    def score_delimiter(delimiter: str) -> int:
        rows = filter(any, csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
        return max(map(score_header, islice(rows, HEADER_SEARCH_ROWS)), default=0)

    delimiter = max(_DELIMITERS, key=score_delimiter)
    if not score_delimiter(delimiter):
        raise UserError("file.no_header")
    return Grid(list(iter_nonempty_lines(_iter_rows(text, delimiter))))


def _iter_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    row_count = 0
    try:
        # Without `strict`, an unclosed quote would consume all following rows.
        for row in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True):
            row_count += 1
            yield row
    except csv.Error:
        raise UserError("file.bad_quotes", line=row_count + 1) from None


def write_csv(rows: Iterable[Sequence[str | int]]) -> bytes:
    output = io.StringIO()
    csv.writer(output).writerows([escape_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return output.getvalue().encode("utf-8-sig")
