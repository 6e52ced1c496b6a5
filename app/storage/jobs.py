"""One tenant's jobs, as its requests see them."""

import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select, update

from app.fingerprints import digest
from app.ids import checked_id, new_id, not_found
from app.problems import Problem, ServiceError, problem_for
from app.schemas.answers import AnswerRequest
from app.schemas.jobs import Job, JobResult
from app.storage.database import Database
from app.storage.records import AnswerRecord, RequestRecord
from app.storage.schema import answers, job_questions, jobs

MAX_OPEN_JOBS = 1000
MAX_WAITING_QUESTIONS = 100_000
MAX_PAGE_CHARACTERS = 16 * 2**20
IS_OPEN = jobs.c.status.in_(["queued", "running"])


class Jobs:
    def __init__(self, database: Database, tenant: str) -> None:
        self._database = database
        self._tenant = tenant

    def add(self, requests: Sequence[AnswerRequest], idempotency_key: str | None = None) -> str:
        """Gives the job's id, which is that of the earlier job if the key has been used."""
        texts = [_as_text(position, request) for position, request in enumerate(requests)]
        key, fingerprint = digest(idempotency_key) if idempotency_key else None, digest(texts)
        job_id, mine = new_id("job"), jobs.c.tenant == self._tenant
        with self._database.writing(self._tenant, alone=True) as connection:
            if key and (
                same := connection.execute(select(jobs).where(mine, jobs.c.idempotency_key == key)).first()
            ):
                if same.requests_digest != fingerprint:
                    raise ServiceError(
                        "conflict", f"This Idempotency-Key was used for other requests: {same.id}."
                    )
                return str(same.id)
            self._check_room(connection, len(texts))
            job = {"id": job_id, "tenant": self._tenant, "status": "queued", "total": len(texts), "done": 0}
            connection.execute(
                insert(jobs).values(
                    **job, idempotency_key=key, requests_digest=fingerprint, created_at=time.time()
                )
            )
            connection.execute(
                insert(job_questions).values(job_id=job_id, settled=False, tries=0, strikes=0, not_before=0),
                [{"position": position, "request": text} for position, text in enumerate(texts)],
            )
        return job_id

    def get(self, job_id: str, start: int = 0, limit: int = 100) -> Job:
        """Results stop at the first question that is still open, so that paging never passes one by."""
        page = (
            select(*job_questions.c["position", "settled", "problem"], answers.c.record)
            .outerjoin_from(job_questions, answers)
            .where(job_questions.c.job_id == job_id, job_questions.c.position >= start)
            .order_by(job_questions.c.position)
            .limit(limit + 1)
            .execution_options(yield_per=50)
        )
        results: list[JobResult] = []
        characters, following = 0, None
        with self._database.reading(snapshot=True) as connection:
            job = connection.execute(select(jobs).where(self._named(job_id))).first()
            if job is None:
                raise not_found("job", job_id)
            with connection.execute(page) as rows:
                for row in rows:
                    if not row.settled or len(results) == limit or characters > MAX_PAGE_CHARACTERS:
                        following = str(row.position)
                        break
                    characters += len(row.record or "")
                    results.append(_result(row))
        return Job(
            id=job.id,
            status=job.status,
            done=job.done,
            total=job.total,
            results=results,
            next=following,
            created_at=datetime.fromtimestamp(job.created_at, UTC),
        )

    def cancel(self, job_id: str) -> None:
        """Results stay, and the other requests are dropped. A job that has ended is left as it is."""

        def write() -> None:
            with self._database.writing(self._tenant, alone=True) as connection:
                ending = update(jobs).where(self._named(job_id), IS_OPEN)
                if connection.execute(ending.values(status="cancelled", ended_at=time.time())).rowcount:
                    waiting = (job_questions.c.job_id == job_id) & ~job_questions.c.settled
                    connection.execute(delete(job_questions).where(waiting))

        self._database.even_when_full(write)

    def _check_room(self, connection: Connection, wanted: int) -> None:
        load = select(func.count(), func.coalesce(func.sum(jobs.c.total - jobs.c.done), 0))
        count, waiting = connection.execute(load.where(jobs.c.tenant == self._tenant, IS_OPEN)).one()
        if count >= MAX_OPEN_JOBS or waiting + wanted > MAX_WAITING_QUESTIONS:
            detail = (
                f"You have {count:,} unfinished jobs, with {waiting:,} questions waiting. "
                f"The limits are {MAX_OPEN_JOBS:,} and {MAX_WAITING_QUESTIONS:,}."
            )
            raise ServiceError("overloaded", detail, retry_seconds=60)

    def _named(self, job_id: str) -> ColumnElement[bool]:
        return (jobs.c.id == checked_id("job", job_id)) & (jobs.c.tenant == self._tenant)


def _as_text(position: int, request: AnswerRequest) -> str:
    """By the standard encoder, which passes on what only answering checks, such as a broken character."""
    try:
        sent = request.model_dump(exclude_unset=True, warnings=False)
        return json.dumps(dict(RequestRecord(request=sent)))
    except (ValueError, RecursionError):
        raise ServiceError("invalid_request", f"requests.{position}: is nested too deeply") from None


def _result(row: Row[*tuple[Any, ...]]) -> JobResult:
    if row.record:
        return JobResult(index=row.position, answer=AnswerRecord.model_validate_json(row.record).answer)
    if row.problem:
        return JobResult(index=row.position, error=Problem.model_validate_json(row.problem))
    gone = ServiceError("not_found", "The answer was removed when a table that it quoted was deleted.")
    return JobResult(index=row.position, error=problem_for(gone))
