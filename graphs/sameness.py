"""Tells whether two values say the same, whatever their shape."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from sandbox.records import RunResult

_UNIT = re.compile(r" ?\[[^\[\]]*\]$")
_MIDNIGHT = re.compile(r"^(\d{4}-\d\d-\d\d)[T ]00:00:00(?:Z|\+00:00)?$")
# Without leading or trailing zeros, which make a text a code.
_NUMERAL = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d*[1-9])?")
# Percent, thousands, millions and billions.
_SCALES = (0, 2, -2, 3, -3, 6, -6, 9, -9)

Rows = list[tuple[Any, ...]]


def same_value(first: Any, second: Any, *, in_order: bool = False) -> bool:
    """Equal apart from shape, letter case, the last bits of a float and, unless asked, the order of items."""
    named, other_named = _named_results(first), _named_results(second)
    if named and other_named and named.keys() == other_named.keys():
        return all(same_value(part, other_named[name]) for name, part in named.items())
    # Results under other names are told apart only by their places.
    if _is_record(first):
        return _same_record(first, second)
    if _is_record(second):
        return _same_record(second, first)
    if not (isinstance(first, dict) and isinstance(second, dict)):
        in_order = in_order or _is_dict(first) or _is_dict(second)
        first, second = _without_names(first), _without_names(second)
    return _same_rows(_rows(first), _rows(second), in_order)


def whole_of(result: RunResult) -> Any:
    """All that a run gave, for comparing. Its `value` may be only the main part."""
    if len(result.parts) < 2 or all(part.type not in ("list", "table") for part in result.parts):
        return result.value
    return {"columns": ["key", "value"], "rows": [[part.name, part.value] for part in result.parts]}


def differing_parts(first: Any, second: Any) -> list[str]:
    """The names under which two sets of named results differ. Empty unless they have the same names."""
    named, other = _named_results(first) or {}, _named_results(second) or {}
    shared = named if named.keys() == other.keys() and len(named) > 1 else {}
    return [name for name, part in shared.items() if not same_value(part, other[name])]


def may_say_the_same(first: Any, second: Any) -> bool:
    """False where no reading could make them one: opposite truths, or numbers with different digits."""
    if isinstance(first, bool) and isinstance(second, bool):
        return first is second
    if names := differing_parts(first, second):
        named, other = _named_results(first) or {}, _named_results(second) or {}
        return all(may_say_the_same(named[name], other[name]) for name in names)
    if not (_is_number(first) and _is_number(second)):
        return True
    shown = [abs(Decimal(repr(number))) for number in (first, second)]
    rough, exact = sorted(shown, key=lambda number: len(number.as_tuple().digits))
    # One digit is too little to know a rounded figure by.
    slack = Decimal("0.5").scaleb(int(rough.as_tuple().exponent)) * (len(rough.as_tuple().digits) > 1)
    return any(abs(exact.scaleb(power) - rough) <= slack for power in _SCALES)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_table(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"columns", "rows"}


def _is_record(value: Any) -> bool:
    """One row of several results, as SQL gives them."""
    return _is_table(value) and len(value["rows"]) == 1 and len(value["columns"]) > 1 and not _is_dict(value)


def _is_dict(value: Any) -> bool:
    return _is_table(value) and value["columns"] == ["key", "value"]


def _named_results(value: Any) -> dict[Any, Any] | None:
    if _is_dict(value):
        return {str(_cell(name)): part for name, part in value["rows"]}
    if _is_table(value) and len(value["rows"]) == 1:
        names = (str(_cell(_UNIT.sub("", name))) for name in value["columns"])
        named = dict(zip(names, value["rows"][0], strict=True))
        return named if len(named) == len(value["columns"]) else None
    return None


def _without_names(value: Any) -> Any:
    """The keys of a dict only name its results."""
    return [part for _, part in value["rows"]] if _is_dict(value) else value


def _same_record(record: Any, other: Any) -> bool:
    """Against a list, another row, or labels beside figures."""
    cells = _labels_first(record["rows"][0])
    if not _is_table(other):
        return isinstance(other, list) and _same_cells(cells, _labels_first(other))
    rows = other["rows"]
    if len(rows) == 1 and _same_cells(cells, _labels_first(rows[0])):
        return True
    by_label = {"columns": ["key", "value"], "rows": rows}
    if (
        len(other["columns"]) == 2
        and (_named_results(by_label) or {}).keys() == (_named_results(record) or {}).keys()
    ):
        return same_value(record, by_label)
    return len(other["columns"]) == 2 and _same_cells(cells, _labels_first([row[1] for row in rows]))


def _rows(value: Any) -> Rows:
    items = value["rows"] if _is_table(value) else value if isinstance(value, list) else [value]
    if len(items) == 1 and not _is_table(value) and isinstance(items[0], list):
        items = items[0]
    return [_labels_first(item if isinstance(item, list) else [item]) for item in items]


def _labels_first(row: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(sorted(map(_cell, row), key=lambda cell: not isinstance(cell, str)))


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = _MIDNIGHT.sub(r"\1", value.strip().strip('"“”')).casefold()
    return text if not _NUMERAL.fullmatch(text) else float(text) if "." in text else int(text)


def _same_rows(first: Rows, second: Rows, in_order: bool) -> bool:
    if len(first) != len(second):
        return False
    if not in_order:
        first, second = sorted(first, key=_order), sorted(second, key=_order)
    return all(map(_same_cells, first, second))


def _same_cells(first: Sequence[Any], second: Sequence[Any]) -> bool:
    return len(first) == len(second) and all(map(_same_cell, first, second))


def _same_cell(first: Any, second: Any) -> bool:
    if isinstance(first, bool) or isinstance(second, bool):
        return first is second
    if _is_number(first) and _is_number(second) and float in (type(first), type(second)):
        # Around 0, the last bits are all there is. But two tiny p-values can differ a millionfold.
        return math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-12 * (min(first, second) <= 0))
    if _are_values(first, second):
        return same_value(first, second)
    return bool(first == second)


def _are_values(*cells: Any) -> bool:
    return all(isinstance(cell, list) or _is_table(cell) for cell in cells)


def _order(row: tuple[Any, ...]) -> str:
    return "|".join(f"{cell:.8e}" if _is_number(cell) else str(cell) for cell in row)
