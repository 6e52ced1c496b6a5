"""Tells living processes from dead ones, so that a dead one's work is taken over."""

import threading
from collections.abc import Collection
from contextlib import suppress

from sqlalchemy import delete, insert, select, update

from app.problems import ServiceError, logger
from app.storage.database import Database
from app.storage.schema import processes

BEATS_PER_FAILOVER = 6


class Heartbeat:
    """Each process counts up in its row, and removes the rows that have stood still for too long.

    Silence is measured in the watcher's own beats. So clocks needn't agree, and an outage of the database,
    in which nobody can beat, kills nobody.
    """

    def __init__(self, database: Database, process_id: str, failover_seconds: float, job_slots: int) -> None:
        self.seconds = failover_seconds / BEATS_PER_FAILOVER
        self._database = database
        self._id = process_id
        self._entry = {
            "id": process_id,
            "beats": 0,
            "failover_seconds": failover_seconds,
            "job_slots": job_slots,
        }
        self._silence: dict[tuple[str, int], float] = {}
        self._stopping = threading.Event()
        # A thread, since a busy event loop is not a dead process.
        self._thread = threading.Thread(target=self._run, name="heartbeat", daemon=True)

    def start(self, known_dead: Collection[str]) -> None:
        self._database.even_when_full(self.beat)
        self._remove(known_dead)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
        with suppress(ServiceError):
            self._remove([self._id])

    def living(self) -> set[str]:
        with self._database.reading() as connection:
            return {self._id, *connection.scalars(select(processes.c.id))}

    def beat(self) -> None:
        with self._database.writing() as connection:
            own = update(processes).where(processes.c.id == self._id).values(beats=processes.c.beats + 1)
            if not connection.execute(own).rowcount:
                connection.execute(insert(processes), self._entry)
            others = connection.execute(select(processes).where(processes.c.id != self._id)).all()
        before = self._silence
        self._silence = {
            (p.id, p.beats): before.get((p.id, p.beats), -self.seconds) + self.seconds for p in others
        }
        if dead := [p.id for p in others if self._silence[p.id, p.beats] >= p.failover_seconds]:
            logger.warning("Taking over from processes that have gone silent: %s", ", ".join(dead))
            self._remove(dead)

    def _remove(self, ids: Collection[str]) -> None:
        if ids:
            with self._database.writing() as connection:
                connection.execute(delete(processes).where(processes.c.id.in_(ids)))

    def _run(self) -> None:
        while not self._stopping.wait(self.seconds):
            try:
                self.beat()
            except ServiceError:
                self._silence.clear()
            except Exception:
                logger.exception("A heartbeat failed")
