"""TableCritic's graph: its loop and when it ends."""

from typing import Literal

from langgraph.graph import START, StateGraph

from graphs.context import Context
from graphs.critic import nodes
from graphs.critic.state import CriticState
from graphs.state import add_steps


def after_choosing(state: CriticState) -> Literal["first_answer", "criticise", "refine", "__end__"]:
    return "first_answer" if state["settings"].first_answer else after_answering(state)


def after_answering(state: CriticState) -> Literal["criticise", "refine", "__end__"]:
    return "criticise" if state["candidates"] and state["settings"].criticism else _another_round(state)


def after_criticising(state: CriticState) -> Literal["refine", "__end__"]:
    return "__end__" if state["accepted"] or state["held"] else _another_round(state)


def after_voting(state: CriticState) -> Literal["criticise", "refine", "__end__"]:
    if state["found_any"]:
        return "criticise" if state["settings"].criticism and not state["stops"] else "__end__"
    # With no error to pass on, the next round would be this one again.
    return _another_round(state) if state["failures"] and not state["stops"] else "__end__"


def _another_round(state: CriticState) -> Literal["refine", "__end__"]:
    settings = state["settings"]
    return "refine" if settings.tools and state["round"] < settings.rounds else "__end__"


_builder = StateGraph(CriticState, context_schema=Context)
add_steps(_builder, nodes.choose_tools, nodes.first_answer, nodes.criticise, nodes.vote)
# Each tool keeps to the time by itself, so that a slow one doesn't cost what the others found.
add_steps(_builder, nodes.refine, timed=False)
_builder.add_edge(START, "choose_tools")
_builder.add_conditional_edges("choose_tools", after_choosing)
_builder.add_conditional_edges("first_answer", after_answering)
_builder.add_conditional_edges("criticise", after_criticising)
_builder.add_edge("refine", "vote")
_builder.add_conditional_edges("vote", after_voting)

critic_graph = _builder.compile(name="critic")
