"""Tables, as they are sent and described."""

import json
from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SkipValidation, model_validator

from tabular.description import Description, Reading

MAX_TABLES = 64
MAX_METADATA_BYTES = 16_384
MAX_NAME_CHARACTERS = 250
MAX_CAPTION_CHARACTERS = 4000
ANY_OF = "$in"
MAX_ANY_OF_KEYS = 16


def _bounded(metadata: dict[str, Any]) -> dict[str, Any]:
    text = json.dumps(metadata, ensure_ascii=False, allow_nan=False).encode()
    if len(text) > MAX_METADATA_BYTES or text.count(b"{") + text.count(b"[") > 100:
        raise ValueError(
            f"must be at most {MAX_METADATA_BYTES} bytes of JSON, in at most 100 objects and arrays"
        )
    return metadata


def alternatives_in(wanted: dict[str, Any]) -> dict[str, list[Any]]:
    """The keys of a filter that ask for any of several values, with those values."""
    offered = {key: value for key, value in wanted.items() if isinstance(value, dict) and ANY_OF in value}
    for key, value in offered.items():
        if len(value) > 1 or not isinstance(value[ANY_OF], list):
            raise ValueError(
                f'under {key!r}, {ANY_OF} takes an array and stands alone: {{"{ANY_OF}": [1, 2]}}'
            )
    if len(offered) > MAX_ANY_OF_KEYS:
        raise ValueError(f"at most {MAX_ANY_OF_KEYS} keys may use {ANY_OF}")
    return {key: value[ANY_OF] for key, value in offered.items()}


def _well_formed(wanted: dict[str, Any]) -> dict[str, Any]:
    alternatives_in(wanted)
    return wanted


Metadata = Annotated[dict[str, Any], AfterValidator(_bounded)]
MetadataFilter = Annotated[Metadata, AfterValidator(_well_formed)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARACTERS, pattern=r"^[^\x00-\x1f]+$")]
Caption = Annotated[str, Field(max_length=MAX_CAPTION_CHARACTERS)]
Id = Annotated[str, Field(max_length=100)]


class TableFields(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name | None = Field(None, description="What programs call the table. By default, the file's name.")
    caption: Caption | None = Field(None, description="The table's title, in place of any in the file.")
    metadata: Metadata | None = Field(None, description="Yours: it is kept, and repeated in evidence.")
    reading: Reading | None = Field(None, description="Overrides for how the file is read.")
    partial: bool | None = Field(None, description="These rows are a fragment of a larger table.")


class TableInput(TableFields):
    """Give exactly one of `id`, `content`, `content_base64`, or `columns` with `rows`."""

    id: Id | None = Field(None, description="A stored table.")
    content: str | None = Field(None, description="A file's text, such as CSV, Markdown or HTML.")
    content_base64: str | None = Field(None, description="A file's bytes, in Base64.")
    filename: str | None = Field(
        None,
        max_length=1000,
        description="The content's file name, which names the table and hints at its format.",
        examples=["sales.csv"],
    )
    columns: list[str] | None = Field(None, description="The names of the columns of `rows`.")
    # Checked when it is written out, which happens off the event loop.
    rows: SkipValidation[list[list[Any]] | None] = Field(None, description="Each has a value a column.")
    format: str | None = Field(None, max_length=20, description="By default, told from the content.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.columns is None) != (self.rows is None):
            raise ValueError("columns and rows go together")
        if sum(part is not None for part in (self.id, self.content, self.content_base64, self.rows)) != 1:
            raise ValueError("give exactly one of id, content, content_base64, or columns with rows")
        if self.filename and self.content is None and self.content_base64 is None:
            raise ValueError("filename goes with content or content_base64")
        return self


class Table(Description):
    """A stored table, as it was read."""

    id: str = Field(description="Names it in questions and runs.")
    summary: str = Field("", description="A short account of it, to embed in your own index.")
    score: float | None = Field(None, description="How well it matches `q`. Set only in search results.")
    metadata: dict[str, Any] = Field(default_factory=dict, description="Yours, as it was sent.")
    partial: bool = Field(False, description="These rows are a fragment of a larger table.")
    created_at: datetime = Field(description="When it was stored.")
    expires_at: datetime | None = Field(None, description="Set for a table that was sent with a question.")


class Tables(BaseModel):
    """The tables of one file."""

    tables: list[Table] = Field(description="In the file's order.")
    replaced: list[str] = Field(default_factory=list, description="The ids of those that `replace` deleted.")


class Deleted(BaseModel):
    """The outcome of deleting by metadata."""

    deleted: list[str] = Field(description="The ids of the tables that matched.")


class TablePage(BaseModel):
    """A page of the stored tables."""

    tables: list[Table] = Field(description="Newest first, or with `q` best first.")
    next: str | None = Field(description="The cursor of the next page.")
    awaiting_vectors: int | None = Field(
        None,
        description="With `q`: how many of your tables can't be found by their meaning yet. "
        "Null if the search went by words alone.",
        examples=[0],
    )


class RowPage(BaseModel):
    """A page of a table's rows."""

    columns: list[str] = Field(description="The columns' names.")
    rows: list[list[Any]] = Field(description="Typed values, as a run gives them.")
    next: str | None = Field(description="The cursor of the next page.")
