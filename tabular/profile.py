"""A few facts about each column, for prompts and for linking words to cells."""

import datetime
import decimal
import json
import math

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset  # DuckDB would import it at its first scan, in each forked child
from pydantic import BaseModel

from tabular.large.frames import ParquetColumn
from tabular.large.tallies import tally, without_nan
from tabular.table import Table
from tabular.values.threads import for_each_column

OUT_OF_RANGE = "(out of range)"

_FREQUENT_VALUES = 12
_LONGEST_VALUE = 200
_EXACT_ROWS = 100_000
_SAMPLE_ROWS = 30_000
_SAMPLE_ROWS_OF_LISTS = 5_000
# With no more values than this in the sample, counting them all is as quick as an estimate.
_FEW_VALUES = 5_000
_PIECE_ROWS = 65_536
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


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
    data = table.data
    if table.is_large:
        columns = for_each_column(
            lambda at: _profile_in_pieces(data.column(at)), data.num_columns, data.num_rows
        )
        return Profile(row_count=data.num_rows, columns=columns)
    sample = _sample_mask(data.num_rows, _SAMPLE_ROWS) if data.num_rows > _EXACT_ROWS else None
    names = data.column_names
    columns = for_each_column(
        lambda index: _profile(names[index], data.column(index), sample), len(names), data.num_rows
    )
    return Profile(row_count=data.num_rows, columns=columns)


def _sample_mask(count: int, size: int) -> pa.Array:
    chosen = np.zeros(count, np.bool_)
    chosen[np.random.default_rng(0).choice(count, min(size, count), replace=False)] = True
    return pa.array(chosen)


def _profile(name: str, column: pa.ChunkedArray, sample: pa.Array | None) -> ColumnProfile:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    column = without_nan(column)
    kind = column.type
    counts, distinct = _value_counts(column, sample)
    order = np.argsort(-counts.field("counts").to_numpy(), kind="stable")[:_FREQUENT_VALUES]
    frequent = [_as_text(value)[:_LONGEST_VALUE] for value in counts.field("values").take(order)]
    profile = ColumnProfile(name=name, missing=column.null_count, distinct=distinct, frequent=frequent)
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        profile.mean_length = pc.mean(pc.utf8_length(column)).as_py()
    elif any(test(kind) for test in _ORDERED_TYPES):
        ends = pc.min_max(column)
        profile.minimum, profile.maximum = _as_json(ends["min"]), _as_json(ends["max"])
    return profile


def _profile_in_pieces(column: ParquetColumn) -> ColumnProfile:
    kind = column.type
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        profile = _profile(column.name, column.take(np.arange(min(len(column), _SAMPLE_ROWS_OF_LISTS))), None)
        is_unique = profile.distinct + profile.missing == _SAMPLE_ROWS_OF_LISTS
        profile.missing = column.null_count
        profile.distinct = len(column) - profile.missing if is_unique else profile.distinct
        return profile
    found = tally(column, is_ordered=any(test(kind) for test in _ORDERED_TYPES))
    frequent = [_as_text(value)[:_LONGEST_VALUE] for value in found.by_frequency[:_FREQUENT_VALUES]]
    profile = ColumnProfile(
        name=column.name, missing=found.missing, distinct=found.distinct, frequent=frequent
    )
    profile.mean_length = found.mean_length
    if found.ends is not None:
        profile.minimum, profile.maximum = _as_json(found.ends["min"]), _as_json(found.ends["max"])
    return profile


_ORDERED_TYPES = (
    pa.types.is_integer,
    pa.types.is_floating,
    pa.types.is_decimal,
    pa.types.is_date,
    pa.types.is_timestamp,
)


def _value_counts(column: pa.ChunkedArray, sample: pa.Array | None) -> tuple[pa.StructArray, int]:
    """Values with their counts, and how many values the whole column has."""
    present = len(column) - column.null_count
    if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
        values = column.drop_null().filter(_sample_mask(present, _SAMPLE_ROWS_OF_LISTS))
        counts = pc.value_counts(pa.array(map(_as_text, values), pa.string()))
        return counts, present if len(counts) == len(values) else len(counts)
    if sample is not None and present > _EXACT_ROWS:
        counts = pc.value_counts(column.filter(sample).drop_null())
        if len(counts) > _FEW_VALUES:
            return counts, min(max(_estimate_distinct(column), len(counts)), present)
    counts = pc.value_counts(column.drop_null())
    return counts, len(counts)


def _estimate_distinct(column: pa.ChunkedArray) -> int:
    """Counts exactly the values whose hash falls in one part of 64, which is right to a few percent."""
    if pa.types.is_primitive(column.type) and column.type.bit_width == 64:
        bits = _in_one_piece(column.drop_null()).view(pa.uint64()).to_numpy()
        # In pieces that stay in the processor's cache.
        pieces = (bits[start : start + _PIECE_ROWS] for start in range(0, len(bits), _PIECE_ROWS))
        kept = [
            piece[(piece ^ (piece >> np.uint64(29))) * _HASH_FACTOR >> np.uint64(58) == 1] for piece in pieces
        ]
        return 64 * len(pc.unique(np.concatenate(kept)))
    if pa.types.is_decimal256(column.type):
        column = column.cast(pa.string())
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
        connection.register("cells", pa.table({"value": column}))
        query = "SELECT 64 * count(DISTINCT value) FROM cells WHERE hash(value) % 64 = 0"
        return int(connection.execute(query).fetchall()[0][0])


def _in_one_piece(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _as_json(scalar: pa.Scalar) -> int | float | str | None:
    if not scalar.is_valid:
        return None
    if pa.types.is_temporal(scalar.type):
        return _as_text(scalar)
    value = scalar.as_py()
    if isinstance(value, int):
        return value
    return float(value) if math.isfinite(value) else None


def _as_text(scalar: pa.Scalar) -> str:
    try:
        value = scalar.as_py()
    except (OverflowError, ValueError):
        # Arrow holds dates that Python does not.
        return OUT_OF_RANGE
    if isinstance(value, datetime.datetime) and value.tzinfo is None and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return f"{value:f}" if isinstance(value, decimal.Decimal) else str(value)
