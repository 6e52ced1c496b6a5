"""Runs a program, and gathers the facts of its run."""

import asyncio
from dataclasses import replace

from graphs.candidate import Candidate, Feedback, Program
from graphs.checks.appraisal import appraise
from graphs.checks.outcome import Outcome
from graphs.coding.declarations import choices_in
from graphs.coding.ending import for_a_look
from graphs.coding.facts import Facts
from graphs.coding.forms import essence
from graphs.coding.pandas_facts import pandas_facts
from graphs.coding.sql_exactness import exactness_checks
from graphs.coding.sql_facts import sql_facts
from graphs.coding.sql_joins import joins_in
from graphs.coding.sql_ties import ties_in
from graphs.coding.writer import Draft, mended, runnable
from graphs.context import Context
from graphs.known_table import any_large
from graphs.labelling import run_with_labels
from graphs.links import LinkedQuestion
from graphs.question import Method
from graphs.replies import MODEL_FOUND_NOTHING
from graphs.sameness import same_value, whole_of
from graphs.showing import run_text
from graphs.values import value_text
from sandbox.label_lines import labels_in, with_labels, without_labels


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
        program, result = await run_with_labels(context, program, route)
        context.journal.tables_read.update(cells.table for cells in result.used)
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
        again = await run(draft.mended)
        outcome = outcome if again.result.failure else again
    if outcome.result.type:
        outcome = await with_further_runs(context, outcome)
        outcome = await _with_other_reading(context, outcome)
    return await asyncio.to_thread(context.aids.appraise or appraise, outcome)


async def try_program(
    context: Context, question: LinkedQuestion, program: Program, method: Method, route: str
) -> Candidate | Feedback:
    """For a program that the service compiled."""
    return await try_draft(context, question, Draft(program.code, program), method, route)


async def look_at(context: Context, program: Program, route: str) -> str:
    """A program that is run only for what it shows, with that."""
    code = for_a_look(program.code) if program.language == "pandas" else program.code
    _, result = await run_with_labels(context, Program(program.language, code), route)
    context.journal.tables_read.update(cells.table for cells in result.used)
    shown = run_text(result, schema_only=context.schema_only) or "It showed nothing."
    return f"A look at the data:\n```\n{program.code}\n```\n{shown}"


def rewritten(
    context: Context, question: LinkedQuestion, written: str, program: Program, changed: str | None
) -> Program | None:
    """`changed` is `written` with a change. It is mended if `program` had to be."""
    if changed is None:
        return None
    plain, other = runnable(program.language, written), runnable(program.language, changed)
    if essence(other) == essence(plain):
        return None
    return other if plain.code == without_labels(program.code) else mended(context, question, other)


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


async def _with_other_reading(context: Context, outcome: Outcome) -> Outcome:
    """A writer's doubt is tested by running the other reading, which may well give the same."""
    unsure = [declared for declared in choices_in(outcome.written) if declared.unsure]
    for declared in unsure:
        arguments = context, outcome.question, outcome.written, outcome.program, declared.without
        other = await asyncio.to_thread(rewritten, *arguments)
        if other is None:
            return replace(outcome, unsure=declared.unsure)
        other, result = await run_with_labels(context, other, outcome.route)
        if not (result.type and result.reads_cells):
            return replace(outcome, unsure=declared.unsure)
        if not await asyncio.to_thread(same_value, whole_of(result), whole_of(outcome.result)):
            facts = await asyncio.to_thread(facts_of, other)
            reading = replace(outcome, written=other.code, program=other, facts=facts, result=result)
            return replace(outcome, unsure=declared.unsure, other_reading=reading)
    return outcome


async def with_further_runs(context: Context, outcome: Outcome) -> Outcome:
    """Some facts show only when a changed program is run too."""
    program, result = outcome.program, outcome.result
    if outcome.facts.other_match:
        other = await context.run(
            program.language, with_labels(outcome.facts.other_match, labels_in(program.code))
        )
        if other.type and not await asyncio.to_thread(same_value, other.value, result.value):
            outcome = replace(outcome, other_match=other.value)
    if program.language == "sql":
        result = replace(result, joins=await joins_in(context, program.code))
    if any_large(context.tables):
        tied, unchecked = await ties_in(context, program.code, result)
        unchecked += await asyncio.to_thread(exactness_checks, program.code)
        outcome, result = replace(outcome, further_checks=tuple(unchecked)), replace(result, tied=tied)
    return replace(outcome, result=result)
