"""Runs a program and checks what it gave."""

import asyncio
from dataclasses import dataclass, replace

from graphs.candidate import Candidate, Check, Program
from graphs.checks.absence import what_is_lacking
from graphs.checks.outcome import Outcome
from graphs.checks.suite import check_outcome, unit_of
from graphs.coding.facts import Facts
from graphs.coding.forms import route_of
from graphs.coding.pandas_facts import pandas_facts
from graphs.coding.prompts import ERROR_HINTS
from graphs.coding.sql_exactness import exactness_checks
from graphs.coding.sql_facts import sql_facts
from graphs.coding.sql_ties import ties_in
from graphs.coding.writer import Draft, Setback
from graphs.context import Context
from graphs.known_table import any_large
from graphs.question import Method, Question
from graphs.replies import MODEL_FOUND_NOTHING
from graphs.study import Study
from graphs.values import same_value, value_text
from sandbox.records import Failure

MAX_PROBLEM_CHARACTERS = 600


@dataclass(frozen=True)
class Attempt:
    draft: Draft
    candidate: Candidate | None
    """None when the program failed or was refused. It is not yet in the journal."""
    problem: str | None
    """What another program should do better, in words that a model may see."""

    @property
    def setback(self) -> Setback:
        return Setback(self.draft.written, self.problem or "")

    @property
    def summary(self) -> str:
        if self.candidate is None:
            return f"Failed: {self.problem}"
        return self.candidate.lacking or f"Gave {value_text(self.candidate.value)}"


async def try_program(
    context: Context, question: Question, study: Study, program: Program, method: Method, route: str
) -> Attempt:
    """For a program that the service compiled, or that a tool made."""
    return await try_draft(context, question, study, Draft(program.code, program), method, route)


async def try_draft(
    context: Context, question: Question, study: Study, draft: Draft, method: Method, route: str
) -> Attempt:
    program = draft.program
    if program is None:
        return Attempt(draft, Candidate(method, route, lacking=MODEL_FOUND_NOTHING), None)
    if draft.cut_off:
        return Attempt(draft, None, "The reply was cut off. Write a shorter program.")

    outcome = await _run(context, question, study, draft, program, route)
    missed = await asyncio.to_thread(lambda: bool(outcome.result.failure or outcome.stray_literals))
    if draft.mended and missed:
        mended = await _run(context, question, study, draft, draft.mended, route)
        if not mended.result.failure:
            program, outcome = draft.mended, mended
    result = outcome.result

    lacking: str | None = await asyncio.to_thread(what_is_lacking, outcome)
    if lacking:
        found_its_rows = result.used and all(cells.rows for cells in result.used)
        settled = study.absent_names or study.absent_years or found_its_rows
        problem = None if settled else "No row matches those conditions. Check each against the table."
        return Attempt(draft, Candidate(method, route, program=program, lacking=lacking), problem)
    if result.failure:
        return Attempt(draft, None, _explain(result.failure, context.schema_only))
    if not (outcome.reads_table or outcome.computes_from_context):
        return Attempt(draft, None, "The value doesn't come from the table. Compute it from `df`.")

    unchecked: list[Check] = []
    if any_large(context.tables) and result.type:
        tied, unchecked = await ties_in(context, program.code, result)
        unchecked += await asyncio.to_thread(exactness_checks, program.code)
        outcome = replace(outcome, result=replace(result, tied=tied)) if tied else outcome
    checks = [*await asyncio.to_thread(check_outcome, outcome), *unchecked]
    problem = feedback([check for check in checks if not check.passed], context.schema_only)
    if result.value is None or (outcome.stray_literals and not outcome.counts_rows and outcome.found_nothing):
        return Attempt(draft, None, problem or "The program gave no value.")
    if any_large(context.tables):
        # Last, so that no parallel attempt enters the journal between this and the caller's keeping it.
        route = route_of(program, route, context.journal.candidates)
    candidate = Candidate(
        method,
        route,
        value=result.value,
        type=result.type,
        program=program,
        used=tuple(result.used),
        checks=tuple(checks),
        truncated=result.truncated,
        unit=unit_of(outcome),
        ordered=study.cues.ordered,
    )
    return Attempt(draft, candidate, problem)


async def _run(
    context: Context, question: Question, study: Study, draft: Draft, program: Program, route: str
) -> Outcome:
    result = await context.run(program.language, program.code)
    facts = await asyncio.to_thread(_facts_of, program)
    other = (
        await context.run(program.language, facts.other_match) if facts.other_match and result.type else None
    )
    return Outcome(
        question,
        study,
        context.tables,
        facts,
        result,
        written=draft.written,
        other_match=other.value
        if other and other.type and not same_value(other.value, result.value)
        else None,
        small_model=(await context.models.info("coder")).small,
        compiled=route in ("trace", "query"),
        searched=route == "query",
        schema_only=context.schema_only,
    )


def _facts_of(program: Program) -> Facts:
    try:
        facts = (pandas_facts if program.language == "pandas" else sql_facts)(program.code)
        "".join(facts.strings).encode()  # An escape can spell half of a character, which Arrow refuses.
    except (RecursionError, UnicodeError):
        return Facts(from_table=False)  # What can't be read can't be checked, so it is refused.
    return facts


def feedback(failed: list[Check], schema_only: bool) -> str | None:
    """The faults that another program could mend. Details can quote cells, so they may be withheld."""
    faults = [
        f"The check {check.name} failed." if schema_only or not check.detail else check.detail
        for check in failed
        if check.repairable
    ]
    return " ".join(faults)[:MAX_PROBLEM_CHARACTERS] or None


def describe_failure(failure: Failure) -> str:
    named = failure.exception is None or failure.exception in failure.message
    message = failure.message if named else f"{failure.exception}: {failure.message}"
    return message[:MAX_PROBLEM_CHARACTERS] + (f" (line {failure.line})" if failure.line else "")


def _explain(failure: Failure, schema_only: bool) -> str:
    message = describe_failure(failure)
    hints = [hint for sign, hint in ERROR_HINTS.items() if sign in message]
    if schema_only:
        message = describe_failure(replace(failure, message="(its message is withheld)"))
    return " ".join([message, *hints[:1]])
