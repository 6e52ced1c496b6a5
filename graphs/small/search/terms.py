"""The typed queries. Each can be worked out here, to rank it, and written as pandas, to answer with it."""

import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from graphs.small.search.fields import DatePart, Field, Floats, Mask, Measure, Positions, Source

MAX_ITEMS = 200

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_AGGREGATES: dict[str, Callable[[Floats], Any]] = {
    "sum": np.sum,
    "mean": np.mean,
    "median": np.median,
    "max": np.max,
    "min": np.min,
    "std": lambda numbers: np.std(numbers, ddof=1) if len(numbers) > 1 else np.nan,
}
_ARITHMETIC: dict[str, tuple[Callable[[float, float], float], str]] = {
    "plus": (operator.add, "{0} + {1}"),
    "minus": (operator.sub, "{0} - {1}"),
    "gap": (lambda a, b: abs(a - b), "abs({0} - {1})"),
    "ratio": (operator.truediv, "{0} / {1}"),
    "share": (lambda a, b: a / b * 100, "{0} / {1} * 100"),
    "change": (lambda a, b: (a - b) / abs(b) * 100, "({0} - {1}) / abs({1}) * 100"),
}


class Test(NamedTuple):
    """Which rows of the whole frame meet a condition, and the pandas that says so."""

    mask: Mask
    code: str


class Rows:
    """Some rows of a frame, in order. They are found only when they are needed."""

    def __init__(
        self,
        find: Callable[[], tuple[Positions, bool]],
        write: Callable[[str], str],
        within: "Rows | None" = None,
    ) -> None:
        self._find, self.write, self.within = find, write, within

    @cached_property
    def _found(self) -> tuple[Positions, bool]:
        return self._find()

    @property
    def positions(self) -> Positions:
        return self._found[0]

    @property
    def note(self) -> str:
        return "tie" if self._found[1] else ("no row", "one row", "rows")[min(len(self.positions), 2)]


class Writer:
    """Gives each set of rows a line and a name."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._names: dict[Rows, str] = {}

    def name(self, rows: Rows) -> str:
        if rows not in self._names:
            code = rows.write(self.name(rows.within) if rows.within else "")
            if not code.isidentifier():
                self.lines.append(f"rows{len(self.lines) + 1 if self.lines else ''} = {code}")
                code = self.lines[-1].partition(" ")[0]
            self._names[rows] = code
        return self._names[rows]


class Term(NamedTuple):
    compute: Callable[[], tuple[Any, str]]
    """Gives the value, or None where there is none, and a note on the rows behind it."""
    write: Callable[[Writer], str]

    @property
    def code(self) -> str:
        writer = Writer()
        last = self.write(writer)
        return "\n".join([*writer.lines, last])


def literal(value: Any) -> str:
    return repr(
        int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value
    )


def all_of(tests: Sequence[Test]) -> Test:
    code = tests[0].code if len(tests) == 1 else " & ".join(f"({test.code})" for test in tests)
    return Test(np.logical_and.reduce([test.mask for test in tests]), code)


def rows_where(source: Source, tests: Sequence[Test]) -> Rows:
    if not tests:
        return Rows(lambda: (np.arange(source.row_count), False), lambda _: source.frame)
    return Rows(
        lambda: (np.flatnonzero(all_of(tests).mask), False), lambda _: f"{source.frame}[{all_of(tests).code}]"
    )


def _ranks(numbers: Floats, end: str, start: int, stop: int) -> tuple[Positions, bool]:
    """The places from `start` up to `stop`, counted from one end, and whether a tie decided them."""
    present = np.flatnonzero(~np.isnan(numbers))
    if len(present) < max(start + 1, 2):
        return present[:0], False
    keys = -numbers[present] if end == "max" else numbers[present]
    if len(keys) > stop + 1:
        near = keys <= np.partition(keys, stop)[stop]
        present, keys = present[near], keys[near]
    order = np.argsort(keys, kind="stable")
    edges = (edge for edge in (start, stop) if 0 < edge < len(order))
    return present[order[start:stop]], any(keys[order[edge - 1]] == keys[order[edge]] for edge in edges)


def _ranking_code(series: str, end: str, start: int, stop: int) -> str:
    return f"{series}.{'nlargest' if end == 'max' else 'nsmallest'}({stop}).index" + f"[{start}:]" * bool(
        start
    )


def ranked(rows: Rows, key: Measure | None, end: str, start: int, stop: int) -> Rows:
    """With no key, the rows rank by their place in the table."""

    def find() -> tuple[Positions, bool]:
        numbers = key.numbers[rows.positions] if key else rows.positions.astype(np.float64)
        places, tied = _ranks(numbers, end, start, stop)
        return rows.positions[places], tied

    def write(name: str) -> str:
        if key is None:
            return f"{name}{'.iloc[::-1]' * (end == 'max')}.iloc[{start or ''}:{stop}]"
        if key.suffix or start or key.field.profile.missing:
            series = key.code(name) + ".dropna()" * bool(key.suffix or key.field.profile.missing)
            return f"{name}.loc[{_ranking_code(series, end, start, stop)}]"
        return f"{name}.{'nlargest' if end == 'max' else 'nsmallest'}({stop}, {key.field.name!r})"

    return Rows(find, write, rows)


def cell(rows: Rows, field: Field) -> Term:
    """The first row's."""

    def compute() -> tuple[Any, str]:
        codes = field.codes[rows.positions]
        if not len(codes) or codes[0] < 0:
            return None, ""
        return field.value(codes[0]), "rows differ" if (codes != codes[0]).any() else rows.note

    return Term(compute, lambda writer: f"{field.code(writer.name(rows))}.iloc[0]")


def cells(rows: Rows, field: Field, *, distinct: bool) -> Term:
    def compute() -> tuple[Any, str]:
        codes = field.codes[rows.positions]
        codes = codes[codes >= 0]
        if distinct:
            codes = codes[np.sort(np.unique(codes, return_index=True)[1])]
        return [field.value(code) for code in codes] if 1 < len(codes) <= MAX_ITEMS else None, rows.note

    ending = ".dropna()" * bool(field.profile.missing) + ".unique()" * distinct + ".tolist()"
    return Term(compute, lambda writer: field.code(writer.name(rows)) + ending)


def count(rows: Rows) -> Term:
    return Term(lambda: (len(rows.positions), rows.note), lambda writer: f"len({writer.name(rows)})")


def count_distinct(rows: Rows, field: Field) -> Term:
    def compute() -> tuple[Any, str]:
        found = int(np.count_nonzero(np.bincount(field.codes[rows.positions] + 1)[1:]))
        return found or None, "no repeats" if found == len(rows.positions) else "repeats"

    return Term(compute, lambda writer: f"{field.code(writer.name(rows))}.nunique()")


def aggregate(rows: Rows, measure: Measure, function: str) -> Term:
    """`first` is the one figure of rows that don't differ in it."""

    def compute() -> tuple[Any, str]:
        numbers = measure.numbers[rows.positions]
        present = numbers[~np.isnan(numbers)]
        if not len(present) or (function == "first" and (numbers != numbers[0]).any()):
            return None, ""
        value = float(numbers[0] if function == "first" else _AGGREGATES[function](present))
        return value if np.isfinite(value) else None, rows.note

    ending = ".iloc[0]" if function == "first" else f".{function}()"
    return Term(compute, lambda writer: measure.code(writer.name(rows)) + ending)


class Groups(NamedTuple):
    """The rows by the values of a column, counted, or with a measure summed or averaged."""

    rows: Rows
    field: Field
    measure: Measure | None = None
    function: str = "count"

    def figures(self) -> Floats:
        """By code; NaN for a value that the rows lack."""
        codes = self.field.codes[self.rows.positions] + 1
        sizes = np.bincount(codes)[1:]
        if self.measure is None:
            return np.where(sizes > 0, sizes, np.nan)
        numbers = self.measure.numbers[self.rows.positions]
        sums, filled = (np.bincount(codes, part)[1:] for part in (np.nan_to_num(numbers), ~np.isnan(numbers)))
        if self.function == "sum":
            return np.where(sizes > 0, sums, np.nan)
        return np.asarray(sums / np.where(filled > 0, filled, np.nan))

    def write(self, writer: Writer) -> str:
        name = writer.name(self.rows)
        if self.measure is None:
            return f"{self.field.code(name)}.value_counts()"
        if self.measure.suffix or isinstance(self.field, DatePart):
            return f"{self.measure.code(name)}.groupby({self.field.code(name)}).{self.function}()"
        return f"{name}.groupby({self.field.name!r})[{self.measure.field.name!r}].{self.function}()"


def ranked_groups(groups: Groups, end: str, start: int, stop: int) -> Term:
    def compute() -> tuple[Any, str]:
        codes, tied = _ranks(groups.figures(), end, start, stop)
        values = [groups.field.value(code) for code in codes]
        return (values if stop - start > 1 else values[0]) if values else None, "tie" if tied else "rows"

    def write(writer: Writer) -> str:
        series = groups.write(writer)
        if stop == 1:
            return f"{series}.idx{end}()"
        ranking = _ranking_code(series + ".dropna()" * (groups.function == "mean"), end, 0, stop)
        return f"{ranking}.tolist()" if stop - start > 1 else f"{ranking}[{start}]"

    return Term(compute, write)


def group_table(groups: Groups) -> Term:
    def compute() -> tuple[Any, str]:
        figures = groups.figures()
        codes = np.flatnonzero(~np.isnan(figures))
        if not 1 < len(codes) <= MAX_ITEMS:
            return None, ""
        rows = [[groups.field.value(code), float(figures[code])] for code in codes]
        return {"columns": [groups.field.name, groups.function], "rows": rows}, "rows"

    return Term(compute, groups.write)


def constant(value: Any) -> Term:
    return Term(lambda: (value, ""), lambda _: literal(value))


def _joined(left: Term, right: Term, function: Callable[[Any, Any], Any], template: str) -> Term:
    def compute() -> tuple[Any, str]:
        (first, note), (second, _) = left.compute(), right.compute()
        try:
            return None if first is None or second is None else function(first, second), note
        except (ZeroDivisionError, TypeError):
            return None, ""

    return Term(compute, lambda writer: template.format(left.write(writer), right.write(writer)))


def arithmetic(left: Term, name: str, right: Term) -> Term:
    return _joined(left, right, *_ARITHMETIC[name])


def compare(left: Term, sign: str, right: Term) -> Term:
    return _joined(left, right, lambda a, b: bool(COMPARISONS[sign](a, b)), f"{{0}} {sign} {{1}}")


def both(left: Term, right: Term) -> Term:
    return _joined(left, right, lambda a, b: a and b, "{0} and {1}")


def rounded(term: Term, digits: int) -> Term:
    return _joined(term, constant(digits), round, "round({0}, {1})")


def first_place(rows: Rows) -> Term:
    """Where the first of the rows stands in the table."""
    return Term(
        lambda: (int(rows.positions[0]) if len(rows.positions) else None, rows.note),
        lambda writer: f"{writer.name(rows)}.index[0]",
    )


def holds_rank(rows: Rows, best: Rows, key: Measure | None) -> Term:
    """Whether one of the rows has the ranked row's place, or ties with it."""

    def compute() -> tuple[Any, str]:
        if not len(best.positions):
            return None, ""
        own, top = (key.numbers[part.positions] if key else part.positions for part in (rows, best))
        return bool((own == top[0]).any()), best.note

    def write(writer: Writer) -> str:
        own, top = writer.name(rows), writer.name(best)
        return (
            f"({key.code(own)} == {key.code(top)}.iloc[0]).any()" if key else f"{top}.index[0] in {own}.index"
        )

    return Term(compute, write)


def best_label(figures: dict[str, Term], end: str) -> Term:
    """The label of the largest or the smallest figure."""

    def compute() -> tuple[Any, str]:
        numbers = np.array([term.compute()[0] for term in figures.values()], np.float64)
        places, tied = _ranks(numbers, end, 0, 1)
        return list(figures)[places[0]] if len(places) else None, "tie" if tied else "rows"

    def write(writer: Writer) -> str:
        items = ", ".join(f"{label!r}: {term.write(writer)}" for label, term in figures.items())
        return f"pd.Series({{{items}}}).idx{end}()"

    return Term(compute, write)


def group_extreme(groups: Groups, end: str) -> Term:
    def compute() -> tuple[Any, str]:
        figures = groups.figures()
        present = figures[~np.isnan(figures)]
        return float(_AGGREGATES[end](present)) if len(present) else None, ""

    return Term(compute, lambda writer: f"{groups.write(writer)}.{end}()")
