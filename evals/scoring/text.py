"""Typed values as the text that scoring rules take, and gold text as typed values."""

import math
import re
import unicodedata
from datetime import date, datetime
from typing import Any, TypeGuard

import pandas as pd

_ISO_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ]00:00:00(?:Z|\+00:00)?)?")
_PUNCTUATION = str.maketrans("‘’´`“”‐‑‒–—−", "''''\"\"------")
_CITATION = re.compile(r"(?:(?<!^)\[[^\]]*\]|\[\d+\]|[•♦†‡*#+])$")
_PARENTHESIS = re.compile(r"(?<!^) \([^)]*\)$")
_QUOTED = re.compile(r'^"([^"]*)"$')
_SHOWN_NUMBER = re.compile(r"(-|\()?((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(\))?")
_FULL_DATE_FORMATS = ("%Y-%m-%d", "%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y")


def is_number(value: Any) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def items_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict) and "rows" in value:
        return "; ".join(map(as_text, value["rows"]))
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def as_boolean(value: Any) -> bool | None:
    words = {"true": True, "yes": True, "false": False, "no": False}
    return words.get(as_text(value).strip().lower())


def plain_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def shown_number(value: Any) -> float | None:
    """A number, or one as a report shows it: $5,813, 84.0%, 7.73¢, or (1.0)% for minus one."""
    if not isinstance(value, str):
        return plain_number(str(value)) if is_number(value) else None
    match = _SHOWN_NUMBER.fullmatch(re.sub(r"[$€£¥¢%\s]", "", value.translate(_PUNCTUATION)))
    if not match or (match[1] == "(") != bool(match[3]):
        return None
    return float(match[2].replace(",", "")) * (-1 if match[1] else 1)


def iso_date(value: Any) -> date | None:
    match = _ISO_DATE.fullmatch(value) if isinstance(value, str) else None
    return full_date(match[1]) if match else None


def full_date(text: str) -> date | None:
    """Only where day, month and year are all given and can't be taken for each other."""
    for pattern in _FULL_DATE_FORMATS:
        try:
            return datetime.strptime(" ".join(re.sub(r"[,.]", " ", text).split()), pattern).date()
        except ValueError:
            continue
    return None


def any_date(text: str) -> date | None:
    """Whatever pandas takes for a date, as DataBench's evaluator has it."""
    try:
        moment = pd.Timestamp(text)
        return None if pd.isna(moment) else moment.date()
    except (ValueError, OverflowError, NotImplementedError):
        return None


def normalised(text: str) -> str:
    """As WikiTableQuestions and HiTab compare text."""
    letters = unicodedata.normalize("NFKD", text.translate(_PUNCTUATION))
    text = "".join(c for c in letters if unicodedata.category(c) != "Mn").translate(_PUNCTUATION)
    before = None
    while text != before:
        before = text
        text = _CITATION.sub("", text.strip())
        text = _PARENTHESIS.sub("", text.strip())
        text = _QUOTED.sub(r"\1", text.strip())
    return " ".join(text.removesuffix(".").lower().split())
