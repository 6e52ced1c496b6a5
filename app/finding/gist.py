"""A bounded sample of a table's cells, from which its summary and its entry in the index are made."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from graphs.known_table import TableContents
from graphs.words import MONTHS, YEARS
from tabular.description import Column
from tabular.profile import OUT_OF_RANGE, ColumnProfile

MAX_COLUMNS = 200
MAX_ROWS = 20_000
MAX_TEXTS = 6_000
MAX_LABELS = 4_000
MAX_CHARACTERS = 100_000
MAX_CELL_CHARACTERS = 500
MAX_NUMBERS = 500
# Each of these costs the reading of a piece of its file.
MAX_LARGE_COLUMNS = 8
MAX_TYPICAL_CHARACTERS = 60
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class ColumnGist(BaseModel):
    typical: list[str]
    distinct: int
    span: tuple[str, str] | None = None
    """The first and the last, of dates and of years."""


class Gist(BaseModel):
    """Each text stands once. The empty gist is that of a table whose files can't be read."""

    columns: list[ColumnGist] = Field(default_factory=list)
    labels: list[str] = Field(default_factory=list)
    """What the rows are called, and the periods that they cover."""
    texts: list[str] = Field(default_factory=list)
    numbers: list[str] = Field(default_factory=list)


def gist_of(folder: Path) -> Gist:
    """Of a saved table. The work doesn't grow with its rows."""
    contents = TableContents(folder)
    table = contents.table
    columns = list(zip(table.description.columns, contents.profile.columns, strict=True))[:MAX_COLUMNS]
    worded = [column for column, _ in columns if column.type in ("text", "mixed")]
    naming = {column.name for column in [c for c, _ in columns if c.role == "label"] or worded[:1]}
    read = {column.name for column in worded[:MAX_LARGE_COLUMNS]}
    labels: list[Iterable[str]] = []
    texts: list[Iterable[str]] = []
    numbers: list[Iterable[str]] = []
    for position, (column, profile) in enumerate(columns):
        frames = [table.totals, table.data] if column.name in read or not table.is_large else [table.totals]
        if profile.distinct <= len(profile.frequent):
            frames = [table.totals]
        cells = chain(_frequent(profile), _distinct(frames, position))
        span = _span(column, profile)
        if span and column.type == "date":
            labels.append(_periods(*span))
        if column.type == "date" or (column.type == "number" and not span and column.name not in naming):
            numbers.append(cells)
        elif column.type != "boolean":
            (labels if span or column.name in naming else texts).append(cells)
    kept_labels = _in_turns(labels, MAX_LABELS, MAX_CHARACTERS * 2 // 3)
    return Gist(
        columns=[_column_gist(column, profile) for column, profile in columns],
        labels=kept_labels,
        texts=_in_turns(texts, MAX_TEXTS - len(kept_labels), MAX_CHARACTERS - sum(map(len, kept_labels))),
        numbers=_in_turns(numbers, MAX_NUMBERS, MAX_NUMBERS * 20),
    )


def _frequent(profile: ColumnProfile) -> list[str]:
    return [text for text in profile.frequent if text != OUT_OF_RANGE]


def _distinct(frames: list[pa.Table], position: int) -> Iterator[str]:
    """Reads a column only when its turn comes, and turns into Python's strings only those that are taken."""
    for frame in frames:
        if not frame.num_rows:
            continue
        for piece in frame.column(position)[:MAX_ROWS].iterchunks():
            try:
                cells = pc.unique(piece).drop_null()[:MAX_TEXTS].cast(pa.large_string())
            except pa.ArrowException:  # Lists, structures and bytes are known by their profile alone.
                return
            for start in range(0, len(cells), 256):
                yield from pc.utf8_slice_codeunits(
                    cells[start : start + 256], 0, MAX_CELL_CHARACTERS
                ).to_pylist()


def _span(column: Column, profile: ColumnProfile) -> tuple[str, str] | None:
    first, last = profile.minimum, profile.maximum
    if column.type == "date" and all(_DAY.match(str(end)) for end in (first, last)):
        return str(first)[:10], str(last)[:10]
    if first in YEARS and last in YEARS and not column.unit:
        return f"{first:.0f}", f"{last:.0f}"
    return None


def _periods(first_day: str, last_day: str) -> list[str]:
    """The years, months and quarters from one day to the other, as a question would name them."""
    first, last = (int(day[:4]) * 12 + int(day[5:7]) - 1 for day in (first_day, last_day))
    months = [month % 12 for month in range(first, last + 1)[:12]]
    years = [str(year) for year in range(first // 12, last // 12 + 1) if year in YEARS]
    return [*years, *(MONTHS[month] for month in months), *(f"Q{month // 3 + 1}" for month in months)]


def _in_turns(columns: list[Iterable[str]], count: int, characters: int) -> list[str]:
    """So that one column of long texts doesn't crowd out the others."""
    kept: dict[str, None] = {}
    for number, text in enumerate(filter(None, chain.from_iterable(zip_longest(*columns)))):
        if len(kept) >= count or len(text) > characters or number > 4 * count:
            break
        if text not in kept:
            kept[text] = None
            characters -= len(text)
    return list(kept)


def _column_gist(column: Column, profile: ColumnProfile) -> ColumnGist:
    typical = [] if column.type in ("number", "date") else _frequent(profile)
    return ColumnGist(
        typical=[
            text[:MAX_TYPICAL_CHARACTERS] + "…" * (len(text) > MAX_TYPICAL_CHARACTERS) for text in typical
        ],
        distinct=profile.distinct,
        span=_span(column, profile),
    )
