"""Excel's format code for the numbers of a column, from its unit."""

import unicodedata

from app.downloads.sheets import Column

_MOST_DECIMALS = 4
_MOST_UNIT_CHARS = 40


def number_format(column: Column) -> str:
    # A quote would end the literal, and what followed would be read as format codes.
    unit = "".join(each for each in column.unit or "" if each.isprintable() and each not in '"\\')
    if not unit:
        # General shows a whole number of 12 digits as 1.23457E+11.
        return "0" if column.kind == "integer" else "General"
    decimals = _decimals(column)
    if column.unit == "%":
        return f"0{_fraction(decimals)}%"
    symbol, _, scale = unit[:_MOST_UNIT_CHARS].partition(" ")
    if not any(unicodedata.category(each) == "Sc" for each in symbol) or "/" in symbol:
        return f'#,##0{_fraction(decimals)}" {unit[:_MOST_UNIT_CHARS]}"'
    if scale:
        return f'"{symbol}"#,##0{_fraction(decimals)}" {scale}"'
    return f'"{symbol}"#,##0{_fraction(decimals and max(2, decimals))}'


def _decimals(column: Column) -> int:
    """As many as the first cells were written with. Figures that were computed get two, unless small."""
    if float not in column.types:
        return 0
    numbers = [cell for cell in column.sample if type(cell) is float]
    for decimals in range(1, _MOST_DECIMALS + 1):
        if numbers and all(abs(round(number, decimals) - number) < 1e-9 for number in numbers):
            return decimals
    return _MOST_DECIMALS if numbers and max(map(abs, numbers)) < 0.1 else 2


def _fraction(decimals: int) -> str:
    return f".{'0' * decimals}" if decimals else ""
