"""The one error that the pipeline reports to its user."""


class FinetuneError(Exception):
    """A step can't go on. The message names the cause, and what to do."""
