"""Ties the second readings of format 1 to their tables, so that they and their answers go with those.

That format stored a second reading as a table sent with a question, with a copy of the file and no word of
its origin. So it is known by its file's name and bytes. Earlier releases moved such stores in without this
step, which is why it works on what has been moved.
"""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from sqlalchemy import ColumnElement, exists, select, update

from app.fingerprints import digest, file_digest
from app.problems import ServiceError
from app.schemas.tables import Table
from app.storage.database import Database, in_batches
from app.storage.records import ORIGINAL
from app.storage.schema import readings, tables
from app.storage.store import Store


def link_second_readings(database: Database, scratch: Path, store_of: Callable[[str], Store]) -> None:
    unlinked = _moved(database, tables.c.expires_at.is_not(None) & tables.c.reread_from.is_(None))
    for tenant, ids in unlinked.items():
        # If another process is deleting tables, or the storage is down, the next start tries again.
        with suppress(ServiceError):
            _link(database, scratch, store_of(tenant), tenant, set(ids))


def _moved(database: Database, which: ColumnElement[bool]) -> dict[str, list[str]]:
    """By tenant, the ids of the tables that came from format 1. Their upload key is made from the id."""
    query = select(tables.c.tenant, tables.c.id, readings.c.upload_key).join_from(tables, readings)
    found: dict[str, list[str]] = {}
    with database.reading() as connection:
        for tenant, id, upload_key in connection.execute(query.where(which)):
            if upload_key == digest(id):
                found.setdefault(tenant, []).append(id)
    return found


def _link(database: Database, scratch: Path, store: Store, tenant: str, unlinked: set[str]) -> None:
    ids = _moved(database, tables.c.tenant == tenant).get(tenant, [])
    stored = {one.table.id: one for some in in_batches(ids) for one in store.tables.get_all(some)}
    by_file: dict[str | None, list[Table]] = {}
    for one in stored.values():
        by_file.setdefault(one.table.source.file, []).append(one.table)

    @cache
    def content(id: str) -> str:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            store.tables.get_original(stored[id], Path(folder))
            return file_digest(Path(folder, ORIGINAL))

    for table in (stored[id].table for id in unlinked & stored.keys()):
        earlier = [other for other in by_file[table.source.file] if _may_come_from(table, other)]
        # A second reading kept its table's fields, unless the request gave others.
        earlier.sort(key=lambda t: (t.name == table.name, t.metadata == table.metadata, t.id), reverse=True)
        if origin := next((other for other in earlier if content(other.id) == content(table.id)), None):
            still_there = exists().where(tables.alias("origins").c.id == origin.id)
            with database.writing(tenant) as connection:
                link = update(tables).where(tables.c.id == table.id, still_there)
                connection.execute(link.values(reread_from=origin.id))


def _may_come_from(table: Table, other: Table) -> bool:
    """A file that was merely sent twice must not go when its first copy expires."""
    was_read_again = other.name == table.name and other.reading != table.reading
    return other.id < table.id and (other.expires_at is None or was_read_again)
