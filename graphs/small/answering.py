"""Answers a question with whichever aids the models need, or the operator has asked for."""

import asyncio
from dataclasses import replace
from typing import get_args

from graphs.agreement import agree
from graphs.asking import opening
from graphs.auto import auto_graph
from graphs.coding.forms import form_for
from graphs.context import Aids, Context
from graphs.decide import Conclusion, decide
from graphs.known_table import KnownTable
from graphs.links import link_question
from graphs.question import Question
from graphs.routing import run_attempt
from graphs.small.brief.examples import brief_start
from graphs.small.brief.request import start_for, write_briefly
from graphs.small.checks.appraisal import appraise_by_words
from graphs.small.defaults import is_mid_sized, is_weak
from graphs.small.graph import small_graph
from graphs.small.guided.examples import Kind
from graphs.small.guided.request import guided_start, write_guided
from graphs.small.guided.view import join_keys
from graphs.small.parsing import ParsedQuestion, parse_question
from graphs.small.search.attempt import best_query, is_a_report, search_for
from graphs.small.traces.choosing import write_chosen_trace
from graphs.small.traces.excerpt import excerpt_start
from graphs.state import Update, last_state, run_graph
from graphs.switches import chosen
from graphs.tokens import table_room
from llms.records import Message


async def answer_with_aids(
    question: Question, context: Context
) -> tuple[Context, ParsedQuestion, Conclusion, list[Exception]]:
    """With the context and the question as the methods had them."""
    context = await with_aids(context)
    is_aided = context.aids.write_programs is not None
    with context.journal.step("explore") as summary:
        async with context.budget.deadline():
            if is_aided:
                context = replace(context, tables=await asyncio.to_thread(_within_reach, context.tables))
            asked = _less_its_chart(question) if is_aided else question
            parsed = await asyncio.to_thread(parse_question, asked, context.tables)
        summary.append(parsed.summary)
    if not is_aided:
        return context, parsed, *await _confirmed_by_search(parsed, context)
    state = await last_state(small_graph, context, question=parsed)
    conclusion = state.get("conclusion") or decide([])
    conclusion = replace(conclusion, reworded=None if asked is question else asked.text)
    return context, parsed, conclusion, state.get("stops", [])


async def with_aids(context: Context) -> Context:
    coder, reasoner = await context.models.info("coder"), await context.models.info("reasoner")
    guided = chosen(context.switches.smart.guided, is_weak(reasoner))
    aids = Aids(write_trace=write_chosen_trace if guided else None)
    if is_weak(coder):
        write = write_guided if coder.small else write_briefly
        aids = replace(aids, write_programs=write, appraise=appraise_by_words)
    return replace(context, aids=aids)


async def starts_of_prompts(context: Context) -> list[list[Message]]:
    """With a table, the start of the first call about it. With none, the parts that never change."""
    model = await context.models.info("coder")
    if model.small:  # Its view of a table depends on the question.
        return [] if context.tables else [guided_start(kind, "pandas") for kind in get_args(Kind)[::-1]]
    if not is_mid_sized(model):
        unasked = await asyncio.to_thread(link_question, Question(""), context.tables)
        return [await asyncio.to_thread(opening, context, unasked, table_room(model))]
    if not context.tables:
        return [brief_start("pandas"), excerpt_start(), brief_start("sql")]
    known = context.tables[0]
    if not context.schema_only and await asyncio.to_thread(is_a_report, known):
        return []  # As does the excerpt of a report.
    return [await start_for(context, known, form_for(context.tables, "pandas"))]


async def _confirmed_by_search(
    question: ParsedQuestion, context: Context
) -> tuple[Conclusion, list[Exception]]:
    """The search may confirm a capable model's value, and so spare a slow one its second attempt."""
    is_slow = (await context.models.info("coder")).slow
    searches = chosen(context.switches.search, is_slow)
    earlier: Update = {}
    if is_slow and searches and (question.strategy, question.effort) == ("auto", "balanced"):
        first = await run_attempt("agent", context, question=question, judged_later=True)
        conclusion, stops = await _with_search(question, context, first)
        if conclusion.status == "verified" or stops:
            return conclusion, stops
        earlier, searches = {"candidates": first["candidates"], "made": ["agent"]}, False
    found = await run_graph(auto_graph, context, question=question, **earlier)
    if searches:
        return await _with_search(question, context, found)
    return await asyncio.to_thread(decide, found["candidates"]), found["stops"]


async def _with_search(
    question: ParsedQuestion, context: Context, found: Update
) -> tuple[Conclusion, list[Exception]]:
    """Where the search gives another value, it is ignored."""
    conclusion = await asyncio.to_thread(decide, found["candidates"])
    is_unconfirmed = [check.name for check in conclusion.checks if not check.passed] == ["agreement"]
    if not (is_unconfirmed and conclusion.chosen) or found["stops"]:
        return conclusion, found["stops"]
    with context.journal.step("search") as summary:
        if result := await search_for(context, question):
            query = await best_query(context, question, result)
            summary.append(query["summary"])
            sure = (c for c in query["candidates"] if not result.checked(c).failed())
            same = [c for c in sure if agree(c, conclusion.chosen)]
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
