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
    range: str = Field(description="A1 notation in the source grid.")
    columns: list[str] = Field(description="The names of the columns in the range.")
    precision: str = Field(description="`cell` where the rows were traced, else `column`.")
    role: str = Field(
        description="`value` for what was read or computed, `condition` for what chose the rows."
    )
    metadata: dict[str, Any] = Field(description="The table's metadata, such as its document and page.")
    cells: list[CitedCell] = Field(
        default_factory=list,
        description="The cited cells, if they were traced and are few: 100 an answer.",
    )
    cell_count: int | None = Field(None, description="How many cells are cited, quoted or not.")
