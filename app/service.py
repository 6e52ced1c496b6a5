"""The service's parts and what it does with them, apart from HTTP."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from math import inf
from typing import TYPE_CHECKING, Any

import langsmith

from app.activity import FINDING_TABLES, READING_TABLES, WORKING, Activity
from app.answer_cache import CacheKeys, reads_the_clock, repeated
from app.charts.requests import ChartRequest, chart_request
from app.data_folder import DataFolder
from app.evidence import evidence_for
from app.feedback import repeats_a_wrong_value, with_feedback_checked, with_verdicts
from app.finding.choosing import Choice
from app.finding.right_table import nothing_found, with_table_checked
from app.intake import Intake, Sent, Upload
from app.model_loading import following_the_load
from app.observing.questions import WatchedSandbox, watched_journal, watching_question
from app.observing.slow_questions import SlowQuestions
from app.posing import Posed, pose
from app.presentation import chart_of, parts_shown, present
from app.problems import ServiceError
from app.raw_evidence import raw_evidence
from app.reading_ahead import ReadingAhead
from app.reading_options import read_limits
from app.role_models import RoleModels
from app.schemas.answers import Answer, QuestionFields, Run, RunRequest
from app.schemas.progress import Progress
from app.schemas.tables import TableInput, Tables
from app.settings import Settings, StartError
from app.storage.records import AnswerRecord
from app.watched_models import WatchedModels
from graphs.answering import answer_question
from graphs.context import Context
from graphs.journal import Journal, Step
from graphs.known_table import KnownTable
from graphs.question import Effort
from graphs.showing import describe_failure
from graphs.values import parts_of_row
from llms.budget import Budget
from llms.errors import ModelUnavailable
from llms.models import ModelClient
from sandbox.errors import IsolationError
from sandbox.label_lines import without_labels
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


@dataclass(frozen=True)
class Draft:
    """An answer that has not been stored yet."""

    record: AnswerRecord
    is_repeatable: bool = False
    cache_key: str | None = None
    """Set where it may be repeated, and there is a cache."""
    outage: ModelUnavailable | None = None
    """The failure of a model that cut it short."""
    out_of_time: bool = False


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
        self._cache_keys = CacheKeys(settings, self.models)
        self._slow_questions = SlowQuestions()
        self._reading_ahead = ReadingAhead(self.models, self.intake, self._idle_context)

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Service"]:
        """Raises StartError when the service must not serve."""
        # A LANGSMITH_TRACING that was set for some other program would send users' cells away.
        langsmith.configure(enabled=False)
        async with AsyncExitStack() as stack:
            await asyncio.to_thread(self.data.open)
            stack.callback(self.data.close)
            for part in (self._parser, self.sandbox, self.models, self._reading_ahead):
                stack.push_async_callback(part.close)
                try:
                    await part.start()
                except IsolationError as error:
                    raise StartError(str(error)) from None
            yield self

    async def upload(self, store: "Store", upload: Upload, replaces: dict[str, Any] | None) -> Tables:
        added = await self.intake.add(store, upload, replaces)
        self._reading_ahead.note_upload(store, added.tables[0].id)
        return added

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
            journal, started = watched_journal(on_step, activity), time.monotonic()
            if fields.search and not sent:
                activity.tell(FINDING_TABLES)
            posed = await pose(store, fields, sent)
            if posed.choice:
                journal.add("find_tables", posed.choice.summary, time.monotonic() - started)
            if posed.choice and not posed.choice.tables:
                draft = await self._without_tables(posed, posed.choice, journal)
            else:
                draft = await self._with_tables(store, posed, journal, activity, loading_seconds, model_slots)
            watch.answered(draft.record.answer)
        return draft

    async def _with_tables(
        self,
        store: "Store | None",
        posed: Posed,
        journal: Journal,
        activity: Activity,
        loading_seconds: float | None,
        model_slots: asyncio.Semaphore | None,
    ) -> Draft:
        """Opens the tables, and repeats an answer from the cache or works one out."""
        fields, cache_seconds = posed.fields, self.settings.answer_cache_hours * 3600
        retention = timedelta(hours=self.settings.inline_retention_hours)
        keep_until = datetime.now(UTC) + retention if fields.store else None
        activity.tell(READING_TABLES)
        async with self.intake.tables(store, posed.sent, keep_until=keep_until) as taken:
            tables = [item.known for item in taken]
            tables = posed.choice.ranked(tables) if posed.choice else tables
            with following_the_load(self.models, activity.tell):
                await self.models.wait_for_loading(
                    loading_seconds and min(loading_seconds, fields.max_seconds or inf)
                )
            activity.tell(WORKING)
            if store:
                posed = await asyncio.to_thread(with_verdicts, posed, taken, store.answers)
            if store and cache_seconds and fields.cache:
                started, key = time.monotonic(), await self._cache_keys.key(posed, taken)
                if before := await asyncio.to_thread(store.answers.cached, key, cache_seconds):
                    answer = repeated(before.answer, tables, time.monotonic() - started)
                    journal.add(**dict(answer.steps[-1]))
                    return Draft(posed.record(answer, tables))
            draft = await self._work_out(posed, tables, journal, model_slots)
        if not (cache_seconds and draft.is_repeatable):
            return draft
        # Worked out again, since a model may have given its name only now.
        return replace(draft, cache_key=await self._cache_keys.key(posed, taken))

    async def _work_out(
        self, posed: Posed, tables: list[KnownTable], journal: Journal, model_slots: asyncio.Semaphore | None
    ) -> Draft:
        question, models = posed.question, WatchedModels(self.models, model_slots)
        context = self._context(models, posed.fields, tables, journal)
        chart = await asyncio.to_thread(chart_request, question.text, posed.fields.chart, tables)
        if chart.question != question.text:
            question = replace(question, without_chart=chart.question)
        conclusion = await answer_question(question, context)
        if posed.choice:
            conclusion = await asyncio.to_thread(with_table_checked, conclusion, posed.choice, tables)
        if posed.marked_wrong:
            conclusion = await asyncio.to_thread(with_feedback_checked, conclusion, posed.marked_wrong)
        stopped = any(check.name == "finished" and not check.passed for check in conclusion.checks)
        out_of_time = stopped and context.budget.seconds_left <= 0
        model = await self.models.name("coder") or "unknown"
        answer = await asyncio.to_thread(present, question, conclusion, context, model, chart)
        is_whole = not (
            stopped or models.failures or models.short_of_budget or answer.reason == "attempts_failed"
        )
        return Draft(
            posed.record(answer, tables),
            is_repeatable=is_whole
            and not repeats_a_wrong_value(conclusion)
            and not (answer.program and reads_the_clock(without_labels(answer.program.code))),
            # The reasoner stands in for a validator that is down.
            outage=models.failures.get("coder") or models.failures.get("reasoner"),
            out_of_time=out_of_time,
        )

    async def _without_tables(self, posed: Posed, choice: Choice, journal: Journal) -> Draft:
        question, context = posed.question, self._context(self.models, posed.fields, [], journal)
        model = await self.models.name("coder") or "unknown"
        answer = present(question, nothing_found(choice), context, model, ChartRequest(question.text, False))
        answer.strategy = question.strategy  # No method ran.
        return Draft(posed.record(answer, []))

    async def run(self, store: "Store", request: RunRequest) -> Run:
        async with self.intake.tables(store, request.tables, keep_until=None) as taken:
            tables = [item.known for item in taken]
            result = await self.sandbox.run(request.language, request.code, [table.files for table in tables])
            if result.failure:
                raise ServiceError(result.failure.kind, describe_failure(result.failure))
            evidence = await asyncio.to_thread(evidence_for, result.used, tables)
            evidence += await asyncio.to_thread(raw_evidence, result.raw_used, tables)
        return Run(
            value=result.value,
            type=result.type,
            evidence=evidence,
            truncated=result.truncated,
            chart=chart_of(result.value, result, request.chart),
            parts=parts_shown(result.parts or parts_of_row(result)),
            row_count=result.row_count,
        )

    async def rows(self, store: "Store", table_id: str, start: int, count: int) -> dict[str, Any]:
        async with self.intake.tables(store, [TableInput(id=table_id)], keep_until=None) as (taken,):
            result = await self.sandbox.rows(taken.known.files, start, count)
        if result.failure:
            raise ServiceError(result.failure.kind, describe_failure(result.failure))
        return dict(result.value)

    def _idle_context(self, tables: list[KnownTable]) -> Context:
        switches, schema_only = self.settings.switches, self.settings.schema_only
        return Context(
            self.models, self.sandbox, Budget(), tables, switches=switches, schema_only=schema_only
        )

    def _context(
        self, models: ModelClient, fields: QuestionFields, tables: list[KnownTable], journal: Journal
    ) -> Context:
        served, embedded, calls = DEFAULT_BUDGETS[fields.effort]
        seconds = (
            fields.max_seconds or self.settings.max_seconds or (embedded if self.models.embedded else served)
        )
        return Context(
            models,
            self.sandbox,
            Budget(seconds, fields.max_llm_calls or calls, fields.max_tokens),
            tables,
            journal,
            self.settings.switches,
            own_validator=self.models.own_validator,
            schema_only=self.settings.schema_only,
        )
