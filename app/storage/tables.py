"""One tenant's tables, and the readings that identical uploads share."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, delete, exists, insert, select

from app.ids import checked_id, not_found
from app.problems import ServiceError
from app.schemas.tables import Table
from app.storage.database import Database
from app.storage.folders import Folders
from app.storage.records import Arrival, Folder, ReadingRecord, StoredTable, TableRecord
from app.storage.schema import answers, folders, quotes, readings, tables
from tabular.description import Description

LIST_BATCH = 200


class Tables:
    def __init__(self, database: Database, folders: Folders, tenant: str) -> None:
        self._database = database
        self._folders = folders
        self._tenant = tenant

    def add(
        self, arrival: Arrival, original: Path, saved: Sequence[Path], descriptions: list[Description]
    ) -> list[StoredTable]:
        """All of a file's tables, or none. `original` is a folder that holds the file alone."""
        described = arrival.describe(descriptions)
        with (
            self._folders.adding([original, *saved]) as made,
            self._database.writing(self._tenant) as connection,
        ):
            self._folders.keep(connection, made)
            shared = insert(readings).values(
                tenant=self._tenant,
                upload_key=arrival.upload_key,
                original_id=made[0].id,
                tables_in_file=len(saved),
            )
            rows = [
                {
                    "folder_id": folder.id,
                    "position": n,
                    "record": ReadingRecord(description=d).model_dump_json(),
                }
                for n, (folder, d) in enumerate(zip(made[1:], descriptions, strict=True))
            ]
            connection.execute(shared, rows)
            return self._insert(connection, arrival, described, made[1:], made[0].id)

    def add_again(self, arrival: Arrival) -> list[StoredTable] | None:
        """New tables on an earlier upload's reading, or None if no whole one is left."""
        query = (
            select(readings, folders.c.record.label("folder"))
            .join(folders, folders.c.id == readings.c.folder_id)
            .where(readings.c.tenant == self._tenant, readings.c.upload_key == arrival.upload_key)
            .order_by(readings.c.original_id, readings.c.position)
        )
        with self._database.writing(self._tenant) as connection:
            for original_id, group in groupby(connection.execute(query).all(), lambda row: row.original_id):
                rows = list(group)
                if len(rows) == rows[0].tables_in_file:
                    found = [ReadingRecord.model_validate_json(row.record).description for row in rows]
                    saved = [Folder.model_validate_json(row.folder) for row in rows]
                    return self._insert(connection, arrival, arrival.describe(found), saved, original_id)
        return None

    def get(self, table_id: str) -> StoredTable:
        query = (
            select(tables.c.record, folders.c.record, *readings.c["original_id", "upload_key", "position"])
            .join_from(tables, readings)
            .join(folders, folders.c.id == readings.c.folder_id)
            .where(self._named(table_id))
        )
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        if row is None:
            raise not_found("table", table_id)
        table, folder, *origin = row
        return StoredTable(
            TableRecord.model_validate_json(table).table, Folder.model_validate_json(folder), *origin
        )

    def get_original(self, stored: StoredTable, folder: Path) -> None:
        self._folders.get(stored.original_id, folder)

    def uploaded(self, before: str | None = None) -> Iterator[Table]:
        """Newest first, without those that were sent with a question."""
        mine = select(tables.c.record).where(tables.c.tenant == self._tenant, tables.c.expires_at.is_(None))
        while True:
            query = mine.where(tables.c.id < before) if before else mine
            with self._database.reading() as connection:
                records = connection.scalars(query.order_by(tables.c.id.desc()).limit(LIST_BATCH)).all()
            for record in records:
                table = TableRecord.model_validate_json(record).table
                before = table.id
                yield table
            if len(records) < LIST_BATCH:
                return

    def delete(self, table_id: str) -> None:
        self.delete_all([checked_id("table", table_id)], must_exist=True)

    def delete_all(self, ids: Sequence[str], *, must_exist: bool = False) -> None:
        """With other readings of them, the answers that quote any, and the answers that follow those."""
        unused = self._database.even_when_full(lambda: self._delete_records(ids, must_exist))
        self._database.erase_deleted()
        # The tables are gone for good. If the storage is down, the sweep removes their files later.
        with suppress(ServiceError):
            self._folders.remove(unused)

    def _delete_records(self, ids: Sequence[str], must_exist: bool) -> list[str]:
        named = select(tables.c.id).where(tables.c.tenant == self._tenant, tables.c.id.in_(ids))
        leaving = _with_descendants(named, tables.c.id, tables.c.reread_from, "leaving")
        quoting = select(quotes.c.answer_id.label("id")).where(quotes.c.table_id.in_(leaving))
        following = _with_descendants(quoting, answers.c.id, answers.c.follows, "chain")
        with self._database.writing(self._tenant, alone=True) as connection:
            connection.execute(delete(answers).where(answers.c.id.in_(following)))
            removal = delete(tables).where(tables.c.id.in_(leaving)).returning(tables.c.folder_id)
            released = set(connection.scalars(removal))
            if must_exist and not released:
                raise not_found("table", ids[0])
            still_read = exists().where(tables.c.folder_id == readings.c.folder_id)
            unread = connection.execute(
                delete(readings)
                .where(readings.c.folder_id.in_(released), ~still_read)
                .returning(readings.c.folder_id, readings.c.original_id)
            ).all()
            originals = {row.original_id for row in unread}
            needed = select(readings.c.original_id).where(readings.c.original_id.in_(originals))
            unused = [*(row.folder_id for row in unread), *(originals - set(connection.scalars(needed)))]
            self._folders.discard(connection, unused)
        return unused

    def _insert(
        self,
        connection: Connection,
        arrival: Arrival,
        described: list[Table],
        saved: Sequence[Folder],
        original_id: str,
    ) -> list[StoredTable]:
        source = arrival.reread_from
        if source and not connection.scalar(select(tables.c.id).where(self._named(source))):
            raise not_found("table", source)
        stored = [
            StoredTable(table, folder, original_id, arrival.upload_key, position)
            for position, (table, folder) in enumerate(zip(described, saved, strict=True))
        ]
        rows = [
            {
                "id": item.table.id,
                "folder_id": item.folder.id,
                "expires_at": item.table.expires_at.timestamp() if item.table.expires_at else None,
                "record": TableRecord(table=item.table).model_dump_json(),
            }
            for item in stored
        ]
        connection.execute(insert(tables).values(tenant=self._tenant, reread_from=source), rows)
        return stored

    def _named(self, table_id: str) -> ColumnElement[bool]:
        return (tables.c.id == checked_id("table", table_id)) & (tables.c.tenant == self._tenant)


def _with_descendants(
    roots: Select[Any], id: ColumnElement[str], parent: ColumnElement[str], name: str
) -> Select[Any]:
    """A query, since SQLite stops a cascade at a depth of 1,000."""
    found = roots.cte(name, recursive=True, nesting=True)
    return select(found.union(select(id).join(found, parent == found.c.id)))
