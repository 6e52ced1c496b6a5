"""The kinds of question. Each fills in a query and returns the pandas expression that answers it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from evals.generated.conditions import (
    Condition,
    Unsuitable,
    absent_value,
    mask_code,
    pick,
    round_figure,
    sweeping_condition,
)
from evals.generated.queries import METHODS, Query
from evals.generated.tables import Column

MAX_LISTED = 12
_FACTS = ("number", "category", "date", "year")


def _require(holds: object) -> None:
    if not holds:
        raise Unsuitable


def _no_ties(query: Query, values: Iterable[Any], places: int = 1) -> None:
    """The leading places, and the one after them, must differ by more than rounding."""
    rounded = (round(value, 6) if isinstance(value, float) else value for value in values)
    _require(len(set(sorted(rounded, reverse=query.high)[: places + 1])) == places + 1)


def _extreme(query: Query) -> str:
    return "max" if query.high else "min"


def _leading(query: Query) -> str:
    return "nlargest" if query.high else "nsmallest"


def _cell_of_leader(query: Query, ranked: Column, wanted: Column) -> str:
    _no_ties(query, query.cells(ranked))
    return f"df.loc[{query.series_code(ranked)}.idx{_extreme(query)}(), {wanted.header!r}]"


def lookup(query: Query) -> str:
    query.subject = query.column(*_FACTS)
    query.measure = None if query.subject.kind == "category" else query.subject
    query.name_rows(1)
    return query.cell_code(query.names[0], query.subject)


def list_rows(query: Query) -> str:
    query.narrow((0, 6, 4), least=1)
    _require(len(query.rows()) <= MAX_LISTED)
    return f"{query.series_code(query.sheet.names)}.tolist()"


def count(query: Query) -> str:
    if query.rng.random() < 0.06:
        _add_absent(query)
    else:
        query.narrow((0.4, 6, 4), least=0)
    return f"len({query.frame_code()})"


def distinct(query: Query, ending: str) -> str:
    column = query.category()
    query.narrow((6, 4))
    return f"{query.series_code(column)}.{ending}"


def aggregate(query: Query, statistic: str) -> str:
    column = query.number(statistic)
    query.high = statistic != "minimum"
    query.narrow((3, 5, 2.5))
    return f"{query.series_code(column)}.{METHODS[statistic]}()"


def spread(query: Query) -> str:
    column = query.number()
    query.narrow((6, 4))
    return f"{query.series_code(column)}.max() - {query.series_code(column)}.min()"


def top_row(query: Query) -> str:
    column = query.number()
    query.narrow()
    return _cell_of_leader(query, column, query.sheet.names)


def cell_of_top_row(query: Query) -> str:
    column = query.number()
    query.subject = query.column(*_FACTS)
    query.narrow((7, 3))
    return _cell_of_leader(query, column, query.subject)


def ranked(query: Query, names: bool, single: bool) -> str:
    column = query.number()
    query.size = query.rng.choice([2, 2, 3] if single else [2, 3, 3, 3, 4, 5, 5, 10])
    query.narrow((6, 4))
    _no_ties(query, query.cells(column), query.size)
    ending = "iloc[-1]" if single else "tolist()"
    if not names:
        return f"{query.series_code(column)}.{_leading(query)}({query.size}).{ending}"
    rows = f"{query.frame_code()}.{_leading(query)}({query.size}, {column.header!r})"
    return f"{query.sheet.names.code(rows)}.{ending}"


def by_date(query: Query, names: bool) -> str:
    query.measure = column = query.column("date", "year")
    query.high = query.rng.random() < 0.5
    query.narrow((6, 4))
    if names:
        return _cell_of_leader(query, column, query.sheet.names)
    return f"{query.series_code(column)}.{_extreme(query)}()"


def _per_group(query: Query, counting: bool) -> str:
    if counting:
        column = query.category()
        query.narrow((7, 3), least=5)
        # A group with no rows left might or might not be thought the rarest, or be listed with 0.
        _require(set(query.cells(column)) == set(column.cells))
        return f"{query.series_code(column)}.value_counts()"
    measure, column = query.number("total", "average"), query.category()
    query.narrow((7, 3), least=5)
    _require(set(query.cells(column)) == set(column.cells))
    groups = f"{query.frame_code()}.groupby({column.header!r})"
    return f"{measure.code(groups)}.{METHODS[query.statistic]}()"


def top_groups(query: Query, counting: bool, single: bool) -> str:
    figures = _per_group(query, counting)
    query.size = 1 if single else query.rng.choice([2, 3, 3])
    _no_ties(query, query.evaluate(figures).tolist(), query.size)
    if single:
        return f"{figures}.idx{_extreme(query)}()"
    return f"{figures}.{_leading(query)}({query.size}).index.tolist()"


def per_group(query: Query, counting: bool) -> str:
    return f"{_per_group(query, counting)}.reset_index().values.tolist()"


def _two_rows(query: Query) -> list[str]:
    column = query.number()
    query.name_rows(2)
    return [query.cell_code(name, column) for name in query.names]


def _two_groups(query: Query) -> list[str]:
    measure, column = query.number("total", "average"), query.category()
    query.groups = pick(sorted(set(column.cells)), 2, query.rng)
    sides = [query.series_code(measure, [Condition(column, "==", (group,))]) for group in query.groups]
    return [f"{side}.{METHODS[query.statistic]}()" for side in sides]


def _two_counts(query: Query) -> list[str]:
    column = query.category()
    query.groups = pick(sorted(set(column.cells)), 2, query.rng)
    return [f"({column.code()} == {group!r}).sum()" for group in query.groups]


def compare(query: Query, sides: Callable[[Query], list[str]], sign: str) -> str:
    first, second = sides(query)
    figures = [round(float(query.evaluate(side)), 6) for side in (first, second)]
    _require(figures[0] != figures[1])
    labels = query.names or query.groups
    beats = f"{first} {'>' if query.high else '<'} {second}"
    if sign == "which":
        return f"{labels[0]!r} if {beats} else {labels[1]!r}"
    if sign == "whether":
        return beats
    # With the larger first, a difference is the same with or without its sign.
    if figures[0] < figures[1]:
        first, second = second, first
        labels.reverse()
    query.high = True
    _require(sign == "-" or min(figures) > 0)
    return f"{first} {sign} {second}"


def _last_test(query: Query) -> str:
    """Whether the last condition holds, for each row that meets the others."""
    *scope, test = query.conditions
    return test.code() + (f"[{mask_code(scope)}]" if scope else "")


def percentage(query: Query) -> str:
    query.narrow((0, 8, 2), least=1)
    return f"{_last_test(query)}.mean() * 100"


def share(query: Query) -> str:
    column = query.number("total")
    query.narrow((0, 1), least=1)
    _require(sum(column.cells) > 0)
    return f"{query.series_code(column)}.sum() / {column.code()}.sum() * 100"


def row_share(query: Query) -> str:
    column = query.number("total")
    query.name_rows(1)
    return f"{query.cell_code(query.names[0], column)} / {column.code()}.sum() * 100"


def _add_absent(query: Query) -> None:
    column = query.column("category", "year", "date")
    query.conditions.append(Condition(column, "==", (absent_value(column, query.rng),)))


def exists(query: Query, negated: bool) -> str:
    query.narrow((5, 5))
    chance = query.rng.random()
    if query.truth != negated or chance < 0.4:
        query.add_condition()
    elif chance < 0.65:
        _add_absent(query)
    else:
        query.conditions.append(sweeping_condition(query.column("number"), query.rows(), False, query.rng))
    return f"{'not ' if negated else ''}({mask_code(query.conditions)}).any()"


def every(query: Query) -> str:
    query.narrow((4, 6))
    if query.truth and query.rng.random() < 0.4:
        query.conditions.append(sweeping_condition(query.column("number"), query.rows(), True, query.rng))
    else:
        query.add_condition()
    return f"{_last_test(query)}.all()"


def aggregate_check(query: Query) -> str:
    figure = aggregate(query, query.rng.choice(["total", "average", "average", *METHODS]))
    actual = float(query.evaluate(figure))
    bound = round_figure(actual * query.rng.uniform(0.75, 1.25), query.rng)
    _require(abs(actual - bound) > 1e-6)
    query.comparison = query.rng.choice([">", ">", "<", "<", ">=", "<="]), bound
    return f"{figure} {query.comparison[0]} {bound}"


def count_check(query: Query) -> str:
    query.narrow((0.5, 7, 2))
    sign = query.rng.choice(["==", "==", ">", "<", ">="])
    bound = len(query.rows()) + (0 if sign == "==" and query.truth else query.rng.randint(-3, 3))
    _require(bound > 1)
    query.comparison = sign, bound
    return f"len({query.frame_code()}) {sign} {bound}"


def largest_check(query: Query) -> str:
    column = query.number()
    query.narrow((7, 3), least=4)
    leader = _cell_of_leader(query, column, query.sheet.names)
    order = sorted(query.rows(), key=lambda row: (column.cells[row], row), reverse=query.high)
    query.names = [query.sheet.names.cells[order[0 if query.truth else query.rng.randint(1, 3)]]]
    return f"{leader} == {query.names[0]!r}"


def top_group_check(query: Query, counting: bool) -> str:
    leader = top_groups(query, counting, single=True)
    assert query.subject
    query.groups = pick(sorted(set(query.subject.cells)), 1, query.rng)
    return f"{leader} == {query.groups[0]!r}"


def cell_check(query: Query) -> str:
    query.name_rows(1)
    query.add_condition()
    return f"{query.conditions[0].code()}[{query.sheet.names.code()} == {query.names[0]!r}].iloc[0]"


@dataclass(frozen=True)
class Kind:
    draw: Callable[[Query], str]
    weight: float
    needs_rows: bool = False
    """Whether a name, category or year that isn't in the table leaves it with no answer, not 0 or false."""
    is_yes_no: bool = False


KINDS = {
    "lookup": Kind(lookup, 8, needs_rows=True),
    "list_rows": Kind(list_rows, 6),
    "count": Kind(count, 9),
    "count_distinct": Kind(partial(distinct, ending="nunique()"), 2.5),
    "list_distinct": Kind(partial(distinct, ending="unique().tolist()"), 2),
    "sum": Kind(partial(aggregate, statistic="total"), 7, needs_rows=True),
    "mean": Kind(partial(aggregate, statistic="average"), 7, needs_rows=True),
    "median": Kind(partial(aggregate, statistic="median"), 2, needs_rows=True),
    "max": Kind(partial(aggregate, statistic="maximum"), 2.5, needs_rows=True),
    "min": Kind(partial(aggregate, statistic="minimum"), 2, needs_rows=True),
    "range": Kind(spread, 1.5),
    "top_row": Kind(top_row, 7, needs_rows=True),
    "cell_of_top_row": Kind(cell_of_top_row, 3.5, needs_rows=True),
    "nth_row": Kind(partial(ranked, names=True, single=True), 1.5, needs_rows=True),
    "nth_value": Kind(partial(ranked, names=False, single=True), 1, needs_rows=True),
    "top_n": Kind(partial(ranked, names=True, single=False), 3.5, needs_rows=True),
    "top_n_values": Kind(partial(ranked, names=False, single=False), 2, needs_rows=True),
    "row_by_date": Kind(partial(by_date, names=True), 3, needs_rows=True),
    "extreme_date": Kind(partial(by_date, names=False), 1.5, needs_rows=True),
    "most_common": Kind(partial(top_groups, counting=True, single=True), 3),
    "most_common_n": Kind(partial(top_groups, counting=True, single=False), 1.5),
    "top_group": Kind(partial(top_groups, counting=False, single=True), 4, needs_rows=True),
    "top_n_groups": Kind(partial(top_groups, counting=False, single=False), 1.5, needs_rows=True),
    "per_group": Kind(partial(per_group, counting=False), 2.5),
    "count_per_group": Kind(partial(per_group, counting=True), 1.5),
    "difference": Kind(partial(compare, sides=_two_rows, sign="-"), 2, needs_rows=True),
    "ratio": Kind(partial(compare, sides=_two_rows, sign="/"), 1, needs_rows=True),
    "larger_row": Kind(partial(compare, sides=_two_rows, sign="which"), 1.5, needs_rows=True),
    "group_difference": Kind(partial(compare, sides=_two_groups, sign="-"), 1.5, needs_rows=True),
    "group_ratio": Kind(partial(compare, sides=_two_groups, sign="/"), 0.8, needs_rows=True),
    "larger_group": Kind(partial(compare, sides=_two_groups, sign="which"), 1, needs_rows=True),
    "count_difference": Kind(partial(compare, sides=_two_counts, sign="-"), 0.8),
    "percentage": Kind(percentage, 3),
    "share": Kind(share, 1.5),
    "row_share": Kind(row_share, 0.6, needs_rows=True),
    "any": Kind(partial(exists, negated=False), 3.5, is_yes_no=True),
    "none": Kind(partial(exists, negated=True), 1.2, is_yes_no=True),
    "all": Kind(every, 2.5, is_yes_no=True),
    "aggregate_check": Kind(aggregate_check, 3, is_yes_no=True),
    "count_check": Kind(count_check, 2, is_yes_no=True),
    "greater_check": Kind(partial(compare, sides=_two_rows, sign="whether"), 2, is_yes_no=True),
    "group_check": Kind(partial(compare, sides=_two_groups, sign="whether"), 1, is_yes_no=True),
    "largest_check": Kind(largest_check, 2, is_yes_no=True),
    "top_group_check": Kind(partial(top_group_check, counting=False), 0.8, is_yes_no=True),
    "most_common_check": Kind(partial(top_group_check, counting=True), 0.8, is_yes_no=True),
    "cell_check": Kind(cell_check, 2.5, is_yes_no=True),
}
