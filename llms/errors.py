"""What can go wrong with a model call.

ModelError
├── ModelUnavailable    the operator must act, or wait
├── ContextOverflow     the caller must send a shorter prompt
└── BudgetSpent         the question has used what it was allowed
"""


class ModelError(Exception):
    """A model call gave no reply."""


class ModelUnavailable(ModelError):
    """The model can't be reached or can't be used. The message names the cause and never holds a key."""


class ContextOverflow(ModelError):
    """The prompt leaves no room for a reply in the model's context."""


class BudgetSpent(ModelError):
    """The question's time, calls or tokens are used up."""
