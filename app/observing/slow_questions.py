"""Says in the log what a slow question is busy with."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from app.activity import Activity

_logger = logging.getLogger("tablewright.answers")


class SlowQuestions:
    """One line in `seconds` at most, however many questions are slow."""

    def __init__(self, seconds: float = 30) -> None:
        self._seconds = seconds
        self._logged = -inf

    @contextmanager
    def watching(self, activity: Activity) -> Iterator[None]:
        watcher = asyncio.create_task(self._watch(activity, time.monotonic()))
        try:
            yield
        finally:
            watcher.cancel()

    async def _watch(self, activity: Activity, started: float) -> None:
        while True:
            await asyncio.sleep(self._seconds)
            now, progress = time.monotonic(), activity.current
            # The model logs its own loading.
            if progress and progress.stage != "model" and now - self._logged >= self._seconds:
                self._logged = now
                fields = {"activity": progress.activity, "seconds": round(now - started)}
                _logger.info("still working", extra={"fields": fields})
