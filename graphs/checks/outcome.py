"""A program's run, with everything that the checks need to know about it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphs.candidate import Check, Program
from graphs.coding.facts import Comparison, Facts
from graphs.known_table import KnownTable, cited_rows
from graphs.links import LinkedQuestion
from graphs.question import Method
from sandbox.records import CellsUsed, RunResult
from tabular.words import clipped


@dataclass(frozen=True)
class Outcome:
    question: LinkedQuestion
    tables: list[KnownTable]
    method: Method
    route: str
    written: str
    """The program before the service mended it."""
    program: Program
    facts: Facts
    result: RunResult
    schema_only: bool = False
    other_match: Any = None
    """What another matching row gives, where the program took the first and the two differ."""
    unsure: str | None = None
    """What its writer would ask back, unless the other reading was found to give the same."""
    other_reading: "Outcome | None" = None
    further_checks: tuple[Check, ...] = ()
    """Those that only a large table needs."""

    def table(self, name: str) -> KnownTable:
        return next(table for table in self.tables if table.name == name)

    @cached_property
    def columns_by_table(self) -> dict[str, set[str]]:
        columns: dict[str, set[str]] = {}
        for used in self.result.used:
            columns.setdefault(used.table, set()).update(used.columns)
        return columns

    @property
    def reads_table(self) -> bool:
        return self.result.reads_cells and self.facts.from_table

    @cached_property
    def measures(self) -> set[str]:
        """The columns of numbers behind the value, apart from those that chose its rows."""
        filters = {comparison.column for comparison in self.facts.comparisons}
        return {
            name
            for used in self.result.used
            for name in used.value_columns
            if self.table(used.table).contents.columns[name].type == "number" and name not in filters
        }

    @property
    def reads_figures(self) -> bool:
        """Whether the value comes from numbers in cells, rather than from counting rows."""
        return "count" not in self.facts.operations and bool(self.measures)

    @property
    def read_only_empty_cells(self) -> bool:
        """Whether some sum or lookup found its rows, and nothing in them."""
        return (
            self.result.type == "number"
            and self.reads_figures
            and any(
                all(self._are_empty(used, name) for name in used.value_columns)
                for used in self.result.used
                if used.rows and used.value_columns
            )
        )

    def _are_empty(self, used: CellsUsed, name: str) -> bool:
        cells = self.table(used.table).table.frame(used.frame)[name]
        rows = cited_rows(used.rows or [])
        # The first cell nearly always settles it, without a read of the rest.
        return all(cells.take(some).null_count == len(some) for some in (rows[:1], rows))

    @cached_property
    def stray_literals(self) -> list[Comparison]:
        """Tests for equality with a text that no cell of the column holds."""
        return [
            comparison
            for comparison in self.facts.comparisons
            if comparison.operator in ("==", "!=")
            and isinstance(comparison.literal, str)
            and self._matches_no_cell(comparison)
        ]

    def describe_stray(self, stray: Comparison) -> str:
        profiles = (known.contents.column_profiles.get(stray.column) for known in self.tables)
        examples = [clipped(cell, 40) for cell in next(filter(None, profiles)).frequent[:6]]
        return f"No cell of {stray.column!r} is {stray.literal!r}. It holds values such as {examples}."

    def _matches_no_cell(self, comparison: Comparison) -> bool:
        holders = [
            known.table
            for known in self.tables
            if (column := known.contents.columns.get(comparison.column)) and column.type in ("text", "mixed")
        ]
        try:
            return bool(holders) and not any(
                _holds(piece, comparison)
                for table in holders
                for frame in (table.data, table.totals)
                for piece in frame[comparison.column].iterchunks()
            )
        except pa.ArrowException:
            return False


def _holds(cells: pa.Array, comparison: Comparison) -> bool:
    literal = str(comparison.literal)
    if comparison.loose:
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(pc.unique(cells).cast(pa.large_string())))
        literal = literal.strip().lower()
    return bool(pc.any(pc.equal(cells, literal)).as_py())
