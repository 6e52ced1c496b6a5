"""Which methods try a question, and in what order, from what code can see."""

from typing import Literal

from graphs.known_table import KnownTable
from graphs.question import Question
from graphs.schema import schema_budget
from llms.records import ModelInfo

Attempt = Literal["agent", "agent_sql", "smart", "critic"]

TOKENS_PER_CELL = 5
# A small model is shown labels only, never the whole grid, so its context sets no bound.
SMALL_MODEL_SMART_CELLS = 3000


def attempts_for(
    question: Question, known: KnownTable, model: ModelInfo, *, schema_only: bool
) -> list[Attempt]:
    """`known` is the likeliest table. Under `auto` and `balanced`, the critic is called only if needed."""
    smart_fits = not schema_only and _fits_in_a_prompt(known, model)
    order: list[Attempt]
    if question.strategy == "critic":
        order = ["critic"]
    elif question.strategy == "smart":
        order = ["smart", "agent"] if question.effort == "thorough" else ["smart"]
    elif question.strategy == "agent":
        order = ["agent", "agent_sql"]
    elif smart_fits and question.task == "answer" and is_hierarchical(known):
        order = (
            ["smart", "agent", "agent_sql", "critic"]
            if question.effort == "thorough"
            else ["smart", "agent", "critic"]
        )
    elif smart_fits and question.effort == "thorough":
        order = ["agent", "agent_sql", "smart", "critic"]
    else:
        order = ["agent", "agent_sql", "critic"]
    return order[:1] if question.effort == "fast" else order


def is_hierarchical(known: KnownTable) -> bool:
    table = known.table
    columns = table.description.columns
    return (
        any(len(column.path) > 1 for column in columns) or table.has_row_hierarchy or table.has_mixed_levels
    )


def _fits_in_a_prompt(known: KnownTable, model: ModelInfo) -> bool:
    cells: int = known.table.data.num_rows * known.table.data.num_columns
    return cells <= (SMALL_MODEL_SMART_CELLS if model.small else schema_budget(model) // TOKENS_PER_CELL)
