"""Everything that is known about a table, apart from its cells."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

ColumnType = Literal["number", "text", "date", "boolean", "mixed"]
# A generated client would refuse a value that a later release adds to an enum.
_OPEN = WithJsonSchema({"type": "string"})


class Reading(BaseModel):
    """How a file is read. A field left null is detected."""

    model_config = ConfigDict(extra="forbid")

    sheet: str | None = Field(None, max_length=255, description="Read only this sheet.")
    range: str | None = Field(
        None, max_length=40, description="Read only these cells: A3:F11, or A3:F for all rows."
    )
    table: int | None = Field(None, ge=1, description="Read only this table of the sheet, counted from 1.")
    header_rows: int | None = Field(None, ge=0, le=50, description="Header rows; titles are not counted.")
    separator: str | None = Field(None, min_length=1, max_length=1, description="The field separator.")
    encoding: str | None = Field(None, max_length=40, description="The text encoding, such as cp1252.")
    decimal_mark: str | None = Field(None, pattern=r"^[.,]$", description="A point or a comma.")
    day_first: bool | None = Field(None, description="Whether 03/04/2025 is 3 April.")


class Column(BaseModel):
    """One column of `df`."""

    name: str = Field(description="What programs call it: its path, joined by spaces.")
    path: list[str] = Field(description="The header's levels, outermost first.")
    type: Annotated[ColumnType, _OPEN] = Field(description="`number`, `text`, `date`, `boolean` or `mixed`.")
    unit: str | None = Field(None, description="Such as `$` or `%`.")
    scale: str | None = Field(None, description="Such as 'millions'. It is never multiplied in.")
    role: Annotated[Literal["data", "label", "total"], _OPEN] = Field(
        "data", description="`data`, `label` (it names the rows) or `total` (it sums other columns)."
    )


class TableWarning(BaseModel):
    """A guess or a doubt that could change an answer."""

    code: str = Field(description="Its kind. New codes may be added.")
    message: str = Field(description="What was found, in words.")
    columns: list[str] = Field(default_factory=list, description="Empty when it touches every column.")
    rows: list[tuple[int, int]] = Field(
        default_factory=list,
        description="First and last positions of runs in `df`. Empty when it touches every row.",
    )


class PageStart(BaseModel):
    """Where a page of a document begins in a table's grid."""

    page: int = Field(description="Counted from 1.", examples=[3])
    row: int = Field(description="The first row of the grid that is on it, counted from 1.", examples=[1])


class Source(BaseModel):
    """Where a table was found."""

    file: str | None = Field(None, description="The file's name.")
    sheet: str | None = Field(None, description="The workbook's sheet.")
    range: str | None = Field(None, description="Its headers and rows, in A1 notation.")
    format: str | None = Field(None, description="The format that the file was read as.")
    pages: list[PageStart] = Field(default_factory=list, description="The pages that it is on, if known.")
    hidden_sheets: list[str] = Field(default_factory=list, description="They are read only when named.")
    skipped_files: list[str] = Field(default_factory=list, description="The zip's unread files, and why.")


class Description(BaseModel):
    name: str = Field(description="What programs call it.")
    caption: str | None = Field(None, description="Its title.")
    notes: list[str] = Field(default_factory=list, description="Footnotes and other lines around it.")
    row_count: int = Field(description="The rows of `df`, which leaves out the totals.")
    columns: list[Column] = Field(description="In the source's order.")
    header_rows: int = Field(description="Rows of headers. Titles are not counted.")
    row_header_columns: int = Field(description="Source columns that label the rows.")
    source: Source = Field(description="Where it was found.")
    reading: Reading = Field(description="The choices made in reading it. Send it back, changed or not.")
    warnings: list[TableWarning] = Field(default_factory=list, description="The guesses among those choices.")
