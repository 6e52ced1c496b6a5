"""The cells and rows behind a value."""

# ruff: noqa: RUF012  (pydantic copies each default)

from typing import Any

from tablewright_client._models.reply import Reply


class Cell(Reply):
    address: str
    column: str
    text: str
    labels: list[str] = []


class Evidence(Reply):
    table: str
    table_name: str
    sheet: str | None = None
    page: int | None = None
    """Of a document: where the range begins, from 1."""
    range: str
    columns: list[str]
    precision: str
    role: str
    metadata: dict[str, Any] = {}
    cells: list[Cell] = []
    cell_count: int | None = None
    """How many cells are cited, which may be more than `cells` lists."""
    row_count: int | None = None
    """How many rows are cited. `list_evidence` gives them."""


class RowCell(Cell):
    role: str


class CitedRow(Reply):
    table: str
    table_name: str
    sheet: str | None = None
    page: int | None = None
    row: int
    """Its number in the source, from 1."""
    cells: list[RowCell]


class EvidencePage(Reply):
    rows: list[CitedRow]
    row_count: int
    traced: bool
    """False where the rows that mattered are only among these."""
    next: str | None = None


class LabelledRow(Reply):
    instruction: str
    address: str | None = None
    table: str | None = None
    text: str
    label: str


class LabelPage(Reply):
    rows: list[LabelledRow]
    row_count: int
    next: str | None = None


class LabelCount(Reply):
    label: str
    rows: int


class Labelling(Reply):
    """Texts that a model sorted by their meaning. `list_labels` gives each row."""

    instruction: str
    column: str | None = None
    text_count: int
    counts: list[LabelCount]
