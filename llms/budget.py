"""What one question may spend on models, and what it has spent."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from llms.errors import BudgetSpent
from llms.records import Usage


class Budget:
    """The clock starts at construction. None means no limit. `max_tokens` covers input and output."""

    def __init__(
        self,
        max_seconds: float | None = None,
        max_llm_calls: int | None = None,
        max_tokens: int | None = None,
    ) -> None:
        self.max_seconds = max_seconds
        self.max_llm_calls = max_llm_calls
        self.max_tokens = max_tokens
        self.llm_calls = 0
        self.replayed_calls = 0
        self.input_tokens = 0
        self.cached_tokens = 0
        self.output_tokens = 0
        self.models: list[str] = []
        self._started = time.monotonic()
        self._seconds_in_calls = 0.0
        self._calls_held = 0
        self._tokens_held = 0
        self._released = asyncio.Event()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def seconds_left(self) -> float:
        return _left(self.max_seconds, self.elapsed)

    @property
    def calls_left(self) -> float:
        """A whole number, or infinity. Calls in flight count as made."""
        return _left(self.max_llm_calls, self.llm_calls + self._calls_held)

    @property
    def tokens_left(self) -> float:
        return _left(self.max_tokens, self.input_tokens + self.output_tokens)

    def has_time_for(self, calls: int) -> bool:
        """For so many calls, one after another, that take as long as those so far."""
        return calls * self._seconds_in_calls / max(self.llm_calls, 1) < self.seconds_left

    def check(self) -> None:
        """Raise BudgetSpent if no further call can be made."""
        if self.seconds_left <= 0:
            raise self._out_of_time()
        if _left(self.max_llm_calls, self.llm_calls) <= 0:
            raise BudgetSpent(f"the limit of {self.max_llm_calls} model calls is reached")
        if self.tokens_left <= 0:
            raise BudgetSpent(f"the limit of {self.max_tokens} tokens is reached")

    def count(self, usage: Usage, *, replayed: bool = False) -> None:
        self.llm_calls += 1
        self.replayed_calls += replayed
        self.input_tokens += usage.input_tokens
        self.cached_tokens += usage.cached_tokens
        self.output_tokens += usage.output_tokens
        if usage.model not in self.models:
            self.models.append(usage.model)

    @asynccontextmanager
    async def deadline(self) -> AsyncIterator[None]:
        """Cancel the block, and raise BudgetSpent, when the time is up."""
        timeout = asyncio.timeout(None if self.max_seconds is None else self.seconds_left)
        try:
            async with timeout:
                yield
        except TimeoutError:
            if timeout.expired():
                raise self._out_of_time() from None
            raise

    @asynccontextmanager
    async def reserve(self, prompt_tokens: int, output_tokens: int, choices: int = 1) -> AsyncIterator[int]:
        """Hold one call and its tokens for the block, which is told how many each choice may write.

        Calls in flight seldom use all that they hold, so a call that doesn't fit beside them waits.
        """
        self.check()
        while self._calls_held and (
            self.calls_left < 1
            or self.tokens_left - self._tokens_held < prompt_tokens + output_tokens * choices
        ):
            self._released.clear()
            await self._released.wait()
            self.check()
        granted = int(min(output_tokens * choices, self.tokens_left - prompt_tokens)) // choices
        if granted < 1:
            raise BudgetSpent(f"the limit of {self.max_tokens} tokens leaves no room for another call")
        held = prompt_tokens + granted * choices
        self._calls_held += 1
        self._tokens_held += held
        started = self.elapsed
        try:
            yield granted
        finally:
            self._seconds_in_calls += self.elapsed - started
            self._calls_held -= 1
            self._tokens_held -= held
            self._released.set()

    def _out_of_time(self) -> BudgetSpent:
        return BudgetSpent(f"the limit of {self.max_seconds:g} seconds is reached")


def _left(limit: float | None, spent: float) -> float:
    return math.inf if limit is None else max(0, limit - spent)
