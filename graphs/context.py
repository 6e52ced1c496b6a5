"""The services that a graph uses while it answers one question."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from graphs.candidate import Candidate, Feedback
from graphs.journal import Journal
from graphs.known_table import KnownTable
from graphs.switches import Switches
from llms.budget import Budget
from llms.models import ModelClient
from sandbox.records import Language, RunResult
from sandbox.runner import Sandbox

if TYPE_CHECKING:
    from graphs.checks.outcome import Outcome
    from graphs.coding.writer import Assignment, Draft
    from graphs.smart.state import SmartState


@dataclass(frozen=True)
class Aids:
    """What `graphs.small` puts in the place of work that a capable model does freely."""

    write_programs: "Callable[[Context, Assignment], Awaitable[list[Draft]]] | None" = None
    appraise: "Callable[[Outcome], Candidate | Feedback] | None" = None
    write_trace: "Callable[[SmartState, Context], Awaitable[dict[str, Any]]] | None" = None


@dataclass
class LabelBook:
    """The labels that one question has had, so that a mended program needn't ask for them again."""

    given: dict[tuple[str, ...], dict[str, str]] = field(default_factory=dict)
    promised_calls: int = 0


@dataclass(frozen=True)
class Context:
    models: ModelClient
    sandbox: Sandbox
    budget: Budget
    tables: list[KnownTable]
    """In the request's order: the first is `df`."""
    journal: Journal = field(default_factory=Journal)
    switches: Switches = field(default_factory=Switches)
    own_validator: bool = False
    """The validator role has a model of its own."""
    schema_only: bool = False
    """No cell's value may reach a model. `graphs.showing` sees to that."""
    aids: Aids = Aids()
    label_book: LabelBook = field(default_factory=LabelBook)

    def table(self, name: str) -> KnownTable:
        return next(table for table in self.tables if table.name == name)

    async def run(self, language: Language, code: str, **options: Any) -> RunResult:
        files = [table.files for table in self.tables]
        return await self.sandbox.run(language, code, files, **options)
