"""Has a slow model read the start of likely prompts while it is idle, so that they are in its cache."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from app.intake import Intake
from app.problems import ServiceError
from app.role_models import RoleModels
from app.schemas.tables import TableInput
from graphs.answering import openings
from graphs.context import Context
from graphs.known_table import KnownTable
from llms.budget import Budget
from llms.errors import BudgetSpent, ModelError
from llms.records import Request
from llms.tokens import estimate_prompt_tokens

if TYPE_CHECKING:
    from app.storage.store import Store

_logger = logging.getLogger(__name__)


class ReadingAhead:
    def __init__(
        self, models: RoleModels, intake: Intake, context_for: Callable[[list[KnownTable]], Context]
    ) -> None:
        self._models, self._intake, self._context_for = models, intake, context_for
        self._fixed_parts_due = False
        self._table: tuple[Store, str] | None = None
        self._questions = 0
        self._tasks: set[asyncio.Task[None]] = set()

    async def start(self) -> None:
        self._fixed_parts_due = True
        self._start_over()

    async def close(self) -> None:
        self._fixed_parts_due, self._table = False, None
        self._start_over()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def note_upload(self, store: "Store", table_id: str) -> None:
        """Only the latest counts: it would take an earlier table's place in the cache."""
        if not self._questions:
            self._table = store, table_id
            self._start_over()

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """For as long as a question is being answered."""
        self._questions += 1
        self._table = None
        self._start_over()
        try:
            yield
        finally:
            self._questions -= 1
            self._start_over()

    def _start_over(self) -> None:
        """What the server has read stays in its cache, so little is lost."""
        for task in self._tasks:
            task.cancel()
        if (self._fixed_parts_due or self._table) and not self._questions:
            task = asyncio.create_task(self._read_what_is_due())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _read_what_is_due(self) -> None:
        try:
            await self._models.wait_for_loading(None)
            model = await self._models.info("coder")
            if model.slow or (model.small and self._models.embedded):
                await self._read_table()
                await self._read_fixed_parts()
        except (ModelError, ServiceError):  # A question will meet the same, and report it.
            pass
        except Exception:
            _logger.exception("A prompt could not be read ahead")
        self._fixed_parts_due, self._table = False, None

    async def _read_table(self) -> None:
        if self._table:
            store, table_id = self._table
            async with self._intake.tables(store, [TableInput(id=table_id)], keep_until=None) as (taken,):
                requests = await openings(self._context_for([taken.known]))
            for request in requests[:1]:
                await self._read(request)
            if not self._models.embedded:
                self._fixed_parts_due = False

    async def _read_fixed_parts(self) -> None:
        """Another server may keep only its last prompt, so it gets only the likeliest."""
        if self._fixed_parts_due:
            for request in (await openings(self._context_for([])))[: None if self._models.embedded else 1]:
                await self._read(request)

    async def _read(self, request: Request) -> None:
        # The budget leaves a model that thinks no room to.
        tokens = await asyncio.to_thread(estimate_prompt_tokens, request.messages)
        with suppress(BudgetSpent):
            await self._models.complete("coder", request, Budget(max_llm_calls=1, max_tokens=tokens + 1))
