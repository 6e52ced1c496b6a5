"""Makes a candidate of a reviewed trace: by running it where it compiles, else as the model stated it."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from graphs.candidate import Candidate, Check
from graphs.checks.appraisal import type_checks
from graphs.checks.table_checks import warnings_on
from graphs.coding.running import try_program
from graphs.context import Context
from graphs.links import LinkedQuestion
from graphs.smart.answers import written_answer
from graphs.smart.calculator import Calculator
from graphs.smart.compiler import compile_term
from graphs.smart.lookups import Lookups, Unreachable
from graphs.smart.terms import Ranked, Term, cells_of, walk
from graphs.smart.trace import Step, write_trace
from graphs.smart.verifier import Review
from graphs.smart.view import View
from graphs.stated import typed


async def candidate_of(
    context: Context, question: LinkedQuestion, view: View, steps: Sequence[Step], review: Review
) -> Candidate | None:
    if not steps or steps[-1].action != "ANSWER":
        return None
    checks = []
    if context.switches.smart.validation:
        checks.append(Check("trace", review.fault is None, str(review.fault) if review.fault else None))
    term = review.term
    if term is not None and cells_of(term):
        lookups = Lookups(view.sheet, question, is_first_table=view.sheet.known is context.tables[0])
        try:
            program = await asyncio.to_thread(compile_term, term, view.sheet, lookups)
        except Unreachable as error:
            checks.append(Check.of("compiled", "limit", str(error)))
        else:
            found = await try_program(context, question, program, "smart", "trace")
            if isinstance(found, Candidate):
                checks += await asyncio.to_thread(_ties, term, view)
                return replace(found, checks=tuple(checks), work=write_trace(steps)).with_checks(
                    *found.checks
                )
            checks.append(Check.of("compiled", "fault", found.problem))
    return _stated(question, view, steps, review, checks)


def _ties(term: Term, view: View) -> list[Check]:
    calculator = Calculator(view.sheet)
    for part in walk(term):
        if isinstance(part, Ranked) and part.names:
            held = calculator.value(replace(part, names=()))
            pairs = zip(part.among, part.names, strict=True)
            tied = [str(calculator.value(name)) for value, name in pairs if calculator.value(value) == held]
            if len(tied) > 1:
                return [Check.of("no_tie", "limit", f"There is a tie: {'; '.join(tied[:4])}.")]
    return []


def _stated(
    question: LinkedQuestion, view: View, steps: Sequence[Step], review: Review, checks: list[Check]
) -> Candidate | None:
    written = written_answer(steps[-1])
    items = (written,) if isinstance(written, str) else tuple(written)
    if not any(items):
        return None
    stated = typed(items, question.required_type)
    if doubts := warnings_on(view.sheet.known, {cell.column for cell in review.selected}):
        checks.append(Check.of("reading", "limit", doubts[0].message))
    checks += type_checks(question, stated.type)
    return Candidate(
        "smart", "trace", stated.value, stated.type, None, write_trace(steps), items, checks=tuple(checks)
    )
