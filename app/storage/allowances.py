"""Each key's rate of requests, counted in the database so that every process keeps to the one limit."""

import math
import time
from collections.abc import Callable

from pyrate_limiter import GCRA, Duration, Rate
from sqlalchemy import insert, select, update

from app.problems import ServiceError
from app.storage.database import Database
from app.storage.schema import allowances


class RateLimit:
    """A caller may spend a minute's allowance at once, and regains it evenly."""

    def __init__(self, per_minute: int, database: Database, clock: Callable[[], float] = time.time) -> None:
        self._rate = Rate(per_minute, Duration.MINUTE)
        self._database = database
        self._clock = clock
        self._last_seen: dict[str, int] = {}

    def spend(self, caller: str) -> None:
        """Blocks. Raises `overloaded` for a caller that has nothing left."""
        # Others can only have spent more since, so a key that is over its limit costs the database nothing.
        self._after_one_more(self._last_seen.get(caller, 0))
        try:
            self._spend_in_the_database(caller)
        except ServiceError as error:
            if error.code == "overloaded":
                raise
            # Each process counts alone, since reading and deleting must go on working on a full disk.
            self._last_seen[caller] = self._after_one_more(self._last_seen.get(caller, 0))

    def _spend_in_the_database(self, caller: str) -> None:
        own = allowances.c.caller == caller
        with self._database.writing(f"allowance of {caller}", alone=True) as connection:
            stored = connection.scalar(select(allowances.c.whole_at).where(own))
            self._last_seen[caller] = max(stored or 0, self._last_seen.get(caller, 0))
            whole_at = self._after_one_more(self._last_seen[caller])
            change = update(allowances).where(own) if stored else insert(allowances).values(caller=caller)
            connection.execute(change.values(whole_at=whole_at))
        self._last_seen[caller] = whole_at

    def _after_one_more(self, whole_at: int) -> int:
        (later,), decision = GCRA().step([self._rate], (whole_at,), int(self._clock() * 1000), 1)
        if not decision.allowed:
            detail = f"This key is over its limit of {self._rate.limit:,} requests a minute."
            seconds = math.ceil((decision.retry_after_ms or 1) / 1000)
            raise ServiceError("overloaded", detail, retry_seconds=seconds)
        return int(later)
