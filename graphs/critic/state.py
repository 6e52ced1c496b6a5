"""The critic's working state. Candidates that it is given take the first answer's place."""

from graphs.candidate import Candidate, Feedback
from graphs.critic.settings import Settings
from graphs.state import MethodState


class CriticState(MethodState, total=False):
    settings: Settings
    round: int
    failures: dict[str, Feedback]
    """Each tool's program in the last round that gave no value."""
    found_any: bool
    """The last round gave a candidate."""
    winner: Candidate | None
    """Of the last vote."""
    held: bool
    """The last two votes gave the same answer."""
    accepted: bool
