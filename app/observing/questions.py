"""Measures a question, its steps, and the model calls and runs within them."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from opentelemetry.trace import Span, SpanKind
from prometheus_client import Histogram

from app.activity import Activity
from app.observing import gen_ai, metrics, spans
from app.problems import known_error
from app.schemas.answers import Answer
from graphs.journal import Journal, Step
from llms.budget import Budget
from llms.call_notes import taking_notes
from llms.errors import BudgetSpent, ContextOverflow, ModelUnavailable
from llms.records import Request, Role
from sandbox.records import Failure, Language, RunResult, TableFiles
from sandbox.runner import Sandbox
from sandbox.spool import SpoolFull

_OUTCOMES: dict[type[BaseException], str] = {
    asyncio.CancelledError: "cancelled",
    BudgetSpent: "budget_spent",
    SpoolFull: "too_large",
    ContextOverflow: "context_overflow",
    ModelUnavailable: "model_unavailable",
}
_logger = logging.getLogger("tablewright.answers")
_current: ContextVar["QuestionWatch | None"] = ContextVar("question", default=None)


class QuestionWatch:
    def __init__(self, span: Span) -> None:
        self._span = span
        self._counted = {"input": 0, "cached_input": 0, "output": 0}

    def count_tokens(self, budget: Budget) -> None:
        spent = (budget.input_tokens, budget.cached_tokens, budget.output_tokens)
        for kind, total in zip(self._counted, spent, strict=True):
            metrics.tokens.labels(kind).inc(max(0, total - self._counted[kind]))
            self._counted[kind] = total

    def answered(self, answer: Answer) -> None:
        metrics.answers.labels(answer.status, str(answer.cached).lower()).inc()
        fields = {
            "answer_id": answer.id,
            "answer_status": answer.status,
            "strategy": answer.strategy,
            "cached": answer.cached,
            **answer.usage.model_dump(include={"llm_calls", "input_tokens", "output_tokens", "seconds"}),
        }
        self._span.set_attributes({f"tablewright.{name}": value for name, value in fields.items()})
        _logger.info("answer", extra={"fields": fields})


@contextmanager
def watching_question() -> Iterator[QuestionWatch]:
    with spans.span("question") as span:
        watch = QuestionWatch(span)
        token = _current.set(watch)
        try:
            yield watch
        except BaseException as error:
            metrics.failed_questions.labels(_outcome(error)).inc()
            raise
        finally:
            _current.reset(token)


def watched_journal(on_step: Callable[[Step], None] | None, activity: Activity) -> Journal:
    def note(step: Step) -> None:
        metrics.node_seconds.labels(step.node).observe(step.seconds)
        if on_step:
            on_step(step)

    @contextmanager
    def around(node: str) -> Iterator[None]:
        with spans.span(f"node {node}"), activity.step(node):
            yield

    return Journal(note, around)


@contextmanager
def watching_model_call(role: Role, request: Request, budget: Budget) -> Iterator[None]:
    timed = _timed(gen_ai.OPERATION, metrics.model_call_seconds, "role", role, SpanKind.CLIENT)
    with timed as timing, taking_notes() as notes:
        try:
            yield
        finally:
            gen_ai.describe_call(timing.span, request, notes)
            if watch := _current.get():
                watch.count_tokens(budget)


class WatchedSandbox(Sandbox):
    async def run(
        self, language: Language, code: str, tables: Sequence[TableFiles], **options: Any
    ) -> RunResult:
        with _timed("run", metrics.run_seconds, "language", language) as timing:
            result = await super().run(language, code, tables, **options)
            if result.failure:
                timing.outcome = result.failure.kind
        return result

    async def export(self, language: Language, *arguments: Any, **options: Any) -> Failure | None:
        with _timed("export", metrics.run_seconds, "language", language) as timing:
            if failure := await super().export(language, *arguments, **options):
                timing.outcome = failure.kind
        return failure


@dataclass
class _Timing:
    span: Span
    outcome: str = "ok"


@contextmanager
def _timed(
    name: str, seconds: Histogram, label: str, value: str, kind: SpanKind = SpanKind.INTERNAL
) -> Iterator[_Timing]:
    with spans.span(name, kind=kind) as span:
        timing, started = _Timing(span), time.monotonic()
        try:
            yield timing
        except BaseException as error:
            timing.outcome = _outcome(error)
            raise
        finally:
            seconds.labels(value, timing.outcome).observe(time.monotonic() - started)
            span.set_attributes({f"tablewright.{label}": value, "tablewright.outcome": timing.outcome})


def _outcome(error: BaseException) -> str:
    if named := next((name for kind, name in _OUTCOMES.items() if isinstance(error, kind)), None):
        return named
    known = known_error(error)
    return known.code if known else "internal"
