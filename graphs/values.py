"""Compares and words the values that candidates hold."""

import math
import re
from collections.abc import Iterable
from typing import Any

from graphs.candidate import Candidate

MAX_TEXT_ITEMS = 50
_MIDNIGHT = re.compile(r"^(\d{4}-\d\d-\d\d)[T ]00:00:00(?:Z|\+00:00)?$")


def same_value(first: Any, second: Any) -> bool:
    """Equal apart from letter case, the last bits of a float, and the order of items."""
    if _is_one_record(first) != _is_one_record(second):
        first, second = _figures(first), _figures(second)
    first, second = _plain(first), _plain(second)
    if isinstance(first, list) and isinstance(second, list):
        pairs = zip(sorted(first, key=_order), sorted(second, key=_order), strict=False)
        return len(first) == len(second) and all(same_value(a, b) for a, b in pairs)
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(same_value, first, second))
    if isinstance(first, bool) or isinstance(second, bool):
        return first is second
    if isinstance(first, int) and isinstance(second, int):
        return first == second
    if isinstance(first, int | float) and isinstance(second, int | float):
        return math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-12)
    return bool(first == second)


def same_order(first: Any, second: Any) -> bool:
    """For two values that are otherwise the same."""
    first, second = _plain(first), _plain(second)
    return not (isinstance(first, list) and isinstance(second, list)) or all(map(same_value, first, second))


def _is_one_record(value: Any) -> bool:
    return isinstance(value, dict) and len(value.get("rows", ())) == 1 and len(value["columns"]) > 1


def _figures(value: Any) -> Any:
    """SQL sets several results side by side, where pandas lists them or sets them beside their labels."""
    if _is_one_record(value):
        return value["rows"][0]
    return (
        [row[-1] for row in value["rows"]]
        if isinstance(value, dict) and len(value.get("columns", ())) == 2
        else value
    )


def group_by_value(candidates: Iterable[Candidate]) -> list[list[Candidate]]:
    """Candidates with the same value together, in order of first appearance."""
    groups: list[list[Candidate]] = []
    for candidate in candidates:
        group = next((group for group in groups if same_value(group[0].value, candidate.value)), None)
        if group is None:
            groups.append([candidate])
        else:
            group.append(candidate)
    return groups


def _plain(value: Any) -> Any:
    if isinstance(value, dict) and "rows" in value:
        value = [row[0] if len(row) == 1 else _labels_first(row) for row in value["rows"]]
    if isinstance(value, list):
        return _plain(value[0]) if len(value) == 1 else [_plain(item) for item in value]
    if isinstance(value, str):
        return _MIDNIGHT.sub(r"\1", value.strip()).casefold()
    return value


def _labels_first(row: list[Any]) -> tuple[Any, ...]:
    return tuple(sorted(row, key=lambda cell: not isinstance(cell, str)))


def _order(value: Any) -> str:
    if isinstance(value, tuple):
        return "|".join(_order(_plain(item)) for item in value)
    return f"{value:.8e}" if isinstance(value, int | float) else str(value)


def value_text(value: Any, unit: str | None = None) -> str:
    """The value in words. No model writes it, so every figure in it was computed."""
    if isinstance(value, dict) and "rows" in value:
        lines = [value["columns"], *value["rows"][:MAX_TEXT_ITEMS]]
        more = "\n…" if len(value["rows"]) > MAX_TEXT_ITEMS else ""
        return "\n".join(" | ".join(value_text(cell) for cell in line) for line in lines) + more
    if isinstance(value, list):
        more = ", …" if len(value) > MAX_TEXT_ITEMS else ""
        return ", ".join(value_text(item, unit) for item in value[:MAX_TEXT_ITEMS]) + more or "(none)"
    if value is None:
        return "(empty)"
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, int | float):
        figure = str(value) if isinstance(value, int) else f"{value:.15g}"
        if unit and unit[0] in "$€£¥":
            return f"{'-' * (value < 0)}{unit[0]}{figure.lstrip('-')}{unit[1:]}"
        return figure if not unit else f"{figure}{'' if unit == '%' else ' '}{unit}"
    return str(value)
