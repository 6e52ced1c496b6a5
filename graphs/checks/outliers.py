"""Finds a cell so far from the rest that a sum or a mean may rest on a slip or a placeholder."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from graphs.candidate import Candidate
from graphs.known_table import KnownTable, cited_rows
from tabular.description import TableWarning

MIN_ROWS = 20
TIMES_THE_NEXT = 5
MAX_SHARE_OF_ROWS = 0.05


def outliers(chosen: Candidate, tables: list[KnownTable]) -> Iterator[TableWarning]:
    for used in chosen.used if chosen.adds_up else ():
        known = next(table for table in tables if table.name == used.table)
        if known.table.is_large or used.frame != "df" or not used.rows:
            continue
        rows = cited_rows(used.rows)
        for name in used.value_columns if len(rows) >= MIN_ROWS else ():
            if known.contents.columns[name].type != "number":
                continue
            cells = known.table.data[name].take(rows).cast(pa.float64(), safe=False)
            sizes = np.nan_to_num(np.abs(cells.to_numpy()))
            rest = sizes[sizes < sizes.max()]
            is_rare = len(sizes) - len(rest) <= MAX_SHARE_OF_ROWS * len(sizes)
            if is_rare and 0 < TIMES_THE_NEXT * rest.max() < sizes.max():
                cell = known.table.cell(int(rows[sizes.argmax()]), name)
                message = (
                    f'Cell {cell.address} of "{name}" is {cell.text}, over {int(sizes.max() / rest.max()):,} '
                    "times the next largest among the rows used. If that is a slip, it distorts the answer."
                )
                yield TableWarning(code="outlier", message=message, columns=[name])
