"""The way of one question: an approved program, or else its tables, the cache and the graphs."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING

from app.activity import FINDING_TABLES, READING_TABLES, WORKING, Activity
from app.answer_cache import reads_the_clock, repeated
from app.charts.requests import ChartRequest, chart_request
from app.feedback import repeats_a_wrong_value, with_feedback_checked, with_verdicts
from app.finding.choosing import Choice
from app.finding.finder import Finder
from app.finding.right_table import nothing_found, with_table_checked
from app.finding.selecting import side_by_side
from app.intake import CannotStack, Taken
from app.model_loading import following_the_load
from app.posing import Posed
from app.presentation import present
from app.storage.records import AnswerRecord, ApprovedRecord, Scope, Selection
from app.teaching.binding import bound
from app.teaching.definitions import (
    SHOWN_CHARACTERS,
    as_context,
    bearing_on,
    definitions_in,
    stating,
    used_in,
)
from app.teaching.examples import examples_for
from app.teaching.reusing import approved_for, reused
from app.watched_models import WatchedModels
from graphs.answering import answer_question
from graphs.context import Context
from graphs.decide import Conclusion
from graphs.journal import Journal
from graphs.known_table import KnownTable
from llms.errors import ModelUnavailable
from sandbox.label_lines import without_labels

if TYPE_CHECKING:
    from app.service import Service
    from app.storage.store import Store


@dataclass(frozen=True)
class Draft:
    """An answer that has not been stored yet."""

    record: AnswerRecord
    cache_key: str | None = None
    """Set where it may be repeated, and there is a cache."""
    outage: ModelUnavailable | None = None
    """The failure of a model that cut it short."""
    out_of_time: bool = False


class Answering:
    def __init__(
        self,
        service: "Service",
        store: "Store | None",
        posed: Posed,
        journal: Journal,
        activity: Activity,
        loading_seconds: float | None,
        model_slots: asyncio.Semaphore | None,
    ) -> None:
        self._service, self._store, self._posed = service, store, posed
        self._journal, self._activity = journal, activity
        self._loading_seconds = loading_seconds
        self._models = WatchedModels(service.models, model_slots)
        self._cache_seconds = service.settings.answer_cache_hours * 3600 if store else 0

    async def draft(self) -> Draft:
        store, scope = self._store, self._posed.scope
        approved = await asyncio.to_thread(approved_for, store, self._posed) if store else None
        if not (store and scope):
            return await self._with_tables(approved)
        if approved and (selection := await asyncio.to_thread(bound, store, scope, approved)):
            posed = replace(self._posed, choice=selection, sought=self._posed.question.text)
            with suppress(CannotStack):
                async with self._opened(posed) as taken:
                    if draft := await self._from_approved(posed, approved, taken):
                        return draft
        await self._find(store, scope)
        choice = self._posed.choice
        if choice and not choice.references:
            return await self._presented(self._posed, nothing_found(choice.summary), [])
        try:
            return await self._with_tables(None)
        except CannotStack as error:
            assert isinstance(choice, Selection)
            apart = await asyncio.to_thread(side_by_side, store, choice, error.cause)
            self._journal.add("find_tables", apart.summary)
            self._posed = replace(self._posed, choice=apart)
            return await self._with_tables(None)

    @cached_property
    def _context(self) -> Context:
        """The question's time runs from its first use, after any wait for a model that is loading."""
        return self._service.context([], self._posed.fields, self._journal, self._models)

    async def _find(self, store: "Store", scope: Scope) -> None:
        self._activity.tell(FINDING_TABLES)
        started, service = time.monotonic(), self._service
        # With no table to choose from, no model need be there.
        may_choose = bool(await asyncio.to_thread(store.tables.within, scope, limit=1))
        if may_choose:
            await self._wait_for_models()
            model = await self._models.info("reasoner")
            may_choose = not (model.small or model.slow)
        if may_choose:
            await self._add_definitions()
            key = await service.cache_keys.of_the_service() if self._cache_seconds else None
            finder = Finder(store, service.meanings, self._posed, scope)
            self._posed = await finder.by_model(self._context, key, self._cache_seconds)
        else:
            self._posed = await Finder(store, service.meanings, self._posed, scope).by_words()
        assert self._posed.choice
        self._journal.add("find_tables", self._posed.choice.summary, time.monotonic() - started)

    async def _wait_for_models(self) -> None:
        seconds = self._loading_seconds and min(self._loading_seconds, self._posed.fields.max_seconds or inf)
        with following_the_load(self._service.models, self._activity.tell):
            await self._service.models.wait_for_loading(seconds)

    async def _add_definitions(self) -> None:
        posed, store = self._posed, self._store
        if not (store and posed.collection and posed.collection.definitions) or posed.definitions:
            return
        asked = "\n".join(
            [posed.question.text, *(turn.question for turn in reversed(posed.question.earlier))]
        )
        items = await asyncio.to_thread(definitions_in, posed.collection.definitions)
        model = await self._models.info("coder")
        is_weak, is_long = model.small or model.slow, sum(map(len, items)) > SHOWN_CHARACTERS
        near = await self._service.meanings.nearness(store, asked, items) if is_long and not is_weak else None
        shown = await asyncio.to_thread(bearing_on, asked, items, near, is_weak=is_weak)
        question = replace(posed.question, context=as_context(shown, posed.surroundings, is_weak=is_weak))
        self._posed = replace(posed, question=question, definitions=shown)

    @asynccontextmanager
    async def _opened(self, posed: Posed) -> AsyncIterator[list[Taken]]:
        retention = timedelta(hours=self._service.settings.inline_retention_hours)
        keep_until = datetime.now(UTC) + retention if posed.fields.store else None
        self._activity.tell(READING_TABLES)
        sent = posed.choice.references if posed.choice else posed.sent
        async with self._service.intake.tables(self._store, sent, keep_until=keep_until) as taken:
            yield taken

    async def _from_approved(
        self, posed: Posed, approved: ApprovedRecord, taken: list[Taken]
    ) -> Draft | None:
        assert self._store
        self._activity.tell(WORKING)
        context = self._service.context([], posed.fields, self._journal, self._models)
        if found := await reused(self._store, posed, approved, taken, context):
            posed, conclusion, context = found
            return await self._presented(posed, conclusion, context.tables, approved.definitions, context)
        return None

    async def _with_tables(self, approved: ApprovedRecord | None) -> Draft:
        """Opens the tables, and repeats an answer from the cache or works one out."""
        store, keys = self._store, self._service.cache_keys
        async with self._opened(self._posed) as taken:
            if approved and (draft := await self._from_approved(self._posed, approved, taken)):
                return draft
            await self._wait_for_models()
            self._activity.tell(WORKING)
            await self._add_definitions()
            posed, tables = self._posed, [item.known for item in taken]
            tables = posed.choice.ranked(tables) if isinstance(posed.choice, Choice) else tables
            if store:
                posed = await asyncio.to_thread(with_verdicts, posed, taken, store.answers)
            if store and posed.collection:
                examples = await examples_for(store, self._service.meanings, posed, tables)
                posed = replace(posed, question=replace(posed.question, examples=examples))
            if store and self._cache_seconds and posed.fields.cache:
                started, key = time.monotonic(), await keys.key(posed, taken)
                if before := await asyncio.to_thread(store.answers.cached, key, self._cache_seconds):
                    answer = repeated(before.answer, tables, time.monotonic() - started, self._context.budget)
                    self._journal.add(**dict(answer.steps[-1]))
                    spared = {table.name for table in before.answer.tables if table.id in before.only_listed}
                    read = {table.name for table in tables} - spared
                    return Draft(
                        await asyncio.to_thread(posed.record, answer, tables, read, before.definitions)
                    )
            draft, is_repeatable = await self._work_out(posed, tables)
        # Worked out again, since a model may have given its name only now.
        return replace(draft, cache_key=await keys.key(posed, taken)) if is_repeatable else draft

    async def _work_out(self, posed: Posed, tables: list[KnownTable]) -> tuple[Draft, bool]:
        """With whether the cache may repeat it."""
        question, models, context = posed.question, self._models, replace(self._context, tables=tables)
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
        used = await asyncio.to_thread(used_in, conclusion, question.text, posed.definitions)
        draft = await self._presented(posed, conclusion, tables, used, context, chart)
        answer = draft.record.answer
        is_repeatable = not (
            stopped
            or models.failures
            or models.short_of_budget
            or answer.reason == "attempts_failed"
            or repeats_a_wrong_value(conclusion)
            or (answer.program and reads_the_clock(without_labels(answer.program.code)))
        )
        # The reasoner stands in for a validator that is down.
        outage = models.failures.get("coder") or models.failures.get("reasoner")
        return replace(draft, outage=outage, out_of_time=out_of_time), bool(
            self._cache_seconds
        ) and is_repeatable

    async def _presented(
        self,
        posed: Posed,
        conclusion: Conclusion,
        tables: list[KnownTable],
        definitions: list[str] | None = None,
        context: Context | None = None,
        chart: ChartRequest | None = None,
    ) -> Draft:
        question, model = posed.question, await self._service.models.name("coder") or "unknown"
        own = context or self._context

        def record() -> AnswerRecord:
            wanted = chart or chart_request(question.text, posed.fields.chart, tables)
            answer = present(question, stating(conclusion, definitions or ()), own, model, wanted)
            if not tables:  # No method ran.
                answer.strategy = question.strategy
            return posed.record(answer, tables, self._journal.tables_read, definitions or ())

        return Draft(await asyncio.to_thread(record))
