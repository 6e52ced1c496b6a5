"""Turns the cells that a run used into ranges of the source file."""

from collections.abc import Sequence

from app.cited_rows import ROLES, CitedRows, Role, cell_count, cited_rows_of, page_of, row_count
from app.quoted_cells import MAX_QUOTED_CELLS, quoted_cells
from app.schemas.evidence import CitedCell, Evidence
from app.stacks import stored_tables
from graphs.known_table import KnownTable
from sandbox import row_runs
from sandbox.records import CellsUsed
from tabular.addresses import Area, parse_range

MAX_RANGES = 50
MAX_NAMED_COLUMNS = 200
_MOST_RUNS_SPELLED_OUT = 200


def evidence_for(used: Sequence[CellsUsed], tables: Sequence[KnownTable]) -> list[Evidence]:
    """The value's cells first. Past MAX_RANGES, scattered cells are given as the block that holds them."""
    by_name, every = {table.name: table for table in stored_tables(tables)}, cited_rows_of(used, tables)
    groups: dict[tuple[str, Role], list[Evidence]] = {}
    found: list[Evidence] = []
    quotes_left = MAX_QUOTED_CELLS
    for role in ROLES:
        for cited in every:
            known = by_name[cited.table_name]
            before = {_identity(item) for item in found}
            new = [item for item in _ranges(known, cited, role) if _identity(item) not in before]
            quotes_left -= _add_quotes(new, quoted_cells(known, cited, cited.columns[role], quotes_left))
            found += new
            groups.setdefault((known.name, role), []).extend(new)
    if len(found) <= MAX_RANGES:
        return found
    return [
        _enclosing(group, by_name[name], [each for each in every if each.table_name == name], role)
        if len(group) > 1
        else group[0]
        for (name, role), group in groups.items()
        if group
    ]


def _identity(item: Evidence) -> tuple[object, ...]:
    return item.table_name, item.range, item.role, item.precision, item.row_count, *item.columns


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


def _ranges(known: KnownTable, cited: CitedRows, role: Role) -> list[Evidence]:
    if not (columns := cited.columns[role]):
        return []
    edges = cited.shown_edges(known.table)
    is_scattered = len(edges) > 2 * _MOST_RUNS_SPELLED_OUT
    # The first run and the last are enough to find the block that holds them all.
    runs = row_runs.runs_of(edges[[0, 1, -2, -1]] if is_scattered else edges)
    is_exact = cited.traced and len(cited.edges) > 0
    items = []
    for text, names in known.table.ranges(runs, columns, cited.frame):
        area = parse_range(text)
        height, width = (area.bottom or 0) - area.top + 1, (area.right or 0) - area.left + 1
        item = Evidence(
            table=known.id,
            table_name=known.name,
            sheet=known.table.description.source.sheet,
            page=page_of(known.table, area.top),
            range=text,
            columns=names[:MAX_NAMED_COLUMNS],
            precision="cell" if is_exact else "column",
            role=role,
            metadata=known.metadata,
            cell_count=height * width,
            row_count=height * is_exact if cited.traced else None,
        )
        items.append(item)
    return [_enclosing(items, known, [cited], role)] if is_scattered or len(items) > MAX_RANGES else items


def _enclosing(group: list[Evidence], known: KnownTable, cited: list[CitedRows], role: Role) -> Evidence:
    areas = [parse_range(item.range) for item in group]
    block = Area(
        min(area.top for area in areas),
        min(area.left for area in areas),
        max(area.bottom or 0 for area in areas),
        max(area.right or 0 for area in areas),
    )
    columns = list(dict.fromkeys(name for item in group for name in item.columns))[:MAX_NAMED_COLUMNS]
    cited = [each for each in cited if each.columns[role]]
    changes = {
        "page": page_of(known.table, block.top),
        "range": str(block),
        "columns": columns,
        "precision": "column",
        "cells": [cell for item in group for cell in item.cells],
        "cell_count": cell_count(known.table, cited, role),
        "row_count": row_count(cited) if all(each.traced for each in cited) else None,
    }
    return group[0].model_copy(update=changes)
