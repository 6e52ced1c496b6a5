"""Runs a finished program again and appraises the run. No model is called."""

import asyncio
from dataclasses import replace

from graphs.candidate import Candidate, Feedback, Program
from graphs.checks.appraisal import appraise
from graphs.checks.outcome import Outcome
from graphs.coding.running import facts_of, with_further_runs
from graphs.context import Context
from graphs.links import LinkedQuestion
from sandbox.label_lines import without_labels


async def run_again(
    context: Context, question: LinkedQuestion, program: Program
) -> tuple[Outcome, Candidate | Feedback]:
    """Feedback where it gave no value."""
    result = await context.run(program.language, program.code)
    facts = await asyncio.to_thread(facts_of, program)
    written = without_labels(program.code)
    outcome = Outcome(
        question,
        context.tables,
        "agent",
        program.language,
        written,
        program,
        facts,
        result,
        context.schema_only,
    )
    if result.type:
        outcome = await with_further_runs(context, outcome)
    found = await asyncio.to_thread(appraise, outcome)
    return outcome, replace(found, clarify=None) if isinstance(found, Candidate) else found
