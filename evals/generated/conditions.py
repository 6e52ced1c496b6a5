"""Conditions on rows: drawn at random, tested on cells, and written as pandas. They have no wording."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from evals.generated.tables import Column

COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    ">=": operator.ge,
    "<=": operator.le,
}


class Unsuitable(Exception):
    """This draw has a tie or two readings, or needs something that the table lacks. Draw again."""


@dataclass(frozen=True)
class Condition:
    column: Column
    test: str
    """One of COMPARISONS, or `either`, `between` or `month`. A date is compared by its year."""
    values: tuple[Any, ...]
    """For `month`, its number, and then its year if the table has several."""

    def rows(self) -> set[int]:
        cells = self.column.cells if self.test == "month" else self.column.years()
        return {row for row, cell in enumerate(cells) if self._holds(cell)}

    def _holds(self, cell: Any) -> bool:
        match self.test:
            case "either":
                return cell in self.values
            case "between":
                return bool(self.values[0] <= cell <= self.values[1])
            case "month":
                return (cell.month, cell.year)[: len(self.values)] == self.values
        return bool(COMPARISONS[self.test](cell, self.values[0]))

    def code(self) -> str:
        column, first = self.column.code(), self.values[0]
        if self.test == "month":
            month = f"({column}.dt.month == {first})"
            return f"({month} & ({column}.dt.year == {self.values[1]}))" if self.values[1:] else month
        if self.column.kind == "date":
            column += ".dt.year"
        if isinstance(first, bool):
            return column if first else f"(~{column})"
        if self.test == "either":
            return f"{column}.isin({list(self.values)!r})"
        if self.test == "between":
            return f"{column}.between{self.values!r}"
        return f"({column} {self.test} {first!r})"


def mask_code(conditions: Sequence[Condition]) -> str:
    if len(conditions) > 1:
        return " & ".join(condition.code() for condition in conditions)
    code = conditions[0].code()
    return code[1:-1] if code.startswith("(") else code


def draw_condition(column: Column, rng: Random) -> Condition:
    if column.kind == "flag":
        return Condition(column, "==", (column.flag_cells[rng.random() < 0.35],))
    if column.kind == "category":
        values = sorted(set(column.cells))
        test = rng.choices(["==", "!=", "either"], [7, 1.5, 1.5])[0]
        return Condition(column, test, tuple(pick(values, 2 if test == "either" else 1, rng)))
    if column.kind == "number":
        return _on_number(column, rng)
    years = sorted(set(column.years()))
    if column.kind == "date" and (len(years) == 1 or rng.random() < 0.2):
        day = rng.choice(column.cells)
        return Condition(column, "month", (day.month,) if len(years) == 1 else (day.month, day.year))
    test = rng.choices(["==", "<", ">", ">=", "between"], [5, 2, 2, 1, 1])[0]
    return Condition(column, test, tuple(sorted(pick(years, 2 if test == "between" else 1, rng))))


def _on_number(column: Column, rng: Random) -> Condition:
    test = rng.choices([">", "<", ">=", "<=", "between", "=="], [8, 6, 3, 3, 2, 1])[0]
    if test == "between":
        low, high = sorted(round_figure(cell, rng) for cell in rng.sample(column.cells, 2))
        # People differ on whether "between" takes in its ends.
        if low == high or low in column.cells or high in column.cells:
            raise Unsuitable
        return Condition(column, test, (low, high))
    cell = rng.choice(column.cells)
    return Condition(column, test, (cell if test == "==" else round_figure(cell, rng),))


def sweeping_condition(column: Column, rows: set[int], holds: bool, rng: Random) -> Condition:
    """A comparison that all of these rows meet, or none of them."""
    cells = [column.cells[row] for row in rows]
    above = rng.random() < 0.5
    edge, outwards = (min(cells), -1) if above == holds else (max(cells), 1)
    bound = round_figure(edge + outwards * (max(cells) - min(cells)) * rng.uniform(0.02, 0.15), rng)
    if column.attribute.step >= 1:
        bound = math.ceil(bound) if outwards > 0 else math.floor(bound)
    if bound <= 0 <= column.attribute.span[0]:
        raise Unsuitable
    return Condition(column, (">" if above else "<") + rng.choice(["", "", "="]), (bound,))


def absent_value(column: Column, rng: Random) -> Any:
    """A category or year that would suit the column but is not in it."""
    if column.kind == "category":
        present = {cell.lower() for cell in column.cells}
        value = rng.choice([value for value in column.attribute.values if value.lower() not in present])
        return value[0].upper() + value[1:] if column.cells[0][0].isupper() else value
    years = column.years()
    return rng.choice([year for year in range(min(years) - 3, max(years) + 3) if year not in years])


def round_figure(number: float, rng: Random) -> float:
    """A number near this one, such as a person would say."""
    if not number:
        return 0
    rounded = round(number, min(1, rng.choice([0, 1, 1]) - math.floor(math.log10(abs(number)))))
    return int(rounded) if rounded == int(rounded) else rounded


def pick(choices: Sequence[Any], count: int, rng: Random) -> list[Any]:
    if len(choices) < count:
        raise Unsuitable
    return rng.sample(choices, count)
