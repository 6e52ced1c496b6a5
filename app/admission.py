"""Turns requests away before they overwhelm the service: a rate for each key, and bounded queues."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.types import ASGIApp, Receive, Scope, Send

from app.access import MCP_PATHS
from app.problems import ServiceError
from app.settings import Settings
from app.storage.allowances import RateLimit
from app.storage.backend import tenant_key
from capacity.slots import Slots, current_tenant

_QUESTION_PATHS = ("/v1/ask", "/v1/answers", "/v1/answers/stream")


class Gate(Slots):
    """Lets so many requests in at once, and one more for each tenant that would otherwise have none in."""

    def __init__(self, places: int, queued_per_tenant: int, wait_seconds: float) -> None:
        super().__init__(places)
        self._queued_per_tenant = queued_per_tenant
        self._wait_seconds = wait_seconds

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        ahead = len(self.queues.get(current_tenant.get(), ()))
        with self.turn() as turn:
            if not turn.done() and ahead >= self._queued_per_tenant:
                detail = f"The service is busy, and {ahead} of your requests are waiting."
                raise ServiceError("overloaded", detail)
            if not turn.done():
                await asyncio.wait([turn], timeout=self._wait_seconds)
            if not turn.done():
                detail = f"The service stayed busy for {self._wait_seconds:g} seconds."
                raise ServiceError("overloaded", detail)
            yield

    def _has_room_for(self, tenant: str) -> bool:
        return super()._has_room_for(tenant) or not self.held_by[tenant]


class Limits:
    """Questions have a gate of their own, so that tables and runs work while a model hangs."""

    def __init__(self, settings: Settings) -> None:
        sizes = settings.max_active_requests, settings.max_queued_requests, settings.queue_seconds
        self.questions, self.other_work = Gate(*sizes), Gate(*sizes)
        # A tool's calls pass the other gates, so it must hold no place there. It has room for both kinds.
        self.tools = Gate(2 * sizes[0], *sizes[1:])

    def gate(self, method: str, path: str) -> Gate | None:
        if path.endswith(MCP_PATHS) and "/v1/" not in path:
            return self.tools
        if method == "POST":
            return self.questions if path.endswith(_QUESTION_PATHS) else self.other_work
        return self.other_work if path.endswith(("/rows", "/grid", "/download")) else None


class Admission:
    """Comes after Access and before the body is read, so that a waiting request holds next to no memory."""

    def __init__(self, app: ASGIApp, limits: Limits, rate: RateLimit | None) -> None:
        self._app = app
        self._rate = rate
        self._limits = limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "tenant" not in scope:
            return await self._app(scope, receive, send)
        current_tenant.set(tenant := tenant_key(scope["tenant"]))  # As a job's question knows it.
        gate = self._limits.gate(scope["method"], scope["path"])
        if self._rate and gate is not self._limits.tools:
            await asyncio.to_thread(self._rate.spend, f"{tenant}.{scope['key_digest']}")
        if gate is None:
            return await self._app(scope, receive, send)
        async with gate.place():
            return await self._app(scope, receive, send)
