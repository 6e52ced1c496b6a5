"""SMART's graph: its one loop and when it ends."""

from typing import Literal

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from graphs.context import Context
from graphs.smart import nodes
from graphs.smart.state import SmartState
from graphs.state import MethodInput, MethodOutput


def after_flattening(state: SmartState) -> Literal["understand", "reason", "choose", "__end__"]:
    if state["view"] is None:
        return "__end__"
    return "understand" if state["understands"] else after_understanding(state)


def after_understanding(state: SmartState) -> Literal["reason", "choose"]:
    return "choose" if state["guided"] else "reason"


def after_verifying(state: SmartState, runtime: Runtime[Context]) -> Literal["revise", "__end__"]:
    may_revise = not state["guided"] and state["revisions"] < runtime.context.switches.smart.revisions
    return "revise" if state["fault"] and may_revise else "__end__"


_builder = StateGraph(
    SmartState, context_schema=Context, input_schema=MethodInput, output_schema=MethodOutput
)
for _node in (nodes.flatten, nodes.understand, nodes.reason, nodes.choose, nodes.verify, nodes.revise):
    _builder.add_node(_node)
_builder.add_edge(START, "flatten")
_builder.add_conditional_edges("flatten", after_flattening)
_builder.add_conditional_edges("understand", after_understanding)
_builder.add_edge("choose", "verify")
_builder.add_edge("reason", "verify")
_builder.add_conditional_edges("verify", after_verifying)
_builder.add_edge("revise", "verify")

smart_graph = _builder.compile(name="smart")
