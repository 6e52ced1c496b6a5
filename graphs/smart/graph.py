"""SMART's graph: its one loop and when it ends."""

from typing import Literal

from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime

from graphs.context import Context
from graphs.smart import nodes
from graphs.smart.state import SmartState
from graphs.state import add_steps


def after_flattening(state: SmartState) -> Literal["understand", "reason", "__end__"]:
    if state["view"] is None:
        return "__end__"
    return "understand" if state["understands"] else "reason"


def after_verifying(state: SmartState, runtime: Runtime[Context]) -> Literal["revise", "__end__"]:
    context = runtime.context
    may_revise = not context.aids.write_trace and state["revisions"] < context.switches.smart.revisions
    return "revise" if state["fault"] and may_revise else "__end__"


_builder = StateGraph(SmartState, context_schema=Context)
add_steps(_builder, nodes.flatten, nodes.understand, nodes.reason, nodes.verify, nodes.revise)
_builder.add_edge(START, "flatten")
_builder.add_conditional_edges("flatten", after_flattening)
_builder.add_edge("understand", "reason")
_builder.add_edge("reason", "verify")
_builder.add_conditional_edges("verify", after_verifying)
_builder.add_edge("revise", "verify")

smart_graph = _builder.compile(name="smart")
