"""Checks a trace step by step, and finds the earliest step that fails."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from graphs.links import LinkedQuestion
from graphs.smart.answers import Derivation, truth_in, written_answer
from graphs.smart.calculator import (
    Calculator,
    Miscalculation,
    read_expression,
    rounds_to,
    split_equation,
    stated_number,
)
from graphs.smart.selection import UnknownLabel, misreading, selected_cells
from graphs.smart.sheet import Cell, figure_in
from graphs.smart.sources import Source, Sources, Unsourced
from graphs.smart.terms import Given, Operation, Ranked, Read, Term
from graphs.smart.trace import Step, read_literal
from graphs.smart.view import View, figure
from tabular.words import contains_phrase, fold


@dataclass(frozen=True)
class Fault:
    step: int
    hint: str

    def __str__(self) -> str:
        return f"Step {self.step}: {self.hint}"


@dataclass(frozen=True)
class Review:
    fault: Fault | None
    """The earliest."""
    term: Term | None
    """How the answer comes from the cells; None where it was only stated or inferred."""
    selected: tuple[Cell, ...] = ()


def review_trace(
    steps: Sequence[Step], view: View, question: LinkedQuestion, *, grounding: bool = True
) -> Review:
    """Without `grounding`, only what the paper checks is a fault: the format, arithmetic and sorting."""
    return _Verifier(view, question, grounding).review(steps)


class _Verifier:
    def __init__(self, view: View, question: LinkedQuestion, grounding: bool) -> None:
        self._view, self._question, self._grounding = view, question, grounding
        self._calculator = Calculator(view.sheet)
        self._sources = Sources(view, question, self._calculator)
        self._derivation = Derivation(view, self._sources, self._calculator)
        self._faults: list[Fault] = []
        self._inferences: list[str] = []
        self._is_grounded = True

    def review(self, steps: Sequence[Step]) -> Review:
        term = None
        for step in steps:
            try:
                if step.action == "ANSWER":
                    term = self._answer(step)
                elif step.action == "INFER":
                    self._inferences.append(f"{step.description} {step.output}")
                else:
                    {"SELECT": self._select, "COMPUTE": self._compute, "SORT": self._sort}[step.action](step)
            except (UnknownLabel, Unsourced) as error:
                self._ungrounded(step, str(error))
            except Miscalculation as error:
                self._is_grounded = False
                self._faults.append(Fault(step.number, str(error)))
        if not steps:
            self._faults.append(Fault(1, "The reply holds no steps in the required form."))
        elif steps[-1].action != "ANSWER":
            self._faults.append(Fault(steps[-1].number + 1, "The trace stops before its ANSWER. Finish it."))
        cells = [source.term.cell for source in self._sources.selected if isinstance(source.term, Read)]
        return Review(next(iter(self._faults), None), term if self._is_grounded else None, tuple(cells))

    def _ungrounded(self, step: Step, hint: str) -> None:
        self._is_grounded = False
        if self._grounding:
            self._faults.append(Fault(step.number, hint))

    def _select(self, step: Step) -> None:
        cells = selected_cells(step, self._view)
        self._sources.select(step.number, cells)
        if hint := misreading(step, cells, self._view):
            self._ungrounded(step, hint)

    def _compute(self, step: Step) -> None:
        text, result = _equation(step)
        written = read_expression(text)
        try:
            term = self._sources.trace_back(written)
        except Unsourced as error:
            self._ungrounded(step, str(error))
            term = written
        value = self._calculator.value(term)
        # Working on from an earlier step's rounded output is as right as working on from its exact value.
        values = [value] if "step" in text.lower() else [value, self._calculator.value(written)]
        statements = [said for said in (result, step.output.strip("[]\"' ")) if said]
        stated = next(filter(None, map(stated_number, statements[::-1])), None)
        if isinstance(term, Operation):
            term = replace(term, step=step.number)
        self._sources.results.append(Source(term, step.number, None if isinstance(value, bool) else stated))
        for said in statements:
            if not any(_agrees(option, said) for option in values):
                hint = f"{text} = {said[:60]} is wrong. The correct result is {_rounded(value)}."
                self._faults.append(Fault(step.number, hint))
                return

    def _sort(self, step: Step) -> None:
        given = _numbers(step.argument("list_of_numbers", "list", "numbers", "values") or step.arguments)
        stated = _numbers(step.output) or _numbers(step.formula)
        given = given or stated
        if not given:
            raise Miscalculation("SORT takes a plain list of numbers, such as [3, 1, 2].")
        ascending = sorted(float(number.value) for number in given)
        # The order asked for is ascending, but a list that is rightly sorted downwards misleads nobody.
        if [number.value for number in stated] not in (ascending, ascending[::-1]):
            hint = f"The sorting is wrong. In ascending order it is [{', '.join(map(figure, ascending))}]."
            self._faults.append(Fault(step.number, hint))
        traced = self._sources.trace_back(Operation("list", tuple(given)))
        assert isinstance(traced, Operation)
        # Sorting the same values again ranks their cells, not their earlier places.
        among = tuple(self._unranked(term) for term in traced.operands)
        self._derivation.sorts.append(among)
        count = len(among)
        places = [*range(1, count // 2), *range(count // 2 - count, -1), 0, -1] if count > 1 else []
        self._sources.results += [Source(Ranked(among, place), step.number) for place in places]

    def _unranked(self, term: Term) -> Term:
        if not isinstance(term, Ranked):
            return term
        return sorted(term.among, key=self._calculator.value)[term.place]

    def _answer(self, step: Step) -> Term | None:
        written = written_answer(step)
        if written == "":
            raise Miscalculation("The ANSWER holds no value.")
        if self._question.task == "verify" and (isinstance(written, list) or truth_in(written) is None):
            raise Miscalculation("The ANSWER to a claim is true or false.")
        term = self._derivation.of(written, as_list=self._question.answer_type == "list")
        if term is None and self._derivation.contradicts(written) and not self._inferences:
            self._ungrounded(step, f"{written} goes against the comparison that the trace made.")
        elif term is None:
            for item in [written] if isinstance(written, str) else written:
                if not self._is_supported(item):
                    hint = f"The ANSWER {item[:100]} is not the output of any earlier step."
                    self._ungrounded(step, hint + " A number must come from a SELECT or a COMPUTE.")
        return term

    def _is_supported(self, item: str) -> bool:
        """Whether an answer that nothing computed is at least a conclusion, a label or in the context."""
        view, folded = self._view, fold(item)
        if contains_phrase(fold(self._question.context or ""), folded):
            return True
        if not self._sources.selected:
            return False
        if truth_in(item) is not None or view.row_finder.find(item) or view.column_finder.find(item):
            return True
        if figure_in(item) is not None:
            return figure_in(item) == 0
        return set(folded.split()) <= set(fold(" ".join(self._inferences)).split())


def _equation(step: Step) -> tuple[str, str | None]:
    """The expression and its stated result, which models spread over the argument and the formula."""
    written = [
        read_literal(step.argument("expression", "expr") or step.arguments),
        read_literal(step.formula),
    ]
    texts = [str(text[-1] if text else "") if isinstance(text, list) else str(text) for text in written]
    equations = [split_equation(text) for text in texts if text]
    result = next((result for _, result in equations if result), None)
    for expression, _ in equations[:-1]:
        try:
            read_expression(expression)
        except Miscalculation:
            continue
        return expression, result
    return (equations[-1][0] if equations else ""), result


def _numbers(text: str) -> list[Given]:
    items = read_literal(text)
    numbers = [stated_number(str(item)) for item in items] if isinstance(items, list) else []
    return [number for number in numbers if number] if all(numbers) else []


def _agrees(value: object, said: str) -> bool:
    if isinstance(value, bool):
        return truth_in(said) in (value, None)
    stated = stated_number(said)
    if stated is None or not isinstance(value, float):
        return True
    return rounds_to(value, stated) or ("%" in said and rounds_to(value * 100, stated))


def _rounded(value: object) -> str:
    if not isinstance(value, float):
        return json.dumps(value)
    return figure(round(value, 2)) if abs(value) >= 10 else f"{value:.4g}"
