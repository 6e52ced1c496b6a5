"""Reads a sheet by the Excel table objects on it, and what lies outside them by the usual rules."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabular.addresses import Area, runs
from tabular.description import Reading, TableWarning
from tabular.grid import EMPTY, Grid, TableObject
from tabular.layout.phrases import total_kind
from tabular.readers.flat import survey, with_warnings
from tabular.readers.sheets import described
from tabular.table import Table
from tabular.values.masks import Mask

_DEFAULT_NAME = re.compile(r"(?:tab[a-z]{2,4}|таблица|表格?|テーブル|표)_?\d+", re.IGNORECASE)
_MOST_LINES = 4


def tables_from_objects(
    grid: Grid, name: str, reading: Reading, read: Callable[..., list[Table]]
) -> list[Table]:
    """The objects come first. `read` reads a grid as if it had none."""
    outside = np.column_stack([np.asarray(pc.not_equal(texts, "")) for texts in survey(grid, reading).texts])
    for own in grid.objects:
        outside[own.top : own.bottom + 1, own.left : own.right + 1] = False
    grid = replace(grid, objects=[_grown(grid, outside, own) for own in grid.objects])
    rest, lines = _surroundings(grid, outside)
    tables: list[Table] = []
    for own, around in lines.items():
        notes = list(around.values())
        caption = notes.pop(0) if min(around, default=own.top) < own.top else None
        header_rows = own.header_rows if reading.header_rows is None else reading.header_rows
        fixed = reading.model_copy(
            update={"range": str(Area(*own[:4])), "table": None, "header_rows": header_rows}
        )
        own_name = "" if _DEFAULT_NAME.fullmatch(own.name) else own.name
        for table in read(replace(grid, caption=caption, notes=notes), name=own_name, reading=fixed):
            tables.append(with_warnings(_with_totals_row(table, own), _doubts(grid, outside, own)))
    if rest.rows:
        others = read(rest, name=name, reading=reading.model_copy(update={"table": None}))
        tables += [described(table, name="") for table in others]
    numbered = []
    for number, table in enumerate(tables, 1):
        about = table.description
        chosen = about.reading.model_copy(update={"range": None, "table": number if tables[1:] else None})
        if reading.table in (None, number):
            numbered.append(
                described(table, name=about.name or name + f" {number}" * (number > 1), reading=chosen)
            )
    return numbered


def _grown(grid: Grid, outside: Mask, own: TableObject) -> TableObject:
    """With the columns of figures and the merged band that were added at its edges, which it then claims."""
    right = own.right
    while outside[own.top, right + 1 : right + 2].any():
        right += 1
    added = (
        [row[own.right + 1] for row in grid.rows[own.top + 1 : own.bottom + 1]] if right > own.right else []
    )
    # A block that starts with labels of its own, or runs on below, is another table.
    has_labels = right > own.right + 1 and not any(cell.value is not None for cell in added)
    if not (has_labels or outside[own.bottom + 1 : own.bottom + 2, own.right + 1 : right + 1].any()):
        own = own._replace(right=right)
    bands = [s for s in grid.spans if s.top == s.bottom == own.top - 1 and own.left <= s.left <= own.right]
    if own.header_rows and len(bands) > 1:
        own = own._replace(top=own.top - 1, header_rows=own.header_rows + 1)
    outside[own.top : own.bottom + 1, own.left : own.right + 1] = False
    return own


def _surroundings(grid: Grid, outside: Mask) -> tuple[Grid, dict[TableObject, dict[int, str]]]:
    """The rows that hold other tables, and each object's nearest lines by their rows."""
    counts = outside.sum(axis=1)
    # Another table shows as two full rows together, or as more rows together than a title has.
    bodies = [run for run in runs(np.flatnonzero(counts > 1)) if run[1] > run[0]]
    bodies += [run for run in runs(np.flatnonzero(counts)) if run[1] - run[0] >= _MOST_LINES]
    others = range(min(bodies)[0], max(last for _, last in bodies) + 1) if bodies else range(0)
    rest = [[EMPTY] * outside.shape[1]] * others.stop
    lines: dict[TableObject, dict[int, str]] = {own: {} for own in grid.objects}
    for row in np.flatnonzero(counts).tolist():
        cells = [
            cell if is_kept else EMPTY for cell, is_kept in zip(grid.rows[row], outside[row], strict=True)
        ]
        if row in others:
            rest[row] = cells
            continue
        for column in np.flatnonzero(outside[row]).tolist():
            line = lines[min(lines, key=partial(_distance, row, column))]
            line[row] = f"{line.get(row, '')} {cells[column].text}".strip()
    spans = [span for span in grid.spans if span.top in others and span.bottom in others]
    return replace(grid, rows=rest, spans=spans), lines


def _distance(row: int, column: int, own: TableObject) -> int:
    """A line between two objects is the lower one's title."""
    return max(own.top - row, row - own.bottom + 1, 0) + max(own.left - column, column - own.right, 0)


def _doubts(grid: Grid, outside: Mask, own: TableObject) -> list[TableWarning]:
    """Programs that append rows often leave the object's range as it was."""
    below = own.bottom + 1
    filled = np.flatnonzero(outside[below : below + 1, own.left : own.right + 1]) + own.left
    count = outside[below : below + 2, own.left : own.right + 1].sum() if len(filled) else 0
    if count < 2 or own.has_totals or total_kind(grid.rows[below][filled[0]].text):
        return []
    message = (
        f"Row {below + 1} touches the Excel table {own.name}, but is outside it. Set range to read it too."
    )
    return [TableWarning(code="ambiguous_extent", message=message)]


def _with_totals_row(table: Table, own: TableObject) -> Table:
    """It may hold counts and averages, or have no label, so the usual rules can miss it."""
    last = table.data.num_rows - 1
    if not own.has_totals or last < 0 or table.source_row(last) != own.bottom:
        return table
    origins = table.origins["df"]
    return replace(
        described(table, row_count=last),
        data=table.data[:last],
        totals=pa.concat_tables([table.totals, table.data[last:]]),
        origins={"df": origins[:last], "totals": pa.concat_tables([table.origins["totals"], origins[last:]])},
    )
