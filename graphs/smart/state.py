"""SMART's working state."""

from graphs.candidate import Check
from graphs.smart.trace import Step
from graphs.smart.verifier import Fault
from graphs.smart.view import View
from graphs.state import MethodState


class SmartState(MethodState, total=False):
    candidate_id: str
    """Shared by every version of the answer, so that a revision takes its forerunner's place."""
    understands: bool
    tokens: int
    """The room for the view in a prompt."""
    view: View | None
    """None when the table can't be shown to the model."""
    guidance: str
    steps: list[Step]
    cut_off: bool
    lacking: str | None
    doubts: list[Check]
    """What the writing of the trace left in doubt."""
    fault: Fault | None
    revisions: int
