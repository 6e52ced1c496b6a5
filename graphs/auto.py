"""The graph above the methods: one attempt, an independent second, and the critic when they aren't enough."""

from typing import Any, Literal

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from graphs.agent.graph import agent_graph
from graphs.candidate import Candidate
from graphs.conclusion import best_of, conclude, is_sound
from graphs.context import Context
from graphs.critic.graph import critic_graph
from graphs.routing import Attempt, attempts_for
from graphs.smart.graph import smart_graph
from graphs.state import MethodInput, MethodOutput, study_in

Update = dict[str, Any]


class AutoState(MethodInput, total=False):
    waiting: list[Attempt]
    found: list[Candidate | None]
    """The best of each attempt so far."""
    candidate: Candidate | None


async def route(state: AutoState, runtime: Runtime[Context]) -> Update:
    context, question = runtime.context, state["question"]
    study = await study_in(state, context)
    model = await context.models.info("reasoner")
    known = context.table(study.tables[0].table)
    waiting = attempts_for(question, known, model, schema_only=context.schema_only)
    context.journal.step("route", "In turn, as needed: " + ", ".join(waiting) + ".")
    return {"study": study, "waiting": waiting, "found": []}


async def _attempt(graph: Any, state: AutoState, context: Context, **inputs: object) -> Update:
    given = {"question": state["question"], "study": state["study"], **inputs}
    output = await graph.ainvoke(given, context=context)
    return {"waiting": state["waiting"][1:], "found": [*state["found"], output["candidate"]]}


async def agent(state: AutoState, runtime: Runtime[Context]) -> Update:
    return await _attempt(agent_graph, state, runtime.context)


async def agent_sql(state: AutoState, runtime: Runtime[Context]) -> Update:
    return await _attempt(agent_graph, state, runtime.context, language="sql")


async def smart(state: AutoState, runtime: Runtime[Context]) -> Update:
    return await _attempt(smart_graph, state, runtime.context)


async def critic(state: AutoState, runtime: Runtime[Context]) -> Update:
    return await _attempt(critic_graph, state, runtime.context, earlier=[c for c in state["found"] if c])


async def choose(state: AutoState, runtime: Runtime[Context]) -> Update:
    found = state["found"]
    return {"candidate": found[0] if len(found) == 1 else best_of(runtime.context.journal.candidates)}


def next_attempt(
    state: AutoState, runtime: Runtime[Context]
) -> Literal["agent", "agent_sql", "smart", "critic", "choose"]:
    if not state["waiting"] or (
        state["question"].effort != "thorough" and _is_settled(state, runtime.context)
    ):
        return "choose"
    return state["waiting"][0]


def _is_settled(state: AutoState, context: Context) -> bool:
    """Whether more attempts could not change the answer or its status."""
    candidates = context.journal.candidates
    best = best_of(candidates)
    if best is None:
        return False
    if best.lacking:
        return len(state["found"]) > 1
    agreed = any(check.name == "agreement" and check.passed for check in conclude(candidates, best).checks)
    return is_sound(best) and agreed


_builder = StateGraph(AutoState, context_schema=Context, input_schema=MethodInput, output_schema=MethodOutput)
for _node in (route, agent, agent_sql, smart, critic, choose):
    _builder.add_node(_node)
_builder.add_edge(START, "route")
_builder.add_conditional_edges("route", next_attempt, ["agent", "smart", "critic"])
_builder.add_conditional_edges("agent", next_attempt, ["agent_sql", "critic", "choose"])
_builder.add_conditional_edges("agent_sql", next_attempt, ["smart", "critic", "choose"])
_builder.add_conditional_edges("smart", next_attempt, ["agent", "critic", "choose"])
_builder.add_edge("critic", "choose")
_builder.add_edge("choose", END)

auto_graph = _builder.compile(name="auto")
