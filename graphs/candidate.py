"""The record that every method yields, so that one can check another."""

import uuid
from dataclasses import dataclass, field, replace
from typing import Any, Self

from graphs.question import Method
from sandbox.records import CellsUsed, Language, ValueType


@dataclass(frozen=True)
class Program:
    language: Language
    code: str


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str | None = None
    repairable: bool = True
    """False where the fault lies in the table or the question, so that another program can't mend it."""


@dataclass(frozen=True)
class Candidate:
    method: Method
    route: str
    """How the value was reached: "pandas", "sql", "trace", "query", "stated", or a tool's name.

    Two candidates confirm each other only when both have a program and their routes differ.
    """
    value: Any = None
    type: ValueType | None = None
    program: Program | None = None
    """None for a value that the model merely stated or inferred."""
    used: tuple[CellsUsed, ...] = ()
    checks: tuple[Check, ...] = ()
    truncated: bool = False
    unit: str | None = None
    ordered: bool = False
    """The order of its items is part of the answer."""
    lacking: str | None = None
    """Set, in place of a value, to say what the question needs and the table doesn't hold."""
    prior: float | None = None
    """How likely the query search holds this value to be, where it takes part in the choice."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def failed_checks(self) -> list[Check]:
        return [check for check in self.checks if not check.passed]

    @property
    def faults(self) -> list[Check]:
        """The failed checks that another attempt could mend."""
        return [check for check in self.failed_checks if check.repairable]

    def with_checks(self, *checks: Check) -> Self:
        return replace(self, checks=(*self.checks, *checks))
