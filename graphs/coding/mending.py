"""Puts a cell's own text in place of a program's near miss."""

import ast
from collections.abc import Collection

from sqlglot import exp

from graphs.candidate import Program
from graphs.coding import pandas_facts, sql_facts
from graphs.coding.facts import Comparison
from graphs.known_table import KnownTable
from graphs.links import LinkedQuestion
from graphs.python_text import edited, parse_python
from tabular.value_links import Match
from tabular.words import fold


def with_real_texts(
    program: Program, tables: list[KnownTable], question: LinkedQuestion, guesses: Collection[Match] = ()
) -> Program:
    """A text is mended for its case and accents, and for the kinds of link in `guesses`."""

    def meant(test: Comparison) -> str | None:
        """The one cell text that a literal which matches no cell must stand for."""
        if not isinstance(test.literal, str) or test.operator not in ("==", "!=") or test.loose:
            return None
        folded, texts = fold(test.literal), set()
        for table in (table for table in tables if test.column in table.contents.columns):
            same_words = table.contents.value_index.spellings_of(test.column, folded)
            if test.literal in same_words:
                return None
            texts |= set(same_words) or {
                link.value
                for link in question.links_to(table.name).values
                if (link.column, link.phrase) == (test.column, folded) and link.match in ("exact", *guesses)
            }
        return texts.pop() if len(texts) == 1 else None

    try:
        if program.language == "pandas":
            tree = parse_python(program.code) or ast.Module([], [])
            own = pandas_facts.reassigned_columns(tree)
            tests = (pair for node in ast.walk(tree) for pair in pandas_facts.comparisons_at(node))
            edits = {
                node: repr(text) for test, node in tests if test.column not in own and (text := meant(test))
            }
            return Program("pandas", edited(program.code, edits))
        query = sql_facts.parse_sql(program.code)
        pairs = [pair for node in (query.walk() if query else ()) for pair in sql_facts.comparisons_at(node)]
        replaced = [node.replace(exp.Literal.string(text)) for test, node in pairs if (text := meant(test))]
        return Program("sql", query.sql(dialect="duckdb")) if query and replaced else program
    except (RecursionError, UnicodeError):  # The run will say what is wrong.
        return program
