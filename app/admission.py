"""Turns requests away before they overwhelm the service: a rate for each key, and bounded queues."""

import asyncio
import math
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager, suppress

from starlette.types import ASGIApp, Receive, Scope, Send

from app.access import MCP_PATHS
from app.problems import ServiceError
from app.settings import Settings

_QUESTION_PATHS = ("/v1/ask", "/v1/answers", "/v1/answers/stream")


class RateLimit:
    """A caller may spend a minute's allowance at once, and regains it evenly."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute = per_minute
        self._clock = clock
        self._allowances: dict[Hashable, tuple[float, float]] = {}

    def spend(self, caller: Hashable) -> None:
        now, per_second = self._clock(), self._per_minute / 60
        left, then = self._allowances.get(caller, (self._per_minute, now))
        left = min(self._per_minute, left + (now - then) * per_second)
        if left < 1:
            detail = f"This key is over its limit of {self._per_minute:,} requests a minute."
            raise ServiceError("overloaded", detail, retry_seconds=math.ceil((1 - left) / per_second))
        self._allowances[caller] = (left - 1, now)


class Gate:
    """Lets so many requests in at once. A free place goes to the waiting tenant that holds the fewest."""

    def __init__(self, places: int, queued_per_tenant: int, wait_seconds: float) -> None:
        self._places = places
        self._queued_per_tenant = queued_per_tenant
        self._wait_seconds = wait_seconds
        self._held: Counter[str] = Counter()
        self._queues: dict[str, deque[asyncio.Future[None]]] = {}

    @property
    def active(self) -> int:
        return self._held.total()

    @property
    def waiting(self) -> int:
        return sum(map(len, self._queues.values()))

    @asynccontextmanager
    async def place(self, tenant: str) -> AsyncIterator[None]:
        queue = self._queues.setdefault(tenant, deque())
        if self.active >= self._places and len(queue) >= self._queued_per_tenant:
            raise ServiceError(
                "overloaded", f"The service is busy, and {len(queue)} of your requests are waiting."
            )
        turn = asyncio.get_running_loop().create_future()
        queue.append(turn)
        self._admit()
        try:
            if not turn.done():
                await asyncio.wait([turn], timeout=self._wait_seconds)
            if not turn.done():
                raise ServiceError(
                    "overloaded", f"The service stayed busy for {self._wait_seconds:g} seconds."
                )
            yield
        finally:
            with suppress(ValueError):
                queue.remove(turn)
            self._held[tenant] -= turn.done()
            self._admit()

    def _admit(self) -> None:
        while self.active < self._places and (waiting := [name for name, q in self._queues.items() if q]):
            tenant = min(waiting, key=self._held.__getitem__)
            self._held[tenant] += 1
            # To the back, so that equals take turns.
            self._queues[tenant] = queue = self._queues.pop(tenant)
            queue.popleft().set_result(None)


class Limits:
    """Questions have a gate of their own, so that tables and runs work while a model hangs."""

    def __init__(self, settings: Settings) -> None:
        sizes = settings.max_active_requests, settings.max_queued_requests, settings.queue_seconds
        self.questions, self.other_work = Gate(*sizes), Gate(*sizes)
        # A tool's calls pass the other gates, so it must hold no place there. It has room for both kinds.
        self.tools = Gate(2 * sizes[0], *sizes[1:])
        self.rate = RateLimit(settings.rate_limit_per_minute) if settings.rate_limit_per_minute else None

    def gate(self, method: str, path: str) -> Gate | None:
        if path.endswith(MCP_PATHS) and "/v1/" not in path:
            return self.tools
        if method == "POST":
            return self.questions if path.endswith(_QUESTION_PATHS) else self.other_work
        return self.other_work if path.endswith(("/rows", "/grid", "/download")) else None


class Admission:
    """Comes after Access and before the body is read, so that a waiting request holds next to no memory."""

    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app = app
        self._limits = limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "tenant" not in scope:
            return await self._app(scope, receive, send)
        gate = self._limits.gate(scope["method"], scope["path"])
        if self._limits.rate and gate is not self._limits.tools:
            self._limits.rate.spend(scope["key_number"])
        if gate is None:
            return await self._app(scope, receive, send)
        async with gate.place(scope["tenant"]):
            return await self._app(scope, receive, send)
