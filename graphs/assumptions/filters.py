"""Finds the filters that leave out rows for a reason that the asker never gave."""

import ast
from collections.abc import Iterator

from sqlglot import exp

from graphs.assumptions.choice import Choice, listed
from graphs.candidate import Candidate, Program
from graphs.coding import pandas_facts, sql_facts
from graphs.coding.facts import Comparison, Facts
from graphs.known_table import MAX_ROWS_BY_EYE, KnownTable
from graphs.links import LinkedQuestion
from graphs.python_text import edited, parse_python
from graphs.tables import quoted
from graphs.values import value_text
from graphs.words import figures_in
from tabular.words import contains_phrase, fold

_KEPT = {"<": "under", "<=": "of at most", ">": "over", ">=": "of at least"}


def filter_choices(
    chosen: Candidate, program: Program, facts: Facts, question: LinkedQuestion, tables: list[KnownTable]
) -> Iterator[Choice]:
    """Those that exclude a value, bound the very figures asked about, or narrow a long table's sum."""
    said = " ".join([question.text, question.context or "", *(turn.question for turn in question.earlier)])
    words, figures = fold(said), figures_in(said)
    linked = {link.column for links in question.links for link in links.values}
    is_measure = chosen.adds_up or facts.operations & {"largest", "smallest"}
    measures = {name for cells in chosen.used for name in cells.value_columns if is_measure}
    # In a short table the evidence shows at a glance which rows a word was taken to mean.
    is_long = any(known.table.data.num_rows > MAX_ROWS_BY_EYE for known in tables)

    def is_unasked(test: Comparison) -> bool:
        if not isinstance(test.literal, str):
            is_bound = test.operator in _KEPT and test.column in measures
            return (test.operator == "!=" or is_bound) and abs(test.literal) not in figures
        if fold(test.literal) and contains_phrase(words, fold(test.literal)):
            return False
        is_named = test.column in linked or contains_phrase(words, fold(test.column))
        narrows = test.operator == "==" and chosen.adds_up and is_long and not is_named
        return test.operator == "!=" or (narrows and not any(map(str.isdigit, test.literal)))

    for tests, sign, without in (_in_python if program.language == "pandas" else _in_sql)(program.code):
        if tests and all(map(is_unasked, tests)):
            yield Choice(_text(tests), without, sign=sign)


def _text(tests: list[Comparison]) -> str:
    column, operator = quoted(tests[0].column), tests[0].operator
    if operator in _KEPT:
        bounds = " and ".join(f"{_KEPT[test.operator]} {value_text(test.literal)}" for test in tests)
        return f"Only rows with {column} {bounds} were used."
    cells = listed((value_text(test.literal) for test in tests), "or")
    return (
        f"Only rows whose {column} is {cells} were used."
        if operator == "=="
        else f"Rows whose {column} is {cells} were left out."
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
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(frame, "query"), [ast.Constant(str(query))]):
                tests = pandas_facts.pandas_facts(f"df.query({query!r})").comparisons
                if len({(test.column, test.operator in _KEPT or test.operator) for test in tests}) == 1:
                    yield tests, query, edited(code, {node: f"({ast.get_source_segment(code, frame)})"})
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
                case ast.Call(ast.Attribute(cells, "between"), [low, high]):
                    ends = ast.Compare(cells, [ast.GtE()], [low]), ast.Compare(cells, [ast.LtE()], [high])
                    tests = [test for end in ends for test, _ in pandas_facts.comparisons_at(end)]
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
