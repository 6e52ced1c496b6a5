"""Stored tables."""

# ruff: noqa: RUF012  (pydantic copies each default)

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any

from tablewright_client import _notebook
from tablewright_client._models.reply import Reply, data_frame

if TYPE_CHECKING:
    import pandas as pd


class Column(Reply):
    name: str
    path: list[str]
    type: str
    unit: str | None = None
    scale: str | None = None
    role: str = "data"


class PageStart(Reply):
    page: int
    row: int


class Origin(Reply):
    """Where in its file a table was found."""

    file: str | None = None
    sheet: str | None = None
    range: str | None = None
    format: str | None = None
    pages: list[PageStart] = []
    hidden_sheets: list[str] = []
    """The workbook's hidden sheets, which are read only when named."""
    skipped_files: list[str] = []
    """The zip's files that gave no table, each with the reason."""


class TableWarning(Reply):
    code: str
    message: str
    columns: list[str] = []
    rows: list[tuple[int, int]] = []


class Table(Reply):
    id: str
    name: str
    caption: str | None = None
    summary: str = ""
    """Short text to embed in an index of your own."""
    score: float | None = None
    """Set only in the results of a search."""
    notes: list[str] = []
    row_count: int
    columns: list[Column]
    header_rows: int
    row_header_columns: int
    source: Origin
    reading: dict[str, Any]
    warnings: list[TableWarning] = []
    metadata: dict[str, Any] = {}
    partial: bool = False
    created_at: datetime
    expires_at: datetime | None = None

    def __repr__(self) -> str:
        return f"<Table {self.id} {self.name!r}: {self.row_count:,} rows, {len(self.columns):,} columns>"

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return _notebook.table_html(self)


class Uploaded(list[Table]):
    """A file's tables. `replaced` has the ids of those that they took the place of."""

    def __init__(self, tables: Iterable[Table] = (), replaced: Iterable[str] = ()) -> None:
        super().__init__(tables)
        self.replaced = list(replaced)


class Rows(Reply):
    columns: list[str]
    rows: list[list[Any]]

    def to_pandas(self) -> "pd.DataFrame":
        return data_frame(self.columns, self.rows)

    def _repr_html_(self) -> str:
        return _notebook.grid_html(self.columns, self.rows)


class TableReference(Reply):
    id: str
    name: str
    used: bool
    stacked: list[str] = []
    """The ids of the stored tables that were read as one. `id` then serves in questions and runs."""
