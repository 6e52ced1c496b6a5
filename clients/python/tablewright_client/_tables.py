"""The operations on stored tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias, Unpack

from tablewright_client._calls import READING_SECONDS, Call, Settings, delete, fetch, id_of
from tablewright_client._models.collections import Collection
from tablewright_client._models.reply import Reply
from tablewright_client._models.tables import Rows, Table, TableReference, Uploaded
from tablewright_client._paging import every_item
from tablewright_client._plans import Flow, Plan, computed
from tablewright_client._sources import Data, File, Source, TableFields, file_of

ROWS_IN_A_PAGE = 1000

StoredTables: TypeAlias = Table | TableReference | str | Iterable[Table | TableReference | str]


class TablePage(Reply):
    tables: list[Table]
    next: str | None = None
    replaced: Sequence[str] = ()
    awaiting_vectors: int | None = None


class RowPage(Rows):
    next: str | None = None


class Deleted(Reply):
    deleted: list[str]


def stored_ids(tables: StoredTables) -> list[str]:
    """With each stack's members in its place."""
    several = [tables] if isinstance(tables, Table | TableReference | str) else tables
    return [id for table in several for id in getattr(table, "stacked", None) or [_stored_id(table)]]


def _stored_id(table: Table | TableReference | str) -> str:
    if (id := id_of(table)).startswith("stk_"):
        raise ValueError(
            f"{id} is several tables that were read as one. Use the ids in its `stacked`, "
            "or pass it to ask() or run()."
        )
    return id


def _scope(metadata: Mapping[str, Any] | None, collection: Collection | str | None) -> dict[str, Any]:
    return {"metadata": metadata, "collection": None if collection is None else id_of(collection)}


@contextmanager
def form_files(files: Sequence[File]) -> Iterator[list[tuple[str, tuple[str, Any]]]]:
    with ExitStack() as stack:

        def opened(content: Path | bytes) -> Any:
            return stack.enter_context(content.open("rb")) if isinstance(content, Path) else content

        yield [("file", (file.filename, opened(file.content))) for file in files]


def upload(
    settings: Settings,
    data: "Data | Source",
    *,
    replace: Mapping[str, Any] | None = None,
    **fields: Unpack[TableFields],
) -> Plan[Uploaded]:
    """Store every table of a file or a frame.

    The tables whose metadata matches `replace` are deleted in the same transaction. It also becomes part
    of the new tables' metadata, so that the next version replaces these in turn.
    """
    source = yield from computed(lambda: Source(data, **fields))
    if source.id:
        raise ValueError(f"{source.id} is stored already. upload() takes a file or a frame.")
    file = yield from computed(lambda: file_of(source))
    if not isinstance(replace, Mapping | None):
        raise TypeError('`replace` is the metadata of the tables to replace, such as {"document": "a"}.')
    metadata = {**(replace or {}), **file.fields.get("metadata", {})}
    if differing := [key for key, value in (replace or {}).items() if metadata[key] != value]:
        raise ValueError(
            f"`metadata` has another {differing[0]!r} than `replace`, so no later upload would match."
        )
    form = file.fields | {"metadata": metadata, "replace": replace}
    with form_files([file]) as files:
        call = Call("POST", "v1/tables", form=form, files=files, seconds=READING_SECONDS)
        page = yield from fetch(settings, call, TablePage)
    return Uploaded(page.tables, page.replaced)


def get_table(settings: Settings, table: Table | TableReference | str) -> Plan[Table]:
    """A stored table's description."""
    return fetch(settings, Call("GET", f"v1/tables/{_stored_id(table)}"), Table)


def list_tables(
    settings: Settings,
    metadata: Mapping[str, Any] | None = None,
    *,
    collection: Collection | str | None = None,
    page_size: int = 100,
) -> Flow[Table]:
    """The uploaded tables that match `metadata` and are in `collection`, newest first, page by page."""
    query = _scope(metadata, collection) | {"limit": page_size}
    yield from every_item(
        lambda cursor: fetch(settings, Call("GET", "v1/tables", query | {"cursor": cursor}), TablePage),
        lambda page: page.tables,
    )


def search_tables(
    settings: Settings,
    text: str,
    *,
    limit: int = 5,
    metadata: Mapping[str, Any] | None = None,
    collection: Collection | str | None = None,
) -> Plan[list[Table]]:
    """The uploaded tables that best match `text`, by its words or its meaning, best first."""
    if not text.strip():  # To the service, this would mean every table.
        return []
    query = _scope(metadata, collection) | {"q": text, "limit": limit}
    return (yield from fetch(settings, Call("GET", "v1/tables", query), TablePage)).tables


def rows(settings: Settings, table: Table | TableReference | str, *, limit: int | None = None) -> Plan[Rows]:
    """A stored table's rows as programs see them: the first `limit`, or all."""
    path = f"v1/tables/{_stored_id(table)}/rows"
    found: list[list[Any]] = []
    cursor = None
    while True:
        count = ROWS_IN_A_PAGE if limit is None else min(ROWS_IN_A_PAGE, limit - len(found))
        page = yield from fetch(settings, Call("GET", path, {"limit": count, "cursor": cursor}), RowPage)
        found += page.rows
        if (cursor := page.next) is None or len(found) == limit:
            return Rows(columns=page.columns, rows=found)


def delete_table(settings: Settings, table: Table | TableReference | str) -> Plan[None]:
    """Remove a table, and the answers that read or quote it."""
    return delete(settings, f"v1/tables/{_stored_id(table)}")


def delete_tables(settings: Settings, metadata: Mapping[str, Any]) -> Plan[list[str]]:
    """Remove the tables whose metadata matches, and give their ids. `metadata` can't be empty."""
    call = Call("DELETE", "v1/tables", {"metadata": metadata}, seconds=READING_SECONDS)
    return (yield from fetch(settings, call, Deleted)).deleted
