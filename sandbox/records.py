"""What goes into a run and what comes out. Plain data only."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Language = Literal["pandas", "sql"]
ValueType = Literal["boolean", "number", "text", "date", "list", "table"]
FailureKind = Literal["code_failed", "time_limit", "memory_limit"]


@dataclass(frozen=True)
class TableFiles:
    """A table as uncompressed Arrow IPC files with the same columns. A large table's `data` is Parquet."""

    name: str
    data: Path
    totals: Path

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


@dataclass(frozen=True)
class Join:
    """A join that gave some row more than once."""

    repeated: list[str]
    """The columns of numbers on the sides whose rows it repeated."""
    many_to_many: bool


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
