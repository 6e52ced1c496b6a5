"""Free text that a model labelled."""

from pydantic import BaseModel, Field


class LabelledRow(BaseModel):
    """One row's text, and the label that it got."""

    instruction: str = Field(description="What the model was asked.", examples=["Is it about delivery?"])
    table: str | None = Field(description="The table's id.", examples=["tbl_0123456789abcdef01234567"])
    address: str | None = Field(
        description="The cell, in A1 notation. Null where the program changed or moved the text first.",
        examples=["D3"],
    )
    text: str = Field(description="What the model read.", examples=["The parcel never came."])
    label: str = Field(description="What it chose.", examples=["yes"])


class LabelPage(BaseModel):
    """A page of labelled rows."""

    rows: list[LabelledRow] = Field(description="In the order in which the program had them.")
    row_count: int = Field(description="The rows on all the pages.", examples=[400])
    next: str | None = Field(description="The cursor of the next page.", examples=["100"])
