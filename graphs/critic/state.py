"""The critic's working state."""

from dataclasses import dataclass, field
from typing import NotRequired

from graphs.candidate import Candidate
from graphs.coding.writer import Setback
from graphs.critic.settings import Settings
from graphs.state import MethodInput


@dataclass(frozen=True)
class Ballot:
    """A candidate, with what the vote and the critic need to know of it."""

    candidate: Candidate
    work: str | None = None
    """The program as written, or the reasoning. None where there is none that a model may see."""
    problem: str | None = None
    """What should be done better, in words that a model may see."""
    said: tuple[str, ...] = ()
    """A stated value's items in the model's words, which show how far it rounded."""
    rows: str | None = None
    """The rows that a stated value was read from."""


@dataclass(frozen=True)
class Advice:
    """What a round is told of the one before."""

    suggestions: tuple[str, ...] = ()
    setbacks: dict[str, Setback] = field(default_factory=dict)
    """Each tool's own last fault."""


class CriticInput(MethodInput):
    earlier: NotRequired[list[Candidate]]
    """Other methods' candidates. They take the first answer's place, and vote in every round."""


class CriticState(CriticInput, total=False):
    settings: Settings
    round: int
    standing: list[Ballot]
    """The earlier candidates, as the critic has left them."""
    ballots: list[Ballot]
    """This round's."""
    leaders: list[Ballot]
    """Those that hold the present answer, its best first."""
    voted: bool
    """The leaders won a vote, and are not just the first answer."""
    held: bool
    """This round's vote gave the last round's answer."""
    accepted: bool
    advice: Advice
    candidate: Candidate | None
