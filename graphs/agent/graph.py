"""The agent's graph: its loops and when each ends."""

import asyncio
from typing import Literal

from langgraph.graph import START, StateGraph

from graphs.agent import nodes
from graphs.agent.state import AgentState
from graphs.agreement import agree
from graphs.context import Context
from graphs.state import add_steps


# Async, because LangGraph would hand a plain function to a thread, which costs more than these do.
async def after_coding(state: AgentState) -> Literal["probe", "run"]:
    return "probe" if state["draft"].is_look and len(state["findings"]) < state["stages"].looks else "run"


async def after_running(state: AgentState) -> Literal["validate", "code", "plan", "__end__"]:
    if state["latest"]:
        return "validate"
    return "code" if state["repairs"] <= state["stages"].repairs else _another_plan(state)


async def after_validating(state: AgentState) -> Literal["plan", "__end__"]:
    *earlier, latest = state["candidates"]
    # A model that was told of a fault and reaches the same value again will not be moved by a third telling.
    insists = bool(earlier) and await asyncio.to_thread(
        lambda: any(agree(latest, other) for other in earlier)
    )
    return _another_plan(state) if nodes.goes_back(state, latest) and not insists else "__end__"


def _another_plan(state: AgentState) -> Literal["plan", "__end__"]:
    return "plan" if state["plans"] < state["stages"].plans else "__end__"


_builder = StateGraph(AgentState, context_schema=Context)
add_steps(_builder, nodes.explore, nodes.plan, nodes.code, nodes.probe, nodes.run, nodes.validate)
_builder.add_edge(START, "explore")
_builder.add_edge("explore", "plan")
_builder.add_edge("plan", "code")
_builder.add_conditional_edges("code", after_coding)
_builder.add_edge("probe", "code")
_builder.add_conditional_edges("run", after_running)
_builder.add_conditional_edges("validate", after_validating)

agent_graph = _builder.compile(name="agent")
