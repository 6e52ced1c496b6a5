"""The validator's client, where the role has a model of its own: its threshold, and a guard against hangs."""

import asyncio
import math
import time
from pathlib import Path

from app.validator_card import ValidatorCard
from graphs.validator.say import Say
from graphs.validator.tuned import TunedModel
from llms.budget import Budget
from llms.errors import ModelUnavailable
from llms.models import ManagedModelClient
from llms.records import ModelInfo, Reply, Request, Role

FAULT_SECONDS = 30
"""For how long a failed call is reported, and a validator that hung is left alone."""
SHARE_OF_TIME_LEFT = 0.4
INFO_SECONDS = 5


class OwnValidator:
    """It is tuned if it has a `threshold`, or a `folder`. That is read at each use, as it may come late."""

    def __init__(
        self,
        client: ManagedModelClient,
        call_seconds: float,
        folder: Path | None = None,
        threshold: float | None = None,
    ) -> None:
        self._client, self._call_seconds = client, call_seconds
        self._folder, self._threshold = folder, threshold
        self.is_tuned = bool(folder or threshold)
        self._fault: str | None = None
        self._failed_at = self._hung_at = -math.inf

    @property
    def state(self) -> str:
        return self._fault or self._client.state

    async def start(self) -> None:
        await self._client.start()

    async def close(self) -> None:
        await self._client.close()

    async def ready(self) -> bool:
        if time.monotonic() - self._failed_at < FAULT_SECONDS:
            return False
        try:
            await self._thresholds()
        except ModelUnavailable as error:
            self._fault = str(error)
            return False
        self._fault = None
        return await self._client.ready()

    async def info(self, role: Role) -> ModelInfo:
        threshold, earned = await self._thresholds()
        if time.monotonic() - self._hung_at < FAULT_SECONDS:
            raise ModelUnavailable(self.state)
        try:
            info = await asyncio.wait_for(self._client.info(role), INFO_SECONDS)
        except TimeoutError:
            raise self._hung(INFO_SECONDS) from None
        return TunedModel(**vars(info), threshold=threshold, earned=earned) if threshold else info

    async def complete(self, role: Role, request: Request, budget: Budget) -> list[Reply]:
        """Leaves time for the model that stands in."""
        seconds = min(self._call_seconds, SHARE_OF_TIME_LEFT * budget.seconds_left)
        budget.check()
        try:
            replies = await asyncio.wait_for(self._client.complete(role, request, budget), seconds)
        except TimeoutError:
            if seconds < self._call_seconds:  # One question's haste says nothing of the validator.
                raise ModelUnavailable("the validator was too slow for the time that was left") from None
            raise self._hung(seconds) from None
        except ModelUnavailable as error:
            self._fault, self._failed_at = str(error), time.monotonic()
            raise
        self._fault, self._failed_at = None, -math.inf
        return replies

    def _hung(self, seconds: float) -> ModelUnavailable:
        self._fault = f"the validator did not answer within {seconds:g} seconds"
        self._failed_at = self._hung_at = time.monotonic()
        return ModelUnavailable(self._fault)

    async def _thresholds(self) -> tuple[float | None, dict[str, Say]]:
        """One that the operator chose was measured on nobody's programs, so it earns no say."""
        if self._threshold or self._folder is None:
            return self._threshold, {}
        card = await asyncio.to_thread(ValidatorCard.read, self._folder)
        return card.threshold, card.earned
