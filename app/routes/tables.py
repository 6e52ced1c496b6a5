"""Stored tables."""

import asyncio
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Form, Query

from app.intake import Upload
from app.problems import ServiceError
from app.routes.dependencies import Limit, TenantStore, TheService
from app.schemas.forms import UploadForm, json_object
from app.schemas.tables import RowPage, Table, TablePage, Tables
from tabular.words import fold, stem

router = APIRouter(tags=["tables"])


@router.post("/tables", status_code=201)
async def upload_tables(
    form: Annotated[UploadForm, Form(media_type="multipart/form-data")],
    service: TheService,
    store: TenantStore,
) -> Tables:
    """Read a file and store every table in it."""
    upload = Upload(form.file.file, form.file.filename, form.table_fields(), form.format)
    return Tables(tables=await service.intake.add(store, upload))


@router.get("/tables")
def list_tables(
    store: TenantStore,
    limit: Limit = 100,
    cursor: Annotated[str | None, Query(pattern=r"^tbl_[0-9a-f]{28}$")] = None,
    q: Annotated[str, Query(max_length=1000, description="Words of the name, caption or headers.")] = "",
    metadata: Annotated[str, Query(max_length=4000, description="A JSON object of values to match.")] = "",
) -> TablePage:
    """Uploaded tables, newest first. Tables that were sent with a question are not listed."""
    wanted, words = json_object("metadata", metadata), _stems(q)
    matching = (
        table
        for table in store.tables.uploaded(before=cursor)
        if all(key in table.metadata and table.metadata[key] == value for key, value in wanted.items())
        and (not words or words <= _stems(table.name, table.caption or "", *(c.name for c in table.columns)))
    )
    tables = list(islice(matching, limit + 1))
    return TablePage(tables=tables[:limit], next=tables[limit - 1].id if len(tables) > limit else None)


def _stems(*texts: str) -> set[str]:
    return {stem(word) for word in fold(" ".join(texts)).split()}


@router.get("/tables/{id}")
def get_table(id: str, store: TenantStore) -> Table:
    return store.tables.get(id).table


@router.delete("/tables/{id}", status_code=204)
async def delete_table(id: str, store: TenantStore) -> None:
    """Remove the table, and the answers that were given about it."""
    await asyncio.to_thread(store.tables.delete, id)
    await store.open_tables.drop_deleted()


@router.get("/tables/{id}/rows")
async def list_rows(
    id: str,
    service: TheService,
    store: TenantStore,
    limit: Limit = 100,
    cursor: Annotated[str, Query(pattern=r"^[0-9]{1,12}$")] = "0",
) -> RowPage:
    """The rows of `df`, with values as a run gives them. A page of very large rows holds fewer."""
    table = (await asyncio.to_thread(store.tables.get, id)).table
    start = int(cursor)
    page = await service.rows(store, id, start, limit)
    end = start + len(page["rows"])
    if end == start < table.row_count:
        raise ServiceError("too_large", f"Row {start} is too large to send. Read parts of it with /v1/runs.")
    return RowPage(**page, next=str(end) if end < table.row_count else None)
