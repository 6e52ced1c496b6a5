"""The operations on collections."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic_core import to_json

from tablewright_client._calls import Call, Settings, delete, fetch, id_of
from tablewright_client._models.collections import Collection
from tablewright_client._models.reply import Reply
from tablewright_client._paging import every_item
from tablewright_client._plans import Flow, Plan
from tablewright_client._tables import StoredTables, stored_ids


class CollectionPage(Reply):
    collections: list[Collection]
    next: str | None = None


def create_collection(
    settings: Settings,
    name: str,
    tables: StoredTables | None = None,
    *,
    metadata: Mapping[str, Any] | None = None,
    definitions: str | None = None,
) -> Plan[Collection]:
    """Name a set of uploaded tables: those in `tables`, and all that `metadata` matches, now or later.

    `definitions` is plain text that holds for every question about them.
    """
    body = to_json(_fields(name, tables, metadata, definitions))
    return fetch(settings, Call("POST", "v1/collections", json=body), Collection)


def list_collections(settings: Settings, *, page_size: int = 100) -> Flow[Collection]:
    """The collections, newest first. Pages are fetched as they are needed."""

    def page_at(cursor: str | None) -> Plan[CollectionPage]:
        call = Call("GET", "v1/collections", {"limit": page_size, "cursor": cursor})
        return fetch(settings, call, CollectionPage)

    yield from every_item(page_at, lambda page: page.collections)


def get_collection(settings: Settings, collection: Collection | str) -> Plan[Collection]:
    """A collection as it is now."""
    return fetch(settings, Call("GET", _route(collection)), Collection)


def update_collection(
    settings: Settings,
    collection: Collection | str,
    *,
    name: str | None = None,
    tables: StoredTables | None = None,
    metadata: Mapping[str, Any] | None = None,
    definitions: str | None = None,
    forget: str | Iterable[str] | None = None,
) -> Plan[Collection]:
    """Replace the fields that are given, and keep the others. To empty one, pass `[]`, `{}` or `""`.

    `forget` takes questions from `approved`, and drops their programs.
    """
    questions = [forget] if isinstance(forget, str) else list(forget or ())
    body = to_json(_fields(name, tables, metadata, definitions) | {"forget": questions})
    # The service refuses to forget a question twice.
    call = Call("PATCH", _route(collection), json=body, repeatable=not questions)
    return fetch(settings, call, Collection)


def delete_collection(settings: Settings, collection: Collection | str) -> Plan[None]:
    """Remove a collection, with its definitions and programs. Its tables and answers stay."""
    return delete(settings, _route(collection))


def _route(collection: Collection | str) -> str:
    return f"v1/collections/{id_of(collection)}"


def _fields(
    name: str | None, tables: StoredTables | None, metadata: Mapping[str, Any] | None, definitions: str | None
) -> dict[str, Any]:
    fields = {
        "name": name,
        "tables": None if tables is None else stored_ids(tables),
        "metadata": None if metadata is None else dict(metadata),
        "definitions": definitions,
    }
    return {key: value for key, value in fields.items() if value is not None}
