"""Notes what befalls one question's model calls, which the graphs recover from without a trace."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from app.observing.questions import watching_model_call
from llms.budget import Budget
from llms.errors import BudgetSpent, ModelUnavailable
from llms.models import ModelClient
from llms.records import ModelInfo, Reply, Request, Role


class WatchedModels:
    def __init__(self, models: ModelClient, slots: asyncio.Semaphore | None = None) -> None:
        """`slots` limits calls at once, among all the questions that share it."""
        self._models = models
        self._slots = slots
        self.failures: dict[Role, ModelUnavailable] = {}
        self.short_of_budget = False

    async def info(self, role: Role) -> ModelInfo:
        with self._watching(role):
            return await self._models.info(role)

    async def complete(self, role: Role, request: Request, budget: Budget) -> list[Reply]:
        with watching_model_call(role, request, budget), self._watching(role):
            async with self._slots or nullcontext():
                replies = await self._models.complete(role, request, budget)
        cut_off = budget.max_tokens is not None and any(reply.cut_off for reply in replies)
        self.short_of_budget |= cut_off or len(replies) < request.n
        return replies

    @contextmanager
    def _watching(self, role: Role) -> Iterator[None]:
        try:
            yield
        except ModelUnavailable as error:
            self.failures[role] = error
            raise
        except BudgetSpent:
            self.short_of_budget = True
            raise
