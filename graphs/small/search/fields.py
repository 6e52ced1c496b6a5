"""A frame's columns as arrays, with every way to read each as numbers. Worked out once for a table."""

import datetime
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from graphs.known_table import TableContents
from graphs.small.language import lexicon
from graphs.small.search.tokens import Token, keys_of, tokens_of
from graphs.words import MONTHS, YEARS
from sandbox.widening import widen
from tabular.profile import OUT_OF_RANGE
from tabular.table import Frame
from tabular.words import fold, spaced

Floats = npt.NDArray[np.float64]
Mask = npt.NDArray[np.bool_]
Positions = npt.NDArray[np.intp]

MAX_INDEXED_TEXTS = 2000
MAX_INDEXED_IN_ALL = 30_000
MAX_INDEXED_CHARACTERS = 300
MAX_HEADER_WORDS = 30
MIN_READABLE_SHARE = 0.6

_NUMBER = r"(-?[0-9]+\.?[0-9]*)"
_YEAR = r"\b(1[5-9][0-9][0-9]|20[0-9][0-9])\b"
_ISO_MONTH = r"[0-9]{4}-(?:0[1-9]|1[0-2])"
_CLOCK = r"(?:([0-9]{1,5}):)?([0-9]{1,5}):([0-9]+\.?[0-9]*)"


@dataclass(frozen=True, eq=False)
class Measure:
    """A number for each row, or NaN."""

    field: "Field"
    kind: str
    """`number`, `date`, `year`, `month`, `day` or `length`; from text, `figure`, `clock` or `text year`."""
    numbers: Floats
    suffix: str = ""
    """The pandas that gives the numbers from the column."""

    def code(self, rows: str) -> str:
        return self.field.code(rows) + self.suffix

    @cached_property
    def bounds(self) -> tuple[float, float]:
        present = self.numbers[~np.isnan(self.numbers)]
        return (float(present.min()), float(present.max())) if len(present) else (np.nan, np.nan)


class Field:
    is_indexed = False

    def __init__(self, contents: TableContents, frame: Frame, name: str) -> None:
        self.name, self.column, self.profile = name, contents.columns[name], contents.column_profiles[name]
        self._contents, self._cells = contents, contents.table.frame(frame)[name]
        self.is_text = self.column.type in ("text", "mixed")

    def code(self, rows: str) -> str:
        return f"{rows}[{self.name!r}]"

    @cached_property
    def levels(self) -> list[list[Token]]:
        """The telling words of each level of the header."""
        levels = [tokens_of(spaced(level))[:MAX_HEADER_WORDS] for level in self.column.path or [self.name]]
        telling = ([token for token in level if not token.idle] or level for level in levels)
        return [level for level in telling if level]

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        cells = widen(self._cells).combine_chunks()
        if pa.types.is_decimal(cells.type):
            cells = cells.cast(pa.float64())
        if pa.types.is_floating(cells.type):
            cells = pc.if_else(pc.is_nan(cells), None, cells)
        return pc.dictionary_encode(cells)

    @cached_property
    def codes(self) -> Positions:
        """Equal cells share a code. An empty cell has -1."""
        return np.asarray(self._encoded.indices.fill_null(-1).to_numpy(), np.intp)

    def value(self, code: int | np.intp) -> Any:
        value = self._encoded.dictionary[int(code)].as_py()
        return value.isoformat() if isinstance(value, datetime.date) else value

    @cached_property
    def texts(self) -> list[str]:
        """By code. Empty where there are too many to search."""
        return list(self._encoded.dictionary.to_pylist()) if self.is_indexed else []

    @cached_property
    def has_long_texts(self) -> bool:
        return any(len(text) > MAX_INDEXED_CHARACTERS for text in self.texts)

    def code_of(self, text: str) -> int:
        return int(self._encoded.dictionary.index(text).as_py())

    @cached_property
    def keys(self) -> list[tuple[str, ...]]:
        keys = [keys_of(text[:MAX_INDEXED_CHARACTERS]) for text in self.texts]
        if all(re.fullmatch(_ISO_MONTH, text) for text in self.texts):
            return [(MONTHS[int(own[1]) - 1], *own) for own in keys]
        return keys

    @cached_property
    def codes_by_key(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for code, keys in enumerate(self.keys):
            for key in dict.fromkeys(keys):
                found[key].append(code)
        return dict(found)

    @cached_property
    def flag(self) -> tuple[Any, Any] | None:
        """Its cells for yes and for no, where it holds nothing else."""
        if self.column.type == "boolean":
            return True, False
        if (self.profile.minimum, self.profile.maximum, self.profile.distinct) == (0, 1, 2):
            return 1, 0
        if not self.is_text or self.profile.distinct != 2:
            return None
        yes, no = (
            [t for t in self.profile.frequent if fold(t) in side] for side in (lexicon.YES, lexicon.NO)
        )
        return (yes[0], no[0]) if yes and no else None

    @cached_property
    def repeats(self) -> bool:
        return self.profile.distinct < self._contents.profile.row_count - self.profile.missing

    @cached_property
    def measures(self) -> list[Measure]:
        """The first is the one to rank by."""
        distinct = self._encoded.dictionary
        if pa.types.is_temporal(distinct.type) and self.column.type == "date":
            moments = distinct.cast(pa.timestamp("us")) if pa.types.is_date(distinct.type) else distinct
            return [self._measure("date", moments.cast(pa.int64()), "")] + [
                self._measure(part, pc.call_function(part, [distinct]), f".dt.{part}")
                for part in ("year", "month", "day")
            ]
        if self.column.type in ("number", "boolean"):
            return [self._measure("number", distinct, "")]
        readings: list[tuple[str, Callable[[str], float], str]] = [
            (
                "clock",
                _seconds,
                f".str.extract({_CLOCK!r}).astype(float).fillna({{0: 0}}).dot([3600, 60, 1])",
            ),
            ("text year", lambda text: _first(_YEAR, text), f".str.extract({_YEAR!r})[0].astype(float)"),
            (
                "figure",
                lambda text: _first(_NUMBER, text.replace(",", "")),
                f".str.replace(',', '').str.extract({_NUMBER!r})[0].astype(float)",
            ),
        ]
        for kind, read, suffix in readings if self.texts else ():
            numbers = np.array([read(text) for text in self.texts])
            if np.isfinite(numbers).mean() >= MIN_READABLE_SHARE:
                return [self._measure(kind, numbers, suffix)]
        return []

    @cached_property
    def parts(self) -> list["DatePart"]:
        return [DatePart(self, part) for part in ("year", "month")] if self.column.type == "date" else []

    @cached_property
    def length(self) -> Measure:
        return self._measure("length", pc.utf8_length(self._encoded.dictionary), ".str.len()")

    def _measure(self, kind: str, by_code: Any, suffix: str) -> Measure:
        return Measure(self, kind, np.append(np.asarray(by_code, np.float64), np.nan)[self.codes], suffix)

    @cached_property
    def traits(self) -> list[str]:
        """What the weights know of a column, whatever the question. The profile tells all of it."""
        profile, rows = self.profile, self._contents.profile.row_count
        kind: str = self.column.type
        if kind == "number" and profile.minimum in YEARS and profile.maximum in YEARS:
            kind = "year"
        elif kind == "number" and profile.minimum == 1 and 0.9 * rows <= profile.distinct == profile.maximum:
            kind = "serial"
        elif self.flag:
            kind = "flag"
        elif self.is_text and 2 * sum(bool(re.search(r"\d", t)) for t in profile.frequent) > len(
            profile.frequent
        ):
            kind = "digits"
        elif self.is_text:
            kind = "prose" if (profile.mean_length or 0) > 40 else "text"
        variety = (
            "constant" if profile.distinct < 2 else "unique" if profile.distinct > 0.8 * rows else "repeats"
        )
        traits = [kind, f"{variety} {kind}"]
        traits += ["names rows"] * (self._contents.row_names[:1] == [self.name])
        traits += ["leftmost"] * (next(iter(self._contents.columns)) == self.name)
        traits += ["gaps"] * (profile.missing > 0.3 * rows)
        traits += ["date part"] * isinstance(self, DatePart)
        traits += ["percent"] * (self.column.unit == "%")
        return traits + [f"{self.column.role} role"] * (self.column.role != "data")


class DatePart(Field):
    """The year or the month of a column of dates, as a column of its own."""

    def __init__(self, dates: Field, part: str) -> None:
        self.name, self.is_text, self._dates, self._part = dates.name, False, dates, part
        self._contents, self._cells = dates._contents, pc.call_function(part, [dates._cells])
        self.column = dates.column.model_copy(update={"type": "number", "path": [part]})
        ends = pc.min_max(self._cells).as_py()
        known = {"minimum": ends["min"], "maximum": ends["max"], "distinct": len(self._encoded.dictionary)}
        self.profile = dates.profile.model_copy(update=known)

    def code(self, rows: str) -> str:
        return f"{self._dates.code(rows)}.dt.{self._part}"


class Source:
    """One frame of a table."""

    def __init__(self, contents: TableContents, frame: Frame) -> None:
        cells = contents.table.frame(frame)
        self.frame, self.row_count = frame, int(cells.num_rows)
        self.fields = [
            Field(contents, frame, name)
            for name in contents.columns
            if _is_plain(contents, cells.field(name))
        ]

        # Columns of categories are the ones that questions name, so they get the room first.
        room = MAX_INDEXED_IN_ALL
        for field in sorted((f for f in self.fields if f.is_text), key=lambda field: field.profile.distinct):
            room -= field.profile.distinct
            field.is_indexed = room >= 0 and field.profile.distinct <= MAX_INDEXED_TEXTS

    @cached_property
    def vocabulary(self) -> list[str]:
        return sorted({key for field in self.fields for key in field.codes_by_key})

    @cached_property
    def order(self) -> str:
        """Whether time runs down the rows, or up."""
        for field in self.fields:
            if field.traits[0] in ("date", "year", "digits") and field.measures:
                measure = field.measures[0]
                steps = np.diff(measure.numbers[~np.isnan(measure.numbers)])
                if measure.kind in ("date", "number", "text year") and steps.any():
                    return "rising" if (steps >= 0).all() else "falling" if (steps <= 0).all() else "mixed"
        return "timeless"


def source_of(contents: TableContents, frame: Frame) -> Source:
    if ("search", frame) not in contents.memo:
        contents.memo["search", frame] = Source(contents, frame)
    source: Source = contents.memo["search", frame]
    return source


def _is_plain(contents: TableContents, stored: pa.Field) -> bool:
    """Lists, times of day and the like are left to programs that a model writes."""
    kind = stored.type.value_type if pa.types.is_dictionary(stored.type) else stored.type
    tests = {
        "number": (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal),
        "date": (pa.types.is_date, pa.types.is_timestamp),
        "boolean": (pa.types.is_boolean,),
    }.get(contents.columns[stored.name].type, (pa.types.is_string, pa.types.is_large_string))
    profile = contents.column_profiles[stored.name]
    return any(test(kind) for test in tests) and OUT_OF_RANGE not in (profile.minimum, profile.maximum)


def _first(pattern: str, text: str) -> float:
    found = re.search(pattern, text)
    return float(found[1]) if found else np.nan


def _seconds(text: str) -> float:
    found = re.search(_CLOCK, text)
    return 3600 * float(found[1] or 0) + 60 * float(found[2]) + float(found[3]) if found else np.nan
