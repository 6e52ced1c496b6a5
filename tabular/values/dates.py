"""Reads a column of text as dates, with one order of day and month for all of it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from tabular.values.masks import Mask, as_mask, matches

_MONTH_NAMES = (
    "january jan januar jänner janvier janv enero ene gennaio gen janeiro januari января stycznia",
    "february feb februar février févr fév fevrier febrero febbraio fevereiro fev februari февраля lutego",
    "march mar märz mär mrz mars marzo março maart mrt marts марта marca",
    "april apr avril avr abril abr aprile апреля kwietnia",
    "may mai mayo maggio mag maio mei maj мая maja",
    "june jun juni juin junio giugno giu junho июня czerwca",
    "july jul juli juillet juil julio luglio lug julho июля lipca",
    "august aug août aout agosto ago augustus augusti августа sierpnia",
    "september sep sept septembre septiembre settembre set setembro сентября września",
    "october oct oktober okt octobre octubre ottobre ott outubro out октября października",
    "november nov novembre noviembre novembro ноября listopada",
    "december dec dezember dez décembre déc diciembre dic dicembre dezembro декабря grudnia",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

# These patterns take lower-case text, and are in the syntax that Python and Arrow share.
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.? ?,? )?"
_NAME = r"(?P<name>[a-zà-žа-я]{3,12})\.?"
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
_CENTURY_PIVOT = 50
_FIRST_DOUBTFUL_YEAR, _LAST_DOUBTFUL_YEAR = 35, 68
_MICROSECONDS_A_MINUTE = 60_000_000

Integers = npt.NDArray[np.int64]


class Style(NamedTuple):
    """What holds for all the dates of a column."""

    day_first: bool
    is_open: bool
    """No cell rules the other order out."""
    type: pa.DataType


@dataclass(frozen=True, slots=True)
class Signs:
    """What cells show of their column's style. Those of a column's pieces add up."""

    need_day_first: int = 0
    need_month_first: int = 0
    dotted: bool = True
    dashed: bool = True
    has_times: bool = False
    offsets: frozenset[int] = frozenset()
    """From UTC, in minutes."""

    def __add__(self, other: "Signs") -> "Signs":
        return Signs(
            self.need_day_first + other.need_day_first,
            self.need_month_first + other.need_month_first,
            self.dotted and other.dotted,
            self.dashed and other.dashed,
            self.has_times or other.has_times,
            self.offsets | other.offsets,
        )

    def style(self, prefer_day_first: bool | None) -> Style:
        is_proven = bool(self.need_day_first or self.need_month_first)
        if is_proven:
            day_first = self.need_day_first >= self.need_month_first
        else:
            day_first = (self.dotted or self.dashed) if prefer_day_first is None else prefer_day_first
        zone = _shared_zone(self.offsets) if self.offsets else None
        kind = pa.timestamp("us", zone) if self.has_times else pa.date32()
        # Nobody writes the month first between dots.
        return Style(day_first, not (is_proven or (self.dotted and day_first)), kind)


@dataclass(slots=True)
class Dates:
    values: pa.Array
    """Null where a cell is not a date."""
    day_first: bool | None = None
    """None where the order does not arise."""
    open_example: str | None = None
    """A cell that the other order would read differently, where no cell rules that order out."""
    open_century_example: str | None = None
    signs: Signs = Signs()
    style: Style | None = None
    """None where there are no cells."""


def read_iso_dates(texts: pa.Array, prefer_day_first: bool | None, style: Style | None) -> Dates | None:
    """The quick way, for dates as programs write them. None if any cell needs more thought."""
    shortest, longest = pc.min_max(pc.binary_length(texts)).as_py().values()
    if shortest < len("2025-01-31") or pc.any(pc.starts_with(texts, "0000")).as_py():
        return None
    signs = Signs(has_times=longest > len("2025-01-31"))
    style = style or signs.style(prefer_day_first)
    target = style.type
    if _zone_of(target):
        return None
    try:
        # A failing cast is slow, so the first few cells go ahead.
        texts[:100].cast(target)
        return Dates(texts.cast(target), signs=signs, style=style)
    except pa.ArrowInvalid:
        return None


def read_dates(texts: pa.Array, prefer_day_first: bool | None, style: Style | None) -> Dates:
    """`prefer_day_first` decides only where the cells fit both orders equally. `style` overrules them."""
    encoded = texts.dictionary_encode()
    distinct = encoded.dictionary
    parts, times = _split(pc.replace_substring_regex(pc.utf8_lower(distinct), "[\u00a0\u202f ]+", " "))
    first, second, year = parts["first"], parts["second"], parts["year"]
    unordered = first > 0
    short = parts["is_short_year"] > 0
    open_century = short & (year >= _FIRST_DOUBTFUL_YEAR) & (year <= _LAST_DOUBTFUL_YEAR)
    year = np.where(short, year + np.where(year < _CENTURY_PIVOT, 2000, 1900), year)

    signs = Signs(
        need_day_first=int(((first > 12) & (second <= 12)).sum()),
        need_month_first=int(((second > 12) & (first <= 12)).sum()),
        dotted=bool(matches(distinct, r"^[0-9]+\.")[unordered].all()),
        dashed=bool(matches(distinct, "^[0-9]+-")[unordered].all()),
        has_times=times.null_count < len(times),
    )
    day_first, is_open, _ = style or signs.style(prefer_day_first)

    day = np.where(unordered, first if day_first else second, parts["day"])
    month = np.where(unordered, second if day_first else first, parts["month"])
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)
    valid = (year > 0) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    if signs.has_times or (style and style.type != pa.date32()):
        values, offsets = _with_times(days, valid, times, style and _zone_of(style.type))
        signs = replace(signs, offsets=offsets)
    else:
        values = pa.array(days, mask=~valid)
    return Dates(
        values.take(encoded.indices),
        day_first=day_first if (unordered & (first != second)).any() else None,
        open_example=_first(distinct, unordered & valid & (first != second)) if is_open else None,
        open_century_example=_first(distinct, open_century & valid),
        signs=signs,
        style=style or signs.style(prefer_day_first),
    )


def _zone_of(kind: pa.DataType) -> str | None:
    return kind.tz if pa.types.is_timestamp(kind) else None


def _first(texts: pa.Array, chosen: Mask) -> str | None:
    return str(texts[int(chosen.argmax())].as_py()) if chosen.any() else None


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


def _with_times(
    days: npt.NDArray[np.datetime64], valid: Mask, times: pa.Array, zone: str | None
) -> tuple[pa.Array, frozenset[int]]:
    """The moments, in `zone` if that is given, and the offsets that their cells have."""
    found = pc.extract_regex(times, _TIME)
    fields = _fields(found)
    hour, minute, second = (_integers(fields[name]) for name in ("hour", "minute", "second"))
    valid = (
        valid
        & as_mask(pc.or_(found.is_valid(), times.is_null()))
        & (hour < 24)
        & (minute < 60)
        & (second < 60)
    )
    morning, afternoon = (as_mask(pc.equal(fields["half"], half)) for half in "ap")
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
    part = _integers(pc.utf8_rpad(fields["part"], 9, "0")) // 1000
    microseconds = (hour * 60 + minute) * _MICROSECONDS_A_MINUTE + second * 1_000_000 + part

    seen: frozenset[int] = frozenset()
    zoned = as_mask(pc.not_equal(fields["zone"], ""))
    if zone or (zoned & valid).any():
        zones = fields["zone"].fill_null("").dictionary_encode()
        offsets = np.array([_offset_minutes(text) for text in zones.dictionary.to_pylist()])
        offsets = offsets[zones.indices.to_numpy()]
        microseconds = microseconds - offsets * _MICROSECONDS_A_MINUTE
        # A time without a zone can't be placed among times that have one.
        valid &= zoned & (np.abs(offsets) < 24 * 60)
        seen = frozenset(np.unique(offsets[valid]).tolist())
        zone = zone or (_shared_zone(seen) if seen else None)
    moments = days.astype("datetime64[us]").astype(np.int64) + microseconds
    return pa.array(moments, pa.timestamp("us", zone), mask=~valid), seen


def _offset_minutes(zone: str) -> int:
    if not zone.startswith(("+", "-")):
        return 0
    minutes = int(zone[1:3]) * 60 + int(zone[3:].lstrip(":") or 0)
    return -minutes if zone[0] == "-" else minutes


def _shared_zone(offsets: frozenset[int]) -> str:
    offset = min(offsets)
    if len(offsets) > 1 or offset == 0:
        return "UTC"
    hours, minutes = divmod(abs(offset), 60)
    return f"{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}"
