"""Warns of the cells in a table that its file hides or strikes out."""

import numpy as np

from tabular.addresses import Positions, address, column_letters, runs
from tabular.description import TableWarning
from tabular.grid import Grid
from tabular.table import Table

_MOST_NAMED, _MOST_RUNS = 10, 200


def unseen_warnings(table: Table, grid: Grid) -> list[TableWarning]:
    rows, warnings = table.origins["df"]["row"].to_numpy(), []
    places = list(zip(table.source_columns, table.description.columns, strict=True))

    def warn(code: str, what: str, named: list[str], columns: set[int], touched: Positions) -> None:
        more = f" and {len(named) - _MOST_NAMED:,} more" * (len(named) > _MOST_NAMED)
        message = f"{what} were read like the others: {', '.join(named[:_MOST_NAMED])}{more}."
        names = [column.name for place, column in places if place in columns]
        own = runs(np.flatnonzero(np.isin(rows, touched)))
        warnings.append(
            TableWarning(code=code, message=message, columns=names, rows=own * (len(own) <= _MOST_RUNS))
        )

    if grid.hidden_rows and len(hidden := rows[np.isin(rows, grid.hidden_rows)]):
        named = [f"{first + 1}{f' to {last + 1}' * (last > first)}" for first, last in runs(hidden)]
        warn("hidden_rows", "Rows that are hidden or filtered out", named, set(), hidden)
    if columns := set(grid.hidden_columns) & set(table.source_columns):
        warn(
            "hidden_columns", "Hidden columns", list(map(column_letters, sorted(columns))), columns, rows[:0]
        )
    cells = np.array(grid.struck, np.int64).reshape(-1, 2)
    if len(cells := cells[np.isin(cells[:, 0], rows) & np.isin(cells[:, 1], table.source_columns)]):
        named = [address(*cell) for cell in cells.tolist()]
        # A struck-out label cancels its whole row.
        warn("struck_out", "Cells that are struck out", named, set(), cells[:, 0])
    return warnings
