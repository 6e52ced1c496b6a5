"""The cells that a value came from."""

from typing import Any

from pydantic import BaseModel, Field


class CitedCell(BaseModel):
    """One cell of the source."""

    address: str = Field(description="A1 notation in the source grid.")
    column: str = Field(description="Its column's name.")
    text: str = Field(description="As the file shows it, cut to 500 characters.")
    labels: list[str] = Field(description="Its row's labels, outermost first, if the table has any.")


class Evidence(BaseModel):
    """A block of cells that the value rests on."""

    table: str = Field(description="The table's id.")
    table_name: str = Field(description="What the program calls the table.")
    sheet: str | None = Field(description="The workbook's sheet.")
    page: int | None = Field(None, description="The document's page on which the range begins, from 1.")
    range: str = Field(description="A1 notation in the source grid.")
    columns: list[str] = Field(description="The names of the columns in the range.")
    precision: str = Field(
        description="`cell` where the range holds only cited cells. `column` where the rows weren't traced, "
        "none matched, or the range is a block that holds scattered rows."
    )
    role: str = Field(
        description="`value` for what was read or computed, `condition` for what chose the rows."
    )
    metadata: dict[str, Any] = Field(description="The table's metadata, such as its document and page.")
    cells: list[CitedCell] = Field(
        default_factory=list,
        description="The cited cells, if they were traced and are few: 100 an answer.",
    )
    cell_count: int | None = Field(None, description="How many cells are cited, quoted or not.")
    row_count: int | None = Field(
        None,
        description="How many rows of the range are cited; null where they weren't traced. "
        "`GET /v1/answers/{id}/evidence` lists the exact rows.",
    )


class EvidenceCell(CitedCell):
    """A cited cell, and what it did."""

    role: str = Field(description="`value` if it was read or computed, `condition` if it chose the row.")


class EvidenceRow(BaseModel):
    """One cited row of the source."""

    table: str = Field(description="The table's id.")
    table_name: str = Field(description="What the program calls the table.")
    sheet: str | None = Field(description="The workbook's sheet.")
    page: int | None = Field(None, description="The document's page that the row is on, from 1.")
    row: int = Field(description="In the source grid, counted from 1.")
    cells: list[EvidenceCell] = Field(description="Its cited cells, in the table's order: at most 200.")


class EvidencePage(BaseModel):
    """Some of the rows that an answer cites."""

    rows: list[EvidenceRow] = Field(description="Each row once, by table and then in source order.")
    row_count: int = Field(description="How many rows all the pages hold together.")
    traced: bool = Field(description="False where some table's rows weren't traced, so that all are listed.")
    next: str | None = Field(description="The `cursor` of the next page; null on the last.")
