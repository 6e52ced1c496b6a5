"""The agent's graph: its loops and when each ends."""

from typing import Literal

from langgraph.graph import END, START, StateGraph

from graphs.agent import nodes
from graphs.agent.state import AgentInput, AgentState
from graphs.context import Context
from graphs.state import MethodOutput
from graphs.values import same_value


# Async, because LangGraph would hand a plain function to a thread, which costs more than these do.
async def after_exploring(state: AgentState) -> Literal["probe", "plan"]:
    return "probe" if state["probes_left"] else "plan"


async def after_running(state: AgentState) -> Literal["validate", "code", "plan", "finish"]:
    if state["attempt"].candidate:
        return "validate"
    if state["repairs"] <= state["repairs_per_plan"]:
        return "code"
    return "plan" if state["plans_left"] else "finish"


async def after_validating(state: AgentState) -> Literal["plan", "finish"]:
    *earlier, latest = state["candidates"]
    # A model that was told of a fault and reaches the same value again will not be moved by a third telling.
    insists = any(same_value(latest.value, candidate.value) for candidate in earlier)
    if state["attempt"].problem and not insists and state["plans_left"]:
        return "plan"
    return "finish"


_builder = StateGraph(AgentState, context_schema=Context, input_schema=AgentInput, output_schema=MethodOutput)
for _node in (nodes.explore, nodes.probe, nodes.plan, nodes.code, nodes.run, nodes.validate):
    _builder.add_node(_node)
_builder.add_node(nodes.finish)
_builder.add_edge(START, "explore")
_builder.add_conditional_edges("explore", after_exploring)
_builder.add_conditional_edges("probe", after_exploring)
_builder.add_edge("plan", "code")
_builder.add_edge("code", "run")
_builder.add_conditional_edges("run", after_running)
_builder.add_conditional_edges("validate", after_validating)
_builder.add_edge("finish", END)

agent_graph = _builder.compile(name="agent")
