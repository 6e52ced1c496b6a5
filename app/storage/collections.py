"""One tenant's collections."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from app.ids import checked_id, new_id, not_found
from app.problems import ServiceError
from app.schemas.collections import Collection, CollectionChanges, CollectionPage, CollectionRequest
from app.storage.database import Database, in_batches
from app.storage.records import CollectionRecord
from app.storage.schema import approved, collections, members, tables

MAX_COLLECTIONS = 10_000
MAX_PAGE_CHARACTERS = 16 * 2**20


class Collections:
    def __init__(self, database: Database, tenant: str) -> None:
        self._database = database
        self._tenant = tenant

    def add(self, request: CollectionRequest) -> Collection:
        record = CollectionRecord(
            id=new_id("col"),
            name=request.name,
            metadata=request.metadata or {},
            definitions=request.definitions or "",
            created_at=datetime.now(UTC),
        )
        with self._database.writing(self._tenant) as connection:
            count = connection.scalar(select(func.count()).where(collections.c.tenant == self._tenant))
            if (count or 0) >= MAX_COLLECTIONS:
                raise ServiceError(
                    "too_large", f"You have {MAX_COLLECTIONS:,} collections, which is the limit."
                )
            row = {"id": record.id, "tenant": self._tenant, "record": record.model_dump_json()}
            connection.execute(insert(collections), row)
            self._list_tables(connection, record.id, request.tables)
            return _shown(connection, record)

    def record(self, collection_id: str) -> CollectionRecord:
        with self._database.reading() as connection:
            return self._record(connection, collection_id)

    def find(self, collection_id: str) -> CollectionRecord | None:
        with self._database.reading() as connection:
            stored = connection.scalar(select(collections.c.record).where(self._named(collection_id)))
        return CollectionRecord.model_validate_json(stored) if stored else None

    def get(self, collection_id: str) -> Collection:
        with self._database.reading(snapshot=True) as connection:
            return _shown(connection, self._record(connection, collection_id))

    def page(self, limit: int, before: str | None) -> CollectionPage:
        query = select(collections.c.id).where(collections.c.tenant == self._tenant)
        if before:
            query = query.where(collections.c.id < before)
        shown, room = [], MAX_PAGE_CHARACTERS
        with self._database.reading(snapshot=True) as connection:
            ids = connection.scalars(query.order_by(collections.c.id.desc()).limit(limit + 1)).all()
            for id in ids[:limit]:
                shown.append(_shown(connection, self._record(connection, id)))
                if (room := room - len(shown[-1].model_dump_json())) <= 0:
                    break
        return CollectionPage(collections=shown, next=shown[-1].id if len(ids) > len(shown) else None)

    def change(self, collection_id: str, changes: CollectionChanges) -> Collection:
        new = changes.model_dump(include={"name", "metadata", "definitions"}, exclude_none=True)
        with self._database.writing(self._tenant, alone=True) as connection:
            record = self._record(connection, collection_id).model_copy(update=new)
            connection.execute(
                update(collections).where(self._named(record.id)).values(record=record.model_dump_json())
            )
            if changes.tables is not None:
                connection.execute(delete(members).where(members.c.collection_id == record.id))
                self._list_tables(connection, record.id, changes.tables)
            if changes.forget:
                _forget(connection, record.id, changes.forget)
            changed = _shown(connection, record)
        self._database.erase_deleted()
        return changed

    def delete(self, collection_id: str) -> None:
        def write() -> None:
            with self._database.writing(self._tenant, alone=True) as connection:
                if not connection.execute(delete(collections).where(self._named(collection_id))).rowcount:
                    raise not_found("collection", collection_id)

        self._database.even_when_full(write)
        self._database.erase_deleted()

    def _list_tables(self, connection: Connection, collection_id: str, table_ids: Sequence[str]) -> None:
        ids = [checked_id("table", id) for id in dict.fromkeys(table_ids)]
        mine = select(tables.c.id, tables.c.expires_at).where(tables.c.tenant == self._tenant)
        expiry = dict(connection.execute(mine.where(tables.c.id.in_(ids))).all())
        for id in ids:
            if id not in expiry:
                raise not_found("table", id)
            if expiry[id] is not None:
                detail = f"tables: {id} was sent with a question, and will expire. Upload its file instead."
                raise ServiceError("invalid_request", detail)
        if ids:
            connection.execute(
                insert(members).values(collection_id=collection_id), [{"table_id": i} for i in ids]
            )

    def _record(self, connection: Connection, collection_id: str) -> CollectionRecord:
        stored = connection.scalar(select(collections.c.record).where(self._named(collection_id)))
        if stored is None:
            raise not_found("collection", collection_id)
        return CollectionRecord.model_validate_json(stored)

    def _named(self, collection_id: str) -> ColumnElement[bool]:
        return (collections.c.id == checked_id("collection", collection_id)) & (
            collections.c.tenant == self._tenant
        )


def pass_on_membership(connection: Connection, heirs: Mapping[str, Sequence[str]]) -> None:
    """Each table's heirs join the collections that list it."""
    listed = (
        row
        for some in in_batches(list(heirs))
        for row in connection.execute(select(members).where(members.c.table_id.in_(some)))
    )
    if joining := {(row.collection_id, heir) for row in listed for heir in heirs[row.table_id]}:
        connection.execute(insert(members), [{"collection_id": c, "table_id": t} for c, t in joining])


def _forget(connection: Connection, collection_id: str, questions: Sequence[str]) -> None:
    own = approved.c.collection_id == collection_id
    kept = set(connection.scalars(select(approved.c.question).where(own)))
    if unknown := [question for question in questions if question not in kept]:
        raise ServiceError("invalid_request", f"forget: {unknown[0][:100]!r} is not among `approved`.")
    connection.execute(delete(approved).where(own, approved.c.question.in_(questions)))


def _shown(connection: Connection, record: CollectionRecord) -> Collection:
    listed = select(members.c.table_id).where(members.c.collection_id == record.id)
    questions = select(approved.c.question).where(approved.c.collection_id == record.id)
    return Collection(
        **record.model_dump(exclude={"format_version"}),
        tables=sorted(connection.scalars(listed)),
        approved=sorted(set(connection.scalars(questions))),
    )
