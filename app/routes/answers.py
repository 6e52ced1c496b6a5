"""Asking questions."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import asdict
from math import inf
from typing import Annotated

from fastapi import APIRouter, Form, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import Field

from app.intake import Upload
from app.judging import judge
from app.observing import logs
from app.problems import problem_for
from app.rerunning.rerun import rerun
from app.routes.dependencies import Limit, TenantStore, TheService, id_query
from app.schemas.answers import (
    Answer,
    AnswerPage,
    AnswerRequest,
    Feedback,
    FeedbackRequest,
    RerunRequest,
    Verdict,
)
from app.schemas.forms import AskForm
from app.schemas.progress import Progress
from app.schemas.tables import MAX_TABLES
from app.service import LOADING_WAIT_SECONDS
from graphs.journal import Step

# A choice, because a program may take any event that is no step for the last one.
WithProgress = Annotated[
    bool,
    Query(description="Also send `progress` events, and wait for a model that is loading until it is ready."),
]

router = APIRouter(tags=["answers"])


@router.post("/ask")
async def ask(
    form: Annotated[AskForm, Form(media_type="multipart/form-data")], service: TheService, store: TenantStore
) -> Answer:
    """Answer a question about one or more files. Every table in them is considered."""
    fields = form.table_fields()
    uploads = [Upload(file.file, file.filename, fields, form.format) for file in form.file]
    return await service.answer(store, form.question_fields(), uploads)


@router.post("/answers")
async def create_answer(request: AnswerRequest, service: TheService, store: TenantStore) -> Answer:
    """Answer a question about stored or inline tables."""
    return await service.answer(store, request, request.tables)


@router.post("/answers/stream", response_class=EventSourceResponse)
async def stream_answer(
    request: AnswerRequest, service: TheService, store: TenantStore, progress: WithProgress = False
) -> AsyncIterator[ServerSentEvent]:
    """Send a `step` event for each step, then one `answer` event, or one `error` event with a problem."""
    news: asyncio.Queue[Step | Progress | None] = asyncio.Queue()
    loading_seconds, on_progress = (inf, news.put_nowait) if progress else (LOADING_WAIT_SECONDS, None)
    work = asyncio.create_task(
        service.answer(store, request, request.tables, news.put_nowait, loading_seconds, on_progress)
    )
    work.add_done_callback(lambda _: news.put_nowait(None))
    try:
        while item := await news.get():
            if isinstance(item, Step):
                yield ServerSentEvent(event="step", data=asdict(item))
            else:
                yield ServerSentEvent(event="progress", data=item)
        if error := work.exception():
            problem = problem_for(error)
            logs.tag(code=problem.code)
            yield ServerSentEvent(event="error", data=problem)
        else:
            yield ServerSentEvent(event="answer", data=work.result())
    finally:
        work.cancel()


@router.get("/answers")
def list_answers(
    store: TenantStore,
    limit: Limit = 20,
    cursor: Annotated[str | None, id_query("ans", "The `next` of the page before.")] = None,
    table: Annotated[
        list[Annotated[str, Field(pattern=r"^tbl_[0-9a-f]{28}$")]] | None,
        Query(
            max_length=MAX_TABLES,
            description="Only the answers that list this table. Repeat it for any of several.",
            examples=[["tbl_066374a1bc26690a1b3eaa6c163b"]],
        ),
    ] = None,
    collection: Annotated[
        str | None, id_query("col", "Only the answers that were asked in this collection.")
    ] = None,
    verdict: Annotated[
        Verdict | None, Query(description="Only the answers that were so marked.", examples=["wrong"])
    ] = None,
) -> AnswerPage:
    """List the stored answers, newest first."""
    return store.answers.page(limit, cursor, table, verdict, collection)


@router.post("/answers/{id}/feedback")
async def give_feedback(id: str, request: FeedbackRequest, service: TheService, store: TenantStore) -> Answer:
    """Mark an answer right or wrong, in place of any earlier verdict on it.

    If it was asked in a collection and is right, the collection keeps its program.
    """
    return await judge(service, store, id, Feedback(verdict=request.verdict, comment=request.comment))


@router.post("/answers/{id}/rerun")
async def rerun_answer(id: str, request: RerunRequest, service: TheService, store: TenantStore) -> Answer:
    """Run an answer's program on other tables, with checks for how they differ. No model is called."""
    return await rerun(service, store, id, request.tables)


@router.get("/answers/{id}")
def get_answer(id: str, store: TenantStore) -> Answer:
    """An answer that was given earlier, for as long as its tables are kept."""
    return store.answers.get(id).answer
