"""Stored tables."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request

from app.intake import Upload
from app.problems import ServiceError
from app.routes.dependencies import Limit, TenantStore, TheService, id_query
from app.schemas.forms import UploadForm, json_object
from app.schemas.tables import ANY_OF, Deleted, RowPage, Table, TablePage, Tables, alternatives_in
from app.storage.records import Scope

MAX_QUERY_CHARACTERS = 4000
MAX_FILTER_CHARACTERS = 16_384
_EXAMPLE_FILTER = '{"document": "annual-report-2025"}'

router = APIRouter(tags=["tables"])


@router.post("/tables", status_code=201)
async def upload_tables(
    form: Annotated[UploadForm, Form(media_type="multipart/form-data")],
    service: TheService,
    store: TenantStore,
) -> Tables:
    """Read a file and store every table in it.

    With `replace`, the tables that match are deleted as the new ones are stored. If the file can't be read,
    nothing changes.
    """
    replaces = None if form.replace is None else _narrow_filter("replace", form.replace)
    if replaces and alternatives_in(replaces):  # Clients copy it into the new tables' metadata.
        raise ServiceError("invalid_request", f"replace: takes exact values, not {ANY_OF}")
    upload = Upload(form.file.file, form.file.filename, form.table_fields(), form.format)
    return await service.upload(store, upload, replaces)


@router.get("/tables")
async def list_tables(
    service: TheService,
    store: TenantStore,
    limit: Limit = 100,
    cursor: Annotated[str | None, id_query("tbl", "The `next` of the page before. Not with `q`.")] = None,
    q: Annotated[
        str,
        Query(
            max_length=MAX_QUERY_CHARACTERS,
            description="A question, or a few words, to look for in names, captions, headers and cells.",
            examples=["revenue in the North region"],
        ),
    ] = "",
    metadata: Annotated[
        str,
        Query(
            max_length=MAX_FILTER_CHARACTERS,
            description="A JSON object. Only tables whose metadata has all these values are given. "
            'In place of a value, `{"$in": [...]}` takes any of several.',
            examples=[_EXAMPLE_FILTER],
        ),
    ] = "",
    collection: Annotated[str | None, id_query("col", "Only the tables of this collection.")] = None,
) -> TablePage:
    """List or search the uploaded tables.

    They come newest first. With `q` they come best first, each with a `score`, on a single page, and those
    that neither hold its words nor come near its meaning are left out. Tables that were sent with a
    question are never listed.
    """
    within = await asyncio.to_thread(store.collections.record, collection) if collection else None
    scope = Scope(_filter("metadata", metadata), within)
    if q.strip():
        if cursor:
            raise ServiceError("invalid_request", "cursor: a search has one page. Raise `limit` for more.")
        return await service.search(store, q, limit, scope)
    tables = await asyncio.to_thread(store.tables.uploaded, limit + 1, cursor, scope)
    return TablePage(tables=tables[:limit], next=tables[limit - 1].id if len(tables) > limit else None)


@router.delete("/tables")
async def delete_tables(
    request: Request,
    store: TenantStore,
    metadata: Annotated[
        str,
        Query(
            max_length=MAX_FILTER_CHARACTERS,
            description="A JSON object with at least one key. Tables whose metadata has all its values go.",
            examples=[_EXAMPLE_FILTER],
        ),
    ],
) -> Deleted:
    """Remove the uploaded tables that have this metadata, and the answers that read or quote them."""
    if (
        len(request.query_params.multi_items()) > 1
    ):  # It would be taken to narrow what is deleted, and wouldn't.
        raise ServiceError("invalid_request", "Deleting takes one `metadata` and no other parameter.")
    deleted = await asyncio.to_thread(store.tables.delete_matching, _narrow_filter("metadata", metadata))
    await store.open_tables.drop_deleted()
    return Deleted(deleted=deleted)


def _filter(field: str, text: str) -> dict[str, Any]:
    if len(text) > MAX_FILTER_CHARACTERS:
        raise ServiceError("invalid_request", f"{field}: must be at most {MAX_FILTER_CHARACTERS} characters")
    wanted = json_object(field, text)
    try:
        alternatives_in(wanted)
    except ValueError as error:
        raise ServiceError("invalid_request", f"{field}: {error}") from None
    return wanted


def _narrow_filter(field: str, text: str) -> dict[str, Any]:
    if wanted := _filter(field, text):
        return wanted
    raise ServiceError("invalid_request", f"{field}: must hold at least one key, such as {_EXAMPLE_FILTER}")


@router.get("/tables/{id}")
def get_table(id: str, store: TenantStore) -> Table:
    """A table as it was read: its columns, summary, metadata and warnings."""
    return store.tables.get(id).table


@router.delete("/tables/{id}", status_code=204)
async def delete_table(id: str, store: TenantStore) -> None:
    """Remove the table, and the answers that read or quote it."""
    await asyncio.to_thread(store.tables.delete, id)
    await store.open_tables.drop_deleted()


@router.get("/tables/{id}/rows")
async def list_rows(
    id: str,
    service: TheService,
    store: TenantStore,
    limit: Limit = 100,
    cursor: Annotated[
        str, Query(pattern=r"^[0-9]{1,12}$", description="The `next` of the page before.", examples=["100"])
    ] = "0",
) -> RowPage:
    """The rows of `df`, with values as a run gives them. A page of very large rows holds fewer."""
    table = (await asyncio.to_thread(store.tables.get, id)).table
    start = int(cursor)
    page = await service.rows(store, id, start, limit)
    end = start + len(page["rows"])
    if end == start < table.row_count:
        raise ServiceError("too_large", f"Row {start} is too large to send. Read parts of it with /v1/runs.")
    return RowPage(**page, next=str(end) if end < table.row_count else None)
