"""Makes a candidate of a reviewed trace: by running it where it compiles, else as the model stated it."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from graphs.candidate import Candidate, Check
from graphs.checks.table_checks import warnings_on
from graphs.checks.value_checks import shape_checks
from graphs.coding.attempt import try_program
from graphs.context import Context
from graphs.question import Question
from graphs.smart.answers import stated_value, written_answer
from graphs.smart.calculator import Calculator
from graphs.smart.compiler import compile_term
from graphs.smart.lookups import Lookups, Unreachable
from graphs.smart.terms import Ranked, Term, cells_of, walk
from graphs.smart.trace import Step
from graphs.smart.verifier import Review
from graphs.smart.view import View
from graphs.study import Study


def lacking(reason: str) -> Candidate:
    return Candidate("smart", "trace", lacking=reason)


async def candidate_of(
    context: Context, question: Question, study: Study, view: View, steps: Sequence[Step], review: Review
) -> Candidate | None:
    if not steps or steps[-1].action != "ANSWER":
        return None
    checks = []
    if context.switches.smart.validation:
        checks.append(Check("trace", review.fault is None, str(review.fault) if review.fault else None))
    term = review.term
    if term is not None and cells_of(term):
        lookups = Lookups(view.sheet, study, is_first_table=view.sheet.known is context.tables[0])
        try:
            program = await asyncio.to_thread(compile_term, term, view.sheet, lookups)
        except Unreachable as error:
            checks.append(Check("compiled", False, str(error), repairable=False))
        else:
            attempt = await try_program(context, question, study, program, "smart", "trace")
            if found := attempt.candidate:
                if not any(check.name == "no_tie" for check in found.checks):
                    checks += await asyncio.to_thread(_ties, term, view)
                return found if found.lacking else replace(found, checks=(*checks, *found.checks))
            checks.append(Check("compiled", False, attempt.problem))
    return _stated(study, view, steps[-1], review, checks)


def _ties(term: Term, view: View) -> list[Check]:
    calculator = Calculator(view.sheet)
    for part in walk(term):
        if isinstance(part, Ranked) and part.names:
            held = calculator.value(replace(part, names=()))
            pairs = zip(part.among, part.names, strict=True)
            tied = [str(calculator.value(name)) for value, name in pairs if calculator.value(value) == held]
            if len(tied) > 1:
                return [Check("no_tie", False, f"There is a tie: {'; '.join(tied[:4])}.", repairable=False)]
    return []


def _stated(study: Study, view: View, answer: Step, review: Review, checks: list[Check]) -> Candidate | None:
    written = written_answer(answer)
    if written == "":
        return None
    if study.absent_years and not study.cues.counting:
        return lacking(f"The table holds nothing for {study.absent_years[0]}.")
    value, kind = stated_value(written, study.cues.types)
    doubts = warnings_on(view.sheet.known, {cell.column for cell in review.selected})
    if doubts:
        checks.append(Check("reading", False, doubts[0].message, repairable=False))
    return Candidate("smart", "trace", value, kind, checks=(*checks, *shape_checks(study.cues, value, kind)))
