"""Finds the filters that leave out rows for a reason that the asker never gave."""

import ast
from collections.abc import Iterator

from sqlglot import exp

from graphs.assumptions.choice import Choice, listed
from graphs.candidate import Candidate, Program
from graphs.coding import pandas_facts, sql_facts
from graphs.coding.facts import Comparison
from graphs.python_text import edited, parse_python
from graphs.question import Question
from graphs.tables import quoted
from graphs.values import value_text
from graphs.words import figures_in
from tabular.words import contains_phrase, fold

_KEPT = {"<": "under", "<=": "of at most", ">": "over", ">=": "of at least"}


def filter_choices(chosen: Candidate, program: Program, question: Question) -> Iterator[Choice]:
    """Those that exclude a value, and those that bound the very figures that are added up."""
    said = " ".join([question.text, question.context or "", *(turn.question for turn in question.earlier)])
    words, figures = fold(said), figures_in(said)
    added = {name for cells in chosen.used for name in cells.value_columns} if chosen.adds_up else set()

    def is_unasked(test: Comparison) -> bool:
        if isinstance(test.literal, str):
            return test.operator == "!=" and not (
                fold(test.literal) and contains_phrase(words, fold(test.literal))
            )
        is_bound = test.operator in _KEPT and test.column in added
        return (test.operator == "!=" or is_bound) and abs(test.literal) not in figures

    for tests, sign, without in (_in_python if program.language == "pandas" else _in_sql)(program.code):
        if tests and all(map(is_unasked, tests)):
            yield Choice(_text(tests), without, sign=sign)


def _text(tests: list[Comparison]) -> str:
    column, operator = quoted(tests[0].column), tests[0].operator
    if operator in _KEPT:
        return f"Only rows with {column} {_KEPT[operator]} {value_text(tests[0].literal)} were used."
    return (
        f"Rows whose {column} is {listed((value_text(test.literal) for test in tests), 'or')} were left out."
    )


def _negated(tests: list[Comparison]) -> list[Comparison]:
    return [Comparison(test.column, "!=", test.literal) for test in tests if test.operator == "=="]


def _in_python(code: str) -> Iterator[tuple[list[Comparison], str, str]]:
    """The tests of each condition, its text, and the program with that condition always true."""
    tree = parse_python(code) or ast.Module([], [])
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.expr)]
    # A test that only counts rows, or makes a column, leaves none out.
    masks = [node.slice for node in nodes if isinstance(node, ast.Subscript)]
    names = {node.id for mask in masks for node in ast.walk(mask) if isinstance(node, ast.Name)}
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Name(name)], value) if name in names:
                masks.append(value)
    for mask in dict.fromkeys(masks):
        pending = [mask]
        while pending:
            match condition := pending.pop():
                case ast.BinOp(left, ast.BitAnd(), right):
                    pending += [right, left]
                    continue
                case ast.Tuple([rows, *_]):
                    pending.append(rows)
                    continue
                case ast.UnaryOp(ast.Invert(), inner):
                    tests = _negated([test for test, _ in pandas_facts.comparisons_at(inner)])
                case _:
                    tests = [test for test, _ in pandas_facts.comparisons_at(condition)]
            if tests and (source := ast.get_source_segment(code, condition)):
                yield tests, source, edited(code, {condition: f"(({source}) | True)"})


def _in_sql(code: str) -> Iterator[tuple[list[Comparison], str, str]]:
    tree = sql_facts.parse_sql(code)
    for place, node in enumerate(tree.walk() if tree else ()):
        inner = node.this.unnest() if isinstance(node, exp.Not) else node
        outer = node.parent
        while isinstance(outer, exp.And | exp.Paren):
            outer = outer.parent
        if tree and isinstance(outer, exp.Where) and (pairs := list(sql_facts.comparisons_at(inner))):
            changed = tree.copy()
            list(changed.walk())[place].replace(exp.true())
            yield [test for test, _ in pairs], str(pairs[0][1].sql()), changed.sql(dialect="duckdb")
