"""The result of an import, and context managers that add a file location to an error."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from rules.core.errors import UserError
from rules.core.record import Record

type SourceFormat = Literal["json", "csv", "xlsx", "ccfolia"]
_MAX_EXCERPT_LENGTH = 60


@dataclass(frozen=True)
class NameReport:
    """Names whose meaning the user should verify."""

    shared: set[tuple[int, str]] = field(default_factory=set)
    """The owner and name of each entry taken from another user's library."""
    overriding: set[str] = field(default_factory=set)
    """The user's own entries that were taken instead of a catalogue entry of the same name."""
    melee_with_range: set[str] = field(default_factory=set)
    """Melee weapons that have fields set that apply only to ranged weapons."""


class Background(Record, frozen=True):
    """A map's background `image`, and the names of the file's `maps` and `encounters` that have it."""

    maps: tuple[str, ...] = ()
    encounters: tuple[str, ...] = ()
    image: bytes = b""


@dataclass(frozen=True)
class ImportResult[T]:
    """The imported `content` and what was omitted from it.

    `ignored` names the unread columns, and `skipped` the unread rows and worksheets. Both contain user-entered text.
    """

    content: T
    format: SourceFormat
    ignored: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    omitted_fields: tuple[str, ...] = ()
    """The keys of a CCFOLIA piece that were omitted or truncated."""
    report: NameReport = field(default_factory=NameReport, compare=False)
    backgrounds: tuple[Background, ...] = ()


def make_excerpt(text: object) -> str:
    """Return `text` on one line, truncated for quoting in a message."""
    line = " ".join(str(text)[: 10 * _MAX_EXCERPT_LENGTH].encode(errors="replace").decode().split())
    return line if len(line) <= _MAX_EXCERPT_LENGTH else f"{line[: _MAX_EXCERPT_LENGTH - 1]}…"


@contextmanager
def annotate_field(field: str) -> Iterator[None]:
    """Prepend `field` to the field path of a `UserError` raised in the block."""
    try:
        yield
    except UserError as error:
        inner_path = str(error.params.get("field", ""))
        error.params["field"] = make_excerpt(f"{field}.{inner_path}".replace(".[", "[").strip("."))
        raise


@contextmanager
def annotate_cell(row: int, column: str = "") -> Iterator[None]:
    """Add `row` and `column` to a `UserError` raised in the block. `column` defaults to the error's field path."""
    try:
        yield
    except UserError as error:
        params = error.params
        params["field"] = make_excerpt(params.get("field") or column)
        params.setdefault("row", row)
        params.setdefault("column", make_excerpt(column or params["field"]))
        raise
