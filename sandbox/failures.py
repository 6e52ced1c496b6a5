"""Turns an exception in a run into a `Failure` that a model can repair from."""

import traceback

import duckdb

from sandbox.protocol import EXCEPTION_NAMES, MAX_MESSAGE_CHARS, memory_message
from sandbox.records import Failure, Limits

PROGRAM_FILE = "<program>"


class Unusable(Exception):
    """The code broke a rule of runs. The message is whole, and quotes no cell."""


def describe(error: BaseException, limits: Limits) -> Failure:
    # An error that DuckDB meets while its result is being read comes through pyarrow, as an OSError.
    ran_out = isinstance(error, OSError) and str(error).startswith("Out of Memory Error")
    if ran_out or isinstance(error, MemoryError | duckdb.OutOfMemoryException):
        return Failure("memory_limit", memory_message(limits))
    if isinstance(error, Unusable):
        return Failure("code_failed", str(error))
    name = next(kind.__name__ for kind in type(error).__mro__ if kind.__name__ in EXCEPTION_NAMES)
    frames = traceback.walk_tb(error.__traceback__)
    lines: list[int | None] = [line for frame, line in frames if frame.f_code.co_filename == PROGRAM_FILE]
    if isinstance(error, SyntaxError) and error.filename == PROGRAM_FILE:
        lines.append(error.lineno)
    message = str(error) if isinstance(error, duckdb.Error) else f"{name}: {error}"
    if isinstance(error, PermissionError):
        message += ". Code has no files, network or processes; the table is already loaded as df."
    elif isinstance(error, ImportError):
        message += (
            ". Code can use pandas, numpy, scipy, statsmodels, scikit-learn "
            "and the common modules of the standard library."
        )
    return Failure("code_failed", message[:MAX_MESSAGE_CHARS], name, lines[-1] if lines else None)
