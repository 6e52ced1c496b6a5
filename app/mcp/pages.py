"""Pages of the rows behind an answer, cut down to what fits a model's context."""

from typing import Any, Self

from pydantic import BaseModel, Field

from app.mcp.results import MAX_VALUE_CHARACTERS, shortened

_NEXT = "The cursor of the next page."


class CitedRow(BaseModel):
    table: str
    table_name: str
    sheet: str | None
    page: int | None = None
    row: int
    cells: list[list[str]] = Field(description="Each one's address, column, role and text.")
    cells_left_out: int


class CitedRows(BaseModel):
    row_count: int
    traced: bool = Field(description="If false, the rows that mattered are only among these.")
    next: str | None = Field(description=_NEXT)
    rows: list[CitedRow]

    @classmethod
    def of(cls, page: dict[str, Any]) -> Self:
        """Rows are narrowed and never dropped, or the cursor would skip them."""
        room = MAX_VALUE_CHARACTERS // max(len(page["rows"]), 1)

        def brief(row: dict[str, Any]) -> dict[str, Any]:
            cells = [[c["address"], c["column"], c["role"], c["text"][: room // 2]] for c in row["cells"]]
            kept = shortened(cells, room)
            return row | {"cells": kept, "cells_left_out": len(cells) - len(kept)}

        return cls.model_validate(page | {"rows": list(map(brief, page["rows"]))})


class LabelledRow(BaseModel):
    instruction: int = Field(description="Its place in `instructions`, from 0.")
    table: str | None
    address: str | None
    label: str
    text: str


class LabelledRows(BaseModel):
    row_count: int
    next: str | None = Field(description=_NEXT)
    instructions: list[str] = Field(description="What the labelling model was asked about each text.")
    rows: list[LabelledRow]

    @classmethod
    def of(cls, page: dict[str, Any]) -> Self:
        room = MAX_VALUE_CHARACTERS // max(len(page["rows"]), 1)
        instructions = list(dict.fromkeys(row["instruction"] for row in page["rows"]))
        rows = [
            row | {"instruction": instructions.index(row["instruction"]), "text": row["text"][:room]}
            for row in page["rows"]
        ]
        return cls.model_validate(page | {"instructions": instructions, "rows": rows})
