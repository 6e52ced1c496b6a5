"""Ways in which a benchmark writes the same answer differently. These are ours, not the benchmarks'.

Each gives the value as the benchmark would write it, or unchanged where it doesn't apply.
"""

import ast
import re
from typing import Any

from evals.questions import Item
from evals.scoring.official import named_values
from evals.scoring.text import as_text, full_date, is_number, iso_date, items_of, shown_number

_PERCENT = re.compile(r"%|\b(per ?cent\w*|proportion|portion|share of|rate)\b", re.IGNORECASE)
_FALL = re.compile(
    r"\b(decreas\w+|declin\w+|drop(s|ped)?|f[ae]ll(s|en)?|reduc\w+|down|lower|less|fewer|smaller)\b",
    re.IGNORECASE,
)
_RISE = re.compile(r"\b(increas\w+|r[io]se[sn]?|gr[eo]w\w*|up|higher|more|larger|chang\w+)\b", re.IGNORECASE)


def table_cells(value: Any, item: Item) -> Any:
    """A table of one column or one row is its cells, and a list of one item is that item."""
    if isinstance(value, dict) and (len(value["columns"]) == 1 or len(value["rows"]) == 1):
        value = [cell for row in value["rows"] for cell in row]
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def as_shown(value: Any, item: Item) -> Any:
    """A number or an ISO date stands for gold text that shows exactly that number or that day."""
    golds = [gold for gold in items_of(item.answer) if isinstance(gold, str)]

    def shown(part: Any) -> Any:
        if is_number(part):
            return next((gold for gold in golds if shown_number(gold) == part), part)
        day = iso_date(part)
        return next((gold for gold in golds if day and full_date(gold) == day), part)

    return [shown(part) for part in value] if isinstance(value, list) else shown(value)


def as_printed(value: Any, item: Item) -> Any:
    """A named result that is a boolean, a list or a dict stands for gold text that prints the same."""
    if not isinstance(item.answer, dict):
        return value
    given = named_values(value)
    if len(item.answer) == 1 and not given.keys() & item.answer.keys():
        given = dict.fromkeys(item.answer, value)
    printed = {name: gold for name, gold in item.answer.items() if _prints(given.get(name), str(gold))}
    named = given | printed
    return {"columns": list(named), "rows": [list(named.values())]} if printed else value


def _prints(part: Any, gold: str) -> bool:
    if isinstance(part, bool):
        return gold.lower() == str(part).lower()
    try:
        parsed = ast.literal_eval(gold)
    except (ValueError, SyntaxError):
        return False
    if isinstance(parsed, dict):
        return isinstance(part, dict) and part.get("rows") == list(map(list, parsed.items()))
    return isinstance(parsed, list | tuple) and list(parsed) == part


def percent_as_fraction(value: Any, item: Item) -> Any:
    """Where the gold is a computed percentage, 9.7562 stands for 0.097562. Never the other way round."""
    computed = item.type is None or "div" in _operations(item)
    percentage = _PERCENT.search(item.question) or as_text(item.answer_text).strip().endswith("%")
    return value / 100 if is_number(value) and computed and percentage else value


def size_of_fall(value: Any, item: Item) -> Any:
    """Where the question itself says that something fell, either sign gives the size of the fall."""
    if not is_number(value):
        return value
    if "opposite" in _operations(item):
        return abs(value)
    computed = item.type is None or bool({"diff", "div"} & _operations(item))
    return -value if computed and _FALL.search(item.question) and not _RISE.search(item.question) else value


def _operations(item: Item) -> set[str]:
    """HiTab's `type` names the operations that made the gold."""
    return set((item.type or "").split("+"))
