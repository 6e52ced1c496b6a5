"""An answer's whole result, as a file."""

import asyncio
import io
import re
from functools import partial
from typing import IO, Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from app.downloads.preparing import FORMATS, FormatName, prepare
from app.middleware import PROBLEM_TYPE
from app.routes.dependencies import TenantStore, TheService
from app.schemas.answers import Answer

MAX_PART_NAME_CHARS = 1000
_CHUNK_BYTES = 2**20
_FILE = {"schema": {"type": "string", "format": "binary"}}
_PROBLEM = {PROBLEM_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
_REPLIES: dict[int | str, dict[str, Any]] = {
    200: {"content": {format.media_type: _FILE for format in FORMATS.values()}},
    409: {
        "description": "The answer has no value, or its program now gives another. Codes: `conflict`.",
        "content": _PROBLEM,
    },
    413: {
        "description": "The result is past the service's limit, or Excel's. Codes: `too_large`.",
        "content": _PROBLEM,
    },
}

router = APIRouter(tags=["answers"])


class _Attachment(StreamingResponse):
    """Closes its file however the sending ends."""

    def __init__(self, file: IO[bytes], media_type: str, disposition: str) -> None:
        headers = {"content-length": str(file.seek(0, io.SEEK_END)), "content-disposition": disposition}
        file.seek(0)
        super().__init__(iter(partial(file.read, _CHUNK_BYTES), b""), headers=headers, media_type=media_type)
        self._file = file

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._file:
            await super().__call__(scope, receive, send)


@router.get("/answers/{id}/download", response_class=Response, responses=_REPLIES)
async def download_answer(
    id: str,
    request: Request,
    service: TheService,
    store: TenantStore,
    format: Annotated[FormatName, Query(description="The kind of file.", examples=["xlsx"])] = "xlsx",
    part: Annotated[
        str | None,
        Query(
            max_length=MAX_PART_NAME_CHARS,
            description="The name of one of the answer's `parts`. Without it, the answer's `value`.",
            examples=["Revenue by region"],
        ),
    ] = None,
) -> Response:
    """An answer's whole result as a file, with no cut. In xlsx, each list or table of `parts` has a sheet."""
    await request.body()  # Only once it is read does a client that leaves cancel the work.
    record = await asyncio.to_thread(store.answers.get, id)
    file = await prepare(service, store, record, format, part)
    return _Attachment(file, FORMATS[format].media_type, _disposition(record.answer, format, part))


def _disposition(answer: Answer, format: FormatName, part: str | None) -> str:
    """Only letters and digits of the question reach the name."""
    words = "-".join(re.findall(r"[^\W_]+", part or answer.question))[:60].strip("-") or answer.id
    return f"attachment; filename=\"{answer.id}.{format}\"; filename*=UTF-8''{quote(words)}.{format}"
