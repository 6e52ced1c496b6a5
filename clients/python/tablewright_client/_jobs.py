"""The operations on jobs."""

import time
import uuid
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Any, Unpack

from pydantic_core import to_json

from tablewright_client._calls import Call, Settings, fetch, id_of
from tablewright_client._errors import TimedOut
from tablewright_client._models.jobs import Job, JobResult
from tablewright_client._plans import Plan, Sleep, computed
from tablewright_client._progress import ProgressBar
from tablewright_client._questions import Options, advising_upload, question_fields
from tablewright_client._sources import Tables, check_inline_size, item_of, sources_of

RESULTS_IN_A_PAGE = 1000
FIRST_POLL_SECONDS = 0.1
LONGEST_POLL_SECONDS = 2.0


class Question:
    """One question of a job, with tables or options that take the place of the job's."""

    def __init__(self, text: str, tables: Tables = None, **options: Unpack[Options]) -> None:
        self.text, self.tables, self.options = text, tables, options


def submit(
    settings: Settings,
    questions: Iterable[str | Question],
    tables: Tables = None,
    *,
    idempotency_key: str | None = None,
    **options: Unpack[Options],
) -> Plan[Job]:
    """Start answering many questions in the background.

    A file or a frame is sent with every question, so upload() any but a small one first. Submitting the
    same questions with the same `idempotency_key` gives the same job.
    """
    if isinstance(questions, str):
        raise TypeError("submit() takes a list of questions. For a single one, use ask().")
    if isinstance(questions, Mapping) or hasattr(questions, "columns"):
        raise TypeError("submit() takes a list of questions. From a frame, pass the column that holds them.")
    body = yield from computed(lambda: _body(questions, tables, options))
    headers = {"Idempotency-Key": idempotency_key or uuid.uuid4().hex}
    call = Call("POST", "v1/jobs", json=body, headers=headers, repeatable=True)
    with advising_upload():
        return (yield from fetch(settings, call, Job))


def _body(questions: Iterable[str | Question], tables: Tables, options: Mapping[str, Any]) -> bytes:
    shared = list(map(item_of, sources_of(tables)))
    requests, size = [], 0
    for one in questions:
        question = one if isinstance(one, Question) else Question(one)
        items = shared if question.tables is None else list(map(item_of, sources_of(question.tables)))
        size += sum(len(item.get("content_base64", "")) for item in items)
        check_inline_size(size)
        requests.append(question_fields(question.text, {**options, **question.options}) | {"tables": items})
    return to_json({"requests": requests})


def get_job(settings: Settings, job: Job | str) -> Plan[Job]:
    """A job as it stands, with its results up to the first that isn't ready."""
    return _with_results(settings, id_of(job), [], None)


def _with_results(settings: Settings, job_id: str, results: list[JobResult], cursor: str | None) -> Plan[Job]:
    while True:
        call = Call("GET", f"v1/jobs/{job_id}", {"limit": RESULTS_IN_A_PAGE, "cursor": cursor})
        page = yield from fetch(settings, call, Job)
        results, cursor = results + page.results, page.next
        if cursor is None or not page.results or len(results) >= page.done:
            return page.model_copy(update={"results": results})


def wait(
    settings: Settings, job: Job | str, *, progress: bool | None = None, timeout: float | None = None
) -> Plan[Job]:
    """Wait for a job to end, and give it with all its results.

    By default, a progress bar is drawn in a terminal or a notebook. The job goes on if waiting stops.
    """
    started, pause = time.monotonic(), FIRST_POLL_SECONDS
    with closing(ProgressBar(progress)) as bar:
        state = yield from get_job(settings, job)
        bar.update(state)
        while state.next is not None:
            left = pause if timeout is None else started + timeout - time.monotonic()
            if left <= 0:
                raise TimedOut(f"{state} after {timeout:g} seconds. It goes on, and can be waited for again.")
            yield Sleep(min(pause, left))
            pause = min(pause * 1.5, LONGEST_POLL_SECONDS)
            state = yield from _with_results(settings, state.id, state.results, state.next)
            bar.update(state)
    return state


def cancel_job(settings: Settings, job: Job | str) -> Plan[Job]:
    """Stop a job, and give it with the results that it had."""
    page = yield from fetch(settings, Call("DELETE", f"v1/jobs/{id_of(job)}", repeatable=True), Job)
    if page.next is None:
        return page
    return (yield from _with_results(settings, page.id, page.results, page.next))
