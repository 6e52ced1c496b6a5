"""What goes into a run and what comes out. Plain data only."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

Language = Literal["pandas", "sql"]
ValueType = Literal["boolean", "number", "text", "date", "list", "table"]
CleaningKind = Literal["repeats", "gaps", "filled", "unread", "blanked", "spellings"]
FailureKind = Literal["code_failed", "time_limit", "memory_limit"]


@dataclass(frozen=True)
class TableFiles:
    """A table as uncompressed Arrow IPC files with the same columns. A large table's `data` is Parquet."""

    name: str
    data: Path
    totals: Path
    raw: Path | None = None
    """Its sheet's cells as JSON, if they are kept."""

    @property
    def is_large(self) -> bool:
        return self.data.suffix == ".parquet"


@dataclass(frozen=True)
class Limits:
    seconds: float = 30
    memory_mib: int = 4096
    output_bytes: int = 1_000_000
    output_items: int = 10_000


@dataclass(frozen=True)
class Failure:
    kind: FailureKind
    message: str
    """May quote cell values."""
    exception: str | None = None
    """A built-in or library exception's class name; never text that the code chose."""
    line: int | None = None


@dataclass(frozen=True)
class CellsUsed:
    """The part of one frame that a value came from."""

    table: str
    frame: Literal["df", "totals"]
    columns: list[str]
    """Every column that can affect the value, filters and sort keys included."""
    rows: list[tuple[int, int]] | None
    """Runs of row positions, both ends included; empty when no row matched, None when not traced."""
    value_columns: list[str] = field(default_factory=list)
    """Those of `columns` that the value was read or computed from, where that is known."""
    only_chose: bool = False
    """Whether these rows only chose others, as those of a table that is joined for a filter do."""
    packed_rows: str | None = None
    """Stands in for `rows`, where the runs are many, until the service has read the run's reply."""


class RawRange(NamedTuple):
    """A block of a raw sheet, counted from 0 with both ends included."""

    table: str
    top: int
    left: int
    bottom: int
    right: int


@dataclass(frozen=True)
class Join:
    """A join that gave some row more than once."""

    repeated: list[str]
    """The columns of numbers on the sides whose rows it repeated."""
    many_to_many: bool


@dataclass(frozen=True)
class Part:
    """One of an answer's named results."""

    name: str
    type: ValueType | None
    value: Any
    unit: str | None = None


@dataclass(frozen=True)
class Cleaning:
    """A step of a pandas program that dropped, filled, blanked or merged some of its data."""

    kind: CleaningKind
    site: int
    """A run that has this in `undo` leaves the step undone."""
    method: str
    count: int
    """Of the rows or cells that it touched."""
    columns: list[str]
    examples: list[list[str]]
    """Cells that it touched. Spellings that it merged share a list, the commonest first."""


@dataclass(frozen=True)
class Labelling:
    """What one instruction to `label_texts` came to."""

    instruction: str
    column: str | None
    text_count: int
    rows_by_label: dict[str, int]


@dataclass(frozen=True)
class Unlabelled:
    """Distinct texts that a program wants labelled before it can go on."""

    instruction: str
    labels: list[str]
    texts: list[str]
    """Empty where they are past the limits."""
    count: int
    characters: int


@dataclass(frozen=True)
class RunResult:
    value: Any = None
    type: ValueType | None = None
    truncated: bool = False
    failure: Failure | None = None
    used: list[CellsUsed] = field(default_factory=list)
    printed: str = ""
    tied: list[Any] = field(default_factory=list)
    """Other values that the program would have given had it broken a tie for a rank differently."""
    joins: list[Join] = field(default_factory=list)
    row_count: int | None = None
    """Of a list or table, before any cut. None where it could not be counted."""
    parts: list[Part] = field(default_factory=list)
    cleanings: list[Cleaning] = field(default_factory=list)
    labellings: list[Labelling] = field(default_factory=list)
    unlabelled: Unlabelled | None = None
    """Set beside a failure that labels would mend."""
    raw_used: list[RawRange] = field(default_factory=list)

    @property
    def reads_cells(self) -> bool:
        return bool(self.used or self.raw_used)
