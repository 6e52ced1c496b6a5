"""Puts a value into the form that a person reads: rounded, with separators and units."""

import math
import re
from collections.abc import Sequence
from typing import Any

from graphs.candidate import Candidate
from graphs.values import MAX_TEXT_ITEMS, value_text
from graphs.words import YEARS
from tabular.words import spaced

SIGNIFICANT_DIGITS = 4
# A figure with no more decimals than this was written or rounded so on purpose.
MAX_OWN_DECIMALS = 4
_CURRENCIES = "$€£¥₹"
_SCALES = re.compile(r"\b(thousand|million|billion|trillion)s\b")
_NAMES_A_TIME = re.compile(r"year|date|founded|built|born|died", re.IGNORECASE)
_NAMES_A_THING = re.compile(
    r"(?:^|[\W_])(?:ids?|code|zip|postcode|sku|isbn|ean|phone|serial|no\.?|nr\.?|number|#)$",
    re.IGNORECASE,
)


def display(candidate: Candidate) -> str:
    """No model writes it, so every figure in it was computed."""
    if len(candidate.parts) < 2:
        units, count = candidate.column_units, candidate.run.row_count
        names = [name for cells in candidate.used for name in cells.value_columns]
        return shown(candidate.value, candidate.unit, names, units, count)
    lines = []
    for part in candidate.parts:
        units = candidate.column_units if part.value == candidate.value else ()
        text = shown(part.value, part.unit, [part.name], units)
        lines.append(f"{part.name}:\n{text}" if part.type == "table" else f"{part.name}: {text}")
    return "\n".join(lines)


def shown(
    value: Any,
    unit: str | None = None,
    names: Sequence[str] = (),
    column_units: Sequence[str | None] = (),
    count: int | None = None,
) -> str:
    """`names` are those of the columns that it came from. `count` is its length before any cut."""
    if isinstance(value, dict) and "rows" in value:
        rows, units = value["rows"][:MAX_TEXT_ITEMS], column_units or [None] * len(value["columns"])
        columns = [
            _column([row[place] for row in rows], None if name.endswith("]") else unit, [name])
            for place, (name, unit) in enumerate(zip(value["columns"], units, strict=True))
        ]
        lines = map(" | ".join, [value["columns"], *zip(*columns, strict=True)])
        more = (count or len(value["rows"])) - len(rows)
        return "\n".join(lines) + f"\n… and {more:,} more" * (more > 0)
    if isinstance(value, list):
        items = _column(value[:MAX_TEXT_ITEMS], unit, names)
        more = (count or len(value)) - len(items)
        items += [f"… and {more:,} more"] * (more > 0)
        return ("; " if any("," in item for item in items[:MAX_TEXT_ITEMS]) else ", ").join(items) or "(none)"
    return _column([value], unit, names)[0]


def _column(cells: list[Any], unit: str | None, names: Sequence[str]) -> list[str]:
    """Years and codes take no separators."""
    numbers = [cell for cell in cells if type(cell) in (int, float)]
    are_names = bool(names) and all(_NAMES_A_THING.search(spaced(name)) for name in names)
    years = range(1000, YEARS.stop) if any(map(_NAMES_A_TIME.search, names)) else YEARS
    is_plain = not unit and all(type(n) is int and (are_names or n in years) for n in numbers)
    has_cents = any(type(number) is float for number in numbers)
    return [
        _with_unit(cell, unit, has_cents) if type(cell) in (int, float) and not is_plain else value_text(cell)
        for cell in cells
    ]


def _with_unit(number: float, unit: str | None, has_cents: bool) -> str:
    unit = _SCALES.sub(r"\1", unit or "")
    if unit and unit[0] in _CURRENCIES:
        is_scaled = len(unit) > 1
        figure = _figure(abs(number), cents=has_cents and not is_scaled)
        return f"{'-' * (number < 0)}{unit[0]}{figure}{unit[1:]}"
    words = unit.split()
    if len(words) == 2 and _SCALES.fullmatch(f"{words[1]}s"):
        unit = " ".join(words[::-1])
    return _figure(number) + (unit if unit in ("", "%") else f" {unit}")


def _figure(number: float, *, cents: bool = False) -> str:
    if isinstance(number, int):
        return f"{number:,}" + ".00" * cents
    size = abs(number)
    if size and not 1e-4 <= size < 1e15:
        return f"{number:.{SIGNIFICANT_DIGITS}g}"
    decimals = max(2, SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(size or 1)))
    if cents and size >= 1:
        return f"{number:,.2f}"
    if size < 1000 and math.isclose(round(number, MAX_OWN_DECIMALS), number, rel_tol=1e-12):
        decimals = MAX_OWN_DECIMALS
    # 99.999% is not 100%.
    while decimals < 9 and size < 1000 and round(number, decimals).is_integer():
        decimals += 1
    whole, _, fraction = f"{number:,.{decimals}f}".partition(".")
    fraction = fraction.rstrip("0").ljust(2 * cents, "0")
    return f"{whole}.{fraction}" if fraction else whole
