"""What every graph takes and gives, and how its nodes are run."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Annotated, Any, Required, TypedDict

from langgraph.graph import StateGraph
from langgraph.runtime import Runtime

from graphs.candidate import Candidate, Feedback
from graphs.context import Context
from graphs.links import LinkedQuestion
from llms.errors import BudgetSpent, ContextOverflow, ModelUnavailable

Update = dict[str, Any]
Node = Callable[[Any, Context], Awaitable[Update]]

STOPS = (BudgetSpent, ContextOverflow, ModelUnavailable)
# Every loop counts its own turns; this only stops a fault in that counting.
RECURSION_LIMIT = 200


def merged(kept: list[Candidate], new: list[Candidate]) -> list[Candidate]:
    """A candidate takes the place of an earlier version with its id."""
    return list({candidate.id: candidate for candidate in (*kept, *new)}.values())


def _earlier(kept: list[Exception], new: list[Exception]) -> list[Exception]:
    return kept or new


class MethodState(TypedDict, total=False):
    question: Required[LinkedQuestion]
    candidates: Annotated[list[Candidate], merged]
    feedback: list[Feedback]
    """On this method's earlier work, oldest first."""
    stops: Annotated[list[Exception], _earlier]
    """Holds the error that ended the work early, if one did."""


def add_steps(builder: "StateGraph[Any, Context]", *nodes: Node, timed: bool = True) -> None:
    """A node's `summary` goes to the journal. If `timed`, it is cut off when the question's time is up."""

    def add(node: Node) -> None:
        async def step(state: Any, runtime: Runtime[Context]) -> Update:
            context = runtime.context
            with context.journal.step(node.__name__) as summary:
                async with context.budget.deadline() if timed else nullcontext():
                    update = await node(state, context)
                summary.append(update.pop("summary", ""))
            return update

        builder.add_node(node.__name__, step)

    for node in nodes:
        add(node)


async def last_state(graph: Any, context: Context, **inputs: Any) -> Update:
    """The state at its end, or where the budget or the model gave out."""
    state = inputs
    try:
        options = {"recursion_limit": RECURSION_LIMIT}
        async for reached in graph.astream(inputs, options, context=context, stream_mode="values"):
            state = reached
    except STOPS as error:
        return {**state, "stops": [error]}
    return state


async def run_graph(graph: Any, context: Context, **inputs: Any) -> Update:
    """What it found, as an update for the graph above it."""
    state = await last_state(graph, context, **inputs)
    return {name: state.get(name, []) for name in ("candidates", "stops")}
