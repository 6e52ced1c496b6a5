"""Gives a baseline's result the shape of the service's, so that both are scored alike."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import lru_cache, partial
from pathlib import Path

from app.schemas.answers import Usage
from evals.baselines.pandasai_relay import PandasAI
from evals.baselines.prompted import (
    CODE_PROMPTS,
    SELF_CONSISTENCY_SAMPLES,
    Attempt,
    chain_of_thought,
    write_code,
)
from evals.baselines.tables import read_plain
from evals.errors import EvalError
from evals.local_models import local_models
from evals.questions import Inputs
from evals.results import Answerer, GivenAnswer, Options, Outcome
from llms.budget import Budget
from llms.errors import BudgetSpent, ContextOverflow, ModelUnavailable
from sandbox.errors import IsolationError
from sandbox.runner import Sandbox
from tabular.errors import ReadError


@asynccontextmanager
async def baseline_answerer(
    options: Options, reply_cache: Path | None, pandasai_python: Path | None
) -> AsyncIterator[tuple[Answerer, str]]:
    """What answers the questions, and its model's name."""
    if options.baseline == "pandasai" and not pandasai_python:
        raise EvalError("Name the Python of an environment that has PandasAI, with --pandasai-python.")
    read = lru_cache(4)(read_plain)
    sandbox = Sandbox()
    async with AsyncExitStack() as stack:
        if options.baseline in CODE_PROMPTS:
            stack.push_async_callback(sandbox.close)
            try:
                await sandbox.start()
            except IsolationError as error:
                raise EvalError(str(error)) from None
        models = await stack.enter_async_context(local_models(reply_cache))
        writes_code = options.baseline in (*CODE_PROMPTS, "pandasai")
        model = (await models.info("coder" if writes_code else "reasoner")).name

        async def answer(inputs: Inputs, file: Path) -> Outcome:
            try:
                tables = await asyncio.to_thread(read, file)
            except ReadError as error:
                return Outcome(error=f"{error.code}: {error.detail}")
            if options.baseline == "pandasai" and pandasai_python:
                async with aclosing(PandasAI(pandasai_python, models)) as pandasai:
                    await pandasai.start(inputs, tables)
                    return await _measured(pandasai.attempt, options, model)
            if prompt := CODE_PROMPTS.get(options.baseline or ""):
                method = partial(write_code, models, sandbox, prompt, inputs, tables)
                return await _measured(method, options, model)
            samples = SELF_CONSISTENCY_SAMPLES if options.baseline == "self-consistency" else 1
            return await _measured(partial(chain_of_thought, models, samples, inputs, tables), options, model)

        yield answer, model


async def _measured(method: Callable[[Budget], Awaitable[Attempt]], options: Options, model: str) -> Outcome:
    budget, reason = Budget(options.max_seconds), "attempts_failed"
    try:
        async with budget.deadline():
            attempt = await method(budget)
    except ModelUnavailable as error:
        return Outcome(error=f"model_unavailable: {error.whole}")
    except ContextOverflow as error:
        attempt = Attempt(None, str(error))
    except BudgetSpent as error:
        attempt, reason = Attempt(None, str(error)), "budget_spent"
    usage = Usage.of(budget, model).model_dump()
    no_value = {"status": "unanswerable", "reason": reason}
    status = no_value if attempt.value is None else {"status": "unverified"}
    fields = {**status, "value": attempt.value, "usage": usage, "transcript": attempt.transcript}
    return Outcome(answer=GivenAnswer.model_validate(fields))
