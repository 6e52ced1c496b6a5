"""A weak model's way of a question: attempts in turn, as calls are slow, and the search to weigh them."""

import asyncio
from dataclasses import replace
from typing import Literal

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from graphs.agreement import by_answer
from graphs.candidate import Candidate
from graphs.context import Context
from graphs.decide import Conclusion, decide
from graphs.known_table import any_large
from graphs.routing import LARGE_TABLE_NOTE, Attempt, attempts_for, fits_smart, is_hierarchical, run_attempt
from graphs.small.defaults import is_mid_sized, switches_for
from graphs.small.lacking.suspicion import Suspicion
from graphs.small.parsing import ParsedQuestion
from graphs.small.search.attempt import ROUTE, best_query, is_a_report, run_query, search_for
from graphs.small.search.ranking import Reading
from graphs.small.search.weighing import SearchResult
from graphs.state import MethodState, Update, add_steps
from llms.records import ModelInfo

# A guided model is shown labels only, never the whole grid, so its context sets no bound.
MAX_GUIDED_CELLS = 3000
# Models of 1.7B and 3B could seldom tell a synonym from a thing that is missing. Larger ones get to try.
TELLS_WHAT_IS_LACKING_FROM_PARAMETERS = 3.5e9


class SmallState(MethodState, total=False):
    waiting: list[Attempt]
    done: int
    search_result: SearchResult | None
    conclusion: Conclusion


async def route(state: SmallState, context: Context) -> Update:
    question = _parsed(state)
    found = await search_for(context, question) if context.switches.search is not False else None
    model = await context.models.info("coder")
    if found and _declines(found.suspicion, question, model):
        reason = f"{found.suspicion.reason} If it has other words for that, use them, or the effort thorough."
        return {"conclusion": decide([Candidate("search", ROUTE, lacking=reason)]), "summary": reason}
    found = found and replace(found, is_mid_sized=is_mid_sized(model))
    waiting = await _attempts(question, context, searched=found is not None)
    order = ["search"] * bool(found and question.strategy == "auto") + list(waiting)
    summary = LARGE_TABLE_NOTE * any_large(context.tables) + f"In turn, as needed: {', '.join(order)}."
    return {"waiting": waiting, "done": 0, "search_result": found, "summary": summary}


def _declines(suspicion: Suspicion, question: ParsedQuestion, model: ModelInfo) -> bool:
    """Where it doesn't, the suspicion still keeps a value from `verified`."""
    if question.effort == "thorough":
        return False
    has_a_say = not model.small and (model.parameters or 0) >= TELLS_WHAT_IS_LACKING_FROM_PARAMETERS
    return suspicion.is_compelling if has_a_say else suspicion.is_strong


async def search(state: SmallState, context: Context) -> Update:
    found = state["search_result"]
    assert found is not None
    return {**await best_query(context, _parsed(state), found), "done": 1}


async def attempt(state: SmallState, runtime: Runtime[Context]) -> Update:
    name, *waiting = state["waiting"]
    earlier = state["candidates"] if name == "critic" else []
    context = await switches_for(runtime.context, state["question"], has_earlier=bool(earlier))
    update = await run_attempt(name, context, question=state["question"], candidates=earlier)
    return {**update, "waiting": waiting, "done": state["done"] + 1}


async def confirm(state: SmallState, context: Context) -> Update:
    """The likeliest query has been run. Another, which gives the model's value, may be likely enough."""
    found = state["search_result"]
    if found is None or not _is_weighed(state):
        return {}

    def backing() -> Reading | None:
        groups = (g for g in by_answer(state["candidates"]) if all(c.method != "search" for c in g))
        likely = (c for group in groups for c in group if not c.lacking and found.is_likely(c))
        return next(map(found.reading_of, likely), None)

    reading = await asyncio.to_thread(backing)
    return await run_query(context, _parsed(state), reading) if reading else {}


async def compare(state: SmallState, runtime: Runtime[Context]) -> Update:
    return {"conclusion": await asyncio.to_thread(_conclusion, state)}


def _conclusion(state: SmallState) -> Conclusion:
    found, candidates = state["search_result"], state["candidates"]
    if found is None:
        return decide(candidates)
    checked: list[Candidate] = [found.checked(candidate) for candidate in candidates]
    # A named method makes its own choice, and the search only says how far to trust it.
    return decide(checked, found.weight if _is_weighed(state) else None)


def after_routing(state: SmallState) -> Literal["search", "attempt", "__end__"]:
    if "conclusion" in state:
        return "__end__"
    return "search" if _is_weighed(state) else "attempt"


def after_comparing(state: SmallState) -> Literal["attempt", "__end__"]:
    goes_on = state["question"].effort == "thorough" or not _is_settled(state)
    return "attempt" if goes_on and state["waiting"] and not state["stops"] else "__end__"


def _is_settled(state: SmallState) -> bool:
    conclusion = state["conclusion"]
    if conclusion.chosen is None or state["done"] < 2:
        return False
    if not (conclusion.chosen.lacking or _is_weighed(state)):
        return conclusion.is_settled
    # A third attempt seldom mends a value, but it may confirm a likely one.
    failed = [check.name for check in conclusion.checks if not check.passed]
    found = state["search_result"]
    # A mid-sized model's may do both, where the search's value stands alone.
    may_mend = found and found.is_mid_sized and conclusion.chosen.method == "search" and "agreement" in failed
    is_worth_it = failed == ["agreement"] or may_mend
    return not (is_worth_it and state["done"] == 2 and state["question"].effort != "fast")


def _is_weighed(state: SmallState) -> bool:
    return state["search_result"] is not None and state["question"].strategy == "auto"


async def _attempts(question: ParsedQuestion, context: Context, *, searched: bool) -> list[Attempt]:
    if question.strategy != "auto":
        return attempts_for(question, context.tables, smart_fits=False)
    known = context.table(question.links[0].table)
    if context.aids.write_trace:
        is_short = known.table.data.num_rows * known.table.data.num_columns <= MAX_GUIDED_CELLS
        fits = is_short and not (context.schema_only or any_large(context.tables))
    else:
        fits = await fits_smart(context)
    # Guided, SMART picks cells, and makes no table.
    fits = fits and question.task == "answer" and not question.cues.wants_table
    order: list[Attempt] = ["agent", "agent_sql", "critic"]
    if fits and (is_a_report(known) if searched else is_hierarchical(known)):
        order = ["smart", *order] if question.effort == "thorough" else ["smart", "agent", "critic"]
    if question.effort == "fast":
        # Beside the search, the agent follows SMART only where that gave no value.
        return order[: 2 if searched and order[0] == "smart" else 1]
    return order


def _parsed(state: SmallState) -> ParsedQuestion:
    question = state["question"]
    assert isinstance(question, ParsedQuestion)
    return question


_builder = StateGraph(SmallState, context_schema=Context)
add_steps(_builder, route, search)
# What the model found in its time must be kept.
add_steps(_builder, confirm, timed=False)
_builder.add_node(attempt)
_builder.add_node(compare)
_builder.add_edge(START, "route")
_builder.add_conditional_edges("route", after_routing)
_builder.add_edge("search", "compare")
_builder.add_edge("attempt", "confirm")
_builder.add_edge("confirm", "compare")
_builder.add_conditional_edges("compare", after_comparing)

small_graph = _builder.compile(name="small")
