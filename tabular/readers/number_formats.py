"""Makes a cell from a spreadsheet's stored value and its number format."""

import datetime
import math
import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabular.grid import EMPTY, Cell
from tabular.readers.sheets import text_cell
from tabular.values.affixes import is_currency
from tabular.values.numbers import LARGEST_EXACT_INTEGER

# A spreadsheet keeps this many digits. Any further ones are the noise of binary fractions.
_DIGITS_KEPT = 15
_SPACES_AN_INDENT = 2
_NOT_DIGITS = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|([$€£¥￥₹₩₽])')


class Style(NamedTuple):
    code: str = "General"
    indent: int = 0
    bold: bool = False
    is_struck: bool = False


class NumberFormat(NamedTuple):
    unit: str | None
    is_percent: bool
    digits: str | None
    """For `format`, where the number of decimals is fixed."""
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
        digits=f"{',' * ('#,#' in bare)}.{len(decimals[1] or '')}f"
        if decimals and not re.search(r"[Ee/]|[0#],+(?![0#,])", bare)
        else None,
        padding=pattern if re.fullmatch(r"00[0 -]*0|00", pattern) else None,
    )


def stored_cell(value: object, style: Style = Style()) -> Cell:  # noqa: B008
    if value is None or isinstance(value, Cell):
        return value or EMPTY
    if style.is_struck:
        return replace(stored_cell(value, style._replace(is_struck=False)), is_struck=True)
    code, indent, bold = style.code, style.indent * _SPACES_AN_INDENT, style.bold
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
    return Cell(_with_unit(format(number, shape.digits or ""), shape.unit), number, shape.unit, indent, bold)


def _with_unit(text: str, unit: str | None) -> str:
    if unit in (None, "%"):
        return text + (unit or "")
    return f"-{unit}{text[1:]}" if text[0] == "-" else f"{unit}{text}"


def shown_numbers(stored: list[float], code: str) -> tuple[pa.Array, pa.Array] | None:
    """The texts and values that `stored_cell` would give one by one. None where only it can."""
    shape = parse_number_format(code)
    values = np.array(stored) * (100 if shape.is_percent else 1) + 0.0
    if not (abs(values) < 10**_DIGITS_KEPT).all():
        return None
    scale = 10.0 ** (_DIGITS_KEPT - 1 - np.floor(np.log10(abs(values).clip(1e-8))))
    digits = abs(values) * scale
    # Elsewhere, binary arithmetic could round the other way.
    is_close = (values != 0) & ((digits % 1 == 0.5) | (digits <= 1e14) | (digits >= 1e15))
    close = [float(f"{value:.{_DIGITS_KEPT}g}") for value in values[is_close].tolist()]
    values = np.rint(values * scale) / scale
    values[is_close] = close
    is_whole = not (values % 1).any()
    numbers = pa.array(values.astype(np.int64) if is_whole else values)
    if shape.padding:
        width = len(shape.padding)
        is_plain = is_whole and not shape.padding.strip("0") and 0 <= values.min() <= values.max() < 10**width
        return (
            (pc.utf8_lpad(numbers.cast(pa.string()), width, "0"), pa.nulls(len(values))) if is_plain else None
        )
    if shape.digits:
        texts = pa.array(map(f"{{:{shape.digits}}}".format, values.tolist()))
    else:
        # Arrow and Python start to write exponents at different sizes.
        is_far = (abs(values) < 1e-4) | (abs(values) > 1e9)
        far = pa.array([str(value).removesuffix(".0") for value in values[is_far].tolist()], pa.string())
        texts = pc.replace_with_mask(numbers.cast(pa.string()), is_far, far)
    return pa.array(
        _with_unit(text, shape.unit) for text in texts.to_pylist()
    ) if shape.unit else texts, numbers
