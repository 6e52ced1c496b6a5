"""Numbers as the service writes them in `text`, for the values that come with none of their own."""

import math
import re
from collections.abc import Sequence
from typing import Any

SIGNIFICANT_DIGITS = 4
# A figure with no more decimals than this was written or rounded so on purpose.
MAX_OWN_DECIMALS = 4

_CURRENCIES = "$€£¥₹"
_NAMES_A_TIME = re.compile(r"year|date|founded|built|born|died", re.IGNORECASE)
_SCALE = r"(thousand|million|billion|trillion)s?\b"
_NAMES_A_THING = re.compile(
    r"(?:^|[\W_]|(?<=[a-z])(?=[A-Z]))(?i:ids?|code|zip|postcode|sku|isbn|ean|phone|serial|n[or]\.?|number|#)$"
)


def with_figures(cells: Sequence[Any], unit: str | None = None, name: str = "") -> list[Any]:
    """A column, with its numbers as text. Years and codes take no separators."""
    numbers = [cell for cell in cells if type(cell) in (int, float)]
    are_names = bool(_NAMES_A_THING.search(name))
    years = range(1000 if _NAMES_A_TIME.search(name) else 1800, 2101)
    if not unit and all(type(number) is int and (are_names or number in years) for number in numbers):
        return list(cells)
    has_cents = float in map(type, numbers)
    return [_with_unit(cell, unit or "", has_cents) if type(cell) in (int, float) else cell for cell in cells]


def _with_unit(number: float, unit: str, has_cents: bool) -> str:
    unit = re.sub(rf"\b{_SCALE}", r"\1", unit)
    if unit and unit[0] in _CURRENCIES:
        return f"{'-' * (number < 0)}{unit[0]}{_figure(abs(number), has_cents and len(unit) == 1)}{unit[1:]}"
    unit = re.sub(rf"^(\S+) {_SCALE}$", r"\2 \1", unit)
    return _figure(number, cents=False) + (unit if unit in ("", "%") else f" {unit}")


def _figure(number: float, cents: bool) -> str:
    if isinstance(number, int):
        return f"{number:,}" + ".00" * cents
    size = abs(number)
    if size and not 1e-4 <= size < 1e15:
        return f"{number:.{SIGNIFICANT_DIGITS}g}"
    if cents and size >= 1:
        return f"{number:,.2f}"
    decimals = max(2, SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(size or 1)))
    if size < 1000 and math.isclose(round(number, MAX_OWN_DECIMALS), number, rel_tol=1e-12):
        decimals = MAX_OWN_DECIMALS
    # 99.999% is not 100%.
    while decimals < 9 and size < 1000 and round(number, decimals).is_integer():
        decimals += 1
    whole, _, fraction = f"{number:,.{decimals}f}".partition(".")
    fraction = fraction.rstrip("0").ljust(2 * cents, "0")
    return f"{whole}.{fraction}" if fraction else whole
