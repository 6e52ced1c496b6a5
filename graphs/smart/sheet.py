"""A table as SMART sees it: row paths down the side, column paths along the top, totals in their places."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphs.known_table import KnownTable
from graphs.links import LinkedQuestion
from graphs.words import figures_in
from tabular.table import Frame, RowRole

MAX_ROWS = 3000
MAX_TOTAL_ROWS = 200
FRAMES: tuple[Frame, ...] = ("df", "totals")

Path = tuple[str, ...]

_FIGURE = re.compile(
    r"(?P<open>\()?\s*+(?P<minus>[-−–])?\+?\s*+[$€£¥]?\s*+(?P<late_open>\()?\s*+"
    r"(?P<digits>(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)\s*+[%¢]?\s*+\)?\s*+[%¢]?",
    re.ASCII,
)


def figure_in(text: str) -> float | None:
    """The number that a text shows, where it holds nothing else but signs, such as `($1,200)`."""
    found = _FIGURE.fullmatch(text.strip())
    if not found:
        return None
    size = float(found["digits"].replace(",", ""))
    return -size if found["open"] or found["late_open"] or found["minus"] else size


class Row(NamedTuple):
    frame: Frame
    position: int
    path: Path
    role: RowRole


class Cell(NamedTuple):
    row: Row
    column: str


@dataclass(frozen=True, eq=False)
class Sheet:
    known: KnownTable
    rows: tuple[Row, ...]
    """In source order. Of a long table, only those that the question points at, and the first."""

    @cached_property
    def label_columns(self) -> list[str]:
        return [name for name, column in self.known.contents.columns.items() if column.role == "label"]

    @cached_property
    def columns(self) -> dict[str, Path]:
        """The columns that hold values, with their paths."""
        described = self.known.contents.columns
        names = [name for name in described if name not in self.label_columns] or list(described)
        return {name: tuple(filter(None, described[name].path)) or (name,) for name in names}

    @property
    def row_count(self) -> int:
        return int(self.known.table.data.num_rows + self.known.table.totals.num_rows)

    def value(self, cell: Cell) -> Any:
        return self.known.table.frame(cell.row.frame)[cell.column][cell.row.position].as_py()

    def text(self, cell: Cell) -> str:
        return self.known.table.cell(cell.row.position, cell.column, cell.row.frame).text

    def number(self, cell: Cell) -> float | None:
        """A column that mixes kinds keeps its figures as text, so they are read here."""
        value = self.value(cell)
        kind = self.known.contents.columns[cell.column].type
        if isinstance(value, str):
            return figure_in(value) if kind == "mixed" else None
        return float(value) if kind == "number" and value is not None and value == value else None

    def positions_where(self, frame: Frame, column: str, operator: str, literal: object) -> set[int]:
        """Over the whole frame, not only `rows`. `operator` is a pyarrow function, such as `equal`."""
        cells = self.known.table.frame(frame)[column]
        try:
            mask = pc.is_null(cells) if literal is None else pc.call_function(operator, [cells, literal])
        except (pa.ArrowException, TypeError, OverflowError):
            return set()
        return set(np.flatnonzero(pc.fill_null(mask, False).to_numpy(zero_copy_only=False)).tolist())


def sheet_for(known: KnownTable, question: LinkedQuestion) -> Sheet:
    table = known.table
    if table.data.num_rows + table.totals.num_rows <= MAX_ROWS:
        if "smart rows" not in known.contents.memo:
            every = [(frame, row) for frame in FRAMES for row in range(table.frame(frame).num_rows)]
            known.contents.memo["smart rows"] = _rows(known, every)
        return Sheet(known, known.contents.memo["smart rows"])
    hits = np.zeros(table.data.num_rows, dtype=np.float32)
    for group in named_groups(Sheet(known, ()), question):
        hits[list(group)] += 1 + 1 / len(group)
    likeliest = np.argsort(-hits, kind="stable")[:MAX_ROWS].tolist()
    places: list[tuple[Frame, int]] = [("df", row) for row in likeliest]
    places += [("totals", row) for row in range(min(table.totals.num_rows, MAX_TOTAL_ROWS))]
    return Sheet(known, _rows(known, places))


def named_conditions(sheet: Sheet, question: LinkedQuestion) -> list[tuple[str, str | float]]:
    """Each column and value that the question may be using to point at rows."""
    links = question.links_to(sheet.known.name)
    columns = sheet.known.contents.columns
    numeric = [name for name in sheet.label_columns if columns[name].type == "number"]
    numeric += [link.column for link in links.columns[:4] if columns[link.column].type == "number"]
    numbers = [int(number) if number.is_integer() else number for number in figures_in(question.text)[:4]]
    conditions: list[tuple[str, str | float]] = [(link.column, link.value) for link in links.values]
    return list(dict.fromkeys([*conditions, *((name, number) for name in numeric for number in numbers)]))


def named_groups(sheet: Sheet, question: LinkedQuestion) -> list[set[int]]:
    """For each value that the question names, the positions in `df` of every row that holds it."""
    groups = (
        sheet.positions_where("df", column, "equal", v) for column, v in named_conditions(sheet, question)
    )
    return [group for group in groups if group]


def shared_levels(paths: Sequence[Path]) -> Path:
    """The headers that span every path, short of leaving one empty."""
    if len(paths) < 2:
        return ()
    shared = tuple(level for level in dict.fromkeys(paths[0]) if all(level in path for path in paths))
    while shared and any(set(path) <= set(shared) for path in paths):
        shared = shared[:-1]
    return shared


def _rows(known: KnownTable, places: list[tuple[Frame, int]]) -> tuple[Row, ...]:
    table = known.table
    places.sort(key=lambda place: table.source_row(place[1], place[0]))
    return tuple(
        Row(frame, row, tuple(table.row_path(row, frame)), table.row_role(row, frame))
        for frame, row in places
    )
