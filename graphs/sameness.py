"""Tells whether two values say the same, whatever their shape."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Protocol

from tabular.words import fold

_UNIT = re.compile(r" ?\[[^\[\]]*\]$")
_MIDNIGHT = re.compile(r"^(\d{4}-\d\d-\d\d)[T ]00:00:00(?:Z|\+00:00)?$")
# Without leading or trailing zeros, which make a text a code.
_NUMERAL = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d*[1-9])?")
# Percent, thousands, millions and billions.
_SCALES = (0, 2, -2, 3, -3, 6, -6, 9, -9)
_MOST_PAIRED = 60

Rows = list[tuple[Any, ...]]


def same_value(first: Any, second: Any, *, in_order: bool = False) -> bool:
    """Equal apart from shape, letter case, the last bits of a float and, unless asked, the order of items."""
    named, other_named = _named_results(first), _named_results(second)
    # The keys of a dict may be data, where "North 2024" is no twin of "North 2025".
    is_data = _is_dict(first) and _is_dict(second) and (named or {}).keys() != (other_named or {}).keys()
    if named and other_named and not is_data and (twins := _paired(named, other_named)):
        return all(same_value(named[name], other_named[twin]) for name, twin in twins.items())
    # Results under other names are told apart only by their places.
    if _is_record(first):
        return _same_record(first, second)
    if _is_record(second):
        return _same_record(second, first)
    if not (isinstance(first, dict) and isinstance(second, dict)):
        in_order = in_order or _is_dict(first) or _is_dict(second)
        first, second = _without_names(first), _without_names(second)
    return _same_rows(_rows(first), _rows(second), in_order)


class Result(Protocol):
    @property
    def value(self) -> Any: ...
    @property
    def parts(self) -> Sequence[Any]: ...


def whole_of(result: Result) -> Any:
    """All that a run gave, for comparing. Its `value` may be only the main part."""
    if len(result.parts) < 2 or all(part.type not in ("list", "table") for part in result.parts):
        return result.value
    return {"columns": ["key", "value"], "rows": [[part.name, part.value] for part in result.parts]}


def differing_parts(first: Any, second: Any) -> dict[str, tuple[Any, Any]]:
    """Where two sets of named results differ, by name. Empty unless their names can be paired."""
    named, other = _named_results(first) or {}, _named_results(second) or {}
    twins = _paired(named, other) if len(named) > 1 else {}
    pairs = {name: (named[name], other[twin]) for name, twin in twins.items()}
    return {name: pair for name, pair in pairs.items() if not same_value(*pair)}


def holds_figures_of(fuller: Any, barer: Any) -> bool:
    """Whether `barer` has figures, and `fuller` has them all, row for row, whatever their words."""
    if differing := differing_parts(fuller, barer):
        return bool(_figures(barer)) and all(_same_cells(*map(_figures, pair)) for pair in differing.values())
    rows, other_rows = ([_figures(row) for row in _rows(value)] for value in (fuller, barer))
    if len(rows) != len(other_rows):
        rows, other_rows = [_figures(fuller)], [_figures(barer)]
    return any(map(_is_number, _figures(barer))) and all(map(_holds_in_order, rows, other_rows))


def may_say_the_same(first: Any, second: Any) -> bool:
    """False where no reading could make them one: opposite truths, or numbers with different digits."""
    if isinstance(first, bool) and isinstance(second, bool):
        return first is second
    if differing := differing_parts(first, second):
        return all(may_say_the_same(*pair) for pair in differing.values())
    if not (_is_number(first) and _is_number(second)):
        fewer, more = sorted((list(filter(_is_number, _figures(each))) for each in (first, second)), key=len)
        if len(more) > _MOST_PAIRED:
            return {f"{number:.6g}" for number in fewer} <= {f"{number:.6g}" for number in more}
        return all(any(may_say_the_same(number, other) for other in more) for number in fewer)
    shown = [abs(Decimal(repr(number))) for number in (first, second)]
    rough, exact = sorted(shown, key=lambda number: len(number.as_tuple().digits))
    # One digit is too little to know a rounded figure by.
    slack = Decimal("0.5").scaleb(int(rough.as_tuple().exponent)) * (len(rough.as_tuple().digits) > 1)
    return any(abs(exact.scaleb(power) - rough) <= slack for power in _SCALES)


def _figures(value: Any) -> list[Any]:
    """Its numbers and truths, in reading order."""
    items = value["rows"] if _is_table(value) else list(value.values()) if isinstance(value, dict) else value
    if isinstance(items, list | tuple):
        return [figure for item in items for figure in _figures(item)]
    return [value] * isinstance(value, int | float)


def _holds_in_order(cells: list[Any], others: list[Any]) -> bool:
    left = iter(cells)
    return all(any(_same_cell(cell, other) for cell in left) for other in others)


def _paired(named: dict[str, Any], other: dict[str, Any]) -> dict[str, str]:
    """Each name's twin: itself, or the one that shares the most words with it. Empty if any has none."""
    if named.keys() == other.keys():
        return {name: name for name in named}
    if not 1 < len(named) == len(other) <= _MOST_PAIRED:
        return {}
    words = {name: set(fold(name).split()) for name in (*named, *other)}
    twins = {}
    for name in named:
        (best, twin), (second, _), *_ = sorted(
            (
                (len(words[name] & words[each]) / (len(words[name] | words[each]) or 1), each)
                for each in other
            ),
            reverse=True,
        )
        if best == second:
            return {}
        twins[name] = twin
    return twins if len(set(twins.values())) == len(twins) else {}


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
        if len(named) < len(value["columns"]):  # Only their units tell them apart.
            named = dict(zip(map(str.casefold, value["columns"]), value["rows"][0], strict=True))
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
