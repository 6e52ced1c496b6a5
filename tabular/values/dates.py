"""Reads a column of text as dates, with one order of day and month for all of it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from tabular.values.masks import Mask, as_mask, matches
from tabular.values.months import MONTHS

# These patterns take lower-case text, and are in the syntax that Python and Arrow share.
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.? ?,? )?"
_NAME = r"(?P<name>[a-zà-žșțά-ώа-ї]{3,13})\.?"
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th|er|º|\.)?"
_YEAR = "(?P<year>[12][0-9]{3})"
_ANY_YEAR = "(?P<year>[12][0-9]{3}|[0-9]{2})"
_REST = r"(?P<time>(?:t|,? +| at | - )[0-9]{1,2}:[0-9]{2}.*)?(?: ?(?:[*†‡]+|\[[0-9a-z]{1,3}\]))*$"
FORMS = tuple(
    f"^{form}{_REST}"
    for form in (
        r"(?P<year>[0-9]{4}) ?[-/.年년] ?(?P<month>[0-9]{1,2}) ?[-/.月월] ?(?P<day>[0-9]{1,2})[.日일]?",
        rf"(?P<first>[0-9]{{1,2}}) ?[-/.] ?(?P<second>[0-9]{{1,2}}) ?[-/.] ?{_YEAR}",
        r"(?P<first>[0-9]{1,2})/(?P<second>[0-9]{1,2})/(?P<year>[0-9]{2})",
        # Unpadded, these would be version numbers and win-loss-tie records.
        r"(?P<first>[0-9]{2})[-.](?P<second>[0-9]{2})[-.](?P<year>[0-9]{2})",
        rf"{_WEEKDAY}{_DAY}(?:[-/ ]| de | of )?{_NAME}(?:[-/ ]| ?, | de )?{_ANY_YEAR}(?: г\.)?",
        rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY}(?:[-/ ]| ?, ?){_YEAR}",
        rf"{_YEAR}[-/ ]{_NAME}[-/ ]{_DAY}",
    )
)
_TIME = (
    r"^[^0-9]*(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2})(?:[.,](?P<part>[0-9]{1,9}))?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone>z|utc|gmt|[-+][0-9]{2}(?::?[0-9]{2})?)?$"
)
_MICROSECONDS_A_MINUTE = 60_000_000

Integers = npt.NDArray[np.int64]


class Style(NamedTuple):
    """What holds for all the dates of a column."""

    order: str
    """dmy, mdy or ymd. It is for the dates whose own form leaves it open."""
    last_year: int
    """Two-digit years fall in the century that ends with it."""
    type: pa.DataType


@dataclass(slots=True)
class Signs:
    """What a column's cells have shown of its style."""

    votes: Counter[str] = field(default_factory=Counter)
    """The cells that need "dmy" or "mdy", and those that are "not ymd"."""
    marks: set[str] = field(default_factory=set)
    firsts: set[int] = field(default_factory=set)
    """Of dates such as 25-03-14, the first numbers; `years` has the last."""
    years: set[int] = field(default_factory=set)
    named_years: set[int] = field(default_factory=set)
    """The years of dates such as 14-Mar-25."""
    examples: dict[str, str] = field(default_factory=dict)
    """A cell whose reading depends on the "order", and one with no "century"."""
    has_times: bool = False
    offsets: set[int] = field(default_factory=set)
    """From UTC, in minutes."""

    @property
    def type(self) -> pa.DataType:
        return pa.timestamp("us", _shared_zone(self.offsets)) if self.has_times else pa.date32()


def read_dates(texts: pa.Array, signs: Signs, choose: Callable[[], Style]) -> pa.Array:
    """Adds what the cells show to `signs`, and then asks for the style. Null where a cell is not a date."""
    if (values := _read_iso(texts)) is not None:
        signs.has_times |= values.type != pa.date32()
        kind = choose().type
        return pa.nulls(len(texts), kind) if getattr(kind, "tz", None) else values.cast(kind)
    encoded = texts.dictionary_encode()
    distinct = encoded.dictionary
    parts, times = _split(pc.replace_substring_regex(pc.utf8_lower(distinct), "[\u00a0\u202f ]+", " "))
    _note_signs(distinct, parts, signs)
    signs.has_times |= times.null_count < len(times)
    clock, valid, zoned = _read_times(times, signs)
    order, last_year, kind = choose()

    first, second, year = parts["first"], parts["second"], parts["year"]
    unordered, short = first + second > 0, parts["is_short_year"] > 0
    day = np.where(unordered, second if order == "mdy" else first, parts["day"])
    month = np.where(unordered, first if order == "mdy" else second, parts["month"])
    if order == "ymd":
        day, year = np.where(unordered, year, day), np.where(unordered, first, year)
    year = np.where(short, last_year - (last_year - year) % 100, year)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    valid = valid & (year > 0) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    if kind == pa.date32():
        return pa.array(days, mask=~valid).take(encoded.indices)
    # A time without a zone can't be placed among times that have one.
    valid &= zoned == bool(kind.tz)
    moments = days.astype("datetime64[us]").astype(np.int64) + clock
    return pa.array(moments, kind, mask=~valid).take(encoded.indices)


def _read_iso(texts: pa.Array) -> pa.Array | None:
    """The quick way, for dates as programs write them. None if any cell needs more thought."""
    if texts.null_count == len(texts):
        return pa.nulls(len(texts), pa.date32())
    shortest, longest = pc.min_max(pc.binary_length(texts)).as_py().values()
    if shortest < len("2025-01-31") or pc.any(pc.starts_with(texts, "0000")).as_py():
        return None
    kind = pa.timestamp("us") if longest > len("2025-01-31") else pa.date32()
    try:
        # A failing cast is slow, so the first few cells go ahead.
        texts[:100].cast(kind)
        return texts.cast(kind)
    except pa.ArrowInvalid:
        return None


def _note_signs(texts: pa.Array, parts: dict[str, Integers], signs: Signs) -> None:
    first, second, year = parts["first"], parts["second"], parts["year"]
    unordered, short = first + second > 0, parts["is_short_year"] > 0
    fits_year_first = short & (second <= 12) & (year >= 1) & (year <= 31) & matches(texts, "^[0-9]{2}")
    signs.votes["dmy"] += int(((first > 12) & (second <= 12)).sum())
    signs.votes["mdy"] += int(((second > 12) & (first <= 12)).sum())
    signs.votes["not ymd"] += int((unordered & ~fits_year_first).sum())
    signs.marks |= {mark for mark in "-./" if (unordered & matches(texts, f"^[0-9]+ ?[{mark}]")).any()}
    signs.firsts.update(first[unordered & short].tolist())
    signs.years.update(year[unordered & short].tolist())
    signs.named_years.update(year[~unordered & short].tolist())
    for doubt, chosen in (("order", unordered & (first != second)), ("century", short)):
        if chosen.any():
            signs.examples.setdefault(doubt, texts[int(chosen.argmax())].as_py())


def _integers(digits: pa.Array) -> Integers:
    numbers = pc.if_else(pc.equal(digits, ""), None, digits).cast(pa.int64())
    return np.asarray(numbers.fill_null(0).to_numpy(), dtype=np.int64)


def _fields(found: pa.StructArray) -> dict[str, pa.Array]:
    return dict(zip(found.type.names, found.flatten(), strict=True))


def _split(texts: pa.Array) -> tuple[dict[str, Integers], pa.Array]:
    """Each date's numbers, zero where it has none, and the text of its time."""
    names = ("year", "month", "day", "first", "second", "is_short_year")
    parts = {name: np.zeros(len(texts), np.int64) for name in names}
    times = pa.nulls(len(texts), texts.type)
    waiting = np.ones(len(texts), np.bool_)
    for form in FORMS:
        if not waiting.any():
            break
        chosen = waiting & matches(texts, form)
        if not chosen.any():
            continue
        waiting &= ~chosen
        fields = _fields(pc.extract_regex(texts.filter(chosen), form))
        time = fields.pop("time")
        times = pc.replace_with_mask(times, pa.array(chosen), pc.if_else(pc.equal(time, ""), None, time))
        if "name" in fields:
            positions = pc.index_in(fields.pop("name"), value_set=pa.array(list(MONTHS), texts.type))
            parts["month"][chosen] = pa.array(MONTHS.values()).take(positions).fill_null(0).to_numpy()
        for name, digits in fields.items():
            parts[name][chosen] = _integers(digits)
        parts["is_short_year"][chosen] = as_mask(pc.equal(pc.binary_length(fields["year"]), 2))
    return parts, times


def _read_times(times: pa.Array, signs: Signs) -> tuple[Integers, Mask, Mask]:
    """Microseconds from midnight, in UTC where there is a zone; which cells are valid; which are zoned."""
    found = pc.extract_regex(times, _TIME)
    fields = _fields(found)
    hour, minute, second = (_integers(fields[name]) for name in ("hour", "minute", "second"))
    valid = as_mask(pc.or_(found.is_valid(), times.is_null())) & (hour < 24) & (minute < 60) & (second < 60)
    morning, afternoon = (as_mask(pc.equal(fields["half"], half)) for half in "ap")
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
    part = _integers(pc.utf8_rpad(fields["part"], 9, "0")) // 1000
    microseconds = (hour * 60 + minute) * _MICROSECONDS_A_MINUTE + second * 1_000_000 + part
    zones = fields["zone"].fill_null("").dictionary_encode()
    offsets = np.array(list(map(_offset_minutes, zones.dictionary.to_pylist())))[zones.indices.to_numpy()]
    valid &= np.abs(offsets) < 24 * 60
    zoned = as_mask(pc.not_equal(fields["zone"], ""))
    signs.offsets.update(np.unique(offsets[valid & zoned]).tolist())
    return microseconds - offsets * _MICROSECONDS_A_MINUTE, valid, zoned


def _offset_minutes(zone: str) -> int:
    if not zone.startswith(("+", "-")):
        return 0
    minutes = int(zone[1:3]) * 60 + int(zone[3:].lstrip(":") or 0)
    return -minutes if zone[0] == "-" else minutes


def _shared_zone(offsets: set[int]) -> str | None:
    offset = min(offsets, default=0)
    if len(offsets) > 1 or offset == 0:
        return "UTC" if offsets else None
    hours, minutes = divmod(abs(offset), 60)
    return f"{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}"
