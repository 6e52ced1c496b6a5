"""The graph above the methods: attempts side by side, and a judge only where they leave doubt."""

import asyncio
from dataclasses import replace
from typing import Literal, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send

from graphs.candidate import Candidate, Feedback
from graphs.context import Context
from graphs.decide import decide, ranked
from graphs.known_table import any_large
from graphs.links import LinkedQuestion
from graphs.recount import wanted_text
from graphs.routing import LARGE_TABLE_NOTE, Attempt, attempts_for, fits_smart, run_attempt
from graphs.showing import feedback_on
from graphs.state import MethodState, Update, add_steps, merged
from graphs.validator.prompted import judge, verdicts_text

_ATTEMPT_BY_ROUTE: dict[str, Attempt] = {"pandas": "agent", "sql": "agent_sql", "trace": "smart"}
_ATTEMPT_BY_ROUTE_ON_LARGE: dict[str, Attempt] = {"sql": "agent", "sql_steps": "agent_sql"}


class AutoState(MethodState, total=False):
    made: list[Attempt]
    """The attempts that the caller has run already."""
    due: dict[Attempt, list[Feedback]]
    """The attempts to run next, each with the objection that it is to answer, if any."""
    may_validate: bool
    may_criticise: bool
    may_recount: bool
    is_settled: bool


class AttemptInput(TypedDict):
    attempt: Attempt
    question: LinkedQuestion
    feedback: list[Feedback]
    judged_later: bool


async def route(state: AutoState, context: Context) -> Update:
    question = state["question"]
    attempts = attempts_for(question, context.tables, smart_fits=await fits_smart(context))
    due = [attempt for attempt in attempts if attempt not in state.get("made", ())]
    return {
        "due": {attempt: [] for attempt in due},
        "may_validate": len(attempts) > 1 and context.switches.agent.validator is not False,
        "may_criticise": len(attempts) > 1 and question.strategy == "auto",
        "may_recount": len(attempts) > 1,
        "summary": LARGE_TABLE_NOTE * any_large(context.tables) + f"Side by side: {', '.join(due)}.",
    }


async def attempt(state: AttemptInput, runtime: Runtime[Context]) -> Update:
    inputs = {name: value for name, value in state.items() if name != "attempt"}
    return await run_attempt(state["attempt"], runtime.context, **inputs)


async def compare(state: AutoState, runtime: Runtime[Context]) -> Update:
    """Waits for every attempt. Outside the question's time, since what they found must be kept."""
    conclusion = await asyncio.to_thread(decide, state["candidates"])
    update: Update = {"due": {}, "is_settled": conclusion.is_settled}
    lead = conclusion.chosen
    if not (lead and lead.is_open):
        return update
    # The critic's tools vote, and there is no voting on which figures to give.
    update |= {"may_recount": False, "may_criticise": False}
    is_alone = any(check.name == "agreement" for check in lead.failed())
    if not (state["may_recount"] and is_alone and not lead.failed("fault") and not state["stops"]):
        return update
    other = "agent" if _attempts_by_route(runtime.context).get(lead.route) == "agent_sql" else "agent_sql"
    return update | {
        "due": {other: []},
        "question": replace(
            state["question"], wanted=wanted_text(lead, schema_only=runtime.context.schema_only)
        ),
        "candidates": [
            replace(each, is_withdrawn=True) for each in state["candidates"] if each.id != lead.id
        ],
    }


def _attempts_by_route(context: Context) -> dict[str, Attempt]:
    return _ATTEMPT_BY_ROUTE_ON_LARGE if any_large(context.tables) else _ATTEMPT_BY_ROUTE


async def validate(state: AutoState, context: Context) -> Update:
    """One call judges every answer. Each writer of a rejected one may then answer the objection."""
    groups = await asyncio.to_thread(ranked, state["candidates"])
    # A validator with a model of its own has given its verdict, which must stay in view.
    check = "critic" if context.own_validator else "validator"
    judged = await judge(context, "reasoner", state["question"], groups, check)
    attempts = _attempts_by_route(context)
    candidates = merged(state["candidates"], judged)
    is_settled = await _is_settled(candidates)
    approved = {candidate.route for candidate in judged if candidate.approved}
    due = {
        attempts[candidate.route]: [feedback_on(candidate, schema_only=context.schema_only)]
        for candidate in candidates
        if candidate.approved is False and candidate.route not in approved and not is_settled
    }
    return {
        "candidates": judged,
        "due": due,
        "may_validate": False,
        "is_settled": is_settled,
        "summary": verdicts_text(judged),
    }


async def critic(state: AutoState, runtime: Runtime[Context]) -> Update:
    return await run_attempt(
        "critic", runtime.context, question=state["question"], candidates=state["candidates"]
    )


async def _is_settled(candidates: list[Candidate]) -> bool:
    return (await asyncio.to_thread(decide, candidates)).is_settled


# Async, because LangGraph would hand a plain function to a thread, which costs more than this does.
async def what_next(state: AutoState) -> list[Send] | Literal["validate", "critic", "__end__"]:
    question = state["question"]
    if state["due"]:
        shared = {"question": question, "judged_later": state["may_validate"] or state["may_criticise"]}
        return [Send("attempt", {"attempt": a, "feedback": f, **shared}) for a, f in state["due"].items()]
    if state["stops"]:
        return "__end__"
    has_unjudged = any(candidate.approved is None for candidate in state["candidates"])
    if not state["is_settled"] and state["may_validate"] and has_unjudged:
        return "validate"
    wants_critic = not state["is_settled"] or question.effort == "thorough"
    return "critic" if wants_critic and state["may_criticise"] else "__end__"


_builder = StateGraph(AutoState, context_schema=Context)
add_steps(_builder, route, validate)
_builder.add_node(attempt)
_builder.add_node(compare)
_builder.add_node(critic)
_builder.add_edge(START, "route")
_builder.add_conditional_edges("route", what_next, ["attempt"])
_builder.add_edge("attempt", "compare")
_builder.add_conditional_edges("compare", what_next, ["attempt", "validate", "critic", END])
_builder.add_conditional_edges("validate", what_next, ["attempt", "critic", END])
_builder.add_edge("critic", END)

auto_graph = _builder.compile(name="auto")
