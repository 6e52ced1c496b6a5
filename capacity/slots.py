"""Slots that tenants take in turn, so that one tenant's work can't keep another's waiting."""

import asyncio
import itertools
import math
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

SHORT_SECONDS = 1.0
SLOTS_FOR_EACH_SPARE = 4
_LOOK_SECONDS = 0.02

Result = TypeVar("Result")

current_tenant: ContextVar[str] = ContextVar("tenant", default="")
"""Whose work this task does. It is set where a request or a job's question begins."""


class Slots:
    """A free slot goes to the waiting tenant that holds the fewest. Equals take turns."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.held_by: Counter[str] = Counter()
        self.queues: dict[str, deque[asyncio.Future[None]]] = {}
        self._last_served: Counter[str] = Counter()
        self._serials = itertools.count(1)

    @property
    def active(self) -> int:
        return self.held_by.total()

    @property
    def waiting(self) -> int:
        return sum(map(len, self.queues.values()))

    @asynccontextmanager
    async def held(self) -> AsyncIterator[None]:
        with self.turn() as turn:
            await asyncio.shield(turn)
            yield

    @contextmanager
    def turn(self) -> Iterator[asyncio.Future[None]]:
        """Joins the queue. Once the future is done, a slot is held until the block ends. Never cancel it."""
        tenant, turn = current_tenant.get(), asyncio.get_running_loop().create_future()
        self.queues.setdefault(tenant, deque()).append(turn)
        self._admit()
        try:
            yield turn
        finally:
            if turn.done():
                self.held_by[tenant] -= 1
                self._admit()
            else:
                self._leave_queue(tenant, turn)

    def _has_room_for(self, tenant: str) -> bool:
        return self.active < self.count

    def _admit(self) -> None:
        while self.queues:
            tenant = min(self.queues, key=lambda name: (self.held_by[name], self._last_served[name]))
            if not self._has_room_for(tenant):
                return
            self.held_by[tenant] += 1
            self._last_served[tenant] = next(self._serials)
            self._leave_queue(tenant, turn := self.queues[tenant][0])
            turn.set_result(None)

    def _leave_queue(self, tenant: str, turn: asyncio.Future[None]) -> None:
        self.queues[tenant].remove(turn)
        if not self.queues[tenant]:
            del self.queues[tenant]


class SlotsWithSpares:
    """For work of unknown length that can be stopped and begun again.

    While it waits for a regular slot, work gets one try in a spare. Short work ends there. Long work is
    stopped when other work wants the spare, so no amount of it can fill the room that is kept for the short.
    """

    def __init__(self, count: int) -> None:
        self.regular = Slots(count)
        self._spares = Slots(max(1, count // SLOTS_FOR_EACH_SPARE))

    async def run(self, work: Callable[[], Coroutine[Any, Any, Result]]) -> Result:
        with self.regular.turn() as turn:
            trial = None if turn.done() else await self._try_in_a_spare(work, turn)
            if trial:
                return await trial
            await asyncio.shield(turn)
            return await work()

    async def _try_in_a_spare(
        self, work: Callable[[], Coroutine[Any, Any, Result]], turn: asyncio.Future[None]
    ) -> asyncio.Task[Result] | None:
        """Gives the work once it has ended, or can go on in its regular slot. None if it must wait."""
        with self._spares.turn() as spare:
            await asyncio.wait([turn, spare], return_when=asyncio.FIRST_COMPLETED)
            if turn.done():
                return None
            trial, started = asyncio.create_task(work()), time.monotonic()
            endings: list[asyncio.Future[Any]] = [trial, turn]
            ended = False
            try:
                while not (ended := trial.done() or turn.done()):
                    if self._must_give_way(time.monotonic() - started):
                        break
                    await asyncio.wait(endings, timeout=_LOOK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            finally:
                if not ended:
                    trial.cancel()
                    await asyncio.gather(trial, return_exceptions=True)
            return trial if ended else None

    def _must_give_way(self, seconds: float) -> bool:
        return any(seconds > self._patience_of(other) for other in self._spares.queues)

    def _patience_of(self, other: str) -> float:
        """For how many seconds a tenant that waits for the spare lets the current tenant's work keep it."""
        own, held, queues = current_tenant.get(), self.regular.held_by, self.regular.queues
        if held[other] != held[own]:
            return 0 if held[other] < held[own] else math.inf
        return SHORT_SECONDS * min(1, len(queues.get(other, ())) / len(queues[own]))
