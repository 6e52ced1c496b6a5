"""Works out how a trace's ANSWER follows from its steps."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from graphs.smart.calculator import Calculator, rounds_to, stated_number
from graphs.smart.sheet import Cell, Row
from graphs.smart.sources import Sources
from graphs.smart.terms import Given, Operation, Ranked, Read, Term, cells_of
from graphs.smart.trace import Step, read_literal
from graphs.smart.view import View
from tabular.words import fold

_TRUTHS = {"true": True, "yes": True, "supported": True, "false": False, "no": False, "refuted": False}


def truth_in(text: str) -> bool | None:
    return _TRUTHS.get(fold(text))


def written_answer(step: Step) -> list[str] | str:
    """The ANSWER's text, or its items."""
    text = step.argument("value", "answer", "result") or step.arguments
    if not text or re.fullmatch(r"(?i)step[_ ]?\d+", text):
        text = step.output
    written = read_literal(text)
    if isinstance(written, dict):
        written = list(written.values())
    return [str(item) for item in written] if isinstance(written, list) else str(written)


class Derivation:
    def __init__(self, view: View, sources: Sources, calculator: Calculator) -> None:
        self._view, self._sources, self._calculator = view, sources, calculator
        self.sorts: list[tuple[Term, ...]] = []

    def of(self, written: list[str] | str, *, as_list: bool) -> Term | None:
        """None where no step gives the answer."""
        if isinstance(written, str):
            term = self._of_item(written, [])
            if term or ", " not in written:
                return term
            written = re.split(r", (?:and )?", written)
        items: list[Term] = []
        for item in written:
            if (term := self._of_item(item, items)) is None:
                return None
            items.append(term)
        if len(items) == 1 and not as_list:
            return items[0]
        return Operation("list", tuple(items)) if items else None

    def _of_item(self, written: str, taken: list[Term]) -> Term | None:
        sources, truth = self._sources, truth_in(written)
        number = stated_number(written)
        if truth is not None and (tests := self._tests()):
            return next((test for test in tests if self._calculator.value(test) is truth), None)
        exact = sources.matching(Given(written)) or (sources.matching(number) if number else [])
        direct = next((term for term in exact if not any(term is other for other in taken)), None)
        if direct and not isinstance(direct, Read):
            return direct
        if (self.sorts or not direct) and (ranked := self._ranked_name(written)):
            return ranked
        if direct or not number:
            return direct or self._selected_label(written)
        if label := self._selected_label(written):
            return label
        for source in sources.results[::-1] if "%" in written else ():
            value = self._calculator.value(source.term)
            if isinstance(value, float) and not rounds_to(value, number) and rounds_to(value * 100, number):
                return Operation("*", (source.term, Given(100.0)))
        return sources.loosely_matching(number)

    def _tests(self) -> list[Term]:
        """What the comparisons in the trace come to: one alone, or all of several together."""
        results = [source.term for source in self._sources.results]
        tests = [term for term in results if isinstance(self._calculator.value(term), bool)]
        return [Operation("and", tuple(tests))] if len(tests) > 1 else tests

    def contradicts(self, written: list[str] | str) -> bool:
        """Whether a yes or no goes against the trace's only comparison."""
        tests = [s for s in self._sources.results if isinstance(self._calculator.value(s.term), bool)]
        return isinstance(written, str) and truth_in(written) is not None and len(tests) == 1

    def _selected_label(self, written: str) -> Term | None:
        """A label cell that the trace read. A label that it only used to select a row is no finding."""
        rows = self._view.row_finder.find(written)
        reads = [source.term for source in self._sources.selected if isinstance(source.term, Read)]
        labels = [r for r in reads if r.cell.row in rows and r.cell.column in self._view.sheet.label_columns]
        return next((read for read in labels[::-1] if self._view.sheet.text(read.cell)), None)

    def _ranked_name(self, written: str) -> Ranked | None:
        """The answer as the name of whatever holds a place among the values that were compared."""
        for among, was_sorted in self._comparisons():
            found = self._named_row(written, among) or self._named_column(written, among)
            if not found:
                continue
            index, names = found
            values = [self._calculator.value(term) for term in among]
            below = sum(value < values[index] for value in values)
            above = sum(value > values[index] for value in values)
            if was_sorted or not below or not above:
                return Ranked(among, below if below < above else -1 - above, names)
        return None

    def _comparisons(self) -> Iterator[tuple[tuple[Term, ...], bool]]:
        for among in self.sorts[::-1]:
            yield among, True
        if self.sorts:
            return
        results = [source.term for source in self._sources.results]
        last = results[-1] if results else None
        if isinstance(last, Operation) and last.operator in ("<", ">", "<=", ">=", "max", "min", "-"):
            yield last.operands, False
        for terms in (results, [source.term for source in self._sources.selected]):
            numbers = [term for term in terms if isinstance(self._calculator.value(term), float)]
            if len(numbers) > 1:
                yield tuple(numbers), False
                return

    def _named_row(self, written: str, among: Sequence[Term]) -> tuple[int, tuple[Term, ...]] | None:
        sheet = self._view.sheet
        own = [{cell.row for cell in cells_of(term)} for term in among]
        rows: list[Row] = [next(iter(found)) for found in _apart(own)]
        if len(set(rows)) < len(among):
            return None
        labelled, folded = self._view.row_finder.find(written), fold(written)
        for column in (*sheet.label_columns[::-1], *self._view.columns):
            texts = [sheet.text(Cell(row, column)) for row in rows]
            hits = [index for index, text in enumerate(texts) if fold(text) == folded != ""]
            if len(hits) == 1:
                return hits[0], tuple(Read(Cell(row, column)) for row in rows)
        hits = [index for index, row in enumerate(rows) if row in labelled]
        if len(hits) != 1:
            return None
        for column in sheet.label_columns[::-1]:
            texts = [sheet.text(Cell(row, column)) for row in rows]
            if texts[hits[0]] and texts.count(texts[hits[0]]) == 1:
                return hits[0], tuple(Read(Cell(row, column)) for row in rows)
        return None

    def _named_column(self, written: str, among: Sequence[Term]) -> tuple[int, tuple[Term, ...]] | None:
        own = [{cell.column for cell in cells_of(term)} for term in among]
        columns: list[str] = [next(iter(found)) for found in _apart(own)]
        labelled = self._view.column_finder.find(written)
        hits = [index for index, column in enumerate(columns) if column in labelled]
        if len(set(columns)) < len(among) or len(hits) != 1:
            return None
        paths = [self._view.sheet.columns.get(column, (column,)) for column in columns]
        names = [" ".join(level for level in path if not all(level in p for p in paths)) for path in paths]
        names = [name or path[-1] for name, path in zip(names, paths, strict=True)]
        return hits[0], tuple(map(Given, names if len(set(names)) == len(names) else columns))


def _apart(groups: list[set[Any]]) -> list[set[Any]]:
    """What each group alone holds, where that is one thing: a share's own row, without the total's."""
    shared = set.intersection(*groups) if groups else set()
    return [group - shared for group in groups if len(group - shared) == 1]
