"""The units of a run's figures, as far as the cells behind them and the program show."""

import re
from dataclasses import replace
from itertools import islice
from typing import Any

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
    declared = _backed(outcome, outcome.result.parts[0].unit) if outcome.result.parts else None
    return _shared_unit(outcome) or declared


def parts_of(outcome: Outcome) -> list[Part]:
    return [
        replace(part, unit=_backed(outcome, part.unit) if part.type in ("number", "list") else None)
        for part in outcome.result.parts
    ]


def column_units(outcome: Outcome, table: dict[str, Any]) -> list[str | None]:
    cells = list(zip(*table["rows"], strict=True)) or [()] * len(table["columns"])
    figures = [[cell for cell in column if type(cell) in (int, float)] for column in cells]
    is_only_measure = sum(map(bool, figures)) == 1 and not outcome.result.parts
    units = []
    for name, own in zip(table["columns"], figures, strict=True):
        declared = _IN_BRACKETS.fullmatch(name)
        unit = _unit_of_column(outcome, name, own) or _backed(outcome, declared and declared[1])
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
    for used in outcome.result.used:
        known = outcome.table(used.table)
        rows = (row for first, last in used.rows or () for row in range(first, last + 1))
        row_units = {known.table.row_unit(row, used.frame) for row in islice(rows, MAX_ROWS_FOR_UNIT)}
        for name in used.value_columns or set(used.columns) - filters:
            column = known.contents.columns[name]
            for unit, scale in row_units or {RowUnit(None, None)} if among is None or name in among else ():
                units.add(" ".join(filter(None, (unit or column.unit, scale or column.scale))))
    return (units.pop() or None) if len(units) == 1 else None


def _unit_of_column(outcome: Outcome, name: str, figures: list[float]) -> str | None:
    """A column that keeps its name keeps its unit, unless it may now hold counts, shares or the like."""
    holders = [outcome.table(table) for table, read in outcome.columns_by_table.items() if name in read]
    operations = outcome.facts.operations
    if len(holders) != 1 or not figures or name in outcome.facts.reassigned:
        return None
    column, profile = holders[0].contents.columns[name], holders[0].contents.column_profiles[name]
    if operations & {"scale", "count", "distinct", "statistic"}:
        low, high = profile.minimum, profile.maximum
        if operations & {"group", "statistic"} or isinstance(low, str | None) or isinstance(high, str | None):
            return None
        if not low <= min(figures) <= max(figures) <= high:
            return None
    return " ".join(filter(None, (column.unit, column.scale))) or None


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
