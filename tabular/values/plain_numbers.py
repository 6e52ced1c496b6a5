"""The quick way with numbers as programs write them. It gives up where any cell needs more thought."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabular.description import Reading
from tabular.values.buffers import bytes_of
from tabular.values.cells import Cells, TypedColumn, words_of
from tabular.values.codes import MAY_BE_CODES, NAMES_CODES
from tabular.values.date_headers import names_dates
from tabular.values.masks import matches
from tabular.values.numbers import LARGEST_EXACT_INTEGER

_PLAIN = re.compile(r"-?[0-9]*\.?[0-9]+")
_PLAIN_LINES = re.compile(r"(?:-?+(?:[1-9][0-9]{0,14}+|0)(?:\.[0-9]++)?+\n|\n)++")
# The point in 1.234 may group thousands, but not the one in any of these.
_SURELY_DECIMAL = re.compile(r"(?m)(?:^-?0?|[0-9]{4})\.|\.(?:[0-9]{1,2}|[0-9]{4,})$")


def as_few_plain_numbers(cells: list[str] | pa.Array, name: str, reading: Reading) -> TypedColumn | None:
    """Checked in Python: for a short column, each call to Arrow or NumPy costs more than its work."""
    texts = cells if isinstance(cells, list) else cells.to_pylist()
    lines = "\n".join(texts) + "\n"
    if not any(texts) or not _PLAIN_LINES.fullmatch(lines) or lines.count("\n") > len(texts):
        return None
    if _names_codes_or_dates(name) or MAY_BE_CODES.fullmatch(lines):
        return None
    read, kind = (float, pa.float64()) if "." in lines else (int, pa.int64())
    is_full = cells is not texts and all(texts)
    values = pc.cast(cells, kind) if is_full else pa.array([read(t) if t else None for t in texts], kind)
    return _typed(values, read is int or bool(_SURELY_DECIMAL.search(lines)), reading)


@lru_cache(maxsize=2**14)
def _names_codes_or_dates(name: str) -> bool:
    return bool(NAMES_CODES.search(words := words_of(name))) or names_dates(words)


def as_plain_numbers(column: Cells) -> TypedColumn | None:
    if not column.head or not all(map(_PLAIN.fullmatch, column.head)):
        return None
    kind, is_proven = pa.int64(), any(map(_SURELY_DECIMAL.search, column.head))
    for piece in column.pieces():
        if piece.stored or (values := _values(piece.texts)) is None:
            return None
        if pa.types.is_floating(values.type):
            kind = values.type
            is_proven = is_proven or bool(matches(piece.texts, _SURELY_DECIMAL.pattern).any())
    assert values is not None
    return _typed(values.cast(kind), is_proven or kind == pa.int64(), column.reading)


def _typed(values: pa.Array, is_proven: bool, reading: Reading) -> TypedColumn | None:
    if not is_proven and (reading.separator != "," or reading.decimal_mark == ","):
        return None
    mark = "." if pa.types.is_floating(kind := values.type) else None
    typed = TypedColumn(values, "number", decimal_mark=mark, is_guess=not is_proven, is_verbatim=not mark)
    typed.convert = lambda texts: texts.cast(kind)
    return typed


def _values(texts: pa.Array) -> pa.Array | None:
    offsets, data = bytes_of(texts)
    if not len(data):
        return pa.nulls(len(texts), pa.int64())
    if data.min() < ord("-") or data.max() > ord("9"):
        return None
    starts, lengths = offsets[:-1], offsets[1:] - offsets[:-1]
    after_zeros = starts[(data.take(starts, mode="clip") == ord("0")) & (lengths > 1)] + 1
    if len(after_zeros) and (data[after_zeros] != ord(".")).any():
        return None
    try:
        values = texts.cast(pa.float64() if ord(".") in data else pa.int64())
    except pa.ArrowInvalid:
        return None
    is_long = lengths.max() >= len(str(LARGEST_EXACT_INTEGER))
    if is_long and (np.abs(values.drop_null().to_numpy().astype(float)) >= LARGEST_EXACT_INTEGER).any():
        return None
    return values
