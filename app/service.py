"""The service's parts and what it does with them, apart from HTTP."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime, timedelta
from math import inf

import langsmith

from app.data_folder import DataFolder
from app.evidence import evidence_for
from app.intake import Intake, Sent
from app.presentation import present
from app.problems import ServiceError, logger
from app.reading_options import read_limits
from app.role_models import RoleModels
from app.schemas.answers import Answer, QuestionFields, Run, RunRequest
from app.schemas.tables import MAX_CAPTION_CHARACTERS, MAX_NAME_CHARACTERS, TableInput
from app.settings import Settings, StartError
from app.store import AnswerRecord, Store
from graphs.answering import answer_question
from graphs.coding.attempt import describe_failure
from graphs.context import Context
from graphs.journal import Journal, Step
from graphs.known_table import KnownTable
from graphs.question import EarlierTurn, Effort, Question
from llms.budget import Budget
from sandbox.errors import IsolationError
from sandbox.records import Limits
from sandbox.runner import Sandbox
from tabular.parser_process import Parser

LOADING_WAIT_SECONDS = 60
SWEEP_SECONDS = 600
MAX_EARLIER_TURNS = 3
# Seconds on a model server, seconds on the embedded model, and calls.
DEFAULT_BUDGETS: dict[Effort, tuple[float, float, int]] = {
    "fast": (120, 300, 8),
    "balanced": (300, 600, 60),
    "thorough": (900, 1800, 160),
}


def _reference(table: KnownTable) -> TableInput:
    return TableInput(
        id=table.id,
        name=table.name[:MAX_NAME_CHARACTERS],
        caption=table.caption and table.caption[:MAX_CAPTION_CHARACTERS],
        partial=table.partial,
        metadata=table.metadata,
    )


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.data = DataFolder(settings.data_dir)
        self.models = RoleModels(settings)
        self.sandbox = Sandbox(
            Limits(seconds=settings.run_seconds, memory_mib=settings.run_memory_mib),
            allow_unisolated=settings.allow_unisolated_code,
        )
        self._parser = Parser(read_limits(settings))
        self.intake = Intake(self._parser, self.data.scratch)

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Service"]:
        """Raises StartError when the service must not serve."""
        # A LANGSMITH_TRACING that was set for some other program would send users' cells away.
        langsmith.configure(enabled=False)
        async with AsyncExitStack() as stack:
            await asyncio.to_thread(self.data.open)
            stack.callback(self.data.close)
            for part in (self._parser, self.sandbox, self.models):
                stack.push_async_callback(part.close)
                try:
                    await part.start()
                except IsolationError as error:
                    raise StartError(str(error)) from None
            stack.callback(asyncio.create_task(self._sweep()).cancel)
            yield self

    async def answer(
        self,
        store: Store,
        fields: QuestionFields,
        sent: Sequence[Sent],
        on_step: Callable[[Step], None] | None = None,
        loading_seconds: float | None = LOADING_WAIT_SECONDS,
    ) -> Answer:
        """`loading_seconds` bounds the wait for an embedded model that is still loading."""
        if fields.strategy == "smart" and self.settings.schema_only:
            raise ServiceError(
                "invalid_request", "strategy: smart shows cells to the model, which this service forbids."
            )
        earlier: list[EarlierTurn] = []
        surroundings = fields.context
        if fields.follows:
            record = await asyncio.to_thread(store.answer, fields.follows)
            before = record.answer
            turn = EarlierTurn(before.question, before.text, before.program.code if before.program else None)
            earlier = [*record.earlier, turn][-MAX_EARLIER_TURNS:]
            if not sent:
                sent, surroundings = record.tables, surroundings or record.context
        if not sent:
            raise ServiceError(
                "invalid_request", "Send at least one table, or name an earlier answer in `follows`."
            )
        question = Question(
            fields.question,
            fields.task,
            fields.strategy,
            fields.effort,
            fields.answer_type,
            surroundings,
            tuple(earlier),
        )

        retention = timedelta(hours=self.settings.inline_retention_hours)
        keep_until = datetime.now(UTC) + retention if fields.store else None
        async with self.intake.tables(store, sent, keep_until=keep_until) as tables:
            await self.models.wait_for_loading(
                loading_seconds and min(loading_seconds, fields.max_seconds or inf)
            )
            context = Context(
                self.models,
                self.sandbox,
                self._budget(fields),
                tables,
                Journal(on_step),
                self.settings.switches,
                own_validator=self.models.own_validator,
                schema_only=self.settings.schema_only,
            )
            conclusion = await answer_question(question, context)
            model = await self.models.name("coder") or "unknown"
            answer = await asyncio.to_thread(present, question, conclusion, context, model)
        if fields.store:
            kept = [_reference(table) for table in tables]
            record = AnswerRecord(answer=answer, earlier=earlier, context=surroundings, tables=kept)
            await asyncio.to_thread(store.add_answer, record)
        return answer

    async def run(self, store: Store, request: RunRequest) -> Run:
        async with self.intake.tables(store, request.tables, keep_until=None) as tables:
            result = await self.sandbox.run(request.language, request.code, [table.files for table in tables])
            if result.failure:
                raise ServiceError(result.failure.kind, describe_failure(result.failure))
            evidence = await asyncio.to_thread(evidence_for, result.used, tables)
        return Run(value=result.value, type=result.type, evidence=evidence, truncated=result.truncated)

    def _budget(self, fields: QuestionFields) -> Budget:
        served, embedded, calls = DEFAULT_BUDGETS[fields.effort]
        seconds = (
            fields.max_seconds or self.settings.max_seconds or (embedded if self.models.embedded else served)
        )
        return Budget(seconds, fields.max_llm_calls or calls, fields.max_tokens)

    async def _sweep(self) -> None:
        while True:
            try:
                await asyncio.to_thread(self.data.delete_expired)
            except (OSError, ValueError):
                logger.exception("Expired tables could not be removed")
            await asyncio.sleep(SWEEP_SECONDS)
