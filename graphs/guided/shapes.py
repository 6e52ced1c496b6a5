"""The common shapes of a query, each in pandas and in SQL.

Slots: ROWS is the filtered table (in SQL, what follows FROM); {any}, {num}, {key} and {group} are columns that
may be any, numeric, sortable and repeating; {top}, {idx} and {order} give the direction; {n} the count.
"""

from dataclasses import dataclass
from typing import Literal

Result = Literal["number", "item", "list", "table"]


@dataclass(frozen=True)
class Shape:
    result: Result
    does: frozenset[str]
    pandas: str
    sql: str


def _shape(result: Result, does: str, pandas: str, sql: str) -> Shape:
    return Shape(result, frozenset(does.split()), pandas, f"SELECT {sql}")


_AGGREGATES = {"mean": "AVG", "sum": "SUM", "median": "MEDIAN", "std": "STDDEV"}

SHAPES = (
    _shape("number", "count", "len(ROWS)", "COUNT(*) FROM ROWS"),
    _shape("number", "count distinct", "ROWS[{any}].nunique()", "COUNT(DISTINCT {any}) FROM ROWS"),
    *(
        _shape("number", name, f"ROWS[{{num}}].{name}()", f"{function}({{num}}) FROM ROWS")
        for name, function in _AGGREGATES.items()
    ),
    _shape("item", "rank extreme", "ROWS[{key}].{end}()", "{end}({key}) FROM ROWS"),
    _shape("item", "lookup", "ROWS[{any}].iloc[0]", "{any} FROM ROWS"),
    _shape("list", "lookup distinct", "ROWS[{any}].unique().tolist()", "DISTINCT {any} FROM ROWS"),
    _shape(
        "item",
        "rank",
        "ROWS.{top}(1, {key})[{any}].iloc[0]",
        "{any} FROM ROWS ORDER BY {key} {order} LIMIT 1",
    ),
    _shape(
        "list",
        "rank",
        "ROWS.{top}({n}, {key})[{any}].tolist()",
        "{any} FROM ROWS ORDER BY {key} {order} LIMIT {n}",
    ),
    _shape(
        "item",
        "rank frequency",
        "ROWS[{group}].value_counts().{idx}()",
        "{group} FROM ROWS GROUP BY ALL ORDER BY COUNT(*) {order} LIMIT 1",
    ),
    _shape(
        "list",
        "rank frequency",
        "ROWS[{group}].value_counts().{top}({n}).index.tolist()",
        "{group} FROM ROWS GROUP BY ALL ORDER BY COUNT(*) {order} LIMIT {n}",
    ),
    _shape(
        "table",
        "count",
        "ROWS[{group}].value_counts()",
        "{group}, COUNT(*) FROM ROWS GROUP BY ALL ORDER BY ALL",
    ),
    *(
        shape
        for name in ("mean", "sum")
        for grouped, aggregate in [
            (f"ROWS.groupby({{group}})[{{num}}].{name}()", f"{_AGGREGATES[name]}({{num}})")
        ]
        for ranked in [f"{{group}} FROM ROWS GROUP BY ALL ORDER BY {aggregate} {{order}}"]
        for shape in (
            _shape("item", f"rank {name}", grouped + ".{idx}()", ranked + " LIMIT 1"),
            _shape("list", f"rank {name}", grouped + ".{top}({n}).index.tolist()", ranked + " LIMIT {n}"),
            _shape("table", name, grouped, f"{{group}}, {aggregate} FROM ROWS GROUP BY ALL ORDER BY ALL"),
        )
    ),
    _shape(
        "number",
        "difference rank",
        "ROWS[{num}].max() - ROWS[{num}].min()",
        "MAX({num}) - MIN({num}) FROM ROWS",
    ),
    _shape(
        "number",
        "difference",
        "ROWS[{num}].sum() - ROWS[{num}].sum()",
        "SUM({num}) - SUM({num}) FROM ROWS",
    ),
)
