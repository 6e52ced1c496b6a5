"""Has a model that was not tuned for it judge a program and its value."""

import re

from graphs.candidate import Candidate, Check
from graphs.context import Context
from graphs.prompting import ask_about_tables
from graphs.question import Question
from graphs.schema import clip
from graphs.study import Study
from graphs.values import value_text
from llms.records import Request, Role

MAX_VERDICT_TOKENS = 200
SMALL_VERDICT_TOKENS = 40

_INSTRUCTIONS = """\
You review a program that was written to answer a question about a table. It has been run; its result is \
given.
Judge four things:
1. Are the columns that it reads the ones that the question is about?
2. Is the result of the kind that the question asks for?
3. Does its logic follow the question, with every condition, the right order and the right units?
4. Does the result have as many items as were asked for, with none missing?
Reply CORRECT if all four hold. Otherwise reply WRONG, and then say in one sentence what to change. \
Don't object to style, or to a lack of rounding."""

# Any rejection wins over any approval.
_REJECTION = re.compile(
    r"(?:\b(?:WRONG|INCORRECT|(?i:not correct))|^\W*(?i:wrong|incorrect))\b[\s:.,*-]*(.*)", re.DOTALL
)
_APPROVAL = re.compile(r"\bCORRECT\b|^\W*(?i:correct)\s*(?:[.:!*]|$)")


async def judge(
    context: Context, role: Role, question: Question, study: Study, candidate: Candidate, code: str
) -> Check:
    model = await context.models.info(role)
    result = f"a {candidate.type}" + (f" of {len(candidate.value)} items" if candidate.type == "list" else "")
    if not context.schema_only:
        result += f": {clip(value_text(candidate.value), 200)}"
    options = Request(
        [],
        max_tokens=SMALL_VERDICT_TOKENS if model.small else MAX_VERDICT_TOKENS,
        grammar='root ::= "CORRECT" | "WRONG: " [^\\n]+' if model.small else None,
    )
    addition = f"The result is {result}\nThe program:\n```\n{code}\n```"
    [reply] = await ask_about_tables(
        context, role, question, study, instructions=_INSTRUCTIONS, addition=addition, options=options
    )
    judged = f"Judged by {model.name}, prompted"
    if rejection := _REJECTION.search(reply.text):
        return Check("validator", False, f"{judged}: {clip(rejection[1].strip(), 150) or 'wrong.'}")
    if _APPROVAL.search(reply.text):
        return Check("validator", True, f"{judged}.")
    return Check("validator", False, f"{judged}, which gave no verdict.", repairable=False)
