"""What was asked."""

from dataclasses import dataclass
from typing import Literal

from sandbox.records import ValueType

Method = Literal["agent", "smart", "critic", "search"]
Strategy = Literal["auto", "agent", "smart", "critic"]
Effort = Literal["fast", "balanced", "thorough"]
Task = Literal["answer", "verify"]


@dataclass(frozen=True)
class EarlierTurn:
    question: str
    answer: str
    code: str | None


@dataclass(frozen=True)
class Question:
    text: str
    task: Task = "answer"
    strategy: Strategy = "auto"
    effort: Effort = "balanced"
    answer_type: ValueType | None = None
    context: str | None = None
    earlier: tuple[EarlierTurn, ...] = ()
    """The turns that this one follows, oldest first."""
