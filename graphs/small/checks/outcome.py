"""A run, beside the words of its question."""

from dataclasses import dataclass
from functools import cached_property

from graphs.checks.outcome import Outcome
from graphs.small.parsing import ParsedLinks, ParsedQuestion
from tabular.words import contains_phrase, fold, fold_all, header_words, stem

MAX_LABELLED_ROWS = 50


@dataclass(frozen=True)
class ParsedOutcome(Outcome):
    question: ParsedQuestion

    @property
    def compiled(self) -> bool:
        """The service wrote the program, from a trace or a query that has checks of its own."""
        return self.route in ("trace", "query")

    @property
    def searched(self) -> bool:
        """It is the query search's, which has weighed every word of the question."""
        return self.route == "query"

    @cached_property
    def links(self) -> list[ParsedLinks]:
        """Of the tables that the program read."""
        return [links for links in self.question.links if links.table in self.columns_by_table]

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
    def counts_rows(self) -> bool:
        """Whether "no row matches" is an answer to the question, and the program gives it so."""
        cues = self.question.cues
        asked = cues.counting or bool({"count", "share"} & set(cues.words))
        return asked and self.result.type in ("number", "boolean", "table") and not self.reads_figures

    def uses(self, folded: str) -> bool:
        return all(stem(word) in self.words_used for word in folded.split())

    def asks_for(self, literal: str | float) -> bool:
        """Whether the literal is the question's own, rather than the model's."""
        if not isinstance(literal, str):
            return literal in self.question.cues.numbers
        return contains_phrase(fold(self.question.text), fold(literal))

    @property
    def found_nothing(self) -> bool:
        result = self.result
        if result.failure:
            return result.failure.exception in ("IndexError", "ValueError", "KeyError")
        no_rows = result.value in (None, []) or (result.type == "table" and not result.value["rows"])
        return no_rows or any(used.rows == [] for used in result.used)
