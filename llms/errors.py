"""What can go wrong with a model call.

ModelError
├── ModelUnavailable    the operator must act, or wait
│   ├── Throttled       waiting will do
│   └── OutOfCredit     waiting won't
├── ContextOverflow     the caller must send a shorter prompt
└── BudgetSpent         the question has used what it was allowed
"""


class ModelError(Exception):
    """A model call gave no reply. Anyone may see the message: it has no address, and no server's words."""

    def __init__(self, message: str, cause: str = "", said: str = "") -> None:
        super().__init__(message)
        self.cause = cause or message
        """The message as the operator needs it, with the server's address."""
        self.said = said
        """The server's own words, which may quote the prompt."""

    @property
    def whole(self) -> str:
        return f"{self.cause}: {self.said}" if self.said else self.cause


class ModelUnavailable(ModelError):
    """The model can't be reached or can't be used. No part of it holds a key."""


class Throttled(ModelUnavailable):
    """The provider's limit for this minute, or this day, is reached."""


class OutOfCredit(ModelUnavailable):
    """The provider gives this account no more until somebody pays."""


class ContextOverflow(ModelError):
    """The prompt leaves no room for a reply in the model's context."""


class BudgetSpent(ModelError):
    """The question's time, calls or tokens are used up."""
