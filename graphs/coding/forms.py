"""The forms in which a model writes programs. Attempts confirm each other only if their forms differ.

A large table rules pandas out, so its two forms are both SQL: one plain statement, and one that first picks
its rows in a named step.
"""

import re
from collections.abc import Iterable
from typing import Literal

from sqlglot import exp

from graphs.candidate import Program
from graphs.coding.sql_facts import parse_sql
from graphs.known_table import KnownTable, any_large
from sandbox.records import Language

Form = Literal["pandas", "sql", "sql_steps"]


def form_for(tables: Iterable[KnownTable], language: Language) -> Form:
    """What stands in for this language on these tables."""
    if not any_large(tables):
        return language
    return "sql" if language == "pandas" else "sql_steps"


def language_of(form: Form) -> Language:
    return "pandas" if form == "pandas" else "sql"


def essence(program: Program) -> str:
    """Without comments or quoting; in SQL, also without case or the names of its results and table."""
    if program.language == "pandas":
        return "".join(re.sub(r"(?m)#.*$", "", program.code).replace('"', "'").split())
    tree = parse_sql(program.code)
    if tree is None:
        return " ".join(program.code.split())
    if isinstance(tree, exp.Select):
        tree.set("expressions", [column.unalias() for column in tree.expressions])
    if len(tables := list(tree.find_all(exp.Table))) == 1:
        tables[0].set("alias", None)
        for column in tree.find_all(exp.Column):
            column.set("table", None)
    return tree.sql(dialect="duckdb", comments=False, identify=True).casefold()
