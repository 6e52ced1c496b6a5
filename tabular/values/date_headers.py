"""What a column's header says of its dates."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabular.values.cells import Cells
from tabular.values.masks import matches

_BIRTH = re.compile(
    r"birth|\bborn\b|\bd\.?o\.?b\b|gebur|\bgebo|\bgeb\.|naiss|na[cs]+i[mt]|f[öø]d|urodz|naroz|рожд|出生"
)
_PAST = re.compile(r"\b(?:death|died|founded|hired?|joined)\b")
_TO_COME = re.compile(r"\b(?:end|due|expected|planned|return|until|expir\w+|retire\w*)\b")
# As in "Salary at hire date" and "Date ID", where the date only qualifies another thing.
_NO_DATE = re.compile(
    r"\w (?:at|since|as of|per|by|before|after|from|on) .*date|[$€£]|"
    r"\b(?:amount|balance|cost|count|days|id|key|price|salary|betrag|importe|montant|eur|usd|gbp)\b"
)
_DATE = re.compile(
    r"(?<!\bto[ -])\bdate\b|datum|\b(?:dato|fecha|tarihi?|дата|dob|birthda\w+)\b|日期|日付|"
    r"^(?:born|joined|hired|created|updated|expir\w+|deadline|timestamp)(?: at| on)?$"
)
# A day is also Tag, jour and giorno; a year Jahr, année, år and rok.
_DAY, _YEAR = "(?:dd?|tt|jj|gg|дд)", "(?:yy|jj|aa|åå|rr|гг){1,2}"
_FORMATS = {
    order: re.compile(rf"\b({first})[-/.]?({second})[-/.]?({third})\b")
    for order, (first, second, third) in {
        "dmy": (_DAY, "mm?|мм", _YEAR),
        "mdy": ("mm?", _DAY, _YEAR),
        "ymd": (_YEAR, "mm?|мм", _DAY),
    }.items()
}
_EXCEL_EPOCH = np.datetime64("1899-12-30", "s")
# From 1980, or for births 1910, to 2064. A smaller number may be a year and its day, as 25073 is.
_FIRST_SERIAL, _FIRST_OF_BIRTHS, _LAST_SERIAL = 29_221, 3_654, 59_999
_NUMBER = "^[0-9]+(?:[.,][0-9]+)?$"


def is_of_the_past(column: Cells) -> bool:
    return bool(_BIRTH.search(column.words) or _PAST.search(column.words)) and not _TO_COME.search(
        column.words
    )


def declared_order(column: Cells) -> str | None:
    """Such as "ymd" for YY/MM/DD, and "dmy" for TT.MM.JJJJ."""
    return next((order for order, pattern in _FORMATS.items() if pattern.search(column.words)), None)


def names_dates(words: str) -> bool:
    return any(pattern.search(words) for pattern in (_DATE, *_FORMATS.values()))


def numbers_as_dates(column: Cells) -> Callable[[pa.Array], pa.Array] | None:
    """How to spell out the column's dates, if it has them as Excel's serials or as a declared DDMMYY."""
    declared = next(filter(None, (pattern.search(column.words) for pattern in _FORMATS.values())), None)
    if declared and declared[0].isalpha():
        # A spreadsheet drops the zero that such a date begins with.
        digits = "".join(
            f"([0-9]{{{len(part) - (not at)},{len(part)}}})" for at, part in enumerate(declared.groups())
        )
        return _with_slashes(f"^{digits}$")
    if not names_dates(column.words) or (not declared and _NO_DATE.search(column.words)):
        return None
    if not any(re.match(_NUMBER, text) for text in column.head):
        # Without a declared format, 5.3.25 would be a version.
        return _with_slashes(r"^([0-9]{1,2})[-.]([0-9]{1,2})[-.]([0-9]{2})\b") if declared else None
    first = _FIRST_OF_BIRTHS if _BIRTH.search(column.words) else _FIRST_SERIAL
    for piece in column.pieces():
        if ((days := _serials(piece.texts)[1]) < first).any() or (days > _LAST_SERIAL).any():
            return None
    return _spelt_out


def _with_slashes(pattern: str) -> Callable[[pa.Array], pa.Array]:
    return lambda texts: pc.replace_substring_regex(texts, pattern, r"\1/\2/\3")


def _serials(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    chosen = pa.array(matches(texts, _NUMBER))
    return chosen, pc.replace_substring(texts.filter(chosen), ",", ".").cast(pa.float64()).to_numpy()


def _spelt_out(texts: pa.Array) -> pa.Array:
    chosen, days = _serials(texts)
    moments = pa.array(_EXCEL_EPOCH + (days * 86_400).round().astype(np.int64)).cast(texts.type)
    return pc.replace_with_mask(texts, chosen, pc.replace_substring(moments, " 00:00:00", ""))
