"""Notices SQL that estimates or samples. Two attempts on a large table may both do so, and agree."""

from sqlglot import exp

from graphs.candidate import Check
from graphs.coding.sql_facts import parse_sql

_ESTIMATES = (exp.ApproxDistinct, exp.ApproxQuantile, exp.TableSample)


def exactness_checks(code: str) -> list[Check]:
    tree = parse_sql(code)
    if tree and any(_is_inexact(node, tree) for node in tree.walk()):
        return [
            Check("exact", False, "The query estimates, or reads only some rows. Compute it from them all.")
        ]
    return []


def _is_inexact(node: exp.Expr, whole: exp.Expr) -> bool:
    if isinstance(node, exp.Anonymous):
        return node.name.lower().startswith(("approx_", "reservoir_"))
    if isinstance(node, exp.Query) and node is not whole and not isinstance(node.parent, exp.Exists):
        return bool(node.args.get("limit") and not node.args.get("order"))
    return isinstance(node, _ESTIMATES)
