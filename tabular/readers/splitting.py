"""Splits delimited text into columns, a block of rows at a time."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

import pyarrow as pa
from pyarrow import csv as arrow_csv

from tabular.errors import ReadError
from tabular.limits import ReadLimits
from tabular.readers.dialect import Dialect
from tabular.values.threads import side_by_side

# Blocks that fit the processor's cache parse fastest, but each should hold many rows.
_BLOCK_BYTES, _BLOCK_BYTES_A_COLUMN = 2**20, 2**11
_LONGEST_ROW_BYTES = 2**25
# Follows a block's last line. If it does not come back as a row, an open quotation has swallowed it.
_END_MARK = "\ufdd0"

Columns = list[pa.ChunkedArray]


@dataclass(frozen=True, slots=True)
class Splitter:
    dialect: Dialect
    width: int
    """The number of fields that most rows have."""
    limits: ReadLimits
    read: Callable[[int, int], bytes]
    """The file's bytes between two places. Threads call it side by side."""

    def pieces(self, start: int, stop: int, piece_bytes: int) -> Iterator[Columns]:
        """Each block is split as if a row began it. One that ends inside quotes is joined to the next."""
        size = min(max(_BLOCK_BYTES, _BLOCK_BYTES_A_COLUMN * self.width), piece_bytes)
        blocks, height = self._blocks(start, stop, size), 0
        while group := side_by_side(lambda b: (b, self._with_arrow(*b)), islice(blocks, piece_bytes // size)):
            parts = []
            for (first, end), columns in group:
                if first != start or columns is None:
                    if (rows := finished_rows(self.read(start, end), self.dialect)) is None:
                        if end == stop or end - start > _LONGEST_ROW_BYTES:
                            raise never_closed(self.read(start, end), self.dialect, height)
                        continue
                    columns = as_columns(rows, self.limits)
                start, height = end, height + len(columns[0])
                parts.append(columns)
            if parts:
                yield stacked(parts)

    def _blocks(self, start: int, stop: int, size: int) -> Iterator[tuple[int, int]]:
        """Whole lines, cut outside quotes where a count of those can tell."""
        wanted, quote = size, (self.dialect.quote or "\0").encode()
        while start + wanted < stop:
            data = self.read(start, start + wanted)
            end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
            if quote in data and data.count(quote, 0, end) % 2:
                end = data.rfind(b"\n", 0, data.rfind(quote, 0, end)) + 1 or end
            if end:
                yield start, start + end
            elif wanted > _LONGEST_ROW_BYTES:
                raise ReadError("unreadable_file", f"A line has more than {_LONGEST_ROW_BYTES:,} bytes.")
            start, wanted = start + end, size if end else 2 * wanted
        yield start, stop

    def _with_arrow(self, start: int, stop: int) -> Columns | None:
        """None unless every row has the usual width, and the last one is complete."""
        dialect, names = self.dialect, list(map(str, range(self.width)))
        if dialect.padded or dialect.wrapped or not dialect.separator.isascii():
            return None
        block = self.read(start, stop)
        is_quoted = any(mark and mark.encode() in block for mark in (dialect.quote, dialect.escape))
        if is_quoted:
            block = _ended(block) + (_END_MARK + dialect.separator * (self.width - 1)).encode()
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block),
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                arrow_csv.ParseOptions(
                    delimiter=dialect.separator,
                    quote_char=dialect.quote if is_quoted and dialect.quote else False,
                    escape_char=dialect.escape or False,
                    newlines_in_values=is_quoted,
                    ignore_empty_lines=False,
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=not block.isascii()
                ),
            )
        except pa.ArrowInvalid:
            return None
        if is_quoted and table.column(0)[-1].as_py() != _END_MARK:
            return None
        return list((table[:-1] if is_quoted else table).columns)


def finished_rows(block: bytes, dialect: Dialect) -> list[list[str]] | None:
    """The slow way, which takes rows of any length. None if the text ends inside quotes."""
    rows = _marked_rows(block, dialect)
    return rows if rows.pop() == [_END_MARK] else None


def never_closed(block: bytes, dialect: Dialect, rows_before: int = 0) -> ReadError:
    number = rows_before + len(_marked_rows(block, dialect))
    detail = f"A quotation mark in row {number:,} is never closed. The file may be cut short."
    return ReadError("unreadable_file", detail)


def _marked_rows(block: bytes, dialect: Dialect) -> list[list[str]]:
    return list(dialect.rows(io.StringIO(_ended(block).decode() + _END_MARK, newline="")))


def _ended(block: bytes) -> bytes:
    return block if block.endswith((b"\n", b"\r")) else block + b"\n"


def as_columns(rows: list[list[str]], limits: ReadLimits) -> Columns:
    limits.check_shape(len(rows), max(map(len, rows)))
    columns = list(zip_longest(*rows, fillvalue="")) or [("",) * len(rows)]
    return [pa.chunked_array([fields], pa.string()) for fields in columns]


def stacked(parts: list[Columns]) -> Columns:
    """Where a part has fewer columns than another, the rest are blank."""

    def chunks(part: Columns, place: int) -> list[pa.Array]:
        return list(part[place].chunks) if place < len(part) else [pa.repeat("", len(part[0]))]

    places = range(max(map(len, parts)))
    return [pa.chunked_array([chunk for part in parts for chunk in chunks(part, place)]) for place in places]
