"""Chooses who judges the agent's first attempt, where it is judged by itself, and how much say they have."""

import asyncio

from graphs.candidate import Candidate, Check
from graphs.context import Context
from graphs.links import LinkedQuestion
from graphs.switches import chosen
from graphs.validator import prompted
from graphs.validator.case import Case, case_of
from graphs.validator.tuned import TunedModel, doubt_about, reason_against
from llms.budget import Budget
from llms.errors import BudgetSpent, ContextOverflow, ModelUnavailable
from llms.records import Role

# The validator's and the judge's, and room for what the question may still need without them.
SPARE_CALLS = 6


async def validate_first_attempt(
    context: Context, question: LinkedQuestion, candidate: Candidate
) -> Candidate:
    """When the validator is down, the reasoner judges."""
    try:
        model = await context.models.info("validator")
        if not isinstance(model, TunedModel):
            return await _prompted(context, "validator", question, candidate)
        say = model.earned.get((await context.models.info("coder")).name)
        case = await _case(context, question, candidate)
        if say and say.covers(case):
            return candidate.with_checks(await _own_verdict(context, model, case, say.threshold))
        # One that has earned no say can't take the place of a review that would be made without it.
        if not chosen(context.switches.agent.validator, question.effort == "thorough"):
            return await _without_a_say(context, model, case, question, candidate)
    except (ModelUnavailable, ContextOverflow):
        pass
    return await _prompted(context, "reasoner", question, candidate)


async def _prompted(
    context: Context, role: Role, question: LinkedQuestion, candidate: Candidate
) -> Candidate:
    [judged] = await prompted.judge(context, role, question, [[candidate]])
    return judged


async def _own_verdict(context: Context, model: TunedModel, case: Case, threshold: float) -> Check:
    doubt = await doubt_about(context, model, case)
    judged_by = _judged_by(model, doubt, threshold)
    if doubt <= threshold:
        return Check("validator", True, f"{judged_by}.")
    reason = await reason_against(context, case) or "it looks wrong."
    return Check.of("validator", "doubt", f"{judged_by}: {reason}")


async def _without_a_say(
    context: Context, model: TunedModel, case: Case, question: LinkedQuestion, candidate: Candidate
) -> Candidate:
    """Its doubt calls the reasoner, who isn't told of it. Only a rejection by the reasoner counts."""
    if not _has_calls_to_spare(context.budget):
        return candidate
    doubt = await doubt_about(context, model, case)
    detail = f"{_judged_by(model, doubt, model.threshold)}."
    if doubt > model.threshold:
        judged = await _second_opinion(context, question, candidate)
        if judged.approved is False:
            return judged
        heard = (
            "The main model found the answer right." if judged.approved else "No judge confirmed the doubt."
        )
        detail += f" {heard}"
    return candidate.with_checks(Check("validator", True, detail))


async def _second_opinion(context: Context, question: LinkedQuestion, candidate: Candidate) -> Candidate:
    """The candidate as it was, if none can be had."""
    try:
        async with asyncio.timeout(context.budget.seconds_left / 2):
            return await _prompted(context, "reasoner", question, candidate)
    except (BudgetSpent, ContextOverflow, ModelUnavailable, TimeoutError):
        return candidate


def _has_calls_to_spare(budget: Budget) -> bool:
    tokens_per_call = (budget.input_tokens + budget.output_tokens) / max(budget.llm_calls, 1)
    return budget.calls_left >= SPARE_CALLS and budget.tokens_left >= SPARE_CALLS * tokens_per_call


async def _case(context: Context, question: LinkedQuestion, candidate: Candidate) -> Case:
    assert candidate.program and candidate.type
    assert not context.schema_only, "a tuned validator is shown cells"
    code = candidate.program.code
    return await asyncio.to_thread(case_of, question, context.tables, code, candidate.value, candidate.type)


def _judged_by(model: TunedModel, doubt: float, threshold: float) -> str:
    return f"Judged by {model.name}, tuned (doubt {doubt:.2f}, threshold {threshold:.2f})"
