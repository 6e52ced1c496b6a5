"""Puts the table's own column names in place of a small model's aliases and near misses."""

import ast
import re
from collections.abc import Mapping

from rapidfuzz import fuzz, process
from sqlglot import exp

from graphs.candidate import Program
from graphs.coding.sql_facts import parse_sql
from graphs.known_table import KnownTable
from graphs.python_text import edited, parse_python

NEAR_NAME_SCORE = 88
_COLUMN_ARGUMENTS = {
    "groupby",
    "sort_values",
    "nlargest",
    "nsmallest",
    "dropna",
    "drop_duplicates",
    "set_index",
}


class ColumnNames:
    def __init__(self, tables: list[KnownTable], aliases: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._known = {name: name for table in tables for name in table.contents.columns} | dict(aliases)

    def put_into(self, program: Program) -> Program:
        rename = self._in_pandas if program.language == "pandas" else self._in_sql
        try:
            return Program(program.language, rename(program.code))
        except (RecursionError, UnicodeError):  # The run will say what is wrong.
            return program

    def _real(self, written: str) -> str:
        if written in self._known:
            return self._known[written]
        close = process.extract(
            written,
            list(self._known),
            scorer=fuzz.ratio,
            processor=_letters,
            score_cutoff=NEAR_NAME_SCORE,
            limit=3,
        )
        # "sales 2025" is no slip for "sales 2024".
        fitting = {
            self._known[name]
            for name, score, _ in close
            if re.findall(r"\d+", name) == re.findall(r"\d+", written) and score == close[0][1]
        }
        return fitting.pop() if len(fitting) == 1 else written

    def _in_pandas(self, code: str) -> str:
        tree = parse_python(code) or ast.Module([], [])
        edits: dict[ast.expr, str] = {}
        own = _names_the_program_makes(tree) - set(self._aliases)
        for node in ast.walk(tree):
            for literal in _column_literals(node):
                if (written := str(literal.value)) not in own and self._real(written) != written:
                    edits[literal] = repr(self._real(written))
            match node:
                case ast.Attribute(ast.Name("df"), name) if self._aliases.get(name, name) != name:
                    if not re.search(rf"\bdf\.{name}\(", code):
                        edits[node] = f"df[{self._aliases[name]!r}]"
        return edited(code, edits)

    def _in_sql(self, code: str) -> str:
        tree = parse_sql(code)
        if tree is None:
            return code
        own = {alias.alias for alias in tree.find_all(exp.Alias)} - set(self._aliases)
        wrong = [c for c in tree.find_all(exp.Column) if c.name not in own and self._real(c.name) != c.name]
        for column in wrong:
            column.set("this", exp.to_identifier(self._real(column.name), quoted=True))
        return tree.sql(dialect="duckdb") if wrong else code


def _letters(name: str) -> str:
    return re.sub(r"[\s_]", "", name).casefold()


def _column_literals(node: ast.AST) -> list[ast.Constant]:
    """The strings that stand where pandas expects a column's name."""
    places: list[ast.expr] = []
    if isinstance(node, ast.Subscript) and not (
        isinstance(node.value, ast.Name) and node.value.id == "tables"
    ):
        by_label = isinstance(node.value, ast.Attribute) and node.value.attr in ("loc", "at")
        if isinstance(node.slice, ast.Tuple):
            places = node.slice.elts[1:]
        elif not by_label:
            places = [node.slice]
    elif isinstance(node, ast.Call) and getattr(node.func, "attr", None) in _COLUMN_ARGUMENTS:
        named = [word.value for word in node.keywords if word.arg in ("by", "columns", "subset")]
        places = [*node.args, *named]
    items = [item for place in places for item in (place.elts if isinstance(place, ast.List) else [place])]
    return [item for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]


def _names_the_program_makes(tree: ast.AST) -> set[str]:
    """Strings and keywords that appear anywhere but in a read of a column, and so may name a new one."""
    reads = {
        literal
        for node in ast.walk(tree)
        if not isinstance(getattr(node, "ctx", None), ast.Store)
        for literal in _column_literals(node)
    }
    strings = {str(n.value) for n in ast.walk(tree) if isinstance(n, ast.Constant) and n not in reads}
    return strings | {node.arg for node in ast.walk(tree) if isinstance(node, ast.keyword) and node.arg}
