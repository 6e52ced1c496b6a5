"""Turns whatever a program gave into plain JSON data with one of the contract's types."""

import base64
import datetime as dt
import inspect
import itertools
import json
import math
import numbers
import uuid
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from sandbox.failures import Unusable
from sandbox.library_results import is_from_library, unwrapped
from sandbox.records import Limits, RunResult, ValueType

_MAX_DEPTH = 32
_MAX_INTEGER_BITS = 1023
_SEQUENCES = (Collection, Iterator)
_TEXTS = (str, bytes, bytearray)
# Most cells are of these types, and need none of the slower tests.
_PLAIN, _FLOATS, _DATES = {str, bool, type(None)}, {float, np.float64}, {dt.date, dt.datetime, pd.Timestamp}


def _size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _is_sequence(value: Any) -> bool:
    is_one_number = isinstance(value, np.ndarray) and value.ndim == 0
    return isinstance(value, _SEQUENCES) and not (isinstance(value, _TEXTS) or is_one_number)


def _number(value: Any) -> int | float | None:
    is_whole_decimal = isinstance(value, Decimal) and value.is_finite() and value == value.to_integral_value()
    if isinstance(value, numbers.Integral) or is_whole_decimal:
        if int(value).bit_length() > _MAX_INTEGER_BITS:
            raise Unusable("The value is a whole number of more than 300 digits, which JSON readers refuse.")
        return int(value)
    return _float(float(str(value)) if isinstance(value, np.float32 | np.float16) else float(value))


def _float(number: float) -> int | float | None:
    if not math.isfinite(number):
        return None
    # pandas holds whole numbers as floats beside a gap, and the year 2019 should not come back as 2019.0.
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


def _duration(value: pd.Timedelta) -> str:
    if value < pd.Timedelta(0):
        return f"-{_duration(-value)}"
    return str(value).removesuffix(" 00:00:00")


def _label(name: Hashable) -> str:
    if isinstance(name, tuple):
        return " ".join(filter(None, map(_label, name)))
    return str(name).removesuffix(" 00:00:00") if isinstance(name, dt.datetime) else str(name)


def _holds_labels(index: "pd.Index[Any]") -> bool:
    """Row numbers are unnamed integers. Grouping by a year also gives integers, but under a name."""
    return any(name is not None for name in index.names) or not (
        pd.api.types.is_integer_dtype(index.dtype) or index.empty
    )


def _ordered(items: Iterable[Any]) -> Iterable[Any]:
    if isinstance(items, set | frozenset):
        try:
            return sorted(items)
        except TypeError:
            return sorted(items, key=str)
    if isinstance(items, pd.Series | pd.Index):
        items = items.array if not isinstance(items, pd.MultiIndex) else items
    return items


def _as_frame(value: Any, labelled: bool) -> tuple[pd.DataFrame, bool] | None:
    """With whether its index is shown."""
    if isinstance(value, pd.Series) and (labelled or _holds_labels(value.index)):
        named = isinstance(value.name, str | tuple) and value.name not in value.index.names
        return value.to_frame(value.name if named else "value"), True
    return (value, _holds_labels(value.index)) if isinstance(value, pd.DataFrame) else None


def _frame_rows(frame: pd.DataFrame, with_index: bool) -> tuple[list[Hashable], Iterator[Sequence[Any]]]:
    names: list[Hashable] = list(frame.columns)
    columns = [_ordered(column) for _, column in frame.items()]
    if with_index:
        names[:0] = ["index" if name is None else name for name in frame.index.names]
        columns[:0] = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    return names, zip(*columns, strict=True)


def names_and_rows(value: Any, *, labelled: bool) -> tuple[list[str], Iterable[Sequence[Any]]]:
    """All of a value, laid out as `Renderer` would. A list or a scalar is one column."""
    value = unwrapped(value)
    if found := _as_frame(value, labelled):
        names, rows = _frame_rows(*found)
        return list(map(_label, names)), rows
    if isinstance(value, Mapping):
        return ["key", "value"], value.items()
    return ["value"], zip(_ordered(value) if _is_sequence(value) else [value])


class Renderer:
    """`has_time` tells whether a column, or with None the value at large, came from times of day."""

    def __init__(self, limits: Limits, has_time: Callable[[Hashable], bool]) -> None:
        self._limits = limits
        self._has_time = has_time
        self._truncated = False

    def render(self, value: Any, *, labelled: bool = False) -> RunResult:
        """`labelled` says that a Series' index holds labels even if they look like row numbers."""
        self._truncated = False
        value = unwrapped(value)
        plain, kind = self._top(value, labelled)
        count = len(plain["rows"]) if kind == "table" else len(plain) if kind == "list" else None
        if self._truncated and count is not None:
            count = len(value) if isinstance(value, Sized) else None
        return RunResult(plain, kind, self._truncated, row_count=count)

    def render_rows(self, names: Sequence[Hashable], columns: Sequence[Iterable[Any]]) -> RunResult:
        self._truncated = False
        table = self._table(names, zip(*columns, strict=True))
        return RunResult(table, "table", self._truncated, row_count=len(table["rows"]))

    def _top(self, value: Any, labelled: bool) -> tuple[Any, ValueType | None]:
        if found := _as_frame(value, labelled):
            return self._frame(*found), "table"
        if isinstance(value, Mapping):
            return self._table(["key", "value"], value.items()), "table"
        if _is_sequence(value):
            name = value.name if isinstance(value, pd.Series | pd.Index) else None
            items = (self.cell(item, name) for item in _ordered(value))
            return self._fit(items, self._limits.output_bytes - 2), "list"
        plain, kind = self._scalar(value, None)
        if isinstance(plain, str):
            plain = plain[: self._limits.output_bytes] if self._is_too_long(plain) else plain
            while self._is_too_long(plain) and plain:
                plain = plain[: min(len(plain) - 1, len(plain) * self._limits.output_bytes // _size(plain))]
        return plain, None if plain is None else kind

    def _is_too_long(self, text: str) -> bool:
        too_long = len(text) > self._limits.output_bytes or _size(text) > self._limits.output_bytes
        self._truncated |= too_long
        return too_long

    def _frame(self, frame: pd.DataFrame, with_index: bool) -> dict[str, Any]:
        return self._table(*_frame_rows(frame.iloc[: self._limits.output_items + 1], with_index))

    def _table(self, names: Sequence[Hashable], rows: Iterable[Iterable[Any]]) -> dict[str, Any]:
        room = self._limits.output_bytes - _size({"columns": [], "rows": []})
        labels = self._fit(map(_label, names), room)
        kept = names[: len(labels)]
        cells = ([self.cell(cell, name) for name, cell in zip(kept, row, strict=False)] for row in rows)
        return {"columns": labels, "rows": self._fit(cells, room - _size(labels))}

    def _fit(self, items: Iterable[Any], room: int) -> list[Any]:
        kept: list[Any] = []
        for item in items:
            room -= _size(item) + len(", ")
            if room < 0 or len(kept) == self._limits.output_items:
                self._truncated = True
                break
            kept.append(item)
        return kept

    def cell(self, value: Any, column: Hashable = None, depth: int = 0) -> Any:
        if (kind := type(value)) in _PLAIN:
            return value
        if kind is np.int64 or (kind is int and value.bit_length() <= _MAX_INTEGER_BITS):
            return int(value)
        if kind in _FLOATS:
            return _float(float(value))
        if kind in _DATES:
            return self._scalar(value, column)[0]
        value = unwrapped(value, nested=True)
        if not _is_sequence(value):
            return self._scalar(value, column)[0]
        if depth > _MAX_DEPTH:
            raise Unusable(f"The value is nested more than {_MAX_DEPTH} levels deep.")
        if isinstance(value, pd.DataFrame):
            return self._frame(value, _holds_labels(value.index))
        if isinstance(value, Mapping) or (isinstance(value, pd.Series) and _holds_labels(value.index)):
            return {_label(key): self.cell(item, key, depth + 1) for key, item in self._first(value.items())}
        return [self.cell(item, column, depth + 1) for item in self._first(_ordered(value))]

    def _first(self, items: Iterable[Any]) -> list[Any]:
        first = list(itertools.islice(items, self._limits.output_items + 1))
        self._truncated |= len(first) > self._limits.output_items
        return first[: self._limits.output_items]

    def _scalar(self, value: Any, column: Hashable) -> tuple[Any, ValueType | None]:
        if isinstance(value, np.ndarray):
            value = None if np.ma.is_masked(value) else value[()]
        if isinstance(value, np.datetime64):
            value = pd.Timestamp(value)
        elif isinstance(value, np.timedelta64 | dt.timedelta):
            value = pd.Timedelta(value)
        if value is None or value is pd.NA or value is pd.NaT:
            return None, None
        if isinstance(value, str):
            return str(value), "text"
        if isinstance(value, bool | np.bool_):
            return bool(value), "boolean"
        if isinstance(value, numbers.Real | Decimal):
            return _number(value), "number"
        if isinstance(value, dt.datetime):
            at_midnight = value.tzinfo is None and value.isoformat().endswith("T00:00:00")
            return (value.date() if at_midnight and not self._has_time(column) else value).isoformat(), "date"
        if isinstance(value, dt.date):
            return value.isoformat(), "date"
        if isinstance(value, pd.Timedelta):
            return _duration(value), "text"
        if isinstance(value, bytes | bytearray):
            try:
                return value.decode(), "text"
            except UnicodeDecodeError:
                return base64.b64encode(value).decode(), "text"
        if isinstance(
            value, dt.time | pd.Period | pd.Interval | uuid.UUID | np.dtype | pd.api.extensions.ExtensionDtype
        ):
            return str(value), "text"
        raise Unusable(_not_data(value))


def _not_data(value: Any) -> str:
    if isinstance(value, pd.api.typing.DataFrameGroupBy | pd.api.typing.SeriesGroupBy):
        return (
            "The value is a groupby object, not data. Finish it with an aggregate such as .sum() or .size()."
        )
    if is_from_library(value) and not inspect.isroutine(value):
        return (
            f"The value is a {type(value).__name__[:60]} object, not data. Give the figures that it holds, "
            "such as .params, .pvalues, .coef_ or .predict(...)."
        )
    if callable(value):
        return "The value is a function or method, not data. Call it, with parentheses."
    return f"The value is a {type(value).__name__[:60]} object, not a number, text, date, list or table."
