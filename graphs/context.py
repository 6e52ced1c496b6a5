"""The services that a graph uses while it answers one question."""

from dataclasses import dataclass, field

from graphs.journal import Journal
from graphs.known_table import KnownTable
from graphs.switches import Switches
from llms.budget import Budget
from llms.models import ModelClient
from llms.records import Reply, Request, Role
from sandbox.records import Language, RunResult
from sandbox.runner import Sandbox


@dataclass(frozen=True)
class Context:
    models: ModelClient
    sandbox: Sandbox
    budget: Budget
    tables: list[KnownTable]
    """In the request's order: the first is `df`."""
    journal: Journal = field(default_factory=Journal)
    switches: Switches = field(default_factory=Switches)
    schema_only: bool = False
    """No cell's value may reach a model, whether in a prompt, a grammar or an error message."""

    def table(self, name: str) -> KnownTable:
        return next(table for table in self.tables if table.name == name)

    async def complete(self, role: Role, request: Request) -> list[Reply]:
        return await self.models.complete(role, request, self.budget)

    async def run(self, language: Language, code: str) -> RunResult:
        files = [table.files for table in self.tables]
        return await self.sandbox.run(language, code, files)
