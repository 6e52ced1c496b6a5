"""Tells an outage from a question that fails alone, by a real call: a server can list models and fail."""

import asyncio
import time

from app.service import Service
from llms.budget import Budget
from llms.errors import ModelError
from llms.records import Message, Request, Role
from llms.shared_task import SharedTask

CALL_SECONDS = 60
LEAST_WAIT_SECONDS = 10
_REQUEST = Request([Message("user", "Say OK.")], max_tokens=16)
_MAIN_ROLES: tuple[Role, ...] = ("coder", "reasoner")


class ModelProbe:
    """Questions that fail together share one call."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._call = SharedTask(self._try_models)
        self._last_seconds = 0.0

    async def answers(self) -> bool:
        """A call that a hang has swallowed never ends, so only a slow model is waited for long."""
        self._call.forget()
        call = self._call.start()
        await asyncio.wait([call], timeout=max(LEAST_WAIT_SECONDS, 2 * self._last_seconds))
        return call.done() and call.result()

    async def _try_models(self) -> bool:
        started, budget = time.monotonic(), Budget(CALL_SECONDS)
        try:
            for role in {self._service.settings.endpoint(role): role for role in _MAIN_ROLES}.values():
                await self._service.models.complete(role, _REQUEST, budget)
        except ModelError:
            return False
        self._last_seconds = time.monotonic() - started
        return True
