"""Draws each graph from its code, for docs/graphs.md, which `make docs` writes."""

from typing import Any

from langchain_core.runnables import Runnable

from graphs.agent.graph import agent_graph
from graphs.auto import auto_graph
from graphs.critic.graph import critic_graph
from graphs.small.graph import small_graph
from graphs.smart.graph import smart_graph

_INTRODUCTION = """\
# The graphs

Drawn from the code by `make docs`. A dotted edge is a choice.
"""
_GRAPHS: dict[str, Runnable[Any, Any]] = {
    "[auto](answers.md#strategy-and-effort)": auto_graph,
    "[The agent](methods.md#the-agent)": agent_graph,
    "[SMART](methods.md#smart)": smart_graph,
    "[TableCritic](methods.md#tablecritic)": critic_graph,
    "With a [small or mid-sized](small-models.md) model": small_graph,
}


def page() -> str:
    drawn = {title: graph.get_graph().draw_mermaid(with_styles=False) for title, graph in _GRAPHS.items()}
    return _INTRODUCTION + "".join(
        f"\n## {title}\n\n```mermaid\n{text}```\n" for title, text in drawn.items()
    )
