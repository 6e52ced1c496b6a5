"""Which methods try a question, from what code can see of its tables."""

import asyncio
from typing import Any, Literal

from graphs.agent.graph import agent_graph
from graphs.context import Context
from graphs.critic.graph import critic_graph
from graphs.critic.options import CODE_TOOLS
from graphs.decide import decide
from graphs.known_table import KnownTable, any_large
from graphs.question import Question
from graphs.showing import is_shown_whole, raw_sheets_shown
from graphs.smart.graph import smart_graph
from graphs.state import Update, run_graph
from graphs.tokens import table_room
from llms.errors import BudgetSpent

Attempt = Literal["agent", "agent_sql", "smart", "critic"]

LARGE_TABLE_NOTE = "A table is too large for pandas and for SMART, so every program is SQL. "

_METHODS: dict[Attempt, tuple[Any, dict[str, object]]] = {
    "agent": (agent_graph, {}),
    "agent_sql": (agent_graph, {"language": "sql"}),
    "smart": (smart_graph, {}),
    "critic": (critic_graph, {}),
}


async def run_attempt(attempt: Attempt, context: Context, **inputs: Any) -> Update:
    if attempt == "critic" and not await _critic_has_time(context):
        is_needed = not (await asyncio.to_thread(decide, inputs.get("candidates", ()))).is_settled
        return {"stops": [BudgetSpent("the critic could not finish in the time that is left")] * is_needed}
    graph, own = _METHODS[attempt]
    return await run_graph(graph, context, **own, **inputs)


async def _critic_has_time(context: Context) -> bool:
    """A round is its tools and a verdict. A slow model's tools can't run side by side."""
    model = await context.models.info("coder")
    return context.budget.has_time_for(1 + (len(CODE_TOOLS) if model.slow else 1))


def attempts_for(question: Question, tables: list[KnownTable], *, smart_fits: bool) -> list[Attempt]:
    """Those that need nothing from each other. The critic that may follow them is not among them."""
    thorough = question.effort == "thorough"
    attempts: list[Attempt] = ["agent", "agent_sql"]
    if question.strategy == "critic":
        attempts = ["critic"]
    elif question.strategy == "smart" and not any_large(tables):
        attempts = ["smart", "agent"] if thorough else ["smart"]
    elif question.strategy == "auto" and smart_fits and thorough:
        attempts.append("smart")
    elif (
        question.strategy == "auto"
        and smart_fits
        and question.task == "answer"
        and is_hierarchical(tables[0])
    ):
        attempts = ["agent", "smart"]
    return attempts[:1] if question.effort == "fast" else attempts


async def fits_smart(context: Context) -> bool:
    """SMART reads one table, by eye."""
    tokens = table_room(await context.models.info("reasoner"))
    first, *others = context.tables
    # SMART would read the table as it was understood, and the agent can read the raw sheet.
    is_plain = not (others or await asyncio.to_thread(raw_sheets_shown, context))
    return is_plain and await asyncio.to_thread(is_shown_whole, context, first, tokens)


def is_hierarchical(known: KnownTable) -> bool:
    table = known.table
    columns = table.description.columns
    return (
        any(len(column.path) > 1 for column in columns) or table.has_row_hierarchy or table.has_mixed_levels
    )
