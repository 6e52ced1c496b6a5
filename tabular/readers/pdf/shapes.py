"""What the steps hand to one another. Places are in points from the page's top left corner."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice, pairwise
from typing import NamedTuple

_FIGURE = re.compile(r"[-+−–(<>~±]* ?(?:[A-Z]{0,2}[$€£¥₹])?[-+−–( ]*[.,]?\d[\d.,'’ ]*[%)*€ ]*[a-zA-Z]?")
_GROUPED = re.compile(r"[-−$€£(]*\d{1,3}(?:,\d{3})+(?:\.\d+)?[%)]*")
_YEAR = re.compile(r"(?:19|20)\d\d[a-z]?")


def is_number(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text[:60]))


def is_figure(text: str) -> bool:
    """A number that is unlikely to be a header."""
    return is_number(text) and not _YEAR.fullmatch(text)


class Rule(NamedTuple):
    """A straight line: horizontal at the height `at`, or vertical that far from the left."""

    at: float
    start: float
    end: float


@dataclass(frozen=True, slots=True, eq=False)
class Text:
    """Words that belong together: on one line, or wrapped over several."""

    text: str
    whole: str
    """With footnote marks."""
    left: float
    top: float
    right: float
    bottom: float
    size: float
    bold: bool
    page: int
    order: int
    """Of drawing. Most programs draw a table cell by cell."""
    lines: int = 1
    is_turned: bool = False
    first_line_indent: float = 0
    is_struck: bool = False

    @property
    def start(self) -> float:
        return self.left + self.first_line_indent

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def words(self) -> int:
        return len(self.text.split())

    def is_level_with(self, other: "Text") -> bool:
        return min(self.bottom, other.bottom) - max(self.top, other.top) > min(self.size, other.size) / 2

    def is_in_column_with(self, other: "Text") -> bool:
        return min(self.right, other.right) > max(self.left, other.left)


def joined(parts: Sequence[Text]) -> Text:
    if len(parts) == 1:
        return parts[0]
    is_replaced = any(map(str.isalnum, "".join(part.text for part in parts if not part.is_struck)))
    is_struck = not is_replaced and any(part.is_struck for part in parts)
    shown = ["" if part.is_struck and is_replaced else part.text for part in parts]
    text, whole, lines = shown[0], parts[0].whole, parts[0].lines
    for (before, part), words in zip(pairwise(parts), shown[1:], strict=True):
        is_new_line = part.page != before.page or not part.is_level_with(before)
        gap = "" if is_new_line and _is_one_word(text, part.text) else " "
        text, whole = (text + gap + words).strip(), whole + gap + part.whole
        lines += part.lines - (not is_new_line)
    cover, bold = extent(parts), all(part.bold for part in parts)
    indent = parts[0].start - cover.left
    return replace(
        cover, text=text, whole=whole, bold=bold, lines=lines, first_line_indent=indent, is_struck=is_struck
    )


def _is_one_word(line: str, following: str) -> bool:
    """After a hyphen, in a script without spaces, or where a narrow column broke a number."""
    if len(line) < 30 and _GROUPED.fullmatch(line + following):
        return not _GROUPED.fullmatch(line) or not following[0].isdigit()
    return bool(re.search(r"\w[-–/]$|[\u3000-\u9fff]$", line[-2:]))


def extent(parts: Sequence[Text]) -> Text:
    """The first, grown to cover them all."""
    return replace(
        parts[0],
        left=min(part.left for part in parts),
        top=min(part.top for part in parts),
        right=max(part.right for part in parts),
        bottom=max(part.bottom for part in parts),
    )


def in_lines(texts: Iterable[Text]) -> list[list[Text]]:
    """From the top, each line from the left. A tall text holds together the lines beside it."""
    lines: list[list[Text]] = []
    bottom = 0.0
    for text in sorted(texts, key=lambda text: text.top):
        if lines and text.top < bottom - text.size / 7:
            lines[-1].append(text)
            bottom = max(bottom, text.bottom)
        else:
            lines.append([text])
            bottom = text.bottom
    return [sorted(line, key=lambda text: text.left) for line in lines]


def gap_between(upper: Sequence[Text], lower: Sequence[Text]) -> float:
    return min(text.top for text in lower) - max(text.bottom for text in upper)


@dataclass(slots=True)
class Page:
    number: int
    width: float
    height: float
    texts: list[Text]
    across: list[Rule]
    """Sorted, as is `down`."""
    down: list[Rule]
    is_scan: bool = False
    """A picture with next to no text."""
    is_recognised: bool = False
    """A picture with text from OCR."""


@dataclass(slots=True, eq=False)
class Placed:
    """A text in its cell, which reaches to `last_row` and `last_column`."""

    text: Text
    row: int
    column: int
    last_row: int
    last_column: int


@dataclass(slots=True, eq=False)
class Draft:
    """A table, or the part of one that is on a page."""

    cells: list[Placed]
    """Row by row, once they are placed."""
    doubts: list[str] = field(default_factory=list)
    edges: list[float] = field(default_factory=list)
    """Between the columns and at both sides, if the table is ruled."""
    cut_pages: set[int] = field(default_factory=set)
    """Where no rule closes the last row, so that it may go on overleaf."""

    @property
    def width(self) -> int:
        return len(self.edges) - 1 if self.edges else max(cell.last_column for cell in self.cells) + 1

    def rows(self) -> list[list[Placed]]:
        """The cells that start in each row, from the left."""
        rows: list[list[Placed]] = [[] for _ in range(max(cell.last_row for cell in self.cells) + 1)]
        for cell in sorted(self.cells, key=lambda cell: cell.column):
            rows[cell.row].append(cell)
        return rows

    def first_rows(self, count: int) -> list[list[Placed]]:
        return [list(row) for _, row in islice(groupby(self.cells, lambda cell: cell.row), count)]

    def last_rows(self, count: int) -> list[list[Placed]]:
        rows = islice(groupby(reversed(self.cells), lambda cell: cell.row), count)
        return [list(row)[::-1] for _, row in rows][::-1]


def has_figures(row: Iterable[Placed]) -> bool:
    return any(cell.column > 0 and is_figure(cell.text.text) for cell in row)
