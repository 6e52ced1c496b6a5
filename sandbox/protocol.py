"""What the service and a run's process say to each other.

The service sends one byte that carries the tables' descriptors, then a `Request` as JSON. The process
answers in lines of JSON: an `Opening`, a `RunResult`, and the rival values. Only the opening is written
before the code starts, so only the opening can be believed.
"""

import builtins
from collections.abc import Sequence
from dataclasses import dataclass

from sandbox.records import Language, Limits

MAX_TABLES = 100  # Two descriptors each, and Linux passes at most 253 in a message.
MAX_CODE_CHARS = 1_000_000
MAX_MESSAGE_CHARS = 2_000
MAX_PRINTED_CHARS = 20_000
MAX_RIVALS = 5
MAX_PARTS = 50
MAX_CLEANINGS, MAX_EXAMPLES, MAX_EXAMPLE_CHARS = 12, 12, 60
MAX_LABELLINGS, MAX_INSTRUCTION_CHARS, MAX_LABELS, MAX_LABEL_CHARS = 4, 1_000, 30, 80
# With their labels, the texts must fit in a program.
MAX_LABELLED_TEXTS, MAX_LABELLED_CHARS = 5_000, 600_000

LABEL_TEXTS, NAMED_PARTS = "label_texts", "named_parts"
"""The functions that a pandas program is given."""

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
    undo: Sequence[int] = ()
    """The sites of cleanings that are to be left undone."""


@dataclass(frozen=True)
class Opening:
    columns: dict[str, list[str]]
    """Each table's column names."""
    error: str | None = None
    """Why the process could not be confined or could not read a table."""


def memory_message(limits: Limits) -> str:
    return f"The code needed more than {limits.memory_mib} MiB of memory."
