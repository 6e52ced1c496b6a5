"""The model behind each role, as the graphs and the service see it."""

import asyncio
import logging
import time
from collections import UserString
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from llms.budget import Budget
from llms.endpoint import Endpoint
from llms.errors import ModelError, ModelUnavailable
from llms.records import ModelInfo, Reply, Request, Role
from llms.reply_cache import ReplyCache
from llms.served_model import Outcome, ServedModel

__all__ = ["Endpoint", "ManagedModelClient", "ModelClient", "Models"]

READY_SECONDS = 3.0
MAX_CHOICES = 128
SAME_FAULT_SECONDS = 60

_logger = logging.getLogger(__name__)
_logger.addHandler(logging.NullHandler())  # A command prints the error itself.


class ModelClient(Protocol):
    async def info(self, role: Role) -> ModelInfo: ...

    async def complete(self, role: Role, request: Request, budget: Budget) -> list[Reply]:
        """Exactly `request.n` replies; fewer, but at least one, only if the budget ends."""
        ...


class ManagedModelClient(ModelClient, Protocol):
    """A client with a life cycle, for the service."""

    @property
    def state(self) -> str:
        """In words, what is going on or what failed."""
        ...

    async def start(self) -> None: ...

    async def ready(self) -> bool: ...

    async def close(self) -> None: ...


class Models:
    """A role with no endpoint of its own uses the coder's, or failing that the first."""

    def __init__(self, endpoints: Mapping[Role, Endpoint], reply_cache: Path | None = None) -> None:
        if not endpoints:
            raise ValueError("at least one role needs an endpoint")
        # Roles with equal endpoints share connections, the parallel limit and what has been learnt.
        self._served = {endpoint: ServedModel(endpoint) for endpoint in set(endpoints.values())}
        self._endpoints = dict(endpoints)
        self._default = endpoints.get("coder") or next(iter(endpoints.values()))
        self._cache = ReplyCache(reply_cache) if reply_cache else None
        self._check: asyncio.Task[bool] | None = None
        self.state = "the model server has not been contacted yet"
        self._logged: tuple[str, float] = ("", 0)

    async def start(self) -> None:
        """Make first contact in the background. Calls work without this too."""
        self._running_check()

    async def ready(self) -> bool:
        """A slow check goes on after this has answered, so that a later call can report its success."""
        check = self._running_check()
        await asyncio.wait([check], timeout=READY_SECONDS)
        if not check.done():
            self.state = f"the model server has not answered within {READY_SECONDS:g} seconds"
        return check.done() and not check.cancelled() and check.result()

    async def info(self, role: Role) -> ModelInfo:
        with self._noting_faults():
            return await self._model(role).info()

    async def name(self, role: Role) -> str:
        return await self._model(role).name()

    async def complete(self, role: Role, request: Request, budget: Budget) -> list[Reply]:
        if not 1 <= request.n <= MAX_CHOICES:
            raise ValueError(f"a request must ask for 1 to {MAX_CHOICES} replies, not {request.n}")
        if request.max_tokens is not None and request.max_tokens < 1:
            raise ValueError("a request's max_tokens must be at least 1")
        budget.check()
        model = self._model(role)
        with self._noting_faults():
            if self._cache:
                return await _complete_with_cache(self._cache, model, request, budget)
            return (await model.complete(request, budget)).replies

    async def close(self) -> None:
        if self._check:
            self._check.cancel()
            await asyncio.wait([self._check])
        for model in self._served.values():
            await model.close()
        self.state = "closed"

    def _model(self, role: Role) -> ServedModel:
        return self._served[self._endpoints.get(role, self._default)]

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        """Clients aren't told the whole cause, so the log must have it."""
        try:
            yield
        except ModelUnavailable as error:
            self.state, (cause, then) = str(error), self._logged
            if error.cause != cause or time.monotonic() - then > SAME_FAULT_SECONDS:
                self._logged = error.cause, time.monotonic()
                # The service's log withholds any argument that is not plain text, unless it is told not to.
                said = (". It said: ", UserString(error.said)) if error.said else ("", "")
                _logger.warning("A model failed: %s%s%s", error.cause, *said)
            raise

    def _running_check(self) -> asyncio.Task[bool]:
        if self._check is None or self._check.done():
            self._check = asyncio.create_task(self._check_all())
        return self._check

    async def _check_all(self) -> bool:
        try:
            with self._noting_faults():
                for model in self._served.values():
                    await model.check()
        except ModelError as error:
            self.state = str(error)
            return False
        self.state = "ready"
        return True


async def _complete_with_cache(
    cache: ReplyCache, model: ServedModel, request: Request, budget: Budget
) -> list[Reply]:
    async with budget.deadline():
        name = await model.name()
    path = cache.path(name, model.endpoint.thinking, request)
    outcome = await asyncio.to_thread(cache.read, path)
    if outcome and _affordable(outcome, budget):
        for usage in outcome.calls:
            budget.count(usage, replayed=True)
        return outcome.replies
    outcome = await model.complete(request, budget)
    if not outcome.shortened:
        await asyncio.to_thread(cache.write, path, outcome)
    return outcome.replies


def _affordable(outcome: Outcome, budget: Budget) -> bool:
    tokens = sum(usage.input_tokens + usage.output_tokens for usage in outcome.calls)
    return len(outcome.calls) <= budget.calls_left and tokens <= budget.tokens_left
