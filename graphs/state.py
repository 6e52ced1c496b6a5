"""What every method's graph takes and gives."""

from typing import NotRequired, TypedDict

from graphs.candidate import Candidate
from graphs.question import Question
from graphs.study import Study


class MethodInput(TypedDict):
    question: Question
    study: NotRequired[Study]
    """Given by `auto`; a graph that runs alone makes its own with `study_of`."""


class MethodOutput(TypedDict):
    candidate: Candidate | None
    """The method's best. It and every other one worth counting are also in the journal."""
