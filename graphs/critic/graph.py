"""TableCritic's graph: its loop and when it ends."""

from typing import Literal

from langgraph.graph import END, START, StateGraph

from graphs.context import Context
from graphs.critic import nodes
from graphs.critic.state import CriticInput, CriticState
from graphs.state import MethodOutput


def after_choosing(state: CriticState) -> Literal["first_answer", "criticise", "refine", "finish"]:
    if state["settings"].first_answer:
        return "first_answer"
    return "criticise" if state["standing"] and state["settings"].criticism else _another_round(state)


def after_answering(state: CriticState) -> Literal["criticise", "refine", "finish"]:
    return "criticise" if state["leaders"] else _another_round(state)


def after_criticising(state: CriticState) -> Literal["refine", "finish"]:
    return "finish" if state["accepted"] or state["held"] else _another_round(state)


def after_voting(state: CriticState) -> Literal["criticise", "refine", "finish"]:
    if state["ballots"]:
        return "criticise" if state["settings"].criticism else "finish"
    # With no error to pass on, the next round would be this one again.
    return _another_round(state) if state["advice"].setbacks else "finish"


def _another_round(state: CriticState) -> Literal["refine", "finish"]:
    settings = state["settings"]
    return "refine" if settings.tools and state["round"] < settings.rounds else "finish"


_builder = StateGraph(
    CriticState, context_schema=Context, input_schema=CriticInput, output_schema=MethodOutput
)
for _node in (
    nodes.choose_tools,
    nodes.first_answer,
    nodes.criticise,
    nodes.refine,
    nodes.vote,
    nodes.finish,
):
    _builder.add_node(_node)
_builder.add_edge(START, "choose_tools")
_builder.add_conditional_edges("choose_tools", after_choosing)
_builder.add_conditional_edges("first_answer", after_answering)
_builder.add_conditional_edges("criticise", after_criticising)
_builder.add_edge("refine", "vote")
_builder.add_conditional_edges("vote", after_voting)
_builder.add_edge("finish", END)

critic_graph = _builder.compile(name="critic")
