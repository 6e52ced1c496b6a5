"""Gathers the units and scales that titles, headers, sections and labels announce."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from tabular.description import Column
from tabular.layout.phrases import counts_things, escapes_scale, stated_unit, without_footnote_marks
from tabular.table import RowUnit
from tabular.values.affixes import is_currency
from tabular.values.column import TypedColumn

NO_UNIT = RowUnit(None, None)
_stated = lru_cache(maxsize=4096)(stated_unit)


def innermost_unit(texts: Iterable[str]) -> RowUnit:
    """What the texts announce, outermost first. A later one overrules an earlier."""
    unit, scale = NO_UNIT
    for found in map(_stated, texts):
        unit, scale = found.unit or unit, found.scale or (None if found.unit == "%" else scale)
    return RowUnit(unit, scale)


def measure_columns(
    columns: Sequence[Column],
    typed: Sequence[TypedColumn],
    context: Sequence[str],
    labels: Sequence[Sequence[str]],
) -> list[RowUnit] | None:
    """Sets the unit and scale of each column of numbers, and gives those of the rows where rows differ.

    `context` is the text about the whole table, and `labels` has each row's path.
    """
    pairs = [(c, t) for c, t in zip(columns, typed, strict=True) if c.type == "number" and c.role != "label"]
    overall = next((found for found in map(_stated, context) if found.scale), NO_UNIT)
    open_columns = []
    paths = without_footnote_marks([*(column.path for column, _ in pairs), context])
    for (column, values), path in zip(pairs, paths, strict=False):
        named = innermost_unit(path)
        column.unit, column.scale = values.unit or named.unit, named.scale
        is_rate = column.unit == "%" or escapes_scale(" ".join(column.path))
        is_money = is_currency(column.unit) if column.unit else not counts_things(column.path)
        if not is_rate and (is_money or (column.unit and column.unit == overall.unit)):
            column.unit, column.scale = column.unit or overall.unit, column.scale or overall.scale
        if values.cell_units or not (is_rate or named.unit):
            open_columns.append((column, values))
    if not open_columns or not labels:
        return None
    usual = RowUnit(_shared(c.unit for c, _ in open_columns), _shared(c.scale for c, _ in open_columns))
    signs = [values.cell_units for _, values in open_columns if values.cell_units]
    units = [
        _row_unit(path, _shared(cells[index] for cells in signs if cells[index]), usual)
        for index, path in enumerate(without_footnote_marks(labels))
    ]
    if len(set(units)) > 1:
        for column, _ in open_columns:
            # What holds for some rows only must not be read as the column's.
            column.unit = None if len({found.unit for found in units}) > 1 else column.unit
            column.scale = None if len({found.scale for found in units}) > 1 else column.scale
        return units
    for column, _ in open_columns:
        column.unit, column.scale = column.unit or units[0].unit, column.scale or units[0].scale
    return None


def _row_unit(path: Sequence[str], sign: str | None, usual: RowUnit) -> RowUnit:
    # A label that is no more than "Days" or "kg" names a thing; a section that says so names a unit.
    named = innermost_unit([*path[:-1], *(label for label in path[-1:] if " " in label or "(" in label)])
    if is_currency(usual.unit or "") and counts_things(path):
        usual = NO_UNIT
    unit = sign or named.unit or usual.unit
    scale = named.scale or usual.scale
    if scale and path and not _stated(path[-1]).scale:
        is_rate = any(escapes_scale(label) and not _stated(label).scale for label in path)
        if is_rate or (unit and not is_currency(unit) and unit != usual.unit and not named.scale):
            scale = None
    return RowUnit(unit, None if unit == "%" else scale)


def _shared(values: Iterable[str | None]) -> str | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None
