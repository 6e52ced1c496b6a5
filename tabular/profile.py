"""A few facts about each column, for prompts and for linking words to cells."""

import decimal
import json
import math
from collections.abc import Callable, Iterator
from functools import lru_cache

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset  # DuckDB would import it at its first scan, in each forked child
from pydantic import BaseModel

from tabular.large.frames import ParquetColumn
from tabular.table import Table, cell_text
from tabular.values.threads import for_each_column

OUT_OF_RANGE = "(out of range)"
MOST_COUNTED_VALUES = 200_000

_FREQUENT_VALUES, _LONGEST_VALUE = 12, 200
_EXACT_ROWS, _SAMPLE_ROWS, _SAMPLE_ROWS_OF_LISTS = 100_000, 30_000, 5_000
# With no more values than this in the sample, counting them all is as quick as an estimate.
_FEW_VALUES = 5_000
_MOST_HASHES, _HASHED_ROWS, _HASH_FACTOR = 1_000_000, 2**15, np.uint64(0x9E3779B97F4A7C15)
_ORDERED_TYPES = ("int", "uint", "half", "float", "double", "decimal", "date", "timestamp")

Pieces = Callable[[], Iterator[pa.Array]]


class ColumnProfile(BaseModel):
    name: str
    missing: int
    distinct: int
    """An estimate in a large column of many values. Missing is not a value."""
    minimum: int | float | str | None = None
    """Of numbers, and of dates in ISO 8601."""
    maximum: int | float | str | None = None
    frequent: list[str]
    """Most frequent first, then by first appearance. Where `distinct` is estimated, from a fixed sample."""
    mean_length: float | None = None


class Profile(BaseModel):
    row_count: int
    columns: list[ColumnProfile]


def profile_table(table: Table) -> Profile:
    data, names = table.data, table.data.column_names
    columns = for_each_column(lambda at: _profile(names[at], data.column(at)), len(names), data.num_rows)
    return Profile(row_count=data.num_rows, columns=columns)


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _profile(name: str, column: pa.ChunkedArray | ParquetColumn) -> ColumnProfile:
    is_large = isinstance(column, ParquetColumn)
    held = [] if is_large else [_present(column)]

    def pieces() -> Iterator[pa.Array]:
        return map(_present, column.iterchunks()) if is_large else iter(held)

    kind = (held or [column])[0].type
    if held and kind in (pa.float64(), pa.int64()) and len(held[0]) and len(column) <= _EXACT_ROWS:
        return _profile_numbers(name, held[0], len(column) - len(held[0]))
    is_nested = pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType)
    size = _SAMPLE_ROWS_OF_LISTS if is_nested else _SAMPLE_ROWS if len(column) > _EXACT_ROWS else len(column)
    present, length, samples = 0, 0, []
    ends: list[pa.Scalar] = []
    for piece in pieces():
        present += len(piece)
        share = -(-size * len(piece) // max(len(column), 1))
        samples.append(piece.take(_drawn(len(piece), share)) if share < len(piece) else piece)
        length += (pc.sum(pc.utf8_length(piece)).as_py() or 0) if is_text(kind) else 0
        ends += pc.min_max(piece).values() if str(kind).startswith(_ORDERED_TYPES) else ()
    sample = samples[0] if len(samples) == 1 else pa.chunked_array(samples, kind)
    values, counts = _counts(pa.array(map(_as_text, sample), pa.string()) if is_nested else sample)
    distinct = len(values)
    if is_nested:
        distinct = present if distinct == len(sample) else distinct
    elif len(sample) < present:
        is_countable = is_large or distinct <= _FEW_VALUES or present <= _EXACT_ROWS
        if is_countable and (counted := _count_all(pieces)):
            values, counts, distinct = *counted, len(counted[0])
        else:
            least = MOST_COUNTED_VALUES + 1 if is_countable else distinct
            distinct = min(max(_estimate_distinct(pieces, present), least), present)
    frequent = [values[at] for at in (-counts).argsort(kind="stable")[:_FREQUENT_VALUES].tolist()]
    ends = list(pc.min_max(pa.array(ends, kind)).values()) if len(ends) > 2 else ends
    return ColumnProfile(
        name=name,
        missing=len(column) - present,
        distinct=distinct,
        minimum=_as_json(ends[0]) if ends else None,
        maximum=_as_json(ends[1]) if ends else None,
        frequent=[_as_text(value)[:_LONGEST_VALUE] for value in frequent],
        mean_length=length / present if present and is_text(kind) else None,
    )


def _profile_numbers(name: str, cells: pa.Array, missing: int) -> ColumnProfile:
    """With one call to Arrow, since a table may have thousands of such columns."""
    distinct, counts = _counts(cells)
    values = distinct.to_numpy()
    low, high = (
        v if math.isfinite(v) else None for v in map(values.item, (values.argmin(), values.argmax()))
    )
    frequent = [*map(cell_text, values[(-counts).argsort(kind="stable")[:_FREQUENT_VALUES]].tolist())]
    return ColumnProfile(
        name=name, missing=missing, distinct=len(values), minimum=low, maximum=high, frequent=frequent
    )


def _present(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if isinstance(cells, pa.ChunkedArray) and cells.num_chunks == 1:
        cells = cells.chunk(0)
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    cells = cells.drop_null() if cells.null_count else cells
    is_nan = np.isnan(cells.to_numpy()) if pa.types.is_floating(cells.type) else np.False_
    return cells.filter(~is_nan) if is_nan.any() else cells


@lru_cache(maxsize=4)
def _drawn(count: int, size: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(count, size, replace=False, shuffle=False))


def _counts(cells: pa.Array) -> tuple[pa.Array, np.ndarray]:
    values, counts = cells.value_counts().flatten()
    return values, counts.to_numpy()


def _count_all(pieces: Pieces) -> tuple[pa.Array, np.ndarray] | None:
    """In the order of first appearance. None past MOST_COUNTED_VALUES."""
    values, counts = next(each := map(_counts, pieces()))
    for later, later_counts in each:
        if len(values) > MOST_COUNTED_VALUES:
            break
        both = pa.concat_arrays([values, later]).dictionary_encode()
        values = both.dictionary
        counts = np.bincount(both.indices.to_numpy(), np.append(counts, later_counts))
    return (values, counts) if len(values) <= MOST_COUNTED_VALUES else None


def _estimate_distinct(pieces: Pieces, count: int) -> int:
    """Counts exactly the values whose hash falls in one part of many, which is right to a few percent."""
    parts, kept = max(64, count // _MOST_HASHES), []
    for piece in pieces():
        if isinstance(piece, pa.Array) and pa.types.is_primitive(piece.type) and piece.type.bit_width == 64:
            # Far quicker than DuckDB, in stretches that stay in the processor's cache.
            for bits in np.array_split(piece.view(pa.uint64()).to_numpy(), len(piece) // _HASHED_ROWS + 1):
                kept.append(bits[~((bits ^ (bits >> 29)) * _HASH_FACTOR) < 2**64 // parts])
            continue
        with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
            cells = piece.cast(pa.string()) if pa.types.is_decimal256(piece.type) else piece
            connection.register("cells", pa.table({"value": cells}))
            query = f"SELECT DISTINCT hash(value) AS kept FROM cells WHERE hash(value) % {parts} = 0"
            kept.append(connection.execute(query).fetchnumpy()["kept"])
    return parts * len(pc.unique(np.concatenate(kept)))


def _as_json(scalar: pa.Scalar) -> int | float | str | None:
    if pa.types.is_temporal(scalar.type) and scalar.is_valid:
        return _as_text(scalar)
    if (value := scalar.as_py()) is None or isinstance(value, int):
        return value
    return float(value) if math.isfinite(value) else None


def _as_text(scalar: pa.Scalar) -> str:
    try:
        value = scalar.as_py()
    except (OverflowError, ValueError):
        return OUT_OF_RANGE  # Arrow holds dates that Python does not.
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return f"{value:f}" if isinstance(value, decimal.Decimal) else cell_text(value)
