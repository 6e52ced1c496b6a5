"""The agent's working state."""

from typing import NotRequired

from graphs.candidate import Candidate
from graphs.coding.attempt import Attempt
from graphs.coding.writer import Draft, Setback
from graphs.state import MethodInput
from sandbox.records import Language


class AgentInput(MethodInput):
    language: NotRequired[Language]
    """pandas unless given."""


class AgentState(AgentInput, total=False):
    probes_left: int
    plans_with_model: bool
    validates_with_model: bool
    findings: list[str]
    plan: str
    plans_left: int
    repairs_per_plan: int
    repairs: int
    setbacks: list[Setback]
    draft: Draft
    attempt: Attempt
    candidates: list[Candidate]
    candidate: Candidate | None
