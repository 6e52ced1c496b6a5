"""The labels behind an answer, row by row."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query

from app.labels import listing_program, page_of, start_at
from app.problems import ServiceError
from app.routes.dependencies import TenantStore, TheService
from app.schemas.labels import LabelPage
from graphs.showing import describe_failure
from sandbox.protocol import MAX_LABEL_CHARS

router = APIRouter(tags=["answers"])


@router.get("/answers/{id}/labels")
async def list_labels(
    id: str,
    service: TheService,
    store: TenantStore,
    limit: Annotated[int, Query(ge=1, le=1000, description="Rows on the page.", examples=[100])] = 100,
    cursor: Annotated[
        str | None, Query(description="The `next` of the page before.", examples=["100"])
    ] = None,
    label: Annotated[
        str | None,
        Query(max_length=MAX_LABEL_CHARS, description="Only rows with this label.", examples=["yes"]),
    ] = None,
) -> LabelPage:
    """Each row whose text a model labelled for this answer, with its label. No model is called."""
    start, record = start_at(cursor), await asyncio.to_thread(store.answers.get, id)
    program = record.answer.program
    if not (program and record.answer.labellings):
        return LabelPage(rows=[], row_count=0, next=None)
    code = await asyncio.to_thread(listing_program, program.code, label, start, limit)
    async with service.intake.tables(store, record.tables, keep_until=None) as taken:
        tables = [item.known for item in taken]
        result = await service.sandbox.run("pandas", code, [table.files for table in tables])
        if result.failure:
            raise ServiceError(result.failure.kind, describe_failure(result.failure))
        return await asyncio.to_thread(page_of, result.value["rows"], result.parts[1].value, start, tables)
