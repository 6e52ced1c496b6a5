"""Connections, transactions and locks, the same for SQLite and PostgreSQL."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event, exc, func, make_url, select

from app.fingerprints import digest
from app.problems import ServiceError, logger

POOL_SIZE = 10
WAIT_SECONDS = 30
IDS_IN_A_STATEMENT = 500
RESERVE_BYTES = 4 * 2**20
# Deleting a table may rewrite a page of the index for each of its terms.
MAX_RESERVE_BYTES = 32 * 2**20
_POSTGRES_DISK_FULL = "53100"
_SQLITE_DISK_FULL = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)

Result = TypeVar("Result")
Key = TypeVar("Key", str, int)


class Database:
    def __init__(self, postgres_url: str | None, folder: Path) -> None:
        self.is_sqlite = postgres_url is None
        self._folder = folder
        self._reserve = folder / "reserve"
        self._write_turn = threading.Lock()
        if postgres_url:
            self.url = make_url(postgres_url).set(drivername="postgresql+psycopg")
            patience = {"connect_timeout": 10, "tcp_user_timeout": WAIT_SECONDS * 1000}
            options: dict[str, Any] = {k: v for k, v in patience.items() if k not in self.url.query}
        else:
            self.url = URL.create("sqlite", database=str(folder / "store.sqlite"))
            options = {"timeout": WAIT_SECONDS, "isolation_level": None}
        self._engine = create_engine(
            self.url,
            connect_args=options,
            pool_size=POOL_SIZE,
            max_overflow=0,
            pool_timeout=WAIT_SECONDS,
            pool_pre_ping=not self.is_sqlite,
            hide_parameters=True,  # They hold users' cells, and errors are logged.
        )
        if self.is_sqlite:
            event.listen(self._engine, "connect", _configure_sqlite)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self, *, snapshot: bool = False) -> Iterator[Connection]:
        """With `snapshot`, every statement sees the same moment."""
        with _explained(), self._engine.connect() as connection:
            if snapshot:
                connection.exec_driver_sql(
                    "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
                )
            yield connection

    @contextmanager
    def writing(self, lock: str | None = None, *, alone: bool = False) -> Iterator[Connection]:
        """A transaction. One that is `alone` overlaps no other that names the same `lock`.

        What adds a reference to a tenant's records names the tenant, and what removes records does so alone.
        So nothing comes to refer to what is being deleted. SQLite has one writer at a time in any case.
        """
        # SQLite's own wait is a poll with growing sleeps, so this process's threads queue here instead.
        turn = self._write_turn if self.is_sqlite else nullcontext()
        with turn, _explained(), self._engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif lock is not None:
                take = func.pg_advisory_xact_lock if alone else func.pg_advisory_xact_lock_shared
                # A machine that vanishes in the middle must not keep the lock.
                limit = func.set_config("idle_in_transaction_session_timeout", f"{WAIT_SECONDS}s", True)
                connection.execute(select(limit, take(int(digest(lock)[:15], 16))))
            yield connection

    @contextmanager
    def altering(self) -> Iterator[Connection]:
        """A transaction for changes of schema, which waits as long as another process's takes."""
        if not self.is_sqlite:
            with self.writing("schema", alone=True) as connection:
                yield connection
            return
        with FileLock(self._folder / "schema.lock"), self.reading() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # SQLite alters a table by copying and dropping it, which would set off its cascades.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            try:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
                connection.commit()
            finally:
                connection.invalidate()

    def even_when_full(self, write: Callable[[], Result]) -> Result:
        """Deleting is the way out of a full disk, but it needs room too. The reserve is given up for it."""
        try:
            return write()
        except ServiceError as error:
            if error.code != "storage_full" or not self.is_sqlite:
                raise
        self._reserve.unlink(missing_ok=True)
        return write()

    def keep_reserve(self) -> None:
        """It grows with the database, in steps."""
        if not self.is_sqlite:
            return
        with suppress(OSError):
            steps = 1 + Path(self.url.database or "").stat().st_size // RESERVE_BYTES
            held = self._reserve.stat().st_size if self._reserve.exists() else 0
            lacking = min(steps * RESERVE_BYTES, MAX_RESERVE_BYTES) - held
            if lacking > 0 and shutil.disk_usage(self._folder).free > 2 * lacking:
                with self._reserve.open("ab") as reserve:
                    reserve.write(os.urandom(lacking))  # Zeros might be compressed away.

    def erase_deleted(self) -> None:
        """SQLite overwrites deleted rows in its main file, but its log holds them until it is emptied."""
        if self.is_sqlite:
            with suppress(ServiceError), self._write_turn, self.reading() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def in_batches(ids: Sequence[Key]) -> Iterator[Sequence[Key]]:
    """Both databases limit a statement's parameters."""
    return (ids[start : start + IDS_IN_A_STATEMENT] for start in range(0, len(ids), IDS_IN_A_STATEMENT))


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
        cause = getattr(error, "orig", error)
        if (
            getattr(cause, "sqlstate", None) == _POSTGRES_DISK_FULL
            or getattr(cause, "sqlite_errorcode", None) in _SQLITE_DISK_FULL
        ):
            raise ServiceError("storage_full", "The database's disk is full.") from cause
        logger.warning("The database failed: %s", str(cause).partition("\n")[0])
        raise ServiceError("storage_unavailable", "The database is not answering.") from cause
