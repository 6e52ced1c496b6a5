"""The vectors of uploaded tables. The database keeps them, and each process compares them in memory.

An exact search of 10,000 takes a millisecond or two, ranks alike on both databases, and needs no extension.
"""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, exists, func, insert, select

from app.finding.gist import Gist
from app.fingerprints import digest
from app.problems import logger
from app.schemas.tables import Table
from app.storage.database import Database, in_batches
from app.storage.records import TableRecord
from app.storage.schema import index_entries, readings, tables, vectors

MAX_HELD_BYTES = 512 * 2**20
_STORED = np.dtype("<f2")


@dataclass(frozen=True)
class Held:
    """One tenant's vectors of one model, a row each."""

    numbers: NDArray[np.int64]
    entries: NDArray[np.int64]
    matrix: NDArray[np.float32]

    @property
    def stamp(self) -> tuple[int, int]:
        """No number is used twice, so any change shows in it."""
        return len(self.numbers), int(self.numbers.sum())


_NONE = Held(np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, 0), np.float32))


@dataclass(frozen=True)
class Lacking:
    entry: int
    table_id: str
    described: tuple[Table, Gist] | None
    """None where its record is damaged."""


class HeldVectors:
    """Shared by all tenants. The least recently searched go first."""

    def __init__(self) -> None:
        self._held: OrderedDict[str, Held] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, space: str) -> Held:
        with self._lock:
            if space in self._held:
                self._held.move_to_end(space)
            return self._held.get(space, _NONE)

    def put(self, space: str, held: Held) -> None:
        with self._lock:
            self._held[space] = held
            while len(self._held) > 1 and sum(h.matrix.nbytes for h in self._held.values()) > MAX_HELD_BYTES:
                self._held.popitem(last=False)


class Vectors:
    """`model` names a model and the way in which tables are put to it."""

    def __init__(self, database: Database, held: HeldVectors, tenant: str) -> None:
        self._database = database
        self._held = held
        self._tenant = tenant

    def held(self, connection: Connection, model: str) -> Held:
        space = self._space(model)
        own, before = vectors.c.space == space, self._held.get(space)
        count, total = connection.execute(select(func.count(), func.sum(vectors.c.number)).where(own)).one()
        if before.stamp == (count, int(total or 0)):
            return before
        numbers = np.array(connection.scalars(select(vectors.c.number).where(own)).all(), np.int64)
        stay = np.isin(before.numbers, numbers)
        rows = [
            row
            for some in in_batches(np.setdiff1d(numbers, before.numbers).tolist())
            for row in connection.execute(select(vectors).where(vectors.c.number.in_(some)))
        ]
        matrices = [before.matrix[stay]] * bool(stay.any()) + [np.frombuffer(r.vector, _STORED) for r in rows]
        now = Held(
            np.append(before.numbers[stay], np.array([row.number for row in rows], np.int64)),
            np.append(before.entries[stay], np.array([row.entry for row in rows], np.int64)),
            np.vstack(matrices, dtype=np.float32) if matrices else _NONE.matrix,
        )
        self._held.put(space, now)
        return now

    def count_lacking(self, model: str) -> int:
        entered = select(func.count()).where(index_entries.c.tenant == self._tenant).scalar_subquery()
        made = select(func.count()).where(vectors.c.space == self._space(model)).scalar_subquery()
        with self._database.reading() as connection:
            return int(connection.scalar(select(entered - made)) or 0)

    def lacking(self, model: str, limit: int) -> list[Lacking]:
        """The newest first."""
        has_one = exists().where(
            vectors.c.entry == index_entries.c.number, vectors.c.space == self._space(model)
        )
        newest = (
            select(index_entries.c.number)
            .where(index_entries.c.tenant == self._tenant, ~has_one)
            .order_by(index_entries.c.number.desc())
        )
        described = select(index_entries.c.number, tables.c.id, tables.c.record, readings.c.gist).select_from(
            index_entries.join(tables).join(readings)
        )
        with self._database.reading() as connection:
            numbers = connection.scalars(newest.limit(limit)).all()
            rows = connection.execute(described.where(index_entries.c.number.in_(numbers))).all()
        return [Lacking(number, id, _described(record, gist)) for number, id, record, gist in rows]

    def add(self, model: str, lacking: Sequence[Lacking], made: NDArray[np.float32]) -> None:
        """Meanwhile a table may have got one, or SQLite may have given its entry's number to another."""
        by_entry = {(one.entry, one.table_id): vector for one, vector in zip(lacking, made, strict=True)}
        space, entries = self._space(model), index_entries.c
        with self._database.writing(self._tenant, alone=True) as connection:
            has_one = exists().where(vectors.c.entry == entries.number, vectors.c.space == space)
            wanting = select(entries.number, entries.table_id).where(
                entries.tenant == self._tenant, entries.number.in_([one.entry for one in lacking]), ~has_one
            )
            rows = [
                {"entry": number, "vector": by_entry[number, table_id].astype(_STORED).tobytes()}
                for number, table_id in connection.execute(wanting)
                if (number, table_id) in by_entry
            ]
            if rows:
                connection.execute(insert(vectors).values(space=space), rows)

    def _space(self, model: str) -> str:
        return digest(self._tenant, model)[:32]


def _described(record: str, gist: str | None) -> tuple[Table, Gist] | None:
    try:
        return TableRecord.model_validate_json(record).table, Gist.model_validate_json(gist or "{}")
    except ValueError:
        logger.warning("A table's record is damaged, so it can't be found by its meaning.")
        return None
