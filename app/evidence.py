"""Turns the cells that a run used into ranges of the source file."""

from collections.abc import Sequence

from app.quoted_cells import MAX_QUOTED_CELLS, quoted_cells
from app.schemas.evidence import CitedCell, Evidence
from graphs.known_table import KnownTable
from sandbox.records import CellsUsed
from tabular.addresses import Area, parse_range

MAX_RANGES = 50
MAX_NAMED_COLUMNS = 200


def evidence_for(used: Sequence[CellsUsed], tables: Sequence[KnownTable]) -> list[Evidence]:
    """The value's cells first. Past MAX_RANGES, scattered cells are given as the block that holds them."""
    by_name = {table.name: table for table in tables}
    found: list[Evidence] = []
    quotes_left = MAX_QUOTED_CELLS
    for role in ("value", "condition"):
        for cells in used:
            known = by_name[cells.table]
            # A count reads no column: the rows themselves are what it counts.
            read = cells.value_columns or cells.columns or list(known.contents.columns)[:1]
            columns = read if role == "value" else [name for name in cells.columns if name not in read]
            cited = {_identity(item) for item in found}
            new = [item for item in _ranges(known, cells, columns, role) if _identity(item) not in cited]
            quotes_left -= _add_quotes(new, quoted_cells(known, cells, columns, quotes_left))
            found += new
    if len(found) <= MAX_RANGES:
        return found
    groups: dict[tuple[str, str], list[Evidence]] = {}
    for item in found:
        groups.setdefault((item.table, item.role), []).append(item)
    return [_enclosing(group) for group in groups.values()]


def _identity(item: Evidence) -> tuple[object, ...]:
    return item.table_name, item.range, item.role, item.precision, *item.columns


def _add_quotes(items: list[Evidence], cells: list[CitedCell]) -> int:
    """Gives each cell to the first range that holds it, and says how many found one."""
    areas = [(parse_range(item.range), item) for item in items]
    for cell in cells:
        row, column, _, _ = parse_range(cell.address)
        for area, item in areas:
            if area.top <= row <= (area.bottom or 0) and area.left <= column <= (area.right or 0):
                item.cells.append(cell)
                break
    return sum(len(item.cells) for item in items)


def _size(area: Area) -> int:
    return ((area.bottom or 0) - area.top + 1) * ((area.right or 0) - area.left + 1)


def _ranges(known: KnownTable, cells: CellsUsed, columns: list[str], role: str) -> list[Evidence]:
    if not columns:
        return []
    # When no row matched, it is the whole column that shows it.
    ranges = known.table.ranges(cells.rows or None, columns, cells.frame)
    cited = [
        Evidence(
            table=known.id,
            table_name=known.name,
            sheet=known.table.description.source.sheet,
            range=area,
            columns=names[:MAX_NAMED_COLUMNS],
            precision="cell" if cells.rows else "column",
            role=role,
            metadata=known.metadata,
            cell_count=_size(parse_range(area)),
        )
        for area, names in ranges
    ]
    return cited if len(cited) <= MAX_RANGES else [_enclosing(cited)]


def _enclosing(group: list[Evidence]) -> Evidence:
    if len(group) == 1:
        return group[0]
    areas = [parse_range(item.range) for item in group]
    block = Area(
        min(area.top for area in areas),
        min(area.left for area in areas),
        max(area.bottom or 0 for area in areas),
        max(area.right or 0 for area in areas),
    )
    columns = list(dict.fromkeys(name for item in group for name in item.columns))[:MAX_NAMED_COLUMNS]
    changes = {
        "range": str(block),
        "columns": columns,
        "precision": "column",
        "cells": [cell for item in group for cell in item.cells],
        "cell_count": sum(item.cell_count or 0 for item in group),
    }
    return group[0].model_copy(update=changes)
