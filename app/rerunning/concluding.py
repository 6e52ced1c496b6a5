"""The conclusion of a program that was written earlier, on today's tables."""

import asyncio
from dataclasses import replace
from typing import cast

from app.rerunning.drift import drift_checks
from app.rerunning.footing import Footing, footing_of
from app.rerunning.respelling import as_respelt
from app.schemas import answers
from graphs.candidate import Candidate, Check, Feedback, Program
from graphs.checks.outcome import Outcome
from graphs.coding.running import summary_of
from graphs.context import Context
from graphs.decide import Conclusion
from graphs.finishing import finished
from graphs.links import link_question
from graphs.question import Question
from graphs.rerun import run_again
from graphs.showing import describe_failure
from sandbox.records import Language

_NEW_TEXTS = "The program has a model label texts, and some of these are new. Ask the question again."


async def footing_on(context: Context, question: Question, program: answers.Program) -> Footing | None:
    """None if the program gives no value even on its own tables."""
    outcome, found = await _run(context, question, program)
    return await asyncio.to_thread(footing_of, outcome, found) if outcome.result.type else None


async def concluded(
    context: Context,
    question: Question,
    program: answers.Program,
    footing: Footing,
    trust: Check,
    *,
    may_explain: bool,
) -> Conclusion:
    """`trust` says who vouches for the program, and takes the place of a second attempt."""
    with context.journal.step("rerun") as summary:
        outcome, found = await _run(context, question, program)
        drift = await asyncio.to_thread(drift_checks, footing, outcome)
        summary.append(summary_of(found))
    if isinstance(found, Feedback):
        failure = outcome.result.failure
        cause = describe_failure(failure) if failure else found.problem
        cause = _NEW_TEXTS if outcome.result.unlabelled else cause
        return Conclusion("unanswerable", None, (Check("computed", False, cause), *drift), "attempts_failed")
    # Drift says more exactly what `filters_match` would.
    settled = {*footing.failed, *["filters_match"] * any(not check.passed for check in drift)}
    own = (c for c in found.checks if c.passed or c.severity == "limit" or c.name not in settled)
    chosen = replace(found, checks=(*own, *drift, trust), wants_prose=found.wants_prose and may_explain)
    conclusion = Conclusion("unverified" if chosen.failed() else "verified", chosen, chosen.checks)
    explains = may_explain and outcome.question.explain
    conclusion = await finished(context, replace(outcome.question, explain=explains), conclusion)
    respelt = await as_respelt(context, footing, outcome)
    return replace(conclusion, assumptions=(*respelt, *conclusion.assumptions))


async def _run(
    context: Context, question: Question, program: answers.Program
) -> tuple[Outcome, Candidate | Feedback]:
    linked = await asyncio.to_thread(link_question, question, context.tables)
    return await run_again(context, linked, Program(cast(Language, program.language), program.code))
