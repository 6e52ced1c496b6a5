"""The units of a run's figures, as far as the cells behind them and the program show."""

import re
from dataclasses import replace
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphs.checks.outcome import Outcome
from sandbox.records import Part
from tabular.table import RowUnit

MAX_ROWS_FOR_UNIT = 200
_MONEY = re.compile(r"[$€£¥₹]|\b[A-Z]{3}\b")
_IN_BRACKETS = re.compile(r".+\[([^\[\]]{1,24})\]", re.DOTALL)


def unit_of(outcome: Outcome) -> str | None:
    """Of a value that is one number."""
    if outcome.result.type != "number":
        return None
    declared = _declared(outcome, outcome.result.parts[0].unit) if outcome.result.parts else None
    return _shared_unit(outcome) or declared


def parts_of(outcome: Outcome) -> list[Part]:
    return [
        replace(part, unit=_declared(outcome, part.unit) if part.type in ("number", "list") else None)
        for part in outcome.result.parts
    ]


def column_units(outcome: Outcome, table: dict[str, Any]) -> list[str | None]:
    cells = list(zip(*table["rows"], strict=True)) or [()] * len(table["columns"])
    figures = [[cell for cell in column if type(cell) in (int, float)] for column in cells]
    is_only_measure = sum(map(bool, figures)) == 1 and not outcome.result.parts
    units = []
    for name, own in zip(table["columns"], figures, strict=True):
        declared = _IN_BRACKETS.fullmatch(name)
        unit = _unit_of_column(outcome, name, own) or _declared(outcome, declared and declared[1])
        if unit is None and is_only_measure and not any(name in t.contents.columns for t in outcome.tables):
            unit = (
                _shared_unit(outcome, among=outcome.measures) if "sum" in outcome.facts.operations else None
            )
        units.append(unit if own else None)
    return units


def _shared_unit(outcome: Outcome, among: set[str] | None = None) -> str | None:
    """The unit that all the cells behind a number share, unless the program counted or rescaled them."""
    if outcome.facts.operations & {"scale", "count", "distinct", "statistic"}:
        return None
    filters = {comparison.column for comparison in outcome.facts.comparisons}
    units = set()
    for used in (used for used in outcome.result.used if not used.only_chose):
        known = outcome.table(used.table)
        rows = (row for first, last in used.rows or () for row in range(first, last + 1))
        row_units = {known.table.row_unit(row, used.frame) for row in islice(rows, MAX_ROWS_FOR_UNIT)}
        for name in used.value_columns or set(used.columns) - filters:
            column = known.contents.columns[name]
            for unit, scale in row_units or {RowUnit(None, None)} if among is None or name in among else ():
                units.add(" ".join(filter(None, (unit or column.unit, scale or column.scale))))
    return (units.pop() or None) if len(units) == 1 else None


def _unit_of_column(outcome: Outcome, name: str, figures: list[float]) -> str | None:
    """A column that keeps its name keeps its unit, if it holds its own cells, or their sums or averages."""
    holders = [outcome.table(table) for table, read in outcome.columns_by_table.items() if name in read]
    facts = outcome.facts
    if len(holders) != 1 or not figures or name in facts.reassigned or "statistic" in facts.operations:
        return None
    column, table = holders[0].contents.columns[name], holders[0].table
    if not (column.unit or column.scale):
        return None
    is_tested = any(comparison.column == name for comparison in facts.comparisons)
    if facts.operations & {"sum", "mean", "median", "group"}:
        is_kept = not (facts.operations & {"scale", "count", "distinct"} or is_tested)
    elif table.is_large or not facts.operations & {"scale", "count"}:
        is_kept = not facts.operations & {"scale", "count"}
    else:
        cells = pc.unique(table.data[name]).cast(pa.float64(), safe=False)
        is_kept = pc.all(pc.is_in(pa.array(map(float, figures), pa.float64()), cells)).as_py()
    return " ".join(filter(None, (column.unit, column.scale))) if is_kept else None


def _declared(outcome: Outcome, unit: str | None) -> str | None:
    """What a writer calls a figure's unit, unless the program or the cells say otherwise."""
    columns = [
        outcome.table(u.table).contents.columns[name] for u in outcome.result.used for name in u.value_columns
    ]
    if unit == "%":
        return unit if 100 in outcome.facts.numbers or any(column.unit == "%" for column in columns) else None
    scales = {column.scale for column in columns if column.unit == unit or column.unit is None} - {None}
    if unit and scales and _MONEY.fullmatch(unit):
        is_plain = len(scales) == 1 and not outcome.facts.numbers & {1e3, 1e6, 1e9}
        return _backed(outcome, f"{unit} {scales.pop()}") if is_plain else None
    return _backed(outcome, unit)


def _backed(outcome: Outcome, unit: str | None) -> str | None:
    """A writer may name a unit, but no currency of its own invention."""
    money = _MONEY.search(unit or "")
    if money is None:
        return unit or None
    texts = [outcome.question.text, outcome.question.context or ""]
    for known in outcome.tables:
        texts += [known.caption or "", *known.table.description.notes]
        for name, column in known.contents.columns.items():
            texts += [name, column.unit or "", *known.contents.column_profiles[name].frequent]
        rows = range(0 if known.table.is_large else min(known.table.data.num_rows, MAX_ROWS_FOR_UNIT))
        texts += [known.table.row_unit(row).unit or "" for row in rows]
    return unit if money[0].casefold() in " ".join(texts).casefold() else None
