"""Finds the columns that a SQL statement reads from DuckDB's own parse, and what its shape allows."""

import json
from collections.abc import Mapping

import duckdb

from sandbox.frames import Source, Tables
from sandbox.sql_parse import Node, aggregate_names, column, has, names_in, through_aliases, walk
from sandbox.words import words

ROW_ID = "tablewright row id"

_PLAIN_TABLES = {"BASE_TABLE", "JOIN", "SUBQUERY", "EMPTY", "EXPRESSION_LIST", "TABLE_FUNCTION"}
_FUNCTIONS_WITHOUT_TABLES = {"unnest", "range", "generate_series"}
_BY_CHANCE = words("gen_random_uuid random uuid uuidv4 uuidv7")


class Query:
    def __init__(self, database: duckdb.DuckDBPyConnection, code: str) -> None:
        self._database = database
        self._code = code
        parse = json.loads(self._call("json_serialize_sql", code))
        # DuckDB gives no parse for a PIVOT that must first look up its columns.
        self.root: Node | None = None if parse["error"] else parse["statements"][0]["node"]
        self._table_nodes = [node for node in walk(self.root) if "sample" in node and "alias" in node]

    def _call(self, function: str, argument: str) -> str:
        text: str = self._database.execute(f"SELECT {function}(?)", [argument]).fetchall()[0][0]
        return text

    @property
    def aggregate_names(self) -> frozenset[str]:
        return aggregate_names(self._database)

    def parse(self, statement: str) -> Node:
        node: Node = json.loads(self._call("json_serialize_sql", statement))["statements"][0]["node"]
        return node

    def tables(self, names: Mapping[str, Source]) -> dict[str, Source]:
        """Those of `names` that the statement may read."""
        if self.root is None:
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
        named = names_in(self.root)
        return [name for name in columns if name.lower() in named]

    def may_read_unnamed_columns(self) -> bool:
        if self.root is None or has(self.root, "STAR", "POSITIONAL_REFERENCE"):
            return True
        # A table's bare name stands for its whole row. `sales.amount` does not.
        bare = {node["column_names"][-1].lower() for node in walk(self.root) if node.get("column_names")}
        return any(
            node["type"] not in _PLAIN_TABLES
            or node.get("ref_type") == "NATURAL"
            or (node["type"] == "BASE_TABLE" and node["column_name_alias"])
            or (node["type"] == "BASE_TABLE" and (node["alias"] or node["table_name"]).lower() in bare)
            or ("function" in node and node["function"].get("function_name") not in _FUNCTIONS_WITHOUT_TABLES)
            for node in self._table_nodes
        )

    def value_columns(self, columns: list[str]) -> frozenset[str]:
        selected = self._selected()
        if has(selected, "STAR"):
            return frozenset(columns)
        items = [item for node in walk(self.root) for item in node.get("select_list", ())]
        # What a FILTER names only chooses rows, unless the aggregate counts them.
        named = through_aliases(names_in(selected, but="filter"), items, but="filter") or names_in(selected)
        return frozenset(name for name in columns if name.lower() in named)

    def _selected(self) -> list[Node]:
        nodes, items = [self.root or {}], []
        while nodes:
            node = nodes.pop()
            nodes += node.get("children") or ()
            items += node.get("select_list", ())
        return items

    def may_select(self, aliases: set[str]) -> bool:
        """Whether any SELECT may pass on a column of one of these names."""
        lists = [node["select_list"] for node in walk(self.root) if "select_list" in node]
        return bool(names_in(lists) & aliases) or has(self._selected(), "STAR")

    def is_traceable(self) -> bool:
        """Whether it would choose the same rows again, with a column of ids added to its tables."""
        if self.root is None or any(node["type"] not in _PLAIN_TABLES for node in self._table_nodes):
            return False
        nodes = list(walk(self.root))
        functions = {
            node["function"].get("function_name") for node in self._table_nodes if "function" in node
        }
        by_chance = any(node.get("sample") or node.get("function_name") in _BY_CHANCE for node in nodes)
        by_place = any(
            node.get("columns") is True or node.get("class") == "POSITIONAL_REFERENCE" for node in nodes
        )
        return not (
            functions - _FUNCTIONS_WITHOUT_TABLES or by_chance or (by_place and not self.simple_table())
        )

    def simple_table(self) -> str | None:
        """The table's name, if the rows of the result come from a plain scan of one table."""
        root = self.root
        if not root or root["type"] != "SELECT_NODE" or root["cte_map"]["map"] or root["sample"]:
            return None
        table = root["from_table"]
        if table["type"] != "BASE_TABLE" or table["sample"] or has(root["select_list"], "SUBQUERY"):
            return None
        return str(table["table_name"]).lower()

    def with_row_ids(self) -> str | None:
        """The statement with each row's id as a last column, unless its rows are made from several."""
        root = self.root
        assert root
        grouped = root["group_expressions"] or root["aggregate_handling"] != "STANDARD_HANDLING"
        distinct = any(modifier["type"] == "DISTINCT_MODIFIER" for modifier in root["modifiers"])
        if grouped or distinct or has(root["select_list"], "WINDOW"):
            return None
        return self.text({**root, "select_list": [*root["select_list"], column(ROW_ID)]})

    def text(self, node: Node) -> str:
        return self._call(
            "json_deserialize_sql", json.dumps({"error": False, "statements": [{"node": node}]})
        )


def _quoted(name: str) -> str:
    return name.lower().replace('"', '""')
