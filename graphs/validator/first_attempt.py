"""Chooses who judges the agent's first attempt, where it is judged by itself."""

from graphs.candidate import Candidate
from graphs.context import Context
from graphs.links import LinkedQuestion
from graphs.validator import prompted, tuned
from graphs.validator.case import case_of, describe_result
from llms.errors import ContextOverflow, ModelUnavailable
from sandbox.label_lines import without_labels


async def validate_first_attempt(
    context: Context, question: LinkedQuestion, candidate: Candidate
) -> Candidate:
    """When the validator is down, the reasoner judges."""
    assert candidate.program and candidate.type
    try:
        model = await context.models.info("validator")
        if model.rejects_above is None:
            return (await prompted.judge(context, "validator", question, [[candidate]]))[0]
        assert not context.schema_only, "a tuned validator is shown the result"
        result = describe_result(candidate.value, candidate.type)
        case = case_of(
            question, context.table(question.links[0].table), without_labels(candidate.program.code), result
        )
        return candidate.with_checks(await tuned.judge(context, model, case, model.rejects_above))
    except (ModelUnavailable, ContextOverflow):
        return (await prompted.judge(context, "reasoner", question, [[candidate]]))[0]
