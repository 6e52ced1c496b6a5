"""The tools for collections. Their docstrings are what a calling model is told."""

from typing import Annotated, Any, Literal, Self

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field

from app.mcp.arguments import (
    AnyContext,
    CallerOf,
    CollectionId,
    Cursor,
    PageRows,
    TableId,
    given,
    refuse_stacks,
)
from app.mcp.results import shortened
from app.schemas.collections import Collection

# Emptying is asked for by name, since a model may send an empty value for what it means to leave alone.
Clearable = Literal["table_ids", "metadata", "definitions"]
_EMPTY: dict[Clearable, tuple[str, Any]] = {
    "table_ids": ("tables", []),
    "metadata": ("metadata", {}),
    "definitions": ("definitions", ""),
}


class Contents(BaseModel):
    """What save_collection replaces is never cut, or a model would write back only the start of it."""

    table_ids: list[str] = Field(description="Those listed. search_tables also gives those that match.")
    metadata: dict[str, Any]
    definitions: str
    approved: list[str] = Field(description="The questions whose programs it keeps.")
    approved_left_out: int

    @classmethod
    def of(cls, collection: Collection) -> Self:
        approved = shortened(collection.approved)
        return cls(
            table_ids=collection.tables,
            metadata=collection.metadata,
            definitions=collection.definitions,
            approved=approved,
            approved_left_out=len(collection.approved) - len(approved),
        )


class CollectionBrief(BaseModel):
    id: str
    name: str
    contents: Contents | None = Field(None, description="Given for a single collection.")

    @classmethod
    def whole(cls, reply: dict[str, Any]) -> Self:
        collection = Collection.model_validate(reply)
        return cls(id=collection.id, name=collection.name, contents=Contents.of(collection))


class CollectionBriefs(BaseModel):
    collections: list[CollectionBrief]
    next: str | None = Field(None, description="The cursor of the next page.")


class CollectionTools:
    def __init__(self, caller_of: CallerOf) -> None:
        self._caller_of = caller_of

    async def list_collections(
        self,
        ctx: AnyContext,
        collection_id: CollectionId | None = None,
        limit: PageRows = 50,
        cursor: Cursor = None,
    ) -> CollectionBriefs:
        """List the collections: sets of tables with a team's definitions. Give an id to read one."""
        caller = self._caller_of(ctx)
        if collection_id:
            reply = await caller.call("GET", f"collections/{collection_id}")
            return CollectionBriefs(collections=[CollectionBrief.whole(reply)])
        page = await caller.call("GET", "collections", params=given({"limit": limit, "cursor": cursor}))
        return CollectionBriefs.model_validate(page)

    async def save_collection(
        self,
        ctx: AnyContext,
        collection_id: CollectionId | None = None,
        name: str | None = None,
        table_ids: list[TableId] | None = None,
        metadata: Annotated[
            dict[str, Any] | None, Field(description="Tables with this metadata belong too, now and later.")
        ] = None,
        definitions: Annotated[str | None, Field(description="All of them, a line each.")] = None,
        add_definitions: Annotated[str | None, Field(description="Lines to put after those it has.")] = None,
        forget: Annotated[list[str] | None, Field(description="Questions to drop from `approved`.")] = None,
        clear: Annotated[list[Clearable] | None, Field(description="Fields to empty.")] = None,
    ) -> CollectionBrief:
        """Make a collection, or with an id replace the fields that you give. Save only the user's terms."""
        refuse_stacks(table_ids or ())
        caller, path = self._caller_of(ctx), f"collections/{collection_id}"
        if add_definitions:
            if collection_id and not definitions and "definitions" not in (clear or ()):
                definitions = (await caller.call("GET", path))["definitions"]
            definitions = f"{(definitions or '').rstrip()}\n\n{add_definitions}".strip()
        new = {"name": name, "tables": table_ids, "metadata": metadata, "definitions": definitions}
        fields = dict(_EMPTY[field] for field in clear or ()) | given(new | {"forget": forget})
        if collection_id:
            return CollectionBrief.whole(await caller.call("PATCH", path, json=fields))
        if not name or forget:
            raise ToolError("invalid_request: give a name for a new collection, or a collection_id")
        return CollectionBrief.whole(await caller.call("POST", "collections", json=fields))
