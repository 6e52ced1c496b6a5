"""A sheet of cells as the file holds it, before anything is known about headers or types."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tabular.description import PageStart, TableWarning

Native = bool | int | float | datetime.date | datetime.datetime


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    """As a person sees it, without indentation or superscript footnote marks."""
    value: Native | None = None
    """Set where the format stores a typed value. A percent cell shown as 12.5% holds 12.5."""
    unit: str | None = None
    """A percent or currency sign from the cell's number format."""
    indent: int = 0
    """Only the order of indents within one column has meaning."""
    bold: bool = False
    is_header: bool = False
    """The format says so: th, thead, or Docling's column_header."""
    is_error: bool = False
    """A spreadsheet error, or a formula with no stored result."""
    original: str | None = None
    """The full text, where `text` leaves something out."""
    is_struck: bool = False


EMPTY = Cell("")


class Span(NamedTuple):
    """A merged block, counted from 0 with both ends included. Only its top-left cell has content."""

    top: int
    left: int
    bottom: int
    right: int


class TableObject(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int
    name: str
    header_rows: int
    has_totals: bool


@dataclass(slots=True)
class Grid:
    rows: Sequence[list[Cell]]
    """Rectangular; rows[0][0] is A1."""
    spans: list[Span] = field(default_factory=list)
    sheet: str | None = None
    caption: str | None = None
    notes: list[str] = field(default_factory=list)
    pages: list[PageStart] = field(default_factory=list)
    single_table: bool = False
    """The format delimits the table (HTML, Markdown, Docling), so blank rows don't split it."""
    warnings: list[TableWarning] = field(default_factory=list)
    """Faults in the file itself. `read_tables` adds them to the table that comes from this grid."""
    objects: list[TableObject] = field(default_factory=list)
    hidden_sheets: list[str] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[int] = field(default_factory=list)
    struck: list[tuple[int, int]] = field(default_factory=list)
