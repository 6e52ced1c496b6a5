"""A view of part of a grid, which answers the questions that layout rules ask of cells and rows."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, islice
from typing import Literal, Self

from tabular.addresses import Area
from tabular.grid import EMPTY, Cell, Grid, Span
from tabular.values.kinds import cell_kind
from tabular.values.marks import SUPPRESSED

Shape = Literal["empty", "missing", "number", "year", "date", "figure", "text"]
"""A cell's kind. A `figure` is mostly digits without being a number: a score, a time, "12 (4.5%)"."""
Place = tuple[int, int]

VALUES: frozenset[Shape] = frozenset({"number", "year", "date", "figure"})
AMOUNTS: frozenset[Shape] = frozenset({"number", "figure"})

_SAMPLE_ROWS = 40
_DEEPEST_HEADER = 8
_LEAST_TYPED_SHARE = 0.6
_RULE = re.compile(r" ?[-–—=]+ ?")
_PANDAS_BLANK = re.compile(r"Unnamed: \d+(?:_level_\d+)?")
_YEAR = re.compile(r"\b[12]\d{3}\b")
_SEASON = re.compile(r"(?:1[89]|20)\d\d ?(?:[-–/]|to) ?(?:\d\d){1,2}")
_FIGURE = re.compile(r"[\W_]*\d[\W\d]*(?:[^\W\d][\W\d]*){0,2}")


def shape_of(cell: Cell) -> Shape:
    kind = cell_kind(cell)
    if kind in ("text", "date") and cell.value is None and len(cell.text) < 40:
        if _SEASON.fullmatch(cell.text):
            return "year"
        if kind == "text" and _FIGURE.fullmatch(cell.text):
            return "figure"
    return kind


@dataclass(frozen=True, slots=True)
class Block:
    grid: Grid
    rows: Sequence[int]
    """The grid rows that have content here, in order."""
    left: int
    right: int
    _filled: list[list[int]]
    _spans: dict[Place, Span]
    _shapes: dict[tuple[int, ...], dict[int, Shape]]
    is_extent_open: bool = False
    """A blank column in it or beside it may or may not part two tables."""

    @classmethod
    def of(cls, grid: Grid, area: Area) -> Self:
        top = grid.rows[:_DEEPEST_HEADER]
        named = [[EMPTY if _PANDAS_BLANK.fullmatch(cell.text) else cell for cell in row] for row in top]
        grid = replace(grid, rows=[*named, *grid.rows[_DEEPEST_HEADER:]])
        filled = [
            [column for column, cell in enumerate(cells) if cell.is_error or cell.text.strip()]
            for cells in grid.rows
        ]
        # Dashes right under the header draw a line or say "no unit": they are no record.
        under = next((row + 1 for row, columns in enumerate(filled[:-1]) if len(columns) > 1), None)
        if under and all(_RULE.fullmatch(grid.rows[under][at].text) for at in filled[under]):
            filled[under] = []
        height, width = len(grid.rows), len(grid.rows[0]) if grid.rows else 0
        spans = {
            (row, column): span
            for span in grid.spans
            for row in range(span.top, min(span.bottom + 1, height))
            for column in range(span.left, min(span.right + 1, width))
        }
        bottom = height - 1 if area.bottom is None else min(area.bottom, height - 1)
        right = width - 1 if area.right is None else min(area.right, width - 1)
        return cls(grid, range(area.top, bottom + 1), area.left, right, filled, spans, {}).trimmed()

    def part(self, rows: Sequence[int]) -> Self:
        return replace(self, rows=rows)

    def trimmed(self, columns: tuple[int, int] | None = None) -> Self:
        """The content between these columns, without blank rows or blank margins."""
        block = self if columns is None else replace(self, left=columns[0], right=columns[1])
        lines = {row: filled for row in block.rows if (filled := block.filled(row))}
        if not lines:
            return replace(block, rows=[])
        first = min(line[0] for line in lines.values())
        return replace(block, rows=list(lines), left=first, right=max(line[-1] for line in lines.values()))

    @property
    def columns(self) -> range:
        return range(self.left, self.right + 1)

    def filled(self, row: int) -> list[int]:
        """The columns in which the row has content of its own."""
        columns = self._filled[row]
        if columns and (columns[0] < self.left or columns[-1] > self.right):
            return columns[bisect_left(columns, self.left) : bisect_right(columns, self.right)]
        return columns

    def cell(self, row: int, column: int) -> Cell:
        return self.grid.rows[row][column]

    def text(self, row: int, column: int) -> str:
        return " ".join(self.grid.rows[row][column].text.split())

    def texts(self, row: int) -> list[str]:
        return [self.text(row, column) for column in self.filled(row)]

    def line(self, row: int) -> str:
        """The row as a line of a caption or a note."""
        filled = self.filled(row)
        cells = (self.cell(row, column) for column in (filled[:1] if self.is_banner(row) else filled))
        return " ".join(" ".join(cell.original or cell.text for cell in cells).split())

    def shape(self, row: int, column: int) -> Shape:
        return shape_of(self.grid.rows[row][column])

    def span(self, row: int, column: int) -> Span:
        """The merged block that holds the cell, or the cell alone."""
        return self._spans.get((row, column)) or Span(row, column, row, column)

    def owner(self, row: int, column: int) -> Place:
        """The cell whose content shows here."""
        span = self._spans.get((row, column))
        return (span.top, span.left) if span and not self.grid.rows[row][column].text else (row, column)

    def shows(self, row: int, column: int) -> str:
        return self.text(*self.owner(row, column))

    def hangs_from_above(self, row: int) -> bool:
        """Whether a merged cell of an earlier row reaches into this one."""
        return bool(self._spans) and any(self.span(row, column).top < row for column in self.columns)

    def is_lone(self, row: int) -> bool:
        """Whether the row is one cell that shares no merged cell with the rows above."""
        return len(self.filled(row)) == 1 and not self.hangs_from_above(row)

    def is_banner(self, row: int) -> bool:
        """Whether one text fills the row, as a merged cell does once it is copied into each column."""
        filled = self.filled(row)
        if len(filled) < 3 or self.cell(row, filled[0]).text != self.cell(row, filled[-1]).text:
            return False
        text = self.text(row, filled[0])
        if len(filled) < len(self.columns) or set(self.texts(row)) != {text}:
            return False
        # "no, no, no" is a row of answers, which the other rows hold too.
        others = (self.texts(other) for other in self.rows[:_SAMPLE_ROWS] if other != row)
        return self.shape(row, filled[0]) == "text" and not any(
            text in texts[1:] and len(set(texts)) > 1 for texts in others
        )

    def is_form_line(self, row: int) -> bool:
        """Whether names and values take turns, as in "Start, 2025-01-31, Balance, 1430"."""
        shapes = [self.shape(row, column) for column in self.filled(row)]
        pairs = shapes[len(shapes) % 2 :]
        return set(pairs[::2]) == {"text"} and not {"number", "date"}.isdisjoint(pairs[1::2])

    def is_pairs(self, row: int) -> bool:
        """Whether the cells stand two by two, as in "Kept by, Ana, , Term, Spring"."""
        filled = self.filled(row)
        return filled[1::2] == [self.span(row, column).right + 1 for column in filled[::2]]

    def is_wide(self, row: int, column: int) -> bool:
        span = self.span(row, column)
        return span.right > span.left

    def is_bold(self, row: int) -> bool:
        return all(self.cell(row, column).bold for column in self.filled(row))

    def is_marked_header(self, row: int) -> bool:
        return all(self.cell(row, column).is_header for column in self.filled(row))

    def column_shapes(self, start: int = 0) -> dict[int, Shape]:
        """What each column mostly holds, judged by the rows from this position on."""
        seen: dict[int, list[Shape]] = defaultdict(list)
        rows = self.rows[start : start + _SAMPLE_ROWS]
        if (key := (self.left, self.right, *rows)) in self._shapes:
            return self._shapes[key]
        for row in rows:
            filled = self.filled(row)
            if len(filled) > 1 or self.left == self.right or self.shape(row, filled[0]) != "text":
                for column in filled:
                    cell = self.grid.rows[row][column]
                    seen[column].append("missing" if cell.text.lower() in SUPPRESSED else shape_of(cell))
        return self._shapes.setdefault(key, {column: _usual_shape(own) for column, own in seen.items()})

    def contrast(self, row: int, shapes: dict[int, Shape]) -> tuple[int, int]:
        """How many of the row's cells could head their typed columns, and how many look like their data."""
        heading = alike = years = 0
        for column in self.filled(row):
            below, shape = shapes.get(column, "text"), self.shape(row, column)
            if below not in VALUES or shape == "missing":
                continue
            if shape == below or (shape == "number" and below != "date"):
                alike += 1
            elif shape == "year" and below in AMOUNTS:
                years += 1
            elif below == "date":
                # "October 1679" among dates is a date that is written loosely.
                heading += shape != "text" or not _YEAR.search(self.text(row, column))
            elif shape != "figure":
                heading += 1
        # Among other numbers, 2014 is one more number.
        return heading + (0 if alike else years), alike


def _usual_shape(shapes: list[Shape]) -> Shape:
    known = [shape for shape in shapes if shape != "missing"]
    if not known:
        return "missing"
    # Deeper header rows come first, and must not make a short column of numbers look like text.
    top = list(dropwhile(lambda shape: shape == "text", islice(known, _DEEPEST_HEADER)))
    counts = Counter(shape for shape in top + known[_DEEPEST_HEADER:] if shape in VALUES)
    if not counts or counts.total() < _LEAST_TYPED_SHARE * (len(top) + len(known[_DEEPEST_HEADER:])):
        return "text"
    if counts["number"] and counts["year"] <= 4 * counts["number"]:
        counts["number"] += counts.pop("year", 0)
    return counts.most_common(1)[0][0]
