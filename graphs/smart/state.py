"""SMART's working state."""

from graphs.candidate import Candidate, Check
from graphs.smart.trace import Step
from graphs.smart.verifier import Fault
from graphs.smart.view import View
from graphs.state import MethodInput


class SmartState(MethodInput, total=False):
    candidate_id: str
    """Shared by every version of the answer, so that a revision takes its forerunner's place."""
    guided: bool
    understands: bool
    tokens: int
    """The room for the table in a prompt."""
    view: View | None
    """None when the table can't be shown to the model."""
    guidance: str
    steps: list[Step]
    cut_off: bool
    lacking: str | None
    doubts: list[Check]
    """What choosing the labels left in doubt."""
    fault: Fault | None
    revisions: int
    candidate: Candidate | None
