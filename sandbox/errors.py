"""Faults of the sandbox itself. A fault of the code that it runs is a `Failure`, not an exception."""


class SandboxError(Exception):
    """The sandbox could not do a run, through no fault of the code."""


class IsolationError(SandboxError):
    """This machine could not be shown to isolate code."""
