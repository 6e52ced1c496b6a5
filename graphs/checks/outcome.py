"""A program's run, with everything that the checks need to know about it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphs.coding.facts import Comparison, Facts
from graphs.known_table import KnownTable
from graphs.language.cues import read_numbers
from graphs.question import Question
from graphs.study import Study, TableLinks
from sandbox.records import RunResult
from tabular.words import contains_phrase, fold, fold_all, header_words, stem

MAX_LABELLED_ROWS = 50
PLAIN_CONSTANTS = {0, 1, 2, 100, 1000}


@dataclass(frozen=True)
class Outcome:
    question: Question
    study: Study
    tables: list[KnownTable]
    facts: Facts
    result: RunResult
    written: str
    """The program before the service mended it."""
    other_match: Any
    """What another matching row gives, where the program took the first and the two differ."""
    small_model: bool
    compiled: bool
    """The service wrote the program, from a trace or a query that has checks of its own."""
    searched: bool
    """It is the query search's, which has weighed every word of the question."""
    schema_only: bool

    def table(self, name: str) -> KnownTable:
        return next(table for table in self.tables if table.name == name)

    @cached_property
    def columns_by_table(self) -> dict[str, set[str]]:
        columns: dict[str, set[str]] = {}
        for used in self.result.used:
            columns.setdefault(used.table, set()).update(used.columns)
        return columns

    @cached_property
    def links(self) -> list[TableLinks]:
        """Of the tables that the program read."""
        return [links for links in self.study.tables if links.table in self.columns_by_table]

    @cached_property
    def words_used(self) -> set[str]:
        """The stems in the program's strings, in the headers that it read and in the labels of its rows."""
        names = [name for columns in self.columns_by_table.values() for name in columns]
        texts = fold_all([*self.facts.strings, *names, *self._row_labels])
        return {stem(word) for words in (*header_words(names), *map(str.split, texts)) for word in words}

    @property
    def _row_labels(self) -> set[str]:
        """The labels that all the rows of one lookup share, since it may pick them by position."""
        labels: set[str] = set()
        for used in self.result.used:
            if used.rows and sum(last - first + 1 for first, last in used.rows) <= MAX_LABELLED_ROWS:
                table = self.table(used.table).table
                rows = (row for first, last in used.rows for row in range(first, last + 1))
                labels |= set.intersection(*(set(table.row_path(row, used.frame)) for row in rows))
        return labels

    @property
    def reads_table(self) -> bool:
        return bool(self.result.used) and self.facts.from_table

    @property
    def computes_from_context(self) -> bool:
        """Whether the program works on figures that all stand in the question's context, as in a filing."""
        figures = self.facts.numbers - PLAIN_CONSTANTS
        given = read_numbers(f"{self.question.context or ''} {self.question.text}")
        return (
            bool(self.question.context)
            and len(figures) > 1
            and set(map(abs, figures)) <= set(map(abs, given))
        )

    @property
    def reads_figures(self) -> bool:
        """Whether the value comes from numbers in cells, rather than from counting rows."""
        return "count" not in self.facts.operations and any(
            self.table(used.table).contents.columns[name].type == "number"
            and name not in {comparison.column for comparison in self.facts.comparisons}
            for used in self.result.used
            for name in used.value_columns
        )

    @property
    def counts_rows(self) -> bool:
        """Whether "no row matches" is an answer to the question, and the program gives it so."""
        cues = self.study.cues
        asked = cues.counting or bool({"count", "share"} & set(cues.words))
        return asked and self.result.type in ("number", "boolean", "table") and not self.reads_figures

    @property
    def read_only_empty_cells(self) -> bool:
        """Whether some sum or lookup found its rows, and nothing in them."""
        return (
            not self.study.cues.about_gaps
            and "count" not in self.facts.operations
            and self.result.type == "number"
            and any(
                all(
                    self.table(used.table).table.frame(used.frame)[name][first : last + 1].null_count
                    > last - first
                    for name in used.value_columns
                    for first, last in used.rows
                )
                for used in self.result.used
                if used.rows and used.value_columns and self.reads_figures
            )
        )

    def uses(self, folded: str) -> bool:
        return all(stem(word) in self.words_used for word in folded.split())

    def asks_for(self, literal: str | float) -> bool:
        """Whether the literal is the question's own, rather than the model's."""
        if not isinstance(literal, str):
            return literal in self.study.cues.numbers
        return contains_phrase(fold(self.question.text), fold(literal))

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

    @property
    def found_nothing(self) -> bool:
        result = self.result
        if result.failure:
            return result.failure.exception in ("IndexError", "ValueError", "KeyError")
        no_rows = result.value in (None, []) or (result.type == "table" and not result.value["rows"])
        return no_rows or any(used.rows == [] for used in result.used)


def _holds(cells: pa.Array, comparison: Comparison) -> bool:
    literal = str(comparison.literal)
    if comparison.loose:
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(pc.unique(cells).cast(pa.large_string())))
        literal = literal.strip().lower()
    return bool(pc.any(pc.equal(cells, literal)).as_py())
