"""CSV, TSV and their relatives."""

import re
from collections import Counter

import numpy as np
import pyarrow.compute as pc

from tabular.description import TableWarning
from tabular.errors import ReadError
from tabular.grid import Grid
from tabular.limits import ReadLimits
from tabular.readers.console import console_rows
from tabular.readers.dialect import NO_SEPARATOR, Dialect, detect_dialect
from tabular.readers.flat import filled_rows
from tabular.readers.sheets import GridBuilder, TextSheet, text_cell
from tabular.readers.splitting import Splitter, as_columns, finished_rows, never_closed, stacked

_SMALL_FILE_BYTES, _SAMPLE_BYTES, _PIECE_BYTES = 2**17, 2**19, 2**26
_SEPARATOR_HINT = re.compile(rb'"?sep=([^"\r\n])"?[^\w\r\n]*(?:\r\n|\r|\n)', re.IGNORECASE)


def read_delimited(
    content: bytes, separator: str | None, limits: ReadLimits, *, is_tsv: bool = False
) -> tuple[Grid | TextSheet, str | None]:
    """The cells, and the separator that was used; None for a file of one column or a console's table."""
    is_small = len(content) <= _SMALL_FILE_BYTES
    if separator is None and (rows := console_rows(content)):
        return _as_grid(rows, limits) if is_small else TextSheet(as_columns(rows, limits)), None
    start, dialect = opening_of(content, separator, is_tsv=is_tsv)
    stop = len(content) - content.endswith(b"\x1a")
    separator = None if dialect.separator == NO_SEPARATOR else dialect.separator
    if is_small or start == stop:
        if (rows := finished_rows(content[start:stop], dialect)) is None:
            raise never_closed(content[start:stop], dialect)
        return _as_grid(rows, limits), separator
    width = usual_width(content[start : start + _SAMPLE_BYTES], dialect, limits)
    pieces, height = [], 0
    splitter = Splitter(dialect, width, limits, lambda a, b: content[a:b])
    for piece in splitter.pieces(start, stop, _PIECE_BYTES):
        limits.check_shape(height := height + len(piece[0]), len(piece))
        pieces.append(piece)
    limits.check_shape(height, max(map(len, pieces)))
    columns = stacked(pieces)
    while len(columns) > width and not pc.max(pc.binary_length(columns[-1])).as_py():
        columns.pop()
    overlong = np.flatnonzero(filled_rows(columns[width:], np.arange(height), height)).tolist()
    return TextSheet(columns, overlong_warning(min(overlong, default=0), len(overlong))), separator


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
    widths = Counter(map(len, dialect.sample_rows(content[:_SAMPLE_BYTES].decode(errors="ignore"))))
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    limits.check("columns", width)
    return width


def _as_grid(rows: list[list[str]], limits: ReadLimits) -> Grid:
    builder = GridBuilder(limits)
    for number, row in enumerate(rows):
        builder.put_row(number, [text_cell(field) for field in row])
    grid = builder.finish()
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if widths:
        width = widths.most_common(1)[0][0]
        if len(next(row for row in rows if len(row) >= width)) == width:  # The header.
            overlong = [number for number, row in enumerate(rows) if any(map(str.strip, row[width:]))]
            grid.warnings = overlong_warning(min(overlong, default=0), len(overlong))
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
