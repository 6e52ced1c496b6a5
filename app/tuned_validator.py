"""A model client that says of its model that it is a tuned validator, and at what threshold."""

import asyncio
from dataclasses import replace
from pathlib import Path

from app.validator_card import ValidatorCard
from llms.budget import Budget
from llms.errors import ModelUnavailable
from llms.models import ManagedModelClient
from llms.records import ModelInfo, Reply, Request, Role


class TunedValidator:
    """With no `threshold`, the folder's is read at each use: training may end after the service starts."""

    def __init__(self, client: ManagedModelClient, folder: Path | None, threshold: float | None) -> None:
        self._client, self._folder, self._threshold = client, folder, threshold
        self._card_fault: str | None = None

    @property
    def state(self) -> str:
        return self._card_fault or self._client.state

    async def start(self) -> None:
        await self._client.start()

    async def close(self) -> None:
        await self._client.close()

    async def ready(self) -> bool:
        try:
            await self._rejects_above()
        except ModelUnavailable as error:
            self._card_fault = str(error)
            return False
        self._card_fault = None
        return await self._client.ready()

    async def info(self, role: Role) -> ModelInfo:
        threshold = await self._rejects_above()
        return replace(await self._client.info(role), rejects_above=threshold)

    async def complete(self, role: Role, request: Request, budget: Budget) -> list[Reply]:
        return await self._client.complete(role, request, budget)

    async def _rejects_above(self) -> float:
        if self._threshold:
            return self._threshold
        assert self._folder is not None
        return (await asyncio.to_thread(ValidatorCard.read, self._folder)).threshold
