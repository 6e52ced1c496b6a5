"""Writes pandas columns in Arrow's streaming format, for those who have pandas without pyarrow."""

import gzip
import io
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from decimal import Context
from typing import Any

import nanoarrow as na
import numpy as np
import pandas as pd
from nanoarrow.ipc import StreamWriter

from tablewright_client._frames import MAX_DECIMAL_DIGITS, decimal_places


def arrow_stream(names: Sequence[str], columns: Sequence[Any], metadata: Mapping[str, str]) -> bytes:
    fields, arrays = [], []
    for name, column in zip(names, columns, strict=True):
        kind, *buffers = _encoded(column)
        fields.append(na.Schema(kind, name=name))
        arrays.append(na.c_array_from_buffers(kind, len(column), [_bits(column.notna()), *buffers]))
    schema = na.Schema(na.struct(fields), metadata=metadata)
    batch = na.c_array_from_buffers(schema, len(columns[0]) if columns else 0, [None], children=arrays)
    with StreamWriter.from_writable(file := io.BytesIO()) as writer:
        writer.write_stream(batch)
    # With no time stamp, equal frames give equal files, which the service then reads only once.
    return gzip.compress(file.getvalue(), compresslevel=1, mtime=0)


def _encoded(column: Any) -> tuple[Any, ...]:
    """The column's type, and then its buffers."""
    dtype = column.dtype
    if dtype.kind == "b":
        return na.bool_(), _bits(column.to_numpy(bool, na_value=False))
    if dtype.kind in "iuf":
        numbers = np.ascontiguousarray(column.to_numpy(f"{dtype.kind}{min(dtype.itemsize, 8)}", na_value=0))
        return getattr(na, numbers.dtype.name)(), numbers
    if dtype.kind in "Mm":
        unit = column.dt.unit
        kind = na.duration(unit) if dtype.kind == "m" else na.timestamp(unit, _zone_name(column.dt.tz))
        return kind, column.array.asi8.tobytes()
    values = column.to_numpy(object, na_value=None)
    kind = pd.api.types.infer_dtype(values)
    if kind == "date":
        return na.date32(), np.array([(day - date(1970, 1, 1)).days if day else 0 for day in values], "i4")
    if kind == "decimal":
        places, exact = decimal_places(column.dropna()), Context(prec=MAX_DECIMAL_DIGITS)
        units = (int(value.scaleb(places, exact)) if value else 0 for value in values)
        content = b"".join(unit.to_bytes(16, "little", signed=True) for unit in units)
        return na.decimal128(MAX_DECIMAL_DIGITS, places), content
    texts = [b"" if value is None else str(value).encode() for value in values]
    return na.large_string(), np.cumsum([0, *map(len, texts)], dtype="i8"), b"".join(texts)


def _zone_name(zone: Any) -> str | None:
    if zone is None:
        return None
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    if (offset := zone.utcoffset(None)) is None:
        raise ValueError(f"The time zone {zone!r} has no name. Convert the column with dt.tz_convert(NAME).")
    hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
    return f"{'-' if offset < timedelta() else '+'}{hours:02}:{minutes:02}" if offset else "UTC"


def _bits(flags: Any) -> bytes:
    return np.packbits(flags, bitorder="little").tobytes()
