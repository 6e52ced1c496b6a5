"""Splits a delimited file into pieces of rows, and spools them."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from tabular.addresses import Area
from tabular.errors import ReadError
from tabular.large.spool import Spool
from tabular.limits import ReadLimits
from tabular.readers import delimited
from tabular.readers.dialect import Dialect
from tabular.readers.flat import filled_rows

_LONGEST_ROW_CHARACTERS = 2**25
# As Python objects, cells take about this many times the bytes that they do in the file.
_PYTHON_COST = 8


class NotForArrow(Exception):
    """The file must be split again, the slow way."""


@dataclass(frozen=True, slots=True)
class Text:
    """The rows of a UTF-8 file, which lie between two of its bytes."""

    path: Path
    start: int
    stop: int
    dialect: Dialect
    width: int


@dataclass(slots=True)
class Overlong:
    """The rows that have more fields than most."""

    first: int = 0
    count: int = 0


Columns = list[pa.ChunkedArray]


def spool_rows(
    pieces: Iterator[Columns], width: int, area: Area, spool: Spool, limits: ReadLimits
) -> Overlong:
    """Only the rows of `area` that hold something are kept."""
    start, overlong = 0, Overlong()
    for columns in pieces:
        height = len(columns[0])
        limits.check_shape(start + height, len(columns), "large_cells")
        wanted = np.arange(max(area.top - start, 0), height)
        wanted = wanted if area.bottom is None else wanted[wanted <= area.bottom - start]
        if len(longer := np.flatnonzero(filled_rows(columns[width:], wanted, height))):
            overlong.first = overlong.first if overlong.count else start + int(longer[0])
            overlong.count += len(longer)
        columns = columns[: None if area.right is None else area.right + 1]
        filled = filled_rows(columns[area.left :], wanted, height)
        spool.add(
            start + np.flatnonzero(filled), columns if filled.all() else [c.filter(filled) for c in columns]
        )
        start += height
        if area.bottom is not None and start > area.bottom:
            break
    return overlong


def split_with_arrow(text: Text, limits: ReadLimits) -> Iterator[Columns]:
    if text.dialect.padded or not text.dialect.separator.isascii():
        raise NotForArrow
    ragged = delimited.RaggedRows()
    piece_bytes = limits.piece_bytes(text.width)
    options = delimited.arrow_options(text.dialect, text.width, multiline=True, on_ragged=ragged.set_aside)
    options[0].block_size = min(options[0].block_size, piece_bytes)
    start = 0

    def piece_of(table: pa.Table, is_last: bool) -> Columns:
        nonlocal start
        numbered = enumerate(list(ragged.texts))
        own = [
            n for _, n in takewhile(lambda at: is_last or at[1] - start - at[0] < table.num_rows, numbered)
        ]
        texts = {number - start: ragged.texts.pop(number) for number in own}
        start += table.num_rows + len(texts)
        if is_last and delimited.may_end_in_a_quotation(table, texts):
            raise NotForArrow
        return delimited.with_ragged_rows(table, texts, text.dialect, limits).columns

    try:
        with pa.OSFile(str(text.path)) as file:
            reader = arrow_csv.open_csv(file.get_stream(text.start, text.stop - text.start), *options)
            batches: list[pa.RecordBatch] = []
            size = 0
            for batch in reader:
                if size >= piece_bytes and batch.num_rows:
                    yield piece_of(pa.Table.from_batches(batches), False)
                    batches, size = [], 0
                batches.append(batch)
                size += batch.nbytes
            yield piece_of(pa.Table.from_batches(batches, reader.schema), True)
    except (pa.ArrowInvalid, ReadError) as error:
        if isinstance(error, ReadError) and error.code == "too_large":
            raise
        raise NotForArrow from error


def split_slowly(text: Text, limits: ReadLimits) -> Iterator[Columns]:
    """Takes rows of any length, and names the row of a quotation that is never closed."""
    number = size = row_size = 0

    def lines(file: io.TextIOWrapper) -> Iterator[str]:
        nonlocal row_size
        while line := file.readline(_LONGEST_ROW_CHARACTERS):
            row_size += len(line)
            if row_size >= _LONGEST_ROW_CHARACTERS:
                raise ReadError(
                    "unreadable_file",
                    f"A row after row {number:,} has more than {_LONGEST_ROW_CHARACTERS:,} characters. "
                    "A quotation mark there may never be closed.",
                )
            yield line

    most = limits.piece_bytes(text.width)
    rows: list[list[str]] = []
    parts: list[Columns] = []
    with pa.OSFile(str(text.path)) as file:
        stream = io.BufferedReader(file.get_stream(text.start, text.stop - text.start))
        for row in delimited.rows_in(lines(io.TextIOWrapper(stream, "utf-8", newline="")), text.dialect):
            rows.append(row)
            number, size, row_size = number + 1, size + row_size + 4 * len(row), 0
            if size * _PYTHON_COST >= most:
                parts.append(delimited.in_batches(iter(rows), limits).columns)
                rows, size = [], 0
            if len(parts) == _PYTHON_COST:
                yield _stacked(parts)
                parts = []
    if parts := parts + ([delimited.in_batches(iter(rows), limits).columns] if rows else []):
        yield _stacked(parts)


def _stacked(parts: list[Columns]) -> Columns:
    def chunks(part: Columns, place: int) -> list[pa.Array]:
        return list(part[place].chunks) if place < len(part) else [pa.repeat("", len(part[0]))]

    places = range(max(map(len, parts)))
    return [pa.chunked_array([chunk for part in parts for chunk in chunks(part, place)]) for place in places]
