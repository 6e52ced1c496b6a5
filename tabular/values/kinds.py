"""A quick guess at what one cell holds. The column as a whole has the last word."""

import datetime
import re
from functools import lru_cache
from typing import Literal

from tabular.grid import Cell
from tabular.values import dates, numbers
from tabular.values.marks import NO_VALUE
from tabular.values.months import MONTHS

Kind = Literal["empty", "missing", "number", "year", "date", "text"]

_LONGEST_VALUE = 64
_YEARS = range(1800, 2101)
_DIGIT, _DECIMAL = re.compile(r"\d"), re.compile(r"-?[0-9]+\.[0-9]+").fullmatch
_OPEN_YEAR_RANGE = re.compile(numbers.OPEN_YEAR_RANGE)
_DATE_FORMS = [re.compile(form) for form in dates.FORMS]


def cell_kind(cell: Cell) -> Kind:
    if cell.is_error:
        return "missing"
    value = cell.value
    if value is None:
        return text_kind(cell.text)
    if isinstance(value, bool):
        return "text"
    if isinstance(value, datetime.date):
        return "date"
    return "year" if cell.unit is None and text_kind(cell.text) == "year" else "number"


def text_kind(text: str) -> Kind:
    text = text.strip()
    if not text:
        return "empty"
    return "text" if len(text) > _LONGEST_VALUE else "number" if _DECIMAL(text) else _short_text_kind(text)


@lru_cache(maxsize=65536)
def _short_text_kind(text: str) -> Kind:
    if text.isascii() and text.isdigit():
        return "year" if len(text) == 4 and int(text) in _YEARS else "number"
    lower = text.lower()
    if lower in NO_VALUE:
        return "missing"
    if not _DIGIT.search(text):
        return "text"
    if numbers.parse_number(numbers.normalized(text)) and not _OPEN_YEAR_RANGE.match(text):
        return "number"
    return "date" if _is_date(" ".join(lower.split())) else "text"


def _is_date(text: str) -> bool:
    for form in _DATE_FORMS:
        if found := form.match(text):
            return found.groupdict().get("name", "may") in MONTHS
    return False
