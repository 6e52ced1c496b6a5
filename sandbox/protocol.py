"""What the service and a run's process say to each other.

The service sends one byte that carries the tables' descriptors, then a `Request` as JSON. The process
answers in lines of JSON: an `Opening`, a `RunResult`, and the rival values. Only the opening is written
before the code starts, so only the opening can be believed. For an export, `Batch`es follow the opening,
and a `RunResult` ends them.
"""

import builtins
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sandbox.records import Language, Limits

MAX_TABLES = 100  # Two descriptors each, and Linux passes at most 253 in a message.
MAX_CODE_CHARS = 1_000_000
MAX_MESSAGE_CHARS = 2_000
MAX_PRINTED_CHARS = 20_000
MAX_RIVALS = 5
MAX_PARTS = 50
MAX_RAW_RANGES = 50
MAX_BATCH_BYTES = 8 * 2**20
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


class Wanted(NamedTuple):
    """A result that is to be exported whole."""

    part: int | None
    """Its place among the program's named parts, or None for the value."""
    is_table: bool
    """As the answer gave it: a Series can be a table or a list."""


class Batch(NamedTuple):
    piece: int
    """The place of its result among those wanted."""
    names: list[str]
    rows: list[list[Any]]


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
    raw_sheets: Mapping[str, str] = field(default_factory=dict)
    export: Sequence[Wanted] = ()


@dataclass(frozen=True)
class Opening:
    columns: dict[str, list[str]]
    """Each table's column names."""
    error: str | None = None
    """Why the process could not be confined or could not read a table."""


def encoded(message: Any) -> bytes:
    # A lone surrogate has no UTF-8 form.
    return json.dumps(message, default=vars, ensure_ascii=False).encode(errors="replace") + b"\n"


def memory_message(limits: Limits) -> str:
    return f"The code needed more than {limits.memory_mib} MiB of memory."
