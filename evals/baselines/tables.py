"""Tables as the baselines get them: read by our readers, with the totals back in their places."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from evals.questions import Inputs
from tabular.read import read_tables
from tabular.table import Table

MAX_CELL_CHARACTERS = 200


@dataclass(frozen=True)
class PlainTable:
    name: str
    caption: str | None
    rows: pa.Table


def read_plain(file: Path) -> list[PlainTable]:
    return [PlainTable(t.description.name, t.description.caption, _all_rows(t)) for t in read_tables(file)]


def _all_rows(table: Table) -> pa.Table:
    if not table.totals.num_rows:
        return table.data
    places = [table.source_row(row) for row in range(table.data.num_rows)]
    places += [table.source_row(row, "totals") for row in range(table.totals.num_rows)]
    return pa.concat_tables([table.data, table.totals]).take(
        sorted(range(len(places)), key=places.__getitem__)
    )


def table_text(table: PlainTable, rows: int, heading: str) -> str:
    shown = table.rows.slice(0, rows).to_pandas(integer_object_nulls=True)
    cells = shown.astype(object).map(lambda cell: str(cell)[:MAX_CELL_CHARACTERS], na_action="ignore")
    extent = (
        f"{len(shown)} rows"
        if len(shown) == len(table.rows)
        else f"the first {rows} of {len(table.rows)} rows"
    )
    return f"{heading} ({extent}):\n{cells.to_csv(index=False).strip()}"


def question_text(inputs: Inputs, tables: list[PlainTable]) -> str:
    caption, context = inputs.caption or tables[0].caption, inputs.full_context()
    label = "Is this claim true or false?" if inputs.task == "verify" else "Question:"
    lines = [caption and f"Title of the table: {caption}", context, f"{label} {inputs.question}"]
    return "\n".join(line for line in lines if line)
