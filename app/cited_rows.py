"""Which rows of a table an answer cites, and in which columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.stacks import in_stored_tables, stored_tables
from graphs.known_table import KnownTable
from sandbox import row_runs
from sandbox.records import CellsUsed
from sandbox.row_runs import Edges
from tabular.table import Frame, Table

Role = Literal["value", "condition"]
ROLES: tuple[Role, ...] = ("value", "condition")


@dataclass(frozen=True, eq=False)
class CitedRows:
    table_name: str
    frame: Frame
    edges: Edges
    """Every row of the frame, where they were not traced."""
    traced: bool
    columns: dict[Role, list[str]]

    @classmethod
    def of(cls, used: CellsUsed, known: KnownTable) -> "CitedRows":
        count = known.table.frame(used.frame).num_rows
        edges = row_runs.edges_of_runs(used.rows or [])
        # A run's process can name rows that the table lacks.
        traced = used.rows is not None and edges.max(initial=0) <= count
        # A count reads no column: the rows themselves are what it counts.
        read = used.value_columns or used.columns or list(known.contents.columns)[:1]
        values = [] if used.only_chose else read
        is_value = set(values)
        conditions = [name for name in used.columns or read if name not in is_value]
        columns: dict[Role, list[str]] = {"value": values, "condition": conditions}
        return cls(used.table, used.frame, edges if traced else _every_row(count), traced, columns)

    def shown_edges(self, table: Table) -> Edges:
        """When no row matched, it is the whole column that shows it."""
        return self.edges if len(self.edges) else _every_row(table.frame(self.frame).num_rows)


def cited_rows_of(used: Sequence[CellsUsed], tables: Sequence[KnownTable]) -> list[CitedRows]:
    """A stack's rows are cited in the tables that they came from."""
    by_name = {table.name: table for table in stored_tables(tables)}
    return [CitedRows.of(cells, by_name[cells.table]) for cells in in_stored_tables(used, tables)]


def _every_row(count: int) -> Edges:
    return np.array([0, count] if count else [], np.int64)


def page_of(table: Table, source_row: int) -> int | None:
    """The document's page that holds a row of the source grid, which is counted from 0."""
    begun = (start.page for start in reversed(table.description.source.pages) if start.row <= source_row + 1)
    return next(begun, None)


def rows_by_frame(cited: Sequence[CitedRows]) -> dict[Frame, Edges]:
    """Of one table."""
    frames = sorted({each.frame for each in cited})
    return {frame: row_runs.united([each.edges for each in cited if each.frame == frame]) for frame in frames}


def row_count(cited: Sequence[CitedRows]) -> int:
    """Of one table. A row that is cited twice counts once."""
    return sum(map(row_runs.size_of, rows_by_frame(cited).values()))


def cell_count(table: Table, cited: Sequence[CitedRows], role: Role) -> int:
    """A cell that is cited twice counts once, and so does a label that was filled down."""
    citing: dict[tuple[Frame, str], list[CitedRows]] = {}
    for each in cited:
        for name in each.columns[role]:
            citing.setdefault((each.frame, name), []).append(each)
    places = {column.name: place for place, column in enumerate(table.description.columns)}
    rows_of: dict[tuple[CitedRows, ...], Edges] = {}  # Thousands of columns can share one set of rows.
    count = 0
    for (frame, name), own in citing.items():
        if (key := tuple(own)) not in rows_of:
            rows_of[key] = row_runs.united([each.shown_edges(table) for each in own])
        origins, fields = table.origins[frame], [f"{axis}.{places[name]}" for axis in ("row", "column")]
        if origins.schema.get_field_index(fields[0]) < 0:
            count += row_runs.size_of(rows_of[key])
        else:
            rows, columns = (
                origins[field].to_numpy()[row_runs.positions_of(rows_of[key])] for field in fields
            )
            count += len(np.unique(rows.astype(np.int64) << 32 | columns))
    return count
