"""The years, quarters and months that a question or a title names."""

import re
from functools import cache

from babel.dates import get_month_names

from app.finding.ranking import YEAR
from graphs.words import MONTHS

_SURE_MONTHS = "|".join(month for month in MONTHS if month != "may")
_YEAR = re.compile(rf"(?<![\d.,$€£]){YEAR.pattern}(?![.,]?\d)")
_PART = re.compile(
    rf"\b(?:{_SURE_MONTHS})\b|\bmay(?= \d)|(?<=\bin )may\b"
    r"|\bq[1-4]\b|\b(?:first|second|third|fourth) quarter\b",
    re.IGNORECASE,
)
_PART_OF_A_YEAR = re.compile(rf"({_PART.pattern})(?: of|,)? ({YEAR.pattern})", re.IGNORECASE)
# A bound, as in "after 2015", need not stand in the table.
_BOUND = re.compile(
    r"\b(?:than|over|above|under|below|before|after|since|until|least|most|exceed\w*) [\w.,]+", re.IGNORECASE
)
_LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs hu ro tr ru uk el ar id".split()
_NUMBERED_PERIOD = re.compile(r"\d ?[月월年년]|\b(?:[qhtw]|fy|kw|week) ?\d|(?:19|20)\d\d", re.IGNORECASE)
_UNIT = "(?:year|quarter|month)"
_RELATIVE = re.compile(
    r"\b(?:before|after|since|until|prior to|excluding|except(?: for| in)?|other than|not in|but)"
    rf" (?:{YEAR.pattern}|{_PART.pattern})"
    rf"|\b(?:previous|prior|preceding|last|next|following|this) {_UNIT}\b"
    rf"|\b{_UNIT}s? (?:before|after|earlier|later|ago)\b",
    re.IGNORECASE,
)


def periods_in(text: str) -> list[str]:
    """Without those that only bound a span."""
    text = _BOUND.sub(" ", text)
    return [*_YEAR.findall(text), *_PART.findall(text)]


@cache
def month_names() -> frozenset[str]:
    names = (
        get_month_names(width, use, language)
        for language in _LANGUAGES
        for width in ("wide", "abbreviated")
        for use in ("format", "stand-alone")
    )
    return frozenset(name.casefold().rstrip(".") for months in names for name in months.values())


def may_name_a_period(text: str) -> bool:
    """In whatever language. It errs towards yes."""
    words = re.findall(r"[^\W\d_]{4,}|\b(?:mai|mei|maj)\b", text.casefold())
    return bool(periods_in(text) or _NUMBERED_PERIOD.search(text) or month_names().intersection(words))


def parts_of_years(text: str) -> set[tuple[str, str]]:
    return {(part.lower(), year) for part, year in _PART_OF_A_YEAR.findall(text)}


def relative_period(text: str) -> str | None:
    """Words such as "before 2024", where the period that is named isn't the one that is meant."""
    found = _RELATIVE.search(text)
    return found and found[0]


def without_periods_of(later: str, earlier: str) -> str:
    """A follow-up's year takes the place of the one before, and its month or quarter likewise."""
    for kind in (_YEAR, _PART):
        earlier = kind.sub("", earlier) if kind.search(later) else earlier
    return earlier
