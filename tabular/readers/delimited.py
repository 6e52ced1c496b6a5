"""CSV, TSV and their relatives."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from tabular.description import TableWarning
from tabular.errors import ReadError
from tabular.grid import Grid
from tabular.limits import ReadLimits
from tabular.readers.dialect import NO_SEPARATOR, Dialect, detect_dialect, sample_rows
from tabular.readers.sheets import GridBuilder, TextSheet, text_cell

_SAMPLE_BYTES = 2**19
_SMALL_FILE_BYTES = 2**17
# Blocks that fit the processor's cache parse fastest, but each should hold many rows.
_BLOCK_BYTES, _BLOCK_BYTES_A_COLUMN = 2**20, 2**13
_BATCH_CELLS = 2**20
_MOST_RAGGED_ROWS = 100_000
_SEPARATOR_HINT = re.compile(rb'"?sep=([^"\r\n])"?[^\w\r\n]*(?:\r\n|\r|\n)', re.IGNORECASE)
# Follows the last line. If it does not come back as a row, an open quotation has swallowed it.
_END_MARK = "\ufdd0"


def read_delimited(
    content: bytes, separator: str | None, limits: ReadLimits, *, is_tsv: bool = False
) -> tuple[Grid | TextSheet, str | None]:
    """The cells, and the separator that was used; None for a file of one column."""
    start, dialect = opening_of(content, separator, is_tsv=is_tsv)
    content = content[start:].removesuffix(b"\x1a")
    if len(content) <= _SMALL_FILE_BYTES:
        sheet: Grid | TextSheet = _as_grid(content, dialect, limits)
    else:
        width = usual_width(content, dialect, limits)
        sheet = _with_arrow(content, dialect, width, limits) or in_batches(_rows(content, dialect), limits)
    return sheet, None if dialect.separator == NO_SEPARATOR else dialect.separator


def opening_of(content: bytes, separator: str | None, *, is_tsv: bool) -> tuple[int, Dialect]:
    """The byte at which the rows start, and how they are written."""
    if separator is not None and separator in '"\r\n\0':
        raise ReadError("invalid_request", f"{separator!r} can't be a separator.")
    if is_tsv and b"\t" in content[:65536]:
        separator = separator or "\t"
    start = 0
    # Excel hides this line too, so addresses agree with what its users see.
    if hint := _SEPARATOR_HINT.match(content):
        separator, start = separator or hint[1].decode(), hint.end()
    sample = content[start : start + _SAMPLE_BYTES].removesuffix(b"\x1a")
    return start, detect_dialect(sample.decode(errors="ignore"), separator)


def usual_width(content: bytes, dialect: Dialect, limits: ReadLimits) -> int:
    widths = Counter(map(len, sample_rows(content[:_SAMPLE_BYTES].decode(errors="ignore"), dialect)))
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    limits.check("columns", width)
    return width


def _rows(content: bytes, dialect: Dialect) -> Iterator[list[str]]:
    return rows_in(io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline=""), dialect)


def rows_in(lines: Iterable[str], dialect: Dialect) -> Iterator[list[str]]:
    rows = dialect.rows(chain(lines, [_END_MARK]))
    number, last = 1, next(rows)
    for row in rows:
        yield last
        number, last = number + 1, row
    if last != [_END_MARK]:
        raise ReadError(
            "unreadable_file",
            f"A quotation mark in row {number:,} is never closed. The file may be cut short.",
        )


def _as_grid(content: bytes, dialect: Dialect, limits: ReadLimits) -> Grid:
    rows = list(_rows(content, dialect))
    builder = GridBuilder(limits)
    for number, row in enumerate(rows):
        builder.put_row(number, [text_cell(field) for field in row])
    grid = builder.finish()
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if widths:
        width = widths.most_common(1)[0][0]
        header = next(row for row in rows if len(row) >= width)
        overlong = [number for number, row in enumerate(rows) if any(map(str.strip, row[width:]))]
        grid.warnings = (
            overlong_warning(min(overlong, default=0), len(overlong)) if len(header) == width else []
        )
    return grid


def overlong_warning(first: int, count: int) -> list[TableWarning]:
    if not count:
        return []
    others = f" and {count - 1:,} more have" if count > 1 else " has"
    message = (
        f"Row {first + 1:,}{others} more fields than the header. A separator without quotes "
        "may have pushed values into the wrong columns."
    )
    return [TableWarning(code="ragged_rows", message=message)]


class RaggedRows:
    """The rows that Arrow's parser refuses for their number of fields, by their place in the file."""

    def __init__(self) -> None:
        self.texts: dict[int, str] = {}

    def set_aside(self, row: arrow_csv.InvalidRow) -> str:
        self.texts[row.number - 1] = row.text
        return "skip" if len(self.texts) <= _MOST_RAGGED_ROWS else "error"


def _with_arrow(content: bytes, dialect: Dialect, width: int, limits: ReadLimits) -> TextSheet | None:
    """None for a file that Arrow's parser can't take."""
    if dialect.padded or not dialect.separator.isascii():
        return None
    ragged = RaggedRows()
    try:
        table = _on_all_cores(content, dialect, width, limits) or _on_one_core(
            content, dialect, width, limits, ragged.set_aside
        )
        if may_end_in_a_quotation(table, ragged.texts):
            return None
        return with_ragged_rows(table, ragged.texts, dialect, limits)
    except (pa.ArrowInvalid, ReadError) as error:
        if isinstance(error, ReadError) and error.code == "too_large":
            raise
        return None


def may_end_in_a_quotation(table: pa.Table, ragged: dict[int, str]) -> bool:
    """A line end in the very last cell may be an open quotation's doing."""
    return (
        not table.num_rows
        or "\n" in table.column(-1)[-1].as_py()
        or any("\n" in text for text in list(ragged.values())[-1:])
    )


def with_ragged_rows(
    table: pa.Table, ragged: dict[int, str], dialect: Dialect, limits: ReadLimits
) -> TextSheet:
    rows = {number: next(_rows(text.encode(), dialect), []) for number, text in ragged.items()}
    return _interleave(table.columns, rows, limits) if rows else TextSheet(table.columns)


RaggedRowHandler = Callable[[arrow_csv.InvalidRow], str]


def arrow_options(
    dialect: Dialect, width: int, *, multiline: bool, on_ragged: RaggedRowHandler | None
) -> tuple[Any, ...]:
    names = [str(index) for index in range(width)]
    block_bytes = max(_BLOCK_BYTES, _BLOCK_BYTES_A_COLUMN * width)
    return (
        # Only on one thread does Arrow number the rows that it sets aside.
        arrow_csv.ReadOptions(column_names=names, use_threads=on_ragged is None, block_size=block_bytes),
        arrow_csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote or False,
            escape_char=dialect.escape or False,
            newlines_in_values=multiline,
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )


def _on_all_cores(content: bytes, dialect: Dialect, width: int, limits: ReadLimits) -> pa.Table | None:
    """None for a file with ragged rows, or one that might pass the limit, which only one core stops at."""
    if _count_lines(content) * width > limits.cells:
        return None
    multiline = any(mark and mark.encode() in content for mark in (dialect.quote, dialect.escape))
    options = arrow_options(dialect, width, multiline=multiline, on_ragged=None)
    try:
        table = arrow_csv.read_csv(pa.BufferReader(content), *options)
    except pa.ArrowInvalid:
        return None
    limits.check_shape(table.num_rows, width)
    return table


def _count_lines(content: bytes) -> int:
    """NumPy compares many bytes at a time, and `bytes.count` only one."""
    line_end = ord("\n" if b"\n" in content[:_SAMPLE_BYTES] else "\r")
    data = np.frombuffer(content, np.uint8)
    blocks = (data[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES))
    return sum(int(np.count_nonzero(block == line_end)) for block in blocks)


def _on_one_core(
    content: bytes, dialect: Dialect, width: int, limits: ReadLimits, on_ragged: RaggedRowHandler
) -> pa.Table:
    reader = arrow_csv.open_csv(
        pa.BufferReader(content), *arrow_options(dialect, width, multiline=True, on_ragged=on_ragged)
    )
    batches, height = [], 0
    for batch in reader:
        height += batch.num_rows
        limits.check_shape(height, width)
        batches.append(batch)
    return pa.Table.from_batches(batches, reader.schema)


def _interleave(
    columns: list[pa.ChunkedArray], ragged: dict[int, list[str]], limits: ReadLimits
) -> TextSheet:
    """Puts the rows that have another number of fields back in their places."""
    width, regular_count = len(columns), len(columns[0])
    overlong = [number for number, row in ragged.items() if any(map(str.strip, row[width:]))]
    full_width = max([width, *(len(ragged[number]) for number in overlong)])
    limits.check_shape(regular_count + len(ragged), full_width)
    if full_width > width:
        columns = columns + [pa.chunked_array([pa.repeat("", regular_count)])] * (full_width - width)
    # How many regular rows come before each ragged one.
    cuts = np.fromiter(ragged, np.int64) - np.arange(len(ragged))
    starts = np.flatnonzero(np.diff(cuts, prepend=-1)).tolist()
    merged = []
    for index, column in enumerate(columns):
        extra = pa.array([row[index] if index < len(row) else "" for row in ragged.values()], pa.string())
        chunks, done = [], 0
        for start, stop in zip(starts, [*starts[1:], len(cuts)], strict=True):
            chunks += [*column[done : cuts[start]].chunks, extra[start:stop]]
            done = int(cuts[start])
        whole = pa.chunked_array([*chunks, *column[done:].chunks], pa.string())
        merged.append(pa.chunked_array([whole.combine_chunks()]) if len(starts) > 100 else whole)
    return TextSheet(merged, overlong_warning(min(overlong, default=0), len(overlong)))


def in_batches(rows: Iterator[list[str]], limits: ReadLimits) -> TextSheet:
    """The slow way for large files, which takes rows of any length."""
    columns: list[list[pa.Array]] = []
    height = 0
    while batch := list(islice(rows, min(1000 + height, _BATCH_CELLS // (len(columns) + 1) + 1))):
        width = max(1, len(columns), *map(len, batch))
        limits.check_shape(height + len(batch), width)
        columns += [[pa.repeat("", height)] for _ in range(width - len(columns))]
        padded = (row + [""] * (width - len(row)) for row in batch)
        for chunks, fields in zip(columns, zip(*padded, strict=True), strict=True):
            chunks.append(pa.array(fields, pa.string()))
        height += len(batch)
    whole = [pa.chunked_array(chunks, pa.string()) for chunks in columns]
    while len(whole) > 1 and not pc.max(pc.binary_length(whole[-1])).as_py():
        whole.pop()
    return TextSheet(whole)
