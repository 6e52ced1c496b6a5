"""Reads and builds pieces of DuckDB's parse of a statement."""

import functools
from collections.abc import Iterator
from typing import Any

import duckdb

from sandbox.words import words

Node = dict[str, Any]

# DuckDB lists these as macros.
_AGGREGATE_MACROS = words("""
    count_if countif geomean geometric_mean json_group_array json_group_object json_group_structure wavg
    weighted_avg
""")
_SKIP_NULLS = words(
    "avg count max mean median min stddev stddev_pop stddev_samp sum var_pop var_samp variance"
)


def walk(tree: Any, but: str | None = None) -> Iterator[Node]:
    """Doesn't go into the field `but` of any node."""
    pending = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield item
            pending.extend(value for field, value in item.items() if field != but)
        elif isinstance(item, list):
            pending.extend(item)


def names_in(tree: Any, but: str | None = None) -> set[str]:
    return {
        name.lower()
        for node in walk(tree, but)
        for name in (*node.get("column_names", ()), *node.get("using_columns", ()))
    }


def through_aliases(names: set[str], items: list[Node], but: str | None = None) -> set[str]:
    """With the names behind those that are aliases of `items`."""
    while more := names_in([item for item in items if item["alias"].lower() in names], but) - names:
        names = names | more
    return names


def has(tree: Any, *classes: str, but: str | None = None) -> bool:
    return any(node.get("class") in classes for node in walk(tree, but))


def column(name: str, alias: str = "") -> Node:
    return {"class": "COLUMN_REF", "type": "COLUMN_REF", "alias": alias, "column_names": [name]}


def joined_by(word: str, conditions: list[Node]) -> Node | None:
    if len(conditions) < 2:
        return next(iter(conditions), None)
    return {"class": "CONJUNCTION", "type": f"CONJUNCTION_{word}", "alias": "", "children": conditions}


def conjuncts(condition: Node | None) -> list[Node]:
    if condition and condition["type"] == "CONJUNCTION_AND":
        return [each for child in condition["children"] for each in conjuncts(child)]
    return [condition] if condition else []


@functools.cache
def aggregate_names(database: duckdb.DuckDBPyConnection) -> frozenset[str]:
    """Slow to find, so the parent's rehearsal finds them for every run."""
    found = database.execute("SELECT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'")
    return frozenset(name for (name,) in found.fetchall()) | _AGGREGATE_MACROS


def aggregates_in(tree: Any, names: frozenset[str]) -> list[Node]:
    """Not those of its subqueries."""
    calls = (node for node in walk(tree, "subquery") if node.get("class") == "FUNCTION")
    return [call for call in calls if call["function_name"].lower() in names]


def rows_taken_by(aggregate: Node) -> Node | None:
    """What a row must meet to change it: its FILTER, or a branch of its CASE. None for any row."""
    if aggregate["filter"]:
        return dict(aggregate["filter"])
    name, arguments = aggregate["function_name"].lower(), aggregate.get("arguments", [])
    if len(arguments) != 1:
        return None
    argument: Node = arguments[0]["expression"]
    if name in ("count_if", "countif"):
        return argument
    if argument["class"] != "CASE" or name not in _SKIP_NULLS:
        return None
    otherwise = argument["else_expr"].get("literal", {})
    adds_nothing = name == "sum" and otherwise.get("text") in ("0", "0.0")
    if otherwise.get("kind") != "NULL_LITERAL" and not adds_nothing:
        return None
    return joined_by("OR", [check["when_expr"] for check in argument["case_checks"]])
