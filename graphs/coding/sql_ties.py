"""Finds ties in a SQL ranking. On other tables the pandas attempt does; a large table has none."""

import asyncio
from typing import Any

from sqlglot import exp

from graphs.candidate import Check
from graphs.coding.sql_facts import parse_sql
from graphs.context import Context
from graphs.sameness import same_value
from sandbox.records import RunResult

CHECK = "ties_checked"

_PICKS = (exp.ArgMax, exp.ArgMin, exp.Mode)
_PICKS_BY_NAME = {"arg_max_null", "arg_min_null", "argmax", "argmin", "approx_top_k", "arbitrary"}
_PICKS_FROM_AN_ORDER = (
    exp.RowNumber,
    exp.First,
    exp.Last,
    exp.FirstValue,
    exp.LastValue,
    exp.NthValue,
    exp.AnyValue,
)
_ADVICE = "A tie would go unnoticed. Rank with ORDER BY and LIMIT, or with RANK()."


async def ties_in(context: Context, code: str, result: RunResult) -> tuple[list[Any], list[Check]]:
    """The other values that a tie allows, and a failed check if that can't be told."""
    programs = await asyncio.to_thread(tie_breakers, code)
    if programs is None:
        return [], [Check(CHECK, False, _ADVICE)]
    for program in programs:
        other = await context.run("sql", program)
        if other.failure:
            detail = f"The search for ties failed ({other.failure.kind})."
            return [], [Check(CHECK, False, detail, "limit")]
        if not same_value(other.value, result.value):
            return [other.value], []
    return [], []


def tie_breakers(code: str) -> list[str] | None:
    """The query with its ties broken one way, and the other. None where they can't be."""
    tree = parse_sql(code)
    if tree is None or any(map(_picks_unseen, tree.walk())):
        return None
    if not _cut_rankings(tree):
        return []
    programs = []
    for descending in (False, True):
        turned = tree.copy()
        for query in _cut_rankings(turned):
            keys: list[exp.Expr] = [exp.Literal.number(at + 1) for at in range(len(query.selects))]
            for key in [exp.Columns(this=exp.Star())] if query.is_star else keys:
                ordered = exp.Ordered(this=key, desc=descending, nulls_first=descending)
                query.args["order"].append("expressions", ordered)
        programs.append(turned.sql(dialect="duckdb"))
    return programs


def _cut_rankings(tree: exp.Expr) -> list[exp.Query]:
    """ORDER BY ALL leaves no tie between rows that differ."""
    return [
        query
        for query in tree.find_all(exp.Query)
        if (order := query.args.get("order")) and (query.args.get("limit") or query.args.get("offset"))
        if not (isinstance(key := order.expressions[0].this, exp.Var) and key.name.upper() == "ALL")
    ]


def _picks_unseen(node: exp.Expr) -> bool:
    if isinstance(node, _PICKS) or (isinstance(node, exp.Anonymous) and node.name.lower() in _PICKS_BY_NAME):
        return True
    if isinstance(node, exp.Distinct):
        return bool(node.args.get("on"))
    if isinstance(node, _PICKS_FROM_AN_ORDER):
        window = node.find_ancestor(exp.Window)
        return window is None or bool(window.find(exp.Order))
    return False
