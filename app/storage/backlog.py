"""The open questions of every tenant's jobs, as workers see them."""

import json
import time
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, case, func, select, update

from app.problems import Problem, users_input
from app.schemas.answers import AnswerRequest
from app.storage.answers import Answers
from app.storage.database import Database
from app.storage.jobs import IS_OPEN
from app.storage.records import AnswerRecord, RequestRecord
from app.storage.schema import job_questions, jobs, processes

LEAST_WINDOW = 8


@dataclass(frozen=True)
class Turn:
    """One try at one question of a job."""

    tenant: str
    job_id: str
    position: int
    tries: int


@dataclass(frozen=True)
class OpenQuestion:
    text: str
    strikes: int
    """The tries that the model failed while it was answering others."""

    def request(self) -> AnswerRequest:
        record = RequestRecord.model_validate(json.loads(self.text))
        with users_input():
            return AnswerRequest.model_validate(record.request)


class Backlog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def due(self) -> list[Turn]:
        """For each tenant, enough to keep every worker busy, taken from its jobs in rotation."""
        questions = job_questions.c
        with self._database.reading() as connection:
            if connection.scalar(select(jobs.c.id).where(IS_OPEN).limit(1)) is None:
                return []
            window = max(LEAST_WINDOW, 2 * (connection.scalar(select(func.sum(processes.c.job_slots))) or 0))
            place = func.row_number().over(
                partition_by=jobs.c.tenant, order_by=(questions.position - jobs.c.done, jobs.c.id)
            )
            ranked = (
                select(jobs.c.tenant, *questions["job_id", "position", "tries"], place.label("place"))
                .join_from(jobs, job_questions)
                .where(IS_OPEN, ~questions.settled, questions.position < jobs.c.done + window)
                .where(questions.not_before <= time.time())
                .subquery()
            )
            rows = connection.execute(select(ranked).where(ranked.c.place <= window).order_by(ranked.c.place))
            return [Turn(row.tenant, row.job_id, row.position, row.tries) for row in rows]

    def waiting(self) -> int:
        """The questions that have no result yet."""
        with self._database.reading() as connection:
            return int(connection.scalar(select(func.sum(jobs.c.total - jobs.c.done)).where(IS_OPEN)) or 0)

    def still_open(self, job_ids: Collection[str]) -> set[str]:
        with self._database.reading() as connection:
            return set(connection.scalars(select(jobs.c.id).where(jobs.c.id.in_(job_ids), IS_OPEN)))

    def start(self, turn: Turn) -> OpenQuestion | None:
        """None if the turn has passed: the question has a result, was put off, or was cancelled."""
        query = select(job_questions.c.request, job_questions.c.strikes, jobs.c.status).join(jobs)
        with self._database.reading() as connection:
            row = connection.execute(query.where(_open(turn), job_questions.c.tries == turn.tries)).first()
        if row is not None and row.status == "queued":
            with self._database.writing() as connection:
                queued = update(jobs).where(jobs.c.id == turn.job_id, jobs.c.status == "queued")
                connection.execute(queued.values(status="running"))
        return None if row is None else OpenQuestion(row.request, row.strikes)

    def put_off(self, turn: Turn, seconds: float, *, strike: bool = False) -> None:
        change = update(job_questions).where(_open(turn), job_questions.c.tries == turn.tries)
        strikes = job_questions.c.strikes + int(strike)
        with self._database.writing() as connection:
            connection.execute(
                change.values(tries=turn.tries + 1, strikes=strikes, not_before=time.time() + seconds)
            )

    def fail(self, turn: Turn, problem: Problem) -> None:
        with self._database.writing(turn.tenant) as connection:
            if _claim(connection, turn):
                _settle(connection, turn, problem=problem.model_dump_json())

    def succeed(self, turn: Turn, record: AnswerRecord, cache_key: str | None) -> None:
        """A worker that was taken for dead may answer too. Only the first answer is stored."""
        with self._database.writing(turn.tenant) as connection:
            if _claim(connection, turn):
                Answers(self._database, turn.tenant).insert(connection, record, cache_key)
                _settle(connection, turn, answer_id=record.answer.id)


def _question(turn: Turn) -> ColumnElement[bool]:
    return (job_questions.c.job_id == turn.job_id) & (job_questions.c.position == turn.position)


def _open(turn: Turn) -> ColumnElement[bool]:
    return _question(turn) & ~job_questions.c.settled


def _claim(connection: Connection, turn: Turn) -> bool:
    """The request goes now, since it may hold a table."""
    claim = update(job_questions).where(_open(turn)).values(settled=True, request=None)
    return connection.execute(claim).rowcount == 1


def _settle(connection: Connection, turn: Turn, **result: str) -> None:
    connection.execute(update(job_questions).where(_question(turn)).values(**result))
    is_last = jobs.c.done + 1 == jobs.c.total
    progress = {
        "done": jobs.c.done + 1,
        "status": case((is_last, "finished"), else_="running"),
        "ended_at": case((is_last, time.time()), else_=jobs.c.ended_at),
    }
    connection.execute(update(jobs).where(jobs.c.id == turn.job_id).values(progress))
