"""Splits delimited text into columns, a block of rows at a time."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import IO

import pyarrow as pa
from pyarrow import csv as arrow_csv

from tabular.errors import ReadError
from tabular.limits import ReadLimits
from tabular.readers.dialect import Dialect
from tabular.values.threads import side_by_side

# Blocks that fit the processor's cache parse fastest, but each should hold many rows.
_BLOCK_BYTES, _BLOCK_BYTES_A_COLUMN = 2**21, 2**11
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

    def pieces(self, file: IO[bytes], start: int, stop: int) -> Iterator[Columns]:
        """Each block is split as if a row began it. One that ends inside quotes is joined to the next."""
        piece_bytes = self.limits.piece_bytes(self.width)
        size = min(max(_BLOCK_BYTES, _BLOCK_BYTES_A_COLUMN * self.width), piece_bytes)
        blocks, height, unfinished = self._blocks(file, start, stop, size), 0, b""
        while group := side_by_side(lambda b: (b, self._with_arrow(b)), islice(blocks, piece_bytes // size)):
            parts = []
            for block, columns in group:
                if unfinished or columns is None:
                    unfinished += block
                    rows = finished_rows(unfinished, self.dialect)
                    if rows is None and len(unfinished) > _LONGEST_ROW_BYTES:
                        raise never_closed(unfinished, self.dialect, height)
                    if rows is None:
                        continue
                    columns, unfinished = as_columns(rows, self.limits), b""
                height += len(columns[0])
                parts.append(columns)
            if parts:
                yield stacked(parts)
        if unfinished:
            raise never_closed(unfinished, self.dialect, height)

    def _blocks(self, file: IO[bytes], start: int, stop: int, size: int) -> Iterator[bytes]:
        """Whole lines, cut outside quotes where a count of those can tell."""
        wanted, quote = size, (self.dialect.quote or "\0").encode()
        while start < stop:
            file.seek(start)
            data = file.read(min(wanted, stop - start))
            end = (
                len(data) if start + wanted >= stop else data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
            )
            if not end and wanted > _LONGEST_ROW_BYTES:
                raise ReadError("unreadable_file", f"A line has more than {_LONGEST_ROW_BYTES:,} bytes.")
            if start + end < stop and quote in data and data.count(quote, 0, end) % 2:
                end = data.rfind(b"\n", 0, max(data.rfind(quote, 0, end), 0)) + 1 or end
            start, wanted = start + end, size if end else 2 * wanted
            if end:
                yield data[:end]

    def _with_arrow(self, block: bytes) -> Columns | None:
        """None unless every row has the usual width, and the last one is complete."""
        dialect, names = self.dialect, list(map(str, range(self.width)))
        if dialect.padded or dialect.wrapped or not dialect.separator.isascii():
            return None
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


def stacked(parts: Iterable[Columns]) -> Columns:
    """Where a part has fewer columns than another, the rest are blank."""
    parts = list(parts)

    def chunks(part: Columns, place: int) -> list[pa.Array]:
        return list(part[place].chunks) if place < len(part) else [pa.repeat("", len(part[0]))]

    places = range(max(map(len, parts)))
    return [pa.chunked_array([chunk for part in parts for chunk in chunks(part, place)]) for place in places]
