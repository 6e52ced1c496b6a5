"""A sheet's cells as they stand, kept beside its tables for the layouts that no rule reads."""

import json

from tabular.grid import Grid
from tabular.readers.sheets import Records, Sheet, text_cell

MAX_RAW_CELLS = 20_000
MAX_TABLES_WITH_RAW = 50


def raw_cells(sheet: Sheet) -> str | None:
    """JSON: each filled cell's row, column, text and stored number, and the merged blocks."""
    if isinstance(sheet, Records):
        return None
    lines = sheet.rows if isinstance(sheet, Grid) else sheet.columns
    if len(lines) * len(lines[0]) > MAX_RAW_CELLS:
        return None
    if not isinstance(sheet, Grid):
        columns = (map(text_cell, column.to_pylist()) for column in sheet.columns)
        sheet = Grid([list(row) for row in zip(*columns, strict=True)])
    cells = [
        (row, column, cell.text, cell.value if type(cell.value) in (int, float) else None)
        for row, line in enumerate(sheet.rows)
        for column, cell in enumerate(line)
        if cell.text
    ]
    return json.dumps({"cells": cells, "merged": sheet.spans})
