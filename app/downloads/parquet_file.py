"""Parquet, with each column's unit in its field's metadata."""

import datetime as dt
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from app.downloads.sheets import Column, Sheet

_GROUP_BYTES = 16 * 2**20
_TYPES = {"boolean": pa.bool_(), "number": pa.float64(), "date": pa.date32()}


def write_parquet(sheets: list[Sheet], file: IO[bytes], scratch: Path) -> None:
    (sheet,) = sheets
    names = _distinct(column.name for column in sheet.columns)
    schema = pa.schema(
        pa.field(name, _type(column), metadata={"unit": column.unit} if column.unit else None)
        for name, column in zip(names, sheet.columns, strict=True)
    )
    with pq.ParquetWriter(file, schema) as writer:
        group, size = [], 0
        for columns in sheet.typed_columns():
            group.append(pa.record_batch(list(map(_array, columns, schema.types)), schema=schema))
            if (size := size + group[-1].nbytes) > _GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _distinct(names: Iterable[str]) -> Iterator[str]:
    """Readers refuse a file with two columns of one name."""
    uses: dict[str, int] = {}
    for name in names:
        free = name
        while free in uses:
            uses[name] += 1
            free = f"{name} {uses[name]}"
        uses[free] = 1
        yield free


def _type(column: Column) -> pa.DataType:
    if column.kind == "integer" and column.largest_integer < 10**38:
        return pa.int64() if column.largest_integer < 2**63 else pa.decimal128(38)
    if column.kind == "moment":
        offset, *others = column.offsets
        return pa.timestamp("us", None if offset is None else "UTC" if others else dt.timezone(offset))
    return _TYPES.get(column.kind, pa.string())


def _array(cells: Sequence[Any], kind: pa.DataType) -> pa.Array:
    return pa.array(list(map(_text, cells)) if kind == pa.string() else cells, kind)


def _text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    return cell.isoformat() if isinstance(cell, dt.date) else json.dumps(cell)
