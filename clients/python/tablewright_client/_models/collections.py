"""Collections."""

from datetime import datetime
from typing import Any

from tablewright_client._models.reply import Reply


class Collection(Reply):
    """A named set of tables, with a team's definitions and the programs that were marked right."""

    id: str
    name: str
    tables: list[str]
    """The ids that were listed. `list_tables(collection=...)` also gives those that `metadata` matches."""
    metadata: dict[str, Any]
    definitions: str
    approved: list[str]
    """The questions whose programs it keeps."""
    created_at: datetime

    def __repr__(self) -> str:
        return f"<Collection {self.id} {self.name!r}>"

    __str__ = __repr__
