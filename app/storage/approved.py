"""The programs that one tenant's collections keep. They outlast the answers and tables behind them."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select

from app.problems import ServiceError
from app.schemas.collections import MAX_APPROVED
from app.storage.database import Database
from app.storage.records import AnswerRecord, ApprovedRecord
from app.storage.schema import approved, collections


class Approved:
    def __init__(self, database: Database, tenant: str) -> None:
        self._database = database
        self._tenant = tenant

    def get(self, collection_id: str, subjects: Sequence[str]) -> list[ApprovedRecord]:
        """In the order of `subjects`, without those that it lacks."""
        query = select(approved.c.subject, approved.c.record).where(
            self._of(collection_id), approved.c.subject.in_(subjects)
        )
        with self._database.reading() as connection:
            found = dict(connection.execute(query).all())
        return [ApprovedRecord.model_validate_json(found[each]) for each in subjects if each in found]

    def questions(self, collection_id: str, layouts: Collection[str]) -> dict[str, str]:
        """By subject: those whose programs read only tables that are laid out like these."""
        query = select(*approved.c["subject", "question", "layouts"]).where(self._of(collection_id))
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(approved.c.subject)).all()
        return {
            row.subject: row.question for row in rows if all(own in layouts for own in row.layouts.split())
        }

    def keep(self, connection: Connection, answer: AnswerRecord, program: ApprovedRecord) -> None:
        """In place of any for the same question. A collection that was deleted keeps nothing."""
        collection_id = answer.answer.collection or ""
        if not connection.scalar(select(collections.c.id).where(collections.c.id == collection_id)):
            return
        own, kept = self._of(collection_id), self._kept_for(connection, answer)
        if kept and kept.was_found and not program.was_found:
            return  # That one also knows which of the collection's tables the question means.
        connection.execute(delete(approved).where(own, approved.c.subject == answer.subject))
        if (connection.scalar(select(func.count()).select_from(approved).where(own)) or 0) >= MAX_APPROVED:
            detail = (
                f"The collection keeps {MAX_APPROVED:,} programs, which is the limit. Have it forget some."
            )
            raise ServiceError("too_large", detail)
        row = {
            "collection_id": collection_id,
            "subject": answer.subject,
            "question": program.question.replace("\0", " "),  # PostgreSQL refuses it.
            "layouts": " ".join(slot.layout for slot in program.slots),
            "record": program.model_dump_json(),
        }
        connection.execute(insert(approved), row)

    def withdraw(self, connection: Connection, wrong: AnswerRecord) -> None:
        """The question's program goes, unless the wrong answer is an earlier and different one."""
        kept = self._kept_for(connection, wrong)
        if kept and (
            wrong.answer.id >= kept.answer_id
            or wrong.value_key == kept.value_key
            or wrong.as_turn().code == kept.program.code
        ):
            connection.execute(delete(approved).where(self._for(wrong)))

    def _kept_for(self, connection: Connection, answer: AnswerRecord) -> ApprovedRecord | None:
        stored = connection.scalar(select(approved.c.record).where(self._for(answer)))
        return ApprovedRecord.model_validate_json(stored) if stored else None

    def _for(self, answer: AnswerRecord) -> ColumnElement[bool]:
        return self._of(answer.answer.collection or "") & (approved.c.subject == answer.subject)

    def _of(self, collection_id: str) -> ColumnElement[bool]:
        mine = select(collections.c.id).where(
            collections.c.tenant == self._tenant, collections.c.id == collection_id
        )
        return approved.c.collection_id.in_(mine)
