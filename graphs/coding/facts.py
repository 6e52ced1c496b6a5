"""What a program does, as far as its text shows, in terms that pandas and SQL share."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Comparison:
    column: str
    operator: str
    """One of == != < <= > >=, or "contains"."""
    literal: str | float
    loose: bool = False
    """The column's case or outer spaces were changed first."""


@dataclass(frozen=True)
class Search:
    """A look for a pattern inside texts. Either is None where the program's text doesn't show it."""

    column: str | None
    pattern: str | None


@dataclass
class Facts:
    comparisons: list[Comparison] = field(default_factory=list)
    strings: set[str] = field(default_factory=set)
    numbers: set[float] = field(default_factory=set)
    searches: list[Search] = field(default_factory=list)
    listed_strings: set[str] = field(default_factory=set)
    """Those that are assigned or put in a list, from which a pattern may be built."""
    typed_in: list[float] = field(default_factory=list)
    """Figures among its named results that are written into the program."""
    reassigned: set[str] = field(default_factory=set)
    """Columns whose cells are the program's own."""
    defaulted_labels: set[str] = field(default_factory=set)
    """Labels that are looked up with a default, which hides their absence."""
    operations: set[str] = field(default_factory=set)
    """Of: mean, median, sum, distinct, count, any, group, largest, smallest, sort, shift, subtract, scale,
    and statistic for a figure that isn't in its cells' unit."""
    from_table: bool = True
    """False when the value is written into the program, or comes from a table that is."""
    other_match: str | None = None
    """Where the program takes the first of some unordered matches: one that gives the last, or them all."""

    @property
    def aggregates(self) -> bool:
        return bool(self.operations - {"subtract", "scale"})
