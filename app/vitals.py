"""What /readyz and /metrics ask of the store and the queues."""

import asyncio
import math
from collections.abc import Callable
from typing import Generic, TypeVar

from app.admission import Limits
from app.jobs.worker import Worker
from app.observing import metrics
from app.problems import ServiceError, logger
from app.storage.backend import Backend

PROBE_SECONDS = 3

Result = TypeVar("Result")


class SharedProbe(Generic[Result]):
    """Its callers need no key, so they share one thread, however long the store hangs."""

    def __init__(self, probe: Callable[[], Result]) -> None:
        self._probe = probe
        self._running: asyncio.Task[Result | ServiceError] | None = None

    async def result(self) -> Result | ServiceError:
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(asyncio.to_thread(self._attempt))
        running = self._running
        await asyncio.wait([running], timeout=PROBE_SECONDS)
        if running.done():
            return running.result()
        return ServiceError("storage_unavailable", f"The store has not answered in {PROBE_SECONDS} seconds.")

    def _attempt(self) -> Result | ServiceError:
        try:
            return self._probe()
        except ServiceError as error:
            return error
        except Exception:
            logger.exception("The store could not be read")
            return ServiceError("storage_unavailable", "The store can't be read. The log has the cause.")


class Vitals:
    def __init__(self, backend: Backend, worker: Worker, limits: Limits | None) -> None:
        self._worker = worker
        self._gates = {"questions": limits.questions, "other_work": limits.other_work} if limits else {}
        self._store = SharedProbe(backend.probe)
        self._backlog = SharedProbe(backend.backlog.waiting)

    async def store_fault(self) -> str | None:
        fault = await self._store.result()
        return fault.detail if fault else None

    async def measure_queues(self) -> None:
        waiting = await self._backlog.result()
        metrics.queue_depth.labels("jobs").set(math.nan if isinstance(waiting, ServiceError) else waiting)
        metrics.active.labels("jobs").set(len(self._worker.running_turns))
        for name, gate in self._gates.items():
            metrics.queue_depth.labels(name).set(gate.waiting)
            metrics.active.labels(name).set(gate.active)
