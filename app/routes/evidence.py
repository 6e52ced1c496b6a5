"""The rows behind an answer, a page at a time."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.evidence_pages import MAX_CURSOR_CHARACTERS, evidence_page
from app.routes.dependencies import Limit, TenantStore, TheService
from app.schemas.evidence import EvidencePage

router = APIRouter(tags=["answers"])


@router.get("/answers/{id}/evidence")
async def list_evidence(
    id: str,
    service: TheService,
    store: TenantStore,
    limit: Limit = 100,
    cursor: Annotated[
        str | None,
        Query(
            max_length=MAX_CURSOR_CHARACTERS,
            description="The `next` of the page before.",
            examples=["0-100-0-5d1c07be"],
        ),
    ] = None,
    table: Annotated[
        str | None,
        Query(
            max_length=64,
            description="The id of one of the answer's tables, for its rows alone.",
            examples=["tbl_066374a1bc26690a1b3eaa6c163b"],
        ),
    ] = None,
) -> EvidencePage:
    """List the rows that an answer cites, each once, in the order of its tables and of their sources.

    No model is called. An answer with no program has none.
    """
    return await evidence_page(service, store, id, limit, cursor, table)
