"""Rewrites a statement into probes: queries for the ids of the rows that it rests on.

Ids are carried up through the joins and plain subqueries of a SELECT, so that its filters narrow every table.
A subquery that can't carry them stays as it was written, and gets a probe of its own for all that it reads.
"""

import itertools
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sandbox.citations import Role
from sandbox.sql_parse import (
    Node,
    aggregates_in,
    column,
    conjuncts,
    has,
    joined_by,
    names_in,
    rows_taken_by,
    through_aliases,
    walk,
)
from sandbox.sql_trace import ROW_ID, Query

MAX_SELECTS = 64
_RANKS = ("WINDOW_ROW_NUMBER", "WINDOW_RANK", "WINDOW_RANK_DENSE")
_BARE: Node = {
    "modifiers": [],
    "group_expressions": [],
    "group_sets": [],
    "aggregate_handling": "STANDARD_HANDLING",
    "having": None,
    "qualify": None,
}

Manner = Literal["returned", "matched", "read"]
"""How narrow a plan is: the rows under a LIMIT; those that an IN or EXISTS matched; or all that it read."""


class TooIntricate(Exception):
    pass


class Id(NamedTuple):
    column: str
    table: str
    is_list: bool = False


@dataclass(frozen=True)
class Probe:
    statement: str | None
    """Its last columns are those of `ids`. None where it would give every row of one table."""
    ids: list[Id]
    role: Role
    repeats_result: bool = False
    """Whether its other columns must equal the statement's own."""


class Plan:
    def __init__(self, query: Query, tables: set[str], manner: Manner, *, lists_ids: bool) -> None:
        """`lists_ids` lets a grouped subquery keep the ids of each group, which takes memory for each row."""
        assert query.root
        self.probes: list[Probe] = []
        self.views: list[Id] = []
        """Each is a table with a column of ids, to be shown under that column's name."""
        self._query, self._root, self._tables = query, query.root, tables
        self._manner, self._lists_ids = manner, lists_ids
        self._ctes = {each["key"].lower(): each["value"] for each in self._root["cte_map"]["map"]}
        if self._ctes.keys() & tables:
            raise TooIntricate
        self._numbers, self._selects = itertools.count(), itertools.count()
        if manner == "returned":
            node, ids = self._carrying(self._root, "value", exact=True)
            node["modifiers"] = self._root["modifiers"]
            self.probes.append(Probe(query.text(node), ids, "value", repeats_result=True))
        else:
            self._probe(self._root, "value")

    def _new_name(self) -> str:
        return f"{ROW_ID} {next(self._numbers)}"

    def _count(self, node: Node) -> None:
        is_plain = node["type"] in ("SELECT_NODE", "SET_OPERATION_NODE")
        has_own_ctes = node["cte_map"]["map"] and node is not self._root
        if not is_plain or has_own_ctes or next(self._selects) >= MAX_SELECTS:
            raise TooIntricate

    def _probe(self, node: Node, role: Role) -> None:
        """For a query whose whole result mattered."""
        self._count(node)
        if node["type"] == "SET_OPERATION_NODE":
            for child in node.get("children") or (node["left"], node["right"]):
                self._probe(child, role)
            return
        taken = self._rows_taken(node)
        source, conditions, ids = self._input(node, role, exact=False, narrowing=taken)
        if not ids:
            return
        if not conditions and source["type"] == "BASE_TABLE":
            self.probes.append(Probe(None, ids, role))
            return
        # A WHERE may name an alias from the select list.
        named = through_aliases(names_in(conditions), node["select_list"])
        aliased = [
            item
            for item in node["select_list"]
            if item["alias"].lower() in named and not self._aggregates(item) and not has(item, "WINDOW")
        ]
        changes = {
            "cte_map": self._root["cte_map"],
            "select_list": [*aliased, *(column(each.column) for each in ids)],
            "from_table": source,
            "where_clause": joined_by("AND", conditions),
        }
        selected = ", ".join(
            f'unnest("{each.column}")' if each.is_list else f'"{each.column}"' for each in ids
        )
        self.probes.append(
            Probe(f"SELECT {selected} FROM ({self._query.text(node | _BARE | changes)})", ids, role)
        )

    def _rows_taken(self, node: Node) -> Node | None:
        """What a row must meet to count in any of its aggregates. With groups, every row counts."""
        if node["group_expressions"] or node["aggregate_handling"] != "STANDARD_HANDLING":
            return None
        taken = list(
            map(rows_taken_by, self._aggregates([node["select_list"], node["having"], node["qualify"]]))
        )
        return None if None in taken else joined_by("OR", list(filter(None, taken)))

    def _aggregates(self, tree: Any) -> list[Node]:
        return aggregates_in(tree, self._query.aggregate_names)

    def _input(
        self, node: Node, role: Role, *, exact: bool, narrowing: Node | None = None, ends_here: bool = True
    ) -> tuple[Node, list[Node], list[Id]]:
        """Its FROM and the parts of its WHERE, with ids. `exact` repeats no row that was there once."""
        conditions = [*conjuncts(node["where_clause"]), *filter(None, [narrowing])]
        tested = names_in(conditions) | names_in(node["from_table"], but="subquery")
        is_natural = any(each.get("ref_type") == "NATURAL" for each in walk(node["from_table"], "subquery"))
        may_list = self._lists_ids and ends_here and not is_natural
        tested = through_aliases(tested, node["select_list"])
        source, ids = self._from(node["from_table"], role, exact, tested if may_list else None)
        kept: list[Node] = []
        for condition in conditions:
            may_join = self._manner == "matched" and not exact
            if may_join and (joined := self._as_join(condition, source, ids, role)):
                source, tests, more = joined
                kept, ids = kept + tests, ids + more
            else:
                self._probe_subqueries(condition, "aside")
                kept.append(condition)
        self._probe_subqueries([node["select_list"], node["group_expressions"]], role)
        self._probe_subqueries([node["having"], node["qualify"], node["modifiers"]], "aside")
        return source, kept, ids

    def _probe_subqueries(self, tree: Any, role: Role) -> None:
        for each in walk(tree, "subquery"):
            if each.get("class") == "SUBQUERY":
                node = each["subquery"]["node"]
                weighs_groups = any(map(_is_grouped, self._selects_under(node)))
                self._probe(node, "condition" if role == "aside" and weighs_groups else role)

    def _selects_under(self, node: Node) -> list[Node]:
        trees = [node, *(self._ctes.values() if names_of_tables(node) & self._ctes.keys() else ())]
        return [each for each in walk(trees) if each.get("type") == "SELECT_NODE"]

    def _as_join(
        self, condition: Node, source: Node, ids: list[Id], role: Role
    ) -> tuple[Node, list[Node], list[Id]] | None:
        """`key IN (SELECT …)` or `EXISTS (…)` over another table, as a join that shows which rows matched."""
        is_in = condition.get("subquery_type") == "ANY" and condition["comparison_type"] == "COMPARE_EQUAL"
        if not (is_in or condition.get("subquery_type") == "EXISTS"):
            return None
        node, item = condition["subquery"]["node"], condition["child"]
        if names_of_tables(node) & {each.table for each in ids} or not self._can_carry(node, exact=False):
            return None
        if is_in and (
            len(node["select_list"]) > 1 or has(item, "SUBQUERY") or has(node["select_list"], "STAR")
        ):
            return None
        if {each["alias"].lower() for each in node["select_list"]} & names_in(
            [node["where_clause"], node["qualify"]]
        ):
            return None  # The aliases are about to go.
        carrying, more = self._carrying(node, role, exact=False)
        key = self._new_name()
        own = [node["select_list"][0] | {"alias": key}] if is_in else []
        carrying["select_list"] = [*own, *carrying["select_list"][len(node["select_list"]) :]]
        join = self._query.parse("SELECT 1 FROM a, b WHERE a = b")
        test = join["where_clause"] | {"left": item, "right": column(key)}
        right = _subquery(carrying, self._new_name(), [])
        return join["from_table"] | {"left": source, "right": right}, [test] * is_in, more

    def _from(self, table: Node, role: Role, exact: bool, tested: set[str] | None) -> tuple[Node, list[Id]]:
        """`tested` has the names that choose among its rows, or is None where ids may not come as lists."""
        name = table.get("table_name", "").lower()
        if table["type"] == "JOIN":
            self._probe_subqueries(table["condition"], "aside")
            left, left_ids = self._from(table["left"], role, exact, tested)
            if table["join_type"] in ("SEMI", "ANTI"):  # The right side's columns don't come out.
                self._probe(self._query.parse("SELECT 1") | {"from_table": table["right"]}, role)
                return table | {"left": left}, left_ids
            right, right_ids = self._from(table["right"], role, exact, tested)
            return table | {"left": left, "right": right}, left_ids + right_ids
        if table["type"] == "BASE_TABLE" and name not in self._ctes:
            if name not in self._tables:
                raise TooIntricate
            self.views.append(view := Id(self._new_name(), name))
            renamed = {"table_name": view.column, "qualified_name": {"path": [view.column]}}
            return table | renamed | {"alias": table["alias"] or table["table_name"]}, [view]
        if table["type"] not in ("BASE_TABLE", "SUBQUERY"):
            self._probe_subqueries(table, role)
            return table, []
        cte = self._ctes.get(name)
        node = cte["query_node"] if cte else table["subquery"]["node"]
        aliases = table["column_name_alias"] or (cte["aliases"] if cte else [])
        if self._can_carry(node, exact) and not (aliases and has(node["select_list"], "STAR")):
            carrying, ids = self._carrying(node, role, exact=exact)
        elif tested is not None and not aliases and self._is_picked_by_key(node, tested):
            carrying, ids = self._listing(node, role)
        else:
            self._probe(node, role)
            return table, []
        return _subquery(carrying, table["alias"] or table.get("table_name", ""), aliases), ids

    def _can_carry(self, node: Node, exact: bool) -> bool:
        if not keeps_rows(node, self._query):
            return False
        for modifier in node["modifiers"]:
            # Without its DISTINCT, it gives the same rows more often, and so the ids of them all.
            is_plain_distinct = (
                modifier["type"] == "DISTINCT_MODIFIER" and not modifier["distinct_on_targets"]
            )
            if modifier["type"] != "ORDER_MODIFIER" and (exact or not is_plain_distinct):
                return False
        # A rank rests on the other rows, which is no matter while it only chooses.
        ranks = {item["alias"].lower() for item in node["select_list"] if has(item, "WINDOW", but="subquery")}
        return not ranks or not ("" in ranks or self._query.may_select(ranks))

    def _carrying(self, node: Node, role: Role, *, exact: bool) -> tuple[Node, list[Id]]:
        self._count(node)
        exact = exact or has([node["select_list"], node["qualify"]], "WINDOW", but="subquery")
        source, conditions, ids = self._input(node, role, exact=exact, ends_here=False)
        carried = [each._replace(column=self._new_name()) for each in ids]
        added = [column(old.column, new.column) for old, new in zip(ids, carried, strict=True)]
        changes: Node = {"from_table": source, "where_clause": joined_by("AND", conditions), "modifiers": []}
        return node | changes | {"select_list": [*node["select_list"], *added]}, carried

    def _is_picked_by_key(self, node: Node, tested: set[str]) -> bool:
        """Whether its groups are chosen without regard to their figures."""
        if node["type"] != "SELECT_NODE" or not _is_grouped(node) or node["having"] or node["qualify"]:
            return False
        items = node["select_list"]
        if has(items, "STAR", "WINDOW") or any(
            each["type"] != "ORDER_MODIFIER" for each in node["modifiers"]
        ):
            return False
        figures = {item["alias"].lower() for item in items if self._aggregates(item)}
        return "" not in figures and not figures & through_aliases(tested, items)

    def _listing(self, node: Node, role: Role) -> tuple[Node, list[Id]]:
        self._count(node)
        source, conditions, ids = self._input(node, role, exact=True, ends_here=False)
        listed = [Id(self._new_name(), each.table, is_list=True) for each in ids]
        added = [
            self._query.parse(f'SELECT list("{old.column}") AS "{new.column}"')["select_list"][0]
            for old, new in zip(ids, listed, strict=True)
        ]
        changes: Node = {"from_table": source, "where_clause": joined_by("AND", conditions), "modifiers": []}
        return node | changes | {"select_list": [*node["select_list"], *added]}, listed


def names_of_tables(tree: Any) -> set[str]:
    return {node["table_name"].lower() for node in walk(tree) if node.get("type") == "BASE_TABLE"}


def _is_grouped(node: Node) -> bool:
    return bool(node["group_expressions"]) or node["aggregate_handling"] != "STANDARD_HANDLING"


def keeps_rows(node: Node, query: Query) -> bool:
    """Whether each of its rows is made from one row of its FROM, and at most a rank among the others."""
    if node["type"] != "SELECT_NODE" or _is_grouped(node) or node["having"]:
        return False
    computed = [node["select_list"], node["qualify"]]
    windows = (each for each in walk(computed, "subquery") if each.get("class") == "WINDOW")
    return not aggregates_in(computed, query.aggregate_names) and all(
        each["type"] in _RANKS for each in windows
    )


def manners_for(query: Query) -> list[Manner]:
    """Those that are worth a try, the narrowest first."""
    root = query.root
    assert root
    kinds = {each["type"] for each in root["modifiers"]} - {"ORDER_MODIFIER"}
    picks = (kinds or root.get("qualify")) and "DISTINCT_MODIFIER" not in kinds
    manners: list[Manner] = []
    if picks and keeps_rows(root, query) and not has(root["select_list"], "WINDOW", but="subquery"):
        manners.append("returned")
    if any(each.get("subquery_type") in ("ANY", "EXISTS") for each in walk(root)):
        manners.append("matched")
    return [*manners, "read"]


def _subquery(node: Node, alias: str, column_aliases: list[str]) -> Node:
    query = {"node": node, "named_param_map": []}
    return {
        "type": "SUBQUERY",
        "alias": alias,
        "sample": None,
        "subquery": query,
        "column_name_alias": column_aliases,
    }
