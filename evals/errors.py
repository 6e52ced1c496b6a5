"""The one error that an evaluation reports to its user."""


class EvalError(Exception):
    """The evaluation can't go on. The message names the cause."""
