"""One try at one of a job's questions: it gets a result, or is put off until things are better."""

import asyncio

from app.answering import Draft
from app.jobs.model_probe import ModelProbe
from app.problems import ServiceError, logger, problem_for
from app.service import Service
from app.storage.backend import Backend
from app.storage.backlog import OpenQuestion, Turn
from llms.errors import ModelUnavailable, OutOfCredit, Throttled
from tabular.errors import ReadError

MAX_STRIKES = 4
# With the wait for the probe and the queue's polling, tries are at most 30 seconds apart.
MAX_DELAY_SECONDS = 18
_NO_CREDIT = "The model's provider says that the account has no credit or quota left."


class Turns:
    def __init__(self, service: Service, backend: Backend) -> None:
        self._service = service
        self._backend = backend
        self._backlog = backend.backlog
        self._probe = ModelProbe(service)
        # The other half is always free for those who are waiting for their answer.
        self._model_slots = asyncio.Semaphore(max(1, service.settings.llm_max_parallel // 2))

    async def take(self, turn: Turn) -> None:
        """Raises only when the store fails, which leaves the question open."""
        question = await asyncio.to_thread(self._backlog.start, turn)
        if question is None:
            return
        try:
            draft = await self._draft(turn, question)
            if draft is not None:
                await asyncio.to_thread(self._backlog.succeed, turn, draft.record, draft.cache_key)
        except Exception as error:
            problem = problem_for(error)
            if problem.code in ("storage_full", "storage_unavailable"):
                await self._put_off(turn, problem.detail)
            else:
                logger.info("question failed", extra={"fields": {"code": problem.code}})
                await asyncio.to_thread(self._backlog.fail, turn, problem)

    def give_up(self, turn: Turn) -> None:
        lost = ServiceError("internal", "Every worker that took this question died before it had an answer.")
        self._backlog.fail(turn, problem_for(lost))

    async def _draft(self, turn: Turn, question: OpenQuestion) -> Draft | None:
        """None if it was put off."""
        request = await asyncio.to_thread(question.request)
        store = self._backend.store(turn.tenant)
        try:
            draft = await self._service.draft(
                store, request, request.tables, loading_seconds=None, model_slots=self._model_slots
            )
        except ModelUnavailable as error:
            if await self._put_off_for_model(turn, question, error):
                return None
            failed_alone = f"The model answers other questions, but for this one {error}."
            detail = _NO_CREDIT if isinstance(error, OutOfCredit) else failed_alone
            raise ServiceError("model_unavailable", detail) from None
        except ReadError as error:
            if not any(table.id and table.reading for table in request.tables):
                raise
            # A reader's words may quote the stored file, and they too would outlast its deletion.
            detail = "A table can't be read with this `reading`. Ask the question alone to see the cause."
            raise ServiceError(error.code, detail) from None
        if draft.outage or (draft.out_of_time and not draft.record.answer.usage.llm_calls):
            return None if await self._put_off_for_model(turn, question, draft.outage) else draft
        if draft.out_of_time and not await self._probe.answers():
            await self._put_off(turn, "the model has stopped answering")
            return None
        return draft

    async def _put_off_for_model(
        self, turn: Turn, question: OpenQuestion, error: ModelUnavailable | None
    ) -> bool:
        """An outage is waited out however long it lasts, but not a fault that waiting won't mend."""
        strike = isinstance(error, OutOfCredit) or (
            not isinstance(error, Throttled) and await self._probe.answers()
        )
        if strike and question.strikes + 1 >= MAX_STRIKES:
            return False
        # Not the server's own words, which may quote the prompt.
        await self._put_off(turn, "the model failed" if strike else "the model is unavailable", strike=strike)
        return True

    async def _put_off(self, turn: Turn, cause: str, *, strike: bool = False) -> None:
        seconds = min(MAX_DELAY_SECONDS, 2 ** min(turn.tries, 10) / 2)
        logger.warning("Question %d of %s waits %g s: %s", turn.position, turn.job_id, seconds, cause)
        await asyncio.to_thread(self._backlog.put_off, turn, seconds, strike=strike)
