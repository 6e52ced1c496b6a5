"""A small model's SQL for the form that first picks its rows in a named step."""

import re

from sqlglot import exp

KEPT_ROWS = "kept"
_CLAUSE = r"(?:[^()]|\([^()]*\))*?"
_ONE_SELECT = re.compile(
    rf"SELECT ((?:(?!SELECT).)*?) FROM (df{_CLAUSE})( (?:GROUP|ORDER) BY{_CLAUSE})?(?=\)|$)"
)


def example_in_steps(sql: str) -> str:
    """For our own worked examples, which are simple enough to be rewritten by pattern."""
    return _ONE_SELECT.sub(rf"WITH {KEPT_ROWS} AS (SELECT * FROM \2) SELECT \1 FROM {KEPT_ROWS}\3", sql)


def keep_named_columns(tree: exp.Expr) -> None:
    """A step that keeps every column would have a run read, and cite, them all."""
    for step in tree.find_all(exp.CTE):
        inner, outer = step.this, step.parent_select
        if not (step.alias == KEPT_ROWS and isinstance(inner, exp.Select) and inner.is_star and outer):
            continue
        if outer.is_star or inner.args.get("distinct") or len(outer.ctes) > 1:
            continue
        made = {alias.alias for alias in outer.find_all(exp.Alias)}
        read = {c.name for c in outer.find_all(exp.Column) if c.find_ancestor(exp.CTE) is not step}
        if not read & made:
            columns: list[exp.Expr] = [exp.column(name, quoted=True) for name in sorted(read)]
            inner.set("expressions", columns or [exp.Literal.number(1)])
