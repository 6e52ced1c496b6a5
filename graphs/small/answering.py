"""Answers a question with whichever aids the models need, or the operator has asked for."""

import asyncio
from dataclasses import replace

from graphs.agreement import agree
from graphs.auto import auto_graph
from graphs.context import Aids, Context
from graphs.decide import Conclusion, decide
from graphs.known_table import KnownTable
from graphs.question import Question
from graphs.small.checks.appraisal import appraise_by_words
from graphs.small.graph import small_graph
from graphs.small.guided.request import write_guided
from graphs.small.guided.view import join_keys
from graphs.small.parsing import ParsedQuestion, parse_question
from graphs.small.search.attempt import best_query, search_for
from graphs.small.traces.choosing import write_chosen_trace
from graphs.state import last_state, run_graph
from graphs.switches import chosen


async def answer_with_aids(question: Question, context: Context) -> tuple[Conclusion, list[Exception]]:
    context = await with_aids(context)
    is_small = context.aids.write_programs is not None
    with context.journal.step("explore") as summary:
        async with context.budget.deadline():
            if is_small:
                context = replace(context, tables=await asyncio.to_thread(_within_reach, context.tables))
            asked = _less_its_chart(question) if is_small else question
            parsed = await asyncio.to_thread(parse_question, asked, context.tables)
        summary.append(parsed.summary)
    if not is_small:
        return await _confirmed_by_search(parsed, context)
    state = await last_state(small_graph, context, question=parsed)
    conclusion = state.get("conclusion") or decide([])
    return replace(conclusion, reworded=None if asked is question else asked.text), state.get("stops", [])


async def with_aids(context: Context) -> Context:
    guided = chosen(context.switches.smart.guided, (await context.models.info("reasoner")).small)
    aids = Aids(write_trace=write_chosen_trace if guided else None)
    if (await context.models.info("coder")).small:
        aids = replace(aids, write_programs=write_guided, appraise=appraise_by_words)
    return replace(context, aids=aids)


async def _confirmed_by_search(
    question: ParsedQuestion, context: Context
) -> tuple[Conclusion, list[Exception]]:
    """The search may confirm a capable model's value. Where it gives another, it is ignored."""
    found = await run_graph(auto_graph, context, question=question)
    conclusion = await asyncio.to_thread(decide, found["candidates"])
    is_unconfirmed = [check.name for check in conclusion.checks if not check.passed] == ["agreement"]
    if not (context.switches.search and is_unconfirmed and conclusion.chosen) or found["stops"]:
        return conclusion, found["stops"]
    with context.journal.step("search") as summary:
        if result := await search_for(context, question):
            query = await best_query(context, question, result)
            summary.append(query["summary"])
            same = [c for c in query["candidates"] if agree(c, conclusion.chosen) and not c.failed()]
            conclusion = await asyncio.to_thread(decide, [*found["candidates"], *same])
    return conclusion, []


def _less_its_chart(question: Question) -> Question:
    """A request for a chart names no column. What can be plotted is a table, which the rest may not say."""
    if question.without_chart is None or question.task == "verify":
        return question
    return replace(question, text=question.without_chart, answer_type=question.answer_type or "table")


def _within_reach(tables: list[KnownTable]) -> list[KnownTable]:
    """Of tables that a search found: the best, and one that joins it. A small model is lost among more.

    A large one stays too, since it rules pandas out for a rerun.
    """
    first, held = tables[0], tables[0].found_by
    if held is None:
        return tables
    adding = (known for known in tables if (known.found_by or held) - held)
    unlike = (known for known in adding if known.contents.columns.keys() != first.contents.columns.keys())
    partner = next((known for known in unlike if join_keys(first, known) or join_keys(known, first)), None)
    return [known for known in tables if known is first or known is partner or known.table.is_large]
