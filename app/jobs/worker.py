"""This process's part in running jobs."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

from app.jobs.turns import Turns
from app.observing import logs, spans
from app.problems import ServiceError, logger
from app.service import Service
from app.storage.backend import Backend
from app.storage.backlog import Turn
from capacity.slots import current_tenant

if TYPE_CHECKING:
    from app.jobs.durable_queue import DurableQueue

IDLE_SECONDS = 0.5
BUSY_SECONDS = 0.25
# Lets DBOS note that a workflow has ended, and gathers turns that end together.
SETTLE_SECONDS = 0.02
AFTER_FAILURE_SECONDS = 5
# For DBOS to note the end of the turns that were cut short.
CLOSING_SECONDS = 3


class Worker:
    def __init__(self, service: Service, backend: Backend) -> None:
        self._settings = service.settings
        self._backend = backend
        self._turns = Turns(service, backend)
        self._loop = asyncio.get_running_loop()
        self._queue: DurableQueue | None = None
        self._woken = asyncio.Event()
        self._dispatcher: asyncio.Task[None] | None = None
        self._draining: asyncio.Task[None] | None = None
        self.running_turns: dict[asyncio.Task[None], Turn] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Worker"]:
        if self._settings.job_slots:
            self._dispatcher = asyncio.create_task(self._dispatch())
        try:
            yield self
        finally:
            await self.drain()

    def drain(self) -> asyncio.Task[None]:
        """Takes no more questions. Those that don't finish in time go back to the queue."""
        self._draining = self._draining or asyncio.create_task(self._drain())
        return self._draining

    async def _drain(self) -> None:
        self._woken.set()
        if self._dispatcher:
            await self._dispatcher
        if self._queue is None:
            return
        seconds = self._settings.drain_seconds
        wait_seconds = seconds + CLOSING_SECONDS if self.running_turns else 0
        closing = asyncio.create_task(asyncio.to_thread(self._queue.close, wait_seconds))
        if self.running_turns:
            _, unfinished = await asyncio.wait(self.running_turns, timeout=seconds)
            for task in unfinished:
                task.cancel()
        await closing

    async def _dispatch(self) -> None:
        while self._draining is None:
            self._woken.clear()
            try:
                busy = await asyncio.to_thread(self._reconcile)
                await self._stop_cancelled()
                pause = BUSY_SECONDS if busy else IDLE_SECONDS
            except Exception as error:
                logger.warning("Jobs are held up: %s", error, exc_info=not isinstance(error, ServiceError))
                pause = AFTER_FAILURE_SECONDS
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), pause)
                await asyncio.sleep(SETTLE_SECONDS)

    def _reconcile(self) -> bool:
        if self._queue is None:
            # DBOS takes a while to start, and then polls. A service that is sent no job is spared both.
            if not self._backend.backlog.due():
                return False
            from app.jobs.durable_queue import DurableQueue

            self._queue = DurableQueue(self._settings, self._backend, self._take_from_thread)
        return self._queue.reconcile(self._turns.give_up)

    async def _stop_cancelled(self) -> None:
        if running := dict(self.running_turns):
            job_ids = {turn.job_id for turn in running.values()}
            still_open = await asyncio.to_thread(self._backend.backlog.still_open, job_ids)
            for task, turn in running.items():
                if turn.job_id not in still_open and not task.cancelling():
                    task.cancel()

    def _take_from_thread(self, turn: Turn) -> None:
        """A turn that ends with no result is queued again, so nothing is raised into DBOS's records."""
        with suppress(CancelledError):
            asyncio.run_coroutine_threadsafe(self._take(turn), self._loop).result()

    async def _take(self, turn: Turn) -> None:
        task = asyncio.current_task()
        if self._draining or task is None:
            return
        self.running_turns[task] = turn
        current_tenant.set(turn.tenant)
        place = {"job_id": turn.job_id, "index": turn.position}
        try:
            with spans.span("job question") as span, logs.tagged(**place, trace_id=spans.trace_id(span)):
                span.set_attributes({"tablewright.job_id": turn.job_id, "tablewright.index": turn.position})
                await self._turns.take(turn)
        except Exception as error:
            unforeseen = not isinstance(error, ServiceError)
            logger.warning(
                "Question %d of %s is held up: %s", turn.position, turn.job_id, error, exc_info=unforeseen
            )
        finally:
            del self.running_turns[task]
            self._woken.set()
