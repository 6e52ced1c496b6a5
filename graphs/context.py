"""The services that a graph uses while it answers one question."""

import re
from dataclasses import dataclass, field, replace

from graphs.journal import Journal
from graphs.known_table import KnownTable
from graphs.switches import Switches
from llms.budget import Budget
from llms.models import ModelClient
from llms.records import Reply, Request, Role
from sandbox.records import Language, RunResult
from sandbox.runner import Sandbox

# Self-hosted servers read these as the chat template's own tokens, so a cell could end the user's turn.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜][^<>\s]{1,40}>|/?s>|(?:start|end)_of_turn>|/?think>|turn\|>)|\[(?=/?INST\])"
)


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
    """No cell's value may reach a model, whether in a prompt, a grammar or an error message."""

    def table(self, name: str) -> KnownTable:
        return next(table for table in self.tables if table.name == name)

    async def complete(self, role: Role, request: Request) -> list[Reply]:
        messages = [replace(m, content=_CONTROL_TOKEN.sub(r"\g<0> ", m.content)) for m in request.messages]
        return await self.models.complete(role, replace(request, messages=messages), self.budget)

    async def run(self, language: Language, code: str) -> RunResult:
        files = [table.files for table in self.tables]
        return await self.sandbox.run(language, code, files)
