"""Turns the cells that a run used into ranges of the source file."""

from collections.abc import Sequence

from app.schemas.answers import Evidence
from graphs.known_table import KnownTable
from sandbox.records import CellsUsed
from tabular.addresses import Area, parse_range

MAX_RANGES = 50
MAX_NAMED_COLUMNS = 200


def evidence_for(used: Sequence[CellsUsed], tables: Sequence[KnownTable]) -> list[Evidence]:
    """The value's cells first. Past MAX_RANGES, scattered cells are given as the block that holds them."""
    by_name = {table.name: table for table in tables}
    found: list[Evidence] = []
    for role in ("value", "condition"):
        for cells in used:
            known = by_name[cells.table]
            # A count reads no column: the rows themselves are what it counts.
            read = cells.value_columns or cells.columns or list(known.contents.columns)[:1]
            columns = read if role == "value" else [name for name in cells.columns if name not in read]
            found += [item for item in _ranges(known, cells, columns, role) if item not in found]
    if len(found) <= MAX_RANGES:
        return found
    groups: dict[tuple[str, str], list[Evidence]] = {}
    for item in found:
        groups.setdefault((item.table, item.role), []).append(item)
    return [_enclosing(group) for group in groups.values()]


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
    return group[0].model_copy(update={"range": str(block), "columns": columns, "precision": "column"})
