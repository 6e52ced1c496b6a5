"""Finds the columns that a SQL statement reads from DuckDB's own parse, and the rows of a simple one."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import duckdb

from sandbox.frames import Source, Tables

ROW_ID = "tablewright row id"

_PLAIN_TABLES = {"BASE_TABLE", "JOIN", "SUBQUERY", "EMPTY", "EXPRESSION_LIST", "TABLE_FUNCTION"}
_FUNCTIONS_WITHOUT_TABLES = {"unnest", "range", "generate_series"}
_ROW_ID_REFERENCE = {"class": "COLUMN_REF", "type": "COLUMN_REF", "alias": "", "column_names": [ROW_ID]}

Node = dict[str, Any]


def _walk(tree: Any) -> Iterator[Node]:
    pending = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield item
            pending.extend(item.values())
        elif isinstance(item, list):
            pending.extend(item)


def _names(tree: Any) -> set[str]:
    return {
        name.lower()
        for node in _walk(tree)
        for name in (*node.get("column_names", ()), *node.get("using_columns", ()))
    }


def _has(tree: Any, *classes: str) -> bool:
    return any(node.get("class") in classes for node in _walk(tree))


class Query:
    def __init__(self, database: duckdb.DuckDBPyConnection, code: str) -> None:
        self._database = database
        self._code = code
        parse = json.loads(self._call("json_serialize_sql", code))
        # DuckDB gives no parse for a PIVOT that must first look up its columns.
        self._root: Node | None = None if parse["error"] else parse["statements"][0]["node"]
        self._table_nodes = [node for node in _walk(self._root) if "sample" in node and "alias" in node]

    def _call(self, function: str, argument: str) -> str:
        text: str = self._database.execute(f"SELECT {function}(?)", [argument]).fetchall()[0][0]
        return text

    def tables(self, names: Mapping[str, Source]) -> dict[str, Source]:
        """Those of `names` that the statement may read."""
        if self._root is None:
            return {name: each for name, each in names.items() if _quoted(name) in self._code.lower()}
        functions = {
            node["function"].get("function_name") for node in self._table_nodes if "function" in node
        }
        if functions - _FUNCTIONS_WITHOUT_TABLES:
            return dict(names)
        named = {node.get("table_name", "").lower() for node in self._table_nodes}
        return {name: each for name, each in names.items() if name.lower() in named}

    def columns(self, tables: Tables, source: Source) -> list[str]:
        """The columns of `source` that the statement may read."""
        columns = tables.columns(source)
        if self.may_read_unnamed_columns() or len({name.lower() for name in columns}) < len(columns):
            return columns
        named = _names(self._root)
        return [name for name in columns if name.lower() in named]

    def may_read_unnamed_columns(self) -> bool:
        if self._root is None or _has(self._root, "STAR", "POSITIONAL_REFERENCE"):
            return True
        # A table's bare name stands for its whole row. `sales.amount` does not.
        bare = {node["column_names"][-1].lower() for node in _walk(self._root) if node.get("column_names")}
        return any(
            node["type"] not in _PLAIN_TABLES
            or node.get("ref_type") == "NATURAL"
            or (node["type"] == "BASE_TABLE" and node["column_name_alias"])
            or (node["type"] == "BASE_TABLE" and (node["alias"] or node["table_name"]).lower() in bare)
            or ("function" in node and node["function"].get("function_name") not in _FUNCTIONS_WITHOUT_TABLES)
            for node in self._table_nodes
        )

    def value_columns(self, columns: list[str]) -> frozenset[str]:
        selected = (self._root or {}).get("select_list")
        if _has(selected, "STAR"):
            return frozenset(columns)
        named = _names(selected)
        return frozenset(name for name in columns if name.lower() in named)

    def simple_table(self) -> str | None:
        """The table's name, if the rows of the result come from a plain scan of one table."""
        root = self._root
        if not root or root["type"] != "SELECT_NODE" or root["cte_map"]["map"] or root["sample"]:
            return None
        table = root["from_table"]
        if table["type"] != "BASE_TABLE" or table["sample"] or _has(root["select_list"], "SUBQUERY"):
            return None
        return str(table["table_name"]).lower()

    def with_row_ids(self) -> str | None:
        """The statement with each row's id as a last column, unless its rows are made from several."""
        root = self._root
        assert root
        grouped = root["group_expressions"] or root["aggregate_handling"] != "STANDARD_HANDLING"
        distinct = any(modifier["type"] == "DISTINCT_MODIFIER" for modifier in root["modifiers"])
        if grouped or distinct or _has(root["select_list"], "WINDOW"):
            return None
        return self._text({**root, "select_list": [*root["select_list"], _ROW_ID_REFERENCE]})

    def filters_rows(self) -> bool:
        return bool(self._root and self._root["where_clause"])

    def matching_row_ids(self) -> str:
        """A statement that gives the ids of the rows that pass the WHERE clause."""
        assert self._root
        bare: Node = {
            "modifiers": [],
            "group_expressions": [],
            "group_sets": [],
            "having": None,
            "qualify": None,
        }
        selected = {"select_list": [_ROW_ID_REFERENCE], "aggregate_handling": "STANDARD_HANDLING"}
        return self._text(self._root | bare | selected)

    def _text(self, node: Node) -> str:
        return self._call(
            "json_deserialize_sql", json.dumps({"error": False, "statements": [{"node": node}]})
        )


def _quoted(name: str) -> str:
    return name.lower().replace('"', '""')
