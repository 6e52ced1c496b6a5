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
    assumptions: tuple[str, ...] = ()
    clarify: str | None = None


@dataclass(frozen=True)
class Rejection:
    """An answer to this same question that its asker marked wrong."""

    turn: EarlierTurn
    comment: str | None


@dataclass(frozen=True)
class Example:
    """A similar question, whose program was marked right."""

    question: str
    code: str
    tables: tuple[str, ...]
    """As the program calls them. The first is its `df`."""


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
    explain: bool = False
    wanted: str | None = None
    """The results to compute, where another attempt has chosen them."""
    without_chart: str | None = None
    """The text less its request for a chart, where it seems to hold one. Only a small model needs this."""
    rejections: tuple[Rejection, ...] = ()
    """Oldest first."""
    examples: tuple[Example, ...] = ()
    found_its_tables: bool = False
    """A search did, so the asker hasn't seen them."""
    may_run_again: bool = False
    """Its program may be kept, and run on later versions of the tables."""

    @property
    def required_type(self) -> ValueType | None:
        """Only the caller can bind the type. What the wording asks for is for a model to judge."""
        return "boolean" if self.task == "verify" else self.answer_type
