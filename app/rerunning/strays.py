"""The one kind of drift that shows without a program's earlier tables: a text that matches no cell."""

from graphs.candidate import Program
from graphs.checks.outcome import Outcome
from graphs.coding.running import facts_of
from graphs.known_table import KnownTable
from graphs.links import LinkedQuestion
from sandbox.records import Language, RunResult
from tabular.description import TableWarning

MAX_WARNINGS = 10


def stray_warnings(language: Language, code: str, tables: list[KnownTable]) -> list[TableWarning]:
    program, unasked = Program(language, code), LinkedQuestion("", links=(), absent_names=())
    outcome = Outcome(unasked, tables, "agent", language, code, program, facts_of(program), RunResult())
    return [
        TableWarning(code="drift", message=outcome.describe_stray(stray), columns=[stray.column])
        for stray in list(dict.fromkeys(outcome.stray_literals))[:MAX_WARNINGS]
    ]
