"""Reads the facts of a SQL query from its syntax tree."""

import logging
from collections.abc import Iterator

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from graphs.coding.facts import Comparison, Facts, Search

# Its warnings quote the query, and so may quote cells.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

_OPERATORS: dict[type[exp.Expr], str] = {
    exp.EQ: "==",
    exp.NEQ: "!=",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.Like: "contains",
    exp.ILike: "contains",
}
_OPERATIONS: dict[type[exp.Expr], str] = {
    exp.Avg: "mean",
    exp.Median: "median",
    exp.PercentileCont: "median",
    exp.Sum: "sum",
    exp.Distinct: "distinct",
    exp.Count: "count",
    exp.CountIf: "count",
    exp.Mode: "count",
    exp.Exists: "any",
    exp.LogicalAnd: "any",
    exp.LogicalOr: "any",
    exp.Group: "group",
    exp.Max: "largest",
    exp.ArgMax: "largest",
    exp.Min: "smallest",
    exp.ArgMin: "smallest",
    exp.Order: "sort",
    exp.Sub: "subtract",
    exp.Mul: "scale",
    exp.Div: "scale",
    **dict.fromkeys((exp.Corr, exp.Variance, exp.VariancePop, exp.CovarSamp, exp.CovarPop), "statistic"),
}
_SEARCHES = (
    exp.Like,
    exp.ILike,
    exp.SimilarTo,
    exp.RegexpLike,
    exp.RegexpFullMatch,
    exp.Contains,
    exp.StrPosition,
)


def parse_sql(code: str) -> exp.Expr | None:
    try:
        return sqlglot.parse_one(code, dialect="duckdb")
    except (SqlglotError, RecursionError):
        return None


def sql_facts(code: str) -> Facts:
    tree = parse_sql(code)
    if tree is None:
        return Facts()
    facts = Facts(from_table=_value_comes_from_table(tree), other_match=_other_match(tree))
    for node in tree.walk():
        literal = _literal(node)
        if isinstance(literal, str):
            facts.strings.add(literal)
        elif literal is not None:
            facts.numbers.add(literal)
        if type(node) in _OPERATIONS:
            facts.operations.add(_OPERATIONS[type(node)])
        if isinstance(node, exp.Order) and node.parent and node.parent.args.get("limit"):
            facts.operations.add("largest" if node.expressions[0].args.get("desc") else "smallest")
        facts.comparisons += [comparison for comparison, _ in comparisons_at(node)]
        if isinstance(node, _SEARCHES):
            column = node.this.find(exp.Column)
            texts = [each.name for each in node.find_all(exp.Literal) if each.is_string and each.name != "i"]
            facts.searches.append(Search(column and column.name, " ".join(texts).strip("% ") or None))
    facts.listed_strings = facts.strings
    return facts


def comparisons_at(node: exp.Expr) -> Iterator[tuple[Comparison, exp.Expr]]:
    """The tests of a bare column against a literal that this node makes, each with the literal's node."""
    column = node.this
    while isinstance(column, exp.Lower | exp.Upper | exp.Trim):
        column = column.this
    if not isinstance(column, exp.Column):
        return
    if isinstance(node, exp.In):
        operator, items = "==", node.expressions
    elif type(node) in _OPERATORS:
        operator, items = _OPERATORS[type(node)], [node.expression]
    else:
        return
    if operator == "==" and node.find_ancestor(exp.Not):
        operator = "!="
    for item in items:
        if (literal := _literal(item)) is not None:
            yield Comparison(column.name, operator, literal, column is not node.this), item


def _literal(node: exp.Expr) -> str | float | None:
    if isinstance(node, exp.Neg):
        number = _literal(node.this)
        return -number if isinstance(number, float) else None
    if not isinstance(node, exp.Literal):
        return None
    try:
        return str(node.this) if node.is_string else float(node.this)
    except ValueError:
        return None


def _value_comes_from_table(tree: exp.Expr) -> bool:
    own_tables = {cte.alias.casefold() for cte in tree.find_all(exp.CTE) if not cte.this.find(exp.Table)}
    if all(table.name.casefold() in own_tables for table in tree.find_all(exp.Table)):
        return False
    outputs = tree.expressions if isinstance(tree, exp.Select) else []
    return not outputs or any(
        item.find(exp.Column, exp.Star, exp.Table, exp.Count, exp.Case) for item in outputs
    )


def _other_match(tree: exp.Expr) -> str | None:
    parts = tree.args
    filters = parts.get("where") or any(
        step.find(exp.Where) and not step.find(exp.Order) for step in tree.find_all(exp.CTE)
    )
    if not (isinstance(tree, exp.Select) and parts.get("limit") and filters) or parts.get("order"):
        return None
    return (
        tree.distinct().limit(2).sql(dialect="duckdb") if _literal(parts["limit"].expression) == 1 else None
    )
