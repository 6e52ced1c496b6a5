"""Can the cells that were read bear the answer?"""

from collections.abc import Iterator, Sequence

from graphs.candidate import Check
from graphs.checks.outcome import Outcome
from graphs.known_table import KnownTable, cited_rows
from sandbox.records import CellsUsed, RunResult
from sandbox.row_runs import edges_of_runs, holds
from tabular.description import TableWarning

_OF_THE_FILE = ("hidden_rows", "hidden_columns", "struck_out")


def warnings_on(known: KnownTable, columns: set[str]) -> list[TableWarning]:
    return [w for w in known.table.description.warnings if not w.columns or columns.intersection(w.columns)]


def warnings_behind(result: RunResult, tables: Sequence[KnownTable]) -> list[TableWarning]:
    """Those that touch what a run read."""
    by_name, found = {known.name: known for known in tables}, []
    for used in result.used:
        found += [w for w in warnings_on(by_name[used.table], set(used.columns)) if _touches(w, used)]
    # Raw cells bypass the reading of layout and values, but not what the file hides or strikes out.
    for name in dict.fromkeys(block.table for block in result.raw_used):
        found += [w for w in by_name[name].table.description.warnings if w.code in _OF_THE_FILE]
    return list({warning.message: warning for warning in found}.values())


def _touches(warning: TableWarning, used: CellsUsed) -> bool:
    if not (warning.rows and used.rows and used.frame == "df"):
        return True
    return bool(holds(edges_of_runs(used.rows), cited_rows(warning.rows)).any())


def table_checks(outcome: Outcome) -> Iterator[Check]:
    tables = [(outcome.table(name), columns) for name, columns in outcome.columns_by_table.items()]
    warnings = warnings_behind(outcome.result, outcome.tables)
    # A column's other units do no harm to a figure that is read from one row.
    rows = {(used.table, used.frame, *run) for used in outcome.result.used for run in used.rows or [(0, -1)]}
    is_one_row = (
        len(rows) == 1 and all(first == last for *_, first, last in rows) and not outcome.facts.aggregates
    )
    doubts = [warning.message for warning in warnings if not (is_one_row and warning.code == "mixed_units")]
    yield Check.of("reading", "limit", *doubts)

    if any(known.partial for known, _ in tables):
        # That something is absent from a fragment says nothing of the whole.
        is_lookup = outcome.result.value is not False and all(cells.rows for cells in outcome.result.used)
        whole = is_lookup and not outcome.facts.aggregates and outcome.result.type not in ("list", "table")
        detail = "The table is a fragment, and the rows left out could change this answer."
        yield Check("whole_table", whole, None if whole else detail, "limit")

    if outcome.facts.operations & {"sum", "mean"}:
        mixed = any(_mixes_levels(outcome, known, columns) for known, columns in tables)
        detail = "The program adds totals or parents to their own parts. Use one level only."
        yield Check("one_level", not mixed, detail if mixed else None, "doubt")


def _mixes_levels(outcome: Outcome, known: KnownTable, columns: set[str]) -> bool:
    parts = [used for used in outcome.result.used if used.table == known.name and not used.only_chose]
    if "scale" in outcome.facts.operations or "subtract" in outcome.facts.operations:
        # A share or a remainder rightly sets a total against its parts; only each sum must keep to one level.
        return any(used.frame == "df" and known.table.mixes_levels(used.rows) for used in parts)
    read = {name for used in parts for name in used.value_columns} or columns
    roles = {
        known.contents.columns[name].role for name in read if known.contents.columns[name].type == "number"
    }
    if roles >= {"total", "data"} or len({used.frame for used in parts if used.rows != []}) > 1:
        return True
    runs = [used.rows for used in parts if used.frame == "df"]
    rows = None if None in runs else [run for own in runs for run in own or ()]
    return known.table.mixes_levels(rows)
