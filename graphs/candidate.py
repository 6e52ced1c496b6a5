"""The record that every attempt yields, so that one can check another."""

import uuid
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from graphs.question import Method
from sandbox.records import CellsUsed, Language, Part, RunResult, ValueType

Severity = Literal["fault", "doubt", "limit"]
"""What a failed check means.

A fault goes back to the program's writer. A doubt is a fact or an objection that may be harmless, which a
judge can clear. A limit lies in the table or the question, and neither a writer nor a judge can lift it.
"""

JUDGES = ("validator", "critic")
ONE_READING, KEYWORDS = "one_reading", "keywords"
BY_A_MODEL = (*JUDGES, ONE_READING)
"""The checks that hold a model's opinion. All others are facts."""


@dataclass(frozen=True)
class Program:
    language: Language
    code: str


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str | None = None
    severity: Severity = "fault"

    @classmethod
    def of(cls, name: str, severity: Severity, *findings: str) -> Self:
        """It passes if nothing was found."""
        return cls(name, not findings, " ".join(findings[:3]) or None, severity)


@dataclass(frozen=True)
class Feedback:
    """Earlier work and what was wrong with it, both in words that a model may see."""

    work: str
    problem: str


@dataclass(frozen=True)
class Assumption:
    text: str
    otherwise: Any = None
    is_declared: bool = False
    """A model worded it, so a figure in it may be the model's own."""


@dataclass(frozen=True)
class Candidate:
    method: Method
    route: str
    """The way that was asked for: "pandas", "sql", "sql_steps", "trace", "query", "stated" or a tool."""
    value: Any = None
    type: ValueType | None = None
    program: Program | None = None
    """None for a value that the model merely stated or inferred."""
    work: str = ""
    """The program or reasoning as its model wrote it. A mended `program` may hold cells that it never saw."""
    said: tuple[str, ...] = ()
    """A stated value's items in the model's words, which show how far it rounded."""
    used: tuple[CellsUsed, ...] = ()
    checks: tuple[Check, ...] = ()
    truncated: bool = False
    unit: str | None = None
    column_units: tuple[str | None, ...] = ()
    parts: tuple[Part, ...] = ()
    run: RunResult = field(default_factory=RunResult, compare=False)
    """All that its run reported."""
    adds_up: bool = False
    """Its program takes a sum or an average."""
    has_one_way: bool = False
    """Any other program would be the same, as for a statistical test or a raw cell."""
    wants_prose: bool = False
    """Its writer took the question to ask for prose, and gave the figures for that."""
    is_open: bool = False
    """Other figures could answer as well, as they could for prose or a forecast."""
    is_withdrawn: bool = False
    """It answers an open question with other figures than the ones that are being confirmed."""
    clarify: str | None = None
    """What its writer or a judge would ask back."""
    other_reading: "Candidate | None" = None
    """What its program gives under the reading that its writer was unsure about."""
    ordered: bool = False
    """Its items were put in their order on purpose."""
    proportion: Literal["fraction", "percent"] | None = None
    """Set where its program shows that the value is one."""
    lacking: str | None = None
    """Set, in place of a value, to say what the question needs and the table doesn't hold."""
    approved: bool | None = None
    """The latest word of a prompted judge; None until one has spoken."""
    same_as: str | None = None
    """The id of a candidate that, a judge found, says the same in a better form."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def failed(self, *severities: Severity) -> list[Check]:
        """The failed checks of these severities, or of any."""
        return [c for c in self.checks if not c.passed and (c.severity in severities or not severities)]

    @property
    def is_sound(self) -> bool:
        """Nothing stands against it that a writer or a judge could settle."""
        return not self.failed("fault", "doubt")

    def with_checks(self, *checks: Check) -> Self:
        """Each takes the place of any earlier check of its name."""
        return replace(self, checks=tuple({check.name: check for check in (*self.checks, *checks)}.values()))
