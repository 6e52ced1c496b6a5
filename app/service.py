"""The service's parts and what it does with them, apart from HTTP."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any

import langsmith

from app.activity import Activity
from app.answer_cache import CacheKeys
from app.answering import Answering, Draft
from app.data_folder import DataFolder
from app.evidence import evidence_for
from app.finding.meanings import Meanings
from app.intake import Intake, Sent, Upload
from app.observing.questions import WatchedSandbox, watched_journal, watching_question
from app.observing.slow_questions import SlowQuestions
from app.posing import pose
from app.presentation import chart_of, parts_shown
from app.problems import ServiceError
from app.raw_evidence import raw_evidence
from app.reading_ahead import ReadingAhead
from app.reading_options import read_limits
from app.rerunning.strays import stray_warnings
from app.role_models import RoleModels
from app.schemas.answers import Answer, QuestionFields, Run, RunRequest
from app.schemas.progress import Progress
from app.schemas.tables import TableInput, TablePage, Tables
from app.settings import Settings, StartError
from app.storage.records import Scope
from graphs.context import Context
from graphs.journal import Journal, Step
from graphs.known_table import KnownTable
from graphs.question import Effort
from graphs.showing import describe_failure
from graphs.values import parts_of_row
from llms.budget import Budget
from llms.models import ModelClient
from sandbox.errors import IsolationError
from sandbox.records import Limits
from tabular.parser_process import Parser

if TYPE_CHECKING:
    from app.storage.store import Store

LOADING_WAIT_SECONDS = 60
# Seconds on a model server, seconds on the embedded model, and calls.
DEFAULT_BUDGETS: dict[Effort, tuple[float, float, int]] = {
    "fast": (120, 300, 8),
    "balanced": (300, 600, 60),
    "thorough": (900, 1800, 160),
}


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.data = DataFolder(settings.data_dir)
        self.models = RoleModels(settings)
        self.sandbox = WatchedSandbox(
            Limits(seconds=settings.run_seconds, memory_mib=settings.run_memory_mib),
            allow_unisolated=settings.allow_unisolated_code,
        )
        self._parser = Parser(read_limits(settings))
        self.intake = Intake(self._parser, self.data.scratch)
        self.cache_keys = CacheKeys(settings, self.models)
        self.meanings = Meanings(settings)
        self._slow_questions = SlowQuestions()
        self._reading_ahead = ReadingAhead(self.models, self.intake, self.context)

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Service"]:
        """Raises StartError when the service must not serve."""
        # A LANGSMITH_TRACING that was set for some other program would send users' cells away.
        langsmith.configure(enabled=False)
        async with AsyncExitStack() as stack:
            await asyncio.to_thread(self.data.open)
            stack.callback(self.data.close)
            for part in (self._parser, self.sandbox, self.models, self.meanings, self._reading_ahead):
                stack.push_async_callback(part.close)
                try:
                    await part.start()
                except IsolationError as error:
                    raise StartError(str(error)) from None
            yield self

    async def upload(self, store: "Store", upload: Upload, replaces: dict[str, Any] | None) -> Tables:
        added = await self.intake.add(store, upload, replaces)
        self._reading_ahead.note_upload(store, added.tables[0].id)
        self.meanings.catch_up(store)
        return added

    async def search(self, store: "Store", query: str, limit: int, scope: Scope) -> TablePage:
        sense = await self.meanings.sense_of(store, query)
        tables = await asyncio.to_thread(store.tables.found_by, query, limit, scope, sense)
        return TablePage(tables=tables, next=None, awaiting_vectors=sense.lacking if sense else None)

    async def answer(
        self,
        store: "Store | None",
        fields: QuestionFields,
        sent: Sequence[Sent],
        on_step: Callable[[Step], None] | None = None,
        loading_seconds: float | None = LOADING_WAIT_SECONDS,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Answer:
        """`loading_seconds` bounds the wait for an embedded model that is still loading."""
        draft = await self.draft(store, fields, sent, on_step, loading_seconds, on_progress=on_progress)
        if store and fields.store:
            await asyncio.to_thread(store.answers.add, draft.record, draft.cache_key)
        return draft.record.answer

    async def draft(
        self,
        store: "Store | None",
        fields: QuestionFields,
        sent: Sequence[Sent],
        on_step: Callable[[Step], None] | None = None,
        loading_seconds: float | None = LOADING_WAIT_SECONDS,
        model_slots: asyncio.Semaphore | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Draft:
        activity = Activity(on_progress)
        with (
            watching_question() as watch,
            self._slow_questions.watching(activity),
            self._reading_ahead.giving_way(),
        ):
            if fields.strategy == "smart" and self.settings.schema_only:
                detail = "strategy: smart shows cells to the model, which this service forbids."
                raise ServiceError("invalid_request", detail)
            posed, journal = await pose(store, fields, sent), watched_journal(on_step, activity)
            draft = await Answering(
                self, store, posed, journal, activity, loading_seconds, model_slots
            ).draft()
            watch.answered(draft.record.answer)
        return draft

    async def run(self, store: "Store", request: RunRequest) -> Run:
        async with self.intake.tables(store, request.tables, keep_until=None) as taken:
            tables = [item.known for item in taken]
            result = await self.sandbox.run(request.language, request.code, [table.files for table in tables])
            if result.failure:
                raise ServiceError(result.failure.kind, describe_failure(result.failure))
            evidence = await asyncio.to_thread(evidence_for, result.used, tables)
            evidence += await asyncio.to_thread(raw_evidence, result.raw_used, tables)
            warnings = await asyncio.to_thread(stray_warnings, request.language, request.code, tables)
        return Run(
            value=result.value,
            type=result.type,
            evidence=evidence,
            truncated=result.truncated,
            chart=chart_of(result.value, result, request.chart),
            parts=parts_shown(result.parts or parts_of_row(result)),
            row_count=result.row_count,
            warnings=warnings,
        )

    async def rows(self, store: "Store", table_id: str, start: int, count: int) -> dict[str, Any]:
        async with self.intake.tables(store, [TableInput(id=table_id)], keep_until=None) as (taken,):
            result = await self.sandbox.rows(taken.known.files, start, count)
        if result.failure:
            raise ServiceError(result.failure.kind, describe_failure(result.failure))
        return dict(result.value)

    def context(
        self,
        tables: list[KnownTable],
        fields: QuestionFields | None = None,
        journal: Journal | None = None,
        models: ModelClient | None = None,
    ) -> Context:
        """Without a question's `fields`, its budget has no limit."""
        return Context(
            models or self.models,
            self.sandbox,
            self._budget(fields) if fields else Budget(),
            tables,
            journal or Journal(),
            self.settings.switches,
            own_validator=self.models.own_validator,
            schema_only=self.settings.schema_only,
        )

    def _budget(self, fields: QuestionFields) -> Budget:
        served, embedded, calls = DEFAULT_BUDGETS[fields.effort]
        usual = self.settings.max_seconds or (embedded if self.models.embedded else served)
        return Budget(fields.max_seconds or usual, fields.max_llm_calls or calls, fields.max_tokens)
