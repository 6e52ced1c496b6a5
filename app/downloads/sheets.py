"""A result as typed columns. Its cells come as JSON, where a date is text and a whole float is an integer."""

import datetime as dt
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from app.downloads.pieces import Piece

Rows = list[list[Any]]
Kind = Literal["boolean", "integer", "number", "date", "moment", "text", "mixed"]

_ISO = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d{1,6})?([+-]\d\d:\d\d)?)?", re.ASCII)
_EXACT_IN_FLOAT = 2**53
_SAMPLE_ROWS = 200


@dataclass
class Column:
    """What has been seen of a column's cells."""

    name: str
    unit: str | None
    may_be_dates: bool
    types: set[type] = field(default_factory=set)
    largest_integer: int = 0
    has_times: bool = False
    offsets: set[dt.timedelta | None] = field(default_factory=set)
    sample: list[Any] = field(default_factory=list)

    def note(self, cells: Sequence[Any]) -> None:
        types = set(map(type, cells)) - {type(None)}
        self.types |= types
        present = (cell for cell in cells if cell is not None)
        self.sample += itertools.islice(present, _SAMPLE_ROWS - len(self.sample))
        if int in types:
            self.largest_integer = max(self.largest_integer, *(abs(c) for c in cells if type(c) is int))
        if self.may_be_dates and types == {str}:
            for text in set(cells) - {None}:
                if (moment := _moment(text)) is None:
                    self.may_be_dates = False
                    break
                self.has_times |= "T" in text
                self.offsets.add(moment.utcoffset())

    @property
    def kind(self) -> Kind:
        if self.types == {bool}:
            return "boolean"
        if self.types == {int}:
            return "integer"
        if self.types and self.types <= {int, float} and self.largest_integer <= _EXACT_IN_FLOAT:
            return "number"
        # No type holds times with a zone beside times with none.
        if self.types == {str} and self.may_be_dates and (None not in self.offsets or len(self.offsets) == 1):
            return "moment" if self.has_times else "date"
        return "text" if self.types <= {str} else "mixed"

    def typed(self, cells: Sequence[Any]) -> Sequence[Any]:
        convert = _CONVERSIONS.get(self.kind)
        return [None if cell is None else convert(cell) for cell in cells] if convert else cells


def _moment(text: str) -> dt.datetime | None:
    try:
        return dt.datetime.fromisoformat(text) if _ISO.fullmatch(text) else None
    except ValueError:
        return None


def _by_itself(cell: Any) -> Any:
    if isinstance(cell, str) and (moment := _moment(cell)):
        return moment if "T" in cell else moment.date()
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else cell


_CONVERSIONS: dict[Kind, Callable[[Any], Any]] = {
    "date": dt.date.fromisoformat,
    "moment": dt.datetime.fromisoformat,
    "mixed": _by_itself,
}


@dataclass(frozen=True)
class Sheet:
    title: str | None
    columns: list[Column]
    row_count: int
    batches: Callable[[], Iterable[Rows]]

    def typed_columns(self) -> Iterator[list[Sequence[Any]]]:
        """A batch at a time."""
        for rows in filter(None, self.batches()):
            by_column = zip(self.columns, zip(*rows, strict=True), strict=True)
            yield [column.typed(cells) for column, cells in by_column]

    def typed_rows(self) -> Iterator[Sequence[Any]]:
        return (row for columns in self.typed_columns() for row in zip(*columns, strict=True))


def sheet_of(piece: Piece, names: list[str], batches: Callable[[], Iterable[Rows]]) -> Sheet:
    """Reads every row, since a file states a column's type before its first cell."""
    if piece.type == "list" and (width := _common_length(batches())):
        names, items = [f"{names[0]} {place + 1}" for place in range(width)], batches

        def batches() -> Iterator[Rows]:
            return ([row[0] for row in rows] for rows in items())

    units = itertools.chain(piece.units if len(piece.units) == len(names) else [], itertools.repeat(None))
    columns = [Column(name, unit, piece.type != "text") for name, unit in zip(names, units, strict=False)]
    row_count = 0
    for rows in filter(None, batches()):
        row_count += len(rows)
        for column, cells in zip(columns, zip(*rows, strict=True), strict=True):
            column.note(cells)
    return Sheet(piece.title, columns, row_count, batches)


def _common_length(batches: Iterable[Rows]) -> int:
    """Of a list's items, where all are lists of one length, as the rows of an array are. Otherwise 0."""
    lengths: set[int] = set()
    for rows in batches:
        lengths |= {len(row[0]) if isinstance(row[0], list) else 0 for row in rows}
        if len(lengths) > 1 or 0 in lengths:
            return 0
    return max(lengths, default=0)
