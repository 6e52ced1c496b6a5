"""The quick way with numbers as programs write them. It gives up where any cell needs more thought."""

import re

import numpy as np
import pyarrow as pa

from tabular.values.buffers import bytes_of
from tabular.values.cells import Cells, TypedColumn
from tabular.values.masks import matches
from tabular.values.numbers import LARGEST_EXACT_INTEGER

_PLAIN = re.compile(r"-?[0-9]*\.?[0-9]+")
# The point in 1.234 may group thousands, but not the one in any of these.
_SURELY_DECIMAL = r"(?:^-?0?|[0-9]{4})\.|\.(?:[0-9]{1,2}|[0-9]{4,})$"


def as_plain_numbers(column: Cells) -> TypedColumn | None:
    if not column.head or not all(map(_PLAIN.fullmatch, column.head)):
        return None
    has_points, is_proven = False, any(re.search(_SURELY_DECIMAL, text) for text in column.head)
    for piece in column.pieces():
        if piece.stored or (values := _values(piece.texts)) is None:
            return None
        if pa.types.is_floating(values.type):
            has_points, is_proven = True, is_proven or bool(matches(piece.texts, _SURELY_DECIMAL).any())
    is_guess = has_points and not is_proven
    if is_guess and (column.reading.separator != "," or column.reading.decimal_mark == ","):
        return None
    assert values is not None
    kind = pa.float64() if has_points else pa.int64()
    return TypedColumn(
        values if values.type == kind else values.cast(kind),
        "number",
        decimal_mark="." if has_points else None,
        is_guess=is_guess,
        is_verbatim=not has_points,
        convert=lambda texts: texts.cast(kind),
    )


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
