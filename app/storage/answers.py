"""One tenant's answers. They are also the cache, so that it can't outlive what it quotes."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, delete, func, insert, select, update

from app.ids import checked_id, not_found
from app.problems import ServiceError
from app.schemas.answers import Answer, AnswerPage, Feedback, Verdict
from app.storage.approved import Approved
from app.storage.database import Database
from app.storage.records import AnswerRecord, ApprovedRecord, Selection
from app.storage.schema import answers, quotes, tables

MAX_PAGE_CHARACTERS = 16 * 2**20
MAX_VERDICTS_HEEDED = 20


class Answers:
    def __init__(self, database: Database, tenant: str) -> None:
        self._database = database
        self._tenant = tenant

    def add(self, record: AnswerRecord, cache_key: str | None = None) -> None:
        with self._database.writing(self._tenant) as connection:
            self.insert(connection, record, cache_key)

    def insert(self, connection: Connection, record: AnswerRecord, cache_key: str | None) -> None:
        """Within a transaction that holds the tenant's lock."""
        quoted = record.table_ids
        present = select(tables.c.id).where(tables.c.tenant == self._tenant, tables.c.id.in_(quoted))
        missing = quoted - set(connection.scalars(present))
        if record.follows and not connection.scalar(
            select(answers.c.id).where(answers.c.id == record.follows)
        ):
            missing.add(record.follows)
        if missing:
            raise ServiceError("not_found", f"{min(missing)} was deleted while the question was answered.")
        row = {
            "id": record.answer.id,
            "tenant": self._tenant,
            "follows": record.follows,
            "cache_key": cache_key,
            "choice_key": record.choice_key,
            "collection_id": record.answer.collection,
            "subject": record.subject,
            "rests_on": " ".join(record.rests_on),
            "created_at": time.time(),
            "record": record.model_dump_json(),
            "tableless_since": None if quoted else time.time(),
        }
        connection.execute(insert(answers), row)
        if quoted:
            named = record.selection.quoted if record.selection else ()
            rows = [
                {"table_id": id, "only_listed": id in record.only_listed and id not in named} for id in quoted
            ]
            connection.execute(insert(quotes).values(answer_id=row["id"]), rows)

    def get(self, answer_id: str) -> AnswerRecord:
        record = self._newest(answers.c.id == checked_id("answer", answer_id))
        if record is None:
            raise not_found("answer", answer_id)
        return record

    def cached(self, cache_key: str, max_age_seconds: float) -> AnswerRecord | None:
        return self._newest(
            answers.c.cache_key == cache_key, answers.c.created_at > time.time() - max_age_seconds
        )

    def selection(self, choice_key: str, max_age_seconds: float) -> Selection | None:
        """The tables that were chosen for the same question, among the same ones."""
        is_recent = answers.c.created_at > time.time() - max_age_seconds
        record = self._newest(answers.c.choice_key == choice_key, is_recent)
        return record.selection if record else None

    def judge(self, answer_id: str, feedback: Feedback, approval: ApprovedRecord | None = None) -> Answer:
        mine = answers.c.tenant == self._tenant
        named = mine & (answers.c.id == checked_id("answer", answer_id))
        with self._database.writing(self._tenant, alone=True) as connection:
            stored = connection.scalar(select(answers.c.record).where(named))
            if stored is None:
                raise not_found("answer", answer_id)
            record = AnswerRecord.model_validate_json(stored)
            record.answer.feedback = feedback
            changes = {
                "record": record.model_dump_json(),
                "verdict": feedback.verdict,
                "judged_at": time.time(),
            }
            connection.execute(update(answers).where(named).values(changes))
            if feedback.verdict == "wrong" and record.subject:
                # It may be a repeat, whose original would outlast it and its verdict.
                twins = update(answers).where(mine, answers.c.subject == record.subject)
                connection.execute(twins.values(cache_key=None, choice_key=None))
                Approved(self._database, self._tenant).withdraw(connection, record)
            elif approval:
                Approved(self._database, self._tenant).keep(connection, record, approval)
        return record.answer

    def judged(self, subject: str | None, content_keys: set[str] | None) -> list[AnswerRecord]:
        """Those that rest on none but these tables, or on any, with the latest verdict first."""
        if subject is None:
            return []
        latest_first = answers.c.judged_at.desc()
        query = select(answers.c.id, answers.c.rests_on).where(
            answers.c.tenant == self._tenant, answers.c.subject == subject, answers.c.verdict.is_not(None)
        )
        with self._database.reading() as connection:
            found = connection.execute(query.order_by(latest_first)).all()
            ids = [
                id
                for id, rests_on in found
                if content_keys is None or content_keys.issuperset(rests_on.split())
            ]
            if not ids:
                return []
            heeded = select(answers.c.record).where(answers.c.id.in_(ids[:MAX_VERDICTS_HEEDED]))
            records = connection.scalars(heeded.order_by(latest_first)).all()
        return list(map(AnswerRecord.model_validate_json, records))

    def page(
        self,
        limit: int,
        before: str | None,
        table_ids: Sequence[str] | None,
        verdict: Verdict | None,
        collection_id: str | None = None,
    ) -> AnswerPage:
        """Newest first."""
        query = select(answers.c.id, func.length(answers.c.record)).where(answers.c.tenant == self._tenant)
        if before:
            query = query.where(answers.c.id < before)
        if collection_id:
            query = query.where(answers.c.collection_id == collection_id)
        if table_ids:
            quoting = select(quotes.c.answer_id).where(quotes.c.table_id.in_(table_ids))
            query = query.where(answers.c.id.in_(quoting))
        if verdict:
            query = query.where(answers.c.verdict == verdict)
        with self._database.reading(snapshot=True) as connection:
            found = connection.execute(query.order_by(answers.c.id.desc()).limit(limit + 1)).all()
            ids, room = [], MAX_PAGE_CHARACTERS
            for id, length in found[:limit]:
                ids.append(id)
                if (room := room - length) <= 0:
                    break
            chosen = select(answers.c.record).where(answers.c.id.in_(ids)).order_by(answers.c.id.desc())
            records = connection.scalars(chosen).all()
        return AnswerPage(
            answers=[AnswerRecord.model_validate_json(record).answer for record in records],
            next=ids[-1] if len(found) > len(ids) else None,
        )

    def _newest(self, *conditions: ColumnElement[bool]) -> AnswerRecord | None:
        query = select(answers.c.record).where(answers.c.tenant == self._tenant, *conditions)
        with self._database.reading() as connection:
            record = connection.scalar(query.order_by(answers.c.created_at.desc()).limit(1))
        return AnswerRecord.model_validate_json(record) if record else None


def unlist(connection: Connection, table_ids: Select[Any]) -> None:
    """Takes tables that are being deleted out of the answers that outlast them."""
    gone: dict[str, set[str]] = defaultdict(set)
    removal = delete(quotes).where(quotes.c.table_id.in_(table_ids))
    for answer_id, table_id in connection.execute(
        removal.returning(quotes.c.answer_id, quotes.c.table_id)
    ).all():
        gone[answer_id].add(table_id)
    for answer_id, ids in gone.items():
        named = answers.c.id == answer_id
        stored = connection.execute(select(answers.c.record).where(named)).scalar_one()
        record = AnswerRecord.model_validate_json(stored).without(ids)
        changes = {
            "record": record.model_dump_json(),
            "cache_key": None,
            "choice_key": None,
            "tableless_since": None if record.table_ids else time.time(),
        }
        connection.execute(update(answers).where(named).values(changes))
