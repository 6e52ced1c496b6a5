"""Makes a cell from a spreadsheet's stored value and its number format."""

import datetime
import math
import re
from functools import lru_cache
from typing import NamedTuple

from tabular.grid import EMPTY, Cell
from tabular.readers.sheets import text_cell
from tabular.values.affixes import is_currency
from tabular.values.numbers import LARGEST_EXACT_INTEGER

# A spreadsheet keeps this many digits. Any further ones are the noise of binary fractions.
_DIGITS_KEPT = 15
_SPACES_AN_INDENT = 2
_NOT_DIGITS = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|([$€£¥￥₹₩₽])')


class NumberFormat(NamedTuple):
    unit: str | None
    is_percent: bool
    decimals: int | None
    is_grouped: bool
    padding: str | None
    """The pattern of a code that is shown with leading zeros, such as 00000."""


@lru_cache(maxsize=1024)
def parse_number_format(code: str) -> NumberFormat:
    positive = code.split(";")[0]
    literals = ["".join(groups).strip() for groups in _NOT_DIGITS.findall(positive)]
    bare = _NOT_DIGITS.sub("", positive)
    unit = next((text for text in literals if text == "%" or is_currency(text)), None)
    decimals = re.search(r"0(?:\.(0*))?(?![0#,.Ee])", bare)
    pattern = re.sub(r'[\\"]', "", positive)
    return NumberFormat(
        unit="%" if "%" in bare else unit,
        is_percent="%" in bare,
        decimals=len(decimals[1] or "")
        if decimals and not re.search(r"[Ee/]|[0#],+(?![0#,])", bare)
        else None,
        is_grouped="#,#" in bare,
        padding=pattern if re.fullmatch(r"00[0 -]*0|00", pattern) else None,
    )


def stored_cell(value: object, code: str = "General", *, indent: int = 0, bold: bool = False) -> Cell:
    if value is None:
        return EMPTY
    indent *= _SPACES_AN_INDENT
    if isinstance(value, str):
        return text_cell(value, indent=indent, bold=bold)
    if isinstance(value, bool):
        return Cell(str(value).upper(), value, indent=indent, bold=bold)
    if isinstance(value, int | float):
        return _number_cell(value, parse_number_format(code), indent, bold)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, datetime.date):
        return Cell(str(value), value, indent=indent, bold=bold)
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        value = f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    elif isinstance(value, datetime.time) and not (value.second or value.microsecond or "s" in code.lower()):
        value = value.isoformat("minutes")
    return Cell(str(value), indent=indent, bold=bold)


def _number_cell(number: float, shape: NumberFormat, indent: int, bold: bool) -> Cell:
    if shape.is_percent:
        number *= 100
    if isinstance(number, float):
        if not math.isfinite(number):
            return Cell("#NUM!", is_error=True)
        if not number.is_integer():
            number = float(f"{number:.{_DIGITS_KEPT}g}")
        if number.is_integer() and abs(number) < LARGEST_EXACT_INTEGER:
            number = int(number)
    if shape.padding and isinstance(number, int) and 0 <= number < 10 ** shape.padding.count("0"):
        digits = iter(str(number).zfill(shape.padding.count("0")))
        code = "".join(next(digits) if mark == "0" else mark for mark in shape.padding)
        return Cell(code, indent=indent, bold=bold)
    if shape.decimals is None:
        text = str(number)
    else:
        text = f"{number:{',' if shape.is_grouped else ''}.{shape.decimals}f}"
    if shape.unit == "%":
        text += "%"
    elif shape.unit:
        text = f"{'-' * text.startswith('-')}{shape.unit}{text.lstrip('-')}"
    return Cell(text, number, shape.unit, indent, bold)
