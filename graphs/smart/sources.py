"""Finds where each operand in a trace comes from."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from graphs.links import LinkedQuestion
from graphs.smart.calculator import Calculator, figures_within, rounds_to, stated_number
from graphs.smart.sheet import Cell
from graphs.smart.terms import Given, Operation, Read, Term, addends
from graphs.smart.view import View
from graphs.words import figures_in
from tabular.words import contains_phrase, fold

PLAIN_CONSTANTS = {0, 1, 100}
# Invented as easily as any other figure, so they pass only where they scale something or are a bound.
FACTORS = {*range(2, 13), 0.5, 0.01, 24, 52, 60, 360, 365, 3600, *(10**power for power in range(3, 13))}
_SCALING = ("*", "/", "**", "round", "<", "<=", ">", ">=", "==", "!=")


class Unsourced(LookupError):
    """The message is a hint for the model."""


@dataclass(frozen=True)
class Source:
    term: Term
    step: int
    stated: Given | None = None
    """What the trace said that it came to, rightly or not."""


class Sources:
    def __init__(self, view: View, question: LinkedQuestion, calculator: Calculator) -> None:
        self._view, self._calculator = view, calculator
        self.results: list[Source] = []
        self.selected: list[Source] = []
        self._uses: Counter[int] = Counter()
        earlier = [text for turn in question.earlier for text in (turn.question, turn.answer)]
        notes = view.sheet.known.table.description.notes
        self._words = " ".join([question.text, *earlier, question.context or "", view.labels.caption, *notes])
        self._asked = set(figures_in(question.text))
        self._conversions = {n for gap in question.links[0].unit_gaps for n in (gap.factor, gap.offset)}

    def select(self, step: int, cells: list[Cell]) -> None:
        self.selected += [Source(Read(cell), step) for cell in cells]

    def trace_back(self, term: Term) -> Term:
        """The same expression, with each operand replaced by its source."""
        self._uses.clear()
        return self._traced(term, None)

    def _traced(self, term: Term, parent: Operation | None) -> Term:
        if isinstance(term, Given):
            return self._source_of(term, parent)
        assert isinstance(term, Operation)
        operands: list[Term] = []
        for operand in term.operands:
            many = self._step_outputs(operand) if term.operator in ("len", "sum", "min", "max") else []
            operands += many or [self._traced(operand, term)]
        return replace(term, operands=tuple(operands))

    def _step_outputs(self, term: Term) -> list[Term]:
        found = re.fullmatch(r"(?i)step_?(\d+)", term.written) if isinstance(term, Given) else None
        sources = (*self.selected, *self.results)
        return [source.term for source in sources if source.step == int(found[1])] if found else []

    def _source_of(self, given: Given, parent: Operation | None) -> Term:
        if len(outputs := self._step_outputs(given)) == 1:
            return outputs[0]
        if isinstance(given.value, str):
            return self._source_of_text(given, parent)
        number, scales = given.value, parent is not None and parent.operator in _SCALING
        if parent and given is parent.operands[-1] and _is_bookkeeping(given, parent):
            return given
        matches = self.matching(given)
        is_free = abs(number) in self._asked or number in PLAIN_CONSTANTS
        divides_by_a_cell = parent is not None and parent.operator == "/" and number != 100
        if matches and (divides_by_a_cell or not is_free or not all(self._uses[id(m)] for m in matches)):
            return self._least_used(matches)
        if is_free or abs(number) in self._numbers_in_words or (scales and number in FACTORS):
            return given
        if scales and any(
            math.isclose(number, 100 * n) or math.isclose(number * 100, n) for n in self._asked
        ):
            return given
        if any(rounds_to(factor, given) for factor in self._conversions):
            return given
        if loose := self.loosely_matching(given):
            return loose
        raise Unsourced(
            f"{given.written} is in no selected cell, earlier step, question or context. SELECT it first."
        )

    def _source_of_text(self, given: Given, parent: Operation | None) -> Term:
        text = str(given.value)
        matches = self.matching(given)
        is_asked = contains_phrase(fold(self._words), fold(text))
        if matches and not (is_asked and all(self._uses[id(match)] for match in matches)):
            return self._least_used(matches)
        if parent and parent.operator == "len":
            rows = set(self._view.row_finder.find(text))
            columns = set(self._view.column_finder.find(text))
            reads = [source.term for source in self.selected if isinstance(source.term, Read)]
            if named := [read for read in reads if read.cell.row in rows or read.cell.column in columns]:
                return self._least_used([*named])
        elif is_asked:
            return given
        if number := stated_number(text):
            return self._source_of(number, parent)
        raise Unsourced(f"{text[:100]!r} is in no selected cell, nor in the question. SELECT it first.")

    def matching(self, given: Given) -> list[Term]:
        """The results that are this value, latest first; failing those, the selected cells that are."""
        for sources in (self.results[::-1], sorted(self.selected, key=lambda source: -source.step)):
            found = [s.term for s in sources if s.stated == given or self._is(s.term, given)]
            if found:
                return found
        return []

    def loosely_matching(self, given: Given) -> Term | None:
        """A value that was rounded or lost its sign, a figure in a text, or the one such cell in view."""
        sources = (*self.results[::-1], *self.selected)
        numbers = [(s.term, v) for s in sources if isinstance(v := self._calculator.value(s.term), float)]
        for term, value in numbers:
            if rounds_to(value, given):
                return term
        for term, value in numbers:
            if rounds_to(-value, given):
                return Operation("abs" if value < 0 else "negative", (term,))
        for source in self.selected:
            text = self._calculator.value(source.term)
            if isinstance(text, str) and (span := figures_within(text).get(float(given.value))):
                return Operation("figure", (source.term, *(Given(float(end)) for end in span)))
        cells = self._cells_by_number.get(given.value, [])
        return Read(cells[0]) if len(cells) == 1 else None

    def _is(self, term: Term, given: Given) -> bool:
        value = self._calculator.value(term)
        if isinstance(value, str) and isinstance(given.value, str):
            return value == given.value or (fold(value) == fold(given.value) != "")
        if isinstance(value, float) and isinstance(given.value, float):
            return math.isclose(value, given.value, rel_tol=1e-12)
        return value is given.value

    def _least_used(self, terms: list[Term]) -> Term:
        """Equal cells are taken in turn, so that `5 + 5` cites both."""
        term = min(terms, key=lambda term: self._uses[id(term)])
        self._uses[id(term)] += 1
        return term

    @cached_property
    def _numbers_in_words(self) -> set[float]:
        labels = " ".join([*self._view.row_finder.labels.values(), *self._view.column_finder.labels.values()])
        years = re.findall(r"\b(?:19|20)\d\d\b", labels)
        return {*figures_within(self._words), *map(float, years)}

    @cached_property
    def _cells_by_number(self) -> dict[object, list[Cell]]:
        cells: dict[object, list[Cell]] = {}
        for cell in (Cell(row, column) for row in self._view.rows for column in self._view.columns):
            cells.setdefault(self._view.sheet.number(cell), []).append(cell)
        return cells


def _is_bookkeeping(given: Given, parent: Operation) -> bool:
    """The count under a mean, the 100 of a percentage, or a number of decimals: never a cell's value."""
    first = parent.operands[0]
    if parent.operator == "/":
        return given.value == len(addends(first)) > 1
    if parent.operator == "*":
        return given.value == 100 and isinstance(first, Operation)
    return parent.operator == "round" and len(parent.operands) == 2
