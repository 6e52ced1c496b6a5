"""Parquet and Arrow, whose values and types are kept as they are."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tabular.limits import ReadLimits
from tabular.readers.sheets import Records

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(content: bytes, limits: ReadLimits) -> Records:
    file = pq.ParquetFile(pa.BufferReader(content))
    metadata = file.metadata
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.check("unzipped_bytes", sum(group.total_byte_size for group in groups))
    return as_records(file.read(use_threads=False), limits)


def open_arrow(file: pa.NativeFile) -> pa.RecordBatchReader:
    """A file or a stream."""
    is_stream = file.read(6) != b"ARROW1"
    file.seek(0)
    reader = pa.ipc.open_stream(file) if is_stream else pa.ipc.open_file(file)
    batches = reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
    # The format is read without checks, so a damaged file would point outside its own buffers.
    checked = (batch.validate(full=True) or batch for batch in batches)
    return pa.RecordBatchReader.from_batches(reader.schema, checked)


def read_arrow(content: bytes, limits: ReadLimits) -> Records:
    reader = open_arrow(pa.BufferReader(content))
    batches, height, size = [], 0, 0
    for batch in reader:
        height, size = height + batch.num_rows, size + batch.nbytes
        limits.check_shape(height, batch.num_columns)
        limits.check("unzipped_bytes", size)
        batches.append(batch)
    return as_records(pa.Table.from_batches(batches, reader.schema), limits)


def _flatten(
    path: list[str], column: pa.ChunkedArray, limits: ReadLimits
) -> Iterator[tuple[list[str], pa.ChunkedArray]]:
    """A column of structs becomes a column for each field, under a shared header."""
    limits.check("json_depth", len(path))
    if not pa.types.is_struct(column.type):
        yield path, _plain(column)
        return
    for field, child in zip(column.type, column.flatten(), strict=True):
        yield from _flatten([*path, field.name], child, limits)


def as_records(
    table: pa.Table, limits: ReadLimits, *, first_row: int = 0, row_count: int | None = None
) -> Records:
    """`first_row` and `row_count` place a piece in its file."""
    table.validate(full=True)
    pandas: dict[str, Any] = table.schema.pandas_metadata or {}
    index = pandas.get("index_columns", [])
    has_levels = len(pandas.get("column_indexes", [])) > 1
    leading = []
    others: list[tuple[list[str], pa.ChunkedArray]] = []
    for level in index:
        if isinstance(level, dict) and level.get("name") is not None:
            numbers = range(level["start"], level["stop"], level["step"])
            if len(numbers) == (row_count or table.num_rows):
                numbers = numbers[first_row : first_row + table.num_rows]
                values = np.arange(numbers.start, numbers.stop, numbers.step)
                leading.append(([str(level["name"])], pa.chunked_array([values])))
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name not in index:
            others += _flatten(_levels(name) if has_levels else [name], column, limits)
        elif not _UNNAMED_INDEX.fullmatch(name):
            leading.append(([name], _plain(column)))
        elif not pa.types.is_integer(column.type):
            # Unnamed integers are only the rows' old positions; anything else labels the rows.
            leading.append((["index"], _plain(column)))
    limits.check_shape(table.num_rows, len(leading + others))
    return Records([path for path, _ in leading + others], [column for _, column in leading + others])


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Equal values in a type that every engine computes with."""
    if pa.types.is_string_view(column.type):
        return column.cast(pa.large_string())
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    if pa.types.is_null(column.type):
        return column.cast(pa.string())
    return column


def _levels(name: str) -> list[str]:
    """pandas stores a column of several header levels under the text of a tuple."""
    with suppress(ValueError, SyntaxError):
        if isinstance(levels := ast.literal_eval(name), tuple):
            return [str(level) for level in levels if level != ""]
    return [name]
