"""The common shapes of a query, each in pandas and in SQL.

ROWS is the filtered table (in SQL, what follows FROM). OUT is the column that the value comes from, and
KEY the one that is ranked or aggregated to find it. {top}, {idx}, {end} and {order} give the direction, and
{n} the count.
"""

from dataclasses import dataclass
from typing import Literal

Result = Literal["number", "item", "list", "table"]
Kind = Literal["any", "number", "sortable", "repeating"]


@dataclass(frozen=True)
class Shape:
    result: Result
    does: str
    """Its operations, separated by spaces."""
    out: Kind | None
    key: Kind | None
    pandas: str
    sql: str
    """What follows SELECT."""


def _aggregate(name: str, function: str) -> Shape:
    return Shape("number", name, "number", None, f"ROWS[OUT].{name}()", f"{function}(OUT) FROM ROWS")


def _grouped(does: str, key: Kind | None, series: str, measure: str) -> tuple[Shape, ...]:
    ranked = f"OUT FROM ROWS GROUP BY ALL ORDER BY {measure} {{order}} LIMIT"
    return (
        Shape("item", f"rank {does}", "repeating", key, series + ".{idx}()", ranked + " 1"),
        Shape(
            "list", f"rank {does}", "repeating", key, series + ".{top}({n}).index.tolist()", ranked + " {n}"
        ),
        Shape("table", does, "repeating", key, series, f"OUT, {measure} FROM ROWS GROUP BY ALL ORDER BY ALL"),
    )


_SORTED = "OUT FROM ROWS ORDER BY KEY {order} LIMIT"

COUNT = Shape("number", "count", None, None, "len(ROWS)", "COUNT(*) FROM ROWS")
SHAPES = (
    COUNT,
    Shape("number", "count distinct", "any", None, "ROWS[OUT].nunique()", "COUNT(DISTINCT OUT) FROM ROWS"),
    _aggregate("mean", "AVG"),
    _aggregate("sum", "SUM"),
    _aggregate("median", "MEDIAN"),
    _aggregate("std", "STDDEV"),
    Shape("item", "rank extreme", "sortable", None, "ROWS[OUT].{end}()", "{end}(OUT) FROM ROWS"),
    Shape("item", "lookup", "any", None, "ROWS[OUT].iloc[0]", "OUT FROM ROWS"),
    Shape("list", "lookup distinct", "any", None, "ROWS[OUT].unique().tolist()", "DISTINCT OUT FROM ROWS"),
    Shape("item", "rank", "any", "sortable", "ROWS.{top}(1, KEY)[OUT].iloc[0]", _SORTED + " 1"),
    Shape("list", "rank", "any", "sortable", "ROWS.{top}({n}, KEY)[OUT].tolist()", _SORTED + " {n}"),
    *_grouped("frequency", None, "ROWS[OUT].value_counts()", "COUNT(*)"),
    *_grouped("mean", "number", "ROWS.groupby(OUT)[KEY].mean()", "AVG(KEY)"),
    *_grouped("sum", "number", "ROWS.groupby(OUT)[KEY].sum()", "SUM(KEY)"),
    Shape(
        "number",
        "difference rank",
        "number",
        None,
        "ROWS[OUT].max() - ROWS[OUT].min()",
        "MAX(OUT) - MIN(OUT) FROM ROWS",
    ),
    Shape(
        "number",
        "difference",
        "number",
        "number",
        "ROWS[OUT].sum() - ROWS[KEY].sum()",
        "SUM(OUT) - SUM(KEY) FROM ROWS",
    ),
)
