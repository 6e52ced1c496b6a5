"""Chooses who judges."""

from graphs.candidate import Candidate, Check
from graphs.context import Context
from graphs.question import Question
from graphs.study import Study
from graphs.validation import prompted, tuned
from graphs.validation.case import case_of, describe_result
from llms.errors import ContextOverflow, ModelUnavailable


async def validate(
    context: Context, question: Question, study: Study, candidate: Candidate, written: str
) -> Check:
    """`written` is the program as its model wrote it. When the validator is down, the reasoner judges."""
    assert candidate.program and candidate.type
    try:
        model = await context.models.info("validator")
        if model.rejects_above is None:
            return await prompted.judge(context, "validator", question, study, candidate, written)
        assert not context.schema_only, "a tuned validator is shown the result"
        code, result = candidate.program.code, describe_result(candidate.value, candidate.type)
        case = case_of(question, study, context.table(study.tables[0].table), code, result)
        return await tuned.judge(context, model, case, model.rejects_above)
    except (ModelUnavailable, ContextOverflow):
        return await prompted.judge(context, "reasoner", question, study, candidate, written)
