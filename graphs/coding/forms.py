"""The forms in which a model writes programs. Attempts confirm each other only if their forms differ.

A large table rules pandas out, so its two forms are both SQL: one plain statement, and one that first picks
its rows in a named step.
"""

import re
from collections.abc import Iterable
from typing import Literal

from sqlglot import exp

from graphs.candidate import Candidate, Program
from graphs.coding.sql_facts import parse_sql
from graphs.known_table import KnownTable, any_large
from sandbox.records import Language

Form = Literal["pandas", "sql", "sql_steps"]

KEPT_ROWS = "kept"
_CLAUSE = r"(?:[^()]|\([^()]*\))*?"
_ONE_SELECT = re.compile(
    rf"SELECT ((?:(?!SELECT).)*?) FROM (df{_CLAUSE})( (?:GROUP|ORDER) BY{_CLAUSE})?(?=\)|$)"
)


def form_for(tables: Iterable[KnownTable], language: Language) -> Form:
    """What stands in for this language on these tables."""
    if not any_large(tables):
        return language
    return "sql" if language == "pandas" else "sql_steps"


def language_of(form: Form) -> Language:
    return "pandas" if form == "pandas" else "sql"


def select(columns: str, rows: str, rest: str, *, in_steps: bool) -> str:
    """`rows` is what follows FROM, up to the end of any WHERE."""
    if in_steps:
        return f"WITH {KEPT_ROWS} AS (SELECT * FROM {rows}) SELECT {columns} FROM {KEPT_ROWS}{rest}"
    return f"SELECT {columns} FROM {rows}{rest}"


def example_in_steps(sql: str) -> str:
    """For our own worked examples, which are simple enough to be rewritten by pattern."""
    return _ONE_SELECT.sub(lambda found: select(found[1], found[2], found[3] or "", in_steps=True), sql)


def keep_named_columns(tree: exp.Expr) -> None:
    """A step that keeps every column would have a run read, and cite, them all."""
    for step in tree.find_all(exp.CTE):
        inner, outer = step.this, step.parent_select
        if not (step.alias == KEPT_ROWS and isinstance(inner, exp.Select) and inner.is_star and outer):
            continue
        if outer.is_star or inner.args.get("distinct") or len(outer.ctes) > 1:
            continue
        made = {alias.alias for alias in outer.find_all(exp.Alias)}
        read = {c.name for c in outer.find_all(exp.Column) if c.find_ancestor(exp.CTE) is not step}
        if not read & made:
            columns: list[exp.Expr] = [exp.column(name, quoted=True) for name in sorted(read)]
            inner.set("expressions", columns or [exp.Literal.number(1)])


def route_of(program: Program, route: str, earlier: Iterable[Candidate]) -> str:
    """A model that writes the same SQL when asked for another form has not made another attempt."""
    if route not in ("sql", "sql_steps"):
        return route
    written = [c for c in earlier if c.program and c.route in ("sql", "sql_steps") and c.route != route]
    return next((c.route for c in written if c.program and _essence(c.program) == _essence(program)), route)


def _essence(program: Program) -> str:
    """Without comments, quoting, letter case, or the names given to its results and its one table."""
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
