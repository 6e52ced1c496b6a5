"""One tenant's tables, and the readings that identical uploads share."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, delete, exists, insert, select, update

from app.finding.entry import VERSION, Entry, entry_for
from app.finding.gist import Gist
from app.finding.meaning import Sense
from app.finding.ranking import Ranking
from app.finding.summary import summary_of
from app.ids import checked_id, not_found
from app.problems import ServiceError, logger
from app.schemas.tables import Table, alternatives_in
from app.storage.answers import unlist
from app.storage.collections import pass_on_membership
from app.storage.database import Database, in_batches
from app.storage.folders import Folders
from app.storage.metadata_filters import enter_metadata, ids_matching, limits_of, remove_metadata
from app.storage.records import (
    ALL_TABLES,
    Added,
    Arrival,
    Folder,
    ReadingRecord,
    Scope,
    StoredTable,
    TableRecord,
)
from app.storage.schema import answers, folders, index_entries, members, quotes, readings, tables
from app.storage.table_index import TableIndex
from app.storage.vectors import Vectors
from tabular.description import Description


@dataclass(frozen=True)
class _Summarised:
    table: Table
    entry: Entry | None
    """None for a table that was sent with a question: nothing finds it but its id."""

    @classmethod
    def of(cls, table: Table, gist: Gist | None) -> "_Summarised":
        gist = gist or Gist()
        entry = None if table.expires_at else entry_for(table, gist)
        return cls(table.model_copy(update={"summary": summary_of(table, gist)}), entry)


class Tables:
    def __init__(self, database: Database, folders: Folders, vectors: Vectors, tenant: str) -> None:
        self._database = database
        self._folders = folders
        self._tenant = tenant
        self._index = TableIndex(database, vectors, tenant)

    def add(
        self,
        arrival: Arrival,
        original: Path,
        saved: Sequence[Path],
        descriptions: list[Description],
        gists: Sequence[Gist | None],
    ) -> Added:
        """All of a file's tables, or none. `original` is a folder that holds the file alone."""
        described = list(map(_Summarised.of, arrival.describe(descriptions), gists))
        with (
            self._folders.adding([original, *saved]) as made,
            self._database.writing(self._tenant, alone=bool(arrival.replaces)) as connection,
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
                    "gist": gist and gist.model_dump_json(),
                }
                for n, (folder, d, gist) in enumerate(zip(made[1:], descriptions, gists, strict=True))
            ]
            connection.execute(shared, rows)
            added, unused = self._insert(connection, arrival, described, made[1:], made[0].id)
        if added.replaced:
            self._erase(unused)
        return added

    def add_again(self, arrival: Arrival) -> Added | None:
        """New tables on an earlier upload's reading, or None if no whole one is left."""
        query = (
            select(readings, folders.c.record.label("folder"))
            .join(folders, folders.c.id == readings.c.folder_id)
            .where(readings.c.tenant == self._tenant, readings.c.upload_key == arrival.upload_key)
            .order_by(readings.c.original_id, readings.c.position)
        )
        with self._database.writing(self._tenant, alone=bool(arrival.replaces)) as connection:
            files = (
                list(g) for _, g in groupby(connection.execute(query).all(), lambda row: row.original_id)
            )
            rows = next((rows for rows in files if len(rows) == rows[0].tables_in_file), None)
            if rows is None:
                return None
            found = [ReadingRecord.model_validate_json(row.record).description for row in rows]
            described = list(map(_Summarised.of, arrival.describe(found), (_gist(row.gist) for row in rows)))
            saved = [Folder.model_validate_json(row.folder) for row in rows]
            added, unused = self._insert(connection, arrival, described, saved, rows[0].original_id)
        if added.replaced:
            self._erase(unused)
        return added

    def get(self, table_id: str) -> StoredTable:
        return self.get_all([table_id])[0]

    def get_all(self, ids: Sequence[str]) -> list[StoredTable]:
        """In one query, and in the order of `ids`."""
        named = tables.c.id.in_([checked_id("table", id) for id in ids])
        found = {stored.table.id: stored for stored in self._stored(named)}
        if missing := [id for id in ids if id not in found]:
            raise not_found("table", missing[0])
        return [found[id] for id in ids]

    def within(
        self,
        scope: Scope,
        *,
        ids: Sequence[str] | None = None,
        layout: str | None = None,
        limit: int | None = None,
    ) -> list[StoredTable]:
        """Uploaded ones, newest first."""
        alike = select(index_entries.c.table_id).where(index_entries.c.layout == layout)
        limits = [*limits_of(self._tenant, scope), ids, None if layout is None else alike]
        conditions = (tables.c.id.in_(some) for some in limits if some is not None)
        return self._stored(tables.c.expires_at.is_(None), *conditions, limit=limit)

    def _stored(self, *conditions: ColumnElement[bool], limit: int | None = None) -> list[StoredTable]:
        query = (
            select(tables.c.record, folders.c.record, *readings.c["original_id", "upload_key", "position"])
            .join_from(tables, readings)
            .join(folders, folders.c.id == readings.c.folder_id)
            .where(tables.c.tenant == self._tenant, *conditions)
        )
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(tables.c.id.desc()).limit(limit)).all()
        return [
            StoredTable(
                TableRecord.model_validate_json(table).table, Folder.model_validate_json(folder), *rest
            )
            for table, folder, *rest in rows
        ]

    def get_original(self, stored: StoredTable, folder: Path) -> None:
        self._folders.get(stored.original_id, folder)

    def uploaded(self, limit: int, before: str | None = None, scope: Scope = ALL_TABLES) -> list[Table]:
        """Newest first, without those that were sent with a question."""
        query = select(tables.c.record).where(tables.c.tenant == self._tenant, tables.c.expires_at.is_(None))
        query = query.where(*(tables.c.id.in_(ids) for ids in limits_of(self._tenant, scope)))
        if before:
            query = query.where(tables.c.id < before)
        with self._database.reading() as connection:
            records = connection.scalars(query.order_by(tables.c.id.desc()).limit(limit)).all()
        return [TableRecord.model_validate_json(record).table for record in records]

    def found_by(
        self, text: str, limit: int, scope: Scope = ALL_TABLES, sense: Sense | None = None
    ) -> list[Table]:
        """Uploaded tables that hold any of its words or are near its sense, best first, with scores."""
        with self._database.reading(snapshot=True) as connection:
            matches = self._index.rank(connection, text, scope, sense, limit).matches
            named = tables.c.id.in_([match.table_id for match in matches])
            records = dict(connection.execute(select(tables.c.id, tables.c.record).where(named)).all())
        return [
            TableRecord.model_validate_json(records[m.table_id]).table.model_copy(update={"score": m.score})
            for m in matches
        ]

    def ranking(self, text: str, scope: Scope = ALL_TABLES, sense: Sense | None = None) -> Ranking:
        with self._database.reading(snapshot=True) as connection:
            return self._index.rank(connection, text, scope, sense)

    def add_gist(self, folder_id: str, gist: Gist) -> None:
        """To a reading that an earlier release made."""
        lacking = update(readings).where(readings.c.folder_id == folder_id, readings.c.gist.is_(None))
        with self._database.writing(self._tenant, alone=True) as connection:
            if connection.execute(lacking.values(gist=gist.model_dump_json())).rowcount:
                self._renew(connection, tables.c.folder_id == folder_id)

    def renew(self, which: ColumnElement[bool]) -> None:
        """Makes these tables' summaries and entries again."""
        with self._database.writing(self._tenant, alone=True) as connection:
            self._renew(connection, which)

    def delete(self, table_id: str) -> None:
        self.delete_all([checked_id("table", table_id)], must_exist=True)

    def delete_all(self, ids: Sequence[str], *, must_exist: bool = False) -> None:
        """With other readings of them, the answers that read or quote any, and those that follow them."""

        def write() -> list[str]:
            with self._database.writing(self._tenant, alone=True) as connection:
                if must_exist:
                    self._require(connection, ids[0])
                return self._delete_records(connection, ids)

        self._erase(self._database.even_when_full(write))

    def delete_matching(self, metadata: dict[str, Any]) -> list[str]:
        """As `delete_all`, in one transaction. Gives the ids of those that matched."""

        def write() -> tuple[list[str], list[str]]:
            with self._database.writing(self._tenant, alone=True) as connection:
                if alternatives_in(metadata):  # The backfill may not have reached every array yet.
                    self._renew(connection, tables.c.indexed_by.is_distinct_from(VERSION))
                ids = sorted(connection.scalars(ids_matching(self._tenant, metadata)))
                return ids, self._delete_records(connection, ids)

        deleted, unused = self._database.even_when_full(write)
        self._erase(unused)
        return deleted

    def _erase(self, unused_folders: list[str]) -> None:
        self._database.erase_deleted()
        # The tables are gone for good. If the storage is down, the sweep removes their files later.
        with suppress(ServiceError):
            self._folders.remove(unused_folders)

    def _delete_records(self, connection: Connection, ids: Sequence[str]) -> list[str]:
        """Gives the folders that nothing needs any more."""
        return [folder for some in in_batches(ids) for folder in self._delete_batch(connection, some)]

    def _delete_batch(self, connection: Connection, ids: Sequence[str]) -> list[str]:
        named = select(tables.c.id).where(tables.c.tenant == self._tenant, tables.c.id.in_(ids))
        leaving = _with_descendants(named, tables.c.id, tables.c.reread_from, "leaving")
        quoting = select(quotes.c.answer_id.label("id")).where(
            quotes.c.table_id.in_(leaving), ~quotes.c.only_listed
        )
        following = _with_descendants(quoting, answers.c.id, answers.c.follows, "chain")
        connection.execute(delete(answers).where(answers.c.id.in_(following)))
        unlist(connection, leaving)
        removal = delete(tables).where(tables.c.id.in_(leaving)).returning(tables.c.folder_id)
        released = set(connection.scalars(removal))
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
        described: list[_Summarised],
        saved: Sequence[Folder],
        original_id: str,
    ) -> tuple[Added, list[str]]:
        """With the folders that only the replaced tables needed."""
        if arrival.reread_from:
            self._require(connection, arrival.reread_from)
        matching = (
            connection.scalars(ids_matching(self._tenant, arrival.replaces)) if arrival.replaces else ()
        )
        replaced = sorted(matching)
        stored = [
            StoredTable(one.table, folder, original_id, arrival.upload_key, position)
            for position, (one, folder) in enumerate(zip(described, saved, strict=True))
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
        shared = insert(tables).values(
            tenant=self._tenant, reread_from=arrival.reread_from, indexed_by=VERSION
        )
        connection.execute(shared, rows)
        for one, folder in zip(described, saved, strict=True):
            self._make_findable(connection, one, folder.id)
        pass_on_membership(connection, self._heirs(connection, replaced, [item.table for item in stored]))
        # Only now, since the new tables may share the old ones' reading.
        return Added(stored, replaced), self._delete_records(connection, replaced)

    def _heirs(
        self, connection: Connection, replaced: Sequence[str], new: Sequence[Table]
    ) -> dict[str, list[str]]:
        """For each table that is replaced: the new one with its name, or else them all."""
        heirs = {}
        for some in in_batches(replaced):
            listed = select(tables.c.id, tables.c.record).where(
                tables.c.id.in_(some), tables.c.id.in_(select(members.c.table_id))
            )
            for id, record in connection.execute(listed).all():
                name = TableRecord.model_validate_json(record).table.name
                heirs[id] = [table.id for table in new if table.name == name] or [table.id for table in new]
        return heirs

    def _make_findable(self, connection: Connection, one: _Summarised, folder_id: str) -> None:
        if one.entry:
            enter_metadata(connection, self._tenant, one.table.id, one.table.metadata)
            self._index.enter(connection, one.table.id, folder_id, one.entry)

    def _renew(self, connection: Connection, which: ColumnElement[bool]) -> None:
        query = select(*tables.c["id", "folder_id", "record"], readings.c.gist).join_from(tables, readings)
        for row in connection.execute(
            query.where(tables.c.tenant == self._tenant, which).order_by(tables.c.id)
        ).all():
            try:
                one = _Summarised.of(TableRecord.model_validate_json(row.record).table, _gist(row.gist))
            except ValueError:
                logger.warning("The record of %s is damaged, so it can't be indexed.", row.id)
                continue
            record = TableRecord(table=one.table).model_dump_json()
            connection.execute(
                update(tables).where(tables.c.id == row.id).values(record=record, indexed_by=VERSION)
            )
            remove_metadata(connection, row.id)
            self._index.remove(connection, row.id)
            self._make_findable(connection, one, row.folder_id)

    def _require(self, connection: Connection, table_id: str) -> None:
        if not connection.scalar(select(tables.c.id).where(self._named(table_id))):
            raise not_found("table", table_id)

    def _named(self, table_id: str) -> ColumnElement[bool]:
        return (tables.c.id == checked_id("table", table_id)) & (tables.c.tenant == self._tenant)


def _gist(stored: str | None) -> Gist | None:
    return Gist.model_validate_json(stored) if stored else None


def _with_descendants(
    roots: Select[Any], id: ColumnElement[str], parent: ColumnElement[str], name: str
) -> Select[Any]:
    """A query, since SQLite stops a cascade at a depth of 1,000."""
    found = roots.cte(name, recursive=True, nesting=True)
    return select(found.union(select(id).join(found, parent == found.c.id)))
