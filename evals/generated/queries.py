"""A question's meaning while it is drawn: the columns, rows and conditions in it, without words."""

from dataclasses import dataclass, field
from random import Random
from typing import Any

import pandas as pd

from evals.generated.conditions import Condition, Unsuitable, draw_condition, mask_code, pick
from evals.generated.tables import Column, Sheet

METHODS = {"total": "sum", "average": "mean", "median": "median", "maximum": "max", "minimum": "min"}


@dataclass
class Query:
    """The kinds fill this in as they write a program, and a language then puts it into words."""

    sheet: Sheet
    rng: Random
    lacking: Column | None = None
    """A hidden column, to be used at the first chance."""
    truth: bool = True
    """What the answer to a yes/no question should be."""
    high: bool = True
    used: list[Column] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    measure: Column | None = None
    """The number or date that is ranked, added up or compared."""
    subject: Column | None = None
    """The column that is asked for or grouped by."""
    names: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    statistic: str = ""
    size: int = 0
    comparison: tuple[str, float] | None = None

    def column(self, *kinds: str, adds: bool = False) -> Column:
        choices = [
            column
            for column in [*self.sheet.shown, *filter(None, [self.lacking])]
            if column.kind in kinds and column not in self.used and (column.attribute.adds or not adds)
        ]
        column: Column = self.lacking if self.lacking in choices else pick(choices, 1, self.rng)[0]
        self.used.append(column)
        return column

    def number(self, *statistics: str) -> Column:
        """Draws the measure, and one of these statistics to take of it."""
        self.statistic = self.rng.choice(statistics or [""])
        self.measure = self.column("number", adds=self.statistic == "total")
        return self.measure

    def category(self) -> Column:
        self.subject = self.column("category")
        return self.subject

    def name_rows(self, count: int) -> list[int]:
        rows = pick(sorted(self.rows()), count, self.rng)
        self.names = [self.sheet.names.cells[row] for row in rows]
        return rows

    def add_condition(self) -> None:
        kinds = ["number", "date", "year", "flag", "category"]
        # Categories are what people filter by most.
        free = any(column.kind == "category" and column not in self.used for column in self.sheet.shown)
        column = self.column(*(["category"] if free and self.rng.random() < 0.3 else kinds))
        self.conditions.append(draw_condition(column, self.rng))

    def narrow(self, odds: tuple[float, ...] = (5, 4, 1), least: int = 2) -> None:
        """Adds no, one or two conditions by these odds. Each must matter, and `least` rows must be left."""
        for _ in range(self.rng.choices(range(len(odds)), odds)[0]):
            before = self.rows()
            self.add_condition()
            after = self.rows()
            if after == before or (len(self.conditions) > 1 and after == self.conditions[-1].rows()):
                raise Unsuitable
        if len(self.rows()) < least:
            raise Unsuitable

    def rows(self) -> set[int]:
        return set(range(len(self.sheet.frame))).intersection(*(each.rows() for each in self.conditions))

    def cells(self, column: Column) -> list[Any]:
        return [column.cells[row] for row in sorted(self.rows())]

    def frame_code(self) -> str:
        return f"df[{mask_code(self.conditions)}]" if self.conditions else "df"

    def series_code(self, column: Column, conditions: list[Condition] | None = None) -> str:
        conditions = self.conditions if conditions is None else conditions
        return f"df.loc[{mask_code(conditions)}, {column.header!r}]" if conditions else column.code()

    def cell_code(self, name: str, column: Column) -> str:
        return self.series_code(column, [Condition(self.sheet.names, "==", (name,))]) + ".iloc[0]"

    def evaluate(self, program: str) -> Any:
        # Programs are put together in this package from its own words, never from input.
        return eval(program, {"df": self.sheet.frame, "pd": pd})
