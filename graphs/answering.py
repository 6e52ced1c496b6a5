"""The way into the graphs: a question goes in, and a conclusion comes out however the run ends."""

import asyncio
from dataclasses import replace

from graphs.auto import auto_graph
from graphs.candidate import KEYWORDS, Check
from graphs.context import Context
from graphs.decide import Conclusion, decide
from graphs.finishing import finished
from graphs.labelling import TooManyTexts
from graphs.links import LinkedQuestion, link_question
from graphs.question import Question
from graphs.state import STOPS, run_graph
from llms.errors import BudgetSpent, ModelUnavailable
from llms.records import Message, Request


async def answer_question(question: Question, context: Context) -> Conclusion:
    """Raises ModelUnavailable only when the model failed before there was any candidate."""
    linked: LinkedQuestion
    try:
        if await _needs_aids(context):
            # Imported late, so that a quick and capable model never loads that package.
            from graphs.small.answering import answer_with_aids

            context, linked, conclusion, stops = await answer_with_aids(question, context)
        else:
            linked, conclusion, stops = await _answer(question, context)
    except STOPS as error:
        return _cut_short(decide([]), error, context)
    return await finished(context, linked, _cut_short(conclusion, stops[0], context) if stops else conclusion)


async def openings(context: Context) -> list[Request]:
    """Calls that put the start of a slow or small model's prompts in its cache, the likeliest first."""
    from graphs.small.answering import starts_of_prompts

    return [Request([*start, Message("user", "?")], 1) for start in await starts_of_prompts(context)]


async def _needs_aids(context: Context) -> bool:
    async with context.budget.deadline():
        models = [await context.models.info("coder"), await context.models.info("reasoner")]
    return any(model.small or model.slow for model in models) or bool(
        context.switches.search or context.switches.smart.guided
    )


async def _answer(question: Question, context: Context) -> tuple[LinkedQuestion, Conclusion, list[Exception]]:
    with context.journal.step("explore") as summary:
        async with context.budget.deadline():
            linked = await asyncio.to_thread(link_question, question, context.tables)
        summary.append(linked.summary)
    found = await run_graph(auto_graph, context, question=linked)
    return linked, await asyncio.to_thread(decide, found["candidates"]), found["stops"]


def _cut_short(conclusion: Conclusion, error: Exception, context: Context) -> Conclusion:
    if isinstance(error, ModelUnavailable) and conclusion.chosen is None:
        raise error
    if isinstance(error, TooManyTexts) and any(check.name == KEYWORDS for check in conclusion.checks):
        conclusion = decide([])
    context.journal.add("stop", f"Stopped early: {error}")
    if isinstance(error, BudgetSpent) and conclusion.chosen is None:
        conclusion = replace(conclusion, reason="budget_spent")
    elif isinstance(error, BudgetSpent) and conclusion.status == "ambiguous":
        # Nobody had the time to tell a second reading from a mistake.
        conclusion = replace(conclusion, status="unverified", alternatives=())
    return conclusion.with_check(Check.of("finished", "limit", f"Stopped early: {error}"))
