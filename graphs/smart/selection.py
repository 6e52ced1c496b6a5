"""Checks a SELECT step against the real cells."""

import json
from collections.abc import Iterator
from typing import Any

from graphs.smart.calculator import figures_within, rounds_to, stated_number
from graphs.smart.sheet import Cell
from graphs.smart.trace import Step, read_literal
from graphs.smart.view import CELL_CHARACTERS, Finder, Item, View, figure
from tabular.words import fold

MAX_CELLS_IN_A_HINT = 12
_EVERYTHING = {"all", "*", ":", "...", "", "all rows", "all columns", "all_rows", "all_cols"}
_NOTHING = {"", "none", "null", "nan", "n a", "na", "empty", "blank", "missing"}


class UnknownLabel(LookupError):
    """The message is a hint for the model."""


def selected_cells(step: Step, view: View) -> list[Cell]:
    rows, columns = _labels(step.argument("rows?")), _labels(step.argument("cols?", "columns?"))
    try:
        return _cells(view, rows, columns)
    except UnknownLabel as error:
        # Models often swap the two, as the paper's own example does.
        try:
            return _cells(view, columns, rows)
        except UnknownLabel:
            raise error from None


def _labels(argument: str | None) -> list[str]:
    written = read_literal(argument or "")
    return [str(label) for label in (written if isinstance(written, list) else [written])]


def _cells(view: View, rows: list[str], columns: list[str]) -> list[Cell]:
    found_rows = _find(view.row_finder, rows, list(view.rows), "row")
    found_columns = _find(view.column_finder, columns, list(view.columns), "column")
    return [Cell(row, column) for row in found_rows for column in found_columns]


def _find(finder: Finder[Item], labels: list[str], everything: list[Item], kind: str) -> list[Item]:
    found: list[Item] = []
    for label in labels:
        items = finder.find(label) or (finder.find(f"row {label}") if label.isdecimal() else [])
        if not items and label.strip().lower() in _EVERYTHING:
            return everything
        if not items:
            nearest = json.dumps(finder.nearest(label), ensure_ascii=False)
            raise UnknownLabel(f"No {kind} is labelled {label[:200]!r}. The nearest labels are {nearest}.")
        found += items
    return list(dict.fromkeys(found)) if labels else everything


def misreading(step: Step, cells: list[Cell], view: View) -> str | None:
    """A hint, if the step's output holds a value that its cells don't."""
    output = read_literal(step.output)
    if isinstance(output, str) and stated_number(output) is None and len(cells) > 1:
        return None  # A summary in words states no value; any operand taken from it is checked later.
    for written, candidates in _claims(output, cells, view):
        if not any(_holds(view, cell, written) for cell in candidates):
            actual = "; ".join(_describe(view, cell) for cell in candidates[:MAX_CELLS_IN_A_HINT])
            return f"It gives {written[:100]}, but the table has: {actual}."
    return None


def _claims(output: Any, cells: list[Cell], view: View) -> Iterator[tuple[str, list[Cell]]]:
    """Each value in the output, with the cells that the keys above it leave."""
    if isinstance(output, dict):
        for key, inner in output.items():
            rows, columns = set(view.row_finder.find(key)), set(view.column_finder.find(key))
            keyed = [cell for cell in cells if cell.row in rows or cell.column in columns]
            yield from _claims(inner, keyed or cells, view)
    elif isinstance(output, list):
        for inner in output:
            yield from _claims(inner, cells, view)
    elif output is not None and fold(str(output)) not in _NOTHING:
        yield str(output), cells


def _holds(view: View, cell: Cell, written: str) -> bool:
    number, stated = view.sheet.number(cell), stated_number(written)
    if number is not None and stated and rounds_to(number, stated):
        return True
    texts = [view.labels.rows[cell.row], view.labels.columns.get(cell.column, ""), *cell.row.path]
    texts += [*view.sheet.columns.get(cell.column, ())]
    if number is None and stated and stated.value in figures_within(view.sheet.text(cell)):
        return True
    if number is None:
        texts += [view.sheet.text(cell), view.sheet.text(cell)[:CELL_CHARACTERS], str(view.sheet.value(cell))]
    elif stated is None and figure(number) in written:
        return True
    return fold(written) in map(fold, texts)


def _describe(view: View, cell: Cell) -> str:
    number = view.sheet.number(cell)
    value = repr(view.sheet.text(cell)[:CELL_CHARACTERS]) if number is None else figure(number)
    return f"{value} at ({view.labels.rows[cell.row]}, {view.labels.columns.get(cell.column, cell.column)})"
