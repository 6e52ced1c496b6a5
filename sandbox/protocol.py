"""What the service and a run's process say to each other.

The service sends one byte that carries the tables' descriptors, then a `Request` as JSON. The process
answers in lines of JSON: an `Opening`, a `RunResult`, and the rival values. Only the opening is written
before the code starts, so only the opening can be believed.
"""

import builtins
from dataclasses import dataclass

from sandbox.records import Language, Limits

MAX_TABLES = 100  # Two descriptors each, and Linux passes at most 253 in a message.
MAX_CODE_CHARS = 1_000_000
MAX_MESSAGE_CHARS = 2_000
MAX_PRINTED_CHARS = 20_000
MAX_ROW_RUNS = 200
MAX_RIVALS = 5

EXCEPTION_NAMES = frozenset(
    name
    for name, kind in vars(builtins).items()
    if isinstance(kind, type) and issubclass(kind, BaseException)
) | {
    "ArrowInvalid",
    "ArrowNotImplementedError",
    "ArrowTypeError",
    "BinderException",
    "CatalogException",
    "ChainedAssignmentError",
    "ConversionException",
    "DateParseError",
    "IndexingError",
    "IntCastingNaNError",
    "InvalidIndexError",
    "InvalidInputException",
    "JSONDecodeError",
    "MergeError",
    "OutOfBoundsDatetime",
    "OutOfRangeException",
    "ParserException",
    "PermissionException",
    "SpecificationError",
    "StatisticsError",
    "TransactionException",
    "UndefinedVariableError",
}
"""The names that a `Failure` may give. Code can name a class after a cell, so the list is closed."""


@dataclass(frozen=True)
class Request:
    language: Language
    code: str
    table_names: list[str]
    limits: Limits
    isolation: list[str]
    window: tuple[int, int] | None = None
    """The start and stop of the only rows of `df` that the code sees."""


@dataclass(frozen=True)
class Opening:
    columns: dict[str, list[str]]
    """Each table's column names."""
    error: str | None = None
    """Why the process could not be confined or could not read a table."""


def memory_message(limits: Limits) -> str:
    return f"The code needed more than {limits.memory_mib} MiB of memory."
