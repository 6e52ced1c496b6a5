"""Puts the table's own column names and cell texts in place of a program's near misses."""

import ast
import re
from collections.abc import Collection, Mapping
from typing import get_args

from rapidfuzz import fuzz, process
from sqlglot import exp

from graphs.candidate import Program
from graphs.coding import pandas_facts, sql_facts
from graphs.coding.edits import edited
from graphs.coding.facts import Comparison
from graphs.known_table import KnownTable
from graphs.links import LinkedQuestion
from tabular.value_links import Match
from tabular.words import fold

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


class Mender:
    def __init__(
        self,
        tables: list[KnownTable],
        question: LinkedQuestion,
        aliases: Mapping[str, str] = {},
        *,
        blind: bool = False,
        guesses: Collection[Match] = (),
    ) -> None:
        """A text is mended for its case and accents, and for the kinds of link in `guesses`.

        A `blind` model saw no cells, so any link is mended for it. `aliases` are names given to columns.
        """
        self._tables, self._question, self._aliases = tables, question, aliases
        self._matches = set(get_args(Match)) if blind else {"exact", *guesses}
        self._names = {name for table in tables for name in table.contents.columns}

    def mend(self, program: Program) -> Program:
        mend = self._mend_pandas if program.language == "pandas" else self._mend_sql
        try:
            return Program(program.language, mend(program.code))
        except (RecursionError, UnicodeError):  # The run will say what is wrong with such code.
            return program

    def _column(self, written: str) -> str:
        if written in self._aliases or written in self._names:
            return self._aliases.get(written, written)
        known = {name: name for name in self._names} | dict(self._aliases)
        close = process.extract(
            written, list(known), scorer=fuzz.ratio, processor=_letters, score_cutoff=NEAR_NAME_SCORE, limit=3
        )
        # "sales 2025" is no slip for "sales 2024"; a small model's slips, and only its, go beyond spacing.
        fitting = {
            known[name]
            for name, score, _ in close
            if re.findall(r"\d+", name) == re.findall(r"\d+", written)
            and score == close[0][1]
            and (score == 100 or self._aliases)
        }
        return fitting.pop() if len(fitting) == 1 else written

    def _value(self, comparison: Comparison) -> str | None:
        """The one cell text that a literal which matches no cell must have meant."""
        if (
            not isinstance(comparison.literal, str)
            or comparison.operator not in ("==", "!=")
            or comparison.loose
        ):
            return None
        column, folded = self._column(comparison.column), fold(comparison.literal)
        meant: set[str] = set()
        for table in self._tables:
            if column not in table.contents.columns:
                continue
            same_words = table.contents.value_index.spellings_of(column, folded)
            if comparison.literal in same_words:
                return None
            links = self._question.links_to(table.name).values
            meant |= set(same_words) or {
                link.value
                for link in links
                if link.column == column and link.phrase == folded and link.match in self._matches
            }
        return meant.pop() if len(meant) == 1 else None

    def _mend_pandas(self, code: str) -> str:
        try:
            tree = ast.parse(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return code
        edits: dict[ast.expr, str] = {}
        own, reassigned = _names_the_program_makes(tree), pandas_facts.reassigned_columns(tree)
        for node in ast.walk(tree):
            for comparison, literal in pandas_facts.comparisons_at(node):
                if comparison.column not in reassigned and (meant := self._value(comparison)) is not None:
                    edits[literal] = repr(meant)
            for literal in _column_literals(node):
                written = str(literal.value)
                if (written not in own or written in self._aliases) and self._column(written) != written:
                    edits[literal] = repr(self._column(written))
            if (
                isinstance(node, ast.Attribute)
                and isinstance(node.value, ast.Name)
                and node.value.id == "df"
                and self._aliases.get(node.attr, node.attr) != node.attr
                and not re.search(rf"\bdf\.{node.attr}\(", code)
            ):
                edits[node] = f"df[{self._aliases[node.attr]!r}]"
        return edited(code, edits)

    def _mend_sql(self, code: str) -> str:
        tree = sql_facts.parse_sql(code)
        if tree is None:
            return code
        changed = False
        for node in list(tree.walk()):
            for comparison, literal in sql_facts.comparisons_at(node):
                if (meant := self._value(comparison)) is not None:
                    literal.replace(exp.Literal.string(meant))
                    changed = True
        own = {alias.alias for alias in tree.find_all(exp.Alias)} - set(self._aliases)
        for column in tree.find_all(exp.Column):
            if column.name not in own and self._column(column.name) != column.name:
                column.set("this", exp.to_identifier(self._column(column.name), quoted=True))
                changed = True
        return tree.sql(dialect="duckdb") if changed else code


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
