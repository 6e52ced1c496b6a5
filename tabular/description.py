"""Everything that is known about a table, apart from its cells."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

ColumnType = Literal["number", "text", "date", "boolean", "mixed"]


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
    name: str
    path: list[str] = Field(description="The header's levels, outermost first.")
    type: ColumnType
    unit: str | None = None
    scale: str | None = Field(None, description="Such as 'millions'. It is never multiplied in.")
    role: Literal["data", "label", "total"] = "data"


class TableWarning(BaseModel):
    code: str
    message: str
    columns: list[str] = Field(default_factory=list, description="Empty when it touches every column.")


class Source(BaseModel):
    file: str | None = None
    sheet: str | None = None
    range: str | None = None
    format: str | None = None


class Description(BaseModel):
    name: str
    caption: str | None = None
    notes: list[str] = Field(default_factory=list)
    row_count: int
    columns: list[Column]
    header_rows: int
    row_header_columns: int
    source: Source
    reading: Reading
    warnings: list[TableWarning] = Field(default_factory=list)
