"""What every method's graph takes and gives."""

from typing import NotRequired, TypedDict

from graphs.candidate import Candidate
from graphs.context import Context
from graphs.question import Question
from graphs.study import Study, study_of


class MethodInput(TypedDict):
    question: Question
    study: NotRequired[Study]
    """Given by `auto`; a graph that runs alone makes its own."""


class MethodOutput(TypedDict):
    candidate: Candidate | None
    """The method's best. It and every other one worth counting are also in the journal."""


async def study_in(state: MethodInput, context: Context) -> Study:
    """The study that was given, or else a new one."""
    if "study" in state:
        return state["study"]
    study = await study_of(state["question"], context.tables)
    context.journal.step("explore", study.summary)
    return study
