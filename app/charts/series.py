"""Reads a value as labelled series of numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphs.words import YEARS

MAX_POINTS = 500
MAX_SERIES = 10
MAX_LABEL_CHARACTERS = 200
_NAMES_ROWS = re.compile(
    r"(?:^|[\W_])(?:id|code|zip|no\.?)$|^(?:#|quarter|month|week|day|hour)$", re.IGNORECASE
)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_EXACT_IN_JAVASCRIPT = 2**53
# Vega keeps labels as an object's keys, where these are taken.
_RESERVED = re.compile(r"constructor|toString|toLocaleString|valueOf|hasOwnProperty|isPrototypeOf|__\w+__")


class Point(NamedTuple):
    label: str | float
    series: str
    value: float | None


@dataclass(frozen=True)
class Plot:
    label_title: str | None
    measures: list[str]
    """The value's columns that hold the numbers."""
    series_title: str | None
    """The column that tells the series apart. With None, each measure is a series."""
    points: list[Point]
    whole: bool
    """Whether it shows every column. A list of records, which it doesn't, is better read than drawn."""

    @property
    def labels(self) -> list[str | float]:
        return list(dict.fromkeys(point.label for point in self.points))

    @property
    def series(self) -> list[str]:
        return list(dict.fromkeys(point.series for point in self.points))

    @property
    def has_repeats(self) -> bool:
        return len({point[:2] for point in self.points}) < len(self.points)


def plot_of(value: Any, *, scatter: bool = False) -> Plot | None:
    """None for a value with fewer than two numbers, or too many. `scatter` sets numbers against numbers."""
    if isinstance(value, list):
        plot = _numbered(value) if len(value) <= MAX_POINTS else None
    elif isinstance(value, dict) and 0 < len(value["rows"]) <= MAX_POINTS:
        plot = _tabled([_text(name) for name in value["columns"]], value["rows"], scatter)
    else:
        return None
    if plot is None or len(plot.points) > MAX_POINTS or len(plot.series) > MAX_SERIES:
        return None
    return plot if sum(point.value is not None for point in plot.points) > 1 else None


def _numbered(items: list[Any]) -> Plot | None:
    points = [Point(str(place), "value", item) for place, item in enumerate(items, 1)]
    return Plot(None, ["value"], None, points, whole=False) if _are_numbers(items) else None


def _tabled(names: list[str], rows: list[list[Any]], scatter: bool) -> Plot | None:
    columns = list(zip(*rows, strict=True))
    numeric = [place for place, cells in enumerate(columns) if _are_numbers(cells)]
    measures = [place for place in numeric if not _names_rows(names[place], columns[place])]
    if len(rows) == 1:
        across = [Point(names[place], "value", rows[0][place]) for place in measures]
        # Unlike columns, such as a count beside a price, share no axis.
        are_periods = len({_YEAR.sub("", names[place]) for place in measures}) == 1
        return Plot(None, [names[place] for place in measures], "", across, are_periods)
    # Years and codes are drawn only on request, as a count may go by such a name.
    has_measures, measures = bool(measures), measures or numeric[-1:]
    labels = [place for place in range(len(names)) if place not in measures]
    if (scatter or not labels) and len(measures) > 1:
        labels = [measures.pop(0)]
        rows = [row for row in rows if row[labels[0]] is not None]
    if not labels or not measures:
        return None
    measured = [names[place] for place in measures]
    distinct = next((place for place in labels if _distinct(columns[place])), None)
    if distinct is None and len(labels) == 2 and len(measures) == 1:
        axis, group = sorted(labels, key=lambda place: -len(set(map(_label, columns[place]))))
        axis, group = (group, axis) if group in numeric and axis not in numeric else (axis, group)
        points = [Point(_label(row[axis]), str(_label(row[group])), row[measures[0]]) for row in rows]
        return Plot(names[axis], measured, names[group], points, whole=has_measures)
    axis = labels[0] if distinct is None else distinct
    points = [Point(_label(row[axis]), names[place], row[place]) for row in rows for place in measures]
    return Plot(
        names[axis], measured, None, points, whole=has_measures and len(labels) <= 2 and len(measures) <= 4
    )


def _are_numbers(cells: Sequence[Any]) -> bool:
    filled = [cell for cell in cells if cell is not None]
    return bool(filled) and all(type(cell) in (int, float) for cell in filled)


def _names_rows(name: str, cells: Sequence[Any]) -> bool:
    is_period = re.search(r"year|season|date|period|año", name, re.IGNORECASE)
    return bool(_NAMES_ROWS.search(name) or (is_period and all(cell in YEARS for cell in cells)))


def _distinct(cells: Sequence[Any]) -> bool:
    return len(set(map(_label, cells))) == len(cells)


def _label(cell: Any) -> str | float:
    if type(cell) in (int, float) and abs(cell) < _EXACT_IN_JAVASCRIPT:
        return int(cell) if cell == int(cell) else float(cell)
    return _text(cell)


def _text(cell: Any) -> str:
    text = "(empty)" if cell is None else str(cell)[:MAX_LABEL_CHARACTERS]
    return f"{text} " if _RESERVED.fullmatch(text) else text
