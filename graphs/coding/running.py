"""Runs a program, and gathers the facts of its run."""

import asyncio
from dataclasses import replace

from graphs.candidate import Candidate, Feedback, Program
from graphs.checks.appraisal import appraise
from graphs.checks.outcome import Outcome
from graphs.coding.ending import for_a_look
from graphs.coding.facts import Facts
from graphs.coding.pandas_facts import pandas_facts
from graphs.coding.sql_exactness import exactness_checks
from graphs.coding.sql_facts import sql_facts
from graphs.coding.sql_joins import joins_in
from graphs.coding.sql_ties import ties_in
from graphs.coding.writer import Draft
from graphs.context import Context
from graphs.known_table import any_large
from graphs.links import LinkedQuestion
from graphs.question import Method
from graphs.replies import MODEL_FOUND_NOTHING
from graphs.sameness import same_value
from graphs.showing import run_text
from graphs.values import value_text


async def try_draft(
    context: Context, question: LinkedQuestion, draft: Draft, method: Method, route: str
) -> Candidate | Feedback:
    """Feedback where the program failed or was refused."""
    if draft.program is None:
        return Candidate(method, route, work=draft.written, lacking=MODEL_FOUND_NOTHING)
    if draft.cut_off:
        return Feedback(draft.written, "The reply was cut off. Write a shorter program.")
    if draft.is_look:
        return Feedback(draft.written, "No more looks are allowed. Write the program that gives the answer.")

    async def run(program: Program) -> Outcome:
        result = await context.run(program.language, program.code)
        facts = await asyncio.to_thread(facts_of, program)
        return Outcome(
            question,
            context.tables,
            method,
            route,
            draft.written,
            program,
            facts,
            result,
            context.schema_only,
        )

    outcome = await run(draft.program)
    missed = await asyncio.to_thread(lambda: outcome.stray_literals)
    if draft.mended and missed:
        mended = await run(draft.mended)
        outcome = outcome if mended.result.failure else mended
    if outcome.result.type:
        outcome = await _with_further_runs(context, outcome)
    return await asyncio.to_thread(context.aids.appraise or appraise, outcome)


async def try_program(
    context: Context, question: LinkedQuestion, program: Program, method: Method, route: str
) -> Candidate | Feedback:
    """For a program that the service compiled."""
    return await try_draft(context, question, Draft(program.code, program), method, route)


async def look_at(context: Context, program: Program) -> str:
    """A program that is run only for what it shows, with that."""
    code = for_a_look(program.code) if program.language == "pandas" else program.code
    result = await context.run(program.language, code)
    shown = run_text(result, schema_only=context.schema_only) or "It showed nothing."
    return f"A look at the data:\n```\n{program.code}\n```\n{shown}"


def summary_of(found: Candidate | Feedback) -> str:
    if isinstance(found, Feedback):
        return f"Failed: {found.problem}"
    return found.lacking or f"Gave {value_text(found.value)}"


def facts_of(program: Program) -> Facts:
    try:
        facts = (pandas_facts if program.language == "pandas" else sql_facts)(program.code)
        "".join(facts.strings).encode()  # An escape can spell half of a character, which Arrow refuses.
    except (RecursionError, UnicodeError):
        return Facts(from_table=False)  # What can't be read can't be checked, so it is refused.
    return facts


async def _with_further_runs(context: Context, outcome: Outcome) -> Outcome:
    """Some facts show only when a changed program is run too."""
    program, result = outcome.program, outcome.result
    if outcome.facts.other_match:
        other = await context.run(program.language, outcome.facts.other_match)
        if other.type and not await asyncio.to_thread(same_value, other.value, result.value):
            outcome = replace(outcome, other_match=other.value)
    if program.language == "sql":
        result = replace(result, joins=await joins_in(context, program.code))
    if any_large(context.tables):
        tied, unchecked = await ties_in(context, program.code, result)
        unchecked += await asyncio.to_thread(exactness_checks, program.code)
        outcome, result = replace(outcome, further_checks=tuple(unchecked)), replace(result, tied=tied)
    return replace(outcome, result=result)
