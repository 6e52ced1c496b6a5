"""The steps of the work on one question, as they finish."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass

MAX_SUMMARY_CHARACTERS = 600


@dataclass(frozen=True)
class Step:
    node: str
    summary: str
    seconds: float


class Journal:
    def __init__(
        self,
        on_step: Callable[[Step], None] | None = None,
        around_step: Callable[[str], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self.steps: list[Step] = []
        self.tables_read: set[str] = set()
        """By any attempt, so that a step may say something of them."""
        self._on_step, self._around_step = on_step, around_step

    @contextmanager
    def step(self, node: str) -> Iterator[list[str]]:
        """Times the block, which adds its summary to the list. A step with nothing to say isn't recorded."""
        started = time.monotonic()
        summary: list[str] = []
        with self._around_step(node):
            yield summary
        if text := " ".join(summary):
            self.add(node, text, time.monotonic() - started)

    def add(self, node: str, summary: str, seconds: float = 0) -> None:
        self.steps.append(Step(node, summary[:MAX_SUMMARY_CHARACTERS], round(seconds, 3)))
        if self._on_step:
            self._on_step(self.steps[-1])
