"""The arguments that several tools take."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from app.ids import STACK
from app.mcp.calls import Caller

_ID = r"^[\w-]{1,100}$"
TableId = Annotated[str, Field(pattern=_ID, description="From add_table or search_tables.")]
AnswerId = Annotated[str, Field(pattern=_ID, description="The `id` of an answer.")]
CollectionId = Annotated[str, Field(pattern=_ID, description="From list_collections.")]
Cursor = Annotated[str | None, Field(description="The `next` of the page before.")]
PageRows = Annotated[int, Field(ge=1, le=50)]
Matching = Annotated[
    dict[str, Any] | None,
    Field(description='Only tables whose metadata has these values, or any of {"$in": [...]}.'),
]
AnyContext = Context[Any, Any]
CallerOf = Callable[[AnyContext], Caller]


def given(fields: dict[str, Any]) -> dict[str, Any]:
    """A model often fills an argument that it doesn't need with an empty value."""
    return {name: value for name, value in fields.items() if value}


def refuse_stacks(table_ids: Iterable[str]) -> None:
    """Where only stored tables serve. The service would say that there is no such table."""
    for id in table_ids:
        if id.startswith(STACK):
            raise ToolError(
                f"invalid_request: {id} is several tables read as one. Give the ids in the answer's "
                "`stacked` instead, or see its rows with run_code."
            )
