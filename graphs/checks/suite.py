"""All the checks in code, and the unit of a checked value."""

from graphs.candidate import Check
from graphs.checks.outcome import Outcome
from graphs.checks.question_checks import question_checks
from graphs.checks.table_checks import table_checks
from graphs.checks.value_checks import value_checks
from tabular.table import RowUnit

MAX_ROWS_FOR_UNIT = 200
_FROM_CONTEXT = "The figures come from the context, not from the table."


def check_outcome(outcome: Outcome) -> list[Check]:
    return [
        Check(
            "uses_table",
            outcome.reads_table,
            None if outcome.reads_table else _FROM_CONTEXT,
            repairable=False,
        ),
        *value_checks(outcome),
        *question_checks(outcome),
        *table_checks(outcome),
    ]


def unit_of(outcome: Outcome) -> str | None:
    """The unit that all the cells behind a number share, unless the program counted or rescaled them."""
    if outcome.result.type != "number" or outcome.facts.operations & {"scale", "count", "distinct"}:
        return None
    filters = {comparison.column for comparison in outcome.facts.comparisons}
    units = set()
    for used in outcome.result.used:
        known = outcome.table(used.table)
        rows = [row for first, last in used.rows or () for row in range(first, last + 1)[:MAX_ROWS_FOR_UNIT]]
        row_units = {known.table.row_unit(row, used.frame) for row in rows[:MAX_ROWS_FOR_UNIT]}
        for name in used.value_columns or set(used.columns) - filters:
            column = known.contents.columns[name]
            for unit, scale in row_units or {RowUnit(None, None)}:
                units.add(" ".join(filter(None, (unit or column.unit, scale or column.scale))))
    return (units.pop() or None) if len(units) == 1 else None
