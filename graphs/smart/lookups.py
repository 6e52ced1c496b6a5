"""Writes the pandas that reaches given rows: by label where labels tell them apart, else by position."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from graphs.links import LinkedQuestion
from graphs.smart.sheet import Cell, Row, Sheet, figure_in, named_conditions
from graphs.words import figures_in
from tabular.table import Frame

MAX_CONDITIONS = 8
_FUNCTIONS = {"==": "equal", ">": "greater", ">=": "greater_equal", "<": "less", "<=": "less_equal"}


class Unreachable(LookupError):
    """No program can read the cell."""


class Condition(NamedTuple):
    column: str
    operator: str
    literal: str | float | None


class Lookups:
    def __init__(self, sheet: Sheet, question: LinkedQuestion, *, is_first_table: bool) -> None:
        self._sheet, self._question, self._is_first_table = sheet, question, is_first_table
        self._matches: dict[tuple[Frame, Condition], set[int]] = {}

    def frame(self, frame: Frame) -> str:
        if self._is_first_table:
            return frame
        if frame == "totals":
            raise Unreachable("Only the first table's total rows have a name in a program.")
        return f"tables[{self._sheet.known.name!r}]"

    def cell(self, cell: Cell) -> str:
        row, column = cell
        if row.frame == "totals" and not self._is_first_table:
            return self._total_from_parts(cell)
        frame, mask = self.frame(row.frame), self.mask([row], avoiding=column)
        code = (
            f"{frame}.loc[{mask}, {column!r}].item()" if mask else f"{frame}[{column!r}].iloc[{row.position}]"
        )
        value = self._sheet.value(cell)
        if not isinstance(value, str) or (number := self._sheet.number(cell)) is None:
            return code
        signs = dict.fromkeys(sign for sign in value if sign not in "0123456789.")
        code += "".join(f".replace({sign!r}, '')" for sign in signs)
        return f"{'-' if number < 0 else ''}float({code})"

    def column(self, rows: Sequence[Row], column: str) -> str:
        """These rows of one column of one frame, as a Series."""
        frame = self.frame(rows[0].frame)
        if len(rows) == self._sheet.known.table.frame(rows[0].frame).num_rows:
            return f"{frame}[{column!r}]"
        if mask := self.mask(rows):
            return f"{frame}.loc[{mask}, {column!r}]"
        return f"{frame}[{column!r}].iloc[{sorted(row.position for row in rows)}]"

    def mask(self, rows: Sequence[Row], avoiding: str | None = None) -> str | None:
        """A test that these rows of one frame meet, and no others."""
        frame, wanted = rows[0].frame, {row.position for row in rows}
        for conditions in self._descriptions(rows, avoiding):
            if conditions and set.intersection(*(self._matching(frame, c) for c in conditions)) == wanted:
                return self._code(frame, conditions)
        shared = [condition for condition in self._shared_labels(rows) if condition.literal is not None]
        for column in self._naming_columns if len(rows) > 1 else ():
            values = list(dict.fromkeys(self._sheet.value(Cell(row, column)) for row in rows))
            if not all(map(_is_literal, values)):
                continue
            listed = set().union(*(self._matching(frame, Condition(column, "==", v)) for v in values))
            if listed.intersection(*(self._matching(frame, c) for c in shared)) == wanted:
                return self._code(frame, shared, f"{self.frame(frame)}[{column!r}].isin({values!r})")
        return None

    def _descriptions(self, rows: Sequence[Row], avoiding: str | None) -> Iterator[list[Condition]]:
        """The question's own conditions say best why these rows were taken; a lookup's labels do as well."""
        frame, wanted = rows[0].frame, {row.position for row in rows}
        labels = self._shared_labels(rows)
        filled = [condition for condition in labels if condition.literal is not None]
        asked = [c for c in self._asked if c.column != avoiding and wanted <= self._matching(frame, c)]
        equal = [condition for condition in asked if condition.operator == "=="][:MAX_CONDITIONS]
        bounds = [condition for condition in asked if condition.operator != "=="][:MAX_CONDITIONS]
        if any(condition.column not in self._sheet.label_columns for condition in equal):
            yield equal
        if avoiding not in self._sheet.label_columns:
            yield from (filled, labels)
        for count in (1, 2):
            yield from ([*equal, *chosen] for chosen in combinations(bounds, count))
        yield from (filled, labels, list(dict.fromkeys([*labels, *equal])))
        for column in self._naming_columns if len(rows) == 1 else ():
            if column != avoiding and _is_literal(value := self._sheet.value(Cell(rows[0], column))):
                yield [Condition(column, "==", value)]

    def _shared_labels(self, rows: Sequence[Row]) -> list[Condition]:
        conditions = []
        for column in self._sheet.label_columns:
            first, *others = (self._sheet.value(Cell(row, column)) for row in rows)
            if (first is None or _is_literal(first)) and all(other == first for other in others):
                conditions.append(Condition(column, "==", first))
        return conditions

    @cached_property
    def _asked(self) -> list[Condition]:
        conditions = [Condition(name, "==", v) for name, v in named_conditions(self._sheet, self._question)]
        columns = self._sheet.known.contents.columns
        linked = [link.column for link in self._question.links_to(self._sheet.known.name).columns[:3]]
        return conditions + [
            Condition(column, operator, int(number) if number.is_integer() else number)
            for column in linked
            if columns[column].type == "number"
            for operator in (">", "<", ">=", "<=")
            for number in figures_in(self._question.text)[:4]
        ]

    @cached_property
    def _naming_columns(self) -> list[str]:
        columns = self._sheet.known.contents.columns
        texts = [name for name in self._sheet.columns if columns[name].type == "text"]
        return [*self._sheet.label_columns[::-1], *texts[:2]]

    def _matching(self, frame: Frame, condition: Condition) -> set[int]:
        if (frame, condition) not in self._matches:
            column, operator, literal = condition
            found = self._sheet.positions_where(frame, column, _FUNCTIONS[operator], literal)
            self._matches[frame, condition] = found
        return self._matches[frame, condition]

    def _code(self, frame: Frame, conditions: Sequence[Condition], *more: str) -> str:
        name = self.frame(frame)
        tests = [
            f"{name}[{column!r}]" + (".isna()" if literal is None else f" {operator} {literal!r}")
            for column, operator, literal in conditions
        ]
        tests += more
        return tests[0] if len(tests) == 1 else " & ".join(f"({test})" for test in tests)

    def _total_from_parts(self, cell: Cell) -> str:
        """A later table's total, where the rows that it stands for add up to it exactly."""
        sheet, total = self._sheet, self._sheet.number(cell)
        above = sheet.rows[: sheet.rows.index(cell.row)]
        start = max((index + 1 for index, row in enumerate(above) if row.frame == "totals"), default=0)
        is_numeric = sheet.known.contents.columns[cell.column].type == "number"
        for span in (above[start:], sheet.rows) if is_numeric and total is not None else ():
            parts = [row for row in span if row.role == "data"]
            added = math.fsum(sheet.number(Cell(row, cell.column)) or 0 for row in parts)
            if parts and math.isclose(added, total or 0, rel_tol=1e-12):
                return f"{self.column(parts, cell.column)}.sum()"
        raise Unreachable("The total is not the exact sum of rows that a program can read.")


def _is_literal(value: object) -> bool:
    if isinstance(value, float):
        return figure_in(repr(value)) is not None
    return isinstance(value, str | int)
