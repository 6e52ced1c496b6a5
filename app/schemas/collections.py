"""Collections: named sets of tables, with a team's definitions."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from app.schemas.answers import MAX_QUESTION_CHARACTERS
from app.schemas.tables import Id, MetadataFilter, Name

MAX_LISTED_TABLES = 1000
MAX_DEFINITIONS_CHARACTERS = 100_000
MAX_APPROVED = 1000

_TABLES = "The ids of uploaded tables."
_METADATA = "A filter, as for listing tables. Every table that matches belongs too, whenever it is uploaded."
_DEFINITIONS = "Plain text: terms, the fiscal year, how tables join. Give each a line or a paragraph."


class CollectionRequest(BaseModel):
    """A new collection."""

    model_config = ConfigDict(extra="forbid")

    name: Name = Field(description="What people call it.")
    tables: list[Id] = Field(default_factory=list, max_length=MAX_LISTED_TABLES, description=_TABLES)
    metadata: MetadataFilter | None = Field(None, description=_METADATA)
    definitions: str | None = Field(None, max_length=MAX_DEFINITIONS_CHARACTERS, description=_DEFINITIONS)


class CollectionChanges(BaseModel):
    """A field that is sent takes the old one's place. One that is missing or null stays as it is."""

    model_config = ConfigDict(extra="forbid")

    name: Name | None = Field(None, description="What people call it.")
    tables: list[Id] | None = Field(None, max_length=MAX_LISTED_TABLES, description=_TABLES)
    metadata: MetadataFilter | None = Field(None, description=f"{_METADATA} `{{}}` removes the filter.")
    definitions: str | None = Field(None, max_length=MAX_DEFINITIONS_CHARACTERS, description=_DEFINITIONS)
    forget: list[Annotated[str, Field(max_length=MAX_QUESTION_CHARACTERS)]] | None = Field(
        None, max_length=MAX_APPROVED, description="Questions from `approved` whose programs are to go."
    )


class Collection(BaseModel):
    """A named set of tables, with definitions and the programs that were marked right."""

    id: str = Field(description="Send it as a question's `collection`.")
    name: str = Field(description="What people call it.")
    tables: list[str] = Field(description="The ids of the tables that were listed, and are still stored.")
    metadata: dict[str, Any] = Field(description="The filter for further tables. Empty if there is none.")
    definitions: str = Field(description="As they were sent.")
    approved: list[str] = Field(description="The questions whose programs it keeps.")
    created_at: datetime = Field(description="When it was made.")


class CollectionPage(BaseModel):
    """Some of the collections."""

    collections: list[Collection] = Field(description="Newest first.")
    next: str | None = Field(description="The `cursor` of the next page, or null after the last.")
